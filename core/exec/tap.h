/* Reading the rows that a tap or a preview has kept. */
#pragma once

#include "data/columns/batch.h"
#include "weir/run.h"

struct flow_operator;

struct tapped_rows {
    struct weir_schema schema; /* no columns until the tapped flow has begun */
    struct batch *batch;       /* NULL while there are no rows */
    uint64_t skipped;
    const char *failing;
    struct weir_error failure;
    bool whole; /* with those, these are all of the output's rows */
};

/* A copy of what is there so far: the schema in `arena`, the batch from its account. False when out of memory. */
bool run_read_tap(struct weir_run *run, struct weir_arena *arena, struct tapped_rows *rows);
/* In a preview: notes what a run would fail with, and keeps the first such cause with the rows. */
void tap_foresee_failure(struct flow_operator *op, const struct weir_error *cause);
