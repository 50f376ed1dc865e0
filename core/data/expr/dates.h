/* The parts of a date, as DATEPART, DATEADD and DATEDIFF name them. */
#pragma once

#include "data/values/calendar.h"

enum date_part {
    PART_YEAR,
    PART_QUARTER,
    PART_MONTH,
    PART_DAY_OF_YEAR,
    PART_DAY,
    PART_WEEK,
    PART_WEEKDAY,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_MILLISECOND
};

enum { DATE_PART_COUNT = PART_MILLISECOND + 1 };

/* The length of a part; 0 for those that are counted in months. */
int64_t date_part_ticks(enum date_part part);

static inline int64_t date_part_months(enum date_part part)
{
    return part == PART_YEAR ? 12 : part == PART_QUARTER ? 3 : 1;
}
