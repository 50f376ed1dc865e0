/* The rows that a tap or a preview has kept (see run.h), as text, and what can be said of each column. */
#pragma once

#include "weir/run.h"

/* A copy, which outlives its run. */
struct weir_rows {
    struct weir_schema schema; /* no columns until the tapped flow has begun */
    size_t count;
    uint64_t skipped;    /* the rows before these, by `preview_skip` */
    bool whole;          /* with those, these are all of the output's rows, not only the first or the next */
    const char *failing; /* the component where a run would have failed, and the preview went on; or NULL */
    struct weir_error failure;
    struct batch *batch;
    struct weir_arena arena;
};

/* What is there so far. NULL when out of memory. */
struct weir_rows *weir_run_rows(struct weir_run *run, struct weir_memory *memory);
/* Accepts NULL. */
void weir_rows_free(struct weir_rows *rows);

enum weir_cell_kind {
    WEIR_CELL_VALUE,
    WEIR_CELL_NULL,
    WEIR_CELL_ERROR /* a run would have a row error here */
};

/* Appends a value in its written form, with control characters spelt out. It stops after about `limit` bytes. */
enum weir_cell_kind weir_rows_cell(const struct weir_rows *rows, size_t row, size_t column, size_t limit,
                                   struct weir_text *text);

/* Appends a cell that has a value as an expression that equals it. */
void weir_rows_constant(const struct weir_rows *rows, size_t row, size_t column, struct weir_text *text);

enum weir_trend {
    WEIR_UNSORTED,
    WEIR_CONSTANT, /* no two rows differ */
    WEIR_ASCENDING,
    WEIR_DESCENDING
};

/* By weir's comparison rule. Error cells are left out of everything but their own count. */
struct weir_profile {
    size_t nulls, errors;
    size_t distinct;         /* not counting NULL */
    size_t min_row, max_row; /* where the ends of the range are, if any value is distinct */
    enum weir_trend trend;
};

/* False when out of memory. */
bool weir_rows_profile(const struct weir_rows *rows, size_t column, struct weir_profile *profile);
