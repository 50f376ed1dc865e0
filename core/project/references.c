#include "project/references.h"

#include "project/flow_draft.h"

#include <ctype.h>
#include <string.h>

static bool visit_owner(struct reference_search *search, struct weir_node *owner,
                        const struct weir_property *const *properties, property_visitor visit)
{
    for (; properties && *properties; properties++)
        if (value_get(owner, (*properties)->key) && !visit(search, owner, *properties))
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
            if (!visit_owner(search, owner, component_properties(owner), visit))
                return false;
    }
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

bool visit_connection_use(struct reference_search *search, struct weir_node *owner,
                          const struct weir_property *property)
{
    const char *named = weir_node_text(owner, property->key);
    bool is_step =
        property->kind == WEIR_PROPERTY_SQL_STEPS && value_get(value_get(owner, property->key), search->name);
    if (!is_step && (property->kind != WEIR_PROPERTY_CONNECTION || !named || strcmp(named, search->name) != 0))
        return true;
    note_user(search, owner);
    if (!search->replacement)
        return true;
    struct weir_node *entry = own_property(owner, property->key);
    return is_step ? rename_sql_step(search, entry)
                   : value_replace(entry, weir_value_text(&search->draft->arena, search->replacement)) != NULL;
}

/* How a language mentions a parameter, and the stretches of it in which nothing is a mention. */
struct syntax_pair {
    const char *open, *close; /* an empty `close` ends with the word */
};

struct language {
    struct syntax_pair mentions[6], literals[7];
    char escape;
};

static const struct language languages[] = {
    [WEIR_PLAIN_TEXT] = {.mentions = {{"${", "}"}}},
    [WEIR_EXPRESSION_TEXT] =
        {.mentions = {{"@[", "]"}, {"@[User::", "]"}, {"@[$Package::", "]"}, {"@[$Project::", "]"}, {"@", ""}},
         .literals = {{"\"", "\""}, {"[", "]"}},
         .escape = '\\'},
    [WEIR_SQL_TEXT] = {.mentions = {{":", ""}},
                       .literals = {{"'", "'"}, {"\"", "\""}, {"[", "]"}, {"--", "\n"}, {"/*", "*/"}, {"::", ""}}}};

static const struct syntax_pair *mention_at(const struct language *language, const char *text, const char *name)
{
    for (const struct syntax_pair *mention = language->mentions; mention->open; mention++) {
        if (!weir_starts_with(text, mention->open) || !weir_starts_with(text + strlen(mention->open), name))
            continue;
        const char *after = text + strlen(mention->open) + strlen(name);
        if (*mention->close ? weir_starts_with(after, mention->close)
                            : !isalnum((unsigned char)*after) && *after != '_')
            return mention;
    }
    return NULL;
}

/* The length of the literal or comment that starts here, or else 1. */
static size_t token_length(const struct language *language, const char *text)
{
    for (const struct syntax_pair *literal = language->literals; literal->open; literal++) {
        if (!weir_starts_with(text, literal->open))
            continue;
        size_t length = strlen(literal->open);
        while (text[length] && !weir_starts_with(text + length, literal->close))
            length += text[length] == language->escape && text[length + 1] ? 2 : 1;
        return length + (text[length] ? strlen(literal->close) : 0);
    }
    return 1;
}

/* Gives the text with its mentions replaced, or NULL if it has none or memory ran out. */
static const char *replace_mentions(struct reference_search *search, const struct language *language, const char *text)
{
    struct weir_arena *arena = &search->draft->arena;
    struct weir_text changed = {.memory = arena->memory};
    bool found = false;
    while (*text) {
        const struct syntax_pair *mention = mention_at(language, text, search->name);
        size_t length = mention ? strlen(mention->open) : token_length(language, text);
        weir_text_append(&changed, text, length);
        text += length;
        if (mention) {
            weir_text_add(&changed, search->replacement ? search->replacement : search->name);
            text += strlen(search->name);
            found = true;
        }
    }
    const char *result = weir_text_finish(&changed, arena);
    return found ? result : NULL;
}

static bool follow_in_value(struct reference_search *search, const struct language *language, struct weir_node *value)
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
    const struct language *language = &languages[weir_property_form(property->kind)->language];
    if (follow_in_value(search, language, value_get(owner, property->key))) {
        note_user(search, owner);
        own_property(owner, property->key);
    }
    return true;
}
