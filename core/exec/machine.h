/* What this process may use, within the limits of its cgroup. */
#pragma once

#include "weir/run.h"

uint64_t machine_memory(struct weir_host *host);
/* Fills in the budget, threads and spill folder where the options leave them open. */
void machine_fill_defaults(struct weir_host *host, struct weir_run_options *options);

/* What the process's cgroups allow, of either version; UINT64_MAX for no limit. `root` stands before /proc and /sys. */
uint64_t cgroup_memory(struct weir_host *host, const char *root);
uint64_t cgroup_cores(struct weir_host *host, const char *root);
