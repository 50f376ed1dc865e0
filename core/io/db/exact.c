#include "io/db/exact.h"

#include "base/characters.h"
#include "data/values/format.h"
#include "data/values/parse.h"
#include "data/values/timestamptz.h"

#include <stdio.h>

static const struct text_style plain_style = {.decimal_mark = '.'};

static struct span written(char *room, struct weir_type type, const struct value *value)
{
    if (storage_of(type) == STORE_BYTES)
        return value->span;
    return (struct span){room, (size_t)(value_format(room, type, value) - room)};
}

/* A number as it is written, less the zeros that end its fraction. */
static struct span without_trailing_zeros(struct span number)
{
    if (!memchr(number.bytes, '.', number.length) || memchr(number.bytes, 'e', number.length) ||
        memchr(number.bytes, 'E', number.length))
        return number;
    while (number.bytes[number.length - 1] == '0')
        number.length--;
    number.length -= number.bytes[number.length - 1] == '.';
    return number;
}

struct digits {
    char text[FORMAT_ROOM];
    size_t count; /* may be more than `text` holds */
};

static struct digits significant_digits(struct span number)
{
    struct digits digits = {0};
    size_t seen = 0;
    for (size_t i = 0; i < number.length && (number.bytes[i] | 0x20) != 'e'; i++) {
        char character = number.bytes[i];
        if (!is_digit(character) || (character == '0' && !seen))
            continue;
        if (seen < sizeof digits.text)
            digits.text[seen] = character;
        seen++;
        if (character != '0')
            digits.count = seen;
    }
    return digits;
}

static bool same_digits(struct span left, struct span right)
{
    struct digits first = significant_digits(left), second = significant_digits(right);
    return first.count == second.count && memcmp(first.text, second.text, MIN(first.count, sizeof first.text)) == 0;
}

/* Reads a number as a float, if that is written with the same digits. */
static bool read_float(struct span number, struct value *value)
{
    char room[FORMAT_ROOM];
    struct weir_error ignored;
    return value_parse(TYPE_OF(WEIR_FLOAT), number, &plain_style, value, &ignored) &&
           (value->is_null || same_digits(number, written(room, TYPE_OF(WEIR_FLOAT), value)));
}

static bool read_number(struct span number, struct weir_type type, struct value *value)
{
    struct weir_error ignored;
    if (type.kind == WEIR_FLOAT)
        return read_float(number, value);
    return value_parse(type, without_trailing_zeros(number), &plain_style, value, &ignored);
}

/* ---- From a database */

static bool number_to_value(struct cell cell, struct weir_type type, char *room, struct value *value,
                            struct weir_error *error)
{
    bool is_real = cell.tag == TAG_REAL;
    int64_t digits;
    if (is_real && type.kind == WEIR_DECIMAL && real_is_near_decimal(cell.real, type, &digits)) {
        value->integer = digits;
        return true;
    }
    struct value number = is_real ? (struct value){.real = cell.real} : (struct value){.integer = cell.integer};
    struct span text = written(room, TYPE_OF(is_real ? WEIR_FLOAT : WEIR_INT), &number);
    if (type.kind == WEIR_TEXT) {
        value->span = text;
        return true;
    }
    if ((weir_type_is_number(type) || type.kind == WEIR_BOOL) && read_number(text, type, value))
        return true;
    return weir_fail(error, "the number %.*s does not fit the type %s; give the column a type that holds it",
                     (int)text.length, text.bytes, weir_type_label(type).text);
}

bool cell_to_value(struct cell cell, struct weir_type type, char *room, struct value *value, struct weir_error *error)
{
    *value = (struct value){.is_null = cell.tag == TAG_NULL};
    if (value->is_null)
        return true;
    if (cell.tag < TAG_TEXT)
        return number_to_value(cell, type, room, value, error);
    if (storage_of(type) == STORE_BYTES) {
        value->span = cell.span;
        return type.kind == WEIR_BYTES || utf8_is_valid(cell.span.bytes, cell.span.length) ||
               weir_fail(error, "%s is not UTF-8 text; declare the column as bytes",
                         weir_excerpt(cell.span.bytes, cell.span.length).text);
    }
    if (cell.tag == TAG_BLOB)
        return weir_fail(error, "a blob does not fit the type %s", weir_type_label(type).text);
    if (value_parse(type, cell.span, &(struct text_style){0}, value, error))
        return true;
    error->property[0] = '\0'; /* it would name a setting that only files have */
    return false;
}

