/* value_format for each type, for loops over a column. Each needs FORMAT_ROOM bytes, and returns the value's end. */
#pragma once

#include "data/values/calendar.h"
#include "data/values/digits.h"
#include "data/values/format.h"

/* The shortest form that reads back the same: 0.1, 100, 1e+21, 1.5e-7, Infinity, NaN. */
char *format_float(char *out, double value);
/* Writes each at its own cursor, and moves that on. */
void format_floats(char **cursors, const double *values, size_t count);
char *format_wide_decimal(char *out, int128 value, unsigned scale);

/* A number below TEN_TO_THE_8, with leading zeros to make at least `width` digits, which is 1 to 8. */
ALWAYS_INLINE char *format_few_digits(char *out, uint64_t number, unsigned width)
{
    uint64_t digits = digits_of_number(number);
    unsigned unused_bits = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << (64 - 8 * width)) & ~7u;
    store_word(out, (digits | EIGHT_ZEROS) >> unused_bits);
    return out + 8 - unused_bits / 8;
}

/* Any number, with leading zeros to make at least `width` digits, which is 1 to 24. */
ALWAYS_INLINE char *format_digits(char *out, uint64_t number, unsigned width)
{
    if (LIKELY(number < TEN_TO_THE_8 && width <= 8))
        return format_few_digits(out, number, width);
    uint64_t high = number / TEN_TO_THE_8;
    if (high < TEN_TO_THE_8 && width <= 16) {
        out = format_few_digits(out, high, width > 8 ? width - 8 : 1);
    } else {
        out = format_few_digits(out, high / TEN_TO_THE_8, width > 16 ? width - 16 : 1);
        out = format_few_digits(out, high % TEN_TO_THE_8, 8);
    }
    return format_few_digits(out, number % TEN_TO_THE_8, 8);
}

ALWAYS_INLINE uint64_t format_sign(char **out, int64_t value)
{
    uint64_t all_ones_if_negative = -(uint64_t)(value < 0);
    **out = '-';
    *out += value < 0;
    return ((uint64_t)value ^ all_ones_if_negative) - all_ones_if_negative;
}

ALWAYS_INLINE char *format_int(char *out, int64_t value)
{
    uint64_t magnitude = format_sign(&out, value);
    return format_digits(out, magnitude, 1);
}

/* `scale` is at most NARROW_PRECISION. */
ALWAYS_INLINE char *format_decimal(char *out, int64_t value, unsigned scale)
{
    uint64_t magnitude = format_sign(&out, value);
    if (scale == 0)
        return format_digits(out, magnitude, 1);
    if (LIKELY(magnitude < TEN_TO_THE_8 && scale < 8)) {
        char *point = format_few_digits(out, magnitude, scale + 1) - scale;
        store_word(point, (digits_of_number(magnitude) | EIGHT_ZEROS) >> (64 - 8 * scale) << 8 | '.');
        return point + 1 + scale;
    }
    out = format_digits(out, magnitude / small_powers_of_ten[scale], 1);
    *out = '.';
    return format_digits(out + 1, magnitude % small_powers_of_ten[scale], scale);
}

ALWAYS_INLINE char *format_bool(char *out, int64_t value)
{
    store_word(out, value ? load_word("true\0\0\0") : load_word("false\0\0"));
    return out + 5 - (value != 0);
}

/* Three numbers below 100, laid over a pattern such as "00:00:00". */
ALWAYS_INLINE uint64_t three_pairs(uint64_t first, uint64_t second, uint64_t third, const char *pattern)
{
    uint64_t pairs = first | second << 24 | third << 48;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000f00000f00000f);
    return tens | (pairs - tens * 10) << 8 | load_word(pattern);
}

ALWAYS_INLINE char *format_date(char *out, int64_t days)
{
    struct civil_date date = civil_from_days(days);
    store_word(out, digits_of_pairs(date.year / 100) | EIGHT_ZEROS);
    store_word(out + 2, three_pairs(date.year % 100, date.month, date.day, "00-00-00"));
    return out + 10;
}

ALWAYS_INLINE char *format_time(char *out, int64_t ticks)
{
    unsigned seconds = (unsigned)((uint64_t)ticks / TICKS_PER_SECOND), minutes = seconds / 60, hours = seconds / 3600;
    store_word(out, three_pairs(hours, minutes - 60 * hours, seconds - 60 * minutes, "00:00:00"));
    uint64_t fraction = (uint64_t)(ticks - seconds * TICKS_PER_SECOND);
    if (fraction == 0)
        return out + 8;
    uint64_t digits = digits_of_number(fraction);
    store_word(out + 8, digits | load_word(".0000000"));
    return out + 16 - __builtin_clzll(digits) / 8;
}

ALWAYS_INLINE char *format_timestamp(char *out, int64_t ticks)
{
    int64_t days = day_of_timestamp(ticks);
    out = format_date(out, days);
    *out = ' ';
    return format_time(out + 1, ticks - days * TICKS_PER_DAY);
}

/* +01:00, with seconds only if there are any, as in the mean times of cities before zones began. */
ALWAYS_INLINE char *format_offset(char *out, int seconds)
{
    *out = seconds < 0 ? '-' : '+';
    return format_time(out + 1, (seconds < 0 ? -seconds : seconds) * TICKS_PER_SECOND) - (seconds % 60 ? 0 : 3);
}
