#include "designer/model/sources.h"

#include "designer/model/paths.h"
#include "designer/model/words.h"
#include "weir/connections.h"

#include <string.h>

/* YAML limits a key to 1,024 characters, escapes included. A column with a longer name is left to be text. */
enum { LONGEST_DECLARED_NAME = 250 };

bool propose_for_file(const struct site *site, const char *written, const struct weir_component *component,
                      struct weir_proposal *proposal)
{
    *proposal = (struct weir_proposal){0};
    if (same_text(written, "-"))
        return weir_fail(site->error, "standard input cannot be read here: declare its columns by hand");
    const char *path = weir_plan_resolve_path(site->plan, written, site->arena, site->error);
    return path && weir_propose(weir_project_host(site->project), path, component ? component->node : NULL, proposal,
                                site->error);
}

bool propose_for_source(const struct site *site, const struct weir_component *source, struct weir_proposal *proposal)
{
    const struct weir_property *file = is_source(source) ? property_of_kind(source, WEIR_PROPERTY_READ_PATH) : NULL;
    const char *written = file ? weir_node_text(source->node, file->key) : NULL;
    struct site quiet = *site;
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

bool apply_proposed_settings(const struct site *site, const char *component, const struct weir_proposal *proposal)
{
    for (size_t i = 0; i < proposal->setting_count; i++) {
        const struct weir_proposed_setting *setting = &proposal->settings[i];
        if (setting->is_open || !setting->count)
            continue;
        struct weir_node *value =
            setting->is_list ? weir_value_list(site->arena) : weir_value_text(site->arena, setting->values[0]);
        for (size_t item = 0; setting->is_list && item < setting->count; item++)
            weir_value_add_text(site->arena, value, NULL, setting->values[item]);
        if (site->arena->exhausted ||
            !weir_edit_set_property(site->project, site->flow, component, setting->key, value, site->error))
            return false;
    }
    return true;
}

static bool write_columns(const struct site *site, const char *source, const struct entries *declared,
                          const struct weir_schema *columns, struct weir_text *changes)
{
    struct entries entries = {.kind = WEIR_PROPERTY_COLUMN_TYPES, .arena = site->arena};
    if (!columns->count)
        return true;
    WEIR_EACH (field, columns->fields, columns->count) {
        const struct entry *known = entries_find(declared, field->name);
        if (!known && strlen(field->name) > LONGEST_DECLARED_NAME)
            continue;
        struct entry fresh = {.name = field->name, .value = words_copy(site->arena, weir_type_label(field->type).text)};
        entries_add(&entries, known ? *known : fresh);
        if (!known && changes)
            weir_text_format(changes, "+ %s (%s)\n", fresh.name, fresh.value);
    }
    for (size_t i = 0; changes && i < declared->count; i++)
        if (weir_schema_find(columns, declared->items[i].name) < 0)
            weir_text_format(changes, "- %s\n", declared->items[i].name);
    return entries_write(site, source, "columns", &entries);
}

bool declare_columns(const struct site *site, const struct weir_component *source, const struct weir_schema *columns,
                     struct weir_text *changes)
{
    struct entries declared =
        entries_read(site->arena, WEIR_PROPERTY_COLUMN_TYPES, weir_node_get(source->node, "columns"));
    return write_columns(site, source->name, &declared, columns, changes);
}

/* The declared columns whose types are not those of the proposal. */
static struct entries chosen_types(const struct site *site, const struct weir_component *source,
                                   const struct weir_schema *proposed)
{
    struct entries declared =
        entries_read(site->arena, WEIR_PROPERTY_COLUMN_TYPES, weir_node_get(source->node, "columns"));
    WEIR_EACH (field, proposed->fields, proposed->count) {
        const struct entry *entry = entries_find(&declared, field->name);
        if (entry && same_text(entry->value, weir_type_label(field->type).text))
            entries_remove(&declared, entry);
    }
    return declared;
}

/* The component with the settings that it has now, which its plan does not show. */
static struct weir_component as_edited(const struct site *site, const struct weir_component *source)
{
    const struct weir_node *flow = weir_node_get(weir_node_get(weir_project_root(site->project), "flows"), site->flow);
    struct weir_component edited = *source;
    edited.node = weir_node_get(weir_node_get(flow, "components"), source->name);
    return edited;
}

static bool is_read(const struct weir_component *source)
{
    WEIR_EACH (output, source->outputs, source->output_count)
        if (output->reader_count)
            return true;
    return false;
}

bool choose_reading(const struct site *site, const struct weir_component *source, const char *key, const char *value)
{
    struct weir_proposal before, after;
    if (!weir_edit_set_property_text(site->project, site->flow, source->name, key, value, site->error))
        return false;
    /* What reads it expects the text that it has had. */
    if (!weir_node_get(source->node, "columns") && is_read(source))
        return true;
    propose_for_source(site, source, &before);
    struct entries chosen = chosen_types(site, source, &before.columns);
    weir_proposal_free(&before);
    struct weir_component edited = as_edited(site, source);
    if (!propose_for_source(site, &edited, &after))
        return true;
    bool declared = apply_proposed_settings(site, source->name, &after) &&
                    write_columns(site, source->name, &chosen, &after.columns, NULL);
    weir_proposal_free(&after);
    return declared;
}

/* What was proposed for one table would misread another: skip_rows would skip its rows. */
static bool forget_other_table(const struct site *site, const struct weir_component *source)
{
    static const char *const keys[] = {"sheet",        "encoding",   "delimiter",   "escape",
                                       "quote",        "header",     "skip_rows",   "skip_last_rows",
                                       "keep_footer",  "trim",       "null_values", "null_values_in_text",
                                       "decimal_mark", "date_order", "first_year",  "columns"};
    struct weir_component edited = as_edited(site, source);
    const struct weir_node *declared = weir_node_get(source->node, "columns");
    struct weir_proposal proposal;
    bool is_other =
        propose_for_source(site, &edited, &proposal) && declared && declared->kind == WEIR_MAP &&
        same_text(proposal.component_type, source->type->name) &&
        (proposal.columns.count || open_setting(&proposal, "header") || open_setting(&proposal, "skip_rows"));
    for (size_t i = 0; is_other && i < declared->count; i++)
        is_other = weir_schema_find(&proposal.columns, declared->items[i].key) < 0;
    weir_proposal_free(&proposal);
    for (size_t i = 0; is_other && i < WEIR_COUNT(keys); i++)
        if (weir_node_get(source->node, keys[i]) &&
            !weir_edit_set_property(site->project, site->flow, source->name, keys[i], NULL, site->error))
            return false;
    return true;
}

bool set_source_file(const struct site *site, const struct weir_component *source, const char *written)
{
    const char *key = property_of_kind(source, WEIR_PROPERTY_READ_PATH)->key;
    if (!weir_edit_set_property_text(site->project, site->flow, source->name, key, written, site->error) ||
        !forget_other_table(site, source))
        return false;
    /* A file that is not there yet, or cannot be read, is still the one that the user named: the check says why. */
    struct weir_proposal proposal;
    struct weir_component edited = as_edited(site, source);
    if (!propose_for_file(site, written, &edited, &proposal))
        return true;
    bool described = !same_text(proposal.component_type, source->type->name) ||
                     (declare_columns(site, &edited, &proposal.columns, NULL) &&
                      apply_proposed_settings(site, source->name, &proposal));
    weir_proposal_free(&proposal);
    return described;
}

static bool add_sqlite_source(const struct site *site, const char *written, const char *after, struct weir_label *name)
{
    struct weir_label connection;
    return weir_edit_add_connection(site->project, "sqlite", file_stem_of(site->arena, written), &connection,
                                    site->error) &&
           weir_edit_set_text(site->project, WEIR_PATH("connections", connection.text, "path"), written, site->error) &&
           weir_edit_add_component(site->project, site->flow, "db_source", NULL, after, name, site->error) &&
           weir_edit_set_property_text(site->project, site->flow, name->text, "connection", connection.text,
                                       site->error);
}

bool add_file_source(const struct site *site, const char *written, const char *after, struct weir_label *name)
{
    const char *path = weir_plan_resolve_path(site->plan, written, site->arena, site->error);
    if (path && is_sqlite_file(path))
        return add_sqlite_source(site, written, after, name);
    /* A file that cannot be read as it stands is added all the same: the check says why, and the form mends it. */
    struct weir_proposal proposal;
    if (!propose_for_file(site, written, NULL, &proposal) && !proposal.component_type)
        return false;
    *site->error = (struct weir_error){0};
    bool added = weir_edit_add_component(site->project, site->flow, proposal.component_type,
                                         file_stem_of(site->arena, written), after, name, site->error) &&
                 weir_edit_set_property_text(site->project, site->flow, name->text, "path", written, site->error) &&
                 apply_proposed_settings(site, name->text, &proposal) &&
                 write_columns(site, name->text, &(struct entries){0}, &proposal.columns, NULL);
    weir_proposal_free(&proposal);
    return added;
}

bool add_table_source(const struct site *site, const char *connection, const char *table,
                      const struct weir_schema *columns, struct weir_label *name)
{
    return weir_edit_add_component(site->project, site->flow, "db_source", table, NULL, name, site->error) &&
           weir_edit_set_property_text(site->project, site->flow, name->text, "connection", connection, site->error) &&
           weir_edit_set_property_text(site->project, site->flow, name->text, "table", table, site->error) &&
           (!weir_connection_is_on_server(site->plan, connection) ||
            write_columns(site, name->text, &(struct entries){0}, columns, NULL));
}
