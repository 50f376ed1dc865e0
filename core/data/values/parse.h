/* Text to value. Text that can mean only one value is accepted; ambiguous text needs a setting, and is never guessed.
 */
#pragma once

#include "base/characters.h"
#include "data/values/text_style.h"

/* Text and bytes are not parsed: they borrow `text`. Blank text gives NULL for the other types.
 * The error gives the value and the cause, and names the setting if one would cure it.
 * Loops over a column use notation_guard.h. */
bool value_parse(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                 struct weir_error *error);

enum notation_aspect { ASPECT_DECIMAL_MARK, ASPECT_DATE_ORDER, ASPECT_CURRENCY, ASPECT_COUNT };

/* What a value shows of how its column is written. */
struct notation {
    /* '.' or ','; an enum date_order; a number for the currency. Each is 0 if the value does not show it, or the style
     * has fixed it. 2.500 read as 2.5 shows a point, and so does 1,234,567. */
    uint64_t aspects[ASPECT_COUNT];
    bool has_offset; /* from UTC, or Z */
};

/* As value_parse. A value that does not fit its type may still show its notation. */
bool value_parse_notation(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                          struct notation *notation, struct weir_error *error);

/* The parsers of the native types. */
type_parser number_parse, bool_parse, datetime_parse;
/* Takes a currency off either end, and gives a number for it, the same for € as for EUR; else 0. */
uint64_t take_currency(struct span *text);

/* A parameter's value, in its type. */
struct value parameter_value(const struct weir_parameter *parameter);

/* Bytes as files hold them: hexadecimal, perhaps after 0x or \x. `out` has room for half of the text. */
bool hex_parse(struct span text, char *out, size_t *length, struct weir_error *error);

/* Without the spaces, tabs, line ends and no-break spaces around it. */
struct span span_trim(struct span text);
/* A copy without the ASCII white space around it. NULL when out of memory. */
char *copy_trimmed(struct weir_arena *arena, const char *start, const char *end);
/* Ignores the case of ASCII letters. */
bool span_is_word(struct span text, const char *word);

bool utf8_is_valid(const char *bytes, size_t length);
/* What utf8_is_valid does where there are no vector instructions. */
bool utf8_is_valid_portable(const char *bytes, size_t length);
