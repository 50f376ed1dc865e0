#include "database/odbc/odbc.h"

static bool begin_writing(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    SQLUSMALLINT capable = SQL_TC_NONE;
    if (!odbc_connect_main(database, error))
        return false;
    link->api.SQLGetInfoW(link->main, SQL_TXN_CAPABLE, &capable, sizeof capable, NULL);
    link->writing = capable != SQL_TC_NONE;
    return link->writing || weir_fail(error, "%s has no transactions, so a failed flow could not be undone there",
                                      link->product_name.text);
}

static bool run_script(struct database *database, const struct sql_statement *sql, struct weir_error *error)
{
    struct odbc_statement statement;
    bool done = statement_open(&statement, database, NULL, error) &&
                statement_bind_parameters(&statement, sql, error) && statement_run(&statement, sql->text, error) &&
                statement_drain(&statement, error);
    statement_close(&statement);
    return done;
}

/* Many drivers take one statement at a time. SQL Server's take a whole batch, and its variables last only that long. */
static bool execute(struct database *database, const struct sql_statement *sql, struct weir_error *error)
{
    if (odbc_link_of(database)->product == PRODUCT_SQL_SERVER)
        return run_script(database, sql, error);
    struct weir_arena arena = {.memory = database->session->memory};
    size_t next = 0;
    bool done = true;
    for (const char *rest = sql->text; done && *rest; rest += *rest == ';') {
        const char *end = sql_statement_end(&database->driver->dialect, rest);
        struct sql_statement part = {.text = weir_arena_copy(&arena, rest, (size_t)(end - rest))};
        size_t first = next;
        while (next < sql->marker_count && sql->text + sql->markers[next].offset < end)
            next++;
        part.marker_count = next - first;
        part.markers = part.marker_count ? &sql->markers[first] : NULL;
        done = run_script(database, &part, error);
        rest = end;
    }
    weir_arena_clear(&arena);
    return done;
}

static bool prepare(struct database *database, struct weir_error *error)
{
    const struct odbc_link *link = odbc_link_of(database);
    return !link->writing || link->product != PRODUCT_POSTGRES ||
           odbc_ask(database, "SET CONSTRAINTS ALL IMMEDIATE", NULL, NULL, error);
}

static bool commit(struct database *database, struct weir_error *error)
{
    const struct odbc_link *link = odbc_link_of(database);
    return !link->writing || odbc_check(database, link->api.SQLEndTran(SQL_HANDLE_DBC, link->main, SQL_COMMIT),
                                        SQL_HANDLE_DBC, link->main, error);
}

const struct database_driver odbc_driver = {
    .dialect = ODBC_DIALECT,
    .state_size = sizeof(struct odbc_link),
    .cursor_size = sizeof(struct odbc_cursor),
    .inserter_size = sizeof(struct odbc_inserter),
    .locate = odbc_locate,

    .begin_writing = begin_writing,
    .execute = execute,
    .ask = odbc_ask,
    .prepare = prepare,
    .commit = commit,
    .disconnect = odbc_disconnect,

    .identify = odbc_identify,
    .list_tables = odbc_list_tables,
    .describe_table = odbc_describe_table,
    .describe_query = odbc_describe_query,
    .examine = odbc_examine,

    .add_order_key = odbc_add_order_key,
    .is_isolated = odbc_is_isolated,
    .can_probe = odbc_can_probe,
    .start = odbc_start,
    .fetch = odbc_fetch,
    .unpack = odbc_unpack,
    .close_cursor = odbc_close_cursor,

    .column_for = odbc_column_for,
    .open_inserter = odbc_open_inserter,
    .start_inserter = odbc_start_inserter,
    .store = odbc_store,
    .close_inserter = odbc_close_inserter,
};
