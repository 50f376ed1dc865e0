#include "data/hash/packed_rows.h"

#include "base/host.h"
#include "data/columns/gather.h"

enum { FLAG_SIZE = 1, LENGTH_SIZE = sizeof(uint32_t), PREFETCH_DISTANCE = 16 };

/* A field's size, but for the bytes of its text. */
static size_t fixed_size(enum storage storage)
{
    return FLAG_SIZE + (storage == STORE_BYTES ? LENGTH_SIZE : storage_width(storage));
}

static size_t field_size(enum storage storage, const char *field)
{
    return fixed_size(storage) + (storage == STORE_BYTES ? load_uint32(field + FLAG_SIZE) : 0);
}

bool row_shape_create(struct row_shape *shape, struct weir_arena *arena, const struct weir_schema *schema)
{
    *shape = (struct row_shape){WEIR_ARENA_NEW(arena, enum storage, schema->count), schema->count};
    for (size_t i = 0; shape->storages && i < schema->count; i++)
        shape->storages[i] = storage_of(schema->fields[i].type);
    return shape->storages;
}

static inline void pack_numbers(char *out, uint32_t *restrict cursors, struct column column, size_t width)
{
    for (uint32_t row = 0; row < column.rows; row++) {
        char *field = out + cursors[row];
        field[0] = column_is_null(&column, row);
        memcpy(field + FLAG_SIZE, (const char *)column.values + row * width, width);
        cursors[row] += (uint32_t)(FLAG_SIZE + width);
    }
}

static void pack_bytes(char *out, uint32_t *restrict cursors, struct column column)
{
    for (uint32_t row = 0; row < column.rows; row++) {
        char *field = out + cursors[row];
        uint32_t length = column.offsets[row + 1] - column.offsets[row];
        field[0] = column_is_null(&column, row);
        memcpy(field + FLAG_SIZE, &length, LENGTH_SIZE);
        memcpy(field + FLAG_SIZE + LENGTH_SIZE, column.bytes + column.offsets[row], length);
        cursors[row] += FLAG_SIZE + LENGTH_SIZE + length;
    }
}

bool packed_rows_reserve(struct column *room, struct weir_memory *memory, const struct batch *batch, size_t spare)
{
    uint32_t rows = batch->rows;
    size_t fixed = spare, text = 0;
    for (size_t i = 0; i < batch->column_count; i++) {
        fixed += fixed_size(batch->columns[i].storage);
        text += column_byte_count(&batch->columns[i]);
    }
    if (!column_create(room, memory, STORE_BYTES, rows, fixed * rows + text))
        return false;
    uint32_t *restrict starts = room->offsets;
    for (size_t row = 0; row <= rows; row++)
        starts[row] = (uint32_t)(row * fixed);
    for (size_t i = 0; rows && i < batch->column_count; i++) {
        const uint32_t *offsets = batch->columns[i].offsets;
        for (size_t row = 0; batch->columns[i].storage == STORE_BYTES && row <= rows; row++)
            starts[row] += offsets[row] - offsets[0];
    }
    return true;
}

bool batch_pack_rows(struct column *packed, struct weir_memory *memory, const struct batch *batch)
{
    uint32_t rows = batch->rows;
    if (!packed_rows_reserve(packed, memory, batch, 0))
        return false;
    /* Each cursor begins at its row's start, and so ends as the offset of the next row. */
    uint32_t *cursors = memmove(packed->offsets + 1, packed->offsets, rows * sizeof *cursors);
    for (size_t i = 0; i < batch->column_count; i++) {
        struct column column = batch->columns[i];
        column.rows = rows;
        if (column.storage == STORE_BYTES)
            pack_bytes(packed->bytes, cursors, column);
        else if (column.storage == STORE_INT128)
            pack_numbers(packed->bytes, cursors, column, sizeof(int128));
        else
            pack_numbers(packed->bytes, cursors, column, sizeof(int64_t));
    }
    return true;
}

