/* A list of batches that a component holds: in memory while its allowance lasts, then on disk.
 * They count as held rows in its gauge. batch_store_get may come from several threads while nothing is being added. */
#pragma once

#include "exec/spill.h"

/* Start one as {.op = op}. */
struct batch_store {
    struct flow_operator *op;
    struct stored_batch *entries;
    size_t count, capacity;
    uint64_t rows;
    struct spill *spill;
};

/* Takes the batch, even on failure. */
bool batch_store_add(struct batch_store *store, struct batch *batch, struct weir_error *error);
/* A new batch with the rows of that entry. */
struct batch *batch_store_get(const struct batch_store *store, size_t index, struct weir_error *error);
/* The same, and the store lets go of the entry. */
struct batch *batch_store_take(struct batch_store *store, size_t index, struct weir_error *error);
/* Lets go of an entry without reading it. */
void batch_store_drop(struct batch_store *store, size_t index);
/* Removes the first entries, which it has let go of, so that the others are numbered from 0. */
void batch_store_shift(struct batch_store *store, size_t count);
/* Empties it and frees all it has. It can be used again. */
void batch_store_clear(struct batch_store *store);
