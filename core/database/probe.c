/* Fetching rows by key. Where the database cannot be asked, its rows are copied once, as cells, to a private SQLite
 * table that is indexed by the hash of their keys under weir's own comparison. */
#include "database/driver.h"

#include <sqlite3.h>
#include <stdlib.h>

struct database_probe {
    struct database_reader *reader;
    const struct key_spec *keys;
    pthread_mutex_t lock;
    sqlite3 *copy;
    sqlite3_stmt *search;
    bool copy_failed;
    struct weir_error failure;
};

struct taker {
    database_take *take;
    void *context;
};

struct database_probe *database_probe_open(struct step *step, const struct database_read *read,
                                           const struct key_spec *keys, bool keep_order, struct weir_error *error)
{
    struct database_probe *probe = weir_alloc(step->memory, sizeof *probe);
    struct database_reader *reader = probe ? database_reader_open(step, read, error) : NULL;
    if (!reader) {
        weir_free(probe);
        return NULL;
    }
    *probe = (struct database_probe){.reader = reader, .keys = keys, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool may_ask = read->order.count || !keep_order;
    for (size_t i = 0; i < keys->count; i++)
        may_ask = may_ask && reader_key_is_plain(reader, &keys->parts[i]);
    reader->keys = may_ask ? keys : NULL;
    return probe;
}

void database_probe_close(struct database_probe *probe)
{
    if (!probe)
        return;
    sqlite3_finalize(probe->search);
    sqlite3_close(probe->copy);
    database_reader_close(probe->reader);
    weir_free(probe);
}

static bool ask_database(struct database_reader *reader, const struct batch *keys, struct taker taker,
                         struct weir_error *error)
{
    const struct database_driver *driver = reader->database->driver;
    struct database_chunk chunk = {0};
    reader->ended = false;
    bool done = driver->start(reader, keys, error);
    while (done && !reader->ended) {
        chunk.size = chunk.rows = 0;
        done = driver->fetch(reader, &chunk, error);
        if (done && chunk.rows) {
            struct batch *rows = database_decode(reader, &chunk, NULL, error);
            done = rows && taker.take(taker.context, rows, error);
        }
    }
    database_chunk_free(&chunk);
    if (!done)
        driver->close_cursor(reader);
    return done;
}

static bool fail_copy(const struct database_probe *probe, struct weir_error *error)
{
    return weir_fail(error, "cannot keep a temporary copy of the reference: %s", sqlite3_errmsg(probe->copy));
}

static bool copy_chunk(struct database_probe *probe, sqlite3_stmt *insert, struct database_chunk *chunk,
                       struct weir_error *error)
{
    struct weir_memory *memory = probe->reader->step->buffers;
    struct batch *rows = database_decode(probe->reader, chunk, NULL, error);
    struct batch *keys = rows ? keys_extract(memory, probe->keys, rows) : NULL;
    uint64_t *hashes = keys ? weir_alloc(memory, chunk->rows * sizeof *hashes) : NULL;
    bool done = hashes != NULL;
    if (done)
        keys_hash(keys, hashes);
    const char *at = chunk->bytes;
    for (uint32_t row = 0; done && row < chunk->rows; row++, at += row_size(at)) {
        if (keys_have_null(keys, row))
            continue;
        sqlite3_bind_int64(insert, 1, (int64_t)hashes[row]);
        sqlite3_bind_blob64(insert, 2, at, row_size(at), SQLITE_STATIC);
        done = sqlite3_step(insert) == SQLITE_DONE || fail_copy(probe, error);
        sqlite3_reset(insert);
    }
    weir_free(hashes);
    batch_free(keys);
    batch_free(rows);
    return done;
}

static bool copy_rows(struct database_probe *probe, sqlite3_stmt *insert, struct weir_error *error)
{
    struct database_chunk chunk = {0};
    bool done;
    do {
        chunk.size = chunk.rows = 0;
        done = (!database_is_stopping(probe->reader->database) || weir_fail(error, "cancelled")) &&
               database_fetch(probe->reader, &chunk, error) && copy_chunk(probe, insert, &chunk, error);
    } while (done && chunk.rows);
    database_chunk_free(&chunk);
    return done;
}

static int interrupt_if_stopping(void *database)
{
    return database_is_stopping(database);
}

static bool make_copy(struct database_probe *probe, struct weir_error *error)
{
    static const char set_up[] = "PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE copy(hash INTEGER, cells BLOB)";
    static const char search[] = "SELECT cells FROM copy WHERE hash = ? ORDER BY rowid";
    sqlite3_stmt *insert = NULL;
    if (sqlite3_open_v2("", &probe->copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK ||
        sqlite3_exec(probe->copy, set_up, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(probe->copy, "INSERT INTO copy VALUES (?, ?)", -1, &insert, NULL) != SQLITE_OK)
        return fail_copy(probe, error);
    sqlite3_progress_handler(probe->copy, 10000, interrupt_if_stopping, probe->reader->database);
    bool copied = copy_rows(probe, insert, error);
    sqlite3_finalize(insert);
    if (copied && (sqlite3_exec(probe->copy, "CREATE INDEX hashes ON copy(hash)", NULL, NULL, NULL) != SQLITE_OK ||
                   sqlite3_prepare_v2(probe->copy, search, -1, &probe->search, NULL) != SQLITE_OK))
        return fail_copy(probe, error);
    return copied;
}

static bool hand_over(const struct database_probe *probe, struct database_chunk *chunk, struct taker taker,
                      struct weir_error *error)
{
    struct batch *rows = reader_decode_cells(probe->reader, chunk, NULL, error);
    chunk->size = chunk->rows = 0;
    return rows && taker.take(taker.context, rows, error);
}

static bool search_hash(struct database_probe *probe, uint64_t hash, struct database_chunk *chunk, struct taker taker,
                        struct weir_error *error)
{
    sqlite3_reset(probe->search);
    sqlite3_bind_int64(probe->search, 1, (int64_t)hash);
    int status;
    while ((status = sqlite3_step(probe->search)) == SQLITE_ROW) {
        const char *row = sqlite3_column_blob(probe->search, 0);
        if (!row || !chunk_append(chunk, probe->reader->step->buffers, row, row_size(row)))
            return false;
        chunk->rows++;
        if (reader_chunk_is_full(probe->reader, chunk) && !hand_over(probe, chunk, taker, error))
            return false;
    }
    return status == SQLITE_DONE || fail_copy(probe, error);
}

static int compare_hashes(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

static bool search_copy(struct database_probe *probe, const struct batch *keys, struct taker taker,
                        struct weir_error *error)
{
    if (!probe->search && !probe->copy_failed)
        probe->copy_failed = !make_copy(probe, &probe->failure);
    if (probe->copy_failed) {
        *error = probe->failure;
        return false;
    }
    uint64_t hashes[DATABASE_PROBE_KEYS + WEIR_BLOCK_SLACK / sizeof(uint64_t)];
    keys_hash(keys, hashes);
    qsort(hashes, keys->rows, sizeof *hashes, compare_hashes);
    struct database_chunk chunk = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < keys->rows; i++)
        if (!i || hashes[i] != hashes[i - 1]) /* two keys with one hash must not bring their rows twice */
            done = search_hash(probe, hashes[i], &chunk, taker, error);
    done = done && (!chunk.rows || hand_over(probe, &chunk, taker, error));
    database_chunk_free(&chunk);
    return done;
}

bool database_probe_find(struct database_probe *probe, const struct batch *keys, database_take *take, void *context,
                         struct weir_error *error)
{
    struct database_reader *reader = probe->reader;
    struct taker taker = {take, context};
    if (!keys->rows)
        return true;
    pthread_mutex_lock(&reader->database->lock);
    bool done = database_settle(reader->database, error) && (!reader->keys || ask_database(reader, keys, taker, error));
    pthread_mutex_unlock(&reader->database->lock);
    if (!done || reader->keys)
        return done;
    pthread_mutex_lock(&probe->lock);
    done = search_copy(probe, keys, taker, error);
    pthread_mutex_unlock(&probe->lock);
    return done;
}
