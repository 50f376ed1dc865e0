/* Two numbers of 38 digits have a product of 76, so the general path works on magnitudes of 384 bits. Numbers that
 * are short enough never leave 128. */
#include "data/values/decimal.h"

#include "base/host.h"
#include "data/values/floats.h"
#include "data/values/format_written.h"

#include <math.h>

enum { LIMBS = 6, DIGITS_PER_LIMB = 19, EXACT_FLOAT_POWERS = 22 };

/* Least significant limb first. */
struct magnitude {
    uint64_t limbs[LIMBS];
};

static uint128 absolute(int128 digits)
{
    return digits < 0 ? -(uint128)digits : (uint128)digits;
}

static struct magnitude magnitude_of(uint128 number)
{
    return (struct magnitude){{(uint64_t)number, (uint64_t)(number >> 64)}};
}

static uint128 low_part(const struct magnitude *number)
{
    return (uint128)number->limbs[1] << 64 | number->limbs[0];
}

static bool is_short(const struct magnitude *number)
{
    return !(number->limbs[2] | number->limbs[3] | number->limbs[4] | number->limbs[5]);
}

static int compare(const struct magnitude *left, const struct magnitude *right)
{
    for (int limb = LIMBS - 1; limb >= 0; limb--)
        if (left->limbs[limb] != right->limbs[limb])
            return left->limbs[limb] < right->limbs[limb] ? -1 : 1;
    return 0;
}

static void add(struct magnitude *sum, const struct magnitude *other)
{
    uint128 carry = 0;
    for (int limb = 0; limb < LIMBS; limb++) {
        carry += (uint128)sum->limbs[limb] + other->limbs[limb];
        sum->limbs[limb] = (uint64_t)carry;
        carry >>= 64;
    }
}

static void subtract(struct magnitude *larger, const struct magnitude *smaller)
{
    bool borrow = false;
    for (int limb = 0; limb < LIMBS; limb++) {
        uint128 difference = (uint128)larger->limbs[limb] - smaller->limbs[limb] - borrow;
        larger->limbs[limb] = (uint64_t)difference;
        borrow = difference >> 64 != 0;
    }
}

static struct magnitude times(struct magnitude number, uint128 factor)
{
    struct magnitude product = {0};
    for (int half = 0; half < 2; half++, factor >>= 64) {
        uint128 carry = 0;
        for (int limb = 0; limb + half < LIMBS; limb++) {
            carry += (uint128)number.limbs[limb] * (uint64_t)factor + product.limbs[limb + half];
            product.limbs[limb + half] = (uint64_t)carry;
            carry >>= 64;
        }
    }
    return product;
}

static struct magnitude scaled_up(struct magnitude number, unsigned places)
{
    for (unsigned count; places; places -= count) {
        count = MIN(places, WEIR_MAX_PRECISION);
        number = times(number, (uint128)power_of_ten(count));
    }
    return number;
}

/* Leaves the quotient, cut toward zero. */
static void divide_by_limb(struct magnitude *number, uint64_t divisor)
{
    uint128 rest = 0;
    for (int limb = LIMBS - 1; limb >= 0; limb--) {
        rest = rest << 64 | number->limbs[limb];
        number->limbs[limb] = (uint64_t)(rest / divisor);
        rest %= divisor;
    }
}

/* The same for any divisor up to 2^127. */
static void divide(struct magnitude *number, uint128 divisor)
{
    if (is_short(number)) {
        *number = magnitude_of(low_part(number) / divisor);
        return;
    }
    if (divisor <= UINT64_MAX) {
        divide_by_limb(number, (uint64_t)divisor);
        return;
    }
    uint128 rest = 0;
    for (int limb = LIMBS - 1; limb >= 0; limb--) {
        uint64_t bits = number->limbs[limb];
        for (int bit = 0; bit < 64 && (rest || bits); bit++) {
            rest = rest << 1 | bits >> 63;
            bool goes = rest >= divisor;
            bits = bits << 1 | goes;
            rest -= goes ? divisor : 0;
        }
        number->limbs[limb] = bits;
    }
}

static void cut_digits(struct magnitude *number, unsigned places)
{
    for (unsigned count; places; places -= count) {
        count = MIN(places, DIGITS_PER_LIMB);
        divide(number, (uint128)power_of_ten(count));
    }
}

