/* Opening and saving the project's file, and keeping unsaved edits against a crash. */
#pragma once

#include "designer/shell/shell.h"

struct project_files {
    const char *samples; /* their folder, or NULL */
    bool recovery_due;   /* there are edits that have not been kept aside yet */
    bool disk_touched;   /* something has written the project's file */
};

void open_start_screen(struct designer *designer);
/* In place of the present project: a project, a package, or data files as sources. On failure they set designer->error.
 */
bool open_paths(struct designer *designer, const char *const *paths, size_t count);
bool open_new_project(struct designer *designer);

/* Reloads the file if it has changed, or asks what to do. */
void check_disk_change(struct designer *designer);
void quit_designer(struct designer *designer);

void keep_unsaved_edits(struct designer *designer);
void offer_recovery(struct designer *designer);
