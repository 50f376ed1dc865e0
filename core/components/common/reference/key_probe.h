/* One batch's distinct keys, on their way to an answer. */
#pragma once

#include "components/common/reference/reference_state.h"

struct key_probe {
    struct reference *reference;
    struct work *work;
    const struct batch *extracted;
    struct matches *matches;
    size_t max_bytes; /* of rows to copy into the matches' heap */

    struct key_list keys; /* those that are still to be answered, */
    uint32_t *numbers;    /* with their numbers, which rise */
    uint32_t *first_rows; /* by number */
    bool *is_known;       /* likewise, for what a cache or a sweep says */
};

static inline void *key_probe_array(const struct key_probe *probe, size_t count, size_t item_size)
{
    return byte_heap_alloc(&probe->matches->heap, count * item_size);
}

/* Each of these answers the keys that are left, in the matches. */
bool key_probe_ask_index(struct key_probe *probe, const struct row_index *index);
bool key_probe_ask_database(struct key_probe *probe);
