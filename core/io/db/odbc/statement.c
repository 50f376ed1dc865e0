#include "io/db/odbc/odbc.h"

enum { MESSAGE_UNITS = 512, FIRST_PIECE_BYTES = 1024, FREETDS_END_OF_STREAM = 20017 };

#define FREETDS_PREFIX "[FreeTDS][SQL Server]"

/* Reports the first diagnostic that is no warning, whose class is 01. Failing that, it reports the last warning, and
 * returns false. */
static bool find_error(struct odbc_link *link, SQLSMALLINT kind, SQLHANDLE handle, struct weir_error *error)
{
    weir_fail(error, "the driver gave no reason");
    link->state[0] = '\0';
    for (SQLSMALLINT record = 1; record < INT16_MAX; record++) {
        SQLWCHAR state[SQL_SQLSTATE_SIZE + 1] = {0}, wide[MESSAGE_UNITS] = {0};
        char message[3 * MESSAGE_UNITS];
        SQLSMALLINT length;
        if (!SQL_SUCCEEDED(
                link->api.SQLGetDiagRecW(kind, handle, record, state, &link->number, wide, MESSAGE_UNITS - 1, &length)))
            break;
        for (size_t i = 0; i < sizeof link->state; i++)
            link->state[i] = (char)state[i];
        wide_to_utf8(link->to_utf8, message, wide, MESSAGE_UNITS);
        bool is_freetds = weir_starts_with(message, FREETDS_PREFIX) && link->number;
        /* FreeTDS calls the end of the stream a warning, and gives no cause for a request that it could not send. */
        if (is_freetds ? link->number == FREETDS_END_OF_STREAM : strcmp(message, FREETDS_PREFIX "Unknown error") == 0)
            memcpy(link->state, "08S01", sizeof link->state);
        if (is_freetds)
            weir_fail(error, "%s (error %d, SQLSTATE %s)", message + strlen(FREETDS_PREFIX), link->number, link->state);
        else
            weir_fail(error, "%s (SQLSTATE %s)", message, link->state);
        if (!weir_starts_with(link->state, "01") && !weir_starts_with(link->state, "00"))
            return true;
    }
    return false;
}

bool odbc_check(struct database *database, SQLRETURN status, SQLSMALLINT kind, SQLHANDLE handle,
                struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    if (status == SQL_SUCCESS)
        return true;
    /* An error that follows some rows may come as a mere remark.  */
    bool reports_success = status == SQL_SUCCESS_WITH_INFO || status == SQL_NO_DATA;
    struct weir_error found = {0};
    if (reports_success && (kind != SQL_HANDLE_STMT || odbc_product(database)->notices_have_any_sqlstate))
        return true;
    if (!find_error(link, kind, handle, &found) && reports_success)
        return true;
    error_flatten(&found);
    *error = found;
    if (kind == SQL_HANDLE_STMT && !link->is_committing &&
        (weir_starts_with(link->state, "08") || weir_starts_with(link->state, "57P")))
        return fail_connection_lost(database, error);
    if (strcmp(link->state, "XAE07") == 0)
        return weir_fail_within(error,
                                "the statement, or a procedure that it calls, would commit the flow's work so far");
    if (strstr(found.message, "lock timeout") || strstr(found.message, "database is locked") ||
        (link->number && link->number == odbc_product(database)->lock_timeout_error))
        return weir_fail(error,
                         "%s; if two of the flow's connections lead to one database, use one for both, or else raise "
                         "lock_timeout on %s",
                         found.message, database->session->name);
    return false;
}

bool statement_open(struct odbc_statement *statement, struct database *database, SQLHDBC connection,
                    struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    *statement =
        (struct odbc_statement){.database = database, .api = &link->api, .arena.memory = database->session->memory};
    if (!connection && !(odbc_connect_main(database, error) && odbc_end_stream(database, error)))
        return false;
    connection = connection ? connection : link->main;
    return odbc_check(database, link->api.SQLAllocHandle(SQL_HANDLE_STMT, connection, &statement->handle),
                      SQL_HANDLE_DBC, connection, error);
}

