/* A probe watches one output for the rows that have certain values. It counts them, and keeps only the first. */
#pragma once

#include "data/columns/batch.h"
#include "weir/trace.h"

struct wanted {
    const char *column, *value; /* the value in its written form, or NULL */
    bool nocase, nopad;
};

struct kept_row {
    uint64_t count;
    struct weir_schema schema;
    const char **cells; /* in their written form, or NULL */
    bool has_error;     /* a run would fail on one of them */
};

struct probe {
    struct wanted *wanted;
    size_t count;
    bool is_by_likeness; /* these are not the user's keys, so other rows may have them too */
    bool is_done;
    struct kept_row same;
    struct kept_row near; /* the same but for case, spaces or the way that a number is written */
    struct weir_arena arena;
    struct probe *next; /* on the same output */
};

/* False when out of memory. */
bool probe_observe(struct probe *probe, const struct weir_schema *schema, const struct batch *batch);
/* NULL for a NULL, and where there is no such column. */
const char *kept_cell(const struct kept_row *row, const char *column);
/* How a near value differs: "case and spaces". */
const char *difference_between(struct weir_arena *arena, const char *one, const char *other);
