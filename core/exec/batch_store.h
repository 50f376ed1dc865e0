/* A list of batches that a component holds: in memory while its allowance lasts, then on disk.
 * They count as held rows in its gauge. shelf_get may come from several threads while nothing is being added. */
#pragma once

#include "exec/spill.h"

/* Start one as {.step = step}. */
struct shelf {
    struct step *step;
    struct shelf_entry *entries;
    size_t count, capacity;
    uint64_t rows;
    struct spill *spill;
};

/* Takes the batch, even on failure. */
bool shelf_add(struct shelf *shelf, struct batch *batch, struct weir_error *error);
/* A new batch with the rows of that entry. */
struct batch *shelf_get(const struct shelf *shelf, size_t index, struct weir_error *error);
/* The same, and the shelf lets go of the entry. */
struct batch *shelf_take(struct shelf *shelf, size_t index, struct weir_error *error);
/* Empties it and frees all it has. It can be used again. */
void shelf_clear(struct shelf *shelf);
