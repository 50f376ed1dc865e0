#include "weir/document.h"

#include <string.h>

const struct weir_node *weir_node_get(const struct weir_node *map, const char *key)
{
    if (!map || map->kind != WEIR_MAP || !key)
        return NULL;
    for (size_t i = 0; i < map->count; i++)
        if (strcmp(map->items[i].key, key) == 0)
            return &map->items[i];
    return NULL;
}

const char *weir_node_text(const struct weir_node *map, const char *key)
{
    const struct weir_node *entry = weir_node_get(map, key);
    return entry && !entry->is_null ? entry->text : NULL;
}
