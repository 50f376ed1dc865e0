/* What has been done to previewed rows, as the components that would do it. The preview runs them in a copy of the
 * project, and keeping them adds the same ones to the flow. */
#pragma once

#include "designer/model/entries.h"

struct row_step {
    const char *type, *name;
    const char *output; /* that its rows leave by, as ".kept"; or NULL */
    const char *label;  /* where Total > 10 */
    struct weir_node *settings;
    bool replaces_last; /* it does the work of the step before it too, which is kept only for undo */
    struct weir_arena *arena;
};

/* Start one as {.arena.memory = account}. */
struct row_steps {
    struct weir_arena arena;
    struct row_step *items;
    size_t count;
};

/* `name` is what its component is named after, or NULL for the type. */
struct row_step step_of_type(struct weir_arena *arena, const char *type, const char *name);
struct entries step_entries(const struct row_step *step, const char *key);
/* Adds an entry to a list or a map, unless it has one of that name. */
void step_put(struct row_step *step, const char *key, struct property_entry entry);

/* Adds a copy. */
void steps_add(struct row_steps *steps, const struct row_step *step);
void steps_clear(struct row_steps *steps);
bool step_is_replaced(const struct row_steps *steps, const struct row_step *step);
/* Adds their components after the output that `last` names, and leaves the last one's output there. With a `reader`,
 * they go into the wire that feeds its `input`. */
bool steps_build(const struct edit_context *edit, const struct row_steps *steps, const char *reader, size_t input,
                 struct weir_label *last);
