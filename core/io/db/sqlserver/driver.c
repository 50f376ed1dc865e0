#include "io/db/sqlserver/sqlserver.h"

static const struct odbc_client freetds = {
    .file = "/usr/$LIB/odbc/libtdsodbc.so",
    .package = "tdsodbc",
    .product = &odbc_sql_server,
    .log_in = sqlserver_log_in,
    .log_out = sqlserver_log_out,
    .open_table = sqlserver_open_table,
    .load_rows = sqlserver_load_rows,
    .finish_table = sqlserver_finish_table,
};

/* A check runs as a procedure, so that its settings end with it. Its locks stay, and the flow's own connections would
 * wait behind any writer that they hold up, so all the rows then come through this one. */
static bool try_statement(struct database *database, const char *sql, bool writes, bool flow_writes,
                          struct weir_error *error)
{
    (void)flow_writes;
    database->ran_sql = true;
    if (writes)
        return odbc_begin_writing(database, error) && database_run(database, sql, error);
    struct weir_text batch = {.memory = database->session->memory};
    weir_text_add(&batch, "DECLARE @check nvarchar(max) = ");
    tsql_add_literal(&batch, "SET XACT_ABORT OFF; SET ANSI_WARNINGS ON; " TSQL_HOLD_READS "; ");
    weir_text_add(&batch, "; SET @check += ");
    tsql_add_literal(&batch, sql);
    weir_text_add(&batch, "; EXEC sp_executesql @check");
    return database_run_text(database, &batch, error);
}

static const char *insert_obstacle(struct database *database, const struct database_write *write, const char *sql_name,
                                   struct weir_arena *arena)
{
    struct database_answer identity = {0}, plain = {0};
    struct weir_error ignored;
    struct tsql_object table;
    if (!tsql_object_of(database, sql_name, arena, &table, &ignored) ||
        !database_query(
            database, arena, &plain, &ignored,
            "SELECT 1 FROM %ssys.tables t WHERE object_id = object_id(N%s) "
            "AND NOT EXISTS (SELECT 1 FROM %ssys.triggers WHERE parent_id = t.object_id) "
            "AND NOT EXISTS (SELECT 1 FROM %ssys.indexes WHERE object_id = t.object_id AND ignore_dup_key = 1)",
            table.home, table.name, table.home, table.home) ||
        !database_query(database, arena, &identity, &ignored,
                        "SELECT name FROM %ssys.columns WHERE object_id = object_id(N%s) AND is_identity = 1",
                        table.home, table.name) ||
        !plain.count)
        return "its table is a view, or has a trigger or IGNORE_DUP_KEY";
    return identity.count && weir_schema_find(&write->schema, identity.cells[0]) >= 0 ? "it loads an identity column"
                                                                                      : NULL;
}

const struct database_driver sqlserver_driver = {
    .dialect = &tsql_dialect,
    .try_statement = try_statement,
    .insert_obstacle = insert_obstacle,
    .state_size = sizeof(struct sqlserver_link),
    .inserter_size = sizeof(struct sqlserver_inserter),
    .odbc_client = &freetds,
    .locate = sqlserver_locate,
    ODBC_DRIVER,
};
