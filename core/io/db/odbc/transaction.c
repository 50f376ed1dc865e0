/* Keeps all that a flow writes in one transaction, which nothing but weir commits. Turning autocommit off is not
 * enough for that: a server may abort the transaction and go on without one, and DDL or a procedure may commit. */
#include "io/db/odbc/odbc.h"

bool odbc_commit_on(struct database *database, SQLHDBC connection, struct weir_error *error)
{
    return odbc_check(database, odbc_link_of(database)->api.SQLEndTran(SQL_HANDLE_DBC, connection, SQL_COMMIT),
                      SQL_HANDLE_DBC, connection, error);
}

bool odbc_begin_writing(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    SQLUSMALLINT capable = SQL_TC_NONE;
    if (link->writing)
        return true;
    if (!odbc_connect_main(database, error))
        return false;
    link->api.SQLGetInfoW(link->main, SQL_TXN_CAPABLE, &capable, sizeof capable, NULL);
    if (capable == SQL_TC_NONE)
        return weir_fail(error, "%s has no transactions, so a failed flow could not be undone there",
                         database->product.text);
    link->undoes_ddl = capable == SQL_TC_ALL;
    const struct odbc_product *product = odbc_product(database);
    link->writing = (!product->begin_sql || database_run(database, product->begin_sql, error)) &&
                    (!product->begin || product->begin(database, error));
    return link->writing;
}

bool odbc_check_transaction(struct database *database, struct weir_error *error)
{
    const char *is_lost = odbc_product(database)->is_lost_sql;
    struct weir_arena arena = {.memory = database->session->memory};
    struct database_answer answer = {0};
    bool asked = !is_lost || odbc_ask(database, is_lost, &arena, &answer, error);
    weir_arena_clear(&arena);
    return asked &&
           (!answer.count || weir_fail(error,
                                       "the flow's transaction on %s was ended or changed, by the server or "
                                       "by a procedure or trigger; all that it had not committed is rolled back",
                                       database->session->name));
}

/* ---- The user's statements */

bool odbc_check_statement_kind(struct database *database, const char *sql, struct weir_error *error)
{
    const struct odbc_link *link = odbc_link_of(database);
    struct scanner scanner = {database->driver->syntax, sql, sql};
    struct token first = sql_next_token(&scanner), second = sql_next_token(&scanner);
    bool is_ddl = IS_WORD(first, "CREATE", "ALTER", "DROP", "TRUNCATE", "RENAME", "GRANT", "REVOKE", "COMMENT");
    bool is_safe;
    if (is_ddl)
        is_safe = link->undoes_ddl || (link->xa_name && (IS_WORD(second, "TEMPORARY") || IS_WORD(second, "OR")));
    else if (link->xa_name)
        is_safe = !IS_WORD(first, "XA");
    else
        is_safe = first.kind == TOKEN_END || (IS_WORD(first, "SET") && !strcasestr(sql, "autocommit")) ||
                  IS_WORD(first, "SELECT", "WITH", "VALUES", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE",
                          "SAVEPOINT", "ROLLBACK", "RELEASE");
    return is_safe || fail_not_undoable(database, first, error);
}

bool odbc_check_undoable(struct database *database, const char *sql, struct weir_error *error)
{
    const struct odbc_product *product = odbc_product(database);
    if (product->syntax)
        return sql_check_keeps_transaction(product->syntax, sql, error);
    return (product->check_undoable ? product->check_undoable : odbc_check_statement_kind)(database, sql, error);
}

bool odbc_use_settings(struct database *database, const struct odbc_inserter *inserter, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    const char *reset_sql = link->reset_sql;
    if (link->settings_owner == inserter)
        return true;
    link->settings_owner = inserter;
    link->reset_sql = inserter ? inserter->reset_sql : NULL;
    return (!reset_sql || database_run(database, reset_sql, error)) &&
           (!link->reset_sql || database_run(database, inserter->settings_sql, error));
}

/* ---- New tables */

bool odbc_create_table(struct database_writer *writer, const char *sql_name, const char *sql, struct weir_error *error)
{
    const struct odbc_product *product = odbc_product(writer->database);
    if (odbc_link_of(writer->database)->undoes_ddl)
        return database_run(writer->database, sql, error);
    return (product->create_table ? product->create_table : odbc_create_aside)(writer, sql_name, sql, error);
}

bool odbc_create_aside(struct database_writer *writer, const char *sql_name, const char *sql, struct weir_error *error)
{
    struct database *database = writer->database;
    struct odbc_link *link = odbc_link_of(database);
    if (!answer_add(&link->new_tables, &link->arena, sql_name))
        return false;
    SQLHDBC side = odbc_connect(database, error);
    bool done = side && odbc_run_on(database, side, sql, error) && odbc_commit_on(database, side, error);
    link->new_tables.count -= !done;
    odbc_close_connection(database, side);
    return done;
}

/* One that has rows stays: another program has put them there. */
void odbc_drop_new_tables(struct database *database)
{
    struct odbc_link *link = odbc_link_of(database);
    struct weir_arena *arena = &link->arena;
    struct weir_error ignored = {0};
    SQLHDBC side = link->new_tables.count ? odbc_connect(database, &ignored) : NULL;
    for (size_t i = 0; side && i < link->new_tables.count; i++) {
        const char *name = link->new_tables.cells[i];
        const char *lock = weir_arena_format(arena, "LOCK TABLES %s WRITE", name);
        struct database_answer rows = {0};
        if (odbc_product(database)->has_lock_tables)
            odbc_run_on(database, side, lock, &ignored);
        if (odbc_ask_on(database, side, weir_arena_format(arena, "SELECT count(*) FROM %s", name), arena, &rows,
                        &ignored) &&
            strcmp(rows.cells[0], "0") == 0)
            odbc_run_on(database, side, weir_arena_format(arena, "DROP TABLE %s", name), &ignored);
        odbc_commit_on(database, side, &ignored);
    }
    odbc_close_connection(database, side);
}

/* ---- The end */

bool odbc_prepare(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    if (!link->writing)
        return true;
    if (odbc_product(database)->prepare && !odbc_product(database)->prepare(database, error))
        return false;
    if (link->xa_name)
        return database->session->mode != WEIR_COMMIT ||
               database_run(database, weir_arena_format(&link->arena, "XA END %s", link->xa_name), error);
    return odbc_check_transaction(database, error);
}

static bool was_rolled_back(const char *state)
{
    return (weir_starts_with(state, "40") && strcmp(state, "40003") != 0) || weir_starts_with(state, "23") ||
           weir_starts_with(state, "XA1");
}

bool odbc_commit(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    if (!link->writing)
        return true;
    const struct odbc_product *product = odbc_product(database);
    if (product->before_commit_sql && !database_run(database, product->before_commit_sql, error))
        return false;
    if (link->before_commit.length && !database_run(database, link->before_commit.bytes, error))
        return false;
    struct weir_label sql =
        link->xa_name ? weir_label_format("XA COMMIT %s ONE PHASE", link->xa_name) : (struct weir_label){"COMMIT"};
    link->is_committing = true;
    if (link->xa_name || product->is_embedded ? database_run(database, sql.text, error)
                                              : odbc_commit_on(database, link->main, error)) {
        link->new_tables.count = 0;
        return true;
    }
    error->is_in_doubt = error->message[0] && !product->is_embedded && !was_rolled_back(link->state);
    return false;
}
