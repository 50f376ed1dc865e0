/* Working with file names. Results live in the arena. */
#pragma once

#include "weir/files.h"

/* Without the folder, and without what follows the first dot. */
const char *file_stem_of(struct weir_arena *arena, const char *path);
/* "." when the path names none. */
const char *folder_of(struct weir_arena *arena, const char *path);
bool is_project_path(const char *path);
bool is_folder(const char *path);
/* By its first bytes. */
bool is_sqlite_file(const char *path);

/* `path` as seen from the working folder, when it was written as seen from `folder`. A leading ~/ is the home folder.
 */
const char *path_from(struct weir_arena *arena, const char *folder, const char *path);
/* Links among its folders are resolved, where they exist. */
const char *absolute_path(struct weir_arena *arena, const char *path);
/* The reverse of path_from. It is absolute when the two have only the root in common. */
const char *path_relative_to(struct weir_arena *arena, const char *folder, const char *path);
/* STEM.EXTENSION, or else STEM-2.EXTENSION and so on: the first that names no file in `folder`. */
const char *unused_file_name(struct weir_arena *arena, const char *folder, const char *stem, const char *extension);

struct file_names {
    const char **names; /* sorted; a folder's ends in a slash */
    size_t count;
};

struct file_names list_folder(struct weir_arena *arena, const char *folder);
