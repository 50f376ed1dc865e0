/* SQL Server 2012 and later. All text is an nvarchar(max) with a binary collation, so that none is cut and no two
 * collations clash. A failed conversion of text would roll the transaction back, so those go by TRY_CAST. */
#include "sql/translation.h"

#include "data/sql_text/sql_tokens.h"
#include "data/values/decimal.h"

#include <math.h>
#include <string.h>

static const struct sql_quirks quirks = {.rounded_scale = 6,
                                         .has_32_bit_ints = true,
                                         .reorders_logic = true,
                                         .raises_float_overflow = true,
                                         .pads_when_comparing = true,
                                         .is_strictly_typed = true,
                                         .max_case_depth = 10,
                                         .max_name_bytes = 128};

/* ---- Types and values */

static const char *const type_names[] = EVERY_KIND({
    [WEIR_TEXT] = "nvarchar(max)",
    [WEIR_INT] = "bigint",
    [WEIR_DECIMAL] = "numeric",
    [WEIR_FLOAT] = "float",
    [WEIR_BOOL] = "bit",
    [WEIR_DATE] = "date",
    [WEIR_TIME] = "time(7)",
    [WEIR_TIMESTAMP] = "datetime2(7)",
    [WEIR_BYTES] = "varbinary(max)",
});

#define AS_TEXT(value) "(CAST(" value " AS nvarchar(max))" TSQL_BINARY_COLLATION ")"
/* RTRIM takes only spaces. */
#define RTRIM(text, character) "replace(rtrim(replace(" text ", '" character "', ' ')), ' ', '" character "')"
#define CLOCK_AS_TEXT(whole, point)                                                                                    \
    "(left(" AS_TEXT("$1") ", " whole ") + " RTRIM(RTRIM("substring(" AS_TEXT("$1") ", " point ", 8)", "0"), ".") ")"

/* A bare numeral past 32 bits would be a decimal. */
static const char *constant(struct translation *translation, struct weir_type type, const struct value *value,
                            const char *written)
{
    if (type.kind == WEIR_BYTES)
        return SQL_FILL(translation, "CAST(0x$1 AS varbinary(max))", written);
    if (type.kind == WEIR_FLOAT && !isnormal(value->real) && strcmp(written, "0") != 0)
        return sql_refuse(translation, "SQL Server has no float %s", written);
    if (type.kind == WEIR_INT || type.kind == WEIR_BOOL)
        return sql_cast(translation, sql_format(translation, "%lld", (long long)value->integer), type);
    return sql_standard_constant(translation, type, value, written);
}

static const char *from_text(struct translation *translation, const char *reached, struct sql_value text,
                             struct weir_type to)
{
    if (!type_is_exact(to) && !type_def_of(to)->is_datetime)
        return NULL;
    const char *value =
        sql_cast(translation, SQL_FILL(translation, "TRY_CAST($1 AS $2)", text.sql, sql_type(translation, to)), to);
    const char *is_misspelt;
    if (type_is_exact(to)) {
        is_misspelt = SQL_FILL(
            translation,
            "$1 LIKE '%[^-0-9.]%' OR '-' + $1 LIKE '%-.%' OR $1 + '-' NOT LIKE '%[0-9]-' OR $1 LIKE '%.%$2'", text.sql,
            sql_format(translation, "%.*s", to.scale + 1, "_______________________________________"));
    } else {
        const char *again = sql_convert(translation, NULL, (struct sql_value){value, to, ""}, TYPE_OF(WEIR_TEXT));
        is_misspelt = SQL_FILL(translation, "$1 + '.' <> $2 + '.'", text.sql, again);
    }
    guard_spelling(translation, reached,
                   SQL_FILL(translation, "($1 IS NOT NULL AND $2 IS NULL) OR $3", text.sql, value, is_misspelt),
                   text.label, to);
    return value;
}

/* Past this, few numbers would leave room for the digits that are added. */
enum { MAX_SHIFT = 24 };

/* The number times a power of ten that makes it whole. */
static const char *digits_of(struct translation *translation, struct sql_value value, unsigned zeros)
{
    return sql_format(translation, "CAST(%s * CAST(1%.*s AS numeric(%u,0)) AS numeric(38,0))", value.sql, (int)zeros,
                      "00000000000000000000000000000000000000", zeros + 1);
}

