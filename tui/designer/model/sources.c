#include "designer/model/sources.h"
#include "designer/model/paths.h"
#include "views/nullable_text.h"

#include "weir/connections.h"

#include <string.h>

/* YAML limits a key to 1,024 characters, escapes included. A column with a longer name is left to be text. */
enum { LONGEST_DECLARED_NAME = 250 };

bool propose_for_file(const struct edit_context *edit, const char *written, const struct weir_component *component,
                      struct weir_proposal *proposal)
{
    *proposal = (struct weir_proposal){0};
    if (same_text(written, "-"))
        return weir_fail(edit->error, "standard input cannot be read here: declare its columns by hand");
    const char *path = weir_plan_resolve_path(edit->plan, written, edit->arena, edit->error);
    return path && weir_propose(weir_project_host(edit->project), path, component ? component->node : NULL, edit->check,
                                proposal, edit->error);
}

bool propose_for_source(const struct edit_context *edit, const struct weir_component *source,
                        struct weir_proposal *proposal)
{
    const char *written = is_source(source) ? text_of_kind(source, WEIR_PROPERTY_READ_PATH) : NULL;
    struct edit_context quiet = *edit;
    quiet.error = &(struct weir_error){0};
    *proposal = (struct weir_proposal){0};
    return written && propose_for_file(&quiet, written, source, proposal);
}

const struct weir_proposed_setting *open_setting(const struct weir_proposal *proposal, const char *key)
{
    for (size_t i = 0; i < proposal->setting_count; i++)
        if (proposal->settings[i].is_open && same_text(proposal->settings[i].key, key))
            return &proposal->settings[i];
    return NULL;
}

bool apply_proposed_settings(const struct edit_context *edit, const char *component,
                             const struct weir_proposal *proposal)
{
    WEIR_EACH (setting, proposal->settings, proposal->setting_count) {
        if (setting->is_open || !setting->count)
            continue;
        struct weir_node *value = setting->names     ? weir_value_map(edit->arena)
                                  : setting->is_list ? weir_value_list(edit->arena)
                                                     : weir_value_text(edit->arena, setting->values[0]);
        for (size_t item = 0; (setting->names || setting->is_list) && item < setting->count; item++)
            weir_value_add_text(edit->arena, value, setting->names ? setting->names[item] : NULL,
                                setting->values[item]);
        if (edit->arena->exhausted ||
            !weir_edit_set_property(edit->project, edit->flow, component, setting->key, value, edit->error))
            return false;
    }
    return true;
}

static bool write_columns(const struct edit_context *edit, const char *source, const char *key,
                          const struct entries *declared, const struct weir_schema *columns, struct weir_text *changes)
{
    struct entries entries = {.kind = WEIR_PROPERTY_COLUMN_TYPES, .arena = edit->arena};
    if (!columns->count)
        return true;
    WEIR_EACH (field, columns->fields, columns->count) {
        const struct property_entry *known = entries_find(declared, field->name);
        if (!known && strlen(field->name) > LONGEST_DECLARED_NAME)
            continue;
        struct property_entry fresh = {.name = field->name, .value = type_text_of(edit->arena, field->type)};
        entries_add(&entries, known ? *known : fresh);
        if (!known && changes)
            weir_text_format(changes, "+ %s (%s)\n", fresh.name, fresh.value);
    }
    for (size_t i = 0; changes && i < declared->count; i++)
        if (weir_schema_find(columns, declared->items[i].name) < 0)
            weir_text_format(changes, "- %s\n", declared->items[i].name);
    return entries_write(edit, source, key, &entries);
}

bool declare_columns(const struct edit_context *edit, const struct weir_component *source,
                     const struct weir_schema *columns, struct weir_text *changes)
{
    const char *key = property_of_kind(source, WEIR_PROPERTY_COLUMN_TYPES)->key;
    struct entries declared = entries_read(edit->arena, WEIR_PROPERTY_COLUMN_TYPES, weir_node_get(source->node, key));
    return write_columns(edit, source->name, key, &declared, columns, changes);
}

