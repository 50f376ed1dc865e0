/* Statements, and the flow's transaction. */
#include "base/file_changes.h"
#include "io/db/sqlite/sqlite.h"

bool sqlite_fail_locked(struct database *database, struct weir_error *error)
{
    if (database_is_stopping(database))
        return weir_fail(error, "cancelled");
    return weir_fail(error,
                     "%s is locked by another program; run again once that is done, or raise lock_timeout on %s "
                     "(it is %g seconds)",
                     database->address, database->session->name,
                     setting_number(&database->session->settings, "lock_timeout"));
}

bool sqlite_fail(struct database *database, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    const char *path = database->address, *cause = sqlite3_errmsg(link->handle);
    int code = link->lock_expired ? SQLITE_BUSY : sqlite3_errcode(link->handle);
    int system_error = sqlite3_system_errno(link->handle);
    link->lock_expired &= link->writing;
    database->unreachable = database->busy = code == SQLITE_BUSY;
    if (database_is_stopping(database) && code == SQLITE_INTERRUPT)
        return weir_fail(error, "cancelled");
    if (link->files.failure.message[0])
        return weir_fail(error, "%s", link->files.failure.message);
    switch (code) {
    case SQLITE_BUSY:
        return sqlite_fail_locked(database, error);
    case SQLITE_CANTOPEN:
        if (strchr(cause, ':')) /* it names another file, which was to be attached */
            return weir_fail(error, "%s", cause);
        /* fall through */
    case SQLITE_IOERR:
        return weir_fail(error, "%s: %s", path, system_error ? strerror(system_error) : cause);
    case SQLITE_NOTADB:
        return weir_fail(error, "%s is not an SQLite database", path);
    case SQLITE_READONLY:
        return weir_fail(error, "%s: %s; both the file and its folder must be writable", path, cause);
    case SQLITE_FULL:
    case SQLITE_CORRUPT:
        return weir_fail(error, "%s: %s", path, cause);
    case SQLITE_AUTH:
        if (link->arena.exhausted)
            return false;
        return weir_fail(error, "%s: a query cannot write, and no SQL may end the flow's transaction or its journal",
                         cause);
    default:
        return weir_fail(error, "%s", cause);
    }
}

sqlite3_stmt *sqlite_compile(struct database *database, const char *sql, struct weir_error *error)
{
    sqlite3_stmt *compiled = NULL;
    if (sql && sqlite_connect(database, error) &&
        sqlite3_prepare_v2(sqlite_link_of(database)->handle, sql, -1, &compiled, NULL) != SQLITE_OK)
        sqlite_fail(database, error);
    return compiled;
}

bool sqlite_compile_users(struct database *database, const char **sql, sqlite3_stmt **compiled,
                          struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    *compiled = NULL;
    if (!sqlite_connect(database, error))
        return false;
    link->users_sql = true;
    int status = sqlite3_prepare_v2(link->handle, *sql, -1, compiled, sql);
    link->users_sql = false;
    return status == SQLITE_OK || sqlite_fail(database, error);
}

/* Steps to the end, and frees the statement. */
static bool run_to_end(struct database *database, sqlite3_stmt *compiled, struct weir_arena *arena,
                       struct database_answer *answer, struct weir_error *error)
{
    int status = SQLITE_ROW;
    bool kept = true;
    while (kept && (status = sqlite3_step(compiled)) == SQLITE_ROW)
        for (int i = 0; answer && kept && i < sqlite3_column_count(compiled); i++)
            kept = answer_add(answer, arena, (const char *)sqlite3_column_text(compiled, i));
    bool done = kept && (status == SQLITE_DONE || sqlite_fail(database, error));
    sqlite3_finalize(compiled);
    return done;
}

bool sqlite_ask_about(struct database *database, const char *sql, const char *argument, struct weir_arena *arena,
                      struct database_answer *answer, struct weir_error *error)
{
    sqlite3_stmt *compiled = sqlite_compile(database, sql, error);
    if (compiled && argument)
        sqlite_bind_cell(compiled, 1, text_cell(argument));
    return compiled && run_to_end(database, compiled, arena, answer, error);
}

bool sqlite_ask(struct database *database, const char *sql, struct weir_arena *arena, struct database_answer *answer,
                struct weir_error *error)
{
    return sqlite_ask_about(database, sql, NULL, arena, answer, error);
}

