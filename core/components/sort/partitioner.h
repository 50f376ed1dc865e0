/* Dealing piles of rows into buckets of about the same size, so that each bucket can be sorted by itself.
 * Bucket b has the rows after splitter b - 1, up to and including splitter b. */
#pragma once

#include "components/sort/slab.h"

/* Start one as {.memory = account}. */
struct deal {
    struct weir_memory *memory;
    struct pile *piles;
    size_t pile_count, pile_capacity;
    struct sort_entry *splitters;
    size_t bucket_count;
    size_t depth;     /* how many bytes the splitters' keys have in common, if that is worth skipping */
    uint64_t *digits; /* the splitters' at that depth, filled up to `padded_count` with the greatest there is */
    size_t padded_count;
    uint32_t *starts; /* for each pile, where each bucket begins, and where the last ends */
};

/* All of these fail only when out of memory. They are called in this order; the last two from several threads. */
bool deal_add(struct deal *deal, struct pile pile);
bool deal_choose_splitters(struct deal *deal);
/* Groups a pile's entries by bucket, in place. */
bool deal_pile(const struct deal *deal, size_t pile);
/* A new array of the bucket's entries from every pile. */
struct sort_entry *deal_collect(const struct deal *deal, size_t bucket, size_t *count);

/* It can be used again. */
void deal_clear(struct deal *deal);
