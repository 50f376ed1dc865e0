#include "project/references.h"

#include "project/flow_draft.h"
#include "project/mentions.h"

#include <string.h>

static bool visit_owner(struct reference_search *search, struct weir_node *owner,
                        const struct weir_property *const *properties, property_visitor visit)
{
    for (; properties && *properties; properties++)
        if (value_get(owner, (*properties)->key) && !visit(search, owner, *properties))
            return false;
    return true;
}

static bool visit_tasks(struct reference_search *search, struct weir_node *owner, property_visitor visit)
{
    struct weir_node *task;
    for (size_t i = 0; (task = value_item(value_get(owner, "tasks"), i)); i++)
        if (!visit_owner(search, task, component_properties(&(struct flow_draft){.is_job = true}, task), visit) ||
            !visit_owner(search, task, weir_task_properties, visit) || !visit_tasks(search, task, visit))
            return false;
    return true;
}

bool visit_properties(struct reference_search *search, property_visitor visit)
{
    struct weir_node *connections = value_get(search->draft->root, "connections"), *owner;
    for (size_t i = 0; (owner = value_item(connections, i)); i++) {
        const struct weir_connection_type *type = weir_connection_type_find(weir_node_text(owner, "type"));
        if (type && !visit_owner(search, owner, type->properties, visit))
            return false;
    }
    struct weir_node *flows = value_get(search->draft->root, "flows"), *flow;
    for (size_t f = 0; (flow = value_item(flows, f)); f++) {
        if (!visit_owner(search, flow, weir_flow_properties, visit))
            return false;
        for (size_t i = 0; (owner = value_item(value_get(flow, "components"), i)); i++)
            if (!visit_owner(search, owner, component_properties(&(struct flow_draft){0}, owner), visit))
                return false;
    }
    for (size_t i = 0; (owner = value_item(value_get(search->draft->root, "jobs"), i)); i++)
        if (!visit_owner(search, owner, weir_job_properties, visit) || !visit_tasks(search, owner, visit))
            return false;
    return true;
}

static void note_user(struct reference_search *search, const struct weir_node *owner)
{
    if (!search->user)
        search->user = owner->key ? owner->key : "a flow";
}

/* Where the replacement has SQL of its own already, the two run one after the other. */
static bool rename_sql_step(struct reference_search *search, struct weir_node *steps)
{
    struct weir_node *step = value_get(steps, search->name), *other = value_get(steps, search->replacement);
    if (!other || other == step || !step->text || !other->text)
        return draft_rename(search->draft, steps, step, search->replacement);
    struct weir_node *first = step < other ? step : other, *second = step < other ? other : step;
    other->text = weir_arena_format(&search->draft->arena, "%s\n;\n%s", first->text, second->text);
    bool joined = other->text != NULL;
    value_remove_key(steps, search->name);
    return joined;
}

/* Follows the name where a property stands for it: as its value, in its list, or as a key of its map. */
static bool visit_name(struct reference_search *search, struct weir_node *owner, const struct weir_property *property,
                       enum weir_referent referent)
{
    struct weir_node *value = value_get(owner, property->key);
    for (size_t i = 0; weir_property_names(property, referent) && i < (value->text ? 1 : value->count); i++) {
        struct weir_node *item = value->text ? value : value_item(value, i);
        const char *named = value->kind == WEIR_MAP ? item->key : item->text;
        if (!named || strcmp(named, search->name) != 0)
            continue;
        note_user(search, owner);
        if (!search->replacement)
            return true;
        value = own_property(owner, property->key);
        if (value->kind == WEIR_MAP)
            return draft_rename(search->draft, value, item, search->replacement);
        return value_replace(value->text ? value : item, weir_value_text(&search->draft->arena, search->replacement));
    }
    return true;
}

bool visit_flow_use(struct reference_search *search, struct weir_node *owner, const struct weir_property *property)
{
    return visit_name(search, owner, property, WEIR_NAMES_FLOW);
}

bool visit_job_use(struct reference_search *search, struct weir_node *owner, const struct weir_property *property)
{
    return value_get(owner, "project") || visit_name(search, owner, property, WEIR_NAMES_JOB);
}

bool visit_connection_use(struct reference_search *search, struct weir_node *owner,
                          const struct weir_property *property)
{
    if (property->kind != WEIR_PROPERTY_SQL_STEPS || !value_get(value_get(owner, property->key), search->name))
        return property->kind != WEIR_PROPERTY_CONNECTION || visit_name(search, owner, property, WEIR_NAMES_CONNECTION);
    note_user(search, owner);
    return !search->replacement || rename_sql_step(search, own_property(owner, property->key));
}

struct replacing {
    const struct reference_search *search;
    struct weir_text changed;
    const char *rest; /* of the text, which is not yet in `changed` */
};

static void replace_mention(void *context, struct span name)
{
    struct replacing *replacing = context;
    const struct reference_search *search = replacing->search;
    if (name.length != strlen(search->name) || !weir_starts_with(name.bytes, search->name))
        return;
    weir_text_append(&replacing->changed, replacing->rest, (size_t)(name.bytes - replacing->rest));
    weir_text_add(&replacing->changed, search->replacement ? search->replacement : search->name);
    replacing->rest = name.bytes + name.length;
}

/* Gives the text with its mentions replaced, or NULL if it has none or memory ran out. */
static const char *replace_mentions(struct reference_search *search, enum weir_language language, const char *text)
{
    struct replacing replacing = {search, {.memory = search->draft->arena.memory}, text};
    each_mention(language, text, replace_mention, &replacing);
    if (replacing.rest == text)
        return NULL;
    weir_text_add(&replacing.changed, replacing.rest);
    return weir_text_finish(&replacing.changed, &search->draft->arena);
}

static bool follow_in_value(struct reference_search *search, enum weir_language language, struct weir_node *value)
{
    const char *changed = value->text ? replace_mentions(search, language, value->text) : NULL;
    bool found = changed != NULL;
    if (changed)
        value->text = changed;
    for (size_t i = 0; i < value->count; i++)
        found |= follow_in_value(search, language, value_item(value, i));
    return found;
}

bool visit_parameter_use(struct reference_search *search, struct weir_node *owner, const struct weir_property *property)
{
    enum weir_language language = weir_property_form(property->kind)->language;
    if (follow_in_value(search, language, value_get(owner, property->key))) {
        note_user(search, owner);
        own_property(owner, property->key);
    }
    /* `with` names the parameters of a job, which are those of this project unless it is in another. */
    bool is_with = strcmp(property->key, "with") == 0 && !value_get(owner, "project");
    return visit_name(search, owner, property, is_with ? WEIR_NAMES_NEW : WEIR_NAMES_VARIABLE);
}

void find_in_parameters(struct reference_search *search)
{
    struct weir_node *parameter;
    for (size_t i = 0; (parameter = value_item(value_get(search->draft->root, "parameters"), i)); i++) {
        struct weir_node *expression = value_get(parameter, "expression");
        if (follow_in_value(search, expression ? WEIR_EXPRESSION_TEXT : WEIR_PLAIN_TEXT,
                            expression ? expression : parameter))
            note_user(search, parameter);
    }
}
