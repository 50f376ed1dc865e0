/* A record of accumulators for each row, over a frame that ends at that row. */
#pragma once

#include "components/window/tape.h"
#include "components/window/window.h"

/* A record that outlives its step. */
struct saved_record {
    struct byte_heap heap;
    char *record;
    int64_t place;
};

/* Start one with its first four members set. */
struct frames {
    const struct tape *tape;
    const struct accumulator_list *list;
    int64_t length; /* in rows */
    size_t number_column;
    struct saved_record last;      /* the latest row's prefix */
    struct saved_record *suffixes; /* a stack: the nearer to the top, the earlier they begin */
    size_t suffix_count, suffix_capacity;
};

/* The next rows of the tape. */
struct frame_step {
    const struct batch *rows;
    int64_t place;
    uint32_t max_rows; /* to read at once */
    struct byte_heap *heap;
    struct weir_error *error;
};

/* The records are in the step's heap. NULL on failure. */
char **frames_advance(struct frames *frames, const struct frame_step *step);
void frames_free(struct frames *frames);
