/* Excel counts time in days, and keeps it to the millisecond. */
#pragma once

#include "data/values/calendar.h"

/* Day 0, as days from 1970-01-01. In the usual system it holds from FIRST_TRUE_SERIAL on: Excel takes 1900 for a leap
 * year, so earlier days are one later than they seem. */
enum { DAY_ZERO_1900 = -25569, DAY_ZERO_1904 = -24107, FIRST_TRUE_SERIAL = 61 };

enum date_system {
    DATES_FROM_1900,
    DATES_FROM_1904,
    DATES_FROM_1899 /* LibreOffice's, in which DAY_ZERO_1900 holds for every day, and for those before it */
};

static inline int64_t day_zero(enum date_system dates)
{
    return dates == DATES_FROM_1904 ? DAY_ZERO_1904 : DAY_ZERO_1900;
}

#define MILLISECONDS_PER_DAY INT64_C(86400000)

/* A number with more digits than this is not one that Excel shows, or keeps when it is edited. */
enum { EXCEL_DIGITS = 15 };
