#include "components/aggregate/aggregate.h"

#include "data/values/format.h"

struct weir_label group_label(const struct weir_schema *schema, const struct batch *groups, size_t key_count,
                              uint32_t row)
{
    struct weir_label label = {0};
    for (size_t i = 0; i < key_count; i++) {
        struct value key = column_get(&groups->columns[i], row);
        label = weir_label_format("%s%s%s = %s", label.text, i ? ", " : "", schema->fields[i].name,
                                  value_label(schema->fields[i].type, &key).text);
    }
    return label;
}

static bool fill_column(const struct flow_operator *op, struct batch *results, size_t index, char *const *records,
                        struct weir_error *error)
{
    const struct aggregate_config *config = op->config;
    const struct weir_schema *schema = operator_output_schema(op, 0);
    const struct weir_field *field = &schema->fields[index];
    struct column *column = &results->columns[index];
    uint32_t too_large = NO_ROW;
    if (column_create(column, op->buffers, storage_of(field->type), results->rows, 0) &&
        measure_fill(&config->measures[index], field->type, records, column, &too_large))
        return true;
    return too_large != NO_ROW && measure_fail(&config->measures[index], operator_input_schema(op, 0), field,
                                               group_label(schema, results, config->keys.count, too_large).text, error);
}

struct batch *aggregate_results(const struct flow_operator *op, const struct batch *keys, char *const *records,
                                struct weir_error *error)
{
    const struct aggregate_config *config = op->config;
    struct batch *results = batch_create(op->buffers, operator_output_schema(op, 0)->count, keys->rows);
    for (size_t i = 0; results && i < results->column_count; i++) {
        if (config->measures[i].kind == MEASURE_KEY)
            results->columns[i] = column_share(&keys->columns[i]);
        else if (!fill_column(op, results, i, records, error))
            return batch_abandon(results);
    }
    return results;
}

bool aggregate_distinct_keys(const struct flow_operator *op, const struct distinct_count *distinct,
                             const struct batch *input, struct key_list *list, uint32_t **rows)
{
    struct batch *keys = keys_extract(op->buffers, &distinct->keys, input);
    *rows = weir_alloc(op->buffers, input->rows * sizeof **rows);
    bool ok = keys && *rows && key_list_create(list, op->buffers, keys);
    if (ok) {
        const struct column *values = &keys->columns[keys->column_count - 1];
        uint32_t count = 0;
        for (uint32_t row = 0; row < input->rows; row++) {
            (*rows)[count] = row;
            count += !column_is_null(values, row);
        }
        if (count < input->rows)
            key_list_keep(list, *rows, count);
    }
    batch_free(keys);
    return ok;
}
