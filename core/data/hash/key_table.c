/* Open addressing with linear probing, at most half full. A slot's place is the top bits of the hash that it holds, so
 * growing reads no record. A table too large for the processor's cache is probed a group of keys at a time: first
 * their slots are prefetched, then their records and long keys, so that the misses overlap. */
#include "data/hash/key_table.h"

#include "base/host.h"

enum { FIRST_SLOT_BITS = 7, MAX_SLOT_BITS = 32, PREFETCH_GROUP = 64 };

#define BLOCK_OVERHEAD 256 /* at least what the allocator adds to a block */

#define MAX_DOUBLED_BYTES (128 * KILOBYTE)

#define TOP_HALF (~(uint64_t)UINT32_MAX)
/* A table of this many keys stays in the cache, even as one of many partitions. */
#define FEW_KEYS 128

struct key_table key_table_start(struct weir_memory *memory, size_t record_size)
{
    return (struct key_table){.heap.memory = memory, .record_size = record_size};
}

void key_table_clear(struct key_table *table)
{
    byte_heap_clear(&table->heap);
    weir_free(table->slots);
    weir_free(table->records);
    *table = key_table_start(table->heap.memory, table->record_size);
}

static inline size_t slot_count_of(const struct key_table *table)
{
    return table->slots ? (size_t)1 << table->slot_bits : 0;
}

size_t key_table_bytes(const struct key_table *table)
{
    return table->capacity * table->record_size + slot_count_of(table) * sizeof *table->slots + table->heap.size;
}

/* Blocks grow by copying, so small ones double; larger ones take less, since the room that they leave unused is
 * resident. The largest grow in place, so they take only a little more, in whole huge pages. */
