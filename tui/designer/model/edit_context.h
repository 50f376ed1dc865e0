/* The edits in this folder are made of several of weir/edit.h's. One that fails may have done a part of its work,
 * which the caller drops. They need no designer and no terminal. */
#pragma once

#include "weir/edit.h"
#include "weir/plan.h"

/* Where an edit is made. */
struct edit_context {
    struct weir_project *project;
    const struct weir_plan *plan; /* from before the edit */
    const char *flow;
    struct weir_arena *arena;
    struct weir_error *error;
    const struct weir_check_options *check; /* for proposals; or NULL */
};

/* These give NULL where there is none, and accept a component that is NULL or of an unknown type. */
const struct weir_property *property_of_kind(const struct weir_component *component, enum weir_property_kind kind);
const struct weir_property *property_named(const struct weir_component *component, const char *key);
const char *text_of_kind(const struct weir_component *component, enum weir_property_kind kind);
const struct weir_connection_type *connection_type_of(const struct weir_node *connection);
bool is_source(const struct weir_component *component);
bool is_set(const struct weir_node *value);

/* Never NULL: columns that are not known yet are an empty schema. */
const struct weir_schema *columns_from(const struct weir_component *component, enum weir_columns_from side);
/* As an input names it: "lookup" for the main output, "lookup.no_match" for another. */
const char *output_name(struct weir_arena *arena, const struct weir_component *component, size_t output);
/* The reverse; NULL if there is none. `flow` may be NULL, and so may `owner`, which gets the component. */
const struct weir_output *output_named(const struct weir_flow *flow, const char *name,
                                       const struct weir_component **owner);
/* Whether `component` is `start` or gets rows from it, however indirectly. */
bool is_downstream(const struct weir_flow *flow, const struct weir_component *start,
                   const struct weir_component *component, struct weir_arena *arena);
