/* How values are stored. */
#pragma once

#include "weir/types.h"

#include <string.h>

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

/* A tick is 100 ns. bool is 0 or 1; date counts days from 1970-01-01; time and timestamp count ticks from midnight and
 * from that date; a decimal is its digits as an integer. */
enum storage {
    STORE_INT64,  /* int, bool, date, time, timestamp, decimal up to NARROW_PRECISION */
    STORE_INT128, /* wider decimals, timestamptz */
    STORE_DOUBLE,
    STORE_BYTES /* text, bytes */
};

#define NARROW_PRECISION 18
#define TICKS_PER_MILLISECOND INT64_C(10000)
#define TICKS_PER_SECOND INT64_C(10000000)
#define TICKS_PER_DAY (86400 * TICKS_PER_SECOND)

enum {
    TICK_DIGITS = 7,  /* in a fraction of a second */
    FLOAT_DIGITS = 15 /* a decimal of no more comes back from a float unchanged */
};

#define TYPE_OF(of_kind) ((struct weir_type){.kind = (of_kind)})

struct span {
    const char *bytes;
    size_t length;
};

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

/* Reads nothing past their ends, unlike spans_equal. */
static inline bool spans_match(struct span left, struct span right)
{
    return left.length == right.length && (!left.length || memcmp(left.bytes, right.bytes, left.length) == 0);
}

/* -1, 0 or 1. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* By byte, which for UTF-8 is by code point. Neither may point nowhere. */
static inline int spans_compare(struct span left, struct span right)
{
    int order = memcmp(left.bytes, right.bytes, left.length < right.length ? left.length : right.length);
    return order ? COMPARE(order, 0) : COMPARE(left.length, right.length);
}

/* One value, for paths that are not hot. Its bytes are borrowed. */
struct value {
    bool is_null;
    union {
        int128 integer; /* STORE_INT64 too */
        double real;
        struct span span;
    };
};

/* 10 to the power of 0 to WEIR_MAX_PRECISION. */
int128 power_of_ten(unsigned exponent);