/* ---- To a database */

struct cell cell_from_value(struct weir_type type, const struct value *value, char *room)
{
    if (type.kind == WEIR_INT || type.kind == WEIR_BOOL)
        return (struct cell){.tag = TAG_INTEGER, .integer = (int64_t)value->integer};
    if (type.kind == WEIR_FLOAT)
        return (struct cell){.tag = TAG_REAL, .real = value->real};
    return (struct cell){.tag = type.kind == WEIR_BYTES ? TAG_BLOB : TAG_TEXT, .span = written(room, type, value)};
}

static size_t skip_any(struct span text, size_t at, const char *characters, size_t max)
{
    for (; max && at < text.length && text.bytes[at] && strchr(characters, text.bytes[at]); max--)
        at++;
    return at;
}

bool looks_like_number(struct span text)
{
    static const char digits[] = "0123456789", blanks[] = " \t\n\v\f\r";
    size_t start = skip_any(text, skip_any(text, 0, blanks, SIZE_MAX), "+-", 1);
    size_t point = skip_any(text, start, digits, SIZE_MAX), fraction = skip_any(text, point, ".", 1);
    size_t end = skip_any(text, fraction, digits, SIZE_MAX);
    if (point == start && end == fraction)
        return false;
    if (skip_any(text, end, "eE", 1) > end) {
        size_t exponent = skip_any(text, end + 1, "+-", 1);
        end = skip_any(text, exponent, digits, SIZE_MAX);
        if (end == exponent)
            return false;
    }
    return skip_any(text, end, blanks, SIZE_MAX) == text.length;
}

/* Not "007" or "+44", which are codes that a number would not give back. */
static bool is_plain_number(struct span text)
{
    size_t start = skip_any(text, 0, "-", 1);
    if (!looks_like_number(text) || text.bytes[start] == '+')
        return false;
    return text.bytes[start] != '0' || start + 1 == text.length || !is_digit(text.bytes[start + 1]);
}

static bool convert(struct weir_type from, struct weir_type to, char *room, struct value *value)
{
    struct weir_error ignored;
    if (from.kind == to.kind && from.scale == to.scale && from.precision <= to.precision)
        return true;
    if (type_widening_factor(from, to)) {
        value->integer *= type_widening_factor(from, to);
        return true;
    }
    if (from.kind == WEIR_TIMESTAMPTZ && type_def_of(to)->has_day) {
        value->integer = timestamptz_instant(value->integer);
        return convert(TYPE_OF(WEIR_TIMESTAMP), to, room, value);
    }
    if (from.kind == WEIR_TIMESTAMP && to.kind == WEIR_DATE) {
        bool is_midnight = value->integer % TICKS_PER_DAY == 0;
        value->integer /= TICKS_PER_DAY;
        return is_midnight;
    }
    if (from.kind == WEIR_BOOL && weir_type_is_number(to))
        from = TYPE_OF(WEIR_INT);
    struct span text = written(room, from, value);
    if (weir_type_is_number(to) && text.length)
        return is_plain_number(text) && read_number(text, to, value);
    return value_parse(to, text, &(struct text_style){0}, value, &ignored);
}

static bool survives_single_precision(const struct value *value)
{
    char room[FORMAT_ROOM], rounded[FORMAT_ROOM];
    struct span text = written(room, TYPE_OF(WEIR_FLOAT), value);
    int decimals = (int)MAX(significant_digits(text).count, 1) - 1;
    int length = snprintf(rounded, sizeof rounded, "%.*e", decimals, (double)(float)value->real);
    return same_digits(text, (struct span){rounded, (size_t)length});
}

