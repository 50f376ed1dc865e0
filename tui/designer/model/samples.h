/* The sample projects that come with the program. */
#pragma once

#include "weir/text.h"

/* The installed folder, or else the one in the source tree that the program was built in; NULL if there is none. */
const char *samples_folder(struct weir_arena *arena);
/* The first line of its opening comment. */
const char *sample_title(struct weir_host *host, const char *path, struct weir_arena *arena);
/* The path to open. A sample that is installed, or in a read-only folder, is copied to the user's state folder, with
 * its data; files that are there already are kept. NULL on failure. */
const char *writable_sample(struct weir_host *host, const char *path, struct weir_arena *arena,
                            struct weir_error *error);
