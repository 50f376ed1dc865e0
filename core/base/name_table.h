/* Finds a value by its exact name in constant time. Start one as {.arena = arena}. Names are borrowed. */
#pragma once

#include "weir/memory.h"

struct name_table {
    struct weir_arena *arena;
    struct name_slot *slots;
    size_t count, capacity;
};

/* NULL if the name is absent. */
void *name_table_get(const struct name_table *table, const char *name);
/* Replaces any earlier value. Returns false when out of memory. */
bool name_table_put(struct name_table *table, const char *name, const void *value);
