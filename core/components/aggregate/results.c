#include "components/aggregate/aggregate.h"

#include "data/values/format.h"

#include <float.h>
#include <math.h>

/* An exact sum of any width, as a sign and high * 2^64 + low. */
struct exact_total {
    bool negative;
    uint128 high;
    uint64_t low;
};

static inline struct exact_total total_of(const struct accumulator *accumulator, const char *record)
{
    struct wide_sum sum = {0};
    if (accumulator->storage == STORE_INT128) {
        memcpy(&sum, record + accumulator->offset, sizeof sum);
    } else {
        int128 narrow;
        memcpy(&narrow, record + accumulator->offset, sizeof narrow);
        sum = (struct wide_sum){narrow >> 64, (uint64_t)narrow};
    }
    int128 high = sum.high + (int128)(sum.low >> 64);
    uint64_t low = (uint64_t)sum.low;
    return high < 0 ? (struct exact_total){true, (uint128)(-high - (low != 0)), -low}
                    : (struct exact_total){false, high, low};
}

static inline bool exact_sum(struct exact_total total, int128 min, int128 max, int128 *sum)
{
    uint128 size = total.high << 64 | total.low;
    if (total.high >> 64 || size > (uint128)(total.negative ? -min : max))
        return false;
    *sum = total.negative ? -(int128)size : (int128)size;
    return true;
}

/* Long division, so that a mean is found even when its sum fits no type. `factor` is for the digits that are added. */
static int128 exact_mean(struct exact_total total, uint64_t count, uint64_t factor)
{
    uint128 rest = (total.high ? total.high % count : 0) << 64 | total.low;
    uint128 whole = (total.high ? total.high / count : 0) << 64 | rest / count;
    int128 size = (int128)(whole * factor + (rest % count * factor * 2 + count) / (2 * (uint128)count));
    return total.negative ? -size : size;
}

static uint64_t value_count(const struct measure *measure, const char *record)
{
    return load_word(record + measure->values.offset);
}

/* These two return the first group whose sum is too large, or NO_ROW. */
static uint32_t fill_exact(struct column *column, const struct measure *measure, struct weir_type type,
                           char *const *records)
{
    uint64_t factor = (uint64_t)power_of_ten(type.scale - measure->type.scale);
    int128 max = type.kind == WEIR_INT ? INT64_MAX : power_of_ten(type.precision) - 1;
    int128 min = type.kind == WEIR_INT ? INT64_MIN : -max;
    for (uint32_t row = 0; row < column->rows; row++) {
        struct exact_total total = total_of(&measure->accumulator, records[row]);
        int128 result;
        if (measure->kind == MEASURE_AVERAGE)
            result = exact_mean(total, MAX(value_count(measure, records[row]), 1), factor);
        else if (!exact_sum(total, min, max, &result))
            return row;
        if (column->storage == STORE_INT128)
            column->wides[row] = result;
        else
            column->integers[row] = (int64_t)result;
    }
    return NO_ROW;
}

static uint32_t fill_real(struct column *column, const struct measure *measure, char *const *records)
{
    for (uint32_t row = 0; row < column->rows; row++) {
        long double sum;
        memcpy(&sum, records[row] + measure->accumulator.offset, sizeof sum);
        if (measure->kind == MEASURE_AVERAGE)
            sum /= MAX(value_count(measure, records[row]), 1);
        if (isfinite(sum) && fabsl(sum) > DBL_MAX)
            return row;
        column->reals[row] = (double)sum;
    }
    return NO_ROW;
}

static bool fill_best(struct column *column, const struct measure *measure, char *const *records)
{
    if (column->storage != STORE_BYTES) {
        accumulator_best_numbers(&measure->accumulator, records, column);
        return true;
    }
    for (uint32_t row = 0; row < column->rows; row++) {
        const struct best_text *text = (const struct best_text *)(records[row] + measure->accumulator.offset);
        if (!column_set(column, row, &(struct value){.span = {text->bytes, text->length}}))
            return false;
    }
    return true;
}

static bool refuse_sum(const struct flow_operator *op, const struct batch *results, size_t index, uint32_t row,
                       struct weir_error *error)
{
    const struct aggregate_config *config = op->config;
    const struct weir_schema *schema = operator_output_schema(op, 0);
    struct weir_label group = {0};
    for (size_t i = 0; i < config->keys.count; i++) {
        struct value key = column_get(&results->columns[i], row);
        group = weir_label_format("%s%s%s = %s", group.text, i ? ", " : " for ", schema->fields[i].name,
                                  value_label(schema->fields[i].type, &key).text);
    }
    struct weir_type type = schema->fields[index].type;
    const char *summed = operator_input_schema(op, 0)->fields[config->measures[index].accumulator.column].name;
    const char *fix = type.kind == WEIR_INT       ? "convert it to decimal(38,0) first"
                      : type.kind == WEIR_DECIMAL ? "convert it to a smaller scale or to float first"
                                                  : "scale it down first";
    return weir_fail(error, "column %s: overflow: the sum of %s%s is too large for %s; %s", schema->fields[index].name,
                     summed, group.text, weir_type_label(type).text, fix);
}

static bool fill_column(const struct flow_operator *op, struct batch *results, size_t index, char *const *records,
                        struct weir_error *error)
{
    const struct measure *measure = &((const struct aggregate_config *)op->config)->measures[index];
    struct weir_type type = operator_output_schema(op, 0)->fields[index].type;
    struct column *column = &results->columns[index];
    if (!column_create(column, op->buffers, storage_of(type), results->rows, 0))
        return false;
    if (measure->kind == MEASURE_COUNT) {
        for (uint32_t row = 0; row < results->rows; row++)
            column->integers[row] = (int64_t)load_word(records[row] + measure->accumulator.offset);
        return true;
    }
    if (measure->kind == MEASURE_BEST) {
        if (!fill_best(column, measure, records))
            return false;
    } else {
        uint32_t too_large =
            type.kind == WEIR_FLOAT ? fill_real(column, measure, records) : fill_exact(column, measure, type, records);
        if (too_large != NO_ROW)
            return refuse_sum(op, results, index, too_large, error);
    }
    for (uint32_t row = 0; row < results->rows; row++) {
        if (!value_count(measure, records[row]) && column->storage == STORE_BYTES)
            column_nulls(column)[row] = CELL_NULL;
        else if (!value_count(measure, records[row]))
            column_set(column, row, &(struct value){.is_null = true});
    }
    return true;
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
