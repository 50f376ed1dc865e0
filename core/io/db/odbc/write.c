/* Rows are bound in arrays. Only where a refused row is not the end of the flow does each group need a savepoint. */
#include "io/db/odbc/odbc.h"

static bool prepare_for(struct database_writer *writer, struct odbc_statement *statement, struct weir_text *sql,
                        struct weir_error *error)
{
    const char *text = weir_text_finish(sql, &writer->arena);
    return statement_open(statement, writer->database, NULL, error) && statement_prepare(statement, text, error);
}

static bool open_command(struct database_writer *writer, struct weir_error *error)
{
    struct database *database = writer->database;
    struct odbc_inserter *inserter = writer->inserter;
    const struct sql_statement *sql = &writer->statement;
    const struct odbc_product *product = odbc_product(database);
    if (!product->takes_batches && !sql_is_one_statement(database->driver->syntax, sql->text))
        return fail_not_one_command(error);
    /* Of an array, FreeTDS runs a {call} for the first row only. */
    inserter->one_by_one = product->runs_commands_singly || !writer->target_count || strchr(sql->text, '{');
    if (!odbc_check_undoable(database, sql->text, error) ||
        (product->open_command && !product->open_command(writer, error)))
        return false;
    return statement_open(&inserter->insert, database, NULL, error) &&
           statement_prepare(&inserter->insert, odbc_users_statement(database, sql, writer, &writer->arena), error);
}

static bool prepare_insert(struct database_writer *writer, struct odbc_statement *statement, size_t rows,
                           struct weir_error *error)
{
    struct weir_text sql = {.memory = writer->arena.memory};
    writer_add_insert(&sql, writer, rows);
    return prepare_for(writer, statement, &sql, error);
}

static bool prepare_upsert(struct database_writer *writer, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    struct weir_text find = {.memory = writer->arena.memory}, update = find;
    weir_text_add(&find, "SELECT ");
    writer_add_each(&find, writer, KEY_TARGETS, "@", ", ");
    weir_text_format(&find, " FROM %s WHERE ", writer->sql_name);
    writer_add_each(&find, writer, KEY_TARGETS, "@ = ?", " AND ");
    if (!prepare_for(writer, &inserter->find, &find, error))
        return false;
    if (!writer_has_values(writer))
        return true;
    writer_add_assignments(&update, writer);
    weir_text_add(&update, " WHERE ");
    writer_add_each(&update, writer, KEY_TARGETS, "@ = ?", " AND ");
    return prepare_for(writer, &inserter->update, &update, error);
}

/* NULL unless the client loads the rows in its own way. */
static const struct odbc_client *loading_client(const struct database_writer *writer)
{
    return writer->write->table ? writer->database->driver->odbc_client : NULL;
}

bool odbc_open_inserter(struct database_writer *writer, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    const struct odbc_product *product = odbc_product(writer->database);
    bool upserts = writer->write->mode == DATABASE_UPSERT;
    if (!writer->write->table)
        return open_command(writer, error);
    if (product->open_table && !product->open_table(writer, error))
        return false;
    if (loading_client(writer))
        return loading_client(writer)->open_table(writer, error);
    inserter->one_by_one |= upserts && !inserter->store_group;
    return prepare_insert(writer, &inserter->insert, 1, error) && (!upserts || prepare_upsert(writer, error)) &&
           (!inserter->long_rows || prepare_insert(writer, &inserter->long_insert, inserter->long_rows, error));
}

bool odbc_start_inserter(struct database_writer *writer, struct weir_error *error)
{
    if (writer->write->mode != DATABASE_REPLACE)
        return true;
    const char *sql = weir_arena_format(&writer->arena, "DELETE FROM %s", writer->sql_name);
    return odbc_check_replace(writer, error) && odbc_use_settings(writer->database, writer->inserter, error) &&
           database_run(writer->database, sql, error) && writer_check_emptied(writer, error);
}

/* Every slot of an array is as wide as the widest, so a long row keeps the array short. */
static uint32_t rows_that_fit(const struct database_load *load, uint32_t first, uint32_t max)
{
    size_t widest = 0;
    uint32_t count = 0;
    do {
        widest = MAX(widest, load->starts[first + count + 1] - load->starts[first + count]);
        count++;
    } while (count < MIN(max, MAX_ARRAY_ROWS) &&
             (count + 1) * MAX(widest, load->starts[first + count + 1] - load->starts[first + count]) <= MEGABYTE);
    return count;
}

