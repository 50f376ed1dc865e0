/* An index from keys to packed rows, built once and then read by many threads. What does not fit in memory goes to
 * disk, and is read from there a key at a time, or by index_sweep.h. index_layout.h shows how it is stored.
 *
 * Call add for every batch, then build, then find. Each may come from several threads, but the stages do not overlap.
 */
#pragma once

#include "base/spill_file.h"
#include "data/hash/key_table.h"

#include <stdatomic.h>

/* Which of a key's rows are needed. The index may hold more than these. */
enum rows_kept {
    KEEP_FIRST,
    KEEP_CONFLICT, /* the first, and the first that differs from it */
    KEEP_ALL
};

struct row_index_options {
    struct weir_memory *memory;
    struct spill_target spill;
    const atomic_bool *stopping;
    enum rows_kept kept;
    bool small; /* few rows are expected, so it is not worth dividing among threads */
};

struct index_limits {
    size_t resident; /* what the index may keep in memory */
    size_t working;  /* what building may use beside that, on all threads together */
    unsigned threads;
};

/* Some of a key's rows, end to end. The list is in the order in which they were added. */
struct piece {
    struct piece *next;
    uint32_t count, size;
    const char *rows; /* NULL when they are on disk, and then: */
    struct file *file;
    uint64_t offset;
};

struct row_index *row_index_create(const struct row_index_options *options);
/* Accepts NULL. */
void row_index_free(struct row_index *index);

/* `sequence` numbers the batches in their order, from 0, and may skip. `rows` has one for each key. */
bool row_index_add(struct row_index *index, size_t sequence, const struct key_list *keys, const struct batch *rows,
                   struct index_limits limits, struct weir_error *error);
/* Builds parts until none is left to take. The index is ready once every caller has returned. */
bool row_index_build(struct row_index *index, struct index_limits limits, struct weir_error *error);

/* Sets found[i] to the pieces of key i, or NULL. They live in `heap` and the index, and the caller may change them. */
bool row_index_find(const struct row_index *index, const struct key_list *keys, struct byte_heap *heap,
                    struct piece **found, struct weir_error *error);
/* A piece in `heap` with a copy of so many rows. NULL when out of memory. */
static inline struct piece *piece_copy(struct byte_heap *heap, uint32_t count, struct span rows)
{
    struct piece *piece = byte_heap_alloc(heap, sizeof *piece + rows.length);
    if (piece)
        *piece = (struct piece){
            .count = count, .size = (uint32_t)rows.length, .rows = memcpy(piece + 1, rows.bytes, rows.length)};
    return piece;
}

/* The piece's rows, read into `heap` if they are on disk. NULL on failure. */
const char *piece_rows(const struct piece *piece, struct byte_heap *heap, struct weir_error *error);
/* The first row of a list of pieces, likewise. `*conflict` tells whether a later one differs from it in a `compared`
 * column; NULL compares all. */
const char *pieces_first_row(const struct piece *first, const struct row_shape *shape, const bool *compared,
                             struct byte_heap *heap, bool *conflict, struct weir_error *error);

/* The common case has a faster way: all is in memory, and each key has one row, of at most so many bytes. */
bool row_index_is_plain(const struct row_index *index, size_t widest_row);
/* Sets found[i] to the row of key i, or NULL. */
void row_index_find_plain(const struct row_index *index, const struct key_list *keys, const char **found);
