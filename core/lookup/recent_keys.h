/* A partial cache: the rows of recently used keys, and the keys that had none. For many threads at once. */
#pragma once

#include "hashing/row_index.h"

struct recent_key;

struct recent_keys *recent_keys_create(struct weir_memory *memory);
/* Accepts NULL. */
void recent_keys_free(struct recent_keys *recent);

/* For each key that is known, sets pinned[i] and pieces[i], which has no rows for a miss. Else pinned[i] is NULL.
 * A key stays while it is pinned, and counts as used when it is let go. */
void recent_keys_pin(struct recent_keys *recent, const struct key_list *keys, struct recent_key **pinned,
                     struct piece *pieces);
void recent_keys_unpin(struct recent_keys *recent, struct recent_key *const *pinned, uint32_t count);

/* Copies each key's pieces, dropping the least recently used keys to stay within `limit` bytes. A key with a great
 * many rows is passed over. */
bool recent_keys_add(struct recent_keys *recent, const struct key_list *keys, struct piece *const *found, size_t limit,
                     uint64_t *evictions, struct weir_error *error);