bool odbc_check_null(struct database_writer *writer, const struct database_column *column, struct cell cell,
                     struct weir_error *error)
{
    if (cell.tag != TAG_NULL || !column->limits.replaces_null)
        return true;
    weir_fail(error, "%s is NULL, which the server would replace with the present time", column->name);
    return odbc_blame_row(writer->database);
}

static bool bind_rows(struct database_writer *writer, struct odbc_statement *statement, const char *rows,
                      uint32_t count, struct weir_error *error)
{
    const char **cursors = WEIR_ARENA_NEW(&statement->arena, const char *, count);
    struct cell *cells = WEIR_ARENA_NEW(&statement->arena, struct cell, count);
    if (!cursors || !cells)
        return false;
    for (uint32_t row = 0; row < count; row++, rows += row_size(rows))
        cursors[row] = rows + ROW_HEADER;
    for (size_t i = 0; i < writer->target_count; i++) {
        const struct database_column *column = &writer->targets[i].column;
        for (uint32_t row = 0; row < count; row++) {
            cells[row] = cell_read(&cursors[row]);
            if (!odbc_check_null(writer, column, cells[row], error))
                return false;
        }
        bool has_marker =
            !writer->targets[i].is_fixed || statement != &((struct odbc_inserter *)writer->inserter)->update;
        if (has_marker && !statement_bind(statement, column, cells, count, error))
            return false;
    }
    return true;
}

/* Each row of an array may have a result of its own. */
static bool drain_counting(struct database_writer *writer, struct odbc_statement *statement, uint32_t count,
                           struct weir_error *error)
{
    const struct odbc_inserter *inserter = writer->inserter;
    if (!inserter->counts_rows)
        return statement_drain(statement, error);
    SQLLEN total = 0, changed = 0;
    SQLRETURN status;
    while (SQL_SUCCEEDED(status = statement->api->SQLRowCount(statement->handle, &changed))) {
        total += changed;
        if (!SQL_SUCCEEDED(status = statement->api->SQLMoreResults(statement->handle)))
            break;
    }
    return statement_check(statement, status, error) &&
           (total >= (SQLLEN)count || fail_row_skipped(error) || odbc_blame_row(writer->database));
}

static bool run_with_rows(struct database_writer *writer, struct odbc_statement *statement, const char *rows,
                          uint32_t count, struct weir_error *error)
{
    const struct odbc_library *api = statement->api;
    SQLUSMALLINT *statuses = WEIR_ARENA_NEW(&statement->arena, SQLUSMALLINT, count);
    SQLULEN processed = count;
    bool done =
        statuses && bind_rows(writer, statement, rows, count, error) &&
        statement_check(statement,
                        api->SQLSetStmtAttrW(statement->handle, SQL_ATTR_PARAMSET_SIZE, odbc_number(count), 0), error);
    if (done) {
        api->SQLSetStmtAttrW(statement->handle, SQL_ATTR_PARAM_STATUS_PTR, statuses, 0);
        api->SQLSetStmtAttrW(statement->handle, SQL_ATTR_PARAMS_PROCESSED_PTR, &processed, 0);
        done = statement_run_prepared(statement, error);
    }
    /* A driver may carry on past a row that fails, and call that a success with a remark. */
    for (uint32_t row = 0; done && row < count; row++)
        done = statuses[row] != SQL_PARAM_ERROR || statement_check(statement, SQL_ERROR, error);
    done = done && drain_counting(writer, statement, count, error);
    for (uint32_t row = 0; done && row < count; row++)
        done = statuses[row] != SQL_PARAM_ERROR || weir_fail(error, "the driver refused a row, and gave no reason");
    if (done && count > 1 && processed < count)
        done = weir_fail(error, "the driver ran the statement for only some of the rows that it was given");
    api->SQLSetStmtAttrW(statement->handle, SQL_ATTR_PARAM_STATUS_PTR, NULL, 0);
    api->SQLSetStmtAttrW(statement->handle, SQL_ATTR_PARAMS_PROCESSED_PTR, NULL, 0);
    statement_unbind(statement);
    return done;
}

static bool run_long_insert(struct database_writer *writer, const char *rows, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    struct odbc_statement *statement = &inserter->long_insert;
    bool done = true;
    for (uint32_t row = 0; done && row < inserter->long_rows; row++, rows += row_size(rows))
        done = bind_rows(writer, statement, rows, 1, error);
    done = done && statement_run_prepared(statement, error) &&
           drain_counting(writer, statement, inserter->long_rows, error);
    statement_unbind(statement);
    return done;
}