/* The declared columns whose types are not those of the proposal. */
static struct entries chosen_types(const struct edit_context *edit, const struct weir_component *source,
                                   const struct weir_schema *proposed)
{
    struct entries declared =
        entries_read(edit->arena, WEIR_PROPERTY_COLUMN_TYPES, weir_node_get(source->node, "columns"));
    WEIR_EACH (field, proposed->fields, proposed->count) {
        const struct property_entry *entry = entries_find(&declared, field->name);
        if (entry && same_text(entry->value, weir_type_label(field->type).text))
            entries_remove(&declared, entry);
    }
    return declared;
}

/* The component with the settings that it has now, which its plan does not show. */
static struct weir_component as_edited(const struct edit_context *edit, const struct weir_component *source)
{
    const struct weir_node *flow = weir_node_get(weir_node_get(weir_project_root(edit->project), "flows"), edit->flow);
    struct weir_component edited = *source;
    edited.node = weir_node_get(weir_node_get(flow, "components"), source->name);
    return edited;
}

static bool propose_again(const struct edit_context *edit, const struct weir_component *source,
                          const struct entries *chosen)
{
    struct weir_proposal proposal;
    struct weir_component edited = as_edited(edit, source);
    if (!propose_for_source(edit, &edited, &proposal))
        return true;
    bool declared = apply_proposed_settings(edit, source->name, &proposal) &&
                    write_columns(edit, source->name, "columns", chosen, &proposal.columns, NULL);
    weir_proposal_free(&proposal);
    return declared;
}

bool choose_reading(const struct edit_context *edit, const struct weir_component *source, const char *key,
                    const char *value)
{
    struct weir_proposal before;
    if (!weir_edit_set_property_text(edit->project, edit->flow, source->name, key, value, edit->error))
        return false;
    /* What reads it expects the text that it has had. */
    WEIR_EACH (output, source->outputs, source->output_count)
        if (output->reader_count && !weir_node_get(source->node, "columns"))
            return true;
    propose_for_source(edit, source, &before);
    struct entries chosen = chosen_types(edit, source, &before.columns);
    weir_proposal_free(&before);
    return propose_again(edit, source, &chosen);
}

static bool set_or_remove(const struct edit_context *edit, const struct weir_component *source, const char *key,
                          const char *text)
{
    if (!text && !weir_node_get(as_edited(edit, source).node, key))
        return true;
    return weir_edit_set_property(edit->project, edit->flow, source->name, key,
                                  text ? weir_value_text(edit->arena, text) : NULL, edit->error);
}

bool choose_rows(const struct edit_context *edit, const struct weir_component *source, const char *rows,
                 const char *expand)
{
    /* While the columns are proposed, / says that the rows are not to be guessed. */
    if (!set_or_remove(edit, source, "columns", NULL) || !set_or_remove(edit, source, "paths", NULL) ||
        (!expand && !set_or_remove(edit, source, "index_column", NULL)) ||
        !set_or_remove(edit, source, "rows", text_or(rows, "/")) || !set_or_remove(edit, source, "expand", expand))
        return false;
    return propose_again(edit, source, &(struct entries){0}) && set_or_remove(edit, source, "rows", rows);
}

