/* A flow that a job runs once for each file. */
#pragma once

#include "designer/model/edit_context.h"

/* If the file is one of those that a loop around the flow goes through, the source reads the loop's variable instead.
 * `variable` gets its name, or NULL. */
bool read_loop_file(const struct edit_context *edit, const char *source, const char *file, const char **variable);
