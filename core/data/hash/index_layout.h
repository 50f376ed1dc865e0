/* How a row_index is stored.
 *
 * An entry is a header, the bytes of a long key, and packed rows. Each batch that is added becomes a run: an entry for
 * each row, ordered by partition (the low bits of the hash). Building gathers one partition from every run and orders
 * it by bucket (the high bits) into a segment, where a key's rows share entries:
 *
 *   run 0  | p0 | p1 | p2 |                  directory   0     0     31          90
 *   run 1  | p0 | p1 | p2 |   ->   p1's segment          | key a, row | key b, row, row | ...
 *
 * So a probe touches two places: the directory, and the entry that holds both key and row. Runs and segments each stay
 * in memory while there is room. A segment on disk keeps a coarser directory in memory, and costs one read a probe.
 * A partition too large to build at once is split by more bits of the hash, through runs of its own. A part that is
 * still too large, as when one key has most rows, becomes a chain of segments in row order. */
#pragma once

#include "base/host.h"
#include "data/hash/row_index.h"

enum { PARTITION_BITS = 8, PARTITIONS = 1 << PARTITION_BITS };

/* Larger ones stay on disk until they are needed. */
enum { SMALL_PIECE_SIZE = 512 };

/* Not aligned. A long key's head means nothing. */
struct entry_header {
    struct hash_key key;
    uint32_t count, size; /* of the rows */
};

struct index_entry {
    struct hash_key key;
    uint32_t count, size;
    const char *rows;
};

static inline struct index_entry entry_at(const char *bytes)
{
    struct entry_header header;
    memcpy(&header, bytes, sizeof header);
    bytes += sizeof header;
    if (header.key.tail & KEY_IS_LONG)
        header.key.bytes = bytes;
    return (struct index_entry){header.key, header.count, header.size, bytes + hash_key_long_size(&header.key)};
}

/* Returns where the rows go. */
static inline char *entry_begin(char *out, struct entry_header header)
{
    memcpy(out, &header, sizeof header);
    out += sizeof header;
    if (header.key.tail & KEY_IS_LONG)
        memcpy(out, header.key.bytes, (uint32_t)header.key.tail);
    return out + hash_key_long_size(&header.key);
}

/* On disk, each quarter of the partitions is in a file of its own, which goes as soon as they are built. */
enum { RUN_QUARTERS = 4 };

struct index_run {
    char *bytes; /* NULL once it is on disk */
    struct spill_extent quarters[RUN_QUARTERS];
    uint32_t starts[]; /* of each partition, and the end of the last */
};

struct run_list {
    struct index_run **runs; /* in row order; NULL where a batch had no rows */
    size_t count, capacity;
    uint32_t mask; /* of their partitions */
    struct spill_file files[RUN_QUARTERS];
};

static inline uint32_t quarter_of(const struct run_list *list, uint32_t partition)
{
    return partition * RUN_QUARTERS / (list->mask + 1);
}

/* Its first partition. */
static inline uint32_t quarter_start(const struct run_list *list, uint32_t quarter)
{
    return (quarter * (list->mask + 1) + RUN_QUARTERS - 1) / RUN_QUARTERS;
}

struct index_segment {
    struct spill_extent entries;
    uint32_t *directory; /* where each bucket starts, and the last one ends; NULL for an empty partition */
    unsigned shift;      /* from a hash to its bucket */
    uint32_t part_mask;  /* 0 unless this stands for a partition that was split; then `next` is the array of parts */
    struct index_segment *next;
};

struct row_index {
    struct row_index_options options;
    uint32_t partition_mask;
    atomic_size_t resident;
    atomic_uint_fast64_t added_rows, added_bytes, segment_bytes_on_disk;
    atomic_bool is_plain, has_runs_on_disk;
    shared_count widest_row;

    pthread_mutex_t lock; /* over these, while adding and building: */
    struct run_list runs;
    uint32_t next_partition, builders;

    atomic_uint built_in_quarter[RUN_QUARTERS];
    struct spill_file segment_file;

    struct index_segment partitions[];
};

/* What is searched: an index's partitions, or a single one. */
struct partitions {
    const struct index_segment *segments;
    uint32_t mask;
};

/* As row_index_find. */
bool partitions_find(struct partitions partitions, const struct key_list *keys, struct byte_heap *heap,
                     struct piece **found, struct weir_error *error);

/* Entries of one row each, in several pieces. */
struct entry_spans {
    struct span *spans;
    size_t count, size;
};

/* Orders entries into a segment whose own bytes have room for them. `*used` is the size of its entries. */
bool segment_build(struct row_index *index, struct index_segment *segment, const struct entry_spans *entries,
                   size_t *used);
/* Merges buckets until each has about `bucket_size` bytes. */
bool segment_coarsen(struct index_segment *segment, struct weir_memory *memory, size_t used, size_t bucket_size);
size_t segment_directory_size(const struct index_segment *segment);
/* Orders one partition's entries into a run in memory, by `mask` of the next bits of the hash. */
bool run_fill_from_entries(struct index_run *run, struct weir_memory *memory, const struct entry_spans *entries,
                           uint32_t mask);

void run_list_start(struct run_list *list, const struct row_index_options *options, uint32_t mask);
/* A new, empty run at that place in the list, which owns it. */
struct index_run *run_list_add(struct run_list *list, struct weir_memory *memory, size_t place);
bool run_move_to_disk(struct row_index *index, struct run_list *list, struct index_run *run, struct weir_error *error);
/* Leaves it empty. */
void run_list_free(struct run_list *list);

/* Counts the bytes as resident, if there is room for them. */
bool index_find_room(struct row_index *index, size_t size, size_t limit);
