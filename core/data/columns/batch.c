#include "data/columns/batch.h"

#include "base/host.h"

/* A first guess at a text value's length; column_set makes more room as needed. */
enum { USUAL_TEXT_BYTES = 8 };

struct batch *batch_create(struct weir_memory *memory, size_t column_count, uint32_t rows)
{
    struct batch *batch = weir_alloc_zeroed(memory, 1, sizeof *batch + column_count * sizeof(struct column));
    if (batch) {
        batch->rows = rows;
        batch->column_count = column_count;
    }
    return batch;
}

struct batch *batch_create_for(struct weir_memory *memory, const struct weir_schema *schema, uint32_t rows)
{
    struct batch *batch = batch_create(memory, schema->count, rows);
    for (size_t i = 0; batch && i < schema->count; i++) {
        enum storage storage = storage_of(schema->fields[i].type);
        if (!column_create(&batch->columns[i], memory, storage, rows, (size_t)rows * USUAL_TEXT_BYTES))
            return batch_abandon(batch);
    }
    return batch;
}

void batch_truncate(struct batch *batch, uint32_t rows)
{
    batch->rows = rows;
    for (size_t i = 0; i < batch->column_count; i++)
        batch->columns[i].rows = rows;
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < batch->column_count; i++)
        column_release(&batch->columns[i]);
    batch_free(batch->watermark);
    weir_free(batch);
}

struct batch *batch_abandon(struct batch *batch)
{
    batch_free(batch);
    return NULL;
}

struct batch *batch_slice(struct weir_memory *memory, const struct batch *batch, uint32_t first, uint32_t rows)
{
    struct batch *slice = batch_create(memory, batch->column_count, rows);
    for (size_t i = 0; slice && i < batch->column_count; i++)
        slice->columns[i] = column_slice(&batch->columns[i], first, rows);
    return slice;
}

struct batch *batch_share(struct weir_memory *memory, const struct batch *batch)
{
    return batch_slice(memory, batch, 0, batch->rows);
}

struct batch *batch_project(struct weir_memory *memory, const struct batch *batch, const size_t *columns, size_t count)
{
    struct batch *projected = batch_create(memory, count, batch->rows);
    for (size_t i = 0; projected && i < count; i++)
        projected->columns[i] = column_share(&batch->columns[columns[i]]);
    return projected;
}

size_t batch_size(const struct batch *batch)
{
    size_t size = 0;
    for (size_t i = 0; i < batch->column_count; i++)
        size += column_size(&batch->columns[i]);
    return size;
}

size_t batch_footprint(const struct batch *batch)
{
    size_t size = memory_block_size(batch);
    for (size_t i = 0; i < batch->column_count; i++)
        size += column_footprint(&batch->columns[i]);
    return size;
}
