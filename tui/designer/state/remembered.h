/* What the designer keeps in the user's state folder between sessions: unsaved edits, and recent files. */
#pragma once

#include "designer/state/paths.h"
#include "designer/state/workspace.h"

/* Keeps the project's text aside if it has unsaved edits, and otherwise removes what was kept. */
bool recovery_update(const struct workspace *workspace, struct weir_error *error);
void recovery_discard(const struct workspace *workspace);
/* The text that an earlier session left unsaved for this path, or NULL. */
const char *recovery_find(struct weir_host *host, const char *path, struct weir_arena *arena);

/* Absolute paths, the latest first. Some may be gone. */
struct file_names recent_files(struct weir_host *host, struct weir_arena *arena);
void recent_files_add(struct weir_host *host, const char *path);
