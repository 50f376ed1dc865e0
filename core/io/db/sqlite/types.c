#include "io/db/sqlite/types.h"

#include <stdlib.h>
#include <strings.h>

/* SQLite's own rules, in its order. */
static enum affinity affinity_of(const char *declared)
{
    if (strcasestr(declared, "INT"))
        return AFFINITY_INTEGER;
    if (strcasestr(declared, "CHAR") || strcasestr(declared, "CLOB") || strcasestr(declared, "TEXT"))
        return AFFINITY_TEXT;
    if (strcasestr(declared, "BLOB") || !*declared)
        return AFFINITY_NONE;
    if (strcasestr(declared, "REAL") || strcasestr(declared, "FLOA") || strcasestr(declared, "DOUB"))
        return AFFINITY_REAL;
    return AFFINITY_NUMERIC;
}

static bool starts_with_nocase(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool read_decimal_type(const char *declared, struct weir_type *type)
{
    const char *size = strchr(declared, '(');
    if (!size)
        return false;
    char *end;
    long precision = strtol(size + 1, &end, 10);
    end += strspn(end, " ");
    long scale = *end == ',' ? strtol(end + 1, NULL, 10) : 0;
    *type = (struct weir_type){.kind = WEIR_DECIMAL, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
    return precision >= 1 && precision <= WEIR_MAX_PRECISION && scale >= 0 && scale <= precision;
}

static struct weir_type type_of(const char *declared, enum affinity affinity)
{
    static const struct {
        const char *start;
        enum weir_kind kind;
    } names[] = {{"BOOL", WEIR_BOOL},     {"DATETIME", WEIR_TIMESTAMP}, {"TIMESTAMP", WEIR_TIMESTAMP},
                 {"DATE", WEIR_DATE},     {"TIME", WEIR_TIME},          {"DECIMAL", WEIR_FLOAT},
                 {"NUMERIC", WEIR_FLOAT}, {"NUMBER", WEIR_FLOAT},       {"MONEY", WEIR_FLOAT},
                 {"BINARY", WEIR_BYTES},  {"VARBINARY", WEIR_BYTES}};
    struct weir_type decimal;
    if ((starts_with_nocase(declared, "DECIMAL") || starts_with_nocase(declared, "NUMERIC")) &&
        read_decimal_type(declared, &decimal))
        return decimal;
    if (starts_with_nocase(declared, "TIMESTAMPTZ_TEXT"))
        return TYPE_OF(WEIR_TIMESTAMPTZ);
    if (affinity == AFFINITY_INTEGER || affinity == AFFINITY_REAL)
        return TYPE_OF(affinity == AFFINITY_REAL ? WEIR_FLOAT : WEIR_INT);
    for (size_t i = 0; affinity == AFFINITY_NUMERIC && i < WEIR_COUNT(names); i++)
        if (starts_with_nocase(declared, names[i].start))
            return TYPE_OF(names[i].kind);
    return TYPE_OF(affinity == AFFINITY_NONE && *declared ? WEIR_BYTES : WEIR_TEXT);
}

struct database_column sqlite_column_declared_as(const char *declared)
{
    enum affinity affinity = affinity_of(declared);
    return (struct database_column){.type_name = declared,
                                    .type = type_of(declared, affinity),
                                    .native = (int)affinity,
                                    .is_untyped = !*declared,
                                    .lacks_nan = true,
                                    .prefers_numbers = affinity == AFFINITY_NUMERIC};
}

bool sqlite_column_has_type(const struct database_column *column)
{
    return column->native != AFFINITY_NONE && strcasecmp(column->type_name, "ANY") != 0;
}

bool sqlite_column_for(const struct database *database, struct weir_type type, bool is_key, struct weir_arena *arena,
                       struct database_column *column)
{
    (void)database, (void)is_key;
    const char *declared = sqlite_type_name(type, arena);
    if (declared)
        *column = sqlite_column_declared_as(declared);
    return declared != NULL;
}

void sqlite_adapt(struct database_column *column, struct weir_type given)
{
    enum weir_kind kind = column->type.kind;
    bool is_loose =
        column->native == AFFINITY_NUMERIC &&
        (given.kind == WEIR_TEXT ? type_def_of(column->type)->is_datetime : kind == WEIR_FLOAT || kind == WEIR_TEXT);
    if (column->native == AFFINITY_NONE)
        column->prefers_numbers = given.kind == WEIR_DECIMAL && given.precision <= FLOAT_DIGITS;
    if (column->native == AFFINITY_NONE || is_loose)
        column->type = given;
}
