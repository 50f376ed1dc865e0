#include "data/columns/column.h"

#include "base/host.h"

#include <stdalign.h>
#include <string.h>

/* One block holds a column: this, then values, null flags and bytes. Bytes come last so that they can grow. */
struct column_store {
    atomic_uint owners;
    size_t nulls_at, bytes_at, byte_capacity;
    alignas(16) char data[];
};

size_t storage_width(enum storage storage)
{
    return storage == STORE_BYTES ? sizeof(uint32_t) : storage == STORE_INT128 ? sizeof(int128) : sizeof(int64_t);
}

static void point_into(struct column *column, struct column_store *store)
{
    column->store = store;
    column->values = store->data;
    column->bytes = column->storage == STORE_BYTES ? store->data + store->bytes_at : NULL;
    if (column->nulls)
        column->nulls = (uint8_t *)store->data + store->nulls_at;
}

bool column_create(struct column *column, struct weir_memory *memory, enum storage storage, uint32_t rows,
                   size_t byte_capacity)
{
    *column = (struct column){0};
    size_t nulls_at = ((size_t)rows + 1) * storage_width(storage) + WEIR_BLOCK_SLACK;
    size_t bytes_at = nulls_at + rows + (storage == STORE_BYTES ? WEIR_BLOCK_SLACK : 0);
    if (storage != STORE_BYTES)
        byte_capacity = 0;
    struct column_store *store =
        byte_capacity > COLUMN_MAX_BYTES ? NULL : weir_alloc(memory, sizeof *store + bytes_at + byte_capacity);
    if (!store)
        return false;
    *store =
        (struct column_store){.owners = 1, .nulls_at = nulls_at, .bytes_at = bytes_at, .byte_capacity = byte_capacity};
    *column = (struct column){.storage = storage, .rows = rows};
    point_into(column, store);
    if (storage == STORE_BYTES)
        column->offsets[0] = 0;
    return true;
}

uint8_t *column_nulls(struct column *column)
{
    if (!column->nulls)
        column->nulls = memset(column->store->data + column->store->nulls_at, 0, column->rows);
    return column->nulls;
}

bool column_reserve_bytes(struct column *column, size_t byte_capacity)
{
    struct column_store *store = column->store;
    if (byte_capacity <= store->byte_capacity)
        return true;
    if (byte_capacity > COLUMN_MAX_BYTES)
        return false;
    byte_capacity = MIN(MAX(byte_capacity, 2 * store->byte_capacity), COLUMN_MAX_BYTES);
    store = memory_resize_block(store, sizeof *store + store->bytes_at + byte_capacity);
    if (!store)
        return false;
    store->byte_capacity = byte_capacity;
    point_into(column, store);
    return true;
}

bool column_create_null(struct column *column, struct weir_memory *memory, enum storage storage, uint32_t rows)
{
    if (!column_create(column, memory, storage, rows, 0))
        return false;
    memset(column->values, 0, ((size_t)rows + 1) * storage_width(storage));
    memset(column_nulls(column), CELL_NULL, rows);
    return true;
}

bool column_create_constant(struct column *column, struct weir_memory *memory, enum storage storage, uint32_t rows,
                            const struct value *value)
{
    if (value->is_null)
        return column_create_null(column, memory, storage, rows);
    if (!column_create(column, memory, storage, rows, storage == STORE_BYTES ? rows * value->span.length : 0))
        return false;
    if (storage == STORE_INT64) {
        for (uint32_t row = 0; row < rows; row++)
            column->integers[row] = (int64_t)value->integer;
        return true;
    }
    for (uint32_t row = 0; row < rows; row++)
        column_set(column, row, value);
    return true;
}

struct column column_share(const struct column *column)
{
    if (column->store)
        atomic_fetch_add_explicit(&column->store->owners, 1, memory_order_relaxed);
    return *column;
}

