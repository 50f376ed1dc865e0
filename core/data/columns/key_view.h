/* A batch's keys, made quick to compare: each row has a number that orders as the start of its first key does.
 * Only rows with the same number need a look at the keys themselves. */
#pragma once

#include "data/columns/keys.h"

struct key_view {
    const struct key_spec *spec;
    struct batch *keys;
    uint64_t *prefixes;
    bool prefixes_decide; /* equal prefixes mean equal keys */
};

/* Takes extracted keys; NULL is a failed allocation. Free the view even if this fails. */
bool key_view_create(struct key_view *view, struct weir_memory *memory, const struct key_spec *spec,
                     struct batch *keys);
void key_view_free(struct key_view *view);

static inline int key_view_compare(const struct key_view *left, uint32_t left_row, const struct key_view *right,
                                   uint32_t right_row)
{
    uint64_t left_prefix = left->prefixes[left_row], right_prefix = right->prefixes[right_row];
    if ((left->prefixes_decide && right->prefixes_decide) || left_prefix != right_prefix)
        return (left_prefix > right_prefix) - (left_prefix < right_prefix);
    return keys_compare(left->spec, left->keys, left_row, right->keys, right_row);
}
