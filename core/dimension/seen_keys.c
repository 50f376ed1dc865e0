#include "dimension/seen_keys.h"

#include <sqlite3.h>

struct seen_keys seen_keys_start(struct step *step)
{
    return (struct seen_keys){.step = step, .table = key_table_start(step->memory, sizeof(struct hash_key))};
}

static bool add_in_memory(struct seen_keys *seen, const struct key_list *keys, bool *repeated)
{
    uint32_t next = seen->table.count, *numbers = weir_alloc(seen->step->buffers, keys->count * sizeof *numbers);
    bool added = numbers && key_table_add(&seen->table, keys, NULL, keys->count, numbers);
    for (uint32_t i = 0; added && i < keys->count; i++) {
        repeated[i] = numbers[i] != next;
        next += !repeated[i];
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

bool seen_keys_add(struct seen_keys *seen, const struct key_list *keys, bool *repeated, struct weir_error *error)
{
    /* The table doubles as it grows, and holds both sizes meanwhile. */
    if (!seen->overflow && step_bytes(seen->step) + 2 * key_table_bytes(&seen->table) < step_allowance(seen->step))
        return add_in_memory(seen, keys, repeated);
    bool added = seen->insert || open_overflow(seen);
    for (uint32_t i = 0; added && i < keys->count; i++) {
        repeated[i] = key_table_find(&seen->table, &keys->keys[i], keys->hashes[i]) != NO_ROW;
        added = repeated[i] || add_on_disk(seen, &keys->keys[i], &repeated[i]);
    }
    return added || weir_fail(error, "cannot keep the keys in a temporary file: %s", sqlite3_errmsg(seen->overflow));
}

void seen_keys_free(struct seen_keys *seen)
{
    sqlite3_finalize(seen->insert);
    sqlite3_close(seen->overflow);
    key_table_clear(&seen->table);
}