/* Its own division stops at a scale of its choosing. One of whole numbers that leaves nothing over is exact. */
static const char *quotient(struct translation *translation, struct sql_value dividend, struct sql_value divisor,
                            struct weir_type to)
{
    unsigned scale = MAX(dividend.type.scale, divisor.type.scale);
    if (to.scale + scale > MAX_SHIFT)
        return sql_refuse(translation, "SQL Server cannot divide at a scale of %u", to.scale);
    const char *over = digits_of(translation, dividend, scale + to.scale),
               *under = digits_of(translation, divisor, scale);
    const char *raised = SQL_FILL(translation, "(2 * $1 + sign($1) * abs($2))", over, under);
    const char *whole = SQL_FILL(translation, "($1 - $1 % (2 * $2)) / (2 * $2)", raised, under);
    if (!to.scale)
        return whole;
    const char *unit = sql_literal(translation, DECIMAL_TYPE(to.scale, to.scale), &(struct value){.integer = 1});
    return SQL_FILL(translation, "$1 * $2",
                    sql_cast(translation, whole, DECIMAL_TYPE(WEIR_MAX_PRECISION - 1 - to.scale, 0)), unit);
}

/* ---- Functions */

/* From a Sunday. The server's own weekdays go by DATEFIRST. */
#define DAYS "(datediff(day, CAST('0001-01-01' AS date), CAST($1 AS date)) + 1)"

static const char *const date_parts[] = EVERY_DATE_PART({
    [PART_YEAR] = "datepart(year, $1)",
    [PART_QUARTER] = "datepart(quarter, $1)",
    [PART_MONTH] = "datepart(month, $1)",
    [PART_DAY_OF_YEAR] = "datepart(dayofyear, $1)",
    [PART_DAY] = "datepart(day, $1)",
    [PART_WEEK] = ("(datepart(dayofyear, $1) - " DAYS " % 7 + 12) / 7"),
    [PART_WEEKDAY] = (DAYS " % 7 + 1"),
    [PART_HOUR] = "datepart(hour, $1)",
    [PART_MINUTE] = "datepart(minute, $1)",
    [PART_SECOND] = "datepart(second, $1)",
    [PART_MILLISECOND] = "datepart(millisecond, $1)",
});

static const struct sql_functions functions = EVERY_FUNCTION({
    .int_divide = "/",
    .concatenate = " + ",
    .count = "count_big",
    .abs = "abs($1)",
    .sign = "CAST(sign($1) AS bigint)",
    .ceiling = "ceiling($1)",
    .floor = "floor($1)",
    .bit_xor = "($1 ^ $2)",
    .hex = NULL,
    .len = "(CAST(len($1 + N'.') AS bigint) - 1)", /* len leaves out trailing spaces */
    .left = "left($1, CAST($2 AS int))",
    .right = "right($1, CAST($2 AS int))",
    .substring = "substring($1, CAST($2 AS int), CAST($3 AS int))",
    .replace = "replace($1, $2, $3)",
    .reverse = "reverse($1)",
    .codepoint = "CAST(CASE WHEN datalength($1) > 0 THEN unicode($1) END AS bigint)",
    .upper = "upper($1)",
    .lower = "lower($1)",
    .findstring = "CAST(charindex($2, $1) * sign(datalength($2)) AS bigint)",
    .md5 = NULL, /* it would hash UTF-16 */
    .sha256 = NULL,
    .lpad = NULL,
    .rpad = NULL,
    .bool_min = "min(CAST($1 AS int))",
    .bool_max = "max(CAST($1 AS int))",
    .sum = "sum(CAST($1 AS $2))",
    .date_parts = date_parts,
    .seconds = "(CAST(" DAYS " AS bigint) * 86400 + datediff(second, CAST('00:00' AS time), CAST($1 AS time(7))))",
    .add_seconds = "dateadd(second, CAST($1 * $3 % 86400 AS int), dateadd(day, CAST($1 * $3 / 86400 AS int), $2))",
    .add_months = "dateadd(month, CAST($1 * $3 AS int), $2)",
    .cut_to_second = "CAST(left(CAST($1 AS varchar(27)), 19) AS datetime2(7))",
    .cut_to_millisecond = "CAST(left(CAST($1 AS varchar(27)), 23) AS datetime2(7))",
    .is_overflow = NULL,
    .is_wrong_codepoint = NULL,
    .is_outside_years = "datepart(year, $1) NOT BETWEEN 1 AND 9999",
    .is_not_ascii = "$1 LIKE N'%[^' + nchar(1) + N'-' + nchar(127) + N']%'",
    /* Surrogate pairs, and what sorts no higher than the end mark of `collated`. */
    .has_odd_character = "$1 LIKE N'%[^' + nchar(2) + N'-' + nchar(55295) + nchar(57344) + N'-' + nchar(65535) + N']%'",
    .is_minus_zero = "$1 = 0 AND CAST($1 AS varchar(30)) = '-0'",
});

