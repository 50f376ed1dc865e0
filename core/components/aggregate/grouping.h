/* Gathers rows into one record for each key, on many threads and within the operator's allowance.
 *
 * Each worker accumulates rows into a small table of its own, which is all that few groups need. When that fills, it is
 * combined into the shared partitions; if it saved little, rows go straight to those for a while. A partition that
 * grows while the operator is over its allowance is appended to its spilled part, and starts again. At the end each
 * part is combined into one table, or split by more bits of the hash if that would be too large. */
#pragma once

#include "components/aggregate/accumulators.h"
#include "plan/operator.h"

/* `accumulators` must outlive it. */
struct grouping *grouping_create(struct flow_operator *op, const struct accumulator_list *accumulators);
/* Accepts NULL. */
void grouping_free(struct grouping *grouping);

/* What is to be accumulated, for each of the keys: a row of the batch, or else a record. */
struct contribution {
    const struct key_list *keys;
    const struct accumulator_list *accumulators; /* may be only some of the grouping's */
    const struct batch *batch;
    char *const *records;
    uint64_t first_row; /* how many came before the batch */
};

/* For many threads at once, each with its own `worker`. */
bool grouping_add(struct grouping *grouping, unsigned worker, const struct contribution *contribution,
                  struct weir_error *error);

/* ---- Draining, once nothing more is being added. The calls follow a work item's phases. */

enum grouping_work_kind { GROUPING_FLUSH, GROUPING_EVICT, GROUPING_REBUILD, GROUPING_SLICE };

/* All zero is an empty one. */
struct grouping_work {
    enum grouping_work_kind kind;
    uint32_t first, count; /* a slice's records; `first` is otherwise a worker or a partition */
    struct finished_table *table;
    struct spilled_part *parts; /* the one to rebuild, and then those that it was split into */
    char **records;             /* after the work of a slice: whole groups */
};

/* DISPATCH_WAIT is until a work item is delivered. After DISPATCH_DONE the grouping is empty, and can be used again. */
enum dispatch grouping_dispatch(struct grouping *grouping, struct grouping_work *item);
bool grouping_process(struct grouping *grouping, struct grouping_work *item, struct weir_error *error);
void grouping_deliver(struct grouping *grouping, struct grouping_work *item);
void grouping_work_free(struct grouping_work *item);

/* Drains it on this thread, only to count the groups. */
bool grouping_count(struct grouping *grouping, uint64_t *count, struct weir_error *error);
