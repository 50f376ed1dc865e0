/* Fast paths for loops over a column. They read weir's written forms and their near relatives, and give the same
 * value as value_parse would. False means only "ask value_parse". They may read 8 bytes past the end of the text. */
#pragma once

#include "data/values/calendar.h"
#include "data/values/digits.h"
#include "data/values/floats.h"
#include "data/values/parse.h"

/* Reads 1 to 8 digits. */
ALWAYS_INLINE bool parse_few_digits(const char *text, size_t length, uint64_t *number)
{
    uint64_t digits = (load_word(text) ^ EIGHT_ZEROS) << (64 - 8 * length);
    *number = number_of_digits(digits);
    return !bytes_above_nine(digits);
}

/* Reads 1 to 19 digits. */
ALWAYS_INLINE bool parse_digits(const char *text, size_t length, uint64_t *number)
{
    if (LIKELY(length - 1 < 8))
        return parse_few_digits(text, length, number);
    if (length - 1 >= 19)
        return false;
    size_t done = ((length - 1) & 7) + 1;
    bool all_digits = parse_few_digits(text, done, number);
    for (; done < length; done += 8) {
        uint64_t next;
        all_digits &= parse_few_digits(text + done, 8, &next);
        *number = *number * TEN_TO_THE_8 + next;
    }
    return all_digits;
}

ALWAYS_INLINE int64_t with_sign(uint64_t magnitude, bool negative)
{
    return (int64_t)((magnitude ^ -(uint64_t)negative) + negative);
}

ALWAYS_INLINE bool parse_written_int(const char *text, size_t length, int64_t *value)
{
    bool negative = text[0] == '-';
    uint64_t magnitude;
    if (!parse_digits(text + negative, length - negative, &magnitude))
        return false;
    *value = with_sign(magnitude, negative);
    return magnitude <= INT64_MAX;
}

/* What a column's fractions are expected to look like. */
struct fraction_style {
    char mark;
    size_t ambiguous_digits; /* 3 where the mark could also separate thousands; otherwise SIZE_MAX */
    bool is_unknown;         /* so no fraction is read */
};

/* For a column that is known to have `mark`, or 0 if that is not yet known. */
static inline struct fraction_style fraction_style_of(const struct text_style *style, char mark)
{
    bool is_ambiguous = !style->decimal_mark && (mark == ',' || style->comma_is_likely);
    return (struct fraction_style){(char)(mark ? mark : '.'), is_ambiguous ? 3 : SIZE_MAX, !mark};
}

/* Reads up to 19 digits with perhaps a mark among them, as a whole number and a count of fraction digits. */
ALWAYS_INLINE bool parse_digits_and_fraction(const char *text, size_t length, struct fraction_style style,
                                             uint64_t *number, size_t *fraction_digits)
{
    uint64_t word = load_word(text), marks = bytes_equal_to(word, style.mark);
    size_t whole_digits = marks ? (size_t)__builtin_ctzll(marks) / 8 : 8;
    if (whole_digits == 8)
        while (whole_digits < length && text[whole_digits] != style.mark)
            whole_digits++;
    *fraction_digits = 0;
    if (whole_digits >= length)
        return parse_digits(text, length, number);
    *fraction_digits = length - whole_digits - 1;
    if (*fraction_digits == style.ambiguous_digits || style.is_unknown)
        return false;
    if (length - 2 < 7) {
        uint64_t before = (UINT64_C(1) << 8 * whole_digits) - 1;
        uint64_t digits = (((word & before) | (word >> 8 & ~before)) ^ EIGHT_ZEROS) << (72 - 8 * length);
        *number = number_of_digits(digits);
        return !bytes_above_nine(digits);
    }
    uint64_t whole, fraction;
    if (!parse_digits(text, whole_digits, &whole) || length - !whole > 20 ||
        !parse_digits(text + whole_digits + 1, *fraction_digits, &fraction))
        return false;
    *number = whole * small_powers_of_ten[*fraction_digits] + fraction;
    return true;
}

/* For a decimal of any precision whose value, at its scale, has up to NARROW_PRECISION digits. */
ALWAYS_INLINE bool parse_written_decimal(const char *text, size_t length, struct weir_type type,
                                         struct fraction_style style, int64_t *value)
{
    bool negative = text[0] == '-';
    uint64_t number;
    size_t fraction_digits;
    if (length == 0 || !parse_digits_and_fraction(text + negative, length - negative, style, &number, &fraction_digits))
        return false;
    size_t padding = type.scale - fraction_digits;
    size_t precision = type.precision < NARROW_PRECISION ? type.precision : NARROW_PRECISION;
    if (padding > precision || number >= small_powers_of_ten[precision - padding])
        return false;
    *value = with_sign(number * small_powers_of_ten[padding], negative);
    return true;
}

/* Cuts an exponent such as e-7 or E+21 off the end of the text; 0 if there is none. */
ALWAYS_INLINE int take_short_exponent(const char *text, size_t *length)
{
    uint64_t exponent;
    for (size_t digits = 1; digits <= 2 && *length > digits + 2; digits++) {
        const char *letter = text + *length - digits - 2;
        if (UNLIKELY((*letter | 0x20) == 'e') && (letter[1] == '-' || letter[1] == '+') &&
            parse_few_digits(letter + 2, digits, &exponent)) {
            *length -= digits + 2;
            return (int)with_sign(exponent, letter[1] == '-');
        }
    }
    return 0;
}

