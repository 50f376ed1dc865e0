/* Finds where a project uses a connection or a parameter. */
#pragma once

#include "project/draft.h"
#include "weir/catalog.h"

struct reference_search {
    struct draft *draft;
    const char *name;
    const char *replacement; /* NULL only looks */
    const char *user;        /* found: the first component, connection or flow that uses it */
};

typedef bool (*property_visitor)(struct reference_search *search, struct weir_node *owner,
                                 const struct weir_property *property);

/* Visits each property that a connection, flow or component has, until a visit fails. */
bool visit_properties(struct reference_search *search, property_visitor visit);
/* Visitors that note each use of the search's name, and replace it if the search has a replacement. */
bool visit_connection_use(struct reference_search *search, struct weir_node *owner,
                          const struct weir_property *property);
bool visit_parameter_use(struct reference_search *search, struct weir_node *owner,
                         const struct weir_property *property);
