/* Finds where a project uses a connection or a parameter. */
#pragma once

#include "project/draft.h"

struct reference_search {
    struct draft *draft;
    const char *name;
    const char *replacement; /* NULL only looks */
    const char *user;        /* found: the first component, connection or flow that uses it */
};

bool follow_connection(struct reference_search *search);
bool follow_parameter(struct reference_search *search);
