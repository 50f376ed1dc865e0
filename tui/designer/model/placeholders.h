/* What an import leaves for a person: components and tasks that have a `todo`, or are placeholders. */
#pragma once

#include "designer/model/edit_context.h"

/* NULL if there is nothing to do there. */
const char *todo_of(const struct weir_component *component);
/* Whether it is a placeholder that a script can take the place of. Accepts NULL. */
bool can_become_script(const struct weir_component *component);
/* The script has the placeholder's wires, columns and variables, and its source as a comment. It fails until it is
 * written. `name` gets the script's. */
bool turn_into_script(const struct edit_context *edit, const struct weir_component *placeholder,
                      struct weir_label *name);
