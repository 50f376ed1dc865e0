/* Spark has no type for a time of day, so one travels as text in weir's written form, which sorts as times do. */
#include "sql/translation.h"

#include "data/values/decimal.h"

static const struct sql_quirks quirks = {
    .rounded_scale = 6,
    .maps_unicode_case = true,
    .is_distributed = true,
    .unsafe_in_name = ";'\"`\\$-/", /* spark-sql cuts its script into statements with no regard for backticks */
};

/* ---- Types and values */

static const char *const type_names[] = EVERY_KIND({
    [WEIR_TEXT] = "STRING",
    [WEIR_INT] = "BIGINT",
    [WEIR_DECIMAL] = "DECIMAL",
    [WEIR_FLOAT] = "DOUBLE",
    [WEIR_BOOL] = "BOOLEAN",
    [WEIR_DATE] = "DATE",
    [WEIR_TIME] = "STRING",
    [WEIR_TIMESTAMP] = "TIMESTAMP_NTZ",
    [WEIR_BYTES] = "BINARY",
});

static const char *constant(struct translation *translation, struct weir_type type, const struct value *value,
                            const char *written)
{
    if (type.kind == WEIR_INT)
        return sql_numeral(translation, SQL_FILL(translation, "$1L", written));
    return sql_standard_constant(translation, type, value, written);
}

/* With more digits after the point, a small one would get an exponent. */
static const char *decimal_to_text(struct translation *translation, struct sql_value value)
{
    return value.type.scale > quirks.rounded_scale ? NULL : sql_cast_decimal_to_text(translation, value);
}

static const char *from_text(struct translation *translation, const char *reached, struct sql_value text,
                             struct weir_type to)
{
    return sql_cast_plain_text(translation, reached, text, to, "NOT $1 RLIKE '\\\\A($2)\\\\z'");
}

/* With a dividend of 38 digits, the quotient has the dividend's scale less the divisor's. */
static const char *quotient(struct translation *translation, struct sql_value dividend, struct sql_value divisor,
                            struct weir_type to)
{
    if (to.scale < quirks.rounded_scale || to.scale + divisor.type.scale > WEIR_MAX_PRECISION)
        return sql_refuse(translation, "Spark cannot divide at a scale of %u", to.scale);
    struct weir_type wide = DECIMAL_TYPE(WEIR_MAX_PRECISION, to.scale + divisor.type.scale);
    return SQL_FILL(translation, "($1 / $2)", sql_cast(translation, dividend.sql, wide), divisor.sql);
}

/* ---- Functions */

static const char *const date_parts[] = EVERY_DATE_PART({
    [PART_YEAR] = "year($1)",
    [PART_QUARTER] = "quarter($1)",
    [PART_MONTH] = "month($1)",
    [PART_DAY_OF_YEAR] = "dayofyear($1)",
    [PART_DAY] = "day($1)",
    [PART_WEEK] = "(dayofyear($1) - dayofweek($1) + 13) div 7",
    [PART_WEEKDAY] = "dayofweek($1)",
    [PART_HOUR] = "hour($1)",
    [PART_MINUTE] = "minute($1)",
    [PART_SECOND] = "second($1)",
    [PART_MILLISECOND] = "(extract(SECOND FROM $1) * 1000 div 1) % 1000",
});

static const struct sql_functions functions = EVERY_FUNCTION({
    .int_divide = "div",
    .concatenate = " || ",
    .count = "count",
    .abs = "abs($1)",
    .sign = "CAST(sign($1) AS BIGINT)",
    .ceiling = "ceil($1)",
    .floor = "floor($1)",
    .bit_xor = "($1 ^ $2)",
    .hex = "hex($1)",
    .len = "CAST(length($1) AS BIGINT)",
    .left = "substr($1, 1, $2)",
    .right = "substr($1, - $2, $2)",
    .substring = "substr($1, $2, $3)",
    .replace = "replace($1, $2, $3)",
    .reverse = "reverse($1)",
    .codepoint = "CAST(ascii(nullif($1, '')) AS BIGINT)",
    /* Spark maps some characters to two, or by their neighbours; so each is taken alone, and kept if it grows. */
    .upper = "array_join(transform(split($1, ''), `weir#c` -> if(length(upper(`weir#c`)) = 1, upper(`weir#c`), "
             "`weir#c`)), '')",
    .lower = "lower(translate($1, '\u0130\u03A3', 'i\u03C3'))",
    .findstring = "CAST(instr($1, $2) * sign(length($2)) AS BIGINT)",
    .md5 = "md5($1)",
    .sha256 = "sha2($1, 256)",
    .lpad = "lpad($1, $2, $3)",
    .rpad = "rpad($1, $2, $3)",
    .bool_min = "min($1)",
    .bool_max = "max($1)",
    .sum = "sum(CAST($1 AS $2))",
    .date_parts = date_parts,
    .seconds = "(timestampdiff(SECOND, TIMESTAMP_NTZ '0001-01-01 00:00:00', $1) + 86400)",
    .add_seconds = "timestampadd(SECOND, ($1 * $3) % 86400, timestampadd(DAY, ($1 * $3) div 86400, $2))",
    .add_months = "timestampadd(MONTH, $1 * $3, $2)",
    .cut_to_second = "CAST(date_trunc('second', $1) AS TIMESTAMP_NTZ)",
    .cut_to_millisecond = "CAST(date_trunc('millisecond', $1) AS TIMESTAMP_NTZ)",
    .is_overflow = NULL,
    .is_wrong_codepoint = NULL,
    .is_outside_years = "year($1) NOT BETWEEN 1 AND 9999",
    .has_odd_character = NULL,
    .is_not_ascii = "length($1) <> octet_length($1)",
    .is_minus_zero = NULL, /* asked only where the engine can take over */
});

const struct sql_dialect spark_dialect = EVERY_DIALECT_MEMBER({
    .name = "spark",
    .alias = NULL,
    .title = "Spark",
    .quirks = &quirks,
    .functions = &functions,
    .tables = NULL,
    .quote = "`",
    .escaped_characters = "\\';$",
    .escape = "\\u$2",
    .string = "'$1'",
    .escaped_string = "'$1'",
    .type_names = type_names,
    .text_cast = NULL,
    .null = NULL,
    .constant = constant,
    .truth = "$1",
    .is_true = "$1",
    .collated = "$1",
    .uncollated = "$1",
    .ascending = "",
    .descending = " DESC",
    .any_order = "",
    .inner_join = "JOIN",
    .keys_equal = "l.$1 = r.$2",
    .keys_not_distinct = "l.$1 <=> r.$2",
    .fence = NULL,
    .raise = "CAST(raise_error($1) AS INT)",
    .bool_to_text = "CAST($1 AS STRING)",
    .date_to_text = "CAST($1 AS STRING)",
    .time_to_text = "$1",
    .timestamp_to_text = "CAST($1 AS STRING)",
    .date_to_timestamp = "CAST($1 AS TIMESTAMP_NTZ)",
    .timestamp_to_date = "CAST($1 AS DATE)",
    .timestamp_to_time = "substr(CAST($1 AS STRING), 12)",
    .decimal_to_text = decimal_to_text,
    .from_text = from_text,
    .quotient = quotient,
});