/* ---- Tables */

static bool has_type(const struct sql_stored_column *column, const char *name)
{
    return strcmp(column->type_name, name) == 0;
}

/* A column that is not known is taken to have the declared type. */
static const char *read_value(struct translation *translation, const char *stored, const struct weir_field *field,
                              const struct sql_stored_column *column)
{
    struct weir_type type = field->type, native = column ? column->type : type;
    bool keeps_kind = native.kind == type.kind || native.kind == WEIR_TEXT || native.kind == WEIR_INT;
    if (column && (column->single_precision || has_type(column, "xml") || has_type(column, "sql_variant") ||
                   !type_def_of(native)->is_native || !keeps_kind))
        return sql_refuse(translation, "SQL Server would not read %s, a %s, as weir does", field->name,
                          column->type_name);
    if (column && has_type(column, "datetime")) /* or .003 would become .0033333 */
        stored = SQL_FILL(translation, "CAST($1 AS datetime2(3))", stored);
    struct sql_value value = {sql_cast(translation, stored, native), native, field->name};
    if (weir_types_equal(native, type))
        return value.sql;
    value.sql = sql_convert(translation, NULL, value, TYPE_OF(WEIR_TEXT));
    value.type = TYPE_OF(WEIR_TEXT);
    return sql_convert(translation, NULL, value, type);
}

static bool stores_unchanged(const struct sql_stored_column *column, struct weir_type type)
{
    if (type.kind == WEIR_TEXT || type.kind == WEIR_BYTES)
        return has_type(column, type.kind == WEIR_TEXT ? "nvarchar" : "varbinary");
    return column->tick_step <= 1;
}

static const char *subquery_obstacle(const char *query)
{
    if (sql_query_kind(&odbc_syntax, query) != QUERY_SELECT)
        return "its query is a script";
    struct scanner scanner = {&odbc_syntax, query, query};
    if (!IS_WORD(sql_peek(scanner), "SELECT"))
        return "T-SQL takes no WITH in a subquery; make it a view";
    long depth = 0;
    for (struct token token; (token = sql_next_token(&scanner)).kind != TOKEN_END;) {
        depth += (*token.start == '(') - (*token.start == ')');
        if (!depth && IS_WORD(token, "ORDER"))
            return "T-SQL keeps no order in a subquery; use order_by in place of ORDER BY";
        if (!depth && IS_WORD(token, "OPTION", "XML", "JSON") && *sql_peek(scanner).start != ',')
            return "T-SQL takes no OPTION or FOR in a subquery";
    }
    return NULL;
}

static const char *script_start(bool checks_foreign_keys)
{
    (void)checks_foreign_keys;
    return "SET QUOTED_IDENTIFIER ON;\nSET ANSI_NULLS, ANSI_WARNINGS, CONCAT_NULL_YIELDS_NULL, NOCOUNT, XACT_ABORT "
           "ON;\n" TSQL_HOLD_READS ";\nBEGIN TRY\nBEGIN TRANSACTION;\n";
}

static const char *const key_types[NATIVE_KIND_COUNT] = {
    [WEIR_TEXT] = (TSQL_TEXT_KEY_TYPE), [WEIR_BYTES] = TSQL_BYTES_KEY_TYPE};

