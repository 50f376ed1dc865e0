/* Names, constants and types in each dialect, and the building of text.
 *
 * Where a dialect lacks one of weir's types, values travel as another: in SQLite a decimal is its digits as an integer,
 * a bool is 0 or 1, and dates and times are text in weir's written form, which sorts as they do. So is a time on Spark.
 */
#include "sql/translation.h"

#include "data/values/decimal.h"
#include "data/values/format.h"

#include <string.h>
#include <strings.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A form that repeats an operand doubles it at each level of an expression. */
#define LONGEST_FILLED (64 * KILOBYTE)

enum { POSTGRES_NAME_BYTES = 63, TICKS_PER_MICROSECOND = 10, FLOAT_FRACTION_DIGITS = 15 };

const char *weir_sql_dialect_name(enum weir_sql_dialect dialect)
{
    static const char *const names[WEIR_SQL_DIALECT_COUNT] = {"sqlite", "postgres", "spark"};
    return names[dialect];
}

const char *sql_refuse(struct translation *translation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!translation->part->reason)
        translation->part->reason = weir_arena_vformat(translation->arena, format, arguments);
    va_end(arguments);
    return "";
}

const char *sql_format(struct translation *translation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = weir_arena_vformat(translation->arena, format, arguments);
    va_end(arguments);
    return text ? text : "";
}

const char *sql_keep(struct translation *translation, struct weir_text *text)
{
    const char *kept = text->failed ? NULL : weir_arena_copy(translation->arena, weir_text_string(text), text->length);
    translation->arena->exhausted |= !kept;
    weir_text_free(text);
    return kept ? kept : "";
}

const char *sql_fill(struct translation *translation, const char *form, const char *const *values)
{
    struct weir_text text = {.memory = translation->arena->memory};
    for (const char *at = form; *at; at++) {
        if (*at == '$' && at[1] >= '0' && at[1] <= '9')
            weir_text_add(&text, values[*++at - '0']);
        else
            weir_text_append(&text, at, 1);
    }
    if (text.length <= LONGEST_FILLED)
        return sql_keep(translation, &text);
    weir_text_free(&text);
    return sql_refuse(translation, "an expression is too long as SQL");
}

const char *sql_pick(const struct translation *translation, const char *sqlite, const char *postgres, const char *spark)
{
    return translation->dialect == WEIR_SQL_SQLITE     ? sqlite
           : translation->dialect == WEIR_SQL_POSTGRES ? postgres
                                                       : spark;
}

void sql_list_add(struct translation *translation, struct sql_list *list, const char *item)
{
    if (WEIR_ARENA_EXTEND(translation->arena, list->items, list->count))
        list->items[list->count++] = item;
}

const char *sql_joined(struct translation *translation, const struct sql_list *list, const char *separator)
{
    struct weir_text text = {.memory = translation->arena->memory};
    for (size_t index = 0; index < list->count; index++) {
        weir_text_add(&text, index ? separator : "");
        weir_text_add(&text, list->items[index]);
    }
    return sql_keep(translation, &text);
}

/* ---- Names */

const char *sql_identifier(struct translation *translation, const char *name)
{
    struct weir_text text = {.memory = translation->arena->memory};
    weir_text_add_quoted(&text, name, translation->dialect == WEIR_SQL_SPARK ? '`' : '"');
    return sql_keep(translation, &text);
}

static bool has_control_character(const char *text)
{
    while ((unsigned char)*text >= ' ')
        text++;
    return *text != '\0';
}

const char *sql_column(struct translation *translation, const struct weir_schema *schema, size_t column)
{
    const char *name = schema->fields[column].name;
    bool is_odd =
        !name[0] || has_control_character(name) || strncasecmp(name, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) == 0;
    /* spark-sql cuts its script into statements with no regard for backticks. There, columns go by position. */
    if (translation->dialect == WEIR_SQL_SPARK && (is_odd || strpbrk(name, ";'\"`\\$-/")))
        name = sql_format(translation, HIDDEN_PREFIX "%016llx", (unsigned long long)XXH3_64bits(name, strlen(name)));
    else if (is_odd || (translation->dialect == WEIR_SQL_POSTGRES && strlen(name) > POSTGRES_NAME_BYTES))
        return sql_refuse(translation, "the database cannot take the column name %s",
                          weir_excerpt(name, strlen(name)).text);
    return sql_identifier(translation, name);
}

/* ---- Constants */

/* Control characters are spelt out, so that a script survives a shell, an editor and a terminal. */
const char *sql_string(struct translation *translation, struct span text)
{
    enum weir_sql_dialect dialect = translation->dialect;
    struct weir_text out = {.memory = translation->arena->memory};
    bool has_escapes = false;
    for (size_t index = 0; index < text.length; index++) {
        unsigned char byte = (unsigned char)text.bytes[index];
        bool is_escaped = byte < ' ' || byte == 0x7F || (byte == '\\' && dialect != WEIR_SQL_SQLITE) ||
                          (dialect == WEIR_SQL_SPARK && strchr("';$", byte));
        has_escapes |= is_escaped;
        if (!is_escaped)
            weir_text_append(&out, byte == '\'' ? "''" : text.bytes + index, byte == '\'' ? 2 : 1);
        else if (dialect == WEIR_SQL_SQLITE)
            weir_text_format(&out, "' || char(%u) || '", byte);
        else
            weir_text_format(&out, "\\u%04X", byte);
    }
    const char *inside = sql_keep(translation, &out);
    return SQL_FILL(translation, has_escapes ? sql_pick(translation, "('$1')", "E'$1'", "'$1'") : "'$1'", inside);
}

