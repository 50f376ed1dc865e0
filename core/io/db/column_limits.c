/* What a column would change without a word. Servers refuse most values that do not fit; these are the ones that they
 * round, cut, pad or replace instead. */
#include "base/characters.h"
#include "data/values/calendar.h"
#include "data/values/parse.h"
#include "io/db/odbc/odbc.h"

#include <math.h>
#include <strings.h>
#include <utf8proc.h>

enum { MAX_DECLARED_SIZE = 1 << 24 };

/* ---- Tests of a value */

static bool is_in_repertoire(const uint8_t *repertoire, struct span text)
{
    for (const uint8_t *at = (const uint8_t *)text.bytes, *end = at + text.length; at < end;) {
        int32_t point = *at;
        utf8proc_ssize_t length = point < 0x80 ? 1 : utf8proc_iterate(at, end - at, &point);
        if (length != 1 && (length < 0 || point >= UNIT_VALUES || !(repertoire[point / 8] >> point % 8 & 1)))
            return false;
        at += length;
    }
    return true;
}

/* An ENUM takes any case, and a number for a place in its list. A SET puts its members in order. */
static bool is_spelt_as_declared(const struct odbc_limits *limits, struct span text)
{
    WEIR_EACH (choice, limits->choices.cells, limits->choices.count) {
        size_t length = strlen(*choice);
        if (length > text.length || memcmp(*choice, text.bytes, length) != 0)
            continue;
        if (length == text.length)
            return true;
        if (limits->takes_several && text.bytes[length] == ',' && length + 1 < text.length)
            text = (struct span){text.bytes + length + 1, text.length - length - 1};
        else if (limits->takes_several && text.bytes[length] == ',')
            return false;
    }
    return limits->takes_several && !text.length;
}

static bool ends_in_space(struct span text)
{
    return text.length && text.bytes[text.length - 1] == ' ';
}

bool is_partly_padded(const struct database_column *column, struct span text)
{
    return ends_in_space(text) &&
           !(column->is_padded && character_count(text.bytes, text.length) == column->max_characters);
}

/* Text that is too long is refused by the server, unless all that sticks out is spaces. */
static bool holds_text(const struct database_column *column, const struct value *value)
{
    const struct odbc_limits *limits = odbc_limits_of(column);
    struct span text = value->span;
    if (limits->choices.count)
        return is_spelt_as_declared(limits, text);
    return !(limits->trims && is_partly_padded(column, text)) &&
           !(limits->max_bytes && text.length > limits->max_bytes && ends_in_space(text)) &&
           !(limits->size && text.length > limits->size && utf16_unit_count(text.bytes, text.length) > limits->size) &&
           (!limits->repertoire || is_in_repertoire(limits->repertoire, text));
}

bool holds_all_but_nul(const struct database_column *column, const struct value *value)
{
    (void)column;
    return !memchr(value->span.bytes, '\0', value->span.length);
}

static bool holds_guid(const struct database_column *column, const struct value *value)
{
    (void)column;
    return guid_digits(value->span, (char[GUID_DIGITS]){0});
}

static bool holds_fraction(const struct database_column *column, const struct value *value)
{
    const char *at = memchr(value->span.bytes, '.', value->span.length), *end = value->span.bytes + value->span.length;
    for (size_t place = 1; at && ++at < end && is_digit(*at); place++)
        if (*at != '0' && place > column->max_decimals)
            return false;
    return true;
}

static bool holds_exact_size(const struct database_column *column, const struct value *value)
{
    return value->span.length == odbc_limits_of(column)->size;
}

static bool holds_finite(const struct database_column *column, const struct value *value)
{
    (void)column;
    return isfinite(value->real);
}

/* It puts a century before two digits. */
static bool holds_year(const struct database_column *column, const struct value *value)
{
    (void)column;
    return value->integer == 0 || value->integer > 99;
}

