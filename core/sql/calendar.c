/* DATEPART, DATEADD and DATEDIFF as SQL. */
#include "sql/translation.h"

/* Each gives a whole number, of the timestamp $1. SQLite's own functions would round a fraction of a second. */
static const char *const part_forms[][WEIR_SQL_DIALECT_COUNT] = {
    [PART_YEAR] = {"substr($1, 1, 4)", "extract(year FROM $1)", "year($1)"},
    [PART_QUARTER] = {"(substr($1, 6, 2) + 2) / 3", "extract(quarter FROM $1)", "quarter($1)"},
    [PART_MONTH] = {"substr($1, 6, 2)", "extract(month FROM $1)", "month($1)"},
    [PART_DAY_OF_YEAR] = {"strftime('%j', substr($1, 1, 10))", "extract(doy FROM $1)", "dayofyear($1)"},
    [PART_DAY] = {"substr($1, 9, 2)", "extract(day FROM $1)", "day($1)"},
    [PART_WEEK] = {"(strftime('%j', substr($1, 1, 10)) - strftime('%w', substr($1, 1, 10)) + 12) / 7",
                   "floor((extract(doy FROM $1) - extract(dow FROM $1) + 12) / 7)",
                   "(dayofyear($1) - dayofweek($1) + 13) div 7"},
    [PART_WEEKDAY] = {"strftime('%w', substr($1, 1, 10)) + 1", "extract(dow FROM $1) + 1", "dayofweek($1)"},
    [PART_HOUR] = {"substr($1, 12, 2)", "extract(hour FROM $1)", "hour($1)"},
    [PART_MINUTE] = {"substr($1, 15, 2)", "extract(minute FROM $1)", "minute($1)"},
    [PART_SECOND] = {"substr($1, 18, 2)", "floor(extract(second FROM $1))", "second($1)"},
    [PART_MILLISECOND] = {"substr(substr($1, 21) || '000', 1, 3)", "floor(extract(milliseconds FROM $1)) % 1000",
                          "(extract(SECOND FROM $1) * 1000 div 1) % 1000"},
};

static const char *part_of(struct translation *translation, enum date_part part, const char *datetime)
{
    return sql_cast(translation, SQL_FILL(translation, part_forms[part][translation->dialect], datetime),
                    TYPE_OF(WEIR_INT));
}

/* Numbers each unit of time, as the engine does: from the Sunday before the calendar begins. */
static const char *unit_number(struct translation *translation, enum date_part part, const char *datetime)
{
    int64_t seconds = date_part_ticks(part) / TICKS_PER_SECOND;
    const char *count;
    if (seconds)
        count = SQL_FILL(translation,
                         sql_pick(translation, "(unixepoch(substr($1, 1, 19)) + 62135683200)",
                                  "(CAST(floor(extract(epoch FROM $1)) AS bigint) + 62135683200)",
                                  "(timestampdiff(SECOND, TIMESTAMP_NTZ '0001-01-01 00:00:00', $1) + 86400)"),
                         datetime);
    else
        count = SQL_FILL(translation, "($1 * 12 + $2 - 1)", part_of(translation, PART_YEAR, datetime),
                         part_of(translation, PART_MONTH, datetime));
    return SQL_FILL(translation, sql_pick(translation, "$1 / $2", "$1 / $2", "$1 div $2"), count,
                    sql_format(translation, "%lld", (long long)(seconds ? seconds : date_part_months(part))));
}

static const char *later_datetime(struct translation *translation, const char *reached, enum date_part part,
                                  const char *const *arguments, const char *label)
{
    int64_t seconds = date_part_ticks(part) / TICKS_PER_SECOND;
    const char *unit = sql_format(translation, "%lld", (long long)(seconds ? seconds : date_part_months(part)));
    const char *form =
        seconds ? sql_pick(translation, "(datetime(substr($2, 1, 19), ($1 * $3) || ' seconds') || substr($2, 20))",
                           "($2 + make_interval(days => CAST($1 * CAST($3 AS bigint) / 86400 AS int), secs => $1 * "
                           "CAST($3 AS bigint) % 86400))",
                           "timestampadd(SECOND, ($1 * $3) % 86400, timestampadd(DAY, ($1 * $3) div 86400, $2))")
                : sql_pick(translation, NULL, "($2 + make_interval(months => CAST($1 * $3 AS int)))",
                           "timestampadd(MONTH, $1 * $3, $2)");
    if (!form)
        return sql_refuse(translation, "SQLite does not stop at a month's last day, as %s does", label);
    const char *result = SQL_FILL(translation, form, arguments[1], arguments[2], unit);
    const char *doubt =
        sql_pick(translation, "$1 < '0001' OR ($1 IS NULL AND $2 IS NOT NULL AND $3 IS NOT NULL)",
                 "$1 NOT BETWEEN '0001-01-01' AND '9999-12-31 23:59:59.999999'", "year($1) NOT BETWEEN 1 AND 9999");
    probe_doubt(translation, reached, SQL_FILL(translation, doubt, result, arguments[1], arguments[2]),
                sql_format(translation, "%s: a result is outside the years 1 to 9999", label));
    return result;
}

const char *sql_cut_seconds(struct translation *translation, struct sql_value datetime, int64_t ticks)
{
    bool is_whole = ticks == TICKS_PER_SECOND;
    if (datetime.type.kind != WEIR_TIMESTAMP || (!is_whole && ticks != date_part_ticks(PART_MILLISECOND)))
        return sql_refuse(translation, "%s has no exact match in this SQL", datetime.label);
    const char *form =
        sql_pick(translation, is_whole ? "substr($1, 1, 19)" : "(substr($1, 1, 19) || rtrim(substr($1, 20, 4), '0.'))",
                 "date_trunc('$2', $1)", "CAST(date_trunc('$2', $1) AS TIMESTAMP_NTZ)");
    return SQL_FILL(translation, form, datetime.sql, is_whole ? "second" : "millisecond");
}

const char *sql_date_function(struct translation *translation, const char *reached, const struct expr *expr,
                              const char *const *arguments, const char *label)
{
    bool takes_part = expr->op == OP_DATEPART;
    if (expr->arguments[0]->type.kind == WEIR_TIME || (expr->part == PART_MILLISECOND && !takes_part))
        return sql_refuse(translation, "%s has no exact match in this SQL", label);
    if (takes_part)
        return part_of(translation, expr->part, arguments[1]);
    if (expr->op == OP_DATEADD)
        return later_datetime(translation, reached, expr->part, arguments, label);
    return SQL_FILL(translation, "($2 - $1)", unit_number(translation, expr->part, arguments[1]),
                    unit_number(translation, expr->part, arguments[2]));
}
