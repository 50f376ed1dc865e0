/* Pairing columns that mean the same, though they are named in other styles. */
#pragma once

#include "designer/model/edit_context.h"

/* Lower case, without separators: Customer_ID and customerId read the same. */
const char *bare_name(struct weir_arena *arena, const char *name);

/* For each column of `table`, the input's column that is likely meant, or -1. None is given twice.
 * NULL when out of memory. */
int *propose_pairs(const struct weir_schema *input, const struct weir_schema *table, const char *table_name,
                   struct weir_arena *arena);

/* Which of the `found` columns that `before` lacks is likeliest to be its column `gone` under a new name, or -1. */
int propose_successor(const struct weir_schema *before, size_t gone, const struct weir_schema *found,
                      struct weir_arena *arena);
