/* Putting a reference's rows in an index. */
#pragma once

#include "lookup/reference.h"

/* Says whether a row with this key is wanted. */
typedef bool key_filter(const void *context, const struct hash_key *key, uint64_t hash);

struct index_feed {
    struct row_index *index;
    const struct index_recipe *recipe;
    struct weir_memory *memory;
    struct index_limits limits;
    key_filter *wants; /* may be NULL */
    const void *context;
};

/* Leaves out the rows that nothing can match. For many threads at once. */
bool index_feed_add(const struct index_feed *feed, size_t sequence, const struct batch *rows, struct weir_error *error);
