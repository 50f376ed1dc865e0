/* The spellings that a type keeps. A type is proposed only for these, and strict_types holds later rows to them. */
#pragma once

#include "data/values/parse.h"

/* Whether `value`, which was read from the trimmed `text` and is not NULL, says all that the text does: 007 is a code,
 * +4420 a telephone number, 12E3 a part, and NO a country. */
bool spelling_is_kept(struct weir_type type, struct span text, const struct text_style *style,
                      const struct value *value, struct weir_error *error);

/* Of the cells that the fast paths read, only these can fail that test. It may read past the end of the text. */
static inline bool spelling_may_be_lost(enum weir_kind kind, struct span text)
{
    size_t first = text.bytes[0] == '-';
    if (kind == WEIR_BOOL)
        return text.length == 1;
    return (text.bytes[first] == '0' && text.length > first + 1 && is_digit(text.bytes[first + 1])) ||
           (kind == WEIR_FLOAT && text.length > FLOAT_DIGITS);
}

size_t count_any_of(struct span text, const char *characters);
/* Those of ASCII. */
size_t count_letters(struct span text);
/* How many digits follow the decimal mark; none if it is not written. */
size_t fraction_digits(struct span text, const struct text_style *style);
/* Without the zeros at either end, or an exponent. */
size_t significant_digits(struct span text);
