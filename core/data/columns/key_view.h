/* A batch's keys, made quick to compare: each row has a number that orders as the start of its first key does.
 * Only rows with the same number need a look at the keys themselves. */
#pragma once

#include "data/columns/keys.h"

struct key_view {
    const struct key_spec *spec;
    struct batch *keys;
    uint64_t *leads;
    bool leads_decide; /* equal leads mean equal keys */
};

/* Takes extracted keys; NULL is a failed allocation. Free the view even if this fails. */
bool key_view_create(struct key_view *view, struct weir_memory *memory, const struct key_spec *spec,
                     struct batch *keys);
void key_view_free(struct key_view *view);

static inline int key_view_compare(const struct key_view *left, uint32_t left_row, const struct key_view *right,
                                   uint32_t right_row)
{
    uint64_t left_lead = left->leads[left_row], right_lead = right->leads[right_row];
    if ((left->leads_decide && right->leads_decide) || left_lead != right_lead)
        return (left_lead > right_lead) - (left_lead < right_lead);
    return keys_compare(left->spec, left->keys, left_row, right->keys, right_row);
}
