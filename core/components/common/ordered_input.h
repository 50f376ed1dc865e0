/* An ordered input, as a dispatch sees it: the rows at hand, and a frontier below which no more will come.
 * Rows are only probed, by binary search, so a dispatch's cost does not grow with the buffer. */
#pragma once

#include "components/common/alignment.h"
#include "plan/operator.h"

/* A place in an order. All zero is before every row. */
struct bound {
    struct batch *watermark, *keys; /* one row: as a watermark, and as extracted keys */
    bool is_end;                    /* after every row */
};

int bound_compare(const struct key_spec *spec, const struct bound *left, const struct bound *right);
void bound_free(struct bound *bound);

/* Start one with its first five members set. */
struct ordered_input {
    struct flow_operator *op;
    size_t input;
    const struct weir_order *order;    /* of its watermarks */
    const struct key_spec *spec;       /* the leading keys of that order, by which it is cut */
    const struct alignment *alignment; /* NULL leaves the columns as they come */
    struct batch *batch;               /* NULL while no rows are at hand */
    uint32_t first;
    struct bound frontier; /* never below a row at hand */
};

static inline uint32_t ordered_rows(const struct ordered_input *ordered)
{
    return ordered->batch ? ordered->batch->rows - ordered->first : 0;
}

static inline bool ordered_is_spent(const struct ordered_input *ordered)
{
    return ordered->frontier.is_end && !ordered->batch;
}

/* For an input with no rows at hand. DISPATCH_WORK may have moved only the frontier. */
enum dispatch ordered_pull(struct ordered_input *ordered, struct work *work);

/* These return false, or NULL, when out of memory. */

/* How many of the rows at hand are below the bound, or with `or_equal`, not above it. */
bool ordered_count_below(const struct ordered_input *ordered, const struct bound *bound, bool or_equal,
                         uint32_t *count);
/* Replaces `*bound` with the place of the row after the next `skipped`; past the rows at hand, that is the frontier. */
bool ordered_place(const struct ordered_input *ordered, uint32_t skipped, struct bound *bound);
/* The next rows, which stay at hand. */
struct batch *ordered_peek(const struct ordered_input *ordered, uint32_t rows);
/* The next rows, which leave the input. */
struct batch *ordered_cut(struct ordered_input *ordered, uint32_t rows);

void ordered_skip(struct ordered_input *ordered, uint32_t rows);
void ordered_free(struct ordered_input *ordered);