static bool add_cells(sqlite3_stmt *compiled, struct sql_result *result)
{
    struct weir_text text = {.memory = result->arena.memory};
    bool added = true;
    for (int i = 0; added && i < sqlite3_column_count(compiled); i++) {
        struct cell cell = sqlite_cell_of(sqlite3_column_value(compiled, i));
        weir_text_truncate(&text, 0);
        cell_append(&text, cell);
        added = !text.failed && sql_result_add(result, sqlite3_column_name(compiled, i),
                                               cell.tag == TAG_NULL ? NULL : weir_text_string(&text));
    }
    weir_text_free(&text);
    return added;
}

/* Likewise. */
static bool run_for_result(struct database *database, sqlite3_stmt *compiled, struct sql_result *result,
                           struct weir_error *error)
{
    if (!result || !sqlite3_column_count(compiled))
        return run_to_end(database, compiled, NULL, NULL, error);
    sql_result_start(result);
    int status;
    while ((status = sqlite3_step(compiled)) == SQLITE_ROW && (result->rows++ || add_cells(compiled, result)))
        continue;
    bool done = status == SQLITE_DONE || (status != SQLITE_ROW && sqlite_fail(database, error));
    sqlite3_finalize(compiled);
    return done;
}

/* Nothing else runs during an SQL step, so it may have the whole budget. */
static bool run_within_budget(struct database *database, sqlite3_stmt *compiled, struct sql_result *result,
                              struct weir_error *error)
{
    struct weir_memory *memory = database->session->memory;
    size_t room = MIN(memory_reservable(memory), SIZE_MAX / 8);
    struct sqlite_meter meter = {.room = (int64_t)room, .max_row_bytes = room};
    sqlite_use_meter(&meter);
    bool done = run_for_result(database, compiled, result, error);
    sqlite_use_meter(NULL);
    return done || (meter.refused && fail_lacking_memory(memory, meter.refused, "the statement", error));
}

/* `compiled` is the statement that begins at `start` in the SQL that has these markers. Frees it. */
static bool run_marked(struct database *database, sqlite3_stmt *compiled, size_t start, struct sql_marker *markers,
                       size_t count, struct sql_result *result, struct weir_error *error)
{
    struct sql_statement alone = {.text = sqlite3_sql(compiled), .markers = markers, .marker_count = count};
    for (size_t i = 0; i < count; i++)
        markers[i].offset -= start;
    bool fits = sqlite_check_markers(database, compiled, markers, count, error) &&
                sqlite_fit_query(database, &alone, &sqlite_link_of(database)->arena, error);
    if (fits && alone.text != sqlite3_sql(compiled)) {
        sqlite3_finalize(compiled);
        fits = sqlite_compile_users(database, &alone.text, &compiled, error);
    }
    if (fits && sqlite_bind_parameters(database, compiled, 0, markers, count, error))
        return run_within_budget(database, compiled, result, error);
    sqlite3_finalize(compiled);
    return false;
}

bool sqlite_execute(struct database *database, const struct sql_statement *sql, struct sql_result *result,
                    struct weir_error *error)
{
    size_t bound = 0;
    for (const char *rest = sql->text; *rest;) {
        size_t start = (size_t)(rest - sql->text), count = 0;
        sqlite3_stmt *compiled;
        if (!sqlite_compile_users(database, &rest, &compiled, error))
            return false;
        while (bound + count < sql->marker_count && sql->text + sql->markers[bound + count].offset < rest)
            count++;
        if (compiled &&
            !run_marked(database, compiled, start, count ? &sql->markers[bound] : NULL, count, result, error))
            return false;
        bound += count;
    }
    return true;
}

/* The lock, or in WAL mode the snapshot, is taken by the first read and lasts until the flow ends. */
bool sqlite_begin_reading(struct database *database, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (link->schema_only)
        return weir_fail(error, "a write to %s was cut short; the next run will undo it, and then it can be read",
                         database->address);
    if (link->writing || !sqlite3_get_autocommit(link->handle))
        return true;
    sqlite_note_data_version(database);
    return database_run(database, "BEGIN", error);
}

bool sqlite_begin_writing(struct database *database, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (link->writing)
        return true;
    /* sql_after, in a flow that only read. A reader that asked for the write lock could not wait for it. */
    if (link->handle && !sqlite3_get_autocommit(link->handle) && !database_run(database, "ROLLBACK", error))
        return false;
    database->unreachable = false;
    return link->writing = sqlite_create_file(database, error) && database_run(database, "BEGIN IMMEDIATE", error);
}

