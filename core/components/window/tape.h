/* The latest rows of a stream, to be read by their places in it. They go to disk past the operator's allowance. */
#pragma once

#include "exec/batch_store.h"

/* Start one as {.store.op = op}. */
struct tape {
    struct batch_store store;
    int64_t *ends; /* of each entry of the store */
    size_t capacity, dropped;
    int64_t first, end;
};

/* Takes the batch, even on failure. */
bool tape_add(struct tape *tape, struct batch *batch, struct weir_error *error);
/* Where the batch that has this row ends. Reading up to there copies nothing. */
int64_t tape_batch_end(const struct tape *tape, int64_t place);
/* At least one row. With NULL for `columns` it gives them all. */
struct batch *tape_read(const struct tape *tape, int64_t first, int64_t end, const size_t *columns, size_t count,
                        struct weir_error *error);
/* No row before this one will be read again. */
void tape_drop(struct tape *tape, int64_t place);
void tape_free(struct tape *tape);
