/* Changing a tree of nodes in an arena. Adding or removing an item moves its siblings, so pointers to them go stale.
 * As in edit.h, NULL stands for a failed allocation and is accepted everywhere. */
#pragma once

#include "weir/edit.h"

/* A deep copy that remembers where each node is written, so it must not outlive the document. */
struct weir_node *value_copy_placed(struct weir_arena *arena, const struct weir_node *value);
/* Asks that the collection be written an entry a line, however short it is. Returns it. */
struct weir_node *value_in_block_style(struct weir_node *collection);
struct weir_node *value_in_flow_style(struct weir_node *collection);

struct weir_node *value_item(struct weir_node *collection, size_t index);
struct weir_node *value_get(struct weir_node *map, const char *key);
size_t value_index(const struct weir_node *collection, const struct weir_node *item);

/* These take the item as it is, without copying what it holds, and give its new address. */
struct weir_node *value_insert(struct weir_arena *arena, struct weir_node *collection, size_t index, const char *key,
                               const struct weir_node *item);
struct weir_node *value_push(struct weir_arena *arena, struct weir_node *collection, const char *key,
                             const struct weir_node *item);
/* Replaces the entry with that key, or adds it last. */
struct weir_node *value_put(struct weir_arena *arena, struct weir_node *map, const char *key,
                            const struct weir_node *item);
/* The node keeps its key, and its place in the text. */
struct weir_node *value_replace(struct weir_node *node, const struct weir_node *value);
/* The map under that key, made if it is absent or null. NULL if something else is there. */
struct weir_node *value_section(struct weir_arena *arena, struct weir_node *map, const char *key);

void value_remove(struct weir_node *collection, size_t index);
void value_remove_key(struct weir_node *map, const char *key);
struct weir_node *value_move(struct weir_node *collection, size_t from, size_t to);