static bool fail_foreign_key(struct database *database, struct weir_error *error)
{
    static const char sql[] = "SELECT printf('row %s of %s refers to a row that %s lacks', rowid, \"table\", parent) "
                              "FROM pragma_foreign_key_check LIMIT 1";
    struct database_answer answer = {0};
    sqlite_ask(database, sql, &sqlite_link_of(database)->arena, &answer, error);
    return weir_fail(error, "FOREIGN KEY constraint failed%s%s", answer.count ? ": " : "",
                     answer.count ? answer.cells[0] : "");
}

static bool has_broken_keys(const struct sqlite_link *link)
{
    int unresolved = 0, ignored = 0;
    sqlite3_db_status(link->handle, SQLITE_DBSTATUS_DEFERRED_FKS, &unresolved, &ignored, 0);
    return unresolved;
}

static bool check_open(const struct sqlite_link *link, struct weir_error *error)
{
    return !sqlite3_get_autocommit(link->handle) ||
           weir_fail(error, "SQLite has rolled the work back, after an error or at a trigger's request");
}

/* To stop deferring keys would forget those that are broken. */
bool sqlite_end_task(struct database *database, bool succeeded, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    struct stat status;
    weir_arena_clear(&link->arena);
    link->written = (struct database_answer){0};
    link->files.failure = (struct weir_error){0};
    link->undoes_rows = link->lock_expired = false;
    return !succeeded || !link->writing ||
           (check_open(link, error) &&
            (!path_status(database->address, &status) || changes_pin(changes_in_use(), &status)) &&
            (has_broken_keys(link) || database_run(database, "PRAGMA defer_foreign_keys = OFF", error)));
}

/* Nobody else can reach a database that the unit has made or copied, so it commits as a file. */
static bool commit_unseen(struct database *database, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (!sqlite_commit(database, error))
        return false;
    database->has_written = database->ran_sql = false;
    if (link->new_file)
        return file_target(link->new_file) || file_sync(link->new_file, error);
    sqlite_disconnect(database);
    return true;
}

/* Writing out the cache takes the last lock and the last disk space, so that little is left for the commit to fail. */
bool sqlite_prepare(struct database *database, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (!link->writing)
        return true;
    if (!check_open(link, error) || (has_broken_keys(link) && !fail_foreign_key(database, error)))
        return false;
    char room[PATH_MAX];
    const char *path = sqlite3_db_filename(link->handle, "main");
    bool is_unseen = link->new_file || path_is_staged(path);
    if (!is_unseen && strcmp(path_in_view(path, room), path) != 0)
        return weir_fail(error, "%s cannot be both written and moved, replaced or deleted in one transaction",
                         database->address);
    int status = link->lock_expired ? SQLITE_BUSY : sqlite3_db_cacheflush(link->handle);
    if (status == SQLITE_BUSY)
        return sqlite_fail_locked(database, error);
    if (status != SQLITE_OK)
        return weir_fail(error, "%s: %s", database->address, sqlite3_errstr(status));
    return !is_unseen || database->session->mode != WEIR_COMMIT || commit_unseen(database, error);
}

bool sqlite_commit(struct database *database, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (!link->writing)
        return true;
    link->committing = true;
    sqlite3_progress_handler(link->handle, 0, NULL, NULL);
    if (!database_run(database, "COMMIT", error))
        return false;
    link->writing = false;
    error->is_in_doubt = link->is_marked && !sqlite_sync_folder(sqlite3_db_filename(link->handle, "main"), error);
    return !error->is_in_doubt;
}

void sqlite_disconnect(struct database *database)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (link->writing) {
        /* After a failed write SQLite leaves the journal for the next reader to play back: be that reader. */
        database->waits_briefly = true;
        sqlite3_progress_handler(link->handle, 0, NULL, NULL);
        sqlite3_exec(link->handle, "ROLLBACK", NULL, NULL, NULL);
        sqlite3_exec(link->handle, "PRAGMA schema_version", NULL, NULL, NULL);
        database->waits_briefly = false;
    }
    sqlite_stop_sharing(database);
    sqlite3_close(link->handle);
    sqlite_remove_files(&link->files);
    file_close(link->new_file);
    weir_arena_clear(&link->arena);
    *link = (struct sqlite_link){0};
}
