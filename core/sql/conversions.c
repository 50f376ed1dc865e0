/* Values from one type to another, exact quotients, and keys. */
#include "sql/translation.h"

#include "data/values/decimal.h"
#include "io/db/exact.h"

enum { SPARK_KEPT_SCALE = 6 };

static bool is_exact(struct weir_type type)
{
    return type.kind == WEIR_INT || type.kind == WEIR_DECIMAL;
}

static const char *one_and_zeros(struct translation *translation, unsigned zeros)
{
    if (translation->dialect == WEIR_SQL_SQLITE && zeros > NARROW_PRECISION)
        return sql_refuse(translation, "a decimal here needs more digits than SQLite's integers have");
    return zeros ? sql_format(translation, "1%0*d", (int)zeros, 0) : "1";
}

static const char *about(struct translation *translation, const char *label, const char *problem)
{
    return sql_format(translation, "%s: %s", label, problem);
}

const char *sql_fitted(struct translation *translation, const char *reached, struct sql_value value,
                       struct weir_type to)
{
    if (translation->dialect != WEIR_SQL_SQLITE) {
        const char *cast = sql_cast(translation, value.sql, to);
        probe_value(translation, reached, cast);
        return cast;
    }
    /* SQLite's integers turn into floats when they overflow. */
    const char *doubt = "typeof($1) = 'real'", *bound = "";
    if (to.kind == WEIR_DECIMAL && to.precision <= NARROW_PRECISION) {
        doubt = "abs($1) >= $2 OR typeof($1) = 'real'";
        bound = one_and_zeros(translation, to.precision);
    }
    probe_doubt(translation, reached, SQL_FILL(translation, doubt, value.sql, bound),
                about(translation, value.label, "a number is too large"));
    return value.sql;
}

static const char *scaled_up(struct translation *translation, const char *digits, unsigned places)
{
    return places ? SQL_FILL(translation, "($1 * $2)", digits, one_and_zeros(translation, places)) : digits;
}

const char *sql_quotient(struct translation *translation, const char *reached, struct sql_value dividend,
                         struct sql_value divisor, struct weir_type to)
{
    struct sql_value quotient = {.type = to, .label = dividend.label};
    if (translation->dialect == WEIR_SQL_SQLITE) {
        const char *top = scaled_up(translation, dividend.sql, to.scale + divisor.type.scale - dividend.type.scale);
        quotient.sql =
            SQL_FILL(translation, "((2 * $1 + sign($2) * abs($3)) / (2 * $3))", top, dividend.sql, divisor.sql);
    } else if (translation->dialect == WEIR_SQL_POSTGRES) {
        /* Its own division rounds at a scale of its choosing, and rounding again could differ. div is exact. */
        quotient.sql = SQL_FILL(translation, "(div(2e$3 * $1 + sign(1e0 * $1) * abs(1e0 * $2), 2e0 * $2) * 1e-$3)",
                                dividend.sql, divisor.sql, sql_format(translation, "%u", to.scale));
    } else if (to.scale < SPARK_KEPT_SCALE || to.scale + divisor.type.scale > WEIR_MAX_PRECISION) {
        return sql_refuse(translation, "Spark cannot divide at a scale of %u", to.scale);
    } else {
        /* With a dividend of 38 digits, Spark's quotient has the dividend's scale less the divisor's. */
        struct weir_type wide = DECIMAL_TYPE(WEIR_MAX_PRECISION, to.scale + divisor.type.scale);
        quotient.sql = SQL_FILL(translation, "($1 / $2)", sql_cast(translation, dividend.sql, wide), divisor.sql);
    }
    return sql_fitted(translation, reached, quotient, to);
}

static const char *between_exact(struct translation *translation, const char *reached, struct sql_value value,
                                 struct weir_type to)
{
    struct weir_type from = value.type;
    bool is_sqlite = translation->dialect == WEIR_SQL_SQLITE;
    if (to.scale < from.scale && is_sqlite)
        value.sql = SQL_FILL(translation, "(($1 + sign($1) * $2 / 2) / $2)", value.sql,
                             one_and_zeros(translation, from.scale - to.scale));
    else if (to.scale < from.scale)
        value.sql = SQL_FILL(translation, "round($1, $2)", value.sql, sql_format(translation, "%u", to.scale));
    else if (is_sqlite)
        value.sql = scaled_up(translation, value.sql, to.scale - from.scale);
    bool widens =
        to.kind == WEIR_DECIMAL && to.scale >= from.scale && digits_before_point(to) >= digits_before_point(from);
    if (!widens || (is_sqlite && to.scale > from.scale && digits_before_point(from) + to.scale > NARROW_PRECISION))
        return sql_fitted(translation, reached, value, to);
    return is_sqlite ? value.sql : sql_cast(translation, value.sql, to);
}

static const char *sqlite_decimal_text(struct translation *translation, const char *digits, unsigned scale)
{
    if (!scale)
        return SQL_FILL(translation, "CAST($1 AS TEXT)", digits);
    return SQL_FILL(translation, "(iif($1 < 0, '-', '') || abs($1 / $2) || printf('.%0$3d', abs($1 % $2)))", digits,
                    one_and_zeros(translation, scale), sql_format(translation, "%u", scale));
}

