/* Checking on behalf of a run, and finding things in the result. */
#pragma once

#include "weir/plan.h"

#include <stdatomic.h>

struct check_request {
    struct weir_check_options options;
    struct sessions *sessions; /* NULL: the check has its own, which only read */
    const atomic_bool *stopping;
    const char *temp_dir;
    size_t max_bytes;    /* unless 0: once the plan and the tree take more, the other components stay unchecked */
    struct timespec now; /* zero: the clock's */
    bool about_to_run;
    const char *only_feeding; /* an output's name: leaves out the components that do not feed it */
};

/* Looking for the nearest spelling goes through every name, so it stops after this many problems. */
enum { MAX_HINTED_PROBLEMS = 50 };

struct weir_plan *plan_check(const struct weir_project *project, const struct check_request *request);

/* Fills in by_name. False when out of memory. */
bool flow_sort_names(struct weir_flow *flow, struct weir_arena *arena);
/* Resolves `component` or `component.output`. */
bool flow_find_output(const struct weir_flow *flow, const char *name, const struct weir_component **component,
                      size_t *output, struct weir_error *error);
/* The memory that it holds, beside the project's tree. */
size_t plan_bytes(const struct weir_plan *plan);
/* How many times as large it would be without request.max_bytes, at a guess. */
double plan_shortfall(const struct weir_plan *plan);
