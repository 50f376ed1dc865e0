/* The parts of the Aggregate component. */
#pragma once

#include "components/aggregate/grouping.h"
#include "components/aggregate/measures.h"
#include "exec/batch_store.h"

/* A count_distinct is a grouping of its own, by the group's keys and then the column. */
struct distinct_count {
    struct key_spec keys;
    struct row_shape shape;
    struct accumulator tally; /* ACCUMULATE_ROWS, at the count's place in the main record */
};

struct aggregate_config {
    struct call_list *list;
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
/* Adds the stages that give a row for each group: its keys, and then the calls. Replaces `*rows`, which has the
 * list's columns. `config` is zeroed. */
bool stage_aggregate(struct check *check, struct weir_input *rows, const struct weir_order *group,
                     struct call_list *list, struct aggregate_config *config);
/* For calls that collect. `*groups` has the keys, a column for each call, and then the number of rows. */
bool stage_collector(struct check *check, struct weir_input *groups, const struct weir_input *rows,
                     const struct weir_order *group, const struct call_list *list);

/* For messages: the first columns of a row, as `id = 7, name = "x"`. */
struct weir_label group_label(const struct weir_schema *schema, const struct batch *groups, size_t key_count,
                              uint32_t row);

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
    uint64_t rows_taken;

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

static inline enum dispatch aggregate_take(struct flow_operator *op, struct work *work)
{
    struct aggregate_state *state = op->state;
    enum dispatch arrival = operator_take(op, work, 0, &work->input);
    work->first_row = state->rows_taken;
    state->rows_taken += arrival == DISPATCH_WORK ? work->input->rows : 0;
    return arrival;
}

enum dispatch hashed_dispatch(struct flow_operator *op, struct work *work);
bool hashed_open(struct flow_operator *op, struct weir_error *error);
bool hashed_process(struct flow_operator *op, struct work *work);

enum dispatch streaming_dispatch(struct flow_operator *op, struct work *work);
bool streaming_process(struct flow_operator *op, struct work *work);
bool streaming_deliver(struct flow_operator *op, struct work *work);

struct translation;
void aggregate_to_sql(struct translation *translation);