struct column column_slice(const struct column *column, uint32_t first, uint32_t rows)
{
    struct column slice = column_share(column);
    slice.rows = rows;
    if (first) {
        slice.values = (char *)slice.values + first * storage_width(slice.storage);
        slice.nulls = slice.nulls ? slice.nulls + first : NULL;
    }
    return slice;
}

void column_release(struct column *column)
{
    if (column->store && atomic_fetch_sub_explicit(&column->store->owners, 1, memory_order_acq_rel) == 1)
        weir_free(column->store);
    *column = (struct column){0};
}

struct value column_get(const struct column *column, uint32_t row)
{
    struct value value = {.is_null = column_is_null(column, row)};
    switch (column->storage) {
    case STORE_INT64:
        value.integer = column->integers[row];
        break;
    case STORE_INT128:
        value.integer = column->wides[row];
        break;
    case STORE_DOUBLE:
        value.real = column->reals[row];
        break;
    case STORE_BYTES:
        value.span = column_span(column, row);
        break;
    }
    return value;
}

static bool set_bytes(struct column *column, uint32_t row, struct span span)
{
    size_t start = column->offsets[row];
    if (!column_reserve_bytes(column, start + span.length))
        return false;
    if (span.length)
        memcpy(column->bytes + start, span.bytes, span.length);
    column->offsets[row + 1] = (uint32_t)(start + span.length);
    return true;
}

bool column_set(struct column *column, uint32_t row, const struct value *value)
{
    static const struct value zero;
    if (value->is_null || column->nulls)
        column_nulls(column)[row] = value->is_null ? CELL_NULL : 0;
    if (value->is_null)
        value = &zero;
    switch (column->storage) {
    case STORE_INT64:
        column->integers[row] = (int64_t)value->integer;
        break;
    case STORE_INT128:
        column->wides[row] = value->integer;
        break;
    case STORE_DOUBLE:
        column->reals[row] = value->real;
        break;
    case STORE_BYTES:
        return set_bytes(column, row, value->span);
    }
    return true;
}

size_t column_size(const struct column *column)
{
    return column->rows * (storage_width(column->storage) + 1) + column_byte_count(column);
}

size_t column_footprint(const struct column *column)
{
    if (!column->store)
        return 0;
    /* A slice is charged for its part, as the other slices are for theirs. */
    size_t created_rows = (column->store->nulls_at - WEIR_BLOCK_SLACK) / storage_width(column->storage) - 1;
    bool shared = atomic_load_explicit(&column->store->owners, memory_order_relaxed) > 1;
    size_t whole = memory_block_size(column->store);
    return shared && created_rows ? whole * column->rows / created_rows : whole;
}

bool column_widen(struct column *out, struct weir_memory *memory, const struct column *column, struct weir_type from,
                  struct weir_type to)
{
    int128 factor = 1;
    if (to.kind == WEIR_DECIMAL)
        factor = power_of_ten(to.scale - from.scale);
    else if (type_widening_factor(from, to))
        factor = type_widening_factor(from, to);
    if (factor == 1 && storage_of(to) == column->storage) {
        *out = column_share(column);
        return true;
    }
    if (!column_create(out, memory, storage_of(to), column->rows, 0))
        return false;
    double divisor = (double)power_of_ten(from.scale);
    for (uint32_t row = 0; row < column->rows; row++) {
        if (out->storage == STORE_DOUBLE)
            out->reals[row] = (double)column->integers[row] / divisor;
        else if (out->storage == STORE_INT64)
            out->integers[row] = column->integers[row] * (int64_t)factor;
        else
            out->wides[row] = (column->storage == STORE_INT64 ? column->integers[row] : column->wides[row]) * factor;
    }
    column_copy_nulls(out, column);
    return true;
}

void column_copy_nulls(struct column *column, const struct column *from)
{
    if (from->nulls)
        memcpy(column_nulls(column), from->nulls, from->rows);
}
