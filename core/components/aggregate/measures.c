#include "components/aggregate/measures.h"

#include <float.h>
#include <math.h>

/* An exact sum of any width, as a sign and high * 2^64 + low. */
struct exact_total {
    bool negative;
    uint128 high;
    uint64_t low;
};

static inline struct exact_total total_of_halves(struct wide_sum sum)
{
    int128 high = sum.high + (int128)(sum.low >> 64);
    uint64_t low = (uint64_t)sum.low;
    return high < 0 ? (struct exact_total){true, (uint128)(-high - (low != 0)), -low}
                    : (struct exact_total){false, high, low};
}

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
    return total_of_halves(sum);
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

int128 interpolate_exactly(int128 low, int128 high, uint64_t fraction, uint64_t factor)
{
    uint64_t rest = WHOLE_FRACTION - fraction;
    struct wide_sum weighted = {(low >> 64) * rest + (high >> 64) * fraction,
                                (uint128)(uint64_t)low * rest + (uint128)(uint64_t)high * fraction};
    return exact_mean(total_of_halves(weighted), WHOLE_FRACTION, factor);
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
        const void *state = records[row] + measure->accumulator.offset;
        uint64_t count = value_count(measure, records[row]);
        long double sum = measure->kind == MEASURE_DEVIATION ? moments_deviation(state, MAX(count, 2), measure->type)
                                                             : binned_sum_value(state);
        if (measure->kind == MEASURE_AVERAGE)
            sum /= MAX(count, 1);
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

static bool fill_kept(struct column *column, const struct measure *measure, char *const *records)
{
    size_t width = storage_width(column->storage);
    for (uint32_t row = 0; row < column->rows; row++) {
        const struct placed_value *kept = (const struct placed_value *)(records[row] + measure->accumulator.offset);
        struct value value = {.is_null = !(kept->rank & 1), .span = {kept->text.bytes, kept->text.length}};
        if (!value.is_null && column->storage != STORE_BYTES)
            memcpy((char *)column->values + row * width, kept->number, width);
        else if (!column_set(column, row, &value))
            return false;
    }
    return true;
}

bool measure_fill(const struct measure *measure, struct weir_type type, char *const *records, struct column *column,
                  uint32_t *too_large)
{
    *too_large = NO_ROW;
    if (measure->kind == MEASURE_COUNT) {
        for (uint32_t row = 0; row < column->rows; row++)
            column->integers[row] = (int64_t)load_word(records[row] + measure->accumulator.offset);
        return true;
    }
    if (measure->kind == MEASURE_KEPT)
        return fill_kept(column, measure, records);
    if (measure->kind != MEASURE_BEST)
        *too_large =
            type.kind == WEIR_FLOAT ? fill_real(column, measure, records) : fill_exact(column, measure, type, records);
    if (*too_large != NO_ROW || (measure->kind == MEASURE_BEST && !fill_best(column, measure, records)))
        return false;
    uint64_t needed = measure->kind == MEASURE_DEVIATION ? 2 : 1;
    for (uint32_t row = 0; row < column->rows; row++) {
        if (value_count(measure, records[row]) >= needed)
            continue;
        if (column->storage == STORE_BYTES)
            column_nulls(column)[row] = CELL_NULL;
        else
            column_set(column, row, &(struct value){.is_null = true});
    }
    return true;
}

bool measure_fail(const struct measure *measure, const struct weir_schema *input, const struct weir_field *result,
                  const char *keys, struct weir_error *error)
{
    const char *fix = result->type.kind == WEIR_INT       ? "convert it to decimal(38,0) first"
                      : result->type.kind == WEIR_DECIMAL ? "convert it to a smaller scale or to float first"
                                                          : "scale it down first";
    return weir_fail(error, "column %s: overflow: the %s of %s%s%s is too large for %s; %s", result->name,
                     measure->kind == MEASURE_DEVIATION ? "stddev" : "sum",
                     input->fields[measure->accumulator.column].name, *keys ? " for " : "", keys,
                     weir_type_label(result->type).text, fix);
}

/* Measures share an accumulator that they both need. */
static bool add_accumulator(struct measure_planner *planner, struct accumulator *accumulator)
{
    struct accumulator_list *list = planner->list;
    if (!planner->numbers &&
        !(planner->numbers = weir_arena_alloc(planner->arena, planner->input->count + 1, sizeof *planner->numbers)))
        return false;
    uint32_t *number = &planner->numbers[accumulator->column + 1][accumulator->kind];
    if (*number) {
        *accumulator = list->accumulators[*number - 1];
        return true;
    }
    *number = (uint32_t)list->count + 1;
    return accumulator_list_add(list, planner->arena, accumulator);
}

bool measure_plan(struct measure_planner *planner, const struct group_call *call, struct measure *measure)
{
    static const struct {
        enum measure_kind measure;
        enum accumulator_kind accumulator;
    } kinds[CALL_FUNCTIONS] = {
        [CALL_COUNT] = {MEASURE_COUNT, ACCUMULATE_VALUES},
        [CALL_COUNT_DISTINCT] = {MEASURE_COUNT, ACCUMULATE_DISTINCT},
        [CALL_SUM] = {MEASURE_SUM, ACCUMULATE_SUM},
        [CALL_AVG] = {MEASURE_AVERAGE, ACCUMULATE_SUM},
        [CALL_MIN] = {MEASURE_BEST, ACCUMULATE_MIN},
        [CALL_MAX] = {MEASURE_BEST, ACCUMULATE_MAX},
        [CALL_STDDEV] = {MEASURE_DEVIATION, ACCUMULATE_MOMENTS},
        [CALL_FIRST] = {MEASURE_KEPT, ACCUMULATE_FIRST},
        [CALL_LAST] = {MEASURE_KEPT, ACCUMULATE_LAST},
        [CALL_MEDIAN] = {MEASURE_COUNT, ACCUMULATE_VALUES},
        [CALL_PERCENTILE] = {MEASURE_COUNT, ACCUMULATE_VALUES},
        [CALL_STRING_AGG] = {MEASURE_COUNT, ACCUMULATE_BYTES},
        [CALL_FILL_DOWN] = {MEASURE_KEPT, ACCUMULATE_LAST_KNOWN},
    };
    bool counts_rows = call->column == SIZE_MAX;
    struct weir_type type = counts_rows ? TYPE_OF(WEIR_INT) : planner->input->fields[call->column].type;
    *measure =
        (struct measure){.kind = kinds[call->function].measure,
                         .accumulator = {.kind = counts_rows ? ACCUMULATE_ROWS : kinds[call->function].accumulator,
                                         .column = call->column,
                                         .storage = storage_of(type)},
                         .values = {.kind = ACCUMULATE_VALUES, .column = call->column},
                         .type = type};
    return add_accumulator(planner, &measure->accumulator) &&
           (measure->kind == MEASURE_COUNT || measure->kind == MEASURE_KEPT ||
            add_accumulator(planner, &measure->values));
}
