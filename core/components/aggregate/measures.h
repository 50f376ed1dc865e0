/* How the result of a call comes from a record of accumulators. */
#pragma once

#include "components/aggregate/accumulators.h"
#include "components/aggregate/calls.h"

enum measure_kind {
    MEASURE_KEY,
    MEASURE_COUNT,
    MEASURE_SUM,
    MEASURE_AVERAGE,
    MEASURE_DEVIATION,
    MEASURE_BEST,
    MEASURE_KEPT
};

struct measure {
    enum measure_kind kind;
    struct accumulator accumulator;
    struct accumulator values; /* how many there were: with none, the result is NULL */
    struct weir_type type;     /* of the input column */
};

/* Start one with its first three members set. */
struct measure_planner {
    struct weir_arena *arena;
    const struct weir_schema *input;
    struct accumulator_list *list;
    uint32_t (*numbers)[ACCUMULATOR_KINDS]; /* for count(*) and then each column: its accumulators, from 1 */
};

/* Adds the accumulators that the list lacks. A call that collects gets the count of its values, or of their bytes. */
bool measure_plan(struct measure_planner *planner, const struct group_call *call, struct measure *measure);

/* Fills a new column from a record for each row. False when out of memory, or with `*too_large` set to a row. */
bool measure_fill(const struct measure *measure, struct weir_type type, char *const *records, struct column *column,
                  uint32_t *too_large);
/* Reports that row. `keys` names it, and may be empty. Returns false. */
bool measure_fail(const struct measure *measure, const struct weir_schema *input, const struct weir_field *result,
                  const char *keys, struct weir_error *error);

/* The point that is `fraction` of the way from `low` to `high`, times `factor`, and rounded as an average is. */
int128 interpolate_exactly(int128 low, int128 high, uint64_t fraction, uint64_t factor);

struct sql_query;
/* Adds what the measure needs to `groups`, and gives its value over them. `over` follows each SQL aggregate. */
const char *measure_to_sql(struct sql_query *groups, const struct weir_schema *input, const struct measure *measure,
                           const struct weir_field *field, const char *over);
/* The least or greatest of a column. */
const char *sql_extreme(struct translation *translation, const char *column, struct weir_type type, bool is_min);
