/* SQLite lacks most of weir's types. A decimal travels as its digits in an integer, a bool as 0 or 1, and dates and
 * times as text in weir's written form, which sorts as they do. */
#include "sql/translation.h"

#include "data/values/decimal.h"

const struct sql_syntax sqlite_syntax = {.brackets = true};

static const struct sql_quirks quirks = {.scales_decimals = true,
                                         .misses_moving_extremes = true,
                                         .indexes_materialized = true,
                                         .lacks_schemas = true,
                                         .orders_by_weir_key = true};

/* ---- Types and values */

static const char *const type_names[] = EVERY_KIND({
    [WEIR_TEXT] = "TEXT",
    [WEIR_INT] = "INTEGER",
    [WEIR_DECIMAL] = "INTEGER",
    [WEIR_FLOAT] = "REAL",
    [WEIR_BOOL] = "INTEGER",
    [WEIR_DATE] = "TEXT",
    [WEIR_TIME] = "TEXT",
    [WEIR_TIMESTAMP] = "TEXT",
    [WEIR_BYTES] = "BLOB",
});

/* A declared type also tells weir's type to the next reader. A wide decimal is kept as text: the word TEXT in its type
 * stops SQLite from making it a float. */
const char *sqlite_type_name(struct weir_type type, struct weir_arena *arena)
{
    static const char *const declared[WEIR_KIND_COUNT] = {[WEIR_BOOL] = "BOOLEAN",
                                                          [WEIR_DATE] = "DATE",
                                                          [WEIR_TIME] = "TIME",
                                                          [WEIR_TIMESTAMP] = "TIMESTAMP",
                                                          [WEIR_TIMESTAMPTZ] = "TIMESTAMPTZ_TEXT"};
    if (type.kind != WEIR_DECIMAL)
        return declared[type.kind] ? declared[type.kind] : type_names[type_travelling(type).kind];
    return weir_arena_format(arena, "DECIMAL%s(%u,%u)", type.precision > FLOAT_DIGITS ? "_TEXT" : "", type.precision,
                             type.scale);
}

/* SQLite may misread the last bit of a float's digits, but it divides two whole numbers correctly. */
static const char *float_constant(struct translation *translation, double real, const char *written)
{
    for (unsigned scale = 0; scale <= FLOAT_DIGITS; scale++) {
        int128 digits;
        if (decimal_from_float(real, DECIMAL_TYPE(FLOAT_DIGITS, scale), &digits) &&
            decimal_to_float((struct decimal){digits, scale}) == real)
            return sql_format(translation, "(%lld / 1e%u)", (long long)digits, scale);
    }
    return sql_refuse(translation, "SQLite may not read the float %s exactly", written);
}

static const char *constant(struct translation *translation, struct weir_type type, const struct value *value,
                            const char *written)
{
    if (type.kind == WEIR_BOOL)
        return value->integer ? "(1 = 1)" : "(1 = 0)";
    if (type.kind == WEIR_BYTES)
        return SQL_FILL(translation, "x'$1'", written);
    if (type.kind == WEIR_FLOAT)
        return float_constant(translation, value->real, written);
    if (!weir_type_is_number(type))
        return sql_text(translation, written);
    if (value->integer != (int64_t)value->integer)
        return sql_refuse(translation, "%s has more digits than SQLite's integers", written);
    return sql_numeral(translation, sql_format(translation, "%lld", (long long)value->integer));
}

static const char *decimal_to_text(struct translation *translation, struct sql_value value)
{
    if (!value.type.scale)
        return SQL_FILL(translation, "CAST($1 AS TEXT)", value.sql);
    return SQL_FILL(translation, "(iif($1 < 0, '-', '') || abs($1 / $2) || printf('.%0$3d', abs($1 % $2)))", value.sql,
                    sql_power_of_ten(translation, value.type.scale), sql_format(translation, "%u", value.type.scale));
}

#define ODD_FRACTION(at)                                                                                               \
    "(length($1) >= " #at " AND (substr($1, " #at ") NOT GLOB '.*[1-9]' OR length($1) > " #at                          \
    " + 7 OR substr($1, " #at " + 1) GLOB '*[^0-9]*'))"

