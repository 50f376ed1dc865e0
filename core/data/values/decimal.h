/* Exact decimal arithmetic. Each result is worked out in full, and then rounded half away from zero to the scale of
 * `type`. A function returns false when that needs more digits than `type` holds. */
#pragma once

#include "data/values/type_def.h"

/* digits / 10^scale. The scale is at most WEIR_MAX_PRECISION; an integer has scale 0. */
struct decimal {
    int128 digits;
    unsigned scale;
};

#define DECIMAL_TYPE(of_precision, of_scale)                                                                           \
    ((struct weir_type){.kind = WEIR_DECIMAL, .precision = (uint8_t)(of_precision), .scale = (uint8_t)(of_scale)})

bool decimal_rescale(struct decimal number, struct weir_type type, int128 *result);
bool decimal_add(struct decimal left, struct decimal right, struct weir_type type, int128 *result);
bool decimal_multiply(struct decimal left, struct decimal right, struct weir_type type, int128 *result);
/* `right` is not zero. */
bool decimal_divide(struct decimal left, struct decimal right, struct weir_type type, int128 *result);
/* Below, at or above zero, as `left` is below, at or above `right`. */
int decimal_compare(struct decimal left, struct decimal right);

/* For hot loops, on numbers below 10^38: the quotient, rounded half away from zero. */
static inline int128 divide_rounding(int128 dividend, int128 divisor)
{
    uint128 top = (uint128)(dividend < 0 ? -dividend : dividend), bottom = (uint128)(divisor < 0 ? -divisor : divisor);
    top += bottom / 2;
    int128 quotient = (top | bottom) >> 64 ? (int128)(top / bottom) : (int128)((uint64_t)top / (uint64_t)bottom);
    return (dividend < 0) != (divisor < 0) ? -quotient : quotient;
}

/* The nearest float. */
double decimal_to_float(struct decimal number);
/* Goes by the shortest digits that name the float, so that 2.675 rounds to 2.68. False for infinity and NaN too. */
bool decimal_from_float(double real, struct weir_type type, int128 *result);

/* The most digits that an int has. */
enum { INT_DIGITS = 19 };

static inline bool type_is_exact(struct weir_type type)
{
    return type.kind == WEIR_INT || type.kind == WEIR_DECIMAL;
}

/* Of an exact type. */
static inline int digits_before_point(struct weir_type type)
{
    return type.kind == WEIR_INT ? INT_DIGITS : type.precision - type.scale;
}
