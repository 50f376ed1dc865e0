#include "data/columns/pieces.h"

/* Past this they are joined, since a piece of one row costs far more memory than the row. */
enum { MAX_PIECES = 256 };

static bool compact(struct pieces *pieces)
{
    return pieces_add(pieces, pieces_take(pieces, pieces->rows));
}

bool pieces_add(struct pieces *pieces, struct batch *batch)
{
    if (!batch || (pieces->count == MAX_PIECES && !compact(pieces)) ||
        !WEIR_RESERVE(pieces->memory, pieces->ranges, pieces->capacity, pieces->count + 1)) {
        batch_free(batch);
        return false;
    }
    pieces->ranges[pieces->count++] = (struct row_range){batch, 0, batch->rows};
    pieces->rows += batch->rows;
    pieces->bytes += batch_size(batch);
    return true;
}

static void drop_first(struct pieces *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        batch_free((struct batch *)pieces->ranges[i].batch);
    pieces->count -= count;
    if (count)
        memmove(pieces->ranges, pieces->ranges + count, pieces->count * sizeof *pieces->ranges);
}

struct batch *pieces_take(struct pieces *pieces, size_t rows)
{
    size_t whole = 0, left = rows;
    while (left > pieces->ranges[whole].rows)
        left -= pieces->ranges[whole++].rows;
    struct row_range *last = &pieces->ranges[whole], uncut = *last;
    last->rows = (uint32_t)left;
    struct batch *taken = batch_concatenate(pieces->memory, pieces->ranges, whole + 1);
    *last = uncut;
    if (!taken)
        return NULL;
    last->first += (uint32_t)left;
    last->rows -= (uint32_t)left;
    drop_first(pieces, whole + !last->rows);
    pieces->rows -= rows;
    pieces->bytes -= batch_size(taken);
    return taken;
}

struct batch *pieces_join(const struct pieces *pieces)
{
    const struct row_range *first = pieces->ranges;
    return pieces->count == 1 ? batch_slice(pieces->memory, first->batch, first->first, first->rows)
                              : batch_concatenate(pieces->memory, pieces->ranges, pieces->count);
}

void pieces_free(struct pieces *pieces)
{
    drop_first(pieces, pieces->count);
    weir_free(pieces->ranges);
    *pieces = (struct pieces){.memory = pieces->memory};
}
