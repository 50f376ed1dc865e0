/* Partitions slices of rows into buckets of about the same size, so that each bucket can be sorted by itself.
 * Bucket b has the rows after splitter b - 1, up to and including splitter b. */
#pragma once

#include "components/sort/slab.h"

/* Start one as {.memory = account}. */
struct partitioner {
    struct weir_memory *memory;
    struct entry_slice *slices;
    size_t slice_count, slice_capacity;
    struct sort_entry *splitters;
    size_t bucket_count;
    size_t depth;     /* how many bytes the splitters' keys have in common, if that is worth skipping */
    uint64_t *digits; /* the splitters' at that depth, filled up to `padded_count` with the greatest there is */
    size_t padded_count;
    uint32_t *starts; /* for each slice, where each bucket begins, and where the last ends */
};

/* All of these fail only when out of memory. They are called in this order; the last two from several threads. */
bool partitioner_add(struct partitioner *partitioner, struct entry_slice slice);
bool partitioner_choose_splitters(struct partitioner *partitioner);
/* Groups a slice's entries by bucket, in place. */
bool partitioner_partition(const struct partitioner *partitioner, size_t slice);
/* A new array of the bucket's entries from every slice. */
struct sort_entry *partitioner_collect(const struct partitioner *partitioner, size_t bucket, size_t *count);

/* It can be used again. */
void partitioner_clear(struct partitioner *partitioner);
