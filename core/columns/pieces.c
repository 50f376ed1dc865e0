#include "columns/pieces.h"

/* Past this they are joined, since a piece of one row costs far more memory than the row. */
enum { MOST_PIECES = 256 };

static bool compact(struct pieces *pieces)
{
    struct batch *joined = pieces_join(pieces);
    pieces_free(pieces);
    return pieces_add(pieces, joined);
}

bool pieces_add(struct pieces *pieces, struct batch *batch)
{
    if (!batch || (pieces->count == MOST_PIECES && !compact(pieces)) ||
        !WEIR_RESERVE(pieces->memory, pieces->ranges, pieces->capacity, pieces->count + 1)) {
        batch_free(batch);
        return false;
    }
    pieces->ranges[pieces->count++] = (struct row_range){batch, 0, batch->rows};
    pieces->rows += batch->rows;
    pieces->bytes += batch_size(batch);
    return true;
}

struct batch *pieces_join(const struct pieces *pieces)
{
    if (pieces->count == 1)
        return batch_share(pieces->memory, pieces->ranges[0].batch);
    return batch_concatenate(pieces->memory, pieces->ranges, pieces->count);
}

void pieces_free(struct pieces *pieces)
{
    for (size_t i = 0; i < pieces->count; i++)
        batch_free((struct batch *)pieces->ranges[i].batch);
    weir_free(pieces->ranges);
    *pieces = (struct pieces){.memory = pieces->memory};
}
