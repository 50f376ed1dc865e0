/* DATEPART, DATEADD, DATEDIFF and DATETRUNC as SQL. */
#include "sql/translation.h"

static const char *part_of(struct translation *translation, enum date_part part, const char *datetime)
{
    return sql_cast(translation, SQL_FILL(translation, translation->dialect->functions->date_parts[part], datetime),
                    TYPE_OF(WEIR_INT));
}

/* The length of a part, in seconds or else in months. */
static const char *unit_length(struct translation *translation, enum date_part part)
{
    int64_t seconds = date_part_ticks(part) / TICKS_PER_SECOND;
    return sql_format(translation, "%lld", (long long)(seconds ? seconds : date_part_months(part)));
}

/* Numbers each unit of time, as the engine does: from the Sunday before the calendar begins. */
static const char *unit_number(struct translation *translation, enum date_part part, const char *datetime)
{
    const struct sql_functions *functions = translation->dialect->functions;
    const char *count = date_part_ticks(part)
                            ? SQL_FILL(translation, functions->seconds, datetime)
                            : SQL_FILL(translation, "($1 * 12 + $2 - 1)", part_of(translation, PART_YEAR, datetime),
                                       part_of(translation, PART_MONTH, datetime));
    return SQL_FILL(translation, "$1 $2 $3", count, functions->int_divide, unit_length(translation, part));
}

static const char *later_datetime(struct translation *translation, const char *reached, enum date_part part,
                                  const char *const *arguments, const char *label)
{
    const struct sql_functions *functions = translation->dialect->functions;
    const char *form = date_part_ticks(part) ? functions->add_seconds : functions->add_months;
    if (!form)
        return sql_refuse(translation, "%s does not stop at a month's last day, as %s does",
                          translation->dialect->title, label);
    const char *result = SQL_FILL(translation, form, arguments[1], arguments[2], unit_length(translation, part));
    guard_against(translation, reached,
                  SQL_FILL(translation, functions->is_outside_years, result, arguments[1], arguments[2]),
                  "%s: a result is outside the years 1 to 9999", label);
    return result;
}

const char *sql_cut_seconds(struct translation *translation, struct sql_value datetime, int64_t ticks)
{
    bool is_whole = ticks == TICKS_PER_SECOND;
    if (datetime.type.kind != WEIR_TIMESTAMP || (!is_whole && ticks != date_part_ticks(PART_MILLISECOND)))
        return sql_refuse(translation, "%s has no exact match in this SQL", datetime.label);
    const struct sql_functions *functions = translation->dialect->functions;
    return SQL_FILL(translation, is_whole ? functions->cut_to_second : functions->cut_to_millisecond, datetime.sql);
}

/* Goes back by the seconds since the part began. */
static const char *start_of_part(struct translation *translation, const char *reached, enum date_part part,
                                 const char *datetime, const char *label)
{
    const struct sql_functions *functions = translation->dialect->functions;
    if (part == PART_QUARTER)
        return sql_refuse(translation, "%s has no exact match in this SQL", label);
    bool is_fixed = date_part_ticks(part);
    const char *back = SQL_FILL(translation, "(0 - $1 % $2)", SQL_FILL(translation, functions->seconds, datetime),
                                unit_length(translation, is_fixed ? part : PART_DAY));
    if (!is_fixed)
        back = SQL_FILL(translation, "($1 - ($2 - 1) * 86400)", back,
                        part_of(translation, part == PART_YEAR ? PART_DAY_OF_YEAR : PART_DAY, datetime));
    const char *arguments[] = {NULL, back, SQL_FILL(translation, functions->cut_to_second, datetime)};
    return later_datetime(translation, reached, PART_SECOND, arguments, label);
}

const char *sql_date_function(struct translation *translation, const char *reached, const struct expr *expr,
                              const char *const *arguments, const char *label)
{
    bool takes_part = expr->op == OP_DATEPART;
    if (expr->arguments[0]->type.kind == WEIR_TIME || (expr->part == PART_MILLISECOND && !takes_part))
        return sql_refuse(translation, "%s has no exact match in this SQL", label);
    if (takes_part)
        return part_of(translation, expr->part, arguments[1]);
    if (expr->op == OP_DATETRUNC)
        return start_of_part(translation, reached, expr->part, arguments[1], label);
    if (expr->op == OP_DATEADD)
        return later_datetime(translation, reached, expr->part, arguments, label);
    return SQL_FILL(translation, "($2 - $1)", unit_number(translation, expr->part, arguments[1]),
                    unit_number(translation, expr->part, arguments[2]));
}
