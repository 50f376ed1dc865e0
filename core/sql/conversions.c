/* Values from one type to another, exact quotients, and keys. */
#include "sql/translation.h"

#include "data/values/decimal.h"

const char *sql_power_of_ten(struct translation *translation, unsigned zeros)
{
    if (zeros > NARROW_PRECISION)
        return sql_refuse(translation, "a decimal here needs more digits than %s's integers have",
                          translation->dialect->title);
    return zeros ? sql_format(translation, "1%0*d", (int)zeros, 0) : "1";
}

const char *sql_fitted(struct translation *translation, const char *reached, struct sql_value value,
                       struct weir_type to)
{
    const char *is_overflow = translation->dialect->functions->is_overflow;
    if (!is_overflow) {
        const char *cast = sql_cast(translation, value.sql, to);
        guard_value(translation, reached, cast);
        return cast;
    }
    const char *condition = SQL_FILL(translation, is_overflow, value.sql);
    if (to.kind == WEIR_DECIMAL && to.precision <= NARROW_PRECISION)
        condition = SQL_FILL(translation, "abs($1) >= $2 OR $3", value.sql, sql_power_of_ten(translation, to.precision),
                             condition);
    guard_against(translation, reached, condition, "%s: a number is too large", value.label);
    return value.sql;
}

const char *sql_scaled_up(struct translation *translation, const char *digits, unsigned places)
{
    return places ? SQL_FILL(translation, "($1 * $2)", digits, sql_power_of_ten(translation, places)) : digits;
}

const char *sql_quotient(struct translation *translation, const char *reached, struct sql_value dividend,
                         struct sql_value divisor, struct weir_type to)
{
    const char *quotient = translation->dialect->quotient(translation, dividend, divisor, to);
    return sql_fitted(translation, reached, (struct sql_value){quotient, to, dividend.label}, to);
}

static const char *between_exact(struct translation *translation, const char *reached, struct sql_value value,
                                 struct weir_type to)
{
    struct weir_type from = value.type;
    bool is_scaled = translation->dialect->quirks->scales_decimals;
    if (to.scale < from.scale && is_scaled)
        value.sql = SQL_FILL(translation, "(($1 + sign($1) * $2 / 2) / $2)", value.sql,
                             sql_power_of_ten(translation, from.scale - to.scale));
    else if (to.scale < from.scale)
        value.sql = SQL_FILL(translation, "round($1, $2)", value.sql, sql_format(translation, "%u", to.scale));
    else if (is_scaled)
        value.sql = sql_scaled_up(translation, value.sql, to.scale - from.scale);
    bool widens =
        to.kind == WEIR_DECIMAL && to.scale >= from.scale && digits_before_point(to) >= digits_before_point(from);
    if (!widens || (is_scaled && to.scale > from.scale && digits_before_point(from) + to.scale > NARROW_PRECISION))
        return sql_fitted(translation, reached, value, to);
    return is_scaled ? value.sql : sql_cast(translation, value.sql, to);
}

const char *sql_cast_decimal_to_text(struct translation *translation, struct sql_value value)
{
    return sql_cast(translation, sql_cast(translation, value.sql, value.type), TYPE_OF(WEIR_TEXT));
}

/* NULL if the dialect would write it otherwise. */
static const char *to_text(struct translation *translation, struct sql_value value)
{
    const struct sql_dialect *dialect = translation->dialect;
    const char *const forms[WEIR_KIND_COUNT] = {[WEIR_BOOL] = dialect->bool_to_text,
                                                [WEIR_DATE] = dialect->date_to_text,
                                                [WEIR_TIME] = dialect->time_to_text,
                                                [WEIR_TIMESTAMP] = dialect->timestamp_to_text};
    if (value.type.kind == WEIR_DECIMAL)
        return dialect->decimal_to_text(translation, value);
    if (value.type.kind == WEIR_INT)
        return sql_cast(translation, value.sql, TYPE_OF(WEIR_TEXT));
    return forms[value.type.kind] ? SQL_FILL(translation, forms[value.type.kind], value.sql) : NULL;
}

#define DATE_PATTERN "(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}"
#define CLOCK_PATTERN "([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"

/* The spellings that weir and SQL are sure to read alike. */
static const char *const plain_patterns[WEIR_KIND_COUNT] = {
    [WEIR_INT] = "-?[0-9]+",
    [WEIR_DECIMAL] = "-?[0-9]+",
    [WEIR_FLOAT] = "-?[0-9]{1,99}([.][0-9]{1,99})?([eE][-+]?[0-9]{1,2})?",
    [WEIR_BOOL] = "true|false|True|False|TRUE|FALSE|1|0",
    [WEIR_DATE] = DATE_PATTERN,
    [WEIR_TIME] = CLOCK_PATTERN "([.][0-9]{0,5}[1-9])?",
    [WEIR_TIMESTAMP] = DATE_PATTERN "([ T]" CLOCK_PATTERN "([.][0-9]{1,6})?)?",
};

void guard_spelling(struct translation *translation, const char *reached, const char *is_misspelt, const char *label,
                    struct weir_type type)
{
    guard_against(translation, reached, is_misspelt, "%s: some text is not a plainly written %s", label,
                  weir_type_label(type).text);
}

const char *sql_cast_plain_text(struct translation *translation, const char *reached, struct sql_value text,
                                struct weir_type to, const char *mismatch)
{
    const char *pattern = plain_patterns[to.kind];
    if (!pattern)
        return NULL;
    if (to.kind == WEIR_DECIMAL && to.scale)
        pattern = sql_format(translation, "%s([.][0-9]{1,%u})?", pattern, to.scale);
    guard_spelling(translation, reached, SQL_FILL(translation, mismatch, text.sql, pattern), text.label, to);
    return sql_fitted(translation, reached, text, to);
}

