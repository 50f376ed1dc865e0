/* Edits to the connections and parameters that flows share. */
#include "project/flow_draft.h"
#include "project/references.h"
#include "weir/plan.h"

#include <ctype.h>
#include <string.h>

struct section {
    const char *key, *entry;
    property_visitor visit_use;
};

static const struct section connections = {"connections", "connection", visit_connection_use};
static const struct section parameters = {"parameters", "parameter", visit_parameter_use};

static struct weir_node *find_entry(struct draft *draft, const struct section *section, const char *name)
{
    return draft_find(draft, value_get(draft->root, section->key), section->entry, name);
}

static bool find_uses(struct reference_search *search, const struct section *section)
{
    if (section == &parameters)
        find_in_parameters(search);
    return visit_properties(search, section->visit_use);
}

static bool rename_entry(struct draft *draft, const struct section *section, const char *old, const char *name)
{
    struct reference_search search = {.draft = draft, .name = old, .replacement = name};
    struct weir_node *entry = find_entry(draft, section, old);
    return entry && draft_rename(draft, value_get(draft->root, section->key), entry, name) &&
           find_uses(&search, section);
}

/* Its users go over to `replacement`; without one, there must be none. */
static bool remove_entry(struct draft *draft, const struct section *section, const char *name, const char *replacement)
{
    struct reference_search search = {.draft = draft, .name = name, .replacement = replacement};
    if (!find_entry(draft, section, name) || !find_uses(&search, section))
        return false;
    if (search.user && !replacement)
        return weir_fail(draft->error, "the %s %s is used by %s", section->entry, name, search.user);
    value_remove_key(value_get(draft->root, section->key), name);
    draft_drop_empty(draft->root, section->key);
    return true;
}

static bool add_connection(struct draft *draft, const char *type, const char *wanted, struct weir_label *name)
{
    if (!weir_connection_type_find(type))
        return weir_fail(draft->error, "there is no connection type %s", type);
    struct weir_node *section = draft_top_section(draft, connections.key), *connection = weir_value_map(&draft->arena);
    struct weir_label chosen = free_name(section, plain_name(wanted ? wanted : type, type).text);
    if (name)
        *name = chosen;
    return weir_value_add_text(&draft->arena, connection, "type", type) &&
           value_push(&draft->arena, section, chosen.text, connection);
}

bool weir_edit_add_connection(struct weir_project *project, const char *type, const char *wanted,
                              struct weir_label *name, struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && add_connection(&draft, type, wanted, name));
}

bool weir_edit_rename_connection(struct weir_project *project, const char *connection, const char *name,
                                 struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && check_new_name(&draft, name) &&
                                    rename_entry(&draft, &connections, connection, name));
}

bool weir_edit_remove_connection(struct weir_project *project, const char *connection, struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft,
                        draft_begin(&draft, project, error) && remove_entry(&draft, &connections, connection, NULL));
}

bool weir_edit_rebind_connection(struct weir_project *project, const char *connection, const char *other,
                                 struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft,
                        draft_begin(&draft, project, error) && find_entry(&draft, &connections, other) &&
                            (strcmp(connection, other) == 0 || remove_entry(&draft, &connections, connection, other)));
}

/* It has to be a word, to be found again after the colon in a query. */
static bool check_parameter_name(struct draft *draft, const char *name)
{
    bool is_word = *name && !isdigit((unsigned char)*name);
    for (const char *next = name; *next; next++)
        is_word &= isalnum((unsigned char)*next) || *next == '_';
    return is_word ||
           weir_fail(draft->error, "a parameter's name is made of letters, digits and _, and starts with no digit");
}

static bool set_parameter(struct draft *draft, const char *name, const char *value)
{
    struct weir_node *section = draft_top_section(draft, parameters.key);
    struct weir_node *entry = value_get(section, name);
    if (entry && entry->kind == WEIR_MAP)
        return weir_value_add_text(&draft->arena, entry, "value", value);
    return section && (entry || check_parameter_name(draft, name)) &&
           weir_value_add_text(&draft->arena, section, name, value);
}

static bool type_parameter(struct draft *draft, const char *name, const char *type)
{
    struct weir_node *entry = find_entry(draft, &parameters, name);
    if (!entry || (type && !weir_type_parse(type, &(struct weir_type){0}, draft->error)))
        return false;
    const char *value = weir_parameter_written(entry);
    if (!type && weir_node_get(entry, "keep"))
        return weir_fail(draft->error, "a parameter that is kept needs a type");
    if (!type && weir_node_get(entry, "expression")) {
        value_remove_key(entry, "type");
        return true;
    }
    if (!type)
        return value_replace(entry, weir_value_text(&draft->arena, value));
    if (entry->kind == WEIR_MAP)
        return weir_value_add_text(&draft->arena, entry, "type", type);
    struct weir_node *typed = value_in_flow_style(weir_value_map(&draft->arena));
    return weir_value_add_text(&draft->arena, typed, "type", type) &&
           (!*value || weir_value_add_text(&draft->arena, typed, "value", value)) && value_replace(entry, typed);
}

bool weir_edit_type_parameter(struct weir_project *project, const char *parameter, const char *type,
                              struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && type_parameter(&draft, parameter, type));
}

bool weir_edit_set_parameter(struct weir_project *project, const char *parameter, const char *value,
                             struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && set_parameter(&draft, parameter, value));
}

bool weir_edit_rename_parameter(struct weir_project *project, const char *parameter, const char *name,
                                struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && check_parameter_name(&draft, name) &&
                                    rename_entry(&draft, &parameters, parameter, name));
}

bool weir_edit_remove_parameter(struct weir_project *project, const char *parameter, struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft,
                        draft_begin(&draft, project, error) && remove_entry(&draft, &parameters, parameter, NULL));
}
