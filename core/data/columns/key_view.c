#include "data/columns/key_view.h"

#include "base/host.h"

#include <endian.h>
#include <string.h>

#define SIGN_BIT (UINT64_C(1) << 63)

/* Returns whether the prefixes tell every value apart from NULL, whose prefix is 0. */
static bool prefix_integers(uint64_t *prefixes, const struct column *column)
{
    uint32_t rows = column->rows, lowest = 0;
    for (uint32_t row = 0; row < rows; row++) {
        prefixes[row] = (uint64_t)column->integers[row] ^ SIGN_BIT;
        lowest |= !prefixes[row];
    }
    return !lowest;
}

static void prefix_wides(uint64_t *prefixes, const struct column *column)
{
    for (uint32_t row = 0; row < column->rows; row++)
        prefixes[row] = (uint64_t)MAX(INT64_MIN, MIN(column->wides[row], INT64_MAX)) ^ SIGN_BIT;
}

static void prefix_texts(uint64_t *prefixes, const struct column *column)
{
    for (uint32_t row = 0; row < column->rows; row++) {
        struct span text = column_span(column, row);
        uint64_t start;
        memcpy(&start, text.bytes, sizeof start);
        prefixes[row] = be64toh(start) & (text.length < sizeof start ? ~(UINT64_MAX >> 8 * text.length) : UINT64_MAX);
    }
}

bool key_view_create(struct key_view *view, struct weir_memory *memory, const struct key_spec *spec, struct batch *keys)
{
    *view = (struct key_view){.spec = spec, .keys = keys};
    uint64_t *prefixes = view->prefixes = keys ? weir_alloc(memory, keys->rows * sizeof *prefixes) : NULL;
    if (!prefixes)
        return false;
    const struct column *column = &keys->columns[0];
    if (column->storage == STORE_INT64)
        view->prefixes_decide = prefix_integers(prefixes, column) && spec->count == 1;
    else if (column->storage == STORE_INT128)
        prefix_wides(prefixes, column);
    else
        prefix_texts(prefixes, column);
    for (uint32_t row = 0; column->nulls && row < keys->rows; row++)
        prefixes[row] = column->nulls[row] ? 0 : prefixes[row];
    for (uint32_t row = 0; spec->parts[0].key.descending && row < keys->rows; row++)
        prefixes[row] = ~prefixes[row];
    return true;
}

void key_view_free(struct key_view *view)
{
    batch_free(view->keys);
    weir_free(view->prefixes);
    *view = (struct key_view){0};
}
