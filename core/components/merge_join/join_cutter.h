/* Cuts a Merge Join's two inputs into segments. All but cut_load and cut_free run in dispatch. */
#pragma once

#include "components/merge_join/right_group.h"
#include "components/merge_join/segment.h"

struct join_cutter {
    struct flow_operator *op;
    const struct join_config *join;
    struct ordered_input left, right;
    struct right_group group;
    size_t next_stored;    /* the store entry that the next left row is to meet */
    struct bound previous; /* the last left row in a segment */
    struct bound next;     /* the first that is not */
    bool has_news;         /* something has moved since the last watermark */
};

/* A segment whose right rows are not yet in one batch. */
struct cut {
    struct segment *segment;
    struct pieces pieces;
    const struct batch_store *store; /* or NULL */
    size_t stored;
};

void join_cutter_open(struct join_cutter *cutter, struct flow_operator *op);
/* DISPATCH_WORK fills in the cut. `loading` says that earlier cuts may still be reading the store. */
enum dispatch join_cutter_next(struct join_cutter *cutter, struct work *work, bool loading, struct cut *cut);
void join_cutter_close(struct join_cutter *cutter);

/* Sets the segment's right rows. */
bool cut_load(struct cut *cut, struct weir_error *error);
void cut_free(struct cut *cut);
