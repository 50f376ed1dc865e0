#include "components/common/reference/rough_order.h"

#include "base/counting_sort.h"
#include "base/host.h"

#include <string.h>

enum { DIGITS = 256 };

static size_t common_prefix(const uint32_t *rows, uint32_t count, const struct column *keys)
{
    struct span first = column_span(keys, rows[0]);
    for (uint32_t i = 1; i < count && first.length; i++) {
        struct span other = column_span(keys, rows[i]);
        size_t length = 0;
        while (length < MIN(first.length, other.length) && first.bytes[length] == other.bytes[length])
            length++;
        first.length = length;
    }
    return first.length;
}

/* A number that rises as the key does. */
static inline uint64_t rank_of(const struct column *keys, uint32_t row, size_t skipped)
{
    if (keys->storage != STORE_BYTES)
        return (uint64_t)(keys->storage == STORE_INT64 ? keys->integers[row] : keys->wides[row]) ^ UINT64_C(1) << 63;
    struct span text = column_span(keys, row);
    uint64_t word = 0;
    memcpy(&word, text.bytes + skipped, MIN(text.length - skipped, sizeof word));
    return __builtin_bswap64(word);
}

static void sort_by_byte(const uint64_t *from, uint64_t *to, uint32_t count, unsigned shift)
{
    uint32_t starts[DIGITS] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[(from[i] >> shift) % DIGITS]++;
    counts_to_starts(starts, DIGITS);
    for (uint32_t i = 0; i < count; i++)
        to[starts[(from[i] >> shift) % DIGITS]++] = from[i];
}

bool rows_order_roughly(uint32_t *rows, uint32_t count, const struct column *keys, bool descending,
                        struct weir_memory *memory)
{
    if (count < 2)
        return true;
    uint64_t *items = weir_alloc(memory, 2 * (size_t)count * sizeof *items), min = UINT64_MAX, max = 0;
    if (!items)
        return false;
    size_t skipped = keys->storage == STORE_BYTES ? common_prefix(rows, count, keys) : 0;
    for (uint32_t i = 0; i < count; i++) {
        items[i] = rank_of(keys, rows[i], skipped);
        min = MIN(min, items[i]);
        max = MAX(max, items[i]);
    }
    /* An item is the top of a rank, over its row. */
    int unused_bits = __builtin_clzll((max - min) | 1);
    for (uint32_t i = 0; i < count; i++)
        items[i] = ((items[i] - min) << unused_bits & ~(uint64_t)UINT32_MAX) | rows[i];
    for (unsigned shift = 32; shift < 64; shift += 16) {
        sort_by_byte(items, items + count, count, shift);
        sort_by_byte(items + count, items, count, shift + 8);
    }
    for (uint32_t i = 0; i < count; i++)
        rows[i] = (uint32_t)items[descending ? count - 1 - i : i];
    weir_free(items);
    return true;
}
