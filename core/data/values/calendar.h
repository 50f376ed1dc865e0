/* The proleptic Gregorian calendar, for years 1 to 9999. Years are counted from March, which puts leap days last. */
#pragma once

#include "data/values/value.h"

#define FIRST_DAY INT64_C(-719162) /* 0001-01-01 */
#define LAST_DAY INT64_C(2932896)  /* 9999-12-31 */
#define FIRST_TICK (FIRST_DAY * TICKS_PER_DAY)
#define LAST_TICK ((LAST_DAY + 1) * TICKS_PER_DAY - 1)

struct civil_date {
    unsigned year, month, day;
};

enum { DAYS_BEFORE_EPOCH = 719468, DAYS_PER_400_YEARS = 146097, DAYS_PER_4_YEARS = 1461 };

static inline unsigned days_in_month(unsigned year, unsigned month)
{
    if (month == 2)
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    return 30 + ((month + (month >> 3)) & 1);
}

static inline bool civil_is_valid(struct civil_date date)
{
    return date.year - 1 < 9999 && date.month - 1 < 12 && date.day - 1 < days_in_month(date.year, date.month);
}

static inline int64_t days_from_civil(struct civil_date date)
{
    unsigned early = date.month <= 2, year = date.year - early, month = date.month + 12 * early - 3;
    unsigned days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + date.day - 1;
    return (int64_t)days - DAYS_BEFORE_EPOCH;
}

static inline struct civil_date civil_from_days(int64_t days)
{
    unsigned quarter_days = 4 * (unsigned)(days + DAYS_BEFORE_EPOCH) + 3;
    unsigned century = quarter_days / DAYS_PER_400_YEARS, in_century = (quarter_days % DAYS_PER_400_YEARS) | 3;
    unsigned day_of_year = in_century % DAYS_PER_4_YEARS / 4, month = (5 * day_of_year + 2) / 153, early = month >= 10;
    return (struct civil_date){.year = 100 * century + in_century / DAYS_PER_4_YEARS + early,
                               .month = month + 3 - 12 * early,
                               .day = day_of_year - (153 * month + 2) / 5 + 1};
}

static inline int64_t day_of_timestamp(int64_t ticks)
{
    return (int64_t)((uint64_t)(ticks - FIRST_TICK) / TICKS_PER_DAY) + FIRST_DAY;
}

/* Never negative: the calendar's first day is a Monday. */
static inline int64_t days_since_a_sunday(int64_t day)
{
    return day - FIRST_DAY + 1;
}
