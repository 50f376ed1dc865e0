/* Batches collected to be joined into one. */
#pragma once

#include "data/columns/gather.h"

/* Start one as {.memory = account}. */
struct pieces {
    struct weir_memory *memory;
    struct row_range *ranges; /* it owns their batches */
    size_t count, capacity;
    size_t rows, bytes;
};

/* Takes the batch, even on failure; a NULL batch is a failed allocation. */
bool pieces_add(struct pieces *pieces, struct batch *batch);
/* Removes the first `rows`, of which there is at least one, and gives them as one batch. On failure they stay. */
struct batch *pieces_take(struct pieces *pieces, size_t rows);
/* All of them, of which there is at least one, as one batch. They stay. */
struct batch *pieces_join(const struct pieces *pieces);
/* It can be used again. */
void pieces_free(struct pieces *pieces);
