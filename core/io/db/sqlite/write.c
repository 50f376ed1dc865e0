#include "io/db/sqlite/sqlite.h"

/* Frees the SQL. */
static bool compile(struct database_writer *writer, struct weir_text *sql, sqlite3_stmt **compiled,
                    struct weir_error *error)
{
    *compiled = sql->failed ? NULL : sqlite_compile(writer->database, sql->bytes, error);
    weir_text_free(sql);
    return *compiled != NULL;
}

/* The table's own ON CONFLICT would drop a row, or replace another, without a word. This goes after the verb. */
static void refuse_conflicts(struct weir_text *sql, const struct database_writer *writer)
{
    const struct sqlite_inserter *inserter = writer->inserter;
    if (!inserter->traits.loses_conflicts || writer->write->allows_skips || sql->failed)
        return;
    struct weir_text plain = *sql;
    int verb = (int)strcspn(plain.bytes, " ");
    *sql = (struct weir_text){.memory = plain.memory};
    weir_text_format(sql, "%.*s OR ABORT%s", verb, plain.bytes, plain.bytes + verb);
    weir_text_free(&plain);
}

static bool compile_insert(struct database_writer *writer, unsigned size, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->op->memory};
    writer_add_insert(&sql, writer, (size_t)1 << size);
    refuse_conflicts(&sql, writer);
    return compile(writer, &sql, &inserter->inserts[size], error);
}

/* `find` gives NULL if no row has the key, and else whether the update would change nothing. */
static bool compile_upsert(struct database_writer *writer, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->op->memory};
    const char *condition = sqlite_match_keys(writer, error);
    if (!condition)
        return false;
    writer_add_assignments(&sql, writer);
    weir_text_format(&sql, " WHERE %s", condition);
    refuse_conflicts(&sql, writer);
    if (!compile(writer, &sql, &inserter->update, error))
        return false;
    if (!inserter->traits.may_intervene)
        return true;
    sql = (struct weir_text){.memory = writer->op->memory};
    weir_text_add(&sql, "SELECT min(CASE");
    writer_add_each(&sql, writer, VALUE_TARGETS, " WHEN @ IS NOT ? THEN 0", "");
    weir_text_format(&sql, " WHEN 1 THEN 1 END) FROM %s WHERE %s", writer->sql_name, condition);
    return compile(writer, &sql, &inserter->find, error);
}

static bool compile_delete(struct database_writer *writer, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    const struct database_answer *written = &sqlite_link_of(writer->database)->written;
    struct weir_text sql = {.memory = writer->op->memory};
    size_t first = written->count;
    weir_text_format(&sql, "DELETE FROM %s", writer->sql_name);
    bool done = compile(writer, &sql, &inserter->empty, error);
    for (size_t i = first; done && i < written->count; i++)
        done = answer_add(&inserter->emptied, &writer->arena, written->cells[i]);
    return done;
}

static bool compile_for_table(struct database_writer *writer, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    enum database_mode mode = writer->write->mode;
    if (!sqlite_find_traits(writer->database, writer->write->table, &writer->arena, &inserter->traits, error) ||
        !compile_insert(writer, 0, error))
        return false;
    size_t markers = (size_t)sqlite3_limit(sqlite_link_of(writer->database)->handle, SQLITE_LIMIT_VARIABLE_NUMBER, -1);
    while (!inserter->traits.needs_single_rows && mode != DATABASE_UPSERT && inserter->largest + 1 < INSERT_SIZES &&
           writer->target_count << (inserter->largest + 1) <= MIN(markers, 4096))
        inserter->largest++;
    return mode == DATABASE_UPSERT ? compile_upsert(writer, error)
                                   : mode != DATABASE_REPLACE || compile_delete(writer, error);
}

static bool compile_command(struct database_writer *writer, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    const char *sql = writer->statement.text;
    if (!sqlite_compile_users(writer->database, &sql, &inserter->inserts[0], error) ||
        !sqlite_check_markers(writer->database, inserter->inserts[0], writer->statement.markers, writer->target_count,
                              error) ||
        !sqlite_fit_statement(writer->database, writer, &writer->statement, &writer->arena, error))
        return false;
    sqlite3_finalize(inserter->inserts[0]);
    sql = writer->statement.text;
    return sqlite_compile_users(writer->database, &sql, &inserter->inserts[0], error);
}

/* SQLite undoes a statement for a broken constraint, but may not after RAISE(FAIL), ON CONFLICT FAIL or an error. */
static bool compile_savepoint(struct database_writer *writer, struct weir_error *error)
{
    static const char *const sql[] = {"SAVEPOINT weir_row", "ROLLBACK TO weir_row", "RELEASE weir_row"};
    struct sqlite_inserter *inserter = writer->inserter;
    bool may_leave_work = !writer->write->table || inserter->traits.may_intervene;
    if (!may_leave_work || operator_on_error(writer->op) == ON_ERROR_FAIL)
        return true;
    sqlite_link_of(writer->database)->undoes_rows = true;
    for (size_t i = 0; i < SAVEPOINT_ACTIONS; i++)
        if (!(inserter->savepoint[i] = sqlite_compile(writer->database, sql[i], error)))
            return false;
    return true;
}

bool sqlite_open_inserter(struct database_writer *writer, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(writer->database);
    link->noting_writes = true;
    bool compiled = writer->write->table ? compile_for_table(writer, error) : compile_command(writer, error);
    link->noting_writes = false;
    return compiled && compile_savepoint(writer, error);
}

static bool step_to_end(sqlite3_stmt *statement)
{
    int status;
    do
        status = sqlite3_step(statement);
    while (status == SQLITE_ROW);
    sqlite3_reset(statement);
    return status == SQLITE_DONE;
}

