/* The lines that have cron or systemd run a job every night. */
#pragma once

#include "weir/plan.h"

/* `path` is the project's, made absolute. `job` may be NULL, for what `weir run` chooses. */
void schedule_describe(struct weir_text *text, const struct weir_plan *plan, const char *path, const char *job);