static size_t record_bytes_for(const struct key_table *table, size_t needed)
{
    size_t now = table->capacity * table->record_size;
    size_t size = MAX(now + MAX(now / 4, MIN(now, MAX_DOUBLED_BYTES)), needed * table->record_size);
    if (size < HUGE_PAGE)
        return size;
    size = (needed + needed / 8) * table->record_size + BLOCK_OVERHEAD;
    return (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE - BLOCK_OVERHEAD;
}

static bool grow_records(struct key_table *table, size_t needed)
{
    size_t size = record_bytes_for(table, needed);
    char *records = weir_resize(table->heap.memory, table->records, size);
    if (!records)
        return false;
    table->records = records;
    table->capacity = (uint32_t)(size / table->record_size);
    return true;
}

static unsigned slot_bits_for(size_t keys)
{
    unsigned bits = FIRST_SLOT_BITS;
    while ((size_t)1 << bits < 2 * keys)
        bits++;
    return bits;
}

static bool grow_slots(struct key_table *table, size_t needed)
{
    unsigned bits = slot_bits_for(needed);
    if (bits > MAX_SLOT_BITS)
        return false;
    size_t slot_count = (size_t)1 << bits;
    uint64_t *slots = weir_alloc_zeroed(table->heap.memory, slot_count, sizeof *slots);
    if (!slots)
        return false;
    /* Closing the gaps first needs no branch; one on each slot would be guessed wrong half of the time. */
    uint64_t *used = table->slots;
    for (size_t old = 0, count = 0, old_count = slot_count_of(table); used && old < old_count; old++) {
        used[count] = used[old];
        count += used[old] != 0;
    }
    for (size_t i = 0; used && i < table->count; i++) {
        uint64_t slot = used[i];
        size_t place = slot >> (64 - bits);
        while (slots[place])
            place = (place + 1) & (slot_count - 1);
        slots[place] = slot;
    }
    weir_free(table->slots);
    table->slots = slots;
    table->slot_bits = bits;
    return true;
}

bool key_table_reserve(struct key_table *table, size_t keys)
{
    return (keys <= table->capacity || grow_records(table, keys)) &&
           (2 * keys <= slot_count_of(table) || grow_slots(table, keys));
}

size_t key_table_bytes_for(const struct key_table *table, size_t keys)
{
    return record_bytes_for(table, keys) + (sizeof *table->slots << slot_bits_for(keys));
}

static inline const struct hash_key *key_in_slot(const struct key_table *table, uint64_t slot)
{
    return (const struct hash_key *)key_table_record(table, (uint32_t)slot - 1);
}

/* The slot that holds the key, or else the empty one where it belongs. */
static inline uint64_t *slot_for(const struct key_table *table, const struct hash_key *key, uint64_t hash)
{
    size_t mask = ((size_t)1 << table->slot_bits) - 1;
    for (size_t place = hash >> (64 - table->slot_bits);; place = (place + 1) & mask) {
        uint64_t slot = table->slots[place];
        if (!slot || (!((slot ^ hash) & TOP_HALF) && hash_keys_equal(key_in_slot(table, slot), key)))
            return &table->slots[place];
    }
}

static inline bool insert(struct key_table *table, uint64_t *slot, struct hash_key key, uint64_t hash)
{
    if (key.tail & KEY_IS_LONG) {
        char *copy = byte_heap_alloc(&table->heap, (uint32_t)key.tail);
        if (!copy)
            return false;
        key.bytes = memcpy(copy, key.bytes, (uint32_t)key.tail);
    }
    /* Zeroing whole vectors spills only into the next record, which is not in use, or the block's slack. */
    char *record = key_table_record(table, table->count);
    memcpy(record, &key, sizeof key);
    for (size_t done = sizeof key, size = table->record_size; done < size; done += WEIR_BLOCK_SLACK)
        memset(record + done, 0, WEIR_BLOCK_SLACK);
    *slot = (hash & TOP_HALF) | ++table->count;
    return true;
}

/* Inlined, or GCC finds that a call has no effect, and drops it. */
ALWAYS_INLINE void prefetch(const struct key_table *table, const uint64_t *hashes, const uint32_t *rows, uint32_t first,
                            uint32_t end)
{
    unsigned shift = 64 - table->slot_bits;
    size_t mask = ((size_t)1 << table->slot_bits) - 1;
    for (uint32_t i = first; i < end; i++)
        __builtin_prefetch(&table->slots[hashes[rows ? rows[i] : i] >> shift]);
    const char *records[PREFETCH_GROUP];
    for (uint32_t i = first; i < end; i++) {
        uint64_t hash = hashes[rows ? rows[i] : i];
        uint64_t home = table->slots[hash >> shift], next = table->slots[((hash >> shift) + 1) & mask];
        uint64_t slot = (home ^ hash) & TOP_HALF ? next : home;
        /* A key that is not in these two slots is likely new, and gets the first record, which is at hand. */
        uint32_t number = (slot ^ hash) & TOP_HALF ? 0 : (uint32_t)slot - (slot != 0);
        const char *record = records[i - first] = key_table_record(table, number);
        __builtin_prefetch(record, 1);
        __builtin_prefetch(record + table->record_size - 1, 1);
    }
    for (uint32_t i = first; table->heap.size && i < end; i++) {
        const struct hash_key *key = (const struct hash_key *)records[i - first];
        if (key->tail & KEY_IS_LONG) {
            __builtin_prefetch(key->bytes);
            __builtin_prefetch(key->bytes + (uint32_t)key->tail - 1);
        }
    }
}

bool key_table_add(struct key_table *table, const struct key_list *list, const uint32_t *rows, uint32_t count,
                   uint32_t *numbers)
{
    const struct hash_key *keys = list->keys;
    const uint64_t *hashes = list->hashes;
    for (uint32_t first = 0; first < count; first += PREFETCH_GROUP) {
        uint32_t end = MIN(first + PREFETCH_GROUP, count);
        if (!key_table_reserve(table, (size_t)table->count + end - first))
            return false;
        if (table->count > FEW_KEYS)
            prefetch(table, hashes, rows, first, end);
        /* A copy that stays in registers: nothing that a probe reads changes within a group. */
        const struct key_table fixed = *table;
        for (uint32_t i = first; i < end; i++) {
            uint32_t row = rows ? rows[i] : i;
            uint64_t *slot = slot_for(&fixed, &keys[row], hashes[row]);
            if (!*slot && !insert(table, slot, keys[row], hashes[row]))
                return false;
            numbers[i] = (uint32_t)*slot - 1;
        }
    }
    return true;
}

uint32_t key_table_find(const struct key_table *table, const struct hash_key *key, uint64_t hash)
{
    return table->count ? (uint32_t)*slot_for(table, key, hash) - 1 : NO_ROW;
}
