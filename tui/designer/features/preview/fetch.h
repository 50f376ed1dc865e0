/* Fetches a window of the previewed rows in the background, through the steps that were taken on them. */
#pragma once

#include "designer/features/preview/preview.h"

#define LAST_ROWS UINT64_MAX /* for preview_skip */

/* A background work's result. The first four members may be changed before it starts. */
struct row_fetch {
    struct weir_run_options options;
    struct row_steps steps;
    uint64_t read_limit;              /* it gives up once the sources have given more rows; 0 is none */
    const void *context;              /* the caller's */
    _Atomic(struct weir_rows *) rows; /* the latest; whoever exchanges them for NULL owns them */
    _Atomic uint64_t rows_read;
    bool gave_up, order_varies;
};

/* Not yet started. NULL when out of memory. */
struct background_work *create_fetch(struct designer *designer);
