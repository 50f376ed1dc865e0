#pragma once

#include "weir/plan.h"

/* Rewrites the relative paths of a project that moves between two folders, so that they name the same files.
 * `plan` is of the project before the move. A path that starts with a parameter is left as it is. */
bool rebase_paths(struct weir_project *project, const struct weir_plan *plan, const char *from, const char *to,
                  struct weir_error *error);
