/* A buffer of rows. A batch has one owner; its columns may be shared with other batches.
 * Functions that return a batch make a new one, and give NULL when out of memory. */
#pragma once

#include "data/columns/column.h"

struct batch {
    uint32_t rows;
    /* The watermark, or NULL: one row of the path's order keys, below which nothing will follow this batch.
     * Only components that ask for watermarks see one, or a batch with no rows. */
    struct batch *watermark;
    size_t column_count;
    struct column columns[];
};

/* The columns start empty, for the caller to create or share. */
struct batch *batch_create(struct weir_memory *memory, size_t column_count, uint32_t rows);
/* With every column created, for filling by column_set; batch_truncate then gives the real number of rows. */
struct batch *batch_create_for(struct weir_memory *memory, const struct weir_schema *schema, uint32_t rows);
void batch_truncate(struct batch *batch, uint32_t rows);
/* Accepts NULL. */
void batch_free(struct batch *batch);
/* Frees a batch that could not be completed, and gives NULL. */
struct batch *batch_abandon(struct batch *batch);

/* These share columns and leave the watermark behind. */
struct batch *batch_share(struct weir_memory *memory, const struct batch *batch);
struct batch *batch_slice(struct weir_memory *memory, const struct batch *batch, uint32_t first, uint32_t rows);
struct batch *batch_project(struct weir_memory *memory, const struct batch *batch, const size_t *columns, size_t count);

/* The bytes of its values; and the memory that holding it costs, which may change as its columns are shared. */
size_t batch_size(const struct batch *batch);
size_t batch_footprint(const struct batch *batch);
