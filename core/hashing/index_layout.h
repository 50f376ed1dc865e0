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
 * A partition too large to build at once becomes several segments, in row order. */
#pragma once

#include "base/file.h"
#include "hashing/row_index.h"

#include <pthread.h>

/* Not aligned. A long key's head means nothing. */
struct entry_header {
    struct hash_key key;
    uint32_t count, size; /* of the rows */
};

struct entry {
    struct hash_key key;
    uint32_t count, size;
    const char *rows;
};

static inline struct entry entry_at(const char *bytes)
{
    struct entry_header header;
    memcpy(&header, bytes, sizeof header);
    bytes += sizeof header;
    if (header.key.tail & KEY_IS_LONG)
        header.key.bytes = bytes;
    return (struct entry){header.key, header.count, header.size, bytes + hash_key_long_size(&header.key)};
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

/* Bytes in memory, or else at an offset in a file. */
struct extent {
    char *bytes;
    uint64_t offset;
};

struct run {
    struct extent entries;
    uint32_t starts[]; /* of each partition, and the end of the last */
};

struct segment {
    struct extent entries;
    uint32_t *directory; /* where each bucket starts, and the last one ends; NULL for an empty partition */
    unsigned shift;      /* from a hash to its bucket */
    struct segment *next;
};

/* A file that is made when first written to. */
struct scratch_file {
    struct file *file;
    uint64_t size;
};

struct row_index {
    struct row_index_options options;
    uint32_t partition_mask;
    atomic_size_t resident;
    atomic_uint_fast64_t added_bytes, spilled;
    atomic_bool is_plain;

    pthread_mutex_t lock; /* over these, while adding and building: */
    struct run **runs;
    size_t run_count, run_capacity;
    struct scratch_file run_file, segment_file;
    uint32_t next_partition, builders;

    struct segment partitions[];
};

/* Orders `size` bytes of entries, in `part_count` parts, into a segment in memory. `*used` is the size of its entries.
 */
bool segment_build(struct row_index *index, struct segment *segment, const struct span *parts, size_t part_count,
                   size_t size, size_t *used);
/* Merges buckets until each is about one cheap read. */
bool segment_coarsen(struct segment *segment, struct weir_memory *memory, size_t used);
size_t segment_directory_size(const struct segment *segment);
