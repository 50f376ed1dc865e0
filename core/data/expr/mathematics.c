/* The mathematical functions. */
#include "data/expr/kernels.h"

#include "data/values/decimal.h"

#include <math.h>

/* Rounding may make 10.0 of 9.5, so a decimal gains a digit. */
struct expr *bind_same_number(struct compiler *compiler, struct expr *model)
{
    model->type = model->arguments[0]->type;
    if (model->op != OP_ABS && model->type.scale && model->type.precision < WEIR_MAX_PRECISION)
        model->type.precision++;
    return expr_finish(compiler, model);
}

/* A result that is not finite is an error, unless the argument was not finite either. */
ALWAYS_INLINE bool map_reals(struct call *call, double (*function)(double), const char *problem)
{
    const struct vector operand = call->arguments[0];
    for (uint32_t row = 0; row < call->rows; row++) {
        double real = vector_real(&operand, row), result = function(real);
        if (UNLIKELY(!isfinite(result)) && isfinite(real))
            call_fail(call, row, "%s", problem);
        call->result.reals[row] = result;
    }
    return true;
}

static const char too_large[] = "overflow: the result is too large for its type";

static bool is_real(const struct call *call)
{
    return call->arguments[0].column.storage == STORE_DOUBLE;
}

bool kernel_abs(struct call *call)
{
    if (is_real(call))
        return map_reals(call, fabs, too_large);
    const struct vector operand = call->arguments[0];
    for (uint32_t row = 0; row < call->rows; row++) {
        int128 digits = vector_digits(&operand, row);
        if (UNLIKELY(digits == INT64_MIN && operand.column.storage == STORE_INT64))
            call_fail(call, row, "%s", too_large);
        call_store_digits(call, row, digits < 0 ? -digits : digits);
    }
    return true;
}

bool kernel_sign(struct call *call)
{
    const struct vector operand = call->arguments[0];
    if (is_real(call))
        for (uint32_t row = 0; row < call->rows; row++)
            call->result.integers[row] = (vector_real(&operand, row) > 0) - (vector_real(&operand, row) < 0);
    else
        for (uint32_t row = 0; row < call->rows; row++)
            call->result.integers[row] = (vector_digits(&operand, row) > 0) - (vector_digits(&operand, row) < 0);
    return true;
}

static inline void store_rounded(struct call *call, uint32_t row, int128 digits, int128 bound)
{
    if (UNLIKELY(digits >= bound || digits <= -bound))
        call_fail(call, row, "%s", too_large);
    call_store_digits(call, row, digits);
}

/* Adding zero turns -0 into 0. */
static inline double ceiling_of(double real)
{
    return ceil(real) + 0.0;
}

/* CEILING and FLOOR. */
bool kernel_round_to_whole(struct call *call)
{
    int direction = call->expr->op == OP_CEILING ? 1 : -1;
    if (is_real(call))
        return direction > 0 ? map_reals(call, ceiling_of, too_large) : map_reals(call, floor, too_large);
    const struct vector operand = call->arguments[0];
    int128 unit = power_of_ten(call->expr->type.scale), bound = power_of_ten(WEIR_MAX_PRECISION);
    for (uint32_t row = 0; row < call->rows; row++) {
        int128 digits = vector_digits(&operand, row);
        int128 fraction = operand.column.storage == STORE_INT64 ? (int64_t)digits % (int64_t)unit : digits % unit;
        store_rounded(call, row, digits - fraction + (fraction * direction > 0 ? direction * unit : 0), bound);
    }
    return true;
}

/* Goes through a decimal, so that it agrees with a cast. A float too long for one has no such digits to lose. */
static double round_real(double real, int64_t places)
{
    int128 digits;
    if (places > WEIR_MAX_PRECISION || !decimal_from_float(real, DECIMAL_TYPE(WEIR_MAX_PRECISION, places), &digits))
        return real;
    return decimal_to_float((struct decimal){digits, (unsigned)places});
}

bool kernel_round(struct call *call)
{
    const struct vector operand = call->arguments[0];
    int64_t scale = call->expr->type.scale;
    int128 bound = power_of_ten(WEIR_MAX_PRECISION);
    for (uint32_t row = 0; row < call->rows; row++) {
        int64_t places = vector_integer(&call->arguments[1], row);
        if (UNLIKELY(places < 0)) {
            call_fail(call, row, "the number of places must be 0 or more");
        } else if (is_real(call)) {
            call->result.reals[row] = round_real(vector_real(&operand, row), places);
        } else {
            int128 unit = power_of_ten((unsigned)MAX(scale - places, 0));
            store_rounded(call, row, divide_rounding(vector_digits(&operand, row), unit) * unit, bound);
        }
    }
    return true;
}

bool kernel_sqrt(struct call *call)
{
    return map_reals(call, sqrt, "a negative number has no square root");
}

static inline double square(double real)
{
    return real * real;
}

bool kernel_square(struct call *call)
{
    return map_reals(call, square, too_large);
}

bool kernel_exp(struct call *call)
{
    return map_reals(call, exp, too_large);
}

static const char no_logarithm[] = "only a number above zero has a logarithm";

bool kernel_ln(struct call *call)
{
    return map_reals(call, log, no_logarithm);
}

bool kernel_log(struct call *call)
{
    return map_reals(call, log10, no_logarithm);
}

bool kernel_power(struct call *call)
{
    for (uint32_t row = 0; row < call->rows; row++) {
        double base = vector_real(&call->arguments[0], row), exponent = vector_real(&call->arguments[1], row);
        double result = call->result.reals[row] = pow(base, exponent);
        if (LIKELY(isfinite(result)) || !isfinite(base) || !isfinite(exponent))
            continue;
        if (isnan(result))
            call_fail(call, row, "a negative number has only whole powers");
        else
            call_fail(call, row, "%s", base == 0 ? "zero has no negative power" : too_large);
    }
    return true;
}
