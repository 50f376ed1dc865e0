#pragma once

#include "designer/designer.h"

/* Runs the designer on the terminal until the user quits, or the terminal goes. `paths` are as for designer_open.
 * The caller has started no thread. */
bool session_run(struct weir_host *host, const struct weir_run_options *options, const char *const *paths, size_t count,
                 struct weir_error *error);
