/* A segment is some left rows and every right row that they could match. Matching it gives pairings, and divides what
 * they would write into portions of about a buffer, each of which any thread can then write. */
#pragma once

#include "components/merge_join/join.h"
#include "data/columns/gather.h"
#include "plan/operator.h"

/* Each of some left rows with each of some right rows. A side with no rows is absent, and written as NULL. */
struct pairing {
    uint32_t left_first, left_rows, right_first, right_rows;
};

struct portion {
    size_t pairing;   /* where it begins, */
    uint64_t skipped; /* and after how many of that pairing's rows */
    uint32_t rows;
};

struct segment {
    struct segment *next;
    atomic_uint owners;

    /* From the cut. A side with no rows is NULL. */
    struct batch *left, *right;
    struct batch *previous_keys; /* of the left row before these, or NULL */
    uint32_t right_finished;     /* how many right rows no later left row can match */
    struct batch *watermark;     /* to emit after its rows, or NULL */

    /* From matching. */
    struct pairing *pairings;
    struct portion *portions;
    size_t pairing_count, portion_count, portion_capacity;
    /* The rows that its first left key gave, its last, and its largest. */
    uint64_t first_group, last_group, largest_group;
    bool continues_group, is_one_group;
};

/* Accepts NULL. */
void segment_release(struct segment *segment);

/* These fail only when out of memory. */
bool segment_match(struct segment *segment, struct flow_operator *op);
struct batch *segment_write(const struct segment *segment, struct flow_operator *op, const struct portion *portion);

static inline uint64_t pairing_size(const struct pairing *pairing)
{
    return (uint64_t)MAX(pairing->left_rows, 1) * MAX(pairing->right_rows, 1);
}
