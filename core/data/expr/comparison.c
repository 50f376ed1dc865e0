/* Comparisons, IN, GREATEST, LEAST and ISNULL. Values compare as Sort orders them: text by code point, and NaN above
 * every number. */
#include "data/expr/kernels.h"

#include "data/values/decimal.h"
#include "data/values/spans.h"

#include <math.h>
#include <stdlib.h>

static inline int order_reals(double left, double right)
{
    if (UNLIKELY(isunordered(left, right)))
        return (isnan(left) != 0) - (isnan(right) != 0);
    return COMPARE(left, right);
}

static inline int64_t accepts(unsigned accepted, int order)
{
    return accepted >> (order + 1) & 1;
}

static void compare_text(struct call *call)
{
    const struct vector left = call->arguments[0], right = call->arguments[1];
    int64_t *restrict result = call->result.integers;
    unsigned accepted = call->expr->accepted;
    uint32_t rows = call->rows;
    if (accepts(accepted, -1) == accepts(accepted, 1))
        for (uint32_t row = 0; row < rows; row++)
            result[row] = spans_equal(vector_span(&left, row), vector_span(&right, row)) == (accepted == ORDER_EQUAL);
    else
        for (uint32_t row = 0; row < rows; row++)
            result[row] = accepts(accepted, spans_compare(vector_span(&left, row), vector_span(&right, row)));
}

bool kernel_compare(struct call *call)
{
    const struct vector left = call->arguments[0], right = call->arguments[1];
    int64_t *restrict result = call->result.integers;
    unsigned accepted = call->expr->accepted;
    uint32_t rows = call->rows;
    switch (left.column.storage) {
    case STORE_INT64:
        for (uint32_t row = 0; row < rows; row++)
            result[row] = accepts(accepted, COMPARE(vector_integer(&left, row), vector_integer(&right, row)));
        break;
    case STORE_INT128:
        for (uint32_t row = 0; row < rows; row++)
            result[row] = accepts(accepted, COMPARE(vector_digits(&left, row), vector_digits(&right, row)));
        break;
    case STORE_DOUBLE:
        for (uint32_t row = 0; row < rows; row++)
            result[row] = accepts(accepted, order_reals(vector_real(&left, row), vector_real(&right, row)));
        break;
    case STORE_BYTES:
        compare_text(call);
        break;
    }
    return true;
}

/* For integers and decimals that differ in scale or width. */
bool kernel_compare_decimals(struct call *call)
{
    const struct vector first = call->arguments[0], second = call->arguments[1];
    unsigned left_scale = call->expr->arguments[0]->type.scale, right_scale = call->expr->arguments[1]->type.scale;
    int128 left_factor = power_of_ten(MAX(left_scale, right_scale) - left_scale);
    int128 right_factor = power_of_ten(MAX(left_scale, right_scale) - right_scale);
    for (uint32_t row = 0; row < call->rows; row++) {
        struct decimal left = {vector_digits(&first, row), left_scale},
                       right = {vector_digits(&second, row), right_scale};
        int128 left_scaled, right_scaled;
        bool too_long = __builtin_mul_overflow(left.digits, left_factor, &left_scaled) ||
                        __builtin_mul_overflow(right.digits, right_factor, &right_scaled);
        int order = too_long ? decimal_compare(left, right) : COMPARE(left_scaled, right_scaled);
        call->result.integers[row] = accepts(call->expr->accepted, order);
    }
    return true;
}

bool kernel_is_null(struct call *call)
{
    const struct vector operand = call->arguments[0];
    for (uint32_t row = 0, rows = call->rows; row < rows; row++)
        call->result.integers[row] = vector_is_null(&operand, row);
    return true;
}

/* ---- IN */

/* Any total order will do for a set, so text goes by its length first. */
ALWAYS_INLINE int order_in_set(enum storage storage, const struct value *left, const struct value *right)
{
    if (storage == STORE_DOUBLE)
        return order_reals(left->real, right->real);
    if (storage != STORE_BYTES)
        return COMPARE(left->integer, right->integer);
    if (left->span.length != right->span.length)
        return left->span.length < right->span.length ? -1 : 1;
    return spans_compare(left->span, right->span);
}

