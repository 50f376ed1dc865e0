/* What several rules ask of the plan. */
#include "tools/doctor/examination.h"

#include "base/file.h"
#include "plan/sessions.h"

#include <strings.h>

const struct component_traits *traits_of(const struct weir_component *component)
{
    return &component->internal->def->traits;
}

bool has_role(const struct weir_component *component, enum component_role role)
{
    return traits_of(component)->role == role;
}

const char *setting_of(const struct weir_component *component, const char *key)
{
    return setting_text(&(struct settings){.node = component->node, .properties = component->type->properties}, key);
}

bool has_setting(const struct weir_component *component, const char *key, const char *value)
{
    const char *text = setting_of(component, key);
    bool given, wanted;
    if (text_as_bool(value, &wanted) && text_as_bool(text, &given))
        return given == wanted;
    return text && strcasecmp(text, value) == 0;
}

bool same_setting(const struct weir_component *left, const struct weir_component *right, const char *key)
{
    return weir_values_equal(weir_node_get(left->node, key), weir_node_get(right->node, key));
}

const char *path_of(const struct examination *exam, const struct weir_node *node)
{
    const char *written = weir_node_text(node, "path");
    return written ? weir_plan_resolve_path(exam->plan, written, exam->arena, &(struct weir_error){0}) : NULL;
}

bool reads_pipe(const struct examination *exam, const struct weir_component *component)
{
    const char *path = component->type->group == WEIR_SOURCE ? path_of(exam, component->node) : NULL;
    return path && path_is_stream(path);
}

size_t reader_count(const struct weir_component *component)
{
    size_t readers = 0;
    for (size_t i = 0; i < component->output_count; i++)
        readers += component->outputs[i].reader_count;
    return readers;
}

bool order_implies(const struct weir_order *order, struct weir_key other)
{
    WEIR_EACH (key, order->keys, order->count)
        if (key->column == other.column && key->nocase <= other.nocase && key->nopad <= other.nopad)
            return true;
    return false;
}

bool can_restore_order(const struct weir_component *reader, const struct weir_order *given)
{
    return traits_of(reader)->sorts_input && reader->outputs[0].known &&
           (reader->internal->facts.has_unique_keys || order_starts_with(&reader->outputs[0].order, given));
}

bool blocks_in_ssis(const struct weir_component *component)
{
    return component->blocking == WEIR_BLOCKING || component->type->blocking == WEIR_BLOCKING;
}

bool ssis_knows_order(const struct weir_input *input, size_t key_count)
{
    while (traits_of(input->from)->is_row_by_row)
        input = input->from->inputs;
    const struct weir_component *from = input->from;
    if (!traits_of(from)->is_sorted_in_ssis)
        return !from->input_count;
    const struct weir_property *pairs = weir_property_of_kind(from->type->properties, WEIR_PROPERTY_KEY_PAIRS);
    const struct weir_node *keys = pairs ? weir_node_get(from->node, pairs->key) : NULL;
    return !keys || key_count <= keys->count;
}

struct sessions *open_sessions(const struct examination *exam)
{
    return sessions_create(weir_project_host(exam->project), exam->plan, exam->options->run.check.contact_servers);
}

const char *index_statement(struct examination *exam, const char *table, const struct weir_schema *schema,
                            const struct weir_order *keys)
{
    struct weir_text sql = {.memory = exam->arena->memory};
    weir_text_add(&sql, "CREATE INDEX ");
    weir_text_add_quoted(&sql, weir_label_format("%s_by_%s", table, schema->fields[keys->keys[0].column].name).text,
                         '"');
    weir_text_add(&sql, " ON ");
    weir_text_add_quoted(&sql, table, '"');
    for (size_t i = 0; i < keys->count; i++) {
        weir_text_add(&sql, i ? ", " : " (");
        weir_text_add_quoted(&sql, schema->fields[keys->keys[i].column].name, '"');
        weir_text_add(&sql, keys->keys[i].descending ? " DESC" : "");
    }
    const struct weir_key **key_of = order_keys_by_column(exam->arena, keys, schema->count);
    for (size_t column = 0; key_of && column < schema->count; column++) {
        if (key_of[column])
            continue;
        weir_text_add(&sql, ", ");
        weir_text_add_quoted(&sql, schema->fields[column].name, '"');
    }
    weir_text_add(&sql, ")");
    return weir_text_keep(&sql, exam->arena);
}
