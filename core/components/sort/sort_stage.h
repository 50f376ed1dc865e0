/* A Sort as a stage of another component. These replace `*rows` with the rows in order, and are false when out of
 * memory. */
#pragma once

#include "plan/partitions.h"
#include "plan/stages.h"

bool stage_sort(struct check *check, struct weir_input *rows, const struct weir_order *order);
/* Leaves rows alone whose order begins so. Otherwise the component blocks. */
bool stage_in_order(struct check *check, struct weir_input *rows, const struct weir_order *order);