bool kernel_in_list(struct call *call)
{
    enum storage storage = call->arguments[0].column.storage;
    for (uint32_t row = 0; row < call->rows; row++) {
        struct value sought = vector_value(&call->arguments[0], row);
        bool found = false, met_null = sought.is_null;
        for (size_t index = 1; index < call->expr->count && !sought.is_null && !found; index++) {
            struct value value = vector_value(&call->arguments[index], row);
            met_null |= value.is_null;
            found = !value.is_null && order_in_set(storage, &sought, &value) == 0;
        }
        call->result.integers[row] = found;
        if (met_null && !found)
            call_set_null(call, row);
    }
    return true;
}

ALWAYS_INLINE void search_set(struct call *call, enum storage storage)
{
    const struct value_set set = *call->expr->set;
    const struct vector operand = call->arguments[0];
    for (uint32_t row = 0; row < call->rows; row++) {
        struct value sought;
        if (storage == STORE_BYTES)
            sought.span = vector_span(&operand, row);
        else if (storage == STORE_DOUBLE)
            sought.real = vector_real(&operand, row);
        else
            sought.integer = vector_digits(&operand, row);
        const struct value *lowest = set.values;
        for (size_t left = set.count; left > 1; left -= left / 2)
            lowest += order_in_set(storage, &lowest[left / 2], &sought) <= 0 ? left / 2 : 0;
        bool found = set.count && order_in_set(storage, lowest, &sought) == 0;
        call->result.integers[row] = found;
        if (set.has_null && !found)
            call_set_null(call, row);
    }
}

static bool kernel_in_set(struct call *call)
{
    enum storage storage = call->arguments[0].column.storage;
    if (storage == STORE_BYTES)
        search_set(call, STORE_BYTES);
    else if (storage == STORE_DOUBLE)
        search_set(call, STORE_DOUBLE);
    else
        search_set(call, STORE_INT128);
    return true;
}

static int sort_set(const void *left, const void *right, void *storage)
{
    return order_in_set(*(const enum storage *)storage, left, right);
}

struct expr *bind_in_set(struct compiler *compiler, struct expr *model)
{
    struct value_set *set = WEIR_ARENA_NEW(compiler->arena, struct value_set, 1);
    struct value *values = WEIR_ARENA_NEW(compiler->arena, struct value, model->count);
    if (!set || !values)
        return NULL;
    for (size_t index = 1; index < model->count; index++) {
        values[set->count] = model->arguments[index]->constant;
        set->has_null |= values[set->count].is_null;
        set->count += !values[set->count].is_null;
    }
    enum storage storage = storage_of(model->arguments[0]->type);
    qsort_r(values, set->count, sizeof *values, sort_set, &storage);
    set->values = values;
    model->set = set;
    model->count = 1;
    model->kernel = kernel_in_set;
    model->sees_nulls = false;
    return expr_finish(compiler, model);
}

/* ---- GREATEST and LEAST */

ALWAYS_INLINE int order_arguments(enum storage storage, const struct vector *left, const struct vector *right,
                                  uint32_t row)
{
    if (storage == STORE_BYTES)
        return spans_compare(vector_span(left, row), vector_span(right, row));
    if (storage == STORE_DOUBLE)
        return order_reals(vector_real(left, row), vector_real(right, row));
    return COMPARE(vector_digits(left, row), vector_digits(right, row));
}

/* NULL, and the row is made so, if every argument is. */
ALWAYS_INLINE const struct vector *extreme_argument(struct call *call, enum storage storage, uint32_t row)
{
    const struct vector *best = NULL;
    int sign = call->expr->op == OP_GREATEST ? 1 : -1;
    WEIR_EACH (argument, call->arguments, call->expr->count)
        if (!vector_is_null(argument, row) && (!best || sign * order_arguments(storage, argument, best, row) > 0))
            best = argument;
    if (!best)
        call_set_null(call, row);
    return best;
}

static inline void write_extreme(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    (void)arguments;
    const struct vector *best = extreme_argument(writer->call, STORE_BYTES, row);
    if (best)
        writer_add(writer, vector_span(best, row));
}

bool kernel_extreme(struct call *call)
{
    enum storage storage = call->result.storage;
    if (storage == STORE_BYTES)
        return write_each_row(call, write_extreme);
    for (uint32_t row = 0; row < call->rows; row++) {
        const struct vector *best = extreme_argument(call, storage, row);
        if (best && storage == STORE_DOUBLE)
            call->result.reals[row] = vector_real(best, row);
        else if (best)
            call_store_digits(call, row, vector_digits(best, row));
    }
    return true;
}
