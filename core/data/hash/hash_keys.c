#include "data/hash/hash_keys.h"

#include "base/counting_sort.h"
#include "data/columns/gather.h"
#include "data/hash/compound_keys.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t multiply_and_mix(uint64_t left, uint64_t right)
{
    uint128 product = (uint128)left * right;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Tables take their slot from a hash's top half and their partition from its bottom half, so both must be mixed. */
static inline uint64_t hash_short(struct hash_key key)
{
    uint64_t mixed = multiply_and_mix(key.head ^ UINT64_C(0x243f6a8885a308d3), UINT64_C(0x9e3779b97f4a7c15));
    return multiply_and_mix(mixed ^ key.tail, UINT64_C(0xd6e8feb86659fd93));
}

uint64_t hash_key_hash(const struct hash_key *key)
{
    return key->tail & KEY_IS_LONG ? XXH3_64bits(key->bytes, (uint32_t)key->tail) : hash_short(*key);
}

static inline struct hash_key short_key(const char *bytes, size_t length)
{
    static const char ones_then_zeros[32] = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";
    const char *mask = ones_then_zeros + 16 - length;
    return (struct hash_key){.head = load_word(bytes) & load_word(mask),
                             .tail = (load_word(bytes + 8) & load_word(mask + 8)) | length << KEY_LENGTH_SHIFT};
}

static void list_integers(struct key_list list, const int64_t *values)
{
    for (uint32_t row = 0; row < list.count; row++) {
        struct hash_key key = {.head = (uint64_t)values[row], .tail = sizeof(int64_t) << KEY_LENGTH_SHIFT};
        list.keys[row] = key;
        list.hashes[row] = hash_short(key);
    }
}

static void list_strings(struct key_list list, struct column strings, const uint32_t *ends)
{
    for (uint32_t row = 0; row < list.count; row++) {
        struct span span = {strings.bytes + strings.offsets[row], ends[row] - strings.offsets[row]};
        if (span.length <= SHORT_KEY_SIZE) {
            struct hash_key key = short_key(span.bytes, span.length);
            list.keys[row] = key;
            list.hashes[row] = hash_short(key);
        } else {
            list.keys[row] = (struct hash_key){.bytes = span.bytes, .tail = KEY_IS_LONG | span.length};
            list.hashes[row] = XXH3_64bits(span.bytes, span.length);
        }
    }
}

static void list_nulls(struct key_list list, const uint8_t *nulls)
{
    const struct hash_key null = {.tail = KEY_IS_NULL};
    for (uint32_t row = 0; nulls && row < list.count; row++) {
        if (nulls[row]) {
            list.keys[row] = null;
            list.hashes[row] = hash_short(null);
        }
    }
}

static bool list_compound_keys(struct key_list *list, struct weir_memory *memory, const struct batch *extracted)
{
    uint32_t *ends = weir_alloc(memory, list->count * sizeof *ends);
    bool ok = ends && compound_keys_pack(&list->long_bytes, ends, memory, extracted);
    if (ok)
        list_strings(*list, list->long_bytes, ends);
    weir_free(ends);
    return ok;
}

bool key_list_reserve(struct key_list *list, struct weir_memory *memory, uint32_t count)
{
    *list = (struct key_list){.keys = weir_alloc(memory, count * (sizeof *list->keys + sizeof *list->hashes))};
    if (!list->keys)
        return false;
    list->count = count;
    list->hashes = (uint64_t *)(list->keys + count);
    return true;
}

bool key_list_create(struct key_list *list, struct weir_memory *memory, const struct batch *extracted)
{
    if (!key_list_reserve(list, memory, extracted->rows))
        return false;
    const struct column *only = extracted->column_count == 1 ? &extracted->columns[0] : NULL;
    if (only && only->storage == STORE_INT64) {
        list_integers(*list, only->integers);
        list_nulls(*list, only->nulls);
    } else if (only && only->storage == STORE_BYTES) {
        list->long_bytes = column_share(only);
        list_strings(*list, *only, only->offsets + 1);
        list_nulls(*list, only->nulls);
    } else if (!list_compound_keys(list, memory, extracted)) {
        key_list_free(list);
        return false;
    }
    return true;
}

void key_list_keep(struct key_list *list, const uint32_t *rows, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        list->keys[i] = list->keys[rows[i]];
        list->hashes[i] = list->hashes[rows[i]];
    }
    list->count = count;
}

void key_list_free(struct key_list *list)
{
    weir_free(list->keys);
    column_release(&list->long_bytes);
    *list = (struct key_list){0};
}

static inline const struct hash_key *key_of(const char *record)
{
    return (const struct hash_key *)record;
}

static inline struct span key_span(const struct hash_key *key)
{
    if (key->tail & KEY_IS_LONG)
        return (struct span){key->bytes, (uint32_t)key->tail};
    return (struct span){(const char *)key, key->tail >> KEY_LENGTH_SHIFT & SHORT_KEY_SIZE};
}

static bool unpack_only_column(struct column *column, struct weir_memory *memory, enum storage storage,
                               char *const *records, uint32_t count)
{
    size_t size = 0;
    uint64_t flags = 0;
    for (uint32_t row = 0; row < count; row++) {
        size += key_span(key_of(records[row])).length;
        flags |= key_of(records[row])->tail;
    }
    if (!column_create(column, memory, storage, count, storage == STORE_BYTES ? size : 0))
        return false;
    uint8_t *nulls = flags & KEY_IS_NULL ? column_nulls(column) : NULL;
    for (uint32_t row = 0; nulls && row < count; row++)
        nulls[row] = key_of(records[row])->tail == KEY_IS_NULL;
    if (storage == STORE_INT64) {
        for (uint32_t row = 0; row < count; row++)
            column->integers[row] = (int64_t)key_of(records[row])->head;
        return true;
    }
    for (uint32_t row = 0, end = 0; row < count; row++) {
        struct span span = key_span(key_of(records[row]));
        copy_with_slack(column->bytes + end, span.bytes, span.length);
        end += (uint32_t)span.length;
        column->offsets[row + 1] = end;
    }
    return true;
}

struct batch *hash_keys_unpack(struct weir_memory *memory, const struct row_shape *shape, char *const *records,
                               uint32_t count)
{
    if (shape->count == 1 && shape->storages[0] != STORE_INT128) {
        struct batch *batch = batch_create(memory, 1, count);
        if (batch && unpack_only_column(&batch->columns[0], memory, shape->storages[0], records, count))
            return batch;
        return batch_abandon(batch);
    }
    const char **rows = weir_alloc(memory, count * sizeof *rows);
    if (!rows)
        return NULL;
    for (uint32_t row = 0; row < count; row++)
        rows[row] = key_span(key_of(records[row])).bytes;
    struct batch *batch = compound_keys_unpack(memory, shape, rows, count);
    weir_free(rows);
    return batch;
}

void hashes_partition(const uint64_t *hashes, uint32_t count, unsigned shift, uint32_t mask, uint32_t *starts,
                      uint32_t *rows)
{
    uint32_t *cursors = starts + 1;
    memset(starts, 0, ((size_t)mask + 2) * sizeof *starts);
    for (uint32_t row = 0; row < count; row++)
        cursors[hashes[row] >> shift & mask]++;
    counts_to_starts(cursors, (size_t)mask + 1);
    for (uint32_t row = 0; row < count; row++)
        rows[cursors[hashes[row] >> shift & mask]++] = row;
}
