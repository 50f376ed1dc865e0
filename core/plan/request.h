/* Checking on behalf of a run, and finding things in the result. */
#pragma once

#include "weir/plan.h"

#include <stdatomic.h>

/* A job that is being checked or run, inside those that run it. */
struct job_call {
    const char *project_path, *job;
    const struct job_call *outer;
};

struct check_request {
    struct weir_check_options options;
    struct sessions *sessions; /* NULL: the check has its own, which only read */
    const atomic_bool *stopping;
    const char *temp_dir;
    size_t max_bytes; /* unless 0: once the plan and the tree take more, the other components stay unchecked */
    struct weir_run_facts facts;
    bool takes_samples; /* variables that a job sets get likely values, such as a loop's first */
    /* For a task that is about to run: the variables as they stand. Jobs are then not checked. */
    const struct weir_parameter *variables;
    bool without_flows;           /* only parameters and connections */
    const struct weir_node *flow; /* or else the one that it runs */
    bool is_in_transaction;
    const struct component_def *stand_in; /* a type that only this flow may use, or NULL */
    /* For a job that another project runs: */
    const struct job_call *caller;
    const struct weir_node *supplied; /* its `with` */
    struct name_table *checked_calls;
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
/* The same; but a NULL name is the one main output that nothing reads. */
bool flow_find_rows(const struct weir_flow *flow, const char *name, const struct weir_component **component,
                    size_t *output, struct weir_error *error);
/* NULL if it has no job. */
const char *project_first_job(const struct weir_project *project);
/* The memory that it holds, beside the project's tree. */
size_t plan_bytes(const struct weir_plan *plan);
/* How many times as large it would be without request.max_bytes, at a guess. */
double plan_shortfall(const struct weir_plan *plan);