static bool empty_table(struct database_writer *writer, struct weir_error *error)
{
    const struct sqlite_inserter *inserter = writer->inserter;
    return (step_to_end(inserter->empty) || sqlite_fail(writer->database, error)) &&
           (!inserter->traits.may_intervene || writer_check_emptied(writer, error));
}

bool sqlite_start_inserter(struct database_writer *writer, struct weir_error *error)
{
    const struct sqlite_inserter *inserter = writer->inserter;
    return (!writer->write->table || sqlite_allow_for_keys(writer, error)) &&
           (!inserter->empty || empty_table(writer, error)) && sqlite_change_indexes(writer, true, error);
}

static bool bind_rows(sqlite3_stmt *statement, const char *at, uint32_t rows, size_t cells)
{
    int index = 1;
    for (uint32_t row = 0; row < rows; row++) {
        at += ROW_HEADER;
        for (size_t i = 0; i < cells; i++)
            if (sqlite_bind_cell(statement, index++, cell_read(&at)) != SQLITE_OK)
                return false;
    }
    return true;
}

static bool run_with_rows(sqlite3_stmt *statement, const char *at, uint32_t rows, size_t cells)
{
    return bind_rows(statement, at, rows, cells) && step_to_end(statement);
}

static enum store_result classify_failure(struct database_writer *writer, uint32_t rows, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(writer->database);
    int code = sqlite3_errcode(link->handle);
    bool is_rows_fault =
        code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG || code == SQLITE_ERROR;
    sqlite_fail(writer->database, error);
    if (!is_rows_fault || link->lock_expired || sqlite3_get_autocommit(link->handle))
        return ROWS_FAILED;
    /* SQLite prepares to undo a statement only for its constraints: another error can leave the first rows in. */
    return rows == 1 || code == SQLITE_CONSTRAINT ? ROWS_REFUSED : ROWS_FAILED;
}

/* One row, for a table with triggers or conflict clauses. Only its triggers change anything for a view. */
static enum store_result store_watching(struct database_writer *writer, const char *row, struct weir_error *error)
{
    const struct sqlite_inserter *inserter = writer->inserter;
    sqlite3 *handle = sqlite_link_of(writer->database)->handle;
    bool is_there = false, is_same = false;
    if (inserter->find) {
        if (bind_rows(inserter->find, row, 1, writer->target_count) && sqlite3_step(inserter->find) == SQLITE_ROW) {
            is_there = sqlite3_column_type(inserter->find, 0) != SQLITE_NULL;
            is_same = sqlite3_column_int(inserter->find, 0);
        }
        if (sqlite3_reset(inserter->find) != SQLITE_OK)
            return classify_failure(writer, 1, error);
    }
    int64_t before = sqlite3_total_changes64(handle);
    if (!run_with_rows(is_there ? inserter->update : inserter->inserts[0], row, 1, writer->target_count))
        return classify_failure(writer, 1, error);
    bool is_stored = inserter->traits.is_view ? sqlite3_total_changes64(handle) > before : sqlite3_changes(handle) > 0;
    return is_stored || is_same || writer->write->allows_skips || fail_row_skipped(error) ? ROWS_STORED : ROWS_REFUSED;
}

static enum store_result store_rows(struct database_writer *writer, const char *rows, unsigned size,
                                    struct weir_error *error)
{
    const struct sqlite_inserter *inserter = writer->inserter;
    if (inserter->traits.may_intervene)
        return store_watching(writer, rows, error);
    bool stored = !inserter->update || run_with_rows(inserter->update, rows, 1, writer->target_count);
    if (stored && !(inserter->update && sqlite3_changes(sqlite_link_of(writer->database)->handle)))
        stored = run_with_rows(inserter->inserts[size], rows, 1u << size, writer->target_count);
    return stored ? ROWS_STORED : classify_failure(writer, 1u << size, error);
}

static bool savepoint(struct database_writer *writer, enum savepoint_action action, struct weir_error *error)
{
    sqlite3_stmt *statement = ((struct sqlite_inserter *)writer->inserter)->savepoint[action];
    return !statement || step_to_end(statement) || sqlite_fail(writer->database, error);
}

enum store_result sqlite_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                               uint32_t *count, struct weir_error *error)
{
    struct sqlite_inserter *inserter = writer->inserter;
    unsigned size = inserter->largest;
    while (*count < 1u << size)
        size--;
    *count = 1u << size;
    if ((!inserter->inserts[size] && !compile_insert(writer, size, error)) || !savepoint(writer, SAVEPOINT_SET, error))
        return ROWS_FAILED;
    enum store_result result = store_rows(writer, load->chunk.bytes + load->starts[first], size, error);
    if (result == ROWS_STORED && sqlite_link_of(writer->database)->lock_expired)
        result = classify_failure(writer, *count, error);
    bool goes_on = result == ROWS_STORED || (result == ROWS_REFUSED && savepoint(writer, SAVEPOINT_UNDO, error));
    return goes_on && savepoint(writer, SAVEPOINT_RELEASE, error) ? result : ROWS_FAILED;
}

void sqlite_close_inserter(struct database_writer *writer)
{
    struct sqlite_inserter *inserter = writer->inserter;
    for (size_t i = 0; i < INSERT_SIZES; i++)
        sqlite3_finalize(inserter->inserts[i]);
    for (size_t i = 0; i < SAVEPOINT_ACTIONS; i++)
        sqlite3_finalize(inserter->savepoint[i]);
    sqlite3_finalize(inserter->update);
    sqlite3_finalize(inserter->find);
    sqlite3_finalize(inserter->empty);
}
