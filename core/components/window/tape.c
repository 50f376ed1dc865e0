#include "components/window/tape.h"

#include "data/columns/pieces.h"
#include "plan/operator.h"

bool tape_add(struct tape *tape, struct batch *batch, struct weir_error *error)
{
    if (!batch || !WEIR_RESERVE(tape->store.op->memory, tape->ends, tape->capacity, tape->store.count + 1)) {
        batch_free(batch);
        return false;
    }
    tape->ends[tape->store.count] = tape->end += batch->rows;
    return batch_store_add(&tape->store, batch, error);
}

static size_t entry_at(const struct tape *tape, int64_t place)
{
    size_t low = tape->dropped, high = tape->store.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (tape->ends[middle] <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t tape_batch_end(const struct tape *tape, int64_t place)
{
    return tape->ends[entry_at(tape, place)];
}

struct batch *tape_read(const struct tape *tape, int64_t first, int64_t end, const size_t *columns, size_t count,
                        struct weir_error *error)
{
    struct weir_memory *memory = tape->store.op->buffers;
    struct pieces pieces = {.memory = memory};
    bool read = true;
    for (size_t entry = entry_at(tape, first); read && first < end; first = tape->ends[entry++]) {
        struct batch *whole = batch_store_get(&tape->store, entry, error);
        struct batch *part = whole ? batch_slice(memory, whole, (uint32_t)(whole->rows - (tape->ends[entry] - first)),
                                                 (uint32_t)(MIN(end, tape->ends[entry]) - first))
                                   : NULL;
        read = part &&
               pieces_add(&pieces, columns ? batch_project(memory, part, columns, count) : batch_share(memory, part));
        batch_free(part);
        batch_free(whole);
    }
    struct batch *rows = read ? pieces_join(&pieces) : NULL;
    pieces_free(&pieces);
    return rows;
}

void tape_drop(struct tape *tape, int64_t place)
{
    for (; tape->dropped < tape->store.count && tape->ends[tape->dropped] <= place; tape->dropped++) {
        tape->first = tape->ends[tape->dropped];
        batch_store_drop(&tape->store, tape->dropped);
    }
    if (2 * tape->dropped <= tape->store.count)
        return;
    batch_store_shift(&tape->store, tape->dropped);
    memmove(tape->ends, tape->ends + tape->dropped, tape->store.count * sizeof *tape->ends);
    tape->dropped = 0;
}

void tape_free(struct tape *tape)
{
    batch_store_clear(&tape->store);
    weir_free(tape->ends);
}