static const char *from_text(struct translation *translation, const char *reached, struct sql_value text,
                             struct weir_type to)
{
    static const char *const is_misspelt[WEIR_KIND_COUNT] = {
        [WEIR_INT] = "CAST(CAST($1 AS INTEGER) AS TEXT) <> $1",
        [WEIR_DATE] = "$1 IS NOT date($1, '+0 days') OR $1 < '0001'",
        [WEIR_TIME] = "substr($1, 1, 8) IS NOT time('2000-01-01 ' || substr($1, 1, 8), '+0 days') OR " ODD_FRACTION(9),
        [WEIR_TIMESTAMP] =
            "substr($1, 1, 19) IS NOT datetime(substr($1, 1, 19), '+0 days') OR $1 < '0001' OR " ODD_FRACTION(20),
    };
    if (!is_misspelt[to.kind])
        return NULL;
    guard_spelling(translation, reached, SQL_FILL(translation, is_misspelt[to.kind], text.sql), text.label, to);
    return to.kind == WEIR_INT ? sql_cast(translation, text.sql, to) : text.sql;
}

static const char *quotient(struct translation *translation, struct sql_value dividend, struct sql_value divisor,
                            struct weir_type to)
{
    const char *top = sql_scaled_up(translation, dividend.sql, to.scale + divisor.type.scale - dividend.type.scale);
    return SQL_FILL(translation, "((2 * $1 + sign($2) * abs($3)) / (2 * $3))", top, dividend.sql, divisor.sql);
}

/* ---- Functions */

/* SQLite's own functions would round a fraction of a second. */
static const char *const date_parts[] = EVERY_DATE_PART({
    [PART_YEAR] = "substr($1, 1, 4)",
    [PART_QUARTER] = "(substr($1, 6, 2) + 2) / 3",
    [PART_MONTH] = "substr($1, 6, 2)",
    [PART_DAY_OF_YEAR] = "strftime('%j', substr($1, 1, 10))",
    [PART_DAY] = "substr($1, 9, 2)",
    [PART_WEEK] = "(strftime('%j', substr($1, 1, 10)) - strftime('%w', substr($1, 1, 10)) + 12) / 7",
    [PART_WEEKDAY] = "strftime('%w', substr($1, 1, 10)) + 1",
    [PART_HOUR] = "substr($1, 12, 2)",
    [PART_MINUTE] = "substr($1, 15, 2)",
    [PART_SECOND] = "substr($1, 18, 2)",
    [PART_MILLISECOND] = "substr(substr($1, 21) || '000', 1, 3)",
});

static const struct sql_functions functions = EVERY_FUNCTION({
    .int_divide = "/",
    .concatenate = " || ",
    .count = "count",
    .abs = "max($1, 0 - $1)",
    .sign = "sign($1)",
    .ceiling = "($1 / $2 + ($1 % $2 > 0))",
    .floor = "($1 / $2 - ($1 % $2 < 0))",
    .bit_xor = "(($1 | $2) - ($1 & $2))",
    .hex = "iif($1 IS NULL, NULL, printf('%X', $1))",
    .len = "length($1)",
    .left = "substr($1, 1, $2)",
    .right = "substr($1, - $2, $2)",
    .substring = "substr($1, $2, $3)",
    .replace = "(replace($1, $2, $3) || substr($3, 1, 0))", /* with an empty part, it would miss a NULL $3 */
    .reverse = NULL,
    .codepoint = "unicode($1)",
    .upper = "upper($1)",
    .lower = "lower($1)",
    .findstring = "(instr($1, $2) * ($2 <> ''))",
    .md5 = NULL,
    .sha256 = NULL,
    .lpad = "(substr(replace(hex(zeroblob($2)), '00', $3), 1, max($2 - length($1), 0)) || substr($1, 1, $2))",
    .rpad = "substr($1 || replace(hex(zeroblob($2)), '00', $3), 1, $2)",
    .bool_min = "min($1)",
    .bool_max = "max($1)",
    .sum = "sum($1)",
    .date_parts = date_parts,
    .seconds = "(unixepoch(substr($1, 1, 19)) + 62135683200)",
    .add_seconds = "(datetime(substr($2, 1, 19), ($1 * $3) || ' seconds') || substr($2, 20))",
    .add_months = NULL,
    .cut_to_second = "substr($1, 1, 19)",
    .cut_to_millisecond = "(substr($1, 1, 19) || rtrim(substr($1, 20, 4), '0.'))",
    .is_overflow = "typeof($1) = 'real'",
    .is_wrong_codepoint = "$0 = 65533 AND substr($1, 1, 1) <> char(65533)", /* U+FFFE and U+FFFF give U+FFFD */
    .is_outside_years = "$1 < '0001' OR ($1 IS NULL AND $2 IS NOT NULL AND $3 IS NOT NULL)",
    .has_odd_character = NULL,
    .is_not_ascii = "length($1) <> length(CAST($1 AS BLOB))",
    .is_minus_zero = "$1 = 0 AND atan2($1, -1) < 0",
});

