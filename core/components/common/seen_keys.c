#include "components/common/seen_keys.h"

#include <string.h>

#define MAX_BITMAP_BYTES (8 * MEGABYTE)

/* The table may have this part of the allowance, even when the dimension's own rows fill it. */
enum { MIN_TABLE_PART = 8 };
enum { GENERATION_RATIO = 4 };

struct generation {
    struct row_index *index;
    struct spill_block before; /* in the log */
    size_t blocks;
    uint64_t first_number;
};

struct seen_keys seen_keys_start(struct flow_operator *op, bool is_numbered)
{
    return (struct seen_keys){.op = op,
                              .small_limit = 8 * MIN(operator_allowance(op) / 16, MAX_BITMAP_BYTES),
                              .is_numbered = is_numbered,
                              .table = key_table_start(op->memory, sizeof(struct hash_key))};
}

static bool is_small_number(const struct seen_keys *seen, const struct hash_key *key)
{
    return key->tail == (uint64_t)sizeof key->head << KEY_LENGTH_SHIFT && key->head < seen->small_limit;
}

static bool add_small_number(struct seen_keys *seen, uint64_t number, bool *repeated)
{
    size_t byte = number / 8, old_capacity = seen->bit_capacity;
    if (byte >= old_capacity) {
        if (!WEIR_RESERVE(seen->op->memory, seen->bits, seen->bit_capacity, byte + 1))
            return false;
        memset(seen->bits + old_capacity, 0, seen->bit_capacity - old_capacity);
    }
    *repeated = seen->bits[byte] >> number % 8 & 1;
    seen->bits[byte] |= (uint8_t)(1U << number % 8);
    return true;
}

/* A block of the log is a count, that many keys, and then the bytes of the long ones. */
static bool log_keys(struct seen_keys *seen, struct generation *generation, struct weir_error *error)
{
    const struct hash_key *keys = (const struct hash_key *)seen->table.records;
    bool logged = seen->log || (seen->log = spill_create(seen->op));
    for (uint64_t first = 0, count; logged && first < seen->table.count; first += count) {
        struct weir_text block = {.memory = seen->op->buffers};
        size_t bytes = count = 0;
        while (first + count < seen->table.count && bytes < seen->op->buffer_bytes)
            bytes += sizeof *keys + hash_key_long_size(&keys[first + count++]);
        weir_text_append(&block, (const char *)&count, sizeof count);
        weir_text_append(&block, (const char *)&keys[first], count * sizeof *keys);
        WEIR_EACH (key, keys + first, count)
            if (hash_key_long_size(key))
                weir_text_append(&block, key->bytes, hash_key_long_size(key));
        logged = !block.failed && spill_write(seen->log, block.bytes, block.length, &seen->last_logged, error);
        generation->blocks++;
        weir_text_free(&block);
    }
    return logged;
}

static struct index_limits limits_on_disk(const struct seen_keys *seen)
{
    return (struct index_limits){.working = operator_allowance(seen->op) / MIN_TABLE_PART, .threads = 1};
}

static bool index_block(struct seen_keys *seen, struct row_index *index, size_t number, const char *block,
                        uint64_t *next_number, struct weir_error *error)
{
    uint32_t count = (uint32_t) * (const uint64_t *)block;
    const struct hash_key *keys = (const struct hash_key *)(block + sizeof(uint64_t));
    const char *long_bytes = (const char *)(keys + count);
    struct key_list list = {0};
    struct batch *rows = batch_create(seen->op->buffers, seen->is_numbered, count);
    bool added = rows && key_list_reserve(&list, seen->op->buffers, count) &&
                 (!seen->is_numbered || column_create(rows->columns, seen->op->buffers, STORE_INT64, count, 0));
    for (uint32_t i = 0; added && i < count; i++) {
        if (seen->is_numbered)
            rows->columns[0].integers[i] = (int64_t)(*next_number)++;
        list.keys[i] = keys[i];
        if (hash_key_long_size(&keys[i]))
            list.keys[i].bytes = long_bytes;
        long_bytes += hash_key_long_size(&keys[i]);
        list.hashes[i] = hash_key_hash(&list.keys[i]);
    }
    added = added && row_index_add(index, number, &list, rows, limits_on_disk(seen), error);
    batch_free(rows);
    key_list_free(&list);
    return added;
}

static bool index_generation(struct seen_keys *seen, struct generation *generation, struct weir_error *error)
{
    struct flow_operator *op = seen->op;
    struct spill_block place = generation->before;
    generation->index = row_index_create(&(struct row_index_options){
        .memory = op->memory, .spill = operator_spill_target(op), .stopping = op->stopping});
    if (!generation->index)
        return false;
    bool built = true;
    uint64_t next_number = generation->first_number;
    for (size_t number = 0; built && number < generation->blocks; number++) {
        char *block = spill_next(seen->log, &place, error) ? weir_alloc(op->buffers, place.size) : NULL;
        built = block && spill_read(seen->log, &place, block, error) &&
                index_block(seen, generation->index, number, block, &next_number, error);
        weir_free(block);
    }
    return built && row_index_build(generation->index, limits_on_disk(seen), error);
}

