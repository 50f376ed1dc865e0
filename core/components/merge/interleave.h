#pragma once

#include "data/columns/gather.h"
#include "data/columns/keys.h"

/* Merges whole batches, each in order and none empty, into one. Ties go to the earlier. NULL when out of memory. */
struct batch *interleave(struct weir_memory *memory, const struct key_spec *spec, const struct row_range *parts,
                         size_t count);
