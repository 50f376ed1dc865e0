#include "data/columns/batch_codec.h"

#include <string.h>

struct batch_head {
    uint32_t rows, column_count;
};

/* Its values, null flags and bytes follow. */
struct column_head {
    uint32_t byte_count;
    uint16_t storage, has_nulls;
};

static size_t values_size(const struct column *column)
{
    return column->rows ? (column->rows + (column->storage == STORE_BYTES)) * storage_width(column->storage) : 0;
}

size_t batch_encoded_size(const struct batch *batch)
{
    size_t size = sizeof(struct batch_head);
    WEIR_EACH (column, batch->columns, batch->column_count)
        size += sizeof(struct column_head) + values_size(column) + (column->nulls ? column->rows : 0) +
                column_byte_count(column);
    return size;
}

static char *put(char *out, const void *bytes, size_t size)
{
    return size ? mempcpy(out, bytes, size) : out;
}

static const char *get(const char *in, void *bytes, size_t size)
{
    put(bytes, in, size);
    return in + size;
}

void batch_encode(const struct batch *batch, char *out)
{
    out = put(out, &(struct batch_head){batch->rows, (uint32_t)batch->column_count}, sizeof(struct batch_head));
    WEIR_EACH (column, batch->columns, batch->column_count) {
        struct column_head head = {(uint32_t)column_byte_count(column), (uint16_t)column->storage,
                                   column->nulls != NULL};
        out = put(out, &head, sizeof head);
        out = put(out, column->values, values_size(column));
        out = put(out, column->nulls, head.has_nulls ? column->rows : 0);
        if (head.byte_count)
            out = put(out, column->bytes + column->offsets[0], head.byte_count);
    }
}

struct batch *batch_decode(struct weir_memory *memory, const char *bytes)
{
    struct batch_head batch_head;
    bytes = get(bytes, &batch_head, sizeof batch_head);
    struct batch *batch = batch_create(memory, batch_head.column_count, batch_head.rows);
    for (size_t i = 0; batch && i < batch->column_count; i++) {
        struct column *column = &batch->columns[i];
        struct column_head head;
        bytes = get(bytes, &head, sizeof head);
        if (!column_create(column, memory, head.storage, batch->rows, head.byte_count))
            return batch_abandon(batch);
        bytes = get(bytes, column->values, values_size(column));
        if (head.has_nulls)
            bytes = get(bytes, column_nulls(column), batch->rows);
        bytes = get(bytes, column->bytes, head.byte_count);
        uint32_t shift = head.storage == STORE_BYTES ? column->offsets[0] : 0;
        for (size_t row = 0; shift && row <= batch->rows; row++)
            column->offsets[row] -= shift;
    }
    return batch;
}
