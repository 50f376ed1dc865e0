/* A component's rows in a spill file, as blocks that are read back whole. What is written shows in its gauge. */
#pragma once

#include "data/columns/batch.h"

struct flow_operator;

/* Blocks on disk, each compressed if that pays. All calls but create and free may come from several threads. */
struct spill;

struct spill_block {
    uint64_t place; /* see spill_file_append_block */
    uint32_t stored_size, size;
};

/* NULL when out of memory. */
struct spill *spill_create(struct flow_operator *op);
/* Accepts NULL. */
void spill_free(struct spill *spill);

bool spill_write(struct spill *spill, const void *bytes, size_t size, struct spill_block *block,
                 struct weir_error *error);
/* `bytes` has room for block->size. */
bool spill_read(struct spill *spill, const struct spill_block *block, void *bytes, struct weir_error *error);
bool spill_write_batch(struct spill *spill, const struct batch *batch, struct spill_block *block,
                       struct weir_error *error);
struct batch *spill_read_batch(struct spill *spill, const struct spill_block *block, struct weir_error *error);
/* Finds the block that was written next, when only one thread writes. All zero comes before the first. */
bool spill_next(struct spill *spill, struct spill_block *block, struct weir_error *error);
/* The block will not be read again. */
void spill_discard(struct spill *spill, const struct spill_block *block);
