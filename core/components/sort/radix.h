#pragma once

#include "components/sort/packed_row.h"

/* Sorts entries that hold their first digits, and may leave later digits in their place. False when out of memory. */
bool radix_sort(struct sort_entry *entries, size_t count, struct weir_memory *memory);
void entries_load_digits(struct sort_entry *entries, size_t count, size_t depth);
