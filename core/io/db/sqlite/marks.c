/* SQLite keeps no record of its commits. So one that is part of a larger commit also writes a random number to a table
 * of the run's own, which is dropped as the run ends. A mark is that table's name, the number and the file's path. */
#include "base/file.h"
#include "io/db/sqlite/sqlite.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LOCK_MILLISECONDS = 15000 };

bool sqlite_mark_commit(struct database *database, struct commit_mark *mark, struct weir_arena *arena,
                        struct weir_error *error)
{
    const struct sqlite_link *link = sqlite_link_of(database);
    if (!link->writing) {
        mark->text = NULL;
        return true;
    }
    const char *path = sqlite3_db_filename(link->handle, "main"), *run = mark->run;
    uint64_t number = (uint64_t)arc4random() << 31 | arc4random();
    mark->text = weir_arena_format(arena, "weir_commit_%s %" PRIu64 " %s", run, number, path);
    mark->trace = weir_arena_format(arena, "weir_commit_%s 0 %s", run, path);
    sqlite_link_of(database)->is_marked = true;
    return mark->text && mark->trace &&
           database_query(database, arena, NULL, error, "CREATE TABLE IF NOT EXISTS main.weir_commit_%s(n)", run) &&
           database_query(database, arena, NULL, error,
                          "REPLACE INTO main.weir_commit_%s(rowid, n) VALUES (1, %" PRIu64 ")", run, number);
}

struct read_mark {
    struct weir_label table;
    int64_t number;
    const char *path;
};

/* Opening it also undoes a commit that was cut short. */
static int open_marked(const char *text, struct read_mark *mark, sqlite3 **handle)
{
    int length = (int)strcspn(text, " ");
    char *rest;
    mark->table = weir_label_format("%.*s", length, text);
    mark->number = strtoll(text + length, &rest, 10);
    mark->path = rest + (*rest == ' ');
    int status = sqlite3_open_v2(mark->path, handle, SQLITE_OPEN_READWRITE, NULL);
    return status == SQLITE_OK ? sqlite3_busy_timeout(*handle, LOCK_MILLISECONDS) : status;
}

static int note_row(void *found, int count, char **cells, char **names)
{
    (void)count, (void)cells, (void)names;
    *(bool *)found = true;
    return 0;
}

static int run_on(sqlite3 *handle, bool *found, const char *format, const struct read_mark *mark)
{
    char *sql = sqlite3_mprintf(format, mark->table.text, (sqlite3_int64)mark->number);
    int status = sql ? sqlite3_exec(handle, sql, note_row, found, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return status;
}

enum commit_state sqlite_find_commit(struct sessions *sessions, const char *name, const char *text,
                                     struct weir_error *error)
{
    (void)sessions, (void)name;
    struct read_mark mark;
    sqlite3 *handle;
    bool has_table = false, has_number = false;
    int status = open_marked(text, &mark, &handle);
    if (status == SQLITE_OK)
        status = run_on(handle, &has_table, "SELECT 1 FROM sqlite_master WHERE name = %Q", &mark);
    if (status == SQLITE_OK && has_table)
        status = run_on(handle, &has_number, "SELECT 1 FROM \"%w\" WHERE n = %lld", &mark);
    sqlite3_close(handle);
    if (status != SQLITE_OK)
        weir_fail(error, "%s: %s", mark.path, sqlite3_errstr(status));
    if (status != SQLITE_OK || !sqlite_sync_folder(mark.path, error))
        return COMMIT_UNKNOWN;
    return has_number ? COMMIT_DONE : COMMIT_UNCHANGED;
}

bool sqlite_erase_trace(const char *trace)
{
    struct read_mark mark;
    sqlite3 *handle;
    int status = open_marked(trace, &mark, &handle);
    if (status == SQLITE_OK)
        status = run_on(handle, &(bool){0}, "PRAGMA synchronous = EXTRA; DROP TABLE IF EXISTS \"%w\"", &mark);
    sqlite3_close(handle);
    return status == SQLITE_OK || path_is_missing(mark.path);
}

bool sqlite_sync_folder(const char *path, struct weir_error *error)
{
    char folder[PATH_MAX];
    path_folder(path, folder);
    return folder_sync(folder, error);
}
