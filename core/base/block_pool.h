/* Raw blocks from the system. Those of a buffer's size are kept for reuse, since page faults dominate short runs.
 * jemalloc and mimalloc were no faster than this, and a Sort's peak memory was a fifth higher with either. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct block_pool *block_pool_create(void);
void block_pool_destroy(struct block_pool *pool);

/* The size that a request is rounded up to. The other calls take only such sizes. */
size_t block_size_for(size_t bytes);
void *block_take(struct block_pool *pool, size_t size);
/* Whether block_take gives a block of this size fresh from the system. */
bool block_comes_zeroed(size_t size);
/* On failure the old block stays valid. */
void *block_resize(struct block_pool *pool, void *block, size_t old_size, size_t new_size);
void block_give_back(struct block_pool *pool, void *block, size_t size);
/* Lets it keep this much more than usual, for a run with many threads. */
void block_pool_allow(struct block_pool *pool, size_t extra_bytes);
/* Gives all that is spare back to the system. */
void block_pool_trim(struct block_pool *pool);
/* Keeps only a few spares until the next block_pool_allow. The first call also trims. */
void block_pool_shrink(struct block_pool *pool);