/* NULL if the dialect would write it otherwise. */
static const char *to_text(struct translation *translation, struct sql_value value)
{
    const char *form;
    switch (value.type.kind) {
    case WEIR_DECIMAL:
        if (translation->dialect == WEIR_SQL_SQLITE)
            return sqlite_decimal_text(translation, value.sql, value.type.scale);
        if (translation->dialect == WEIR_SQL_SPARK && value.type.scale > SPARK_KEPT_SCALE)
            return NULL;
        return sql_cast(translation, sql_cast(translation, value.sql, value.type), TYPE_OF(WEIR_TEXT));
    case WEIR_INT:
        return sql_cast(translation, value.sql, TYPE_OF(WEIR_TEXT));
    case WEIR_BOOL:
        form = sql_pick(translation, "CASE $1 WHEN 1 THEN 'true' WHEN 0 THEN 'false' END", "CAST($1 AS text)",
                        "CAST($1 AS STRING)");
        break;
    case WEIR_DATE:
        form = sql_pick(translation, "$1", "to_char(CAST($1 AS timestamp), 'YYYY-MM-DD')", "CAST($1 AS STRING)");
        break;
    case WEIR_TIME:
        form = sql_pick(translation, "$1", "CAST($1 AS text)", "$1");
        break;
    case WEIR_TIMESTAMP:
        form = sql_pick(translation, "$1", "rtrim(rtrim(to_char($1, 'YYYY-MM-DD HH24:MI:SS.US'), '0'), '.')",
                        "CAST($1 AS STRING)");
        break;
    default:
        return NULL;
    }
    return SQL_FILL(translation, form, value.sql);
}

/* The spellings that weir and SQL are sure to read alike. */
static const char *plain_pattern(struct translation *translation, struct weir_type type)
{
#define DATE_PATTERN "(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}"
#define CLOCK_PATTERN "([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
    switch (type.kind) {
    case WEIR_INT:
        return "-?[0-9]+";
    case WEIR_DECIMAL:
        return type.scale ? sql_format(translation, "-?[0-9]+([.][0-9]{1,%u})?", type.scale) : "-?[0-9]+";
    case WEIR_FLOAT:
        return "-?[0-9]{1,99}([.][0-9]{1,99})?([eE][-+]?[0-9]{1,2})?";
    case WEIR_BOOL:
        return "true|false|True|False|TRUE|FALSE|1|0";
    case WEIR_DATE:
        return DATE_PATTERN;
    case WEIR_TIME:
        return CLOCK_PATTERN "([.][0-9]{0,5}[1-9])?";
    default:
        return DATE_PATTERN "([ T]" CLOCK_PATTERN "([.][0-9]{1,6})?)?";
    }
}

/* A condition that text is not in the written form of the type; NULL if SQLite cannot tell. */
static const char *sqlite_misspelling(enum weir_kind kind)
{
#define ODD_FRACTION(at)                                                                                               \
    "(length($1) >= " #at " AND (substr($1, " #at ") NOT GLOB '.*[1-9]' OR length($1) > " #at                          \
    " + 7 OR substr($1, " #at " + 1) GLOB '*[^0-9]*'))"
    switch (kind) {
    case WEIR_INT:
        return "CAST(CAST($1 AS INTEGER) AS TEXT) <> $1";
    case WEIR_DATE:
        return "$1 IS NOT date($1, '+0 days') OR $1 < '0001'";
    case WEIR_TIME:
        return "substr($1, 1, 8) IS NOT time('2000-01-01 ' || substr($1, 1, 8), '+0 days') OR " ODD_FRACTION(9);
    case WEIR_TIMESTAMP:
        return "substr($1, 1, 19) IS NOT datetime(substr($1, 1, 19), '+0 days') OR $1 < '0001' OR " ODD_FRACTION(20);
    default:
        return NULL;
    }
}

static const char *from_text(struct translation *translation, const char *reached, struct sql_value value,
                             struct weir_type to)
{
    const char *message =
        sql_format(translation, "%s: some text is not a plainly written %s", value.label, weir_type_label(to).text);
    if (translation->dialect == WEIR_SQL_SQLITE) {
        if (!sqlite_misspelling(to.kind))
            return NULL;
        probe_doubt(translation, reached, SQL_FILL(translation, sqlite_misspelling(to.kind), value.sql), message);
        return to.kind == WEIR_INT ? sql_cast(translation, value.sql, to) : value.sql;
    }
    if (to.kind == WEIR_BYTES)
        return NULL;
    const char *doubt = sql_pick(translation, "", "$1 COLLATE \"C\" !~ '^($2)$'", "NOT $1 RLIKE '\\\\A($2)\\\\z'");
    probe_doubt(translation, reached, SQL_FILL(translation, doubt, value.sql, plain_pattern(translation, to)), message);
    return sql_fitted(translation, reached, value, to);
}

