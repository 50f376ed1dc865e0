/* Sorted rows on disk, in blocks, and those of the blocks that are back in memory to be merged. */
#pragma once

#include "components/sort/slab.h"
#include "exec/spill.h"

struct run_block {
    struct spill_block place;
    uint32_t rows;
};

struct sorted_run {
    struct run_block *blocks;
    size_t count, capacity;
    size_t largest;               /* the most memory that a block takes once it is read */
    size_t next;                  /* the first block that has not been asked for */
    size_t open_count;            /* blocks asked for, and not used up */
    struct slab *loaded, *newest; /* those of them that have been read, in order */
};

/* Writes sorted rows at the end of a run, in blocks of about `block_bytes`. */
bool run_write(struct sorted_run *run, struct weir_memory *memory, struct spill *spill,
               const struct sort_entry *entries, size_t count, size_t block_bytes, struct weir_error *error);
/* Copies the list of another run's blocks to the end. False when out of memory. */
bool run_append(struct sorted_run *run, struct weir_memory *memory, const struct sorted_run *more);
/* A block can be read once. Takes `spare`, as slab_create does. */
struct slab *run_read_block(const struct run_block *block, struct weir_memory *memory, struct spill *spill,
                            size_t stride, struct slab *spare, struct weir_error *error);
void run_add_loaded(struct sorted_run *run, struct slab *slab);
/* Moves the loaded blocks whose rows have all left to a list of spares. */
void run_drop_used(struct sorted_run *run, struct slab **spares);
void run_free(struct sorted_run *run);
