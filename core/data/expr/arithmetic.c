/* The kernels of the arithmetic and bitwise operators. */
#include "data/expr/kernels.h"

#include "data/values/decimal.h"

#include <math.h>

static void fail_too_large(struct call *call, uint32_t row)
{
    call_fail(call, row, "overflow: the result is too large for %s", weir_type_label(call->expr->type).text);
}

static void fail_zero_divisor(struct call *call, uint32_t row)
{
    call_fail(call, row, "division by zero");
}

/* ---- Integers. Each operator is passed as a constant, and so gets a loop of its own. */

ALWAYS_INLINE bool integer_operation_fails(enum expr_operator op, int64_t left, int64_t right, int64_t *result)
{
    if (op == OP_ADD)
        return __builtin_add_overflow(left, right, result);
    if (op == OP_SUBTRACT)
        return __builtin_sub_overflow(left, right, result);
    if (op == OP_MULTIPLY)
        return __builtin_mul_overflow(left, right, result);
    if (op == OP_DIVIDE || op == OP_REMAINDER) {
        if (right == 0 || (op == OP_DIVIDE && right == -1 && left == INT64_MIN))
            return true;
        *result = op == OP_DIVIDE ? left / right : right == -1 ? 0 : left % right;
    } else {
        *result = op == OP_BIT_AND ? left & right : op == OP_BIT_OR ? left | right : left ^ right;
    }
    return false;
}

ALWAYS_INLINE bool combine_integers(struct call *call, enum expr_operator op)
{
    const int64_t *left = call->arguments[0].column.integers, *right = call->arguments[1].column.integers;
    uint32_t left_mask = call->arguments[0].mask, right_mask = call->arguments[1].mask;
    int64_t *restrict result = call->result.integers;
    for (uint32_t row = 0, rows = call->rows; row < rows; row++) {
        if (UNLIKELY(integer_operation_fails(op, left[row & left_mask], right[row & right_mask], &result[row])))
            (right[row & right_mask] ? fail_too_large : fail_zero_divisor)(call, row);
    }
    return true;
}

bool kernel_integer_arithmetic(struct call *call)
{
    enum expr_operator op = call->expr->op;
    if (op == OP_ADD)
        return combine_integers(call, OP_ADD);
    if (op == OP_SUBTRACT)
        return combine_integers(call, OP_SUBTRACT);
    if (op == OP_MULTIPLY)
        return combine_integers(call, OP_MULTIPLY);
    if (op == OP_DIVIDE)
        return combine_integers(call, OP_DIVIDE);
    if (op == OP_REMAINDER)
        return combine_integers(call, OP_REMAINDER);
    if (op == OP_BIT_AND)
        return combine_integers(call, OP_BIT_AND);
    if (op == OP_BIT_OR)
        return combine_integers(call, OP_BIT_OR);
    return combine_integers(call, OP_BIT_XOR);
}

/* ! and ~ */
bool kernel_invert(struct call *call)
{
    const int64_t bits = call->expr->op == OP_NOT ? 1 : -1;
    const struct vector operand = call->arguments[0];
    for (uint32_t row = 0, rows = call->rows; row < rows; row++)
        call->result.integers[row] = vector_integer(&operand, row) ^ bits;
    return true;
}

bool kernel_negate(struct call *call)
{
    const struct vector operand = call->arguments[0];
    if (operand.column.storage == STORE_DOUBLE) {
        for (uint32_t row = 0; row < call->rows; row++)
            call->result.reals[row] = 0 - vector_real(&operand, row);
        return true;
    }
    for (uint32_t row = 0; row < call->rows; row++) {
        int128 digits = vector_digits(&operand, row);
        if (UNLIKELY(digits == INT64_MIN && operand.column.storage == STORE_INT64))
            fail_too_large(call, row);
        call_store_digits(call, row, -digits);
    }
    return true;
}

/* ---- Floats */

ALWAYS_INLINE bool combine_reals(struct call *call, enum expr_operator op)
{
    const struct vector first = call->arguments[0], second = call->arguments[1];
    double *restrict result = call->result.reals;
    for (uint32_t row = 0, rows = call->rows; row < rows; row++) {
        double left = vector_real(&first, row), right = vector_real(&second, row);
        if (UNLIKELY(op == OP_DIVIDE && right == 0)) {
            fail_zero_divisor(call, row);
            continue;
        }
        if (op == OP_ADD || op == OP_SUBTRACT)
            result[row] = op == OP_ADD ? left + right : left - right;
        else
            result[row] = op == OP_MULTIPLY ? left * right : left / right;
        if (UNLIKELY(!isfinite(result[row])) && isfinite(left) && isfinite(right))
            fail_too_large(call, row);
    }
    return true;
}

