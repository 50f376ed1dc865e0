/* Handing a flow's work to its databases, or to Spark. Either way the engine is left with a smaller flow, in which a
 * source stands for each part that was handed over. So it still does the writing, all or nothing, and still verifies
 * the order of what comes back. */
#pragma once

#include "plan/connection.h"

struct offload_request {
    const struct weir_project *project;
    const struct weir_plan *plan;
    const struct weir_flow *flow; /* checked just before its run */
    struct sessions *sessions;
    bool pushdown;            /* even if the flow does not ask for it */
    const char *spark_master; /* or NULL */
    const atomic_bool *stopping;
    /* A line for the user. */
    void (*note)(void *context, const char *text);
    void *context;
};

/* All zero is an empty one. */
struct offload {
    struct weir_project *project; /* with what is left of the flow; NULL if that is all of it */
    char *folder;                 /* of the rows that Spark made */
};

/* Before the first flow of a run on Spark: fails if one of the plan's flows has a component that Spark cannot take. */
bool offload_admits(struct weir_memory *memory, const struct weir_plan *plan, struct weir_error *error);
/* After the flow's sql_before. On Spark, this is where the work is done. */
bool offload_begin(struct offload *offload, const struct offload_request *request, struct weir_error *error);
/* Once the flow has ended, or offload_begin has failed. */
void offload_end(struct offload *offload);
