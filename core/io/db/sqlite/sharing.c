/* More handles on one file, and the pages that they keep.
 *
 * SQLite cannot hand one handle's view to another, so a second one must begin while no commit has come between them:
 *
 *                      the flow only reads                         the flow writes
 *   rollback journal   the first handle's lock keeps writers out   no more, as their locks would block the flow
 *   write-ahead log    data_version is unchanged                   the first handle's lock keeps others out */
#include "io/db/sqlite/sqlite.h"

#define FIRST_CACHE_BYTES (256 * KILOBYTE)

static bool read_data_version(sqlite3_stmt *version_query, int64_t *data_version)
{
    bool answered = version_query && sqlite3_step(version_query) == SQLITE_ROW;
    if (answered)
        *data_version = sqlite3_column_int64(version_query, 0);
    sqlite3_reset(version_query);
    return answered;
}

static void close_version_query(struct sqlite_link *link)
{
    sqlite3 *handle = sqlite3_db_handle(link->version_query);
    sqlite3_finalize(link->version_query);
    sqlite3_close(handle);
    link->version_query = NULL;
}

void sqlite_note_data_version(struct database *database)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (link->version_query || database->session->mode == WEIR_INSPECT || !sqlite_uses_write_ahead_log(link))
        return;
    sqlite3 *handle = NULL;
    if (sqlite3_open_v2(sqlite3_db_filename(link->handle, "main"), &handle, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(handle, "PRAGMA data_version", -1, &link->version_query, NULL) != SQLITE_OK)
        sqlite3_close(handle);
    if (!read_data_version(link->version_query, &link->data_version))
        close_version_query(link);
}

static void limit_cache(struct database *database, size_t bytes)
{
    struct sqlite_link *link = sqlite_link_of(database);
    char sql[64];
    sqlite3_snprintf(sizeof sql, sql, "PRAGMA cache_size = -%u", (unsigned)(bytes / KILOBYTE));
    sqlite3_exec(link->handle, sql, NULL, NULL, NULL);
    memory_charge(database->session->memory, bytes - link->cache_bytes);
    link->cache_bytes = bytes;
}

void sqlite_grow_cache(const struct database_reader *reader)
{
    const struct sqlite_link *link = sqlite_link_of(reader->database);
    size_t limit = link->cache_bytes ? link->cache_bytes : SQLITES_CACHE_BYTES;
    size_t max = MIN(operator_allowance(reader->op) / 4, reader->page_bytes) /
                 (reader->has_own_connection ? subreaders_wanted(reader) : 1);
    int used = 0, ignored = 0;
    sqlite3_db_status(link->handle, SQLITE_DBSTATUS_CACHE_USED, &used, &ignored, 0);
    if ((size_t)used > limit / 4 * 3 && limit < max)
        limit_cache(reader->database, MIN(limit / 2 * 3, max));
}

/* SQLite counts what it asks for, in small blocks, to which the allocator adds. */
static size_t measure_schema(const struct sqlite_link *link)
{
    int used = 0, ignored = 0;
    sqlite3_db_status(link->handle, SQLITE_DBSTATUS_SCHEMA_USED, &used, &ignored, 0);
    return (size_t)used / 4 * 5;
}

bool sqlite_connect_parallel(struct database *other, struct database *first, size_t room)
{
    const struct sqlite_link *link = sqlite_link_of(first);
    bool has_log = sqlite_uses_write_ahead_log(link);
    size_t schema_bytes = measure_schema(link);
    if (first->session->mode == WEIR_INSPECT || sqlite3_txn_state(link->handle, "main") == SQLITE_TXN_NONE ||
        (link->writing && !has_log) || schema_bytes + FIRST_CACHE_BYTES > room)
        return false;
    struct weir_error ignored;
    int64_t data_version = 0;
    other->waits_briefly = true;
    if (!database_run(other, "BEGIN", &ignored) ||
        !database_run(other, "SELECT 1 FROM sqlite_master LIMIT 1", &ignored))
        return false;
    int has_moved = 0;
    sqlite3_file_control(link->handle, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved) /* the path may lead to another file */
        return false;
    limit_cache(other, FIRST_CACHE_BYTES);
    sqlite_link_of(other)->schema_bytes = schema_bytes;
    memory_charge(other->session->memory, schema_bytes);
    return !has_log || link->writing ||
           (read_data_version(link->version_query, &data_version) && data_version == link->data_version);
}

void sqlite_stop_sharing(struct database *database)
{
    struct sqlite_link *link = sqlite_link_of(database);
    close_version_query(link);
    memory_charge(database->session->memory, -(link->cache_bytes + link->schema_bytes));
}