static const char *to_float(struct translation *translation, const char *reached, struct sql_value value)
{
    /* Only from text is it sure to find the nearest. */
    if (translation->dialect->quirks->is_strictly_typed && value.type.kind == WEIR_DECIMAL)
        value.sql = translation->dialect->decimal_to_text(translation, value);
    if (!translation->dialect->quirks->scales_decimals || !value.type.scale)
        return sql_cast(translation, value.sql, TYPE_OF(WEIR_FLOAT));
    if (value.type.precision > FLOAT_DIGITS)
        sql_fitted(translation, reached, value, DECIMAL_TYPE(FLOAT_DIGITS, 0));
    return SQL_FILL(translation, "($1 / $2.0)", value.sql, sql_power_of_ten(translation, value.type.scale));
}

static const char *between_datetimes(const struct sql_dialect *dialect, enum weir_kind from, enum weir_kind to)
{
    if (from == WEIR_DATE && to == WEIR_TIMESTAMP)
        return dialect->date_to_timestamp;
    if (from == WEIR_TIMESTAMP && to == WEIR_DATE)
        return dialect->timestamp_to_date;
    return from == WEIR_TIMESTAMP && to == WEIR_TIME ? dialect->timestamp_to_time : NULL;
}

const char *sql_convert(struct translation *translation, const char *reached, struct sql_value value,
                        struct weir_type to)
{
    struct weir_type from = value.type;
    if (weir_types_equal(from, to))
        return value.sql;
    const char *converted = NULL, *form = between_datetimes(translation->dialect, from.kind, to.kind);
    if (form) {
        converted = SQL_FILL(translation, form, value.sql);
    } else if (to.kind == WEIR_TEXT) {
        converted = to_text(translation, value);
    } else if (from.kind == WEIR_TEXT) {
        converted = translation->dialect->from_text(translation, reached, value, to);
    } else if (from.kind == WEIR_BOOL) {
        value.sql =
            SQL_FILL(translation, "CASE WHEN $1 THEN -1 WHEN NOT $1 THEN 0 END", sql_is_true(translation, value.sql));
        value.type = TYPE_OF(WEIR_INT);
        value.sql = sql_cast(translation, value.sql, value.type);
        converted = sql_convert(translation, reached, value, to);
    } else if (to.kind == WEIR_BOOL) {
        converted = sql_truth(translation, SQL_FILL(translation, "($1 <> 0)", value.sql));
    } else if (type_is_exact(from)) {
        converted =
            type_is_exact(to) ? between_exact(translation, reached, value, to) : to_float(translation, reached, value);
    }
    return converted ? converted
                     : sql_refuse(translation, "SQL does not convert %s to %s as weir does", weir_type_label(from).text,
                                  weir_type_label(to).text);
}

void guard_ascii(struct translation *translation, const char *reached, const char *text, const char *label)
{
    guard_against(translation, reached, SQL_FILL(translation, translation->dialect->functions->is_not_ascii, text),
                  "%s: some text is not ASCII, and SQL has other rules for its case", label);
}

void guard_characters(struct translation *translation, const char *reached, struct sql_value value)
{
    const char *is_odd = translation->dialect->functions->has_odd_character;
    if (is_odd && value.type.kind == WEIR_TEXT)
        guard_against(translation, reached, SQL_FILL(translation, is_odd, value.sql),
                      "%s: some text has a character that %s counts or orders otherwise", value.label,
                      translation->dialect->title);
}

void guard_minus_zero(struct translation *translation, const struct weir_schema *schema, size_t column)
{
    if (schema->fields[column].type.kind == WEIR_FLOAT && has_engine(translation))
        guard_against(translation, NULL,
                      SQL_FILL(translation, translation->dialect->functions->is_minus_zero,
                               sql_column(translation, schema, column)),
                      "%s: SQL does not tell -0 from 0", schema->fields[column].name);
}

void guard_extreme(struct translation *translation, const struct weir_schema *schema, size_t column)
{
    const struct weir_field *field = &schema->fields[column];
    guard_characters(translation, NULL,
                     (struct sql_value){sql_column(translation, schema, column), field->type, field->name});
    guard_minus_zero(translation, schema, column);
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
    guard_characters(translation, NULL, (struct sql_value){value, as, schema->fields[key->column].name});
    if (as.kind == WEIR_BYTES) /* which may be refused, and the order terms are written too late for that */
        return sql_collated(translation, value, as);
    if (as.kind == WEIR_TEXT && key->nopad)
        value = SQL_FILL(translation, "rtrim($1)", value);
    if (as.kind != WEIR_TEXT || !key->nocase)
        return value;
    guard_ascii(translation, NULL, value, schema->fields[key->column].name);
    return SQL_FILL(translation, translation->dialect->functions->lower, value);
}

const char *sql_exported(struct translation *translation, const char *value, struct weir_type type, bool is_stored)
{
    if (translation->dialect->quirks->is_strictly_typed && (type.kind == WEIR_DECIMAL || type.kind == WEIR_TEXT))
        return sql_cast(translation, value, type);
    if (!translation->dialect->quirks->scales_decimals || type.kind != WEIR_DECIMAL)
        return value;
    if (is_stored && type.precision <= FLOAT_DIGITS)
        return to_float(translation, NULL, (struct sql_value){value, type, ""});
    return translation->dialect->decimal_to_text(translation, (struct sql_value){value, type, ""});
}
