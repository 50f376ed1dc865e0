/* A timestamptz is an instant, in ticks of UTC, above the offset from UTC that it was written with, in seconds. So
 * values order by instant as they are stored. The offset is only spelling: keys and comparisons leave it out. */
#pragma once

#include "data/values/calendar.h"

enum { OFFSET_BITS = 32, MAX_OFFSET_SECONDS = 16 * 3600 - 1 };

static inline int128 timestamptz_of(int64_t instant, int offset)
{
    return instant * ((int128)1 << OFFSET_BITS) + (uint32_t)offset;
}

static inline int64_t timestamptz_instant(int128 stored)
{
    return (int64_t)(stored >> OFFSET_BITS);
}

static inline int timestamptz_offset(int128 stored)
{
    return (int32_t)(uint32_t)stored;
}

/* What a clock shows at its offset, as a timestamp. */
static inline int64_t timestamptz_clock(int128 stored)
{
    return timestamptz_instant(stored) + timestamptz_offset(stored) * TICKS_PER_SECOND;
}

/* The instant and the clock both lie in the years 1 to 9999. */
static inline bool timestamptz_is_valid(int128 stored)
{
    int128 instant = stored >> OFFSET_BITS;
    int offset = timestamptz_offset(stored);
    return offset >= -MAX_OFFSET_SECONDS && offset <= MAX_OFFSET_SECONDS && instant >= FIRST_TICK &&
           instant <= LAST_TICK && timestamptz_clock(stored) >= FIRST_TICK && timestamptz_clock(stored) <= LAST_TICK;
}
