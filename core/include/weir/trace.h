/* Finding out what becomes of a row. It reads the flow's sources, often twice, and writes nothing. */
#pragma once

#include "weir/run.h"

struct weir_trace_key {
    const char *column, *value; /* the value as weir writes it; NULL for a NULL */
};

struct weir_trace_request {
    const char *flow;
    const char *output; /* whose columns the keys name; NULL for the last that has them all */
    const struct weir_trace_key *keys;
    size_t key_count;
};

enum weir_fate {
    WEIR_ROW_READ, /* or made */
    WEIR_ROW_PASSED,
    WEIR_ROW_CHANGED,
    WEIR_ROW_MULTIPLIED,
    WEIR_ROW_DIVERTED, /* to one of several outputs */
    WEIR_ROW_UNMATCHED,
    WEIR_ROW_WRITTEN,
    WEIR_ROW_LOST, /* it cannot be followed any further */
    WEIR_ROW_ABSENT,
    WEIR_ROW_DROPPED,
    WEIR_ROW_FAILS /* a run would fail on it */
};

/* passed */
const char *weir_fate_name(enum weir_fate fate);

struct weir_trace_step {
    const char *component;
    enum weir_fate fate;
    const char *reason;  /* a sentence or two; may be empty */
    const bool *outputs; /* for each, whether the row leaves by it */
    size_t output_count;
};

struct weir_trace {
    struct weir_trace_step *steps; /* upstream first */
    size_t count;
    size_t telling; /* the step that best answers where the row went */
};

/* Returns when it is done, or soon after options->check.cancel is set. The result lives in the arena. */
bool weir_trace_row(const struct weir_project *project, const struct weir_run_options *options,
                    const struct weir_trace_request *request, struct weir_arena *arena, struct weir_trace *trace,
                    struct weir_error *error);