static const char *to_float(struct translation *translation, const char *reached, struct sql_value value)
{
    if (translation->dialect != WEIR_SQL_SQLITE || !value.type.scale)
        return sql_cast(translation, value.sql, TYPE_OF(WEIR_FLOAT));
    if (value.type.precision > FLOAT_DIGITS)
        sql_fitted(translation, reached, value, DECIMAL_TYPE(FLOAT_DIGITS, 0));
    return SQL_FILL(translation, "($1 / $2.0)", value.sql, one_and_zeros(translation, value.type.scale));
}

static const char *between_datetimes(const struct translation *translation, enum weir_kind from, enum weir_kind to)
{
    if (from == WEIR_DATE && to == WEIR_TIMESTAMP)
        return sql_pick(translation, "($1 || ' 00:00:00')", "CAST($1 AS timestamp)", "CAST($1 AS TIMESTAMP_NTZ)");
    if (from == WEIR_TIMESTAMP && to == WEIR_DATE)
        return sql_pick(translation, "substr($1, 1, 10)", "CAST($1 AS date)", "CAST($1 AS DATE)");
    if (from == WEIR_TIMESTAMP && to == WEIR_TIME)
        return sql_pick(translation, "substr($1, 12)", "CAST($1 AS time)", "substr(CAST($1 AS STRING), 12)");
    return NULL;
}

const char *sql_convert(struct translation *translation, const char *reached, struct sql_value value,
                        struct weir_type to)
{
    struct weir_type from = value.type;
    if (weir_types_equal(from, to))
        return value.sql;
    const char *converted = NULL, *form = between_datetimes(translation, from.kind, to.kind);
    if (form) {
        converted = SQL_FILL(translation, form, value.sql);
    } else if (to.kind == WEIR_TEXT) {
        converted = to_text(translation, value);
    } else if (from.kind == WEIR_TEXT) {
        converted = from_text(translation, reached, value, to);
    } else if (from.kind == WEIR_BOOL) {
        value.sql = SQL_FILL(translation, "CASE WHEN $1 THEN -1 WHEN NOT $1 THEN 0 END", value.sql);
        value.type = TYPE_OF(WEIR_INT);
        value.sql = sql_cast(translation, value.sql, value.type);
        converted = sql_convert(translation, reached, value, to);
    } else if (to.kind == WEIR_BOOL) {
        converted = SQL_FILL(translation, "($1 <> 0)", value.sql);
    } else if (is_exact(from)) {
        converted =
            is_exact(to) ? between_exact(translation, reached, value, to) : to_float(translation, reached, value);
    }
    return converted ? converted
                     : sql_refuse(translation, "SQL does not convert %s to %s as weir does", weir_type_label(from).text,
                                  weir_type_label(to).text);
}

void probe_ascii(struct translation *translation, const char *reached, const char *text, const char *label)
{
    const char *doubt = sql_pick(translation, "length($1) <> length(CAST($1 AS BLOB))",
                                 "$1 COLLATE \"C\" ~ '[^[:ascii:]]'", "length($1) <> octet_length($1)");
    probe_doubt(translation, reached, SQL_FILL(translation, doubt, text),
                about(translation, label, "some text is not ASCII, and SQL has other rules for its case"));
}

void probe_minus_zero(struct translation *translation, const struct weir_schema *schema, size_t column)
{
    const char *doubt = sql_pick(translation, "$1 = 0 AND atan2($1, -1) < 0", "$1 = 0 AND CAST($1 AS text) = '-0'", "");
    if (schema->fields[column].type.kind == WEIR_FLOAT && has_engine(translation))
        probe_doubt(translation, NULL, SQL_FILL(translation, doubt, sql_column(translation, schema, column)),
                    about(translation, schema->fields[column].name, "SQL does not tell -0 from 0"));
}

const char *sql_column_as(struct translation *translation, const struct weir_schema *schema, size_t column,
                          struct weir_type as)
{
    const struct weir_field *field = &schema->fields[column];
    return sql_convert(translation, NULL,
                       (struct sql_value){sql_column(translation, schema, column), field->type, field->name}, as);
}

const char *sql_key(struct translation *translation, const struct weir_schema *schema, const struct weir_key *key,
                    struct weir_type as)
{
    const char *value = sql_column_as(translation, schema, key->column, as);
    if (as.kind == WEIR_TEXT && key->nopad)
        value = SQL_FILL(translation, "rtrim($1)", value);
    if (as.kind != WEIR_TEXT || !key->nocase)
        return value;
    probe_ascii(translation, NULL, value, schema->fields[key->column].name);
    return SQL_FILL(translation, "lower($1)", sql_collated(translation, value, as));
}

const char *sql_exported(struct translation *translation, const char *value, struct weir_type type, bool is_stored)
{
    if (translation->dialect != WEIR_SQL_SQLITE || type.kind != WEIR_DECIMAL)
        return value;
    if (is_stored && type.precision <= FLOAT_DIGITS)
        return to_float(translation, NULL, (struct sql_value){value, type, ""});
    return sqlite_decimal_text(translation, value, type.scale);
}
