/* Rows are bound in arrays. Only where a refused row is not the end of the flow does each group need a savepoint. */
#include "database/odbc/odbc.h"
#include "database/sqlite/markers.h"

enum { MOST_ARRAY_ROWS = 1024, LONG_INSERT_MARKERS = 1024 };

static bool prepare(struct database_writer *writer, struct odbc_statement *statement, struct weir_text *sql,
                    struct weir_error *error)
{
    const char *text = weir_text_finish(sql, &writer->arena);
    return statement_open(statement, writer->database, NULL, error) && statement_prepare(statement, text, error);
}

/* PostgreSQL's driver runs a statement for each row of an array, so one with many rows is far faster. */
static bool prepare_long_insert(struct database_writer *writer, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    if (!writer->write->table || odbc_link_of(writer->database)->product != PRODUCT_POSTGRES)
        return true;
    struct weir_text sql = {.memory = writer->arena.memory};
    inserter->long_rows = (uint32_t)(LONG_INSERT_MARKERS / MAX(writer->target_count, 1) + 1);
    writer_add_insert(&sql, writer, inserter->long_rows);
    return prepare(writer, &inserter->long_insert, &sql, error);
}

bool odbc_open_inserter(struct database_writer *writer, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    struct weir_text insert = {.memory = writer->arena.memory}, update = insert;
    if (!writer->write->table && odbc_link_of(writer->database)->product == PRODUCT_SQLITE &&
        !(sqlite_fit_command(writer, error) && sqlite_markers_fit_unseen(&writer->statement, error)))
        return false;
    if (writer->write->table)
        writer_add_insert(&insert, writer, 1);
    else
        weir_text_add(&insert, writer->statement.text);
    if (!prepare(writer, &inserter->insert, &insert, error))
        return false;
    if (writer->write->mode != DATABASE_UPSERT)
        return prepare_long_insert(writer, error);
    writer_add_update(&update, writer);
    return prepare(writer, &inserter->update, &update, error);
}

static bool refuse_cascades(struct database_writer *writer, struct weir_error *error)
{
    enum { SCHEMA, TABLE, RULE, FIELDS };
    static const SQLUSMALLINT fields[FIELDS] = {6, 7, 11}; /* of the table that refers, and its ON DELETE */
    struct odbc_statement statement;
    struct database_answer found = {0}, names = {0};
    SQLWCHAR *parts[3];
    if (!odbc_split_table(writer->write->table, &writer->arena, parts, error))
        return false;
    bool done = statement_open(&statement, writer->database, NULL, error) &&
                statement_check(&statement,
                                statement.api->SQLForeignKeysW(statement.handle, parts[0], SQL_NTS, parts[1], SQL_NTS,
                                                               parts[2], SQL_NTS, NULL, 0, NULL, 0, NULL, 0),
                                error) &&
                statement_answer(&statement, fields, FIELDS, &writer->arena, &found, error);
    statement_close(&statement);
    for (size_t i = 0; done && i < found.count; i += FIELDS) {
        const char *const *row = &found.cells[i];
        int rule = *row[RULE] - '0';
        done = answer_add_table(&names, &writer->arena, row[SCHEMA], row[TABLE]);
        if (done && (rule == SQL_CASCADE || rule == SQL_SET_NULL || rule == SQL_SET_DEFAULT) &&
            !database_replaces(writer->database, row[TABLE]) &&
            !database_replaces(writer->database, names.cells[i / FIELDS]))
            return fail_replace_cascades(writer->write->table, row[TABLE], error);
    }
    return done;
}

bool odbc_start_inserter(struct database_writer *writer, struct weir_error *error)
{
    if (writer->write->mode != DATABASE_REPLACE)
        return true;
    const char *sql = weir_arena_format(&writer->arena, "DELETE FROM %s", writer->sql_name);
    return refuse_cascades(writer, error) && odbc_ask(writer->database, sql, NULL, NULL, error);
}

/* Every slot of an array is as wide as the widest, so a long row keeps the array short. */
static uint32_t rows_that_fit(const struct database_load *load, uint32_t first, uint32_t most)
{
    size_t widest = 0;
    uint32_t count = 0;
    do {
        widest = MAX(widest, load->starts[first + count + 1] - load->starts[first + count]);
        count++;
    } while (count < MIN(most, MOST_ARRAY_ROWS) &&
             (count + 1) * MAX(widest, load->starts[first + count + 1] - load->starts[first + count]) <= MEGABYTE);
    return count;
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
        for (uint32_t row = 0; row < count; row++)
            cells[row] = cell_read(&cursors[row]);
        if (!statement_bind(statement, &writer->targets[i].column, cells, count, error))
            return false;
    }
    return true;
}

