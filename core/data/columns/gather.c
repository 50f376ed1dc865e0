#include "data/columns/gather.h"

#include "base/host.h"

/* A column this large is unlikely to be in the cache, so its rows are fetched some way ahead. */
enum { PREFETCH_FROM_ROWS = 1 << 15, PREFETCH_AHEAD = 16 };

/* What is worked out once about a list of rows, for all the columns of a batch. */
struct row_list {
    const uint32_t *rows;
    uint32_t count;
    bool has_gaps; /* some are NO_ROW */
};

static struct row_list row_list_of(const uint32_t *rows, uint32_t count)
{
    uint32_t gaps = 0;
    for (uint32_t i = 0; i < count; i++)
        gaps |= rows[i] == NO_ROW;
    return (struct row_list){rows, count, gaps};
}

/* Inlined for each width, which makes the copies single moves. */
static inline void gather_fixed(char *restrict out, const char *restrict values, size_t width, struct row_list list)
{
    if (!list.has_gaps) {
        for (size_t i = 0; i < list.count; i++)
            memcpy(out + i * width, values + list.rows[i] * width, width);
        return;
    }
    static const char zero[sizeof(int128)];
    for (size_t i = 0; i < list.count; i++)
        memcpy(out + i * width, list.rows[i] == NO_ROW ? zero : values + list.rows[i] * width, width);
}

static size_t gathered_length(const struct column *column, struct row_list list)
{
    size_t length = 0;
    for (uint32_t i = 0; i < list.count; i++)
        if (list.rows[i] != NO_ROW)
            length += column->offsets[list.rows[i] + 1] - column->offsets[list.rows[i]];
    return length;
}

static void gather_bytes(struct column *out, const struct column *column, struct row_list list)
{
    const uint32_t *offsets = column->offsets;
    const char *bytes = column->bytes;
    uint32_t *out_offsets = out->offsets, end = 0;
    char *out_bytes = out->bytes;
    uint32_t prefetching =
        column->rows >= PREFETCH_FROM_ROWS && list.count > PREFETCH_AHEAD ? list.count - PREFETCH_AHEAD : 0;
    for (uint32_t i = 0; i < list.count; i++) {
        if (i < prefetching && list.rows[i + PREFETCH_AHEAD] != NO_ROW)
            __builtin_prefetch(bytes + offsets[list.rows[i + PREFETCH_AHEAD]]);
        uint32_t row = list.rows[i];
        if (row != NO_ROW) {
            uint32_t start = offsets[row], length = offsets[row + 1] - start;
            copy_with_slack(out_bytes + end, bytes + start, length);
            end += length;
        }
        out_offsets[i + 1] = end;
    }
}

static void gather_nulls(struct column *out, const struct column *column, struct row_list list)
{
    const uint8_t *from = column->nulls;
    uint8_t *nulls = column_nulls(out), any = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        uint8_t flag = list.rows[i] == NO_ROW ? CELL_NULL : from ? from[list.rows[i]] : 0;
        nulls[i] = flag;
        any |= flag;
    }
    if (!any)
        out->nulls = NULL;
}

static bool gather_listed(struct column *out, struct weir_memory *memory, const struct column *column,
                          struct row_list list)
{
    size_t length = column->storage == STORE_BYTES ? gathered_length(column, list) : 0;
    if (!column_create(out, memory, column->storage, list.count, length))
        return false;
    if (column->storage == STORE_BYTES)
        gather_bytes(out, column, list);
    else if (column->storage == STORE_INT128)
        gather_fixed(out->values, column->values, sizeof(int128), list);
    else
        gather_fixed(out->values, column->values, sizeof(int64_t), list);
    if (column->nulls || list.has_gaps)
        gather_nulls(out, column, list);
    return true;
}

bool column_gather(struct column *out, struct weir_memory *memory, const struct column *column, const uint32_t *rows,
                   uint32_t count)
{
    return gather_listed(out, memory, column, row_list_of(rows, count));
}

struct batch *batch_gather(struct weir_memory *memory, const struct batch *batch, const uint32_t *rows, uint32_t count)
{
    struct row_list list = row_list_of(rows, count);
    struct batch *gathered = batch_create(memory, batch->column_count, count);
    for (size_t i = 0; gathered && i < batch->column_count; i++)
        if (!gather_listed(&gathered->columns[i], memory, &batch->columns[i], list))
            return batch_abandon(gathered);
    return gathered;
}

struct batch *batch_filter(struct weir_memory *memory, const struct batch *batch, const uint32_t *rows, uint32_t count)
{
    return count == batch->rows ? batch_share(memory, batch) : batch_gather(memory, batch, rows, count);
}

static void append_range(struct column *out, uint32_t at, const struct column *column, uint32_t first, uint32_t rows)
{
    if (column->nulls)
        memcpy(column_nulls(out) + at, column->nulls + first, rows);
    if (column->storage != STORE_BYTES) {
        size_t width = storage_width(column->storage);
        memcpy((char *)out->values + at * width, (char *)column->values + first * width, rows * width);
        return;
    }
    const uint32_t *from = column->offsets + first;
    uint32_t *to = out->offsets + at, shift = to[0] - from[0];
    memcpy(out->bytes + to[0], column->bytes + from[0], from[rows] - from[0]);
    for (size_t i = 1; i <= rows; i++)
        to[i] = from[i] + shift;
}

static bool concatenate_column(struct batch *joined, struct weir_memory *memory, size_t index,
                               const struct row_range *ranges, size_t count)
{
    enum storage storage = ranges[0].batch->columns[index].storage;
    size_t length = 0;
    WEIR_EACH (range, ranges, count) {
        const struct column *column = &range->batch->columns[index];
        if (range->rows && storage == STORE_BYTES)
            length += column->offsets[range->first + range->rows] - column->offsets[range->first];
    }
    if (!column_create(&joined->columns[index], memory, storage, joined->rows, length))
        return false;
    uint32_t at = 0;
    for (const struct row_range *range = ranges; range < ranges + count; at += range++->rows)
        if (range->rows)
            append_range(&joined->columns[index], at, &range->batch->columns[index], range->first, range->rows);
    return true;
}

struct batch *batch_concatenate(struct weir_memory *memory, const struct row_range *ranges, size_t count)
{
    uint32_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += ranges[i].rows;
    struct batch *joined = batch_create(memory, ranges[0].batch->column_count, rows);
    for (size_t i = 0; joined && i < joined->column_count; i++)
        if (!concatenate_column(joined, memory, i, ranges, count))
            return batch_abandon(joined);
    return joined;
}
