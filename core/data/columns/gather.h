/* Copying chosen rows into new columns. */
#pragma once

#include "data/columns/batch.h"

#include <string.h>

/* `rows` may repeat, and may hold NO_ROW. */
bool column_gather(struct column *out, struct weir_memory *memory, const struct column *column, const uint32_t *rows,
                   uint32_t count);
struct batch *batch_gather(struct weir_memory *memory, const struct batch *batch, const uint32_t *rows, uint32_t count);
/* For rising rows with no repeats; shares the columns when all rows are kept. */
struct batch *batch_filter(struct weir_memory *memory, const struct batch *batch, const uint32_t *rows, uint32_t count);

/* Consecutive rows of a batch. */
struct row_range {
    const struct batch *batch;
    uint32_t first, rows;
};

/* Joins one or more ranges end to end. Their columns are stored alike. */
struct batch *batch_concatenate(struct weir_memory *memory, const struct row_range *ranges, size_t count);

/* Copies in whole vectors, so it may touch up to 32 bytes past the end on both sides. They must not overlap. */
static inline void copy_with_slack(char *to, const char *from, size_t length)
{
    size_t done = 0;
    do {
        memcpy(to + done, from + done, 32);
        done += 32;
    } while (done < length);
}
