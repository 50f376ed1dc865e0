/* The stored form of a cache, which docs/cache-file.md describes: a header, and then blocks of packed rows.
 * Nothing that is read from one is trusted. */
#pragma once

#include "base/file.h"
#include "data/hash/packed_rows.h"

#define CACHE_FILE_VERSION 1

struct cache_layout {
    struct weir_schema schema;
    struct weir_order keys;
};

struct cache_block {
    uint64_t offset, checksum;
    uint32_t size, rows;
};

struct cache_header {
    struct cache_layout layout;
    struct cache_block *blocks;
    size_t block_count;
};

uint64_t cache_checksum(const char *bytes, size_t size);

/* Whether the file begins as a cache of any version does. */
bool cache_file_is_recognised(struct file *file, bool *recognised, struct weir_error *error);
/* The header lives in the arena. Errors name the file. */
bool cache_header_read(struct file *file, struct weir_arena *arena, struct cache_header *header,
                       struct weir_error *error);
/* The blocks are to follow, in order. */
bool cache_header_write(struct file *file, struct weir_memory *memory, const struct cache_header *header,
                        struct weir_error *error);
/* The block's bytes, once their checksum is right. */
char *cache_block_read(struct file *file, struct weir_memory *memory, const struct cache_block *block,
                       struct weir_error *error);

/* These two lie beneath the checksums. They fail with a message for bytes that weir would not have written. */
bool cache_description_parse(struct span bytes, struct weir_arena *arena, struct cache_header *header,
                             struct weir_error *error);
/* WEIR_BLOCK_SLACK bytes after the rows must be readable. */
struct batch *cache_block_decode(struct span bytes, uint32_t rows, const struct weir_schema *schema,
                                 struct weir_memory *memory, struct weir_error *error);

/* Says that the file is damaged, around the cause in `error`. Returns false. */
bool cache_file_blame(const struct file *file, struct weir_error *error);
