/* A column is a view of values in reference-counted storage, which never changes once it is shared.
 * Copying the struct borrows the column; column_share makes another owner. All zero is a valid empty column. */
#pragma once

#include "data/values/type_def.h"

/* A null flag that is not 0 means NULL. */
enum { CELL_NULL = 1, CELL_ERROR = 2 /* a NULL that stands for a row error, in previews */ };

/* In a list of rows to gather: a NULL. */
#define NO_ROW UINT32_MAX

/* Offsets have 32 bits. */
#define COLUMN_MAX_BYTES ((size_t)INT32_MAX)

/* A NULL's slot holds zero, or no bytes. Each array is followed by WEIR_BLOCK_SLACK bytes that may be read, and
 * scribbled on while the column is filled. */
struct column {
    enum storage storage;
    uint32_t rows;
    union {
        void *values;
        int64_t *integers;
        int128 *wides;
        double *reals;
        uint32_t *offsets; /* rows + 1 of them, into `bytes`; the first need not be 0 */
    };
    char *bytes;
    uint8_t *nulls; /* one flag a row; NULL if the column has no NULLs */
    struct column_store *store;
};

/* Values are left for the caller to write, but for offsets[0]. `byte_capacity` is for STORE_BYTES.
 * `rows` may be lowered afterwards. */
bool column_create(struct column *column, struct weir_memory *memory, enum storage storage, uint32_t rows,
                   size_t byte_capacity);
/* Gives a column that is being filled its null flags, all clear at first. Never fails: the room is already there. */
uint8_t *column_nulls(struct column *column);
/* Makes the same rows NULL as in another column of as many rows. */
void column_copy_nulls(struct column *column, const struct column *from);
/* Raises the byte capacity of a column that is being filled, keeping what is written. Its pointers move. */
bool column_reserve_bytes(struct column *column, size_t byte_capacity);
bool column_create_null(struct column *column, struct weir_memory *memory, enum storage storage, uint32_t rows);
bool column_create_constant(struct column *column, struct weir_memory *memory, enum storage storage, uint32_t rows,
                            const struct value *value);

struct column column_share(const struct column *column);
struct column column_slice(const struct column *column, uint32_t first, uint32_t rows);
/* Leaves it all zero. */
void column_release(struct column *column);

static inline bool column_is_null(const struct column *column, uint32_t row)
{
    return column->nulls && column->nulls[row];
}

static inline struct span column_span(const struct column *column, uint32_t row)
{
    return (struct span){column->bytes + column->offsets[row], column->offsets[row + 1] - column->offsets[row]};
}

/* The length of all its text. */
static inline size_t column_byte_count(const struct column *column)
{
    return column->storage == STORE_BYTES && column->rows ? column->offsets[column->rows] - column->offsets[0] : 0;
}

struct value column_get(const struct column *column, uint32_t row);
/* Fills a column a value at a time. Bytes must come in row order, and room is made for them. */
bool column_set(struct column *column, uint32_t row, const struct value *value);

size_t storage_width(enum storage storage);
/* The bytes of its values; and the memory that it keeps from being freed, spare capacity included. */
size_t column_size(const struct column *column);
size_t column_footprint(const struct column *column);

/* Converts to a type that holds every value exactly (see type_common). Shares the column if nothing changes. */
bool column_widen(struct column *out, struct weir_memory *memory, const struct column *column, struct weir_type from,
                  struct weir_type to);
