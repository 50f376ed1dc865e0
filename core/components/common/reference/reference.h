/* The rows that a component looks up by key, wherever they come from and however they are cached.
 *
 * Whatever the source, it is always weir's own comparison that picks among the rows that may match. So the cache mode
 * changes only where their row_index lives:
 *
 *                    full                   partial and none
 *   input or cache   in memory if it fits   on disk
 *   database         the same               nowhere: for each batch, the database offers rows for its keys;
 *                                           or on disk, if it cannot be asked for keys
 *
 * A partial cache puts an lru_cache in front. */
#pragma once

#include "data/hash/index_sweep.h"
#include "io/db/database.h"

enum reference_source { REFERENCE_INPUT, REFERENCE_DATABASE, REFERENCE_CACHE };
enum cache_mode { CACHE_FULL, CACHE_PARTIAL, CACHE_NONE };

/* Which rows an index holds, and under what keys. Columns are numbered as they are read. */
struct index_recipe {
    struct key_spec keys;
    size_t *stored;         /* the columns that are kept for each row; */
    struct row_shape shape; /* how many, and how they are packed */
    enum rows_kept kept;
    bool nulls_equal;
};

/* As row_index_add, from rows as they are read. Leaves out those that nothing can match. */
bool index_add_rows(struct row_index *index, const struct index_recipe *recipe, struct weir_memory *memory,
                    struct index_limits limits, size_t sequence, const struct batch *rows, struct weir_error *error);

struct reference_plan {
    enum reference_source source;
    enum cache_mode mode;
    size_t max_memory;
    struct index_recipe recipe;

    size_t input;       /* the wire that brings the rows, or fills the cache; 0 if there is none */
    size_t *input_read; /* the columns that are read from it */
    size_t input_read_count;
    struct database_read database;
    const char *cache; /* the connection's name */
};

/* `plan` must outlive it. */
struct reference *reference_open(struct flow_operator *op, const struct reference_plan *plan, struct weir_error *error);
/* Accepts NULL. */
void reference_close(struct reference *reference);

/* ---- Loading, by the component's own work items */

struct reference_work {
    bool builds; /* otherwise it adds one of these: */
    struct batch *rows;
    struct database_chunk chunk;
    size_t sequence;
};

/* DISPATCH_DONE means that the reference is ready, and is the answer from then on. */
enum dispatch reference_dispatch(struct reference *reference, struct work *work, struct reference_work *item);
bool reference_process(struct reference *reference, struct reference_work *item, struct weir_error *error);
void reference_work_free(struct reference_work *item);

/* ---- Finding, from many threads. `keys` are extracted with the spec that recipe.keys was paired with. */

/* All zero is an empty one. */
struct matches {
    uint32_t *key_of_row;  /* numbers the distinct keys */
    struct piece **pieces; /* of each distinct key; NULL for a miss */
    struct key_list keys;  /* likewise, if the reference has a filter */
    uint32_t key_count;
    uint32_t asked_count; /* of those, how many were asked of a database or a disk */

    struct byte_heap heap;
    struct row_index *overflow; /* see reference_ask.c */
};

/* Sets is_known[i] for each key that need not be asked for. Those get no pieces. */
typedef void reference_filter(void *context, const struct key_list *keys, bool *is_known);
void reference_set_filter(struct reference *reference, reference_filter *filter, void *context);

/* Free the matches even after a failure. */
bool reference_find(struct reference *reference, struct work *work, const struct batch *keys, struct matches *matches);
void matches_free(struct matches *matches);

/* The index of a full cache, or else NULL. */
const struct row_index *reference_full_index(const struct reference *reference);
/* Finding in two calls, with a sweep of that index between them. Both take the same keys. */
bool reference_add_to_sweep(struct reference *reference, struct work *work, const struct batch *keys,
                            struct index_sweep *sweep, size_t place);
bool reference_find_swept(struct reference *reference, struct work *work, const struct batch *keys,
                          const struct index_sweep *sweep, size_t place, struct matches *matches);

/* See row_index_is_plain. */
bool reference_is_plain(const struct reference *reference, size_t widest_row);
/* Sets each key's match, or NULL. */
void reference_find_plain(const struct reference *reference, const struct key_list *keys, const char **found);
