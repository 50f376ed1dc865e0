/* Orders that keep the rows of a partition together. */
#pragma once

#include "weir/types.h"

/* Whether the order begins with just these keys, in any sequence and direction. */
bool order_groups_by(const struct weir_order *order, const struct weir_order *keys);
/* One order, and then the other. */
bool orders_join(struct weir_arena *arena, const struct weir_order *first, const struct weir_order *then,
                 struct weir_order *joined);
/* The partition's keys and then `within`. The first are in the sequence and directions of `given`, if it groups by
 * them. */
bool order_in_partitions(struct weir_arena *arena, const struct weir_order *given, const struct weir_order *partition,
                         const struct weir_order *within, struct weir_order *order);
