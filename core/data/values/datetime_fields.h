/* The fields of a date or time, read alike by value_parse and by date patterns. Each take_ function moves the cursor
 * past what it reads. */
#pragma once

#include "data/values/digits.h"
#include "data/values/parse.h"
#include "data/values/timestamptz.h"

enum { MONTH_COUNT = 12, WEEKDAY_COUNT = 7 };

extern const char *const month_names[MONTH_COUNT], *const weekday_names[WEEKDAY_COUNT], *const half_day_names[2];

struct text_cursor {
    const char *at, *end;
};

/* Start them as {.date = {1970, 1, 1}}. */
struct datetime_fields {
    struct civil_date date;
    unsigned hour, minute, second;
    unsigned fraction;          /* in ticks */
    unsigned weekday, half_day; /* from 1, which is Sunday or AM; 0 if not given */
    int offset;                 /* from UTC, in seconds */
};

/* Takes the next character if it is one of `choices`, and returns it; otherwise 0. */
static inline char take_one_of(struct text_cursor *cursor, const char *choices)
{
    for (; *choices && cursor->at < cursor->end; choices++)
        if (*cursor->at == *choices)
            return *cursor->at++;
    return 0;
}

/* Returns how many digits it took. */
static inline unsigned take_digits(struct text_cursor *cursor, unsigned max, unsigned *number)
{
    unsigned count = 0;
    for (*number = 0; count < max && cursor->at < cursor->end && is_digit(*cursor->at); count++)
        *number = *number * 10 + (unsigned)(*cursor->at++ - '0');
    return count;
}

/* The same for the digits of a fraction of a second. */
static inline unsigned take_ticks(struct text_cursor *cursor, unsigned max, unsigned *ticks)
{
    unsigned count = take_digits(cursor, max, ticks);
    *ticks *= (unsigned)small_powers_of_ten[TICK_DIGITS - count];
    return count;
}

/* Takes the first `letters` of one of the names, in any case, or with 0 all of one. Returns its number from 1, or 0. */
unsigned take_name(struct text_cursor *cursor, const char *const *names, unsigned count, size_t letters);
/* Z, UTC, GMT+2, +02:00 or -0130. */
bool take_offset(struct text_cursor *cursor, struct datetime_fields *fields);

static inline unsigned year_from_two_digits(unsigned digits, unsigned first_year)
{
    return first_year + (digits + 100 - first_year % 100) % 100;
}

/* Gives what is wrong, such as "is not a time of day", or NULL. Only a timestamp moves to UTC. */
static inline const char *datetime_from_fields(const struct datetime_fields *fields, enum weir_kind kind,
                                               int128 *datetime)
{
    if (!civil_is_valid(fields->date))
        return "is not a date in the calendar";
    if (fields->hour > 23 || fields->minute > 59 || fields->second > 59 || (fields->half_day && fields->hour - 1 >= 12))
        return "is not a time of day";
    int64_t day = days_from_civil(fields->date);
    if (fields->weekday && fields->weekday != days_since_a_sunday(day) % WEEKDAY_COUNT + 1)
        return "is not on that day of the week";
    unsigned hour = fields->half_day ? fields->hour % 12 + 12 * (fields->half_day - 1) : fields->hour;
    int64_t time = (hour * 3600 + fields->minute * 60 + fields->second) * TICKS_PER_SECOND + fields->fraction;
    int64_t ticks = day * TICKS_PER_DAY + time - fields->offset * TICKS_PER_SECOND;
    *datetime = kind == WEIR_DATE ? day : kind == WEIR_TIME ? time : ticks;
    if (kind == WEIR_TIMESTAMPTZ)
        *datetime = timestamptz_of(ticks, fields->offset);
    return kind == WEIR_DATE || kind == WEIR_TIME || (ticks >= FIRST_TICK && ticks <= LAST_TICK)
               ? NULL
               : "is outside the years 1 to 9999 in UTC";
}
