/* Putting a reference's rows in an index. */
#pragma once

#include "components/common/reference/reference.h"

struct index_feed {
    struct row_index *index;
    const struct index_recipe *recipe;
    struct weir_memory *memory;
    struct index_limits limits;
};

/* Leaves out the rows that nothing can match. For many threads at once. */
bool index_feed_add(const struct index_feed *feed, size_t sequence, const struct batch *rows, struct weir_error *error);
