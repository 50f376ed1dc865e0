/* The branches that load a slowly changing dimension. */
#pragma once

#include "designer/model/entries.h"
#include "weir/connections.h"

/* What a column of the dimension is for. Those up to PART_FIXED need a column of the input. */
enum dimension_part {
    PART_KEY,
    PART_HISTORICAL,
    PART_CHANGING,
    PART_FIXED,
    PART_START,
    PART_END,
    PART_FLAG,
    PART_NONE
};

struct dimension {
    struct weir_table table;
    enum dimension_part *parts; /* for each of its columns, as is the next */
    const char **sources;       /* the input's column, or NULL */
};

/* Goes by the component's settings, and else by names. Give it the table. */
bool propose_dimension(const struct weir_component *component, struct dimension *dimension, struct weir_arena *arena);
/* The SQL condition for a current row; NULL where no column tells. */
const char *current_row_condition(const struct weir_component *component, const struct dimension *dimension,
                                  struct weir_arena *arena);
bool has_branches(const struct weir_component *component);
/* Sets the component up, and unless it has branches, adds those that update, end and insert rows. */
bool build_dimension(const struct edit_context *edit, const struct weir_component *component,
                     const struct dimension *dimension);
