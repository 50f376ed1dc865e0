#include "database/odbc/odbc.h"
#include "database/sqlite/markers.h"

enum { MESSAGE_UNITS = 512, MOST_SHORT_UNITS = 4000 /* SQL Server's longest nvarchar(n) */ };

static void add_diagnostics(struct odbc_link *link, SQLSMALLINT kind, SQLHANDLE handle, struct weir_error *error)
{
    weir_fail(error, "the driver gave no reason");
    link->state[0] = '\0';
    /* Warnings, whose class is 01, count only if there is nothing else. */
    for (SQLSMALLINT record = 1; !link->state[0] || strncmp(link->state, "01", 2) == 0; record++) {
        SQLWCHAR state[SQL_SQLSTATE_SIZE + 1] = {0}, wide[MESSAGE_UNITS] = {0};
        char message[3 * MESSAGE_UNITS];
        SQLINTEGER native;
        SQLSMALLINT length;
        if (!SQL_SUCCEEDED(
                link->api.SQLGetDiagRecW(kind, handle, record, state, &native, wide, MESSAGE_UNITS - 1, &length)))
            break;
        for (size_t i = 0; i < sizeof link->state; i++)
            link->state[i] = (char)state[i];
        wide_to_utf8(message, wide, MESSAGE_UNITS);
        weir_fail(error, "%s (SQLSTATE %s)", message, link->state);
    }
    error_flatten(error);
}

bool odbc_check(struct database *database, SQLRETURN status, SQLSMALLINT kind, SQLHANDLE handle,
                struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA)
        return true;
    add_diagnostics(link, kind, handle, error);
    bool is_lost = strncmp(link->state, "08", 2) == 0 || strncmp(link->state, "57P", 3) == 0;
    if (is_lost && kind == SQL_HANDLE_STMT)
        return fail_connection_lost(database, error);
    return false;
}

