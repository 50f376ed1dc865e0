/* Cuts a Merge Join's two inputs into segments. All but cut_load and cut_free run in claim. */
#pragma once

#include "components/merge_join/right_group.h"
#include "components/merge_join/segment.h"

struct join_cutter {
    struct step *step;
    const struct join *join;
    struct feed left, right;
    struct right_group group;
    size_t next_shelved;   /* the shelf entry that the next left row is to meet */
    struct bound previous; /* the last left row in a segment */
    struct bound next;     /* the first that is not */
    bool has_news;         /* something has moved since the last promise */
};

/* A segment whose right rows are not yet in one batch. */
struct cut {
    struct segment *segment;
    struct row_range *pieces;
    size_t piece_count;
    const struct shelf *shelf; /* or NULL */
    size_t shelved;
};

void join_cutter_open(struct join_cutter *cutter, struct step *step);
/* CLAIM_TASK fills in the cut. `loading` says that earlier cuts may still be reading the shelf. */
enum claim join_cutter_next(struct join_cutter *cutter, struct task *task, bool loading, struct cut *cut);
void join_cutter_close(struct join_cutter *cutter);

/* Sets the segment's right rows. */
bool cut_load(struct cut *cut, struct step *step, struct weir_error *error);
void cut_free(struct cut *cut);
