/* The functions on the parts of a date. Their arguments are timestamps; a time counts as one on 1970-01-01. A
 * timestamptz goes by its own clock, except in DATEDIFF. Weeks begin on Sunday, and week 1 holds 1 January, as in SQL
 * Server's default. */
#include "data/expr/kernels.h"

#include "data/values/datetime_fields.h"

static const struct {
    const char *spellings[3];
    int64_t ticks; /* its length, if that is fixed */
} parts[] = {
    [PART_YEAR] = {{"year", "yy", "yyyy"}, 0},
    [PART_QUARTER] = {{"quarter", "qq", "q"}, 0},
    [PART_MONTH] = {{"month", "mm", "m"}, 0},
    [PART_DAY_OF_YEAR] = {{"dayofyear", "dy", "y"}, TICKS_PER_DAY},
    [PART_DAY] = {{"day", "dd", "d"}, TICKS_PER_DAY},
    [PART_WEEK] = {{"week", "wk", "ww"}, 7 * TICKS_PER_DAY},
    [PART_WEEKDAY] = {{"weekday", "dw", "w"}, TICKS_PER_DAY},
    [PART_HOUR] = {{"hour", "hh"}, 3600 * TICKS_PER_SECOND},
    [PART_MINUTE] = {{"minute", "mi", "n"}, 60 * TICKS_PER_SECOND},
    [PART_SECOND] = {{"second", "ss", "s"}, TICKS_PER_SECOND},
    [PART_MILLISECOND] = {{"millisecond", "ms"}, TICKS_PER_MILLISECOND},
};

int64_t date_part_ticks(enum date_part part)
{
    return parts[part].ticks;
}

static bool find_part(struct span name, enum date_part *part)
{
    for (*part = PART_YEAR; *part <= PART_MILLISECOND; ++*part)
        for (size_t index = 0; index < WEIR_COUNT(parts->spellings) && parts[*part].spellings[index]; index++)
            if (span_is_word(name, parts[*part].spellings[index]))
                return true;
    return false;
}

static struct expr *finish_with_part(struct compiler *compiler, struct expr *model)
{
    if (model->op == OP_DATEDIFF && !expr_drop_offsets(compiler, model->arguments, model->count))
        return NULL;
    const struct expr *last = model->arguments[model->count - 1];
    for (size_t index = 0; index < model->count; index++) {
        const struct expr *argument = model->arguments[index];
        if (argument->type.kind == WEIR_TIME && model->part < PART_HOUR)
            return compiler_fail(compiler, argument->source, "a time has no %s", parts[model->part].spellings[0]);
        if (argument->type.kind != WEIR_INT && argument->type.kind != last->type.kind)
            return compiler_fail(compiler, model->source, "a time and a date cannot be mixed; cast one of them");
    }
    if (model->type.kind == WEIR_TIMESTAMP)
        model->type = last->type;
    return expr_finish(compiler, model);
}

/* Takes the part off the front of the arguments. */
struct expr *bind_date_part(struct compiler *compiler, struct expr *model)
{
    const struct expr *name = model->arguments[0];
    if (!find_part(name->constant.span, &model->part))
        return compiler_fail(compiler, name->source,
                             "%s is not a part of a date; use year, quarter, month, dayofyear, day, week, weekday, "
                             "hour, minute, second or millisecond",
                             weir_excerpt(name->constant.span.bytes, name->constant.span.length).text);
    model->arguments++;
    model->count--;
    return finish_with_part(compiler, model);
}

/* A date is cut as its midnight, and stays a date. */
struct expr *bind_datetrunc(struct compiler *compiler, struct expr *model)
{
    struct expr **datetime = &model->arguments[1];
    struct weir_type type = (*datetime)->type;
    if (type.kind == WEIR_DATE)
        *datetime = expr_convert(compiler, (*datetime)->source, *datetime, TYPE_OF(WEIR_TIMESTAMP));
    struct expr *cut = *datetime ? bind_date_part(compiler, model) : NULL;
    return cut ? expr_convert(compiler, model->source, cut, type) : NULL;
}

/* YEAR, MONTH and DAY are DATEPART by another name. */
struct expr *bind_named_part(struct compiler *compiler, struct expr *model)
{
    find_part(span_of(model->name), &model->part);
    return finish_with_part(compiler, model);
}

struct expr *bind_getdate(struct compiler *compiler, struct expr *model)
{
    return expr_now(compiler, model->source, false);
}

struct expr *bind_getutcdate(struct compiler *compiler, struct expr *model)
{
    return expr_now(compiler, model->source, true);
}

static inline int64_t new_years_day(int64_t day)
{
    return days_from_civil((struct civil_date){civil_from_days(day).year, 1, 1});
}

ALWAYS_INLINE int64_t part_of(int64_t ticks, enum date_part part)
{
    int64_t day = day_of_timestamp(ticks), time = ticks - day * TICKS_PER_DAY;
    switch (part) {
    case PART_YEAR:
        return civil_from_days(day).year;
    case PART_QUARTER:
        return (civil_from_days(day).month + 2) / 3;
    case PART_MONTH:
        return civil_from_days(day).month;
    case PART_DAY_OF_YEAR:
        return day - new_years_day(day) + 1;
    case PART_DAY:
        return civil_from_days(day).day;
    case PART_WEEK:
        return days_since_a_sunday(day) / 7 - days_since_a_sunday(new_years_day(day)) / 7 + 1;
    case PART_WEEKDAY:
        return days_since_a_sunday(day) % 7 + 1;
    case PART_HOUR:
        return time / parts[PART_HOUR].ticks;
    case PART_MINUTE:
        return time / parts[PART_MINUTE].ticks % 60;
    case PART_SECOND:
        return time / TICKS_PER_SECOND % 60;
    default:
        return time / parts[PART_MILLISECOND].ticks % 1000;
    }
}

