#pragma once

#include "components/sort/packed_row.h"

/* Sorts entries that hold their first digits, and may leave later digits in their place. False when out of memory. */
bool radix_sort(struct entry *entries, size_t count, struct weir_memory *memory);
void entries_load_digits(struct entry *entries, size_t count, size_t depth);
