/* A database finds keys fastest in the order of its index: neighbours share pages. It need not be exact for that. */
#pragma once

#include "data/columns/batch.h"

/* Orders these rows of an extracted key column by the first 32 bits in which its values differ. False when out of
 * memory. */
bool rows_order_roughly(uint32_t *rows, uint32_t count, const struct column *keys, bool descending,
                        struct weir_memory *memory);
