#include "project/value.h"

#include "project/place.h"

#include <string.h>

/* The places of values that stand in no document, and only have a style. */
static const struct weir_node_place block_style = {.form = FORM_BLOCK}, flow_style = {.form = FORM_FLOW};

static struct weir_node *new_value(struct weir_arena *arena, enum weir_node_kind kind)
{
    struct weir_node *value = WEIR_ARENA_NEW(arena, struct weir_node, 1);
    if (value)
        value->kind = kind;
    return value;
}

struct weir_node *weir_value_text(struct weir_arena *arena, const char *text)
{
    struct weir_node *value = text ? new_value(arena, WEIR_SCALAR) : NULL;
    return value && (value->text = weir_arena_text(arena, text)) ? value : NULL;
}

struct weir_node *weir_value_list(struct weir_arena *arena)
{
    return new_value(arena, WEIR_LIST);
}

struct weir_node *weir_value_map(struct weir_arena *arena)
{
    return new_value(arena, WEIR_MAP);
}

struct weir_node *value_in_block_style(struct weir_node *collection)
{
    if (collection)
        collection->place = &block_style;
    return collection;
}

struct weir_node *value_in_flow_style(struct weir_node *collection)
{
    if (collection)
        collection->place = &flow_style;
    return collection;
}

static bool detach_from_document(struct weir_arena *arena, struct weir_node *node)
{
    const struct weir_node_place *place = node->place && node->place->target ? node->place->target : node->place;
    node->place = !place || node->kind == WEIR_SCALAR ? NULL : place->form == FORM_BLOCK ? &block_style : &flow_style;
    return (!node->key || (node->key = weir_arena_text(arena, node->key))) &&
           (!node->text || (node->text = weir_arena_text(arena, node->text)));
}

/* Turns a shallow copy into a deep one. */
static bool deepen(struct weir_arena *arena, struct weir_node *node, bool keep_places)
{
    const struct weir_node *shared = node->items;
    struct weir_node *items = NULL;
    for (size_t i = 0; i < node->count; i++) {
        if (!WEIR_ARENA_EXTEND(arena, items, i))
            return false;
        items[i] = shared[i];
        if (!deepen(arena, &items[i], keep_places))
            return false;
    }
    node->items = items;
    return keep_places || detach_from_document(arena, node);
}

static struct weir_node *copy(struct weir_arena *arena, const struct weir_node *value, bool keep_places)
{
    struct weir_node *node = value ? new_value(arena, value->kind) : NULL;
    if (!node)
        return NULL;
    *node = *value;
    return deepen(arena, node, keep_places) ? node : NULL;
}

struct weir_node *weir_value_copy(struct weir_arena *arena, const struct weir_node *value)
{
    return copy(arena, value, false);
}

struct weir_node *value_copy_placed(struct weir_arena *arena, const struct weir_node *value)
{
    return copy(arena, value, true);
}

bool weir_value_add(struct weir_arena *arena, struct weir_node *collection, const char *key,
                    const struct weir_node *item)
{
    return value_put(arena, collection, key, weir_value_copy(arena, item)) != NULL;
}

bool weir_value_add_text(struct weir_arena *arena, struct weir_node *collection, const char *key, const char *text)
{
    return value_put(arena, collection, key, weir_value_text(arena, text)) != NULL;
}

bool weir_values_equal(const struct weir_node *left, const struct weir_node *right)
{
    if (!left || !right)
        return left == right;
    if (left->kind != right->kind || left->count != right->count || left->is_null != right->is_null)
        return false;
    if (left->kind == WEIR_SCALAR)
        return left->is_null || strcmp(left->text, right->text) == 0;
    for (size_t i = 0; i < left->count; i++) {
        if (left->kind == WEIR_MAP && strcmp(left->items[i].key, right->items[i].key) != 0)
            return false;
        if (!weir_values_equal(&left->items[i], &right->items[i]))
            return false;
    }
    return true;
}

struct weir_node *value_item(struct weir_node *collection, size_t index)
{
    return collection && index < collection->count ? (struct weir_node *)&collection->items[index] : NULL;
}

struct weir_node *value_get(struct weir_node *map, const char *key)
{
    return (struct weir_node *)weir_node_get(map, key);
}

size_t value_index(const struct weir_node *collection, const struct weir_node *item)
{
    return (size_t)(item - collection->items);
}

struct weir_node *value_push(struct weir_arena *arena, struct weir_node *collection, const char *key,
                             const struct weir_node *item)
{
    if (!collection || !item || (collection->kind == WEIR_MAP && !key))
        return NULL;
    struct weir_node added = *item, *items = (struct weir_node *)collection->items;
    added.key = NULL;
    if (collection->kind == WEIR_MAP && !(added.key = weir_arena_text(arena, key)))
        return NULL;
    if (!WEIR_ARENA_EXTEND(arena, items, collection->count))
        return NULL;
    collection->items = items;
    items[collection->count] = added;
    return &items[collection->count++];
}

struct weir_node *value_insert(struct weir_arena *arena, struct weir_node *collection, size_t index, const char *key,
                               const struct weir_node *item)
{
    return value_push(arena, collection, key, item) ? value_move(collection, collection->count - 1, index) : NULL;
}

struct weir_node *value_replace(struct weir_node *node, const struct weir_node *value)
{
    if (!node || !value)
        return NULL;
    struct weir_node old = *node;
    *node = *value;
    node->key = old.key;
    if (old.place && old.place->complete && (old.count || !value->place))
        node->place = old.place;
    return node;
}

struct weir_node *value_put(struct weir_arena *arena, struct weir_node *map, const char *key,
                            const struct weir_node *item)
{
    struct weir_node *entry = value_get(map, key);
    return entry ? value_replace(entry, item) : value_push(arena, map, key, item);
}

struct weir_node *value_section(struct weir_arena *arena, struct weir_node *map, const char *key)
{
    struct weir_node *section = value_get(map, key);
    if (!section || section->is_null)
        return value_put(arena, map, key, value_in_block_style(weir_value_map(arena)));
    return section->kind == WEIR_MAP ? section : NULL;
}

struct weir_node *value_move(struct weir_node *collection, size_t from, size_t to)
{
    struct weir_node *items = (struct weir_node *)collection->items, moved = items[from];
    if (from < to)
        memmove(&items[from], &items[from + 1], (to - from) * sizeof moved);
    else
        memmove(&items[to + 1], &items[to], (from - to) * sizeof moved);
    items[to] = moved;
    return &items[to];
}

void value_remove(struct weir_node *collection, size_t index)
{
    value_move(collection, index, collection->count - 1);
    collection->count--;
}

void value_remove_key(struct weir_node *map, const char *key)
{
    const struct weir_node *entry = weir_node_get(map, key);
    if (entry)
        value_remove(map, value_index(map, entry));
}