static const struct sql_tables tables = EVERY_TABLES_MEMBER({
    .syntax = &odbc_syntax,
    .column_type = NULL,
    .key_types = key_types,
    .read_value = read_value,
    .stores_unchanged = stores_unchanged,
    .subquery_obstacle = subquery_obstacle,
    .row_number = "row_number() OVER (ORDER BY (SELECT NULL))",
    .keep_row_order = NULL,
    .insert_options = "",
    .create_table = "IF object_id($3) IS NULL CREATE TABLE $1 ($2)",
    .temporary_prefix = "#",
    .encoding = NULL,
    .utf8 = NULL,
    .row_key = "SELECT quotename(c.name, '\"'), k.is_descending_key FROM sys.indexes AS i "
               "JOIN sys.index_columns AS k ON k.object_id = i.object_id AND k.index_id = i.index_id "
               "JOIN sys.columns AS c ON c.object_id = k.object_id AND c.column_id = k.column_id "
               "WHERE i.object_id = object_id($1) AND parsename($1, 3) IS NULL AND i.type = 1 AND i.is_unique = 1 "
               "AND k.key_ordinal > 0 ORDER BY k.key_ordinal",
    .null_row_key = "NULL",
    .view_definitions = "WITH texts(id, depth, sql) AS (SELECT 0, 0, " AS_TEXT(
        "$1") " UNION ALL "
              "SELECT o.object_id, depth + 1, " AS_TEXT(
                  "object_definition(o.object_id)") " FROM texts, sys.objects AS o WHERE depth < 4 AND o.object_id <> "
                                                    "id AND o.type IN "
                                                    "('V', 'IF', 'TF', 'FN') AND charindex(lower(" AS_TEXT(
                                                        "o.name") "), lower(sql)) > 0) "
                                                                  "SELECT sql FROM texts WHERE depth > 0",
    .volatile_functions = NULL,
    .varying_words = " CRYPT_GEN_RANDOM GETDATE GETUTCDATE NEWID NOLOCK RAND READPAST READUNCOMMITTED SYSDATETIME "
                     "SYSDATETIMEOFFSET SYSUTCDATETIME ",
    .script_start = script_start,
    .script_end = "COMMIT;\nEND TRY\nBEGIN CATCH\nIF @@TRANCOUNT > 0 ROLLBACK;\nTHROW;\nEND CATCH\nGO\n",
    .check_end = ";",
});

const struct sql_dialect tsql_dialect = EVERY_DIALECT_MEMBER({
    .name = "tsql",
    .alias = "sqlserver",
    .title = "SQL Server",
    .quirks = &quirks,
    .functions = &functions,
    .tables = &tables,
    .quote = "\"",
    .escaped_characters = "$", /* sqlcmd fills in $(name) */
    .escape = "' + nchar($1) + N'",
    .string = "N'$1'",
    .escaped_string = "(CAST(N'' AS nvarchar(max)) + N'$1')",
    .type_names = type_names,
    .text_cast = AS_TEXT("$1"),
    .null = NULL,
    .constant = constant,
    .truth = "CAST(CASE WHEN $1 THEN 1 WHEN NOT $1 THEN 0 END AS bit)",
    .is_true = "($1 = 1)",
    .collated = "($1 + nchar(1))", /* with an end mark, the shorter side is not padded with spaces */
    .uncollated = "left($1, len($1) - 1)",
    .ascending = "",
    .descending = " DESC",
    .any_order = " ORDER BY (SELECT NULL)",
    .inner_join = "JOIN",
    .keys_equal = "l.$1 = r.$2",
    .keys_not_distinct = "(l.$1 = r.$2 OR (l.$1 IS NULL AND r.$2 IS NULL))",
    .fence = "SELECT TOP (9223372036854775807) * FROM $1",
    .raise = NULL,
    .bool_to_text = AS_TEXT("CASE $1 WHEN 1 THEN 'true' WHEN 0 THEN 'false' END"),
    .date_to_text = AS_TEXT("$1"),
    .time_to_text = CLOCK_AS_TEXT("8", "9"),
    .timestamp_to_text = CLOCK_AS_TEXT("19", "20"),
    .date_to_timestamp = "CAST($1 AS datetime2(7))",
    .timestamp_to_date = "CAST($1 AS date)",
    .timestamp_to_time = "CAST($1 AS time(7))",
    .decimal_to_text = sql_cast_decimal_to_text,
    .from_text = from_text,
    .quotient = quotient,
});
