/* The parts' rows are numbered end to end, and those numbers merged in pairs of parts until one list is left.
 * The rows are then copied: by ranges where one part gives many in a row, or else one at a time. */
#include "components/merge/interleave.h"

#include "base/host.h"
#include "data/columns/key_view.h"
#include "data/columns/pieces.h"

/* Copying a range costs about as much as copying this many rows singly. */
enum { ROWS_WORTH_A_RANGE = 12 };

static struct batch *all_keys(struct weir_memory *memory, const struct key_spec *spec, const struct row_range *parts,
                              size_t count)
{
    struct pieces keys = {.memory = memory};
    bool ok = true;
    for (size_t part = 0; ok && part < count; part++)
        ok = pieces_add(&keys, keys_extract(memory, spec, parts[part].batch));
    struct batch *joined = ok ? pieces_join(&keys) : NULL;
    pieces_free(&keys);
    return joined;
}

static void merge_lists(struct key_view view, const uint32_t *first, const uint32_t *middle, const uint32_t *end,
                        uint32_t *out)
{
    const uint32_t *second = middle;
    while (first < middle && second < end) {
        if (key_view_compare(&view, *second, &view, *first) < 0)
            *out++ = *second++;
        else
            *out++ = *first++;
    }
    out = mempcpy(out, first, (size_t)(middle - first) * sizeof *out);
    memcpy(out, second, (size_t)(end - second) * sizeof *out);
}

/* `room` holds two lists of all the rows; returns the one that ends up merged. */
static const uint32_t *merge_parts(const struct key_view *view, const uint32_t *starts, size_t count, uint32_t *room)
{
    uint32_t *from = room, *to = room + starts[count];
    for (uint32_t row = 0; row < starts[count]; row++)
        from[row] = row;
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t part = 0; part < count; part += 2 * width)
            merge_lists(*view, from + starts[part], from + starts[MIN(part + width, count)],
                        from + starts[MIN(part + 2 * width, count)], to + starts[part]);
        uint32_t *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

static size_t count_breaks(const uint32_t *order, uint32_t rows)
{
    uint32_t breaks = 0;
    for (uint32_t index = 1; index < rows; index++)
        breaks += order[index] != order[index - 1] + 1;
    return breaks;
}

static struct batch *copy_by_ranges(struct weir_memory *memory, const struct row_range *parts, const uint32_t *starts,
                                    size_t count, const uint32_t *order, size_t breaks)
{
    struct row_range *ranges = weir_alloc(memory, (breaks + count) * sizeof *ranges);
    if (!ranges)
        return NULL;
    size_t range_count = 0;
    for (uint32_t index = 0; index < starts[count]; index += ranges[range_count++].rows) {
        size_t part = 0;
        while (order[index] >= starts[part + 1])
            part++;
        uint32_t rows = 1, max = starts[part + 1] - order[index];
        while (rows < max && order[index + rows] == order[index] + rows)
            rows++;
        ranges[range_count] = (struct row_range){parts[part].batch, order[index] - starts[part], rows};
    }
    struct batch *merged = batch_concatenate(memory, ranges, range_count);
    weir_free(ranges);
    return merged;
}

static struct batch *copy_in_order(struct weir_memory *memory, const struct row_range *parts, const uint32_t *starts,
                                   size_t count, const uint32_t *order)
{
    size_t breaks = count_breaks(order, starts[count]);
    if (breaks * ROWS_WORTH_A_RANGE < starts[count])
        return copy_by_ranges(memory, parts, starts, count, order, breaks);
    struct batch *joined = batch_concatenate(memory, parts, count);
    struct batch *merged = joined ? batch_gather(memory, joined, order, joined->rows) : NULL;
    batch_free(joined);
    return merged;
}

struct batch *interleave(struct weir_memory *memory, const struct key_spec *spec, const struct row_range *parts,
                         size_t count)
{
    if (count == 1)
        return batch_share(memory, parts[0].batch);
    struct key_view view;
    struct batch *merged = NULL;
    uint32_t *starts = NULL;
    if (key_view_create(&view, memory, spec, all_keys(memory, spec, parts, count)))
        starts = weir_alloc(memory, (count + 1 + 2 * (size_t)view.keys->rows) * sizeof *starts);
    if (starts) {
        starts[0] = 0;
        for (size_t part = 0; part < count; part++)
            starts[part + 1] = starts[part] + parts[part].rows;
        merged = copy_in_order(memory, parts, starts, count, merge_parts(&view, starts, count, starts + count + 1));
    }
    weir_free(starts);
    key_view_free(&view);
    return merged;
}
