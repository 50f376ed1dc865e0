/* A partial cache: the rows of recently used keys, and the keys that had none. For many threads at once. */
#pragma once

#include "data/hash/row_index.h"
#include "plan/operator.h"

/* `max_memory` only shapes it: lru_cache_add has the limit. */
struct lru_cache *lru_cache_create(struct flow_operator *op, size_t max_memory);
/* Accepts NULL. */
void lru_cache_free(struct lru_cache *lru);

/* Sets is_known[i], and for a known key found[i], which is a copy in `heap`, or NULL for a miss. Once the heap has
 * `max_bytes`, the other keys pass for unknown. False when out of memory. */
bool lru_cache_find(struct lru_cache *lru, const struct key_list *keys, struct byte_heap *heap, size_t max_bytes,
                    bool *is_known, struct piece **found);

/* Copies each key's pieces, dropping the least recently used keys to stay within `limit` bytes. A key with a great
 * many rows, or a very wide one, is passed over. */
bool lru_cache_add(struct lru_cache *lru, const struct key_list *keys, struct piece *const *found, size_t limit,
                   uint64_t *evictions, struct weir_error *error);
