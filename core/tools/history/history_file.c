#include "tools/history/history_file.h"

#include "tools/history/recording.h"
#include "weir/files.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define FILE_NAME "history.db"
#define FORMAT_VERSION 2

/* Other runs hold the lock for about a millisecond each. A longer wait would be felt, and the record is not worth it.
 */
#define WAIT_MILLISECONDS 300

const char *const scheduler_words[] = {[WEIR_SCHEDULER_WEIR] = "weir", [WEIR_SCHEDULER_SSIS] = "ssis", NULL};
const char *const mode_words[] = {
    [WEIR_COMMIT] = "commit", [WEIR_DRY_RUN] = "dry_run", [WEIR_INSPECT] = "inspect", NULL};
const char *const outcome_words[] = {[WEIR_RUNNING] = "running",
                                     [WEIR_SUCCEEDED] = "succeeded",
                                     [WEIR_REFUSED] = "refused",
                                     [WEIR_FAILED] = "failed",
                                     [WEIR_CANCELLED] = "cancelled",
                                     [WEIR_PARTIAL] = "partial",
                                     NULL};

static const char schema[] =
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, bytes_so_far, " SUMMARY_COLUMNS ", samples, job);"
    "CREATE INDEX runs_by_flow ON runs (project, flow);"
    "PRAGMA user_version = 2";
/* Format 1 had no errors, environments or jobs. It is brought up to date by the first run that is saved; reading leaves
 * it be. */
static const char upgrade_format_1[] = "ALTER TABLE runs ADD COLUMN error; ALTER TABLE runs ADD COLUMN job;"
                                       "ALTER TABLE runs ADD COLUMN environment; PRAGMA user_version = 2";
static const char view_format_1[] =
    "CREATE TEMP VIEW runs AS SELECT *, NULL AS error, NULL AS job, NULL AS environment FROM main.runs";

const char *history_project_path(struct weir_arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return weir_arena_text(arena, resolved);
    /* A project that has not been saved yet. */
    if (path[0] != '/' && getcwd(resolved, sizeof resolved))
        return weir_arena_format(arena, "%s/%s", resolved, path);
    return weir_arena_text(arena, path);
}

bool history_fail(sqlite3 *database, struct weir_error *error)
{
    int code = sqlite3_errcode(database);
    const char *path = database ? sqlite3_db_filename(database, "main") : NULL;
    return weir_fail(error, "%s: %s%s", path ? path : FILE_NAME, sqlite3_errmsg(database),
                     code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? "; `weir history --clear` starts a new one"
                                                                     : "");
}

/* `*database` stays NULL if there is no file and none is to be made. */
static bool open_file(struct weir_memory *memory, bool create, sqlite3 **database, struct weir_error *error)
{
    struct weir_text path = {.memory = memory};
    *database = NULL;
    bool ok = weir_state_path(FILE_NAME, &path, error) && !path.failed;
    if (ok && (create || weir_file_exists(path.bytes))) {
        int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
        ok = sqlite3_open_v2(path.bytes, database, flags, NULL) == SQLITE_OK ||
             weir_fail(error, "%s: %s", path.bytes, sqlite3_errmsg(*database));
        if (ok)
            sqlite3_busy_timeout(*database, WAIT_MILLISECONDS);
    }
    weir_text_free(&path);
    return ok;
}

/* SQLite's own way to empty a file, even a damaged one, under its locks. */
static bool reset(sqlite3 *database)
{
    sqlite3_db_config(database, SQLITE_DBCONFIG_RESET_DATABASE, 1, NULL);
    int status = sqlite3_exec(database, "VACUUM", NULL, NULL, NULL);
    if (status == SQLITE_OK)
        sqlite3_db_config(database, SQLITE_DBCONFIG_RESET_DATABASE, 0, NULL);
    return status == SQLITE_OK;
}

static int take_version(void *version, int count, char **values, char **names)
{
    (void)names;
    *(long *)version = count && values[0] ? strtol(values[0], NULL, 10) : 0;
    return 0;
}

/* The journal keeps the file whole if weir is killed. Syncing as well would cost a short run more than its work. */
static int begin(sqlite3 *database, bool to_write, long *version)
{
    const char *sql =
        to_write ? "PRAGMA synchronous = OFF; BEGIN IMMEDIATE; PRAGMA user_version" : "BEGIN; PRAGMA user_version";
    return sqlite3_exec(database, sql, take_version, version, NULL);
}

static bool start_transaction(sqlite3 *database, bool to_write, long *version, struct weir_error *error)
{
    int status = begin(database, to_write, version);
    if (to_write && (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) && reset(database))
        status = begin(database, to_write, version);
    if (status == SQLITE_OK && to_write && !*version)
        status = sqlite3_exec(database, schema, NULL, NULL, NULL);
    if (status == SQLITE_OK && *version == 1)
        status = sqlite3_exec(database, to_write ? upgrade_format_1 : view_format_1, NULL, NULL, NULL);
    if (status != SQLITE_OK)
        return history_fail(database, error);
    return *version <= FORMAT_VERSION ||
           weir_fail(error, "%s was written by a newer weir", sqlite3_db_filename(database, "main"));
}

bool history_open(struct weir_memory *memory, bool to_write, sqlite3 **database, struct weir_error *error)
{
    long version = 0;
    bool ok = open_file(memory, to_write, database, error) &&
              (!*database || start_transaction(*database, to_write, &version, error));
    if (!ok || (!to_write && !version)) {
        sqlite3_close(*database);
        *database = NULL;
    }
    return ok;
}

bool weir_history_clear(struct weir_host *host, struct weir_error *error)
{
    sqlite3 *database;
    bool ok = open_file(weir_host_memory(host), false, &database, error) &&
              (!database || reset(database) || history_fail(database, error));
    sqlite3_close(database);
    return ok;
}