static bool try_rows(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    const struct odbc_product *product = odbc_product(writer->database);
    bool found = false;
    if (product->check_rows && !product->check_rows(writer, rows, count, error))
        return false;
    if (loading_client(writer))
        return loading_client(writer)->load_rows(writer, rows, count, error);
    if (count > 1 && inserter->store_group)
        return inserter->store_group(writer, rows, count, error);
    if (count == inserter->long_rows)
        return run_long_insert(writer, rows, error);
    if (inserter->find.handle && !odbc_find_key(writer, rows, &found, error))
        return false;
    return (found && !inserter->update.handle) ||
           run_with_rows(writer, found ? &inserter->update : &inserter->insert, rows, count, error);
}

static bool savepoint(struct database *database, enum savepoint_action action, struct weir_error *error)
{
    const char *const *own = odbc_product(database)->savepoints, *sql = (own ? own : standard_savepoints)[action];
    return !sql || database_run(database, sql, error);
}

/* Often enough that a procedure's COMMIT for each row never reaches the outermost one. */
static bool check_depth(struct database_writer *writer, uint32_t rows, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    inserter->unchecked_rows += rows;
    if (!odbc_product(writer->database)->nests_transactions || inserter->unchecked_rows < MAX_ARRAY_ROWS)
        return true;
    inserter->unchecked_rows = 0;
    return odbc_check_transaction(writer->database, error);
}

static enum store_result undo_rows(struct database *database, struct weir_error *error)
{
    struct weir_error cause = *error, ignored = {0};
    if (savepoint(database, SAVEPOINT_UNDO, &ignored) && savepoint(database, SAVEPOINT_RELEASE, &ignored) &&
        odbc_check_transaction(database, &ignored))
        return ROWS_REFUSED;
    *error = ignored;
    if (ignored.message[0])
        weir_fail(error, "%s; that ended the whole transaction on %s, so the flow cannot go on without the row",
                  cause.message, database->session->name);
    return ROWS_FAILED;
}

enum store_result odbc_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                             uint32_t *count, struct weir_error *error)
{
    struct database *database = writer->database;
    struct odbc_link *link = odbc_link_of(database);
    const struct odbc_inserter *inserter = writer->inserter;
    const char *rows = load->chunk.bytes + load->starts[first];
    bool goes_on = operator_on_error(writer->op) != ON_ERROR_FAIL;
    uint32_t max = inserter->long_rows ? MIN(*count, inserter->long_rows) : *count;
    if (inserter->is_streamed)
        return odbc_use_settings(database, inserter, error) && try_rows(writer, rows, *count, error) ? ROWS_STORED
                                                                                                     : ROWS_FAILED;
    if (!loading_client(writer))
        *count = inserter->one_by_one ? 1 : rows_that_fit(load, first, max);
    if (!loading_client(writer) && row_size(rows) > odbc_max_row_bytes(database)) {
        odbc_fail_large_row(database, row_size(rows), error);
        return ROWS_FAILED;
    }
    bool is_one_statement = *count == 1 || inserter->store_group;
    if (!odbc_use_settings(database, inserter, error) || (goes_on && !savepoint(database, SAVEPOINT_SET, error)))
        return ROWS_FAILED;
    link->state[0] = '\0';
    if (try_rows(writer, rows, *count, error))
        return (!goes_on || savepoint(database, SAVEPOINT_RELEASE, error)) && check_depth(writer, *count, error)
                   ? ROWS_STORED
                   : ROWS_FAILED;
    bool is_refusal = odbc_rows_are_at_fault(writer, rows, *count, error);
    if (is_refusal && goes_on)
        return undo_rows(database, error);
    /* SQLite may have rolled back. This begins again, so that what other destinations still store is not committed. */
    if (is_refusal && is_one_statement)
        return !odbc_product(database)->is_embedded || savepoint(database, SAVEPOINT_SET, error) ? ROWS_REFUSED
                                                                                                 : ROWS_FAILED;
    if (error->message[0])
        weir_fail_within(error, "loading %s", writer->write->table ? writer->write->table : database->session->name);
    return ROWS_FAILED;
}

bool odbc_finish_inserter(struct database_writer *writer, struct weir_error *error)
{
    const struct odbc_product *product = odbc_product(writer->database);
    if (loading_client(writer))
        return loading_client(writer)->finish_table(writer, error);
    return !product->finish_inserter || product->finish_inserter(writer, error);
}

void odbc_close_inserter(struct database_writer *writer)
{
    struct odbc_inserter *inserter = writer->inserter;
    if (inserter->is_streamed)
        odbc_end_stream(writer->database, &(struct weir_error){0});
    statement_close(&inserter->insert);
    statement_close(&inserter->long_insert);
    statement_close(&inserter->find);
    statement_close(&inserter->update);
}