static inline void unpack_numbers(char *restrict values, const char **restrict rows, uint32_t count, size_t width)
{
    for (uint32_t row = 0; row < count; row++) {
        memcpy(values + row * width, rows[row] + FLAG_SIZE, width);
        rows[row] += FLAG_SIZE + width;
    }
}

static void unpack_bytes(struct column column, const char **restrict rows)
{
    uint32_t end = 0;
    for (uint32_t row = 0; row < column.rows; row++) {
        uint32_t length = load_uint32(rows[row] + FLAG_SIZE);
        const char *bytes = rows[row] + FLAG_SIZE + LENGTH_SIZE;
        copy_with_slack(column.bytes + end, bytes, length);
        end += length;
        column.offsets[row + 1] = end;
        rows[row] = bytes + length;
    }
}

static bool unpack_column(struct column *column, struct weir_memory *memory, enum storage storage, const char **rows,
                          uint32_t count)
{
    size_t text = 0;
    bool is_text = storage == STORE_BYTES;
    unsigned flags = 0;
    for (uint32_t row = 0; row < count; row++) {
        __builtin_prefetch(rows[MIN(row + PREFETCH_DISTANCE, count - 1)]);
        flags |= (uint8_t)rows[row][0];
        text += is_text ? load_uint32(rows[row] + FLAG_SIZE) : 0;
    }
    if (text > COLUMN_MAX_BYTES || !column_create(column, memory, storage, count, text))
        return false;
    if (flags) {
        uint8_t *restrict nulls = column_nulls(column);
        for (uint32_t row = 0; row < count; row++)
            nulls[row] = (uint8_t)rows[row][0];
    }
    if (is_text)
        unpack_bytes(*column, rows);
    else if (storage == STORE_INT128)
        unpack_numbers(column->values, rows, count, sizeof(int128));
    else
        unpack_numbers(column->values, rows, count, sizeof(int64_t));
    return true;
}

static void skip_column(enum storage storage, const char **rows, uint32_t count)
{
    size_t fixed = fixed_size(storage);
    for (uint32_t row = 0; row < count; row++)
        rows[row] += fixed + (storage == STORE_BYTES ? load_uint32(rows[row] + FLAG_SIZE) : 0);
}

struct batch *batch_unpack_rows(struct weir_memory *memory, const struct row_shape *shape, const bool *wanted,
                                const char **rows, uint32_t count)
{
    struct batch *batch = batch_create(memory, shape->count, count);
    for (size_t i = 0; batch && i < shape->count; i++) {
        if (wanted && !wanted[i])
            skip_column(shape->storages[i], rows, count);
        else if (!unpack_column(&batch->columns[i], memory, shape->storages[i], rows, count))
            return batch_abandon(batch);
    }
    return batch;
}

const char *row_of_nulls(struct weir_arena *arena, const struct row_shape *shape, uint8_t flag)
{
    char *row = weir_arena_alloc(arena, shape->count * fixed_size(STORE_INT128) + WEIR_BLOCK_SLACK, 1), *field = row;
    for (size_t i = 0; row && i < shape->count; field += fixed_size(shape->storages[i++]))
        *field = (char)flag;
    return row;
}

const char *row_field(const struct row_shape *shape, const char *row, size_t column)
{
    for (size_t i = 0; i < column; i++)
        row += field_size(shape->storages[i], row);
    return row;
}

const char *row_end(const struct row_shape *shape, const char *row)
{
    return row_field(shape, row, shape->count);
}

bool rows_differ(const struct row_shape *shape, const bool *wanted, const char *left, const char *right)
{
    for (size_t i = 0; i < shape->count; i++) {
        size_t left_size = field_size(shape->storages[i], left), right_size = field_size(shape->storages[i], right);
        if ((!wanted || wanted[i]) && (left_size != right_size || memcmp(left, right, left_size) != 0))
            return true;
        left += left_size;
        right += right_size;
    }
    return false;
}