void statement_close(struct odbc_statement *statement)
{
    if (statement->handle)
        statement->api->SQLFreeHandle(SQL_HANDLE_STMT, statement->handle);
    weir_arena_clear(&statement->arena);
    *statement = (struct odbc_statement){0};
}

bool statement_check(const struct odbc_statement *statement, SQLRETURN status, struct weir_error *error)
{
    return odbc_check(statement->database, status, SQL_HANDLE_STMT, statement->handle, error);
}

void statement_unbind(struct odbc_statement *statement)
{
    statement->api->SQLFreeStmt(statement->handle, SQL_CLOSE);
    statement->api->SQLFreeStmt(statement->handle, SQL_RESET_PARAMS);
    weir_arena_clear(&statement->arena);
    statement->bound = 0;
}

bool statement_prepare(struct odbc_statement *statement, const char *sql, struct weir_error *error)
{
    SQLWCHAR *wide = wide_copy(statement->database, &statement->arena, sql);
    return wide && statement_check(statement, statement->api->SQLPrepareW(statement->handle, wide, SQL_NTS), error);
}

bool statement_run(struct odbc_statement *statement, const char *sql, struct weir_error *error)
{
    SQLWCHAR *wide = wide_copy(statement->database, &statement->arena, sql);
    if (!wide)
        return false;
    odbc_watch(statement->database, statement->handle);
    SQLRETURN status = statement->api->SQLExecDirectW(statement->handle, wide, SQL_NTS);
    odbc_watch(statement->database, NULL);
    return statement_check(statement, status, error);
}

bool statement_run_prepared(struct odbc_statement *statement, struct weir_error *error)
{
    if (!odbc_end_stream(statement->database, error))
        return false;
    odbc_watch(statement->database, statement->handle);
    SQLRETURN status = statement->api->SQLExecute(statement->handle);
    odbc_watch(statement->database, NULL);
    return statement_check(statement, status, error);
}

bool statement_next_result(struct odbc_statement *statement, bool *found, struct weir_error *error)
{
    odbc_watch(statement->database, statement->handle);
    SQLRETURN status = statement->api->SQLMoreResults(statement->handle);
    odbc_watch(statement->database, NULL);
    *found = SQL_SUCCEEDED(status);
    return statement_check(statement, status, error);
}

bool statement_drain(struct odbc_statement *statement, struct weir_error *error)
{
    for (bool found = true; found;)
        if (!statement_next_result(statement, &found, error))
            return false;
    return true;
}

bool statement_find_rows(struct odbc_statement *statement, bool *found, struct weir_error *error)
{
    for (*found = true; *found;) {
        SQLSMALLINT count = 0;
        odbc_watch(statement->database, statement->handle);
        statement->api->SQLNumResultCols(statement->handle, &count);
        odbc_watch(statement->database, NULL);
        if (count)
            return true;
        if (!statement_next_result(statement, found, error))
            return false;
    }
    return true;
}

bool statement_fetch(struct odbc_statement *statement, bool *found, struct weir_error *error)
{
    odbc_watch(statement->database, statement->handle);
    SQLRETURN status = statement->api->SQLFetch(statement->handle);
    odbc_watch(statement->database, NULL);
    *found = status != SQL_NO_DATA;
    return statement_check(statement, status, error);
}

bool odbc_fail_large_row(const struct database *database, size_t bytes, struct weir_error *error)
{
    struct weir_label what = weir_label_format("with the driver's copies, a row of %s", weir_size_label(bytes).text);
    return fail_large_row(database->session->memory, bytes * DRIVER_COPIES, what.text, error);
}