static bool is_numeral(struct span text, size_t max_decimals)
{
    text = without_trailing_zeros(text);
    const char *point = memchr(text.bytes, '.', text.length);
    return is_plain_number(text) && (!point || (size_t)(text.bytes + text.length - point - 1) <= max_decimals);
}

static bool is_within_limits(const struct database_column *column, const struct value *value)
{
    if (column->holds && !column->holds(column, value))
        return false;
    if (column->holds_numerals)
        return is_numeral(value->span, column->max_decimals);
    if (column->max_characters && column->type.kind == WEIR_TEXT)
        return value->span.length <= column->max_characters ||
               character_count(value->span.bytes, value->span.length) <= column->max_characters;
    if (column->tick_step && column->type.kind == WEIR_TIMESTAMPTZ)
        return timestamptz_instant(value->integer) % column->tick_step == 0;
    if (column->tick_step)
        return (int64_t)value->integer % column->tick_step == 0;
    if (column->type.kind == WEIR_FLOAT && isnan(value->real))
        return !column->lacks_nan;
    return !column->single_precision || survives_single_precision(value);
}

bool numeral_to_cell(struct span numeral, struct cell *cell)
{
    struct value number;
    bool is_whole = read_number(numeral, TYPE_OF(WEIR_INT), &number);
    if (!is_whole && !read_float(numeral, &number))
        return false;
    *cell = cell_from_value(TYPE_OF(is_whole ? WEIR_INT : WEIR_FLOAT), &number, NULL);
    return true;
}

/* Makes a cell of text the number that the column would keep, if that reads back the same. */
static bool keep_as_number(struct weir_type type, struct cell *cell)
{
    char room[FORMAT_ROOM];
    struct value number;
    struct span text = cell->span;
    bool is_whole = is_plain_number(text) && read_number(text, TYPE_OF(WEIR_INT), &number);
    if (!is_whole && !read_float(text, &number))
        return false;
    struct weir_type kept = TYPE_OF(is_whole ? WEIR_INT : WEIR_FLOAT);
    *cell = cell_from_value(kept, &number, room);
    struct span back = written(room, kept, &number);
    return type.kind == WEIR_DECIMAL || spans_match(back, text);
}

static bool make_cell(const struct database_column *column, const struct value *value, char *room, struct cell *cell)
{
    struct weir_type type = column->type;
    if (column->prefers_numbers && type.kind == WEIR_DECIMAL && type.precision <= FLOAT_DIGITS) {
        /* Both numbers are exact as floats, so their quotient is the float nearest to the decimal. */
        double real = (double)(int64_t)value->integer / (double)(int64_t)power_of_ten(type.scale);
        *cell = type.scale ? (struct cell){.tag = TAG_REAL, .real = real}
                           : (struct cell){.tag = TAG_INTEGER, .integer = (int64_t)value->integer};
        return true;
    }
    *cell = cell_from_value(type, value, room);
    bool may_be_number = column->prefers_numbers && (type.kind == WEIR_DECIMAL || type.kind == WEIR_TEXT);
    return !may_be_number || !looks_like_number(cell->span) || keep_as_number(type, cell);
}

bool value_to_cell(struct weir_type type, const struct value *value, const struct database_column *column, char *room,
                   struct cell *cell, struct weir_error *error)
{
    struct value converted = *value;
    *cell = (struct cell){.tag = TAG_NULL};
    if (convert(type, column->type, room, &converted) &&
        (converted.is_null || (is_within_limits(column, &converted) && make_cell(column, &converted, room, cell))))
        return true;
    return weir_fail(error,
                     "a column of type %s would not hold %s unchanged; convert the value first, or alter the column",
                     column->type_name, value_label(type, value).text);
}

bool column_holds_all(const struct database_column *column, struct weir_type type)
{
    return weir_types_equal(column->type, type) && !column->holds && !column->max_characters && !column->tick_step &&
           !column->single_precision && !column->holds_numerals && !(column->lacks_nan && type.kind == WEIR_FLOAT) &&
           !(column->prefers_numbers && (type.kind == WEIR_DECIMAL || type.kind == WEIR_TEXT));
}
