/* An ordered input, as a claim sees it: the rows at hand, and a horizon below which no more will come.
 * Rows are only probed, by binary search, so a claim's cost does not grow with the buffer. */
#pragma once

#include "components/common/alignment.h"
#include "plan/operator.h"

/* A place in an order. All zero is before every row. */
struct bound {
    struct batch *mark, *keys; /* one row: as a watermark, and as extracted keys */
    bool is_end;               /* after every row */
};

int bound_compare(const struct key_spec *spec, const struct bound *left, const struct bound *right);
void bound_free(struct bound *bound);

/* Start one with its first five members set. */
struct feed {
    struct step *step;
    size_t input;
    const struct weir_order *order;    /* of its watermarks */
    const struct key_spec *spec;       /* the leading keys of that order, by which it is cut */
    const struct alignment *alignment; /* NULL leaves the columns as they come */
    struct batch *batch;               /* NULL while no rows are at hand */
    uint32_t first;
    struct bound horizon; /* never below a row at hand */
};

static inline uint32_t feed_rows(const struct feed *feed)
{
    return feed->batch ? feed->batch->rows - feed->first : 0;
}

static inline bool feed_is_spent(const struct feed *feed)
{
    return feed->horizon.is_end && !feed->batch;
}

/* For a feed with no rows at hand. ARRIVAL_BATCH may have moved only the horizon. */
enum arrival feed_pull(struct feed *feed, struct task *task);

/* These return false, or NULL, when out of memory. */

/* How many of the rows at hand are below the bound, or with `or_equal`, not above it. */
bool feed_count_below(const struct feed *feed, const struct bound *bound, bool or_equal, uint32_t *count);
/* Replaces `*bound` with the place of the row after the next `skipped`; past the rows at hand, that is the horizon. */
bool feed_place(const struct feed *feed, uint32_t skipped, struct bound *bound);
/* The next rows, which stay at hand. */
struct batch *feed_peek(const struct feed *feed, uint32_t rows);
/* The next rows, which leave the feed. */
struct batch *feed_cut(struct feed *feed, uint32_t rows);

void feed_skip(struct feed *feed, uint32_t rows);
void feed_free(struct feed *feed);