ALWAYS_INLINE bool take_part(struct call *call, enum date_part part)
{
    const struct vector operand = call->arguments[0];
    int64_t *restrict result = call->result.integers;
    for (uint32_t row = 0, rows = call->rows; row < rows; row++)
        result[row] = part_of(vector_clock(&operand, row), part);
    return true;
}

/* The everyday parts get loops of their own. */
bool kernel_datepart(struct call *call)
{
    switch (call->expr->part) {
    case PART_YEAR:
        return take_part(call, PART_YEAR);
    case PART_MONTH:
        return take_part(call, PART_MONTH);
    case PART_DAY:
        return take_part(call, PART_DAY);
    default:
        return take_part(call, call->expr->part);
    }
}

static inline int64_t month_number(struct civil_date date)
{
    return (int64_t)date.year * 12 + date.month - 1;
}

/* Stops at the month's last day. A year that is out of range gives a timestamp that is too. */
static inline int128 add_months(int64_t ticks, int128 months)
{
    int64_t day = day_of_timestamp(ticks);
    struct civil_date date = civil_from_days(day);
    months += month_number(date);
    if (months < 12 || months >= (int128)12 * 10000)
        return INT64_MAX;
    date.year = (unsigned)months / 12;
    date.month = (unsigned)months % 12 + 1;
    date.day = MIN(date.day, days_in_month(date.year, date.month));
    return ticks + (days_from_civil(date) - day) * TICKS_PER_DAY;
}

bool kernel_dateadd(struct call *call)
{
    const struct vector amounts = call->arguments[0], datetimes = call->arguments[1];
    int64_t unit = parts[call->expr->part].ticks, months = date_part_months(call->expr->part);
    for (uint32_t row = 0; row < call->rows; row++) {
        int128 amount = vector_integer(&amounts, row);
        int64_t ticks = vector_clock(&datetimes, row);
        int128 result = unit ? ticks + amount * unit : add_months(ticks, amount * months);
        call_store_clock(call, row, result, vector_offset(&datetimes, row));
    }
    return true;
}

/* Numbers each unit of time, counting from a Sunday before the calendar begins. */
static inline int64_t unit_number(int64_t ticks, int64_t unit, int64_t months)
{
    if (unit)
        return (ticks + days_since_a_sunday(0) * TICKS_PER_DAY) / unit;
    return month_number(civil_from_days(day_of_timestamp(ticks))) / months;
}

bool kernel_datediff(struct call *call)
{
    const struct vector from = call->arguments[0], to = call->arguments[1];
    int64_t unit = parts[call->expr->part].ticks, months = date_part_months(call->expr->part);
    for (uint32_t row = 0; row < call->rows; row++)
        call->result.integers[row] =
            unit_number(vector_integer(&to, row), unit, months) - unit_number(vector_integer(&from, row), unit, months);
    return true;
}

bool kernel_datetrunc(struct call *call)
{
    const struct vector datetimes = call->arguments[0];
    int64_t unit = parts[call->expr->part].ticks, months = date_part_months(call->expr->part);
    for (uint32_t row = 0; row < call->rows; row++) {
        int64_t number = unit_number(vector_clock(&datetimes, row), unit, months), month = number * months;
        int64_t start = unit ? number * unit - days_since_a_sunday(0) * TICKS_PER_DAY
                             : days_from_civil((struct civil_date){(unsigned)month / 12, (unsigned)month % 12 + 1, 1}) *
                                   TICKS_PER_DAY;
        call_store_clock(call, row, start, vector_offset(&datetimes, row));
    }
    return true;
}

bool kernel_end_of_month(struct call *call)
{
    for (uint32_t row = 0; row < call->rows; row++) {
        int128 ticks = add_months(vector_clock(&call->arguments[0], row),
                                  call->expr->count > 1 ? vector_integer(&call->arguments[1], row) : 0);
        if (UNLIKELY(ticks > LAST_TICK)) {
            call_fail(call, row, "the result is outside the years 1 to 9999");
            continue;
        }
        int64_t day = day_of_timestamp((int64_t)ticks);
        struct civil_date date = civil_from_days(day);
        call->result.integers[row] = day + days_in_month(date.year, date.month) - date.day;
    }
    return true;
}

/* The arguments run from the year, or for a time from the hour, to at most the millisecond. */
bool kernel_from_parts(struct call *call)
{
    enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, MILLISECOND, COUNT, TOO_LARGE = 10000 };
    enum weir_kind kind = call->expr->type.kind;
    for (uint32_t row = 0; row < call->rows; row++) {
        unsigned given[COUNT] = {1970, 1, 1}, *next = &given[kind == WEIR_TIME ? HOUR : YEAR];
        WEIR_EACH (argument, call->arguments, call->expr->count)
            *next++ = (unsigned)MIN((uint64_t)vector_integer(argument, row), (uint64_t)TOO_LARGE);
        struct datetime_fields fields = {.date = {given[YEAR], given[MONTH], given[DAY]},
                                         .hour = given[HOUR],
                                         .minute = given[MINUTE],
                                         .second = given[SECOND],
                                         .fraction = given[MILLISECOND] * (unsigned)TICKS_PER_MILLISECOND};
        int128 result = 0;
        const char *problem =
            given[MILLISECOND] > 999 ? "is not a time of day" : datetime_from_fields(&fields, kind, &result);
        if (UNLIKELY(problem))
            call_fail(call, row, "this %s", problem);
        call_store_digits(call, row, result);
    }
    return true;
}
