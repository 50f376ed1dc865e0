#include "sql/translation.h"

const struct sql_syntax postgres_syntax = {.dollar_quotes = true, .nested_comments = true};

static const struct sql_quirks quirks = {.has_32_bit_ints = true,
                                         .reorders_logic = true,
                                         .raises_float_overflow = true,
                                         .lacks_min_of_bytes = true,
                                         .freezes_clock = true,
                                         .max_name_bytes = 63};

/* ---- Types and values */

static const char *const type_names[] = EVERY_KIND({
    [WEIR_TEXT] = "text",
    [WEIR_INT] = "bigint",
    [WEIR_DECIMAL] = "numeric",
    [WEIR_FLOAT] = "double precision",
    [WEIR_BOOL] = "boolean",
    [WEIR_DATE] = "date",
    [WEIR_TIME] = "time",
    [WEIR_TIMESTAMP] = "timestamp",
    [WEIR_BYTES] = "bytea",
});

static const char *constant(struct translation *translation, struct weir_type type, const struct value *value,
                            const char *written)
{
    if (type.kind == WEIR_BYTES)
        return SQL_FILL(translation, "decode('$1', 'hex')", written);
    if (type.kind == WEIR_INT || (type.kind == WEIR_DECIMAL && type.scale))
        return sql_numeral(translation, written);
    return sql_standard_constant(translation, type, value, written);
}

static const char *from_text(struct translation *translation, const char *reached, struct sql_value text,
                             struct weir_type to)
{
    return sql_cast_plain_text(translation, reached, text, to, "$1 COLLATE \"C\" !~ '^($2)$'");
}

/* Its own division rounds at a scale of its choosing, and rounding again could differ. div is exact. */
static const char *quotient(struct translation *translation, struct sql_value dividend, struct sql_value divisor,
                            struct weir_type to)
{
    return SQL_FILL(translation, "(div(2e$3 * $1 + sign(1e0 * $1) * abs(1e0 * $2), 2e0 * $2) * 1e-$3)", dividend.sql,
                    divisor.sql, sql_format(translation, "%u", to.scale));
}

/* ---- Functions */

static const char *const date_parts[] = EVERY_DATE_PART({
    [PART_YEAR] = "extract(year FROM $1)",
    [PART_QUARTER] = "extract(quarter FROM $1)",
    [PART_MONTH] = "extract(month FROM $1)",
    [PART_DAY_OF_YEAR] = "extract(doy FROM $1)",
    [PART_DAY] = "extract(day FROM $1)",
    [PART_WEEK] = "floor((extract(doy FROM $1) - extract(dow FROM $1) + 12) / 7)",
    [PART_WEEKDAY] = "extract(dow FROM $1) + 1",
    [PART_HOUR] = "extract(hour FROM $1)",
    [PART_MINUTE] = "extract(minute FROM $1)",
    [PART_SECOND] = "floor(extract(second FROM $1))",
    [PART_MILLISECOND] = "floor(extract(milliseconds FROM $1)) % 1000",
});

