#include "plan/partitions.h"

static bool are_among(const struct weir_key *some, const struct weir_key *others, size_t count)
{
    WEIR_EACH (key, some, count) {
        bool found = false;
        WEIR_EACH (other, others, count)
            found |= key->column == other->column && key->nocase == other->nocase && key->nopad == other->nopad;
        if (!found)
            return false;
    }
    return true;
}

bool order_groups_by(const struct weir_order *order, const struct weir_order *keys)
{
    return keys->count <= order->count && are_among(keys->keys, order->keys, keys->count) &&
           are_among(order->keys, keys->keys, keys->count);
}

bool orders_join(struct weir_arena *arena, const struct weir_order *first, const struct weir_order *then,
                 struct weir_order *joined)
{
    size_t count = first->count + then->count;
    struct weir_key *keys = WEIR_ARENA_NEW(arena, struct weir_key, count);
    for (size_t i = 0; keys && i < count; i++)
        keys[i] = i < first->count ? first->keys[i] : then->keys[i - first->count];
    *joined = (struct weir_order){keys, count};
    return keys != NULL;
}

bool order_in_partitions(struct weir_arena *arena, const struct weir_order *given, const struct weir_order *partition,
                         const struct weir_order *within, struct weir_order *order)
{
    struct weir_order start = {order_groups_by(given, partition) ? given->keys : partition->keys, partition->count};
    return orders_join(arena, &start, within, order);
}
