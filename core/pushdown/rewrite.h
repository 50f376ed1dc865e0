/* The flow that is left for the engine. */
#pragma once

#include "pushdown/offload.h"
#include "pushdown/placement.h"

/* What stands in for the pushed components. */
struct replacement {
    /* Gives the source that one of a remaining component's inputs is to read, without its columns and order. NULL keeps
     * the input as it is. */
    struct weir_node *(*source_for)(struct translation *translation, const struct weir_component *reader,
                                    const struct weir_input *input, void *context);
    void *context;
    const char **inserts; /* for each pushed destination, the SQL that loads it; may be NULL if there are none */
};

struct weir_project *rewrite_project(struct translation *translation, const struct weir_project *project,
                                     const struct replacement *replacement, struct weir_error *error);

bool pushdown_begin(struct offload *offload, struct translation *translation, const struct offload_request *request,
                    struct weir_error *error);
bool spark_begin(struct offload *offload, struct translation *translation, const struct offload_request *request,
                 struct weir_error *error);
