/* What the designer keeps in the user's state folder between sessions. */
#pragma once

#include "designer/model/paths.h"
#include "designer/model/workspace.h"

/* The path of a file there, and its text; NULL on failure. */
const char *state_file(struct weir_arena *arena, const char *name, struct weir_error *error);
char *read_state_file(struct weir_host *host, const char *path, struct weir_arena *arena);

/* Absolute paths, the latest first. Some may be gone. */
struct file_names recent_files(struct weir_host *host, struct weir_arena *arena);
void recent_files_add(struct weir_host *host, const char *path);
