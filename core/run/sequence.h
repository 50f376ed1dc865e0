#pragma once

#include "exec/runtime.h"

/* The body of the run's thread. */
void run_flows(struct weir_run *run);