ALWAYS_INLINE bool parse_written_float(const char *text, size_t length, struct fraction_style style, double *value)
{
    bool negative = text[0] == '-';
    int exponent = take_short_exponent(text, &length);
    uint64_t number;
    size_t fraction_digits;
    if (length == 0 || !parse_digits_and_fraction(text + negative, length - negative, style, &number, &fraction_digits))
        return false;
    *value = float_from_digits(number, exponent - (int)fraction_digits) * (1 - 2 * negative);
    return true;
}

ALWAYS_INLINE bool parse_written_bool(const char *text, size_t length, int64_t *value)
{
    if (length - 1 >= 5)
        return false;
    uint64_t word = load_word(text) << (64 - 8 * length);
    bool is_true = (word == load_word("\0\0\0\0true") && length == 4) | (word == (uint64_t)'1' << 56 && length == 1);
    bool is_false = word == load_word("\0\0\0false") || (word == (uint64_t)'0' << 56 && length == 1);
    *value = is_true;
    return is_true | is_false;
}

/* Matches eight characters against a pattern such as "00:00:00", whose other characters are at the bytes of
 * `separators`. Each byte of `*pairs` is then the number that its digit and the next make. */
ALWAYS_INLINE bool match_digit_pairs(const char *text, const char *pattern, uint64_t separators, uint64_t *pairs)
{
    uint64_t digits = load_word(text) ^ load_word(pattern);
    *pairs = digits * 10 + (digits >> 8);
    return !(bytes_above_nine(digits) | (digits & separators));
}

#define SEPARATORS_OF_THREE_PAIRS UINT64_C(0x0000ff0000ff0000)

ALWAYS_INLINE bool parse_written_date(const char *text, size_t length, int64_t *days)
{
    uint64_t pairs;
    if (length != 10 || !match_digit_pairs(text + 2, "00-00-00", SEPARATORS_OF_THREE_PAIRS, &pairs))
        return false;
    unsigned thousands = (unsigned)(text[0] - '0'), hundreds = (unsigned)(text[1] - '0');
    struct civil_date date = {thousands * 1000 + hundreds * 100 + (uint8_t)pairs, (uint8_t)(pairs >> 24),
                              (uint8_t)(pairs >> 48)};
    if (thousands > 9 || hundreds > 9 || date.year == 0 || date.month - 1 >= 12)
        return false;
    *days = days_from_civil(date);
    return LIKELY(date.day - 1 < 28) || civil_is_valid(date);
}

ALWAYS_INLINE bool parse_written_time(const char *text, size_t length, int64_t *ticks)
{
    uint64_t pairs, fraction = 0;
    if (length < 8 || !match_digit_pairs(text, "00:00:00", SEPARATORS_OF_THREE_PAIRS, &pairs))
        return false;
    if (length != 8) {
        if (text[8] != '.' || length - 10 >= 7 || !parse_few_digits(text + 9, length - 9, &fraction))
            return false;
        fraction *= small_powers_of_ten[16 - length];
    }
    unsigned hour = (uint8_t)pairs, minute = (uint8_t)(pairs >> 24), second = (uint8_t)(pairs >> 48);
    *ticks = (hour * 3600 + minute * 60 + second) * TICKS_PER_SECOND + (int64_t)fraction;
    return hour < 24 && minute < 60 && second < 60;
}

ALWAYS_INLINE bool parse_written_timestamp(const char *text, size_t length, int64_t *ticks)
{
    int64_t days, time;
    if (length < 19 || (text[10] != ' ' && text[10] != 'T') || !parse_written_date(text, 10, &days) ||
        !parse_written_time(text + 11, length - 11 - (text[length - 1] == 'Z'), &time))
        return false;
    *ticks = days * TICKS_PER_DAY + time;
    return true;
}

/* Whichever of those, if any, suits `kind`, which a loop should pass as a constant. `slot` is a double for a float, and
 * otherwise an int64_t. */
ALWAYS_INLINE bool parse_written(enum weir_kind kind, struct weir_type type, struct span text,
                                 struct fraction_style style, void *slot)
{
    if (kind == WEIR_INT)
        return parse_written_int(text.bytes, text.length, slot);
    if (kind == WEIR_DECIMAL)
        return parse_written_decimal(text.bytes, text.length, type, style, slot);
    if (kind == WEIR_FLOAT)
        return parse_written_float(text.bytes, text.length, style, slot);
    if (kind == WEIR_BOOL)
        return parse_written_bool(text.bytes, text.length, slot);
    if (kind == WEIR_DATE)
        return parse_written_date(text.bytes, text.length, slot);
    if (kind == WEIR_TIME)
        return parse_written_time(text.bytes, text.length, slot);
    return kind == WEIR_TIMESTAMP && parse_written_timestamp(text.bytes, text.length, slot);
}
