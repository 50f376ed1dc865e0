/* Rows as strings of bytes, for tables that fetch whole rows at random. Equal rows pack to equal bytes.
 *
 * Each field is a null flag of one byte, and then a number of 8 or 16 bytes, or a length of 4 and that many bytes.
 * A NULL holds zero. Numbers are little-endian and not aligned. Cache files store rows in this form. */
#pragma once

#include "data/columns/batch.h"
#include "data/values/digits.h"

#include <string.h>

struct row_shape {
    enum storage *storages;
    size_t count;
};

bool row_shape_create(struct row_shape *shape, struct weir_arena *arena, const struct weir_schema *schema);

/* Makes a column of bytes, not yet written, with room for each row of the batch and `spare` bytes more. */
bool packed_rows_reserve(struct column *room, struct weir_memory *memory, const struct batch *batch, size_t spare);
/* Makes a column of bytes that holds each row of the batch. */
bool batch_pack_rows(struct column *packed, struct weir_memory *memory, const struct batch *batch);
/* Only the `wanted` columns are made; NULL wants all. Each of `rows` is moved on to its row's end, after which
 * WEIR_BLOCK_SLACK bytes must be readable. */
struct batch *batch_unpack_rows(struct weir_memory *memory, const struct row_shape *shape, const bool *wanted,
                                const char **rows, uint32_t count);

/* A row whose every field has this null flag. */
const char *row_of_nulls(struct weir_arena *arena, const struct row_shape *shape, uint8_t flag);
/* Where the field begins, with its null flag. */
const char *row_field(const struct row_shape *shape, const char *row, size_t column);
const char *row_end(const struct row_shape *shape, const char *row);
/* Whether they differ in a wanted column; NULL wants all. */
bool rows_differ(const struct row_shape *shape, const bool *wanted, const char *left, const char *right);

static inline uint32_t load_uint32(const char *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}
