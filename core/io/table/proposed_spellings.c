#include "io/table/proposed_spellings.h"

#include "data/values/floats.h"

#include <math.h>
#include <string.h>

static bool is_among(char character, const char *characters)
{
    return character && strchr(characters, character);
}

size_t count_any_of(struct span text, const char *characters)
{
    size_t count = 0;
    for (size_t at = 0; at < text.length; at++)
        count += is_among(text.bytes[at], characters);
    return count;
}

size_t count_letters(struct span text)
{
    size_t count = 0;
    for (size_t at = 0; at < text.length; at++)
        count += (text.bytes[at] | 0x20) >= 'a' && (text.bytes[at] | 0x20) <= 'z';
    return count;
}

/* Without the signs around its digits and marks. */
static struct span numeral_in(struct span text)
{
    while (text.length > 0 && !is_among(text.bytes[0], "0123456789.,"))
        text = (struct span){text.bytes + 1, text.length - 1};
    while (text.length > 0 && !is_digit(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

size_t fraction_digits(struct span text, const struct text_style *style)
{
    text = numeral_in(text);
    size_t digits = 0;
    while (digits < text.length && is_digit(text.bytes[text.length - 1 - digits]))
        digits++;
    char mark = (char)(digits < text.length ? text.bytes[text.length - 1 - digits] : 0);
    if (style->decimal_mark)
        return mark == style->decimal_mark ? digits : 0;
    return (mark == '.' || mark == ',') && count_any_of(text, mark == '.' ? "." : ",") == 1 ? digits : 0;
}

/* Also gives them as a number, if there are few enough. */
static size_t read_significant_digits(struct span text, uint64_t *number)
{
    size_t count = 0, zeros = 0;
    *number = 0;
    for (size_t at = 0; at < text.length && !is_among(text.bytes[at], "eE"); at++) {
        if (text.bytes[at] == '0') {
            zeros += count > 0;
        } else if (is_digit(text.bytes[at])) {
            for (count += zeros + 1; zeros > 0; zeros--)
                *number *= 10;
            *number = *number * 10 + (uint64_t)(text.bytes[at] - '0');
        }
    }
    return count;
}

size_t significant_digits(struct span text)
{
    return read_significant_digits(numeral_in(text), &(uint64_t){0});
}

/* These say what would be lost, or give NULL. */
static const char *loss_of_number(struct weir_type type, struct span text, const struct text_style *style,
                                  const struct value *value)
{
    struct span numeral = numeral_in(text);
    size_t points = count_any_of(numeral, "."), marks = points + count_any_of(numeral, ",");
    size_t fraction = fraction_digits(numeral, style);
    if (numeral.length > 1 && numeral.bytes[0] == '0' && is_digit(numeral.bytes[1]))
        return "its leading zero";
    bool has_exponent = count_any_of(numeral, "eE") > 0;
    /* PHP 7 and TOP 10 are no amounts of money. */
    if ((numeral.length > 0 && count_letters(text) > count_letters(numeral)) ||
        (has_exponent && (type.kind != WEIR_FLOAT || marks + count_any_of(numeral, "+-") == 0)))
        return "its letters";
    bool is_dialled = count_any_of(text, "+(") + count_any_of(numeral, " ") > 0 || text.bytes[text.length - 1] == '-';
    if ((is_dialled && !has_exponent && count_any_of(text, ".,") == 0) || (points > 2 && points == marks))
        return "its punctuation";
    if (!has_exponent && marks == 1 && fraction == 0 && (type.kind == WEIR_FLOAT || type.scale >= 3))
        return "what may be a decimal mark";
    if (type.kind != WEIR_FLOAT)
        return fraction > type.scale ? "its last zero" : NULL;
    uint64_t digits;
    size_t count = read_significant_digits(numeral, &digits);
    bool is_kept =
        count <= FLOAT_DIGITS || (count <= NARROW_PRECISION && float_to_digits(fabs(value->real)).digits == digits);
    return is_kept ? NULL : "its last digits";
}

/* What stands before the last sign is a whole datetime only if an offset follows. */
static bool is_moved_by_offset(enum weir_kind kind, struct span text, const struct text_style *style)
{
    struct weir_type type = TYPE_OF(kind == WEIR_TIME ? WEIR_TIME : WEIR_TIMESTAMP);
    struct span local = text;
    while (local.length > 0 && !is_among(local.bytes[--local.length], "+-"))
        continue;
    struct weir_error ignored;
    struct value with, without;
    return local.length > 0 && value_parse(type, local, style, &without, &ignored) &&
           value_parse(type, text, style, &with, &ignored) && with.integer != without.integer;
}

static const char *loss_of(struct weir_type type, struct span text, const struct text_style *style,
                           const struct value *value)
{
    if (weir_type_is_number(type))
        return loss_of_number(type, text, style, value);
    if (type.kind == WEIR_BOOL)
        return span_is_word(text, "true") || span_is_word(text, "false") ? NULL : "its spelling";
    if (!type_def_of(type)->is_datetime || type.kind == WEIR_TIMESTAMPTZ)
        return NULL;
    if (type.kind == WEIR_TIME ? count_any_of(text, ":") == 0 : count_any_of(text, "0123456789") == text.length)
        return "its spelling";
    return is_moved_by_offset(type.kind, text, style) ? "its offset from UTC" : NULL;
}

bool spelling_is_kept(struct weir_type type, struct span text, const struct text_style *style,
                      const struct value *value, struct weir_error *error)
{
    const char *loss = loss_of(type, text, style, value);
    return !loss || weir_fail_setting(error, "strict_types",
                                      "%s would lose %s as %s; declare the column as text, or set strict_types: false",
                                      weir_excerpt(text.bytes, text.length).text, loss, weir_type_label(type).text);
}
