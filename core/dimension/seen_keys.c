#include "dimension/seen_keys.h"

#include <sqlite3.h>
#include <string.h>

#define MOST_BITMAP_BYTES (8 * MEGABYTE)

struct seen_keys seen_keys_start(struct step *step)
{
    return (struct seen_keys){.step = step,
                              .small_limit = 8 * MIN(step_allowance(step) / 16, MOST_BITMAP_BYTES),
                              .table = key_table_start(step->memory, sizeof(struct hash_key))};
}

static bool is_small_number(const struct seen_keys *seen, const struct hash_key *key)
{
    return key->tail == (uint64_t)sizeof key->head << KEY_LENGTH_SHIFT && key->head < seen->small_limit;
}

static bool add_small_number(struct seen_keys *seen, uint64_t number, bool *repeated)
{
    size_t byte = number / 8, old_capacity = seen->bit_capacity;
    if (byte >= old_capacity) {
        if (!WEIR_RESERVE(seen->step->memory, seen->bits, seen->bit_capacity, byte + 1))
            return false;
        memset(seen->bits + old_capacity, 0, seen->bit_capacity - old_capacity);
    }
    *repeated = seen->bits[byte] >> number % 8 & 1;
    seen->bits[byte] |= (uint8_t)(1U << number % 8);
    return true;
}

static bool add_in_memory(struct seen_keys *seen, const struct key_list *keys, const uint32_t *rows, uint32_t count,
                          bool *repeated)
{
    uint32_t next = seen->table.count, *numbers = weir_alloc(seen->step->buffers, count * sizeof *numbers);
    bool added = numbers && key_table_add(&seen->table, keys, rows, count, numbers);
    for (uint32_t i = 0; added && i < count; i++) {
        repeated[rows[i]] = numbers[i] != next;
        next += numbers[i] == next;
    }
    weir_free(numbers);
    return added;
}

/* Keys are added and asked for in turns, which calls for a B-tree: this is SQLite's, in a nameless file. */
static bool open_overflow(struct seen_keys *seen)
{
    static const char set_up[] = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -8000; BEGIN; "
                                 "CREATE TABLE seen(head, tail, PRIMARY KEY (head, tail)) WITHOUT ROWID";
    return sqlite3_open_v2("", &seen->overflow, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK &&
           sqlite3_exec(seen->overflow, set_up, NULL, NULL, NULL) == SQLITE_OK &&
           sqlite3_prepare_v2(seen->overflow, "INSERT OR IGNORE INTO seen VALUES (?, ?)", -1, &seen->insert, NULL) ==
               SQLITE_OK;
}

static bool add_on_disk(struct seen_keys *seen, const struct hash_key *key, bool *repeated)
{
    if (hash_key_long_size(key))
        sqlite3_bind_blob64(seen->insert, 1, key->bytes, hash_key_long_size(key), SQLITE_STATIC);
    else
        sqlite3_bind_int64(seen->insert, 1, (int64_t)key->head);
    sqlite3_bind_int64(seen->insert, 2, (int64_t)key->tail);
    sqlite3_step(seen->insert);
    *repeated = sqlite3_changes(seen->overflow) == 0;
    return sqlite3_reset(seen->insert) == SQLITE_OK;
}

static bool add_others(struct seen_keys *seen, const struct key_list *keys, const uint32_t *rows, uint32_t count,
                       bool *repeated, struct weir_error *error)
{
    /* The table doubles as it grows, and holds both sizes meanwhile. */
    if (!seen->overflow && step_bytes(seen->step) + 2 * key_table_bytes(&seen->table) < step_allowance(seen->step))
        return add_in_memory(seen, keys, rows, count, repeated);
    bool added = seen->insert || open_overflow(seen);
    for (const uint32_t *row = rows; added && row < rows + count; row++) {
        repeated[*row] = key_table_find(&seen->table, &keys->keys[*row], keys->hashes[*row]) != NO_ROW;
        added = repeated[*row] || add_on_disk(seen, &keys->keys[*row], &repeated[*row]);
    }
    return added || weir_fail(error, "cannot keep the keys in a temporary file: %s", sqlite3_errmsg(seen->overflow));
}

bool seen_keys_add(struct seen_keys *seen, const struct key_list *keys, bool *repeated, struct weir_error *error)
{
    uint32_t *others = weir_alloc(seen->step->buffers, keys->count * sizeof *others), count = 0;
    bool added = others != NULL;
    for (uint32_t row = 0; added && row < keys->count; row++) {
        if (is_small_number(seen, &keys->keys[row]))
            added = add_small_number(seen, keys->keys[row].head, &repeated[row]);
        else
            others[count++] = row;
    }
    added = added && (!count || add_others(seen, keys, others, count, repeated, error));
    weir_free(others);
    return added;
}

void seen_keys_free(struct seen_keys *seen)
{
    sqlite3_finalize(seen->insert);
    sqlite3_close(seen->overflow);
    key_table_clear(&seen->table);
    weir_free(seen->bits);
}