static int64_t midnight_of(unsigned year, unsigned month, unsigned day)
{
    return days_from_civil((struct civil_date){year, month, day}) * TICKS_PER_DAY;
}

/* It counts 300ths of a second, which come back as milliseconds that end in 0, 3 or 7. */
bool old_datetime_holds(int64_t ticks)
{
    int64_t since = ticks - midnight_of(1753, 1, 1), last_digit = since / TICKS_PER_MILLISECOND % 10;
    return since >= 0 && since % TICKS_PER_MILLISECOND == 0 && (last_digit == 0 || last_digit == 3 || last_digit == 7);
}

static bool holds_old_datetime(const struct database_column *column, const struct value *value)
{
    (void)column;
    return old_datetime_holds((int64_t)value->integer);
}

static bool holds_smalldatetime(const struct database_column *column, const struct value *value)
{
    (void)column;
    return value->integer >= midnight_of(1900, 1, 1) && value->integer < midnight_of(2079, 6, 7) &&
           value->integer % (60 * TICKS_PER_SECOND) == 0;
}

/* ---- By the driver's description */

static void limit_datetime(enum product product, struct database_column *column, size_t size)
{
    bool is_old = product == PRODUCT_SQL_SERVER && column->type.kind == WEIR_TIMESTAMP &&
                  !weir_starts_with(column->type_name, "datetime2");
    if (is_old && size == strlen("2026-01-31 08:00")) { /* FreeTDS calls both of them datetime */
        column->type_name = "smalldatetime";
        column->holds = holds_smalldatetime;
    } else if (is_old) {
        column->native = NATIVE_OLD_DATETIME;
        column->holds = holds_old_datetime;
    } else if ((product == PRODUCT_MYSQL && strcmp(column->type_name, "timestamp") == 0) ||
               (product == PRODUCT_POSTGRES && strcmp(column->type_name, "timestamptz") == 0)) {
        column->native = NATIVE_ZONED;
    }
}

static void limit_text(enum product product, struct database_column *column, struct odbc_limits *limits, size_t size)
{
    bool is_wide = column->native == SQL_WCHAR || column->native == SQL_WVARCHAR;
    bool is_sized = is_wide || column->native == SQL_CHAR || column->native == SQL_VARCHAR;
    column->is_padded = column->native == SQL_CHAR || column->native == SQL_WCHAR;
    column->holds = product == PRODUCT_POSTGRES || product == PRODUCT_SQLITE ? holds_all_but_nul : holds_text;
    if (!is_sized || size > MAX_DECLARED_SIZE || product == PRODUCT_POSTGRES) /* whose driver makes sizes up */
        return;
    column->max_characters = (uint32_t)size;
    limits->size = is_wide && product == PRODUCT_SQL_SERVER ? size : 0;
}

bool odbc_limit_column(enum product product, struct database_column *column, size_t size, int digits,
                       struct weir_arena *arena)
{
    struct odbc_limits *limits = WEIR_ARENA_NEW(arena, struct odbc_limits, 1);
    enum weir_kind kind = column->type.kind;
    if (!(column->limits = limits))
        return false;
    if (column->native == SQL_GUID) {
        column->is_guid = true;
        column->holds = holds_guid;
    } else if (column->native == NATIVE_DATETIMEOFFSET) {
        column->max_decimals = (size_t)digits;
        column->holds = holds_fraction;
    } else if (kind == WEIR_TEXT) {
        limit_text(product, column, limits, size);
    } else if (kind == WEIR_TIMESTAMP) {
        limit_datetime(product, column, size);
    } else if (kind == WEIR_FLOAT && product != PRODUCT_POSTGRES && product != PRODUCT_SQLITE) {
        column->holds = holds_finite;
    } else if (kind == WEIR_BYTES && strcasecmp(column->type_name, "binary") == 0) {
        limits->size = size;
        column->holds = holds_exact_size;
    } else if (kind == WEIR_INT && strcmp(column->type_name, "year") == 0) {
        column->holds = holds_year;
    }
    return true;
}
