/* A trace follows a row by its key, wherever that is copied. Where the key ends, it goes on by the other values that
 * the row had, and at a join it looks for the row's keys on the other side. Those are known only after a run, so it
 * runs the flow until no probe is new. */
#pragma once

#include "tools/trace/probe.h"
#include "weir/lineage.h"

struct station {
    struct probe **outputs;  /* the row's on each; NULL where it is not followed */
    struct probe **watching; /* for each output, a list of all that watch it */
    struct probe *partner;   /* for a join: the row's keys, on the other side */
    const char *partner_name;
    bool is_start; /* the key begins here */
};

struct tracer {
    struct weir_arena arena;
    struct weir_project *project; /* a copy, with a source for each table that a Lookup reads */
    struct weir_plan *plan;
    const struct weir_flow *flow;
    struct station *stations; /* as the flow's components */
    bool has_new_probes;
};

/* The probe of the first input by which the row came, or NULL. */
const struct probe *arrival_at(const struct tracer *tracer, const struct weir_component *component, size_t *input);
bool tell_story(struct tracer *tracer, struct weir_arena *arena, struct weir_trace *trace);

static inline const struct probe *probe_on_input(const struct tracer *tracer, const struct weir_input *input)
{
    return input->from ? tracer->stations[input->from->index].outputs[input->output] : NULL;
}
