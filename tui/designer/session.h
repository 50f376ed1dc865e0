#pragma once

#include "weir/run.h"

enum session_end { SESSION_FAILED, SESSION_QUIT, SESSION_INTERRUPTED };

/* Runs the designer on the terminal until the user quits, or the terminal goes. `paths` are as for designer_open.
 * The caller has started no thread. If it sets `is_stuck`, a thread still waits on a server, and the caller must end
 * the process without freeing the host. */
enum session_end session_run(struct weir_host *host, const struct weir_run_options *options, const char *const *paths,
                             size_t count, bool *is_stuck, struct weir_error *error);
