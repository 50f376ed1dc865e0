#include "base/name_table.h"

#include <string.h>
#include <xxhash.h>

struct name_slot {
    const char *name;
    const void *value;
};

static struct name_slot *find_slot(const struct name_table *table, const char *name)
{
    size_t mask = table->capacity - 1;
    size_t index = (size_t)XXH3_64bits(name, strlen(name)) & mask;
    while (table->slots[index].name && strcmp(table->slots[index].name, name) != 0)
        index = (index + 1) & mask;
    return &table->slots[index];
}

static bool grow(struct name_table *table)
{
    struct name_table larger = *table;
    larger.capacity = table->capacity ? table->capacity * 2 : 8;
    larger.slots = WEIR_ARENA_NEW(table->arena, struct name_slot, larger.capacity);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].name)
            *find_slot(&larger, table->slots[i].name) = table->slots[i];
    *table = larger;
    return true;
}

void *name_table_get(const struct name_table *table, const char *name)
{
    return table->count ? (void *)find_slot(table, name)->value : NULL;
}

bool name_table_put(struct name_table *table, const char *name, const void *value)
{
    if (table->count * 4 >= table->capacity * 3 && !grow(table))
        return false;
    struct name_slot *slot = find_slot(table, name);
    table->count += !slot->name;
    *slot = (struct name_slot){name, value};
    return true;
}