/* ---- Tables */

/* A decimal is stored as a float, or as text if its type is too long for one. */
static const char *read_decimal(struct translation *translation, const char *stored, const struct weir_field *field)
{
    struct weir_type type = field->type;
    const char *unit =
        sql_literal(translation, TYPE_OF(WEIR_INT), &(struct value){.integer = power_of_ten(type.scale)});
    const char *digits = SQL_FILL(translation, "CAST(round($1 * $2) AS INTEGER)", stored, unit);
    const char *is_odd = SQL_FILL(translation, "typeof($1) IN ('text', 'blob') OR $2 / $3.0 <> $1 OR abs($2) >= 1e15",
                                  stored, digits, unit);
    if (type.precision > FLOAT_DIGITS) {
        const char *text_digits = SQL_FILL(translation, "CAST(replace($1, '.', '') AS INTEGER)", stored);
        is_odd = SQL_FILL(translation, "iif(typeof($1) = 'text', $2 <> $1, $3)", stored,
                          sql_exported(translation, text_digits, type, false), is_odd);
        digits = SQL_FILL(translation, "iif(typeof($1) = 'text', $2, $3)", stored, text_digits, digits);
    }
    guard_stored(translation, is_odd, field);
    return sql_fitted(translation, NULL, (struct sql_value){digits, type, field->name}, type);
}

/* Any SQLite column may hold any value. */
static const char *read_value(struct translation *translation, const char *stored, const struct weir_field *field,
                              const struct sql_stored_column *column)
{
    (void)column;
    static const char *const is_other_type[WEIR_KIND_COUNT] = {
        [WEIR_TEXT] = "typeof($1) NOT IN ('text', 'null') OR instr(CAST($1 AS BLOB), x'00')",
        [WEIR_INT] = "typeof($1) NOT IN ('integer', 'null')",
        [WEIR_FLOAT] = "typeof($1) NOT IN ('real', 'null') AND NOT (typeof($1) = 'integer' AND abs($1) < 1e15)",
        [WEIR_BOOL] = "typeof($1) NOT IN ('integer', 'null') OR $1 NOT IN (0, 1)",
        [WEIR_BYTES] = "typeof($1) NOT IN ('blob', 'null')",
    };
    enum weir_kind kind = field->type.kind;
    if (kind == WEIR_DECIMAL)
        return read_decimal(translation, stored, field);
    guard_stored(
        translation,
        SQL_FILL(translation, is_other_type[kind] ? is_other_type[kind] : "typeof($1) NOT IN ('text', 'null')", stored),
        field);
    if (!is_other_type[kind])
        sql_convert(translation, NULL, (struct sql_value){stored, TYPE_OF(WEIR_TEXT), field->name}, field->type);
    /* SQLite does not look whether text is UTF-8. On weir's own connections, weir_key gives NULL for any other. */
    if (kind == WEIR_TEXT && has_engine(translation))
        guard_stored(translation,
                     sql_format(translation, "%s GLOB '*[^ -~]*' AND weir_key(%s, %d, 0, 0, 0, 0) IS NULL", stored,
                                stored, WEIR_TEXT),
                     field);
    /* A cast sheds the column's affinity, by which a date would be compared with the text 2026 as with a number. */
    if (kind == WEIR_INT || kind == WEIR_BOOL)
        return stored;
    return sql_collated(translation, sql_cast(translation, stored, field->type),
                        is_other_type[kind] ? field->type : TYPE_OF(WEIR_TEXT));
}

