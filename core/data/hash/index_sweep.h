/* Finding the keys of many batches in one pass over an index that is on disk, where each would cost a read.
 *
 * Call add for every batch, then run, then collect. Each may come from several threads, but the stages do not overlap.
 * Batches are told apart by their place, from 0. */
#pragma once

#include "data/hash/row_index.h"

/* How many keys make a sweep cheaper than their reads; UINT64_MAX if none do. */
uint64_t index_sweep_threshold(const struct row_index *index);

/* It takes about `max_bytes` of `memory`. The index is not a small one, and must outlive it. */
struct index_sweep *index_sweep_create(const struct row_index *index, struct weir_memory *memory,
                                       struct spill_target target, size_t max_bytes, size_t max_batches);
/* Accepts NULL. */
void index_sweep_free(struct index_sweep *sweep);
/* How many places it has. */
size_t index_sweep_capacity(const struct index_sweep *sweep);
/* Makes it ready for other batches. */
void index_sweep_clear(struct index_sweep *sweep);

bool index_sweep_add(struct index_sweep *sweep, size_t place, const struct key_list *keys, struct weir_error *error);
/* Goes through partitions until none is left to take. The sweep is over once every caller has returned. */
bool index_sweep_run(struct index_sweep *sweep, struct weir_error *error);
/* For each key that was added there, sets is_known[i], and found[i] to its piece in `heap`, or NULL. A key with many
 * or wide rows is left unknown, for row_index_find. */
bool index_sweep_collect(const struct index_sweep *sweep, size_t place, struct byte_heap *heap, bool *is_known,
                         struct piece **found, struct weir_error *error);
