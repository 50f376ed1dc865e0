#pragma once

#include "data/columns/batch.h"

static inline size_t longest_text(const struct column *column, uint32_t first, uint32_t rows)
{
    uint32_t longest = 0;
    for (uint32_t row = first; column->storage == STORE_BYTES && row < first + rows; row++)
        if (column->offsets[row + 1] - column->offsets[row] > longest)
            longest = column->offsets[row + 1] - column->offsets[row];
    return longest;
}

/* No row of the range has more bytes of text than this. It bounds what repeating a row can cost. */
static inline size_t max_text(const struct batch *batch, uint32_t first, uint32_t rows)
{
    size_t bytes = 0;
    WEIR_EACH (column, batch->columns, batch->column_count)
        bytes += longest_text(column, first, rows);
    return bytes;
}