static bool store(const struct magnitude *number, bool negative, struct weir_type type, int128 *result)
{
    if (!is_short(number) || low_part(number) >= (uint128)power_of_ten(type.precision))
        return false;
    *result = negative ? -(int128)low_part(number) : (int128)low_part(number);
    return true;
}

/* Rounds a number that has `scale` fraction digits. Only the first digit to be dropped decides which way. */
static bool finish(struct magnitude number, unsigned scale, bool negative, struct weir_type type, int128 *result)
{
    if (scale <= type.scale) {
        number = scaled_up(number, type.scale - scale);
    } else {
        cut_digits(&number, scale - type.scale - 1);
        add(&number, &(struct magnitude){{5}});
        cut_digits(&number, 1);
    }
    return store(&number, negative, type, result);
}

bool decimal_rescale(struct decimal number, struct weir_type type, int128 *result)
{
    return finish(magnitude_of(absolute(number.digits)), number.scale, number.digits < 0, type, result);
}

static struct magnitude at_scale(struct decimal number, unsigned scale)
{
    return scaled_up(magnitude_of(absolute(number.digits)), scale - number.scale);
}

bool decimal_add(struct decimal left, struct decimal right, struct weir_type type, int128 *result)
{
    unsigned scale = MAX(left.scale, right.scale);
    struct magnitude first = at_scale(left, scale), second = at_scale(right, scale);
    if ((left.digits < 0) == (right.digits < 0)) {
        add(&first, &second);
    } else if (compare(&first, &second) >= 0) {
        subtract(&first, &second);
    } else {
        subtract(&second, &first);
        return finish(second, scale, right.digits < 0, type, result);
    }
    return finish(first, scale, left.digits < 0, type, result);
}

bool decimal_multiply(struct decimal left, struct decimal right, struct weir_type type, int128 *result)
{
    struct magnitude product = times(magnitude_of(absolute(left.digits)), absolute(right.digits));
    return finish(product, left.scale + right.scale, (left.digits < 0) != (right.digits < 0), type, result);
}

bool decimal_divide(struct decimal left, struct decimal right, struct weir_type type, int128 *result)
{
    /* The quotient gets at least one digit more than is kept, to round by. */
    unsigned scale = MAX(type.scale + 1U, left.scale);
    struct magnitude quotient = at_scale(left, scale + right.scale);
    divide(&quotient, absolute(right.digits));
    return finish(quotient, scale, (left.digits < 0) != (right.digits < 0), type, result);
}

int decimal_compare(struct decimal left, struct decimal right)
{
    if ((left.digits < 0) != (right.digits < 0))
        return left.digits < 0 ? -1 : 1;
    unsigned scale = MAX(left.scale, right.scale);
    struct magnitude first = at_scale(left, scale), second = at_scale(right, scale);
    return left.digits < 0 ? compare(&second, &first) : compare(&first, &second);
}

double decimal_to_float(struct decimal number)
{
    uint128 digits = absolute(number.digits);
    if (digits >> 53 == 0 && number.scale <= EXACT_FLOAT_POWERS)
        return (double)(int64_t)number.digits / (double)power_of_ten(number.scale);
    char text[FORMAT_ROOM];
    size_t count = (size_t)(format_wide_decimal(text, (int128)digits, 0) - text);
    return float_from_long_digits(text, count, -(int)number.scale) * (number.digits < 0 ? -1 : 1);
}

bool decimal_from_float(double real, struct weir_type type, int128 *result)
{
    if (!(fabs(real) < 1e38))
        return false;
    if (fabs(real) < 1e-39) {
        *result = 0;
        return true;
    }
    /* Away from a tie, the float's own error cannot change the way that it rounds. */
    double scaled = fabs(real) * (double)power_of_ten(type.scale);
    if (scaled < 1e12 && fabs(scaled - (double)(int64_t)scaled - 0.5) > 1e-3) {
        struct magnitude rounded = magnitude_of((uint64_t)llround(scaled));
        return store(&rounded, real < 0, type, result);
    }
    struct float_digits shortest = float_to_digits(fabs(real));
    struct magnitude number = scaled_up(magnitude_of(shortest.digits), (unsigned)MAX(shortest.exponent, 0));
    return finish(number, (unsigned)MAX(-shortest.exponent, 0), real < 0, type, result);
}
