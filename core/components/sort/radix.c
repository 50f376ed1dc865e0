/* Entries are sorted by their digits alone, without touching the rows: spread over slots by the highest bits in which
 * they differ, large slots again, and at last by insertion. Entries that then tie take their next digit, and are
 * sorted among themselves in the same way. As no two rows have the same key, that comes to an end. */
#include "components/sort/radix.h"

#include "base/counting_sort.h"

enum { FEW_ENTRIES = 20, MAX_SLOT_BITS = 12, PREFETCH_AHEAD = 16 };

/* Entries whose keys agree up to `depth`. */
struct tie {
    struct sort_entry *entries;
    size_t count, depth;
};

struct ties {
    struct weir_memory *memory;
    struct tie *items;
    size_t count, capacity;
};

static unsigned bit_width(uint64_t number)
{
    return 64 - (unsigned)__builtin_clzll(number);
}

static void insertion_sort(struct sort_entry *entries, size_t count)
{
    for (size_t index = 1; index < count; index++) {
        struct sort_entry entry = entries[index];
        size_t at = index;
        for (; at && entries[at - 1].digit > entry.digit; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* Leaves every entry within FEW_ENTRIES of its place. */
static void spread(struct sort_entry *entries, size_t count, struct sort_entry *room)
{
    uint64_t min = entries[0].digit, max = min;
    bool sorted = true;
    for (size_t index = 1; index < count; index++) {
        uint64_t digit = entries[index].digit;
        sorted &= digit >= max;
        min = MIN(min, digit);
        max = MAX(max, digit);
    }
    if (sorted)
        return;
    unsigned range_bits = bit_width(max - min), bits = MIN(MIN(bit_width(count), MAX_SLOT_BITS), range_bits);
    unsigned shift = range_bits - bits;
    size_t slots = ((max - min) >> shift) + 1;
    uint32_t ends[1 << MAX_SLOT_BITS];
    memset(ends, 0, slots * sizeof *ends);
    for (size_t index = 0; index < count; index++) {
        room[index] = entries[index];
        ends[(entries[index].digit - min) >> shift]++;
    }
    uint32_t largest = counts_to_starts(ends, slots);
    for (size_t index = 0; index < count; index++)
        entries[ends[(room[index].digit - min) >> shift]++] = room[index];
    if (!shift || largest <= FEW_ENTRIES)
        return;
    for (uint32_t slot = 0, start = 0; slot < slots; start = ends[slot++])
        if (ends[slot] - start > FEW_ENTRIES)
            spread(entries + start, ends[slot] - start, room);
}

void entries_load_digits(struct sort_entry *entries, size_t count, size_t depth)
{
    for (size_t index = 0; index < count; index++) {
        if (index + PREFETCH_AHEAD < count)
            __builtin_prefetch(row_key(entries[index + PREFETCH_AHEAD].row) + depth);
        entries[index].digit = row_digit(entries[index].row, depth);
    }
}

/* Skips at once what all of the keys have in common, which may be a great deal. */
static size_t first_differing_digit(const struct tie *tie)
{
    const char *first = tie->entries[0].row;
    size_t end = SIZE_MAX;
    for (size_t index = 1; index < tie->count && end > tie->depth; index++) {
        if (index + PREFETCH_AHEAD < tie->count)
            __builtin_prefetch(row_key(tie->entries[index + PREFETCH_AHEAD].row) + tie->depth);
        size_t depth = tie->depth;
        while (depth < end && row_digit(tie->entries[index].row, depth) == row_digit(first, depth))
            depth += DIGIT_BYTES;
        end = depth;
    }
    return end;
}

static bool note_ties(struct ties *ties, const struct tie *sorted)
{
    struct sort_entry *end = sorted->entries + sorted->count;
    for (struct sort_entry *entry = sorted->entries; entry + 1 < end; entry++) {
        if (entry->digit != entry[1].digit)
            continue;
        struct tie tie = {entry, 1, sorted->depth + DIGIT_BYTES};
        __builtin_prefetch(row_key(entry->row) + tie.depth);
        for (; entry + 1 < end && entry[1].digit == entry->digit; entry++)
            if (tie.count++ < PREFETCH_AHEAD)
                __builtin_prefetch(row_key(entry[1].row) + tie.depth);
        if (ties->count == ties->capacity && !WEIR_RESERVE(ties->memory, ties->items, ties->capacity, ties->count + 1))
            return false;
        ties->items[ties->count++] = tie;
    }
    return true;
}

bool radix_sort(struct sort_entry *entries, size_t count, struct weir_memory *memory)
{
    struct ties ties = {.memory = memory};
    struct sort_entry *room = weir_alloc(memory, count * sizeof *room);
    bool sorted = false;
    for (struct tie tie = {entries, count, 0}; room;) {
        if (tie.count > FEW_ENTRIES)
            spread(tie.entries, tie.count, room);
        insertion_sort(tie.entries, tie.count);
        if (!note_ties(&ties, &tie))
            break;
        sorted = !ties.count;
        if (sorted)
            break;
        tie = ties.items[--ties.count];
        tie.depth = first_differing_digit(&tie);
        entries_load_digits(tie.entries, tie.count, tie.depth);
    }
    weir_free(ties.items);
    weir_free(room);
    return sorted;
}
