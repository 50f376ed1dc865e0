/* Input that a Lookup sets aside while its full cache is on disk, to answer it by one sweep of that. A backlog FILLS
 * with batches, is SWEPT on all threads, and EMPTIES in order; then it fills again. */
#pragma once

#include "components/common/reference/reference.h"
#include "exec/spill.h"

enum backlog_stage { BACKLOG_FILLS, BACKLOG_IS_SWEPT, BACKLOG_EMPTIES };

struct waiting_batch {
    struct batch *batch; /* NULL if it is on disk, or was taken */
    struct spill_block block;
    size_t bytes; /* 0 if it goes to disk */
    uint32_t rows;
};

struct lookup_backlog {
    struct flow_operator *op;
    struct reference *reference;
    struct index_sweep *sweep;
    struct spill *spill;
    struct waiting_batch *batches;
    size_t max_bytes; /* of those, in memory */
    uint64_t max_rows;

    /* For dispatch. */
    enum backlog_stage stage;
    size_t count, given_back, bytes;
    uint64_t rows;
    unsigned sweepers;
};

/* After how many input rows it pays to start one; UINT64_MAX if it never does. */
uint64_t backlog_threshold(const struct reference *reference);
struct lookup_backlog *backlog_create(struct flow_operator *op, struct reference *reference);
/* Accepts NULL. */
void backlog_free(struct lookup_backlog *backlog);

/* ---- In dispatch */

/* Gives the batch a place, which may end the filling. */
size_t backlog_reserve(struct lookup_backlog *backlog, const struct batch *input);
/* Once every batch has been taken back. */
void backlog_refill(struct lookup_backlog *backlog);

/* ---- In process */

/* Takes work->input, whose extracted keys these are. */
bool backlog_put(struct lookup_backlog *backlog, struct work *work, size_t place, const struct batch *keys);
struct batch *backlog_take(struct lookup_backlog *backlog, size_t place, struct weir_error *error);
