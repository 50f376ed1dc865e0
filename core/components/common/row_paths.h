/* The paths that a column gives, for components that read or write a file for each row. */
#pragma once

#include "plan/component.h"

struct row_paths {
    size_t column;
    const char *name, *folder;
    const char *encoding; /* of text; NULL for UTF-8 */
    bool wants_bom;
};

extern const struct weir_property path_column_property, row_folder_property;

/* Reads those two properties, and `encoding`. */
bool check_row_paths(struct check *check, struct row_paths *paths);
/* For a row whose path is not NULL. Fails if it leads out of the folder, or to something that is no plain file. */
bool row_path(const struct row_paths *paths, const struct batch *batch, uint32_t row, char path[PATH_MAX],
              struct weir_error *error);
