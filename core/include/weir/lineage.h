/* Following a column through a checked flow, and renaming it all the way. */
#pragma once

#include "weir/plan.h"

/* In place of an input's number: the file or table that the component reads itself. */
#define WEIR_OWN_TABLE SIZE_MAX

struct weir_column {
    const struct weir_component *component;
    size_t output, column;
};

/* A column of an input, that one of an output is made from. */
struct weir_origin {
    size_t input, column;
    bool is_copy; /* its values are those, unchanged */
};

/* Both give the number of items, which live in the arena. The outputs must be known. */
size_t weir_column_origins(struct weir_column column, struct weir_arena *arena, struct weir_origin **origins);
/* The columns of one output that are made from a column of an input; `column` is the output's in each result. */
size_t weir_column_heirs(const struct weir_component *component, size_t input, size_t column, size_t output,
                         struct weir_arena *arena, struct weir_origin **heirs);
/* The columns of an input, or of WEIR_OWN_TABLE. Those that are not known are an empty schema. */
const struct weir_schema *weir_input_columns(const struct weir_component *component, size_t input);

static inline const char *weir_column_name(struct weir_column column)
{
    return column.component->outputs[column.output].schema.fields[column.column].name;
}

enum weir_spelt_as { WEIR_SPELT_PLAINLY, WEIR_SPELT_IN_EXPRESSION, WEIR_SPELT_IN_SQL };

/* A place where a property names a column, which need not exist. */
struct weir_mention {
    const struct weir_property *property;
    const struct weir_node *node;
    bool is_key;           /* it is in the node's key, and not in its text */
    size_t offset, length; /* within that */
    enum weir_spelt_as spelling;
    const char *name;
    size_t input;
};

/* In the order of the text. `node` is the component's, or a copy of that. */
size_t weir_column_mentions(const struct weir_component *component, const struct weir_node *node,
                            struct weir_arena *arena, struct weir_mention **mentions);

/* What one component has to do with a column that is followed. */
struct weir_passage {
    struct weir_column *columns; /* of its outputs: those that the column is made from, or that are made from it */
    size_t count;
    bool is_origin;   /* one of them begins here */
    bool is_reached;  /* the column, or one made from it, comes in */
    const char *uses; /* then the properties that name it, as "keys, columns"; or NULL */
};

/* One for each component of the flow. NULL when out of memory. */
const struct weir_passage *weir_follow_column(const struct weir_flow *flow, struct weir_column column,
                                              struct weir_arena *arena);

enum weir_renaming {
    WEIR_RENAME_AT_ORIGIN, /* where it gets its name, or else with a new Select there */
    WEIR_RENAME_AFTER      /* its component has been given the new name since the check, or is the assumed source */
};

/* Renames a column in all that names it downstream. Tables, caches and scripts still get the old name.
 * `column` is of `flow`, which was checked with `options`.
 * It fails, changing nothing, if the flow would have more problems or other columns. */
bool weir_edit_rename_column(struct weir_project *project, const struct weir_check_options *options,
                             const struct weir_flow *flow, struct weir_column column, const char *name,
                             enum weir_renaming how, struct weir_error *error);
