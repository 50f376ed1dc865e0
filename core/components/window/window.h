/* A Window is up to five stages:
 *
 *   arguments ─► Sort ─► ranking ─┬─────────────► framer
 *                                 └─► Aggregate ─►
 *
 * The Aggregate gives a row of totals for each partition, when the frame is all of it. The framer does the rest. */
#pragma once

#include "components/aggregate/measures.h"
#include "components/common/ranking.h"

/* Any other frame is a number of rows. */
#define FRAME_SO_FAR INT64_MAX
#define FRAME_ALL 0

enum window_source { FROM_RANKING, FROM_OTHER_ROW, FROM_TOTALS, FROM_RUNNING, FROM_MOVING };

struct window_column {
    enum window_source source;
    size_t column;          /* of the ranked rows, or of the totals */
    int64_t offset;         /* to the other row */
    struct measure measure; /* of an aggregate */
};

struct window_config {
    struct weir_order partition, order;
    int64_t frame;
    struct call_list list;
    struct window_column *columns; /* one for each call */
    size_t *call_of;               /* for each output column: its call's number, from 1; or 0 if it passes through */
    struct accumulator_list running, moving;
    size_t number_column;  /* the row number's, in the ranked rows */
    int64_t behind, ahead; /* how many other rows of its partition a row needs */
    bool has_totals;
    struct key_spec partition_keys; /* as the ranked rows' order begins */
};

bool window_check(struct check *check);
void window_to_sql(struct translation *translation);

extern const struct component_def window_framer;
