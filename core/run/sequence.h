#pragma once

#include "exec/runtime.h"

/* The body of the run's thread. */
enum weir_outcome run_flows(struct weir_run *run);