static const struct sql_functions functions = EVERY_FUNCTION({
    .int_divide = "/",
    .concatenate = " || ",
    .count = "count",
    .abs = "abs($1)",
    .sign = "CAST(sign($1) AS bigint)",
    .ceiling = "ceil($1)",
    .floor = "floor($1)",
    .bit_xor = "($1 # $2)",
    .hex = "upper(to_hex($1))",
    .len = "CAST(length($1) AS bigint)",
    .left = "left($1, CAST($2 AS int))",
    .right = "right($1, CAST($2 AS int))",
    .substring = "substr($1, CAST($2 AS int), CAST($3 AS int))",
    .replace = "replace($1, $2, $3)",
    .reverse = "reverse($1)",
    .codepoint = "CAST(ascii(nullif($1, '')) AS bigint)",
    .upper = "upper($1 COLLATE \"C\")",
    .lower = "lower($1 COLLATE \"C\")",
    .findstring = "CAST(strpos($1, $2) * sign(length($2)) AS bigint)",
    .md5 = "md5($1)",
    .sha256 = "encode(sha256(convert_to($1, 'UTF8')), 'hex')",
    .lpad = "lpad($1, CAST($2 AS int), $3)",
    .rpad = "rpad($1, CAST($2 AS int), $3)",
    .bool_min = "bool_and($1)",
    .bool_max = "bool_or($1)",
    .sum = "sum($1)",
    .date_parts = date_parts,
    .seconds = "(CAST(floor(extract(epoch FROM $1)) AS bigint) + 62135683200)",
    .add_seconds = "($2 + make_interval(days => CAST($1 * CAST($3 AS bigint) / 86400 AS int), secs => $1 * "
                   "CAST($3 AS bigint) % 86400))",
    .add_months = "($2 + make_interval(months => CAST($1 * $3 AS int)))",
    .cut_to_second = "date_trunc('second', $1)",
    .cut_to_millisecond = "date_trunc('millisecond', $1)",
    .is_overflow = NULL,
    .is_wrong_codepoint = NULL,
    .is_outside_years = "$1 NOT BETWEEN '0001-01-01' AND '9999-12-31 23:59:59.999999'",
    .has_odd_character = NULL,
    .is_not_ascii = "$1 COLLATE \"C\" ~ '[^[:ascii:]]'",
    .is_minus_zero = "$1 = 0 AND CAST($1 AS text) = '-0'",
});

/* ---- Tables */

static bool is_plain_text(const struct sql_stored_column *column)
{
    enum { TEXT_OID = 25, VARCHAR_OID = 1043 };
    return column->native == TEXT_OID || column->native == VARCHAR_OID;
}

/* A column that is not known is taken to have the declared type. */
static const char *read_value(struct translation *translation, const char *stored, const struct weir_field *field,
                              const struct sql_stored_column *column)
{
    static const char *const is_out_of_range[WEIR_KIND_COUNT] = {
        [WEIR_DECIMAL] = "$1 = 'NaN'",
        [WEIR_DATE] = "$1 NOT BETWEEN '0001-01-01' AND '9999-12-31'",
        [WEIR_TIME] = "$1 = '24:00:00'",
        [WEIR_TIMESTAMP] = "$1 NOT BETWEEN '0001-01-01' AND '9999-12-31 23:59:59.999999'",
    };
    struct weir_type type = field->type, native = column ? column->type : type;
    if (native.kind == WEIR_TEXT || type.kind == WEIR_TEXT) {
        /* concat gives a value as the server would send it, where a cast may not. */
        const char *form =
            column && is_plain_text(column) ? "CAST($1 AS text)" : "CASE WHEN num_nulls($1) = 0 THEN concat($1) END";
        struct sql_value text = {sql_collated(translation, SQL_FILL(translation, form, stored), TYPE_OF(WEIR_TEXT)),
                                 TYPE_OF(WEIR_TEXT), field->name};
        return sql_convert(translation, NULL, text, type);
    }
    if (!weir_types_equal(native, type) || (column && column->single_precision))
        return sql_convert(
            translation, NULL,
            (struct sql_value){sql_cast(translation, stored, TYPE_OF(WEIR_TEXT)), TYPE_OF(WEIR_TEXT), field->name},
            type);
    const char *value = sql_cast(translation, stored, type);
    if (is_out_of_range[type.kind])
        guard_stored(translation, SQL_FILL(translation, is_out_of_range[type.kind], value), field);
    return value;
}

static bool stores_unchanged(const struct sql_stored_column *column, struct weir_type type)
{
    return type.kind != WEIR_TEXT || is_plain_text(column);
}

static const char *script_start(bool checks_foreign_keys)
{
    (void)checks_foreign_keys;
    return "\\set ON_ERROR_STOP on\n\\encoding UTF8\nBEGIN ISOLATION LEVEL SERIALIZABLE;\n"
           "SET LOCAL TIME ZONE 'UTC';\nSET LOCAL DateStyle = ISO;\nSET LOCAL standard_conforming_strings = on;\n";
}