/* What was proposed for one table would misread another: skip_rows would skip its rows. */
static bool forget_other_table(const struct edit_context *edit, const struct weir_component *source)
{
    struct weir_component edited = as_edited(edit, source);
    const struct weir_node *declared = weir_node_get(source->node, "columns");
    struct weir_proposal proposal;
    bool is_other =
        propose_for_source(edit, &edited, &proposal) && declared && declared->kind == WEIR_MAP &&
        same_text(proposal.component_type, source->type->name) &&
        (proposal.columns.count || open_setting(&proposal, "header") || open_setting(&proposal, "skip_rows"));
    for (size_t i = 0; is_other && i < declared->count; i++)
        is_other = weir_schema_find(&proposal.columns, declared->items[i].key) < 0;
    weir_proposal_free(&proposal);
    for (const struct weir_property *const *each = source->type->properties; is_other && *each; each++) {
        bool is_stale = (*each)->describes_table || (*each)->kind == WEIR_PROPERTY_COLUMN_TYPES;
        if (is_stale && weir_node_get(source->node, (*each)->key) &&
            !weir_edit_set_property(edit->project, edit->flow, source->name, (*each)->key, NULL, edit->error))
            return false;
    }
    return true;
}

bool set_source_file(const struct edit_context *edit, const struct weir_component *source, const char *written)
{
    const char *key = property_of_kind(source, WEIR_PROPERTY_READ_PATH)->key;
    if (!weir_edit_set_property_text(edit->project, edit->flow, source->name, key, written, edit->error) ||
        !forget_other_table(edit, source))
        return false;
    /* A file that is not there yet, or cannot be read, is still the one that the user named: the check says why. */
    struct weir_proposal proposal;
    struct weir_component edited = as_edited(edit, source);
    if (!propose_for_file(edit, written, &edited, &proposal))
        return true;
    bool described = !same_text(proposal.component_type, source->type->name) ||
                     (declare_columns(edit, &edited, &proposal.columns, NULL) &&
                      apply_proposed_settings(edit, source->name, &proposal));
    weir_proposal_free(&proposal);
    return described;
}

static bool add_sqlite_source(const struct edit_context *edit, const char *written, const char *after,
                              struct weir_label *name)
{
    struct weir_label connection;
    return weir_edit_add_connection(edit->project, "sqlite", file_stem_of(edit->arena, written), &connection,
                                    edit->error) &&
           weir_edit_set_text(edit->project, WEIR_PATH("connections", connection.text, "path"), written, edit->error) &&
           weir_edit_add_component(edit->project, edit->flow, "db_source", NULL, after, name, edit->error) &&
           weir_edit_set_property_text(edit->project, edit->flow, name->text, "connection", connection.text,
                                       edit->error);
}

bool add_file_source(const struct edit_context *edit, const char *written, const char *after, struct weir_label *name)
{
    const char *path = weir_plan_resolve_path(edit->plan, written, edit->arena, edit->error);
    if (path && is_sqlite_file(path))
        return add_sqlite_source(edit, written, after, name);
    /* A file that cannot be read as it stands is added all the same: the check says why, and the form mends it. */
    struct weir_proposal proposal;
    if (!propose_for_file(edit, written, NULL, &proposal) && !proposal.component_type)
        return false;
    *edit->error = (struct weir_error){0};
    bool added = weir_edit_add_component(edit->project, edit->flow, proposal.component_type,
                                         file_stem_of(edit->arena, written), after, name, edit->error) &&
                 weir_edit_set_property_text(edit->project, edit->flow, name->text, "path", written, edit->error) &&
                 apply_proposed_settings(edit, name->text, &proposal) &&
                 write_columns(edit, name->text, "columns", &(struct entries){0}, &proposal.columns, NULL);
    weir_proposal_free(&proposal);
    return added;
}

bool add_table_source(const struct edit_context *edit, const char *connection, const char *table,
                      const struct weir_schema *columns, struct weir_label *name)
{
    return weir_edit_add_component(edit->project, edit->flow, "db_source", table, NULL, name, edit->error) &&
           weir_edit_set_property_text(edit->project, edit->flow, name->text, "connection", connection, edit->error) &&
           weir_edit_set_property_text(edit->project, edit->flow, name->text, "table", table, edit->error) &&
           (!weir_connection_is_on_server(edit->plan, connection) ||
            write_columns(edit, name->text, "columns", &(struct entries){0}, columns, NULL));
}
