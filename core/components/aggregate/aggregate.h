/* The parts of the Aggregate component. */
#pragma once

#include "components/aggregate/grouping.h"
#include "exec/batch_store.h"
#include "plan/check.h"

enum measure_kind { MEASURE_KEY, MEASURE_COUNT, MEASURE_SUM, MEASURE_AVERAGE, MEASURE_BEST };

/* How one output column comes from a group's record. */
struct measure {
    enum measure_kind kind;
    struct accumulator accumulator;
    struct accumulator values; /* how many there were: with none, the result is NULL */
    struct weir_type type;     /* of the input column */
};

/* A count_distinct is a grouping of its own, by the group's keys and then the column. */
struct distinct_count {
    struct key_spec keys;
    struct row_shape shape;
    struct accumulator tally; /* ACCUMULATE_ROWS, at the count's place in the main record */
};

struct aggregate_config {
    struct key_spec keys;
    struct row_shape key_shape;
    struct accumulator_list accumulators;
    struct measure *measures; /* one for each output column */
    struct distinct_count *distincts;
    size_t distinct_count;

    bool streams;
    struct key_spec sorted_keys; /* then: the same keys, in the input's order */
    size_t *sorted_places;       /* and the place of each of those in `keys` */
};

bool aggregate_check(struct check *check);

/* The output for whole groups, given their extracted keys and their records. */
struct batch *aggregate_results(const struct flow_operator *op, const struct batch *keys, char *const *records,
                                struct weir_error *error);
/* The keys for a distinct count, of the rows that have a value. `*rows` is a new list of those. */
bool aggregate_distinct_keys(const struct flow_operator *op, const struct distinct_count *distinct,
                             const struct batch *input, struct key_list *list, uint32_t **rows);

/* ---- Running. A hashed and a streaming Aggregate each use their own part of these. */

struct aggregate_state {
    struct accumulator_list no_accumulators;
    struct grouping **distincts;
    bool input_ended;

    struct grouping *groups;
    size_t drained; /* of the distinct counts */

    struct batch *open_key; /* of the group that may go on in the next batch, or NULL */
    char *open_record;      /* in the heap */
    struct byte_heap open_heap;
    struct batch_store finished; /* under SSIS's rules, the groups wait here for the input's end */
    size_t given;                /* of its entries */
};

/* The distinct values of a batch's first and last groups. */
struct edge_values {
    struct key_list keys;
    uint32_t first_count;
};

struct aggregate_work {
    struct grouping *grouping; /* NULL for a work item that takes input */
    size_t distinct;           /* which of the distinct counts that is, if any */
    struct grouping_work drain;

    struct batch *keys; /* one row for each run of equal keys */
    char **records;
    struct byte_heap heap;
    struct edge_values *edges;
    struct batch *inner_rows; /* the output for all runs but the first and last */
};

enum dispatch hashed_dispatch(struct flow_operator *op, struct work *work);
bool hashed_open(struct flow_operator *op, struct weir_error *error);
bool hashed_process(struct flow_operator *op, struct work *work);

enum dispatch streaming_dispatch(struct flow_operator *op, struct work *work);
bool streaming_process(struct flow_operator *op, struct work *work);
bool streaming_deliver(struct flow_operator *op, struct work *work);

struct translation;
void aggregate_to_sql(struct translation *translation);