const char *sql_text(struct translation *translation, const char *text)
{
    return sql_string(translation, (struct span){text, strlen(text)});
}

const char *sql_type(struct translation *translation, struct weir_type type)
{
    static const char *const names[WEIR_KIND_COUNT][WEIR_SQL_DIALECT_COUNT] = {
        [WEIR_TEXT] = {"TEXT", "text", "STRING"},           [WEIR_INT] = {"INTEGER", "bigint", "BIGINT"},
        [WEIR_DECIMAL] = {"INTEGER", "numeric", "DECIMAL"}, [WEIR_FLOAT] = {"REAL", "double precision", "DOUBLE"},
        [WEIR_BOOL] = {"INTEGER", "boolean", "BOOLEAN"},    [WEIR_DATE] = {"TEXT", "date", "DATE"},
        [WEIR_TIME] = {"TEXT", "time", "STRING"},           [WEIR_TIMESTAMP] = {"TEXT", "timestamp", "TIMESTAMP_NTZ"},
        [WEIR_BYTES] = {"BLOB", "bytea", "BINARY"},
    };
    const char *name = names[type.kind][translation->dialect];
    if (type.kind != WEIR_DECIMAL || translation->dialect == WEIR_SQL_SQLITE)
        return name;
    return sql_format(translation, "%s(%u,%u)", name, type.precision, type.scale);
}

const char *sql_cast(struct translation *translation, const char *value, struct weir_type type)
{
    return SQL_FILL(translation, "CAST($1 AS $2)", value, sql_type(translation, type));
}

const char *sql_null(struct translation *translation, struct weir_type type)
{
    return translation->dialect == WEIR_SQL_SQLITE ? "NULL" : sql_cast(translation, "NULL", type);
}

const char *sql_collated(struct translation *translation, const char *value, struct weir_type type)
{
    if (type.kind != WEIR_TEXT)
        return value;
    return SQL_FILL(translation, sql_pick(translation, "$1 COLLATE BINARY", "$1 COLLATE \"C\"", "$1"), value);
}

/* SQLite may misread the last bit of a float's digits, but it divides two whole numbers correctly. */
static const char *sqlite_float(struct translation *translation, double real, const char *written)
{
    for (unsigned scale = 0; scale <= FLOAT_FRACTION_DIGITS; scale++) {
        int128 digits;
        if (decimal_from_float(real, DECIMAL_TYPE(FLOAT_FRACTION_DIGITS, scale), &digits) &&
            decimal_to_float((struct decimal){digits, scale}) == real)
            return sql_format(translation, "(%lld / 1e%u)", (long long)digits, scale);
    }
    return sql_refuse(translation, "SQLite may not read the float %s exactly", written);
}

static const char *exact_literal(struct translation *translation, struct weir_type type, int128 digits,
                                 const char *written)
{
    if (translation->dialect == WEIR_SQL_SQLITE) {
        if (digits != (int64_t)digits)
            return sql_refuse(translation, "%s has more digits than SQLite's integers", written);
        written = sql_format(translation, "%lld", (long long)digits);
    } else if (type.kind == WEIR_DECIMAL && (translation->dialect == WEIR_SQL_SPARK || !type.scale)) {
        return sql_cast(translation, written, type);
    }
    written = SQL_FILL(translation, sql_pick(translation, "$1", "$1", "$1L"), written);
    return digits < 0 ? SQL_FILL(translation, "($1)", written) : written;
}

const char *sql_literal(struct translation *translation, struct weir_type type, const struct value *value)
{
    if (value->is_null)
        return sql_null(translation, type);
    if (type.kind == WEIR_TEXT && memchr(value->span.bytes, '\0', value->span.length))
        return sql_refuse(translation, "SQL cannot hold a NUL character");
    if (type.kind == WEIR_TEXT)
        return sql_string(translation, value->span);
    struct weir_text text = {.memory = translation->arena->memory};
    value_append(&text, type, value);
    const char *written = sql_keep(translation, &text);
    switch (type.kind) {
    case WEIR_BOOL:
        return value->integer ? sql_pick(translation, "(1 = 1)", "TRUE", "TRUE")
                              : sql_pick(translation, "(1 = 0)", "FALSE", "FALSE");
    case WEIR_INT:
    case WEIR_DECIMAL:
        return exact_literal(translation, type, value->integer, written);
    case WEIR_BYTES:
        return SQL_FILL(translation, sql_pick(translation, "x'$1'", "decode('$1', 'hex')", "X'$1'"), written);
    case WEIR_FLOAT:
        if (translation->dialect == WEIR_SQL_SQLITE)
            return sqlite_float(translation, value->real, written);
        break;
    default:
        if (translation->dialect == WEIR_SQL_SQLITE)
            return sql_text(translation, written);
        if (type.kind != WEIR_DATE && value->integer % TICKS_PER_MICROSECOND)
            return sql_refuse(translation, "%s is finer than the microseconds that SQL keeps", written);
    }
    return sql_cast(translation, sql_text(translation, written), type);
}