bool statement_get(struct odbc_statement *statement, size_t column, SQLSMALLINT c_type, struct weir_memory *memory,
                   struct database_chunk *chunk, struct weir_error *error)
{
    enum { HEADER = 1 + sizeof(uint32_t) };
    size_t unit = c_type == SQL_C_WCHAR ? sizeof(SQLWCHAR) : 1, terminator = c_type == SQL_C_BINARY ? 0 : unit;
    size_t max = MAX(MIN(odbc_max_row_bytes(statement->database), INT32_MAX / 2), FIRST_PIECE_BYTES), total = 0;
    for (size_t room = FIRST_PIECE_BYTES;;) {
        if (!chunk_reserve(chunk, memory, HEADER + total + room + terminator))
            return false;
        char *cell = chunk->bytes + chunk->size;
        SQLLEN length = 0;
        SQLRETURN status = statement->api->SQLGetData(statement->handle, (SQLUSMALLINT)column, c_type,
                                                      cell + HEADER + total, (SQLLEN)(room + terminator), &length);
        if (!statement_check(statement, status, error))
            return false;
        if (length == SQL_NULL_DATA || odbc_fixed_size(c_type))
            return chunk_add_cell(chunk, memory, odbc_cell(c_type, cell + HEADER, length));
        size_t whole = total + (length == SQL_NO_TOTAL ? 2 * room : (size_t)length);
        size_t known = (length == SQL_NO_TOTAL ? total + room : whole) / unit;
        if (known > max)
            return odbc_fail_large_row(statement->database, known, error);
        if (whole <= total + room) {
            *cell = (char)odbc_cell(c_type, cell, 0).tag;
            memcpy(cell + 1, &(uint32_t){(uint32_t)whole}, sizeof(uint32_t));
            chunk->size += HEADER + whole;
            return true;
        }
        total += room;
        room = length == SQL_NO_TOTAL ? total : whole - total;
    }
}

bool statement_get_text(struct odbc_statement *statement, size_t column, struct span *text, struct weir_error *error)
{
    const struct odbc_link *link = odbc_link_of(statement->database);
    struct database_chunk chunk = {0};
    char *bytes = NULL;
    if (statement_get(statement, column, link->text_type, statement->arena.memory, &chunk, error) &&
        (bytes = WEIR_ARENA_NEW(&statement->arena, char, 2 * chunk.size))) {
        struct cell cell = cell_read(&(const char *){chunk.bytes});
        statement->got_null = cell.tag == TAG_NULL;
        *text = statement->got_null ? (struct span){bytes, 0}
                                    : odbc_text_to_utf8(link->to_utf8, bytes, link->text_type, cell.span);
    }
    database_chunk_free(&chunk);
    return bytes != NULL;
}

bool statement_answer(struct odbc_statement *statement, const SQLUSMALLINT *columns, size_t count,
                      struct weir_arena *arena, struct database_answer *answer, struct weir_error *error)
{
    for (bool found; statement_fetch(statement, &found, error);) {
        if (!found)
            return true;
        struct span text;
        for (size_t i = 0; i < count; i++)
            if (!statement_get_text(statement, columns ? columns[i] : i + 1, &text, error) ||
                !answer_add(answer, arena, text.bytes))
                return false;
    }
    return false;
}

bool odbc_ask_on(struct database *database, SQLHDBC connection, const char *sql, struct weir_arena *arena,
                 struct database_answer *answer, struct weir_error *error)
{
    struct odbc_statement statement;
    SQLSMALLINT count = 0;
    bool done =
        statement_open(&statement, database, connection, error) && statement_run(&statement, sql, error) &&
        (!answer || (statement_check(&statement, statement.api->SQLNumResultCols(statement.handle, &count), error) &&
                     statement_answer(&statement, NULL, (size_t)count, arena, answer, error))) &&
        statement_drain(&statement, error);
    statement_close(&statement);
    return done;
}

bool odbc_ask(struct database *database, const char *sql, struct weir_arena *arena, struct database_answer *answer,
              struct weir_error *error)
{
    return odbc_ask_on(database, NULL, sql, arena, answer, error);
}
