/* Finds where a project uses a connection, a parameter, a flow or a job. */
#pragma once

#include "project/draft.h"
#include "weir/catalog.h"

struct reference_search {
    struct draft *draft;
    const char *name;
    const char *replacement; /* NULL only looks */
    const char *user;        /* found: the first component, task, connection or flow that uses it */
};

typedef bool (*property_visitor)(struct reference_search *search, struct weir_node *owner,
                                 const struct weir_property *property);

/* Visits each property that a connection, flow, component, job or task has, until a visit fails. */
bool visit_properties(struct reference_search *search, property_visitor visit);
/* Visitors that note each use of the search's name, and replace it if the search has a replacement. */
bool visit_connection_use(struct reference_search *search, struct weir_node *owner,
                          const struct weir_property *property);
bool visit_parameter_use(struct reference_search *search, struct weir_node *owner,
                         const struct weir_property *property);
bool visit_flow_use(struct reference_search *search, struct weir_node *owner, const struct weir_property *property);
bool visit_job_use(struct reference_search *search, struct weir_node *owner, const struct weir_property *property);
/* As visit_parameter_use, in the values and expressions of other parameters. */
void find_in_parameters(struct reference_search *search);
