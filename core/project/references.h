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
bool follow_connection(struct reference_search *search);
bool follow_parameter(struct reference_search *search);
