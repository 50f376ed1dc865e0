/* Everyday magnitudes are converted in 128-bit integers, where the arithmetic is exact and needs no tables of
 * approximations. The rest go to libc, in a form that has no decimal mark for a locale to change. */
#include "data/values/floats.h"

#include "data/values/digits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
    MAX_EXACT_POWER_OF_TEN = 19, /* as a float and as an integer */
    MAX_POWER_OF_FIVE = 27,      /* that fits 63 bits */
    MAX_DIGITS = 17
};

#define HIDDEN_BIT (UINT64_C(1) << FRACTION_BITS)

static uint64_t power_of_five(int exponent)
{
    if (LIKELY(exponent <= MAX_EXACT_POWER_OF_TEN))
        return small_powers_of_ten[exponent] >> exponent;
    int rest = exponent - MAX_EXACT_POWER_OF_TEN;
    return (small_powers_of_ten[MAX_EXACT_POWER_OF_TEN] >> MAX_EXACT_POWER_OF_TEN) *
           (small_powers_of_ten[rest] >> rest);
}

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* An odd result stands for any that is not whole, so that it rounds and compares as the true quotient would. */
static uint64_t divide_to_odd(uint128 dividend, uint64_t divisor)
{
    uint64_t quotient = (uint64_t)(dividend / divisor);
    return quotient | (quotient * divisor != (uint64_t)dividend);
}

double float_from_long_digits(const char *digits, size_t count, int exponent)
{
    char text[FLOAT_MAX_DIGITS + 16];
    snprintf(text, sizeof text, "%.*se%d", (int)count, digits, exponent);
    return strtod(text, NULL);
}

static double float_from_digits_by_libc(uint64_t digits, int exponent)
{
    char text[24];
    int count = snprintf(text, sizeof text, "%" PRIu64, digits);
    return float_from_long_digits(text, (size_t)count, exponent);
}

double float_from_digits(uint64_t digits, int exponent)
{
    if (digits < 2 * HIDDEN_BIT && exponent <= 0 && exponent >= -MAX_EXACT_POWER_OF_TEN)
        return (double)(int64_t)digits / (double)small_powers_of_ten[-exponent];
    if (digits == 0)
        return 0;
    if (abs(exponent) > MAX_POWER_OF_FIVE)
        return float_from_digits_by_libc(digits, exponent);
    uint64_t five = power_of_five(abs(exponent));
    if (exponent >= 0)
        return (double)((uint128)digits * five) * power_of_two(exponent);
    /* Shifted so that the quotient has 62 or 63 bits. */
    int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(five);
    return (double)(int64_t)divide_to_odd((uint128)digits << shift, five) * power_of_two(exponent - shift);
}

static struct float_digits without_trailing_zeros(uint64_t digits, int exponent)
{
    if (digits % 10 != 0)
        return (struct float_digits){digits, exponent};
#pragma GCC unroll 5
    for (int zeros = 16, step = 0; step < 5; zeros /= 2, step++) {
        uint64_t power = (const uint64_t[]){TEN_TO_THE_8 * TEN_TO_THE_8, TEN_TO_THE_8, 10000, 100, 10}[step];
        bool divides = digits % power == 0;
        digits = divides ? digits / power : digits;
        exponent += divides ? zeros : 0;
    }
    return (struct float_digits){digits, exponent};
}

/* Tries ever more digits. Only the smallest floats can need fewer than 15 and not show it by trailing zeros. */
__attribute__((cold, noinline)) static struct float_digits float_to_digits_by_libc(double magnitude, bool is_subnormal)
{
    for (int count = is_subnormal ? 1 : MAX_DIGITS - 2;; count++) {
        char text[40], *at = text;
        snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
        uint64_t digits = 0;
        for (; *at != 'e'; at++)
            if (*at >= '0' && *at <= '9')
                digits = digits * 10 + (uint64_t)(*at - '0');
        int exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
        if (count == MAX_DIGITS || float_from_digits_by_libc(digits, exponent) == magnitude)
            return (struct float_digits){digits, exponent};
        /* At a power of two, more numbers above the float read back as it than below. */
        if (float_from_digits_by_libc(digits + 1, exponent) == magnitude)
            return (struct float_digits){digits + 1, exponent};
    }
}

/* number × 2^twos / 10^tens, rounded to odd. That is 1 to 14 times the number, so neither shift loses a bit. */
ALWAYS_INLINE uint64_t scale_to_odd(uint64_t number, int twos, int tens, uint64_t five)
{
    int shift = twos - tens, spare_bits = 63 - (-tens * 1217359 >> 19); /* less floor of log2 of five */
    if (tens > 0)
        return divide_to_odd((uint128)number << shift, five);
    uint128 product = (uint128)(number << (64 + shift - spare_bits)) * (five << spare_bits);
    return (uint64_t)(product >> 64) | ((uint64_t)product != 0);
}

/* Giulietti's Schubfach. The numbers that read back as the float form an interval. Scaled by a power of ten to be
 * between 1 and 10 wide, it holds at most one multiple of ten, which is then the shortest; otherwise the whole number
 * nearest to the float is. All is in quarters, so that the interval's ends are whole. */
struct float_digits float_to_padded_digits(double magnitude)
{
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    uint64_t significand = (bits & (HIDDEN_BIT - 1)) | HIDDEN_BIT;
    int twos = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS - FRACTION_BITS;
    bool is_lopsided = significand == HIDDEN_BIT;
    int tens = (twos * 1262611 - (is_lopsided ? 524031 : 0)) >> 22; /* floor of log10 of the interval's width */
    if (abs(tens) > MAX_POWER_OF_FIVE)
        return float_to_digits_by_libc(magnitude, bits < HIDDEN_BIT);

    uint64_t five = power_of_five(abs(tens)), ends_are_out = significand & 1;
    uint64_t lowest = scale_to_odd(4 * significand - 2 + is_lopsided, twos, tens, five) + ends_are_out;
    uint64_t middle = scale_to_odd(4 * significand, twos, tens, five);
    uint64_t highest = scale_to_odd(4 * significand + 2, twos, tens, five) - ends_are_out;

    /* Which of these holds is as good as random, so none is a branch. */
    uint64_t below = middle / 4, ten_below = below / 10 * 10;
    bool lower_ten_fits = lowest <= 4 * ten_below, upper_ten_fits = 4 * ten_below + 40 <= highest;
    bool lower_fits = lowest <= 4 * below, upper_fits = 4 * below + 4 <= highest;
    bool upper_is_nearer = middle + (below & 1) > 4 * below + 2;
    uint64_t whole = below + ((upper_fits & !lower_fits) | (upper_is_nearer & (upper_fits == lower_fits)));
    uint64_t ten = ten_below + (10 & -(uint64_t)upper_ten_fits);
    return (struct float_digits){whole + ((ten - whole) & -(uint64_t)(lower_ten_fits != upper_ten_fits)), tens};
}

struct float_digits float_to_digits(double magnitude)
{
    struct float_digits padded = float_to_padded_digits(magnitude);
    return without_trailing_zeros(padded.digits, padded.exponent);
}