bool kernel_float_arithmetic(struct call *call)
{
    enum expr_operator op = call->expr->op;
    if (op == OP_ADD)
        return combine_reals(call, OP_ADD);
    if (op == OP_SUBTRACT)
        return combine_reals(call, OP_SUBTRACT);
    if (op == OP_MULTIPLY)
        return combine_reals(call, OP_MULTIPLY);
    return combine_reals(call, OP_DIVIDE);
}

/* ---- Decimals. Operands within 64 bits, as nearly all are, need only one 128-bit operation. */

struct decimal_operands {
    struct vector left, right;
    unsigned left_scale, right_scale;
    struct weir_type type;
    int128 bound; /* the least magnitude that the result's type cannot hold */
};

static struct decimal_operands operands_of(const struct call *call)
{
    const struct expr *expr = call->expr;
    return (struct decimal_operands){.left = call->arguments[0],
                                     .right = call->arguments[1],
                                     .left_scale = expr->arguments[0]->type.scale,
                                     .right_scale = expr->arguments[1]->type.scale,
                                     .type = expr->type,
                                     .bound = power_of_ten(expr->type.precision)};
}

static inline bool both_short(int128 left, int128 right)
{
    return left == (int64_t)left && right == (int64_t)right;
}

static inline void store_decimal(struct call *call, uint32_t row, int128 digits, int128 bound)
{
    if (UNLIKELY(digits >= bound || digits <= -bound))
        fail_too_large(call, row);
    call_store_digits(call, row, digits);
}

/* The general way. Gives `bound` on overflow. */
static int128 combine_long(bool (*operation)(struct decimal, struct decimal, struct weir_type, int128 *),
                           const struct decimal_operands *operands, int128 left, int128 right)
{
    int128 result;
    return operation((struct decimal){left, operands->left_scale}, (struct decimal){right, operands->right_scale},
                     operands->type, &result)
               ? result
               : operands->bound;
}

static bool add_decimals(struct call *call, int sign)
{
    const struct decimal_operands operands = operands_of(call);
    int128 left_factor = power_of_ten(operands.type.scale - operands.left_scale);
    int128 right_factor = power_of_ten(operands.type.scale - operands.right_scale);
    bool factors_are_short = both_short(left_factor, right_factor);
    for (uint32_t row = 0; row < call->rows; row++) {
        int128 left = vector_digits(&operands.left, row), right = sign * vector_digits(&operands.right, row);
        int128 sum = factors_are_short && both_short(left, right)
                         ? (int128)(int64_t)left * (int64_t)left_factor + (int128)(int64_t)right * (int64_t)right_factor
                         : combine_long(decimal_add, &operands, left, right);
        store_decimal(call, row, sum, operands.bound);
    }
    return true;
}

static bool multiply_decimals(struct call *call)
{
    const struct decimal_operands operands = operands_of(call);
    for (uint32_t row = 0; row < call->rows; row++) {
        int128 left = vector_digits(&operands.left, row), right = vector_digits(&operands.right, row);
        int128 product = both_short(left, right) ? (int128)(int64_t)left * (int64_t)right
                                                 : combine_long(decimal_multiply, &operands, left, right);
        store_decimal(call, row, product, operands.bound);
    }
    return true;
}

static bool divide_decimals(struct call *call)
{
    const struct decimal_operands operands = operands_of(call);
    unsigned places = operands.type.scale + operands.right_scale - operands.left_scale;
    int128 factor = places <= NARROW_PRECISION ? power_of_ten(places) : 0;
    for (uint32_t row = 0; row < call->rows; row++) {
        int128 left = vector_digits(&operands.left, row), right = vector_digits(&operands.right, row);
        if (UNLIKELY(right == 0)) {
            fail_zero_divisor(call, row);
            continue;
        }
        int128 quotient = factor && both_short(left, right) ? divide_rounding(left * factor, right)
                                                            : combine_long(decimal_divide, &operands, left, right);
        store_decimal(call, row, quotient, operands.bound);
    }
    return true;
}

bool kernel_decimal_arithmetic(struct call *call)
{
    enum expr_operator op = call->expr->op;
    if (op == OP_ADD || op == OP_SUBTRACT)
        return add_decimals(call, op == OP_ADD ? 1 : -1);
    return op == OP_MULTIPLY ? multiply_decimals(call) : divide_decimals(call);
}
