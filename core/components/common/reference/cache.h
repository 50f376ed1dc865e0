/* The session of a cache connection: rows in the order they came, and the indexes that Lookups have made of them.
 *
 * The rows come from a cache_transform, or else from the cache's file. An index is built by the first Lookups that
 * need it, and serves every later one that compares keys in the same way, whichever columns it takes. */
#pragma once

#include "components/common/reference/cache_file.h"
#include "components/common/reference/reference.h"
#include "plan/connection.h"

#include <pthread.h>

struct cache {
    struct session *session;
    const char *path; /* NULL if it is not kept */
    struct weir_arena arena;

    bool is_fresh;              /* the task under way has filled it */
    bool has_rows;              /* it is filled, being filled, or its file is open */
    struct cache_header header; /* in the arena */
    struct file *file;          /* holds the blocks: the cache's file, or that of `filled` */
    struct spill_file filled;
    struct weir_text last_block; /* not yet in the header, and stays in memory */
    uint32_t last_block_rows;

    pthread_mutex_t lock; /* over the list */
    struct shared_index *indexes;
};

extern const struct connection_def cache_connection;

bool cache_open(struct session *session, struct weir_error *error);
void cache_close(struct session *session);
/* For check and open functions. */
struct cache *cache_of(struct sessions *sessions, const char *name, struct weir_error *error);

/* Names too, since a cache and a plan do not end together. */
bool cache_layout_copy(struct weir_arena *arena, struct cache_layout *copy, const struct cache_layout *layout);

/* ---- Filling, from one thread at a time */

/* Forgets what it held. */
bool cache_start_filling(struct cache *cache, const struct cache_layout *layout, struct spill_target target);
bool cache_append(struct cache *cache, const struct column *packed_rows, struct weir_error *error);
/* Fails if filling the cache would overwrite some other kind of file. */
bool cache_check_path(const struct cache *cache, struct weir_error *error);
bool cache_write(const struct cache *cache, struct file *file, struct weir_error *error);

/* ---- Reading */

/* Opens the file, if the cache has no rows yet. */
bool cache_load(struct cache *cache, struct weir_error *error);
uint64_t cache_row_count(const struct cache *cache);
size_t cache_block_count(const struct cache *cache);
/* For any thread. */
struct batch *cache_read_block(const struct cache *cache, size_t number, struct weir_error *error);

/* The index for the recipe's keys, which may not be built yet. It stores every column of every row. For any thread. */
struct shared_index *cache_share_index(struct cache *cache, const struct index_recipe *recipe, bool in_memory,
                                       struct weir_error *error);
/* Joins in building it, and returns when it is ready. */
bool shared_index_build(struct shared_index *shared, struct index_limits limits, struct weir_error *error);
/* What it has written to disk since this was last asked. */
uint64_t shared_index_take_spilled(struct shared_index *shared);
struct row_index *shared_index_rows(const struct shared_index *shared);
void shared_indexes_free(struct shared_index *first);