static bool stores_unchanged(const struct sql_stored_column *column, struct weir_type type)
{
    if (type.kind == WEIR_DECIMAL)
        return type.scale == column->type.scale && column->prefers_numbers == (type.precision <= FLOAT_DIGITS);
    return type.kind != WEIR_TEXT || !column->prefers_numbers;
}

static const char *script_start(bool checks_foreign_keys)
{
    return checks_foreign_keys ? ".bail on\nPRAGMA foreign_keys = ON;\nBEGIN;\nPRAGMA defer_foreign_keys = ON;\n"
                               : ".bail on\nBEGIN;\n";
}

static const struct sql_tables tables = EVERY_TABLES_MEMBER({
    .syntax = &sqlite_syntax,
    .column_type = sqlite_type_name,
    .key_types = NULL,
    .read_value = read_value,
    .stores_unchanged = stores_unchanged,
    .subquery_obstacle = NULL,
    .row_number = "row_number() OVER ()",
    .keep_row_order = " LIMIT -1 OFFSET 0",
    .insert_options = "",
    .create_table = "CREATE TABLE IF NOT EXISTS $1 ($2)",
    .temporary_prefix = NULL,
    .encoding = "PRAGMA encoding",
    .utf8 = "UTF-8",
    .row_key = NULL,
    .null_row_key = NULL,
    .view_definitions = "WITH RECURSIVE texts(sql) AS (SELECT $1 UNION SELECT v.sql FROM texts, (SELECT * FROM "
                        "sqlite_master UNION ALL SELECT * FROM sqlite_temp_master) AS v WHERE v.type = 'view' AND "
                        "instr(lower(texts.sql), lower(v.name))) SELECT sql FROM texts WHERE sql <> $1",
    .volatile_functions = NULL,
    .varying_words = "",
    .script_start = script_start,
    .script_end = "COMMIT;\n",
    .check_end = ";",
});

const struct sql_dialect sqlite_dialect = EVERY_DIALECT_MEMBER({
    .name = "sqlite",
    .alias = NULL,
    .title = "SQLite",
    .quirks = &quirks,
    .functions = &functions,
    .tables = &tables,
    .quote = "\"",
    .escaped_characters = "",
    .escape = "' || char($1) || '",
    .string = "'$1'",
    .escaped_string = "('$1')",
    .type_names = type_names,
    .text_cast = NULL,
    .null = "NULL",
    .constant = constant,
    .truth = "$1",
    .is_true = "$1",
    .collated = "$1 COLLATE BINARY",
    .uncollated = "$1",
    .ascending = "",
    .descending = " DESC",
    .any_order = "",
    .inner_join = "CROSS JOIN",
    .keys_equal = "+l.$1 = r.$2", /* the + lets it use its index whatever the affinity */
    .keys_not_distinct = "+l.$1 IS r.$2",
    .fence = NULL,
    .raise = "json_extract('{}', $1)", /* its error quotes the bad path */
    .bool_to_text = "CASE $1 WHEN 1 THEN 'true' WHEN 0 THEN 'false' END",
    .date_to_text = "$1",
    .time_to_text = "$1",
    .timestamp_to_text = "$1",
    .date_to_timestamp = "($1 || ' 00:00:00')",
    .timestamp_to_date = "substr($1, 1, 10)",
    .timestamp_to_time = "substr($1, 12)",
    .decimal_to_text = decimal_to_text,
    .from_text = from_text,
    .quotient = quotient,
});