/* `changed` may be NULL. */
static bool run_with_rows(struct database_writer *writer, struct odbc_statement *statement, const char *rows,
                          uint32_t count, SQLLEN *changed, struct weir_error *error)
{
    const struct odbc_library *api = statement->api;
    SQLUSMALLINT *statuses = WEIR_ARENA_NEW(&statement->arena, SQLUSMALLINT, count);
    bool done =
        statuses && bind_rows(writer, statement, rows, count, error) &&
        statement_check(statement,
                        api->SQLSetStmtAttrW(statement->handle, SQL_ATTR_PARAMSET_SIZE, odbc_number(count), 0), error);
    if (done) {
        api->SQLSetStmtAttrW(statement->handle, SQL_ATTR_PARAM_STATUS_PTR, statuses, 0);
        done = statement_run_prepared(statement, error);
    }
    /* A driver may carry on past a row that fails, and call that a success with a remark. */
    for (uint32_t row = 0; done && row < count; row++)
        done = statuses[row] != SQL_PARAM_ERROR || statement_check(statement, SQL_ERROR, error);
    done = done && (!changed || statement_check(statement, api->SQLRowCount(statement->handle, changed), error)) &&
           statement_drain(statement, error);
    for (uint32_t row = 0; done && row < count; row++)
        done = statuses[row] != SQL_PARAM_ERROR || weir_fail(error, "the driver refused a row, and gave no reason");
    api->SQLSetStmtAttrW(statement->handle, SQL_ATTR_PARAM_STATUS_PTR, NULL, 0);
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
    done = done && statement_run_prepared(statement, error) && statement_drain(statement, error);
    statement_unbind(statement);
    return done;
}

static bool try_rows(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    if (count == inserter->long_rows)
        return run_long_insert(writer, rows, error);
    SQLLEN updated = 0;
    if (inserter->update.handle && !run_with_rows(writer, &inserter->update, rows, 1, &updated, error))
        return false;
    if (updated < 0)
        return weir_fail(error, "an upsert needs the count of updated rows, which this connection withholds (NOCOUNT)");
    return updated || run_with_rows(writer, &inserter->insert, rows, count, NULL, error);
}

enum savepoint_step { SAVEPOINT_SET, SAVEPOINT_UNDO, SAVEPOINT_RELEASE };

static bool savepoint(struct database *database, enum savepoint_step step, struct weir_error *error)
{
    static const char *const standard[] = {"SAVEPOINT weir_rows", "ROLLBACK TO SAVEPOINT weir_rows",
                                           "RELEASE SAVEPOINT weir_rows"};
    /* There, only reading a table starts the implicit transaction that a savepoint needs. */
    static const char *const sql_server[] = {
        "DECLARE @n int; SELECT TOP 1 @n = 1 FROM sys.objects; SAVE TRANSACTION weir_rows",
        "ROLLBACK TRANSACTION weir_rows", NULL};
    const char *sql = (odbc_link_of(database)->product == PRODUCT_SQL_SERVER ? sql_server : standard)[step];
    return !sql || odbc_ask(database, sql, NULL, NULL, error);
}

/* Bad data, a broken constraint, a view's check or a trigger's own error. SQLite's driver has one state for all. */
static bool rows_are_at_fault(const struct odbc_link *link, const struct weir_error *error)
{
    const char class[] = {link->state[0], link->state[1], '\0'};
    return (link->state[0] && strstr("22 23 44 P0", class)) ||
           (link->product == PRODUCT_SQLITE &&
            (strstr(error->message, "constraint") || strstr(error->message, "mismatch")));
}

enum store_result odbc_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                             uint32_t *count, struct weir_error *error)
{
    struct database *database = writer->database;
    struct odbc_link *link = odbc_link_of(database);
    const struct odbc_inserter *inserter = writer->inserter;
    bool goes_on = step_on_error(writer->step) != ON_ERROR_FAIL;
    /* In SQLite one column's cells may be of several types, which an array cannot hold. */
    bool one_by_one = inserter->update.handle || !writer->target_count || link->product == PRODUCT_SQLITE;
    uint32_t most = inserter->long_rows ? MIN(*count, inserter->long_rows) : *count;
    *count = one_by_one ? 1 : rows_that_fit(load, first, most);
    if (goes_on && !savepoint(database, SAVEPOINT_SET, error))
        return ROWS_FAILED;
    link->state[0] = '\0';
    if (try_rows(writer, load->chunk.bytes + load->starts[first], *count, error))
        return !goes_on || savepoint(database, SAVEPOINT_RELEASE, error) ? ROWS_STORED : ROWS_FAILED;
    if (!rows_are_at_fault(link, error))
        return ROWS_FAILED;
    if (goes_on)
        return savepoint(database, SAVEPOINT_UNDO, error) && savepoint(database, SAVEPOINT_RELEASE, error)
                   ? ROWS_REFUSED
                   : ROWS_FAILED;
    if (*count == 1)
        return ROWS_REFUSED;
    weir_fail_within(error, "loading %s", writer->write->table ? writer->write->table : database->session->name);
    return ROWS_FAILED;
}

void odbc_close_inserter(struct database_writer *writer)
{
    struct odbc_inserter *inserter = writer->inserter;
    statement_close(&inserter->insert);
    statement_close(&inserter->long_insert);
    statement_close(&inserter->update);
}
