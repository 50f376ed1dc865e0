/* Parameters and connections that take the place of a project's own, from a file that projects share: --env. */
#pragma once

#include "weir/document.h"

struct weir_environment {
    const char *name; /* prod: its file's name, without the folder and extension */
    const char *path;
    const struct weir_node *root;
};

/* `name` stands for environments/NAME.yaml beside the project, unless it is a path. The file is read once, into the
 * arena, which must outlive the plans and runs that are given the environment. */
const struct weir_environment *weir_environment_load(struct weir_host *host, const char *project_path, const char *name,
                                                     struct weir_arena *arena, struct weir_error *error);
/* The names of those beside the project, in order and NULL-terminated. NULL when out of memory. */
const char *const *weir_environment_names(const char *project_path, struct weir_arena *arena);
/* Whether an entry of a plan's root comes from the environment's file, so that an edit to the project would not show.
 */
bool weir_node_is_from_environment(const struct weir_node *node);