/* The new generation takes in those before it that are not much larger, so there are only a few to ask. */
static bool move_table_to_disk(struct seen_keys *seen, struct weir_error *error)
{
    struct generation newest = {.before = seen->last_logged, .first_number = seen->count - seen->table.count};
    if (!log_keys(seen, &newest, error) ||
        !WEIR_RESERVE(seen->op->memory, seen->generations, seen->generation_capacity, seen->generation_count + 1))
        return false;
    key_table_clear(&seen->table);
    while (seen->generation_count &&
           seen->generations[seen->generation_count - 1].blocks < GENERATION_RATIO * newest.blocks) {
        const struct generation *older = &seen->generations[--seen->generation_count];
        newest = (struct generation){
            .before = older->before, .blocks = older->blocks + newest.blocks, .first_number = older->first_number};
        row_index_free(older->index);
    }
    seen->generations[seen->generation_count] = newest;
    return index_generation(seen, &seen->generations[seen->generation_count++], error);
}

/* Leaves in `rows` those that are not there. A key that is gets its number, or 0 if numbers are not kept. */
static bool find_on_disk(const struct seen_keys *seen, const struct key_list *keys, uint32_t *rows, uint32_t *count,
                         uint64_t *numbers, struct weir_error *error)
{
    struct byte_heap heap = {.memory = seen->op->buffers};
    struct piece **found = weir_alloc(seen->op->buffers, keys->count * sizeof(struct piece *));
    bool asked = found != NULL;
    WEIR_EACH (generation, seen->generations, seen->generation_count) {
        asked = asked && row_index_find(generation->index, keys, &heap, found, error);
        uint32_t left = 0;
        for (uint32_t i = 0; asked && i < *count; i++) {
            const char *row = found[rows[i]] && seen->is_numbered ? piece_rows(found[rows[i]], &heap, error) : NULL;
            numbers[rows[i]] = row ? load_word(row + 1) : 0;
            if (!found[rows[i]])
                rows[left++] = rows[i];
            else
                asked = row || !seen->is_numbered;
        }
        *count = left;
    }
    weir_free(found);
    byte_heap_clear(&heap);
    return asked;
}

/* Numbers these rows of the list. `rows` has room for twice as many, and is used up. */
static bool number_rows(struct seen_keys *seen, const struct key_list *keys, uint32_t *rows, uint32_t count,
                        uint64_t *numbers, struct weir_error *error)
{
    /* The table doubles as it grows, and holds both sizes meanwhile. */
    size_t bytes = key_table_bytes(&seen->table), allowance = operator_allowance(seen->op);
    bool is_full =
        seen->table.count && bytes > allowance / MIN_TABLE_PART && operator_bytes(seen->op) + 2 * bytes >= allowance;
    if ((is_full && !move_table_to_disk(seen, error)) ||
        (seen->generation_count && !find_on_disk(seen, keys, rows, &count, numbers, error)))
        return false;
    uint64_t on_disk = seen->count - seen->table.count;
    if (!key_table_add(&seen->table, keys, rows, count, rows + count))
        return false;
    for (uint32_t i = 0; i < count; i++)
        numbers[rows[i]] = on_disk + rows[count + i];
    seen->count = on_disk + seen->table.count;
    return true;
}

bool seen_keys_number(struct seen_keys *seen, const struct key_list *keys, uint64_t *numbers, struct weir_error *error)
{
    uint32_t *rows = weir_alloc(seen->op->buffers, sizeof *rows * 2 * keys->count);
    for (uint32_t row = 0; rows && row < keys->count; row++)
        rows[row] = row;
    bool added = rows && number_rows(seen, keys, rows, keys->count, numbers, error);
    weir_free(rows);
    return added;
}

bool seen_keys_add(struct seen_keys *seen, const struct key_list *keys, bool *repeated, struct weir_error *error)
{
    uint64_t next = seen->count, *numbers = weir_alloc(seen->op->buffers, sizeof *numbers * 2 * keys->count);
    if (!numbers)
        return false;
    uint32_t *others = (uint32_t *)(numbers + keys->count), count = 0;
    bool added = true;
    for (uint32_t row = 0; added && row < keys->count; row++) {
        if (is_small_number(seen, &keys->keys[row]))
            added = add_small_number(seen, keys->keys[row].head, &repeated[row]);
        else
            others[count++] = row;
    }
    added = added && (!count || number_rows(seen, keys, others, count, numbers, error));
    for (uint32_t row = 0; added && count && row < keys->count; row++) {
        if (!is_small_number(seen, &keys->keys[row])) {
            repeated[row] = numbers[row] != next;
            next += !repeated[row];
        }
    }
    weir_free(numbers);
    return added;
}

void seen_keys_free(struct seen_keys *seen)
{
    WEIR_EACH (generation, seen->generations, seen->generation_count)
        row_index_free(generation->index);
    weir_free(seen->generations);
    spill_free(seen->log);
    key_table_clear(&seen->table);
    weir_free(seen->bits);
}