#define TEXT_AND_VIEWS                                                                                                 \
    "WITH RECURSIVE texts(sql) AS (SELECT CAST($1 AS text) UNION SELECT pg_get_viewdef(v.oid) FROM texts, pg_class "   \
    "AS v WHERE v.relkind = 'v' AND strpos(lower(texts.sql), lower(v.relname)) > 0) "

static const struct sql_tables tables = EVERY_TABLES_MEMBER({
    .syntax = &postgres_syntax,
    .column_type = NULL,
    .key_types = NULL,
    .read_value = read_value,
    .stores_unchanged = stores_unchanged,
    .subquery_obstacle = NULL,
    /* Counting whole rows keeps it from reading an index that has just the columns which are needed. */
    .row_number = "count(t.*) OVER (ROWS UNBOUNDED PRECEDING)",
    .keep_row_order = "",
    .insert_options = " OVERRIDING SYSTEM VALUE", /* COPY, too, stores what it is given for an identity column */
    .create_table = "CREATE TABLE IF NOT EXISTS $1 ($2)",
    .temporary_prefix = NULL,
    .encoding = "SHOW server_encoding",
    .utf8 = "UTF8",
    .row_key = "SELECT 'ctid', 0 FROM pg_class WHERE oid = to_regclass($1) AND relkind IN ('r', 'm') AND NOT "
               "relhassubclass AND has_table_privilege(oid, 'SELECT')",
    .null_row_key = "CAST(NULL AS tid)",
    .view_definitions = TEXT_AND_VIEWS "SELECT sql FROM texts WHERE sql <> $1",
    .volatile_functions =
        TEXT_AND_VIEWS "SELECT proname FROM texts, regexp_matches(sql, '(\\w+)\"?\\s*[(]', 'g') AS called, "
                       "pg_proc WHERE provolatile = 'v' AND proname IN (called[1], lower(called[1]))",
    .varying_words = "",
    .script_start = script_start,
    .script_end = "COMMIT;\n",
    .check_end = " \\g /dev/null",
});

const struct sql_dialect postgres_dialect = EVERY_DIALECT_MEMBER({
    .name = "postgres",
    .alias = "postgresql",
    .title = "PostgreSQL",
    .quirks = &quirks,
    .functions = &functions,
    .tables = &tables,
    .quote = "\"",
    .escaped_characters = "\\",
    .escape = "\\u$2",
    .string = "'$1'",
    .escaped_string = "E'$1'",
    .type_names = type_names,
    .text_cast = NULL,
    .null = NULL,
    .constant = constant,
    .truth = "$1",
    .is_true = "$1",
    .collated = "$1 COLLATE \"C\"",
    .uncollated = "$1",
    .ascending = " NULLS FIRST",
    .descending = " DESC NULLS LAST",
    .any_order = "",
    .inner_join = "JOIN",
    .keys_equal = "l.$1 = r.$2",
    .keys_not_distinct = "ARRAY[l.$1] = ARRAY[r.$2]", /* it can hash arrays, whose NULLs are equal */
    .fence = "SELECT * FROM $1 OFFSET 0",
    .raise = "CAST($1 || left(CAST(random() AS text), 0) AS int)", /* a constant would fail as it is planned */
    .bool_to_text = "CAST($1 AS text)",
    .date_to_text = "to_char(CAST($1 AS timestamp), 'YYYY-MM-DD')",
    .time_to_text = "CAST($1 AS text)",
    .timestamp_to_text = "rtrim(rtrim(to_char($1, 'YYYY-MM-DD HH24:MI:SS.US'), '0'), '.')",
    .date_to_timestamp = "CAST($1 AS timestamp)",
    .timestamp_to_date = "CAST($1 AS date)",
    .timestamp_to_time = "CAST($1 AS time)",
    .decimal_to_text = sql_cast_decimal_to_text,
    .from_text = from_text,
    .quotient = quotient,
});
