/* A float is written in three stages: find its digits, make them characters, put in the point. Each stage waits for
 * the one before, so several floats go through each together, and the processor overlaps them. Nothing branches on a
 * float's length, which is too hard to predict. */
#include "data/values/format_written.h"

#include "base/host.h"
#include "data/values/floats.h"

#include <math.h>
#include <stdlib.h>

/* Floats between these are written with no exponent, as in JSON. */
#define MIN_PLAIN 1e-6
#define MIN_WITH_EXPONENT 1e21

enum { AT_ONCE = 32, DIGITS = 17, FIRST_DIGIT = 8, LONGEST_PART = 24 };

static bool is_plain(double magnitude)
{
    return magnitude >= MIN_PLAIN && magnitude < MIN_WITH_EXPONENT;
}

static char *format_unusual(char *out, double magnitude)
{
    if (magnitude == 0 || isinf(magnitude))
        return stpcpy(out, magnitude == 0 ? "0" : "Infinity");
    struct float_digits shortest = float_to_digits(magnitude);
    unsigned count = (unsigned)(format_digits(out, shortest.digits, 1) - out);
    int exponent = (int)count - 1 + shortest.exponent;
    out = format_decimal(out, (int64_t)shortest.digits, count - 1);
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    return format_few_digits(out, (uint64_t)abs(exponent), 1);
}

/* A float's 17 digits as characters, with zeros on both sides. */
struct padded_digits {
    char text[FIRST_DIGIT + 2 * LONGEST_PART];
    int point, end; /* where the point belongs, and where the last digit that is not 0 ends */
};

/* Writes the first digit, and leaves the others as two numbers of eight. */
ALWAYS_INLINE void split_digits(struct padded_digits *digits, uint64_t words[2], struct float_digits padded)
{
    bool is_short = padded.digits < TEN_TO_THE_8 * TEN_TO_THE_8;
    uint64_t number = padded.digits + (9 * padded.digits & -(uint64_t)is_short);
    uint32_t upper = (uint32_t)(number / TEN_TO_THE_8), first = upper / (uint32_t)TEN_TO_THE_8;
    words[0] = upper - first * TEN_TO_THE_8;
    words[1] = number % TEN_TO_THE_8;
    memset(digits->text, '0', FIRST_DIGIT + LONGEST_PART);
    digits->text[FIRST_DIGIT] = (char)('0' + first);
    digits->point = FIRST_DIGIT + DIGITS - is_short + padded.exponent;
}

ALWAYS_INLINE void store_digits(struct padded_digits *digits, const uint64_t words[2])
{
    store_word(digits->text + FIRST_DIGIT + 1, words[0] | EIGHT_ZEROS);
    store_word(digits->text + FIRST_DIGIT + 9, words[1] | EIGHT_ZEROS);
    /* A digit takes only four bits of its byte, so there is room to shift in a 1 for a word of nothing but zeros. */
    unsigned last = words[1] != 0, last_bit = 63 ^ (unsigned)__builtin_clzll(words[last] << 1 | 1);
    digits->end = (int)(FIRST_DIGIT + 1 + 8 * last + (last_bit + 7) / 8);
}

ALWAYS_INLINE char *place_point(char *out, const struct padded_digits *digits)
{
    int point = digits->point, start = MIN(FIRST_DIGIT, point - 1), fraction = digits->end - point;
    memcpy(out, digits->text + start, LONGEST_PART);
    out += point - start;
    *out = '.';
    memcpy(out + 1, digits->text + point, LONGEST_PART);
    return out + ((fraction + 1) & -(fraction > 0));
}

ALWAYS_INLINE void format_few_floats(char **cursors, const double *values, size_t count)
{
    struct float_digits digits[AT_ONCE];
    uint64_t words[2 * AT_ONCE];
    struct padded_digits texts[AT_ONCE];
    for (size_t i = 0; i < count; i++)
        digits[i] = float_to_padded_digits(is_plain(fabs(values[i])) ? fabs(values[i]) : 1);
    for (size_t i = 0; i < count; i++)
        split_digits(&texts[i], words + 2 * i, digits[i]);
    for (size_t i = 0; i < 2 * count; i++)
        words[i] = digits_of_number(words[i]);
    for (size_t i = 0; i < count; i++)
        store_digits(&texts[i], words + 2 * i);
    for (size_t i = 0; i < count; i++) {
        char *out = cursors[i];
        double value = values[i];
        *out = '-';
        out += signbit(value) != 0;
        if (LIKELY(is_plain(fabs(value))))
            cursors[i] = place_point(out, &texts[i]);
        else
            cursors[i] = isnan(value) ? stpcpy(cursors[i], "NaN") : format_unusual(out, fabs(value));
    }
}

void format_floats(char **cursors, const double *values, size_t count)
{
    for (size_t first = 0; first < count; first += AT_ONCE)
        format_few_floats(cursors + first, values + first, MIN(count - first, AT_ONCE));
}

char *format_float(char *out, double value)
{
    format_few_floats(&out, &value, 1);
    return out;
}
