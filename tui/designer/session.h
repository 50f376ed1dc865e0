#pragma once

#include "designer/designer.h"

enum session_end { SESSION_FAILED, SESSION_QUIT, SESSION_INTERRUPTED };

/* Runs the designer on the terminal until the user quits, or the terminal goes. `paths` are as for designer_open.
 * The caller has started no thread. */
enum session_end session_run(struct weir_host *host, const struct weir_run_options *options, const char *const *paths,
                             size_t count, struct weir_error *error);
