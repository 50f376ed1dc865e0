/* The flow that is left for the engine. */
#pragma once

#include "pushdown/offload.h"
#include "pushdown/placement.h"

/* Gives the source that one of a remaining component's inputs is to read in place of a pushed one, without its columns
 * and order. NULL keeps the input as it is. */
typedef struct weir_node *source_maker(struct translation *translation, const struct weir_component *reader,
                                       const struct weir_input *input);

/* `inserts` is NULL, or has the SQL that loads each pushed destination. */
struct weir_project *rewrite_project(struct translation *translation, const struct weir_project *project,
                                     source_maker *source_for, const char *const *inserts, struct weir_error *error);

bool pushdown_begin(struct offload *offload, struct translation *translation, const struct offload_request *request,
                    struct weir_error *error);
bool spark_begin(struct offload *offload, struct translation *translation, const struct offload_request *request,
                 struct weir_error *error);
