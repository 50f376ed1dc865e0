/* What the two sampling components share. A row's fate depends only on the seed and its place in the input. */
#pragma once

#include "plan/component.h"

enum { SELECTED_OUTPUT, UNSELECTED_OUTPUT };

extern const struct weir_property sampling_seed_property;
extern const struct weir_port sampling_outputs[];

/* Gives both outputs the input's columns and order. */
bool check_sampling(struct check *check, uint64_t *seed);
/* Sends each row of the batch to the output that its flag names. */
bool emit_sample(struct flow_operator *op, struct work *work, const struct batch *batch, const bool *selected);