bool statement_open(struct odbc_statement *statement, struct database *database, SQLHDBC connection,
                    struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    *statement =
        (struct odbc_statement){.database = database, .api = &link->api, .arena.memory = database->session->memory};
    if (!odbc_connect_main(database, error))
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

/* How an array of cells is handed to the driver. */
struct parameter_form {
    enum cell_tag tag;
    SQLSMALLINT c_type, sql_type, digits;
    SQLULEN size;
    size_t width;
};

/* Decimals, dates and timestamps are text that the driver reads by ODBC's rules, whatever the server's language. */
static void describe_text(struct parameter_form *form, const struct database_column *column, size_t longest)
{
    form->c_type = SQL_C_WCHAR;
    form->width = (longest + 1) * sizeof(SQLWCHAR);
    form->sql_type = longest > MOST_SHORT_UNITS ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
    form->size = MAX(longest, MOST_SHORT_UNITS);
    if (column->native == SQL_VARCHAR ||
        column->native == SQL_CHAR) /* an nvarchar would keep its index from being used */
        form->sql_type = longest > MOST_SHORT_UNITS ? SQL_LONGVARCHAR : SQL_VARCHAR;
    if (column->native == SQL_DECIMAL && column->type.kind == WEIR_DECIMAL) {
        form->size = column->type.precision;
        form->digits = column->type.scale;
    } else if (column->native == SQL_TYPE_TIMESTAMP) {
        form->size = strlen("2026-01-31 08:00:00.1234567");
        form->digits = 7;
    } else if (column->native == SQL_TYPE_DATE) {
        form->size = strlen("2026-01-31");
    } else {
        return;
    }
    form->sql_type = (SQLSMALLINT)column->native;
}

static struct parameter_form choose_form(const struct database_column *column, const struct cell *cells, size_t count)
{
    enum weir_kind kind = column->type.kind;
    struct parameter_form form = {.tag = kind == WEIR_BYTES ? TAG_BLOB : TAG_TEXT, .width = sizeof(int64_t)};
    size_t longest = 1;
    for (size_t i = 0; i < count; i++) {
        form.tag = cells[i].tag == TAG_NULL ? form.tag : cells[i].tag;
        longest = cells[i].tag >= TAG_TEXT ? MAX(longest, cells[i].span.length) : longest;
    }
    if (form.tag == TAG_INTEGER) {
        form.c_type = kind == WEIR_BOOL ? SQL_C_BIT : SQL_C_SBIGINT;
        form.sql_type = kind == WEIR_BOOL ? SQL_BIT : SQL_BIGINT;
        form.width = kind == WEIR_BOOL ? 1 : sizeof(int64_t);
    } else if (form.tag == TAG_REAL) {
        form.c_type = SQL_C_DOUBLE;
        form.sql_type = SQL_DOUBLE;
    } else if (form.tag == TAG_BLOB) {
        form.c_type = SQL_C_BINARY;
        form.sql_type = longest > MOST_SHORT_UNITS ? SQL_LONGVARBINARY : SQL_VARBINARY;
        form.size = form.width = longest;
    } else {
        describe_text(&form, column, longest);
    }
    return form;
}

bool statement_bind(struct odbc_statement *statement, const struct database_column *column, const struct cell *cells,
                    size_t count, struct weir_error *error)
{
    struct parameter_form form = choose_form(column, cells, count);
    char *values = weir_arena_alloc(&statement->arena, count, form.width);
    SQLLEN *lengths = WEIR_ARENA_NEW(&statement->arena, SQLLEN, count);
    if (!values || !lengths)
        return false;
    for (size_t i = 0; i < count; i++) {
        void *value = values + i * form.width;
        if (cells[i].tag == TAG_NULL) {
            lengths[i] = SQL_NULL_DATA;
        } else if (cells[i].tag == TAG_TEXT) {
            lengths[i] = (SQLLEN)(wide_from_utf8(value, cells[i].span) * sizeof(SQLWCHAR));
        } else {
            lengths[i] = (SQLLEN)(cells[i].tag == TAG_BLOB ? cells[i].span.length : form.width);
            memcpy(value, cells[i].tag == TAG_BLOB ? (const void *)cells[i].span.bytes : &cells[i].integer,
                   (size_t)lengths[i]);
        }
    }
    SQLRETURN status =
        statement->api->SQLBindParameter(statement->handle, ++statement->bound, SQL_PARAM_INPUT, form.c_type,
                                         form.sql_type, form.size, form.digits, values, (SQLLEN)form.width, lengths);
    return statement_check(statement, status, error);
}

bool statement_bind_parameters(struct odbc_statement *statement, const struct sql_statement *sql,
                               struct weir_error *error)
{
    bool is_sqlite = odbc_link_of(statement->database)->product == PRODUCT_SQLITE;
    for (size_t i = 0; i < sql->marker_count; i++) {
        const struct weir_parameter *parameter = sql->markers[i].parameter;
        struct cell value = parameter_cell(parameter);
        struct database_column column = {0};
        bool fits = is_sqlite
                        ? sqlite_parameter_cell(&sql->markers[i], &value, error)
                        : parameter->type.kind == WEIR_TEXT ||
                              odbc_column_for(statement->database, parameter->type, false, &statement->arena, &column);
        if (!fits || !statement_bind(statement, &column, &value, 1, error))
            return false;
    }
    return !is_sqlite || sqlite_markers_fit_unseen(sql, error);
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
    SQLWCHAR *wide = wide_copy(&statement->arena, sql);
    return wide && statement_check(statement, statement->api->SQLPrepareW(statement->handle, wide, SQL_NTS), error);
}

bool statement_run(struct odbc_statement *statement, const char *sql, struct weir_error *error)
{
    SQLWCHAR *wide = wide_copy(&statement->arena, sql);
    if (!wide)
        return false;
    odbc_watch(statement->database, statement->handle);
    SQLRETURN status = statement->api->SQLExecDirectW(statement->handle, wide, SQL_NTS);
    odbc_watch(statement->database, NULL);
    return statement_check(statement, status, error);
}

bool statement_run_prepared(struct odbc_statement *statement, struct weir_error *error)
{
    odbc_watch(statement->database, statement->handle);
    SQLRETURN status = statement->api->SQLExecute(statement->handle);
    odbc_watch(statement->database, NULL);
    return statement_check(statement, status, error);
}

bool statement_drain(struct odbc_statement *statement, struct weir_error *error)
{
    SQLRETURN status;
    odbc_watch(statement->database, statement->handle);
    do
        status = statement->api->SQLMoreResults(statement->handle);
    while (SQL_SUCCEEDED(status));
    odbc_watch(statement->database, NULL);
    return statement_check(statement, status, error);
}

bool statement_answer(struct odbc_statement *statement, const SQLUSMALLINT *columns, size_t count,
                      struct weir_arena *arena, struct database_answer *answer, struct weir_error *error)
{
    SQLRETURN status;
    while (SQL_SUCCEEDED(status = statement->api->SQLFetch(statement->handle))) {
        for (size_t i = 0; i < count; i++) {
            SQLWCHAR wide[MESSAGE_UNITS] = {0};
            SQLLEN length;
            status = statement->api->SQLGetData(statement->handle, columns[i], SQL_C_WCHAR, wide, sizeof wide, &length);
            const char *text = statement_check(statement, status, error) ? narrow_copy(&statement->arena, wide) : NULL;
            if (!text || !answer_add(answer, arena, text))
                return false;
        }
    }
    return statement_check(statement, status, error);
}

bool odbc_ask(struct database *database, const char *sql, struct weir_arena *arena, struct database_answer *answer,
              struct weir_error *error)
{
    struct odbc_statement statement;
    bool done = statement_open(&statement, database, NULL, error) && statement_run(&statement, sql, error) &&
                (!answer || statement_answer(&statement, &(SQLUSMALLINT){1}, 1, arena, answer, error));
    statement_close(&statement);
    return done;
}
