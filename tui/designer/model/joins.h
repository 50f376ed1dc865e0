/* Help with joins and lookups. */
#pragma once

#include "designer/model/entries.h"

struct key_proposal {
    const struct weir_field *left, *right;
    int score;
};

struct key_proposals {
    struct key_proposal *items; /* the likeliest first */
    size_t count;
};

/* Pairs of columns that look like keys, going by their names. */
struct key_proposals propose_join_keys(const struct weir_component *component, struct weir_arena *arena);

/* The picks of the component's other side, or NULL. */
const struct weir_property *other_side_picks(const struct weir_component *component);
/* Renames each column that would come in from the other side under a name that the input has already.
 * `renamed` gets "Name as Genre_Name, ..."; nothing is changed if there is no clash. */
bool rename_clashing_columns(const struct edit_context *edit, const struct weir_component *component,
                             struct weir_text *renamed);
