/* Named time zones, from the system's tz database. The C library has only one zone at a time for the whole process, so
 * weir reads the files itself (RFC 8536). A zone never changes once it is loaded. Times here are in seconds. */
#pragma once

#include "data/values/value.h"
#include "weir/memory.h"

/* A yearly change of the clocks, as in M3.5.0/2: the fifth or last Sunday of March, at 2:00. */
struct clock_change {
    unsigned month, week, weekday;
    int time;
};

/* {.standard = offset} is a zone with a fixed offset. */
struct time_zone {
    int64_t *changes; /* the instants at which the offset changed, rising */
    int *offsets;     /* before each of those */
    size_t count;
    /* From the last change on. Summer never comes if begins.month is 0. */
    int standard, summer;
    struct clock_change begins, ends;
};

/* Takes a name such as Europe/Paris. */
bool time_zone_load(struct weir_arena *arena, const char *name, struct time_zone *zone, struct weir_error *error);
int time_zone_offset(const struct time_zone *zone, int64_t instant);
