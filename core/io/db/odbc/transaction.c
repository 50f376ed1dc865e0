/* Keeps all that a flow writes in one transaction, which nothing but weir commits. Turning autocommit off is not
 * enough for that: a server may abort the transaction and go on without one, and DDL or a procedure may commit. */
#include "data/sql_text/sql_tokens.h"
#include "io/db/odbc/odbc.h"

#include <strings.h>

/* SQL Server commits only at the outermost COMMIT. Nested this deep, the transaction outlasts a procedure that has one
 * for each row of an array, and the count tells of that COMMIT as it does of a rollback. */
#define DEPTH "4096"

static bool end_transaction(struct database *database, SQLHDBC connection, struct weir_error *error)
{
    return odbc_check(database, odbc_link_of(database)->api.SQLEndTran(SQL_HANDLE_DBC, connection, SQL_COMMIT),
                      SQL_HANDLE_DBC, connection, error);
}

/* Inside an XA transaction, the server itself refuses whatever would commit. Only reads have come before it. With an
 * older snapshot than READ COMMITTED takes, it could not use a table that is created meanwhile. */
static bool begin_xa(struct database *database, struct weir_error *error)
{
    enum { NOT_SUPPORTED = 1235 }; /* as in a Galera cluster */
    struct odbc_link *link = odbc_link_of(database);
    struct database_answer name = {0};
    if (!odbc_ask(database, "SELECT quote(concat('weir ', uuid()))", &link->arena, &name, error) ||
        !end_transaction(database, link->main, error) ||
        !database_run(database, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", error))
        return false;
    if (database_run(database, weir_arena_format(&link->arena, "XA START %s", name.cells[0]), error))
        link->xa_name = name.cells[0];
    else if (error->message[0] && link->number == NOT_SUPPORTED)
        *error = (struct weir_error){0};
    else
        return false;
    return true;
}

static bool begin(struct database *database, struct weir_error *error)
{
    switch (odbc_product(database)) {
    case PRODUCT_SQL_SERVER: /* after an abort, each statement would otherwise commit */
        return database_run(database, "SET IMPLICIT_TRANSACTIONS ON; WHILE @@TRANCOUNT < " DEPTH " BEGIN TRANSACTION",
                            error);
    case PRODUCT_POSTGRES: /* its driver can be set to roll back at an error, and go on */
        return database_run(database, "SELECT set_config('weir.flow', 'on', true)", error);
    case PRODUCT_MYSQL:
        return begin_xa(database, error);
    default:
        return true;
    }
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
                         link->product_name.text);
    link->undoes_ddl = capable == SQL_TC_ALL;
    link->writing = begin(database, error);
    return link->writing;
}

bool odbc_check_transaction(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    if (link->product != PRODUCT_SQL_SERVER && link->product != PRODUCT_POSTGRES)
        return true;
    struct weir_arena arena = {.memory = link->arena.memory};
    struct database_answer answer = {0};
    const char *is_lost = link->product == PRODUCT_POSTGRES
                              ? "SELECT 1 WHERE current_setting('weir.flow', true) IS DISTINCT FROM 'on'"
                              : "SELECT 1 WHERE @@TRANCOUNT <> " DEPTH;
    bool asked = odbc_ask(database, is_lost, &arena, &answer, error);
    weir_arena_clear(&arena);
    return asked &&
           (!answer.count || weir_fail(error,
                                       "the flow's transaction on %s was ended or changed, by the server or "
                                       "by a procedure or trigger; all that it had not committed is rolled back",
                                       database->session->name));
}

/* ---- The user's statements */

static bool fail_not_undoable(const struct database *database, struct token word, struct weir_error *error)
{
    return weir_fail(error,
                     "%.*s is refused: on %s it could commit the flow's work so far, even in a dry run or a flow that "
                     "then fails; run it before or after weir%s",
                     (int)(word.end - word.start), word.start, odbc_link_of(database)->product_name.text,
                     IS_WORD(word, "TRUNCATE") ? ", or use DELETE" : "");
}

static bool keeps_implicit_transactions(const struct database *database, const char *sql, struct weir_error *error)
{
    struct scanner scanner = {database->driver->syntax, sql, sql};
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        struct scanner after = scanner;
        if (IS_WORD(token, "IMPLICIT_TRANSACTIONS", "ANSI_DEFAULTS") && !IS_WORD(sql_next_token(&after), "ON"))
            return fail_not_undoable(database, token, error);
    }
    return true;
}

/* After a WHILE. No depth outlasts `WHILE @@TRANCOUNT > 0 COMMIT`. */
static bool commits_to_the_end(struct scanner scanner)
{
    bool counts = false;
    struct token token = sql_next_token(&scanner);
    for (; token.kind == TOKEN_OTHER || IS_WORD(token, "BEGIN"); token = sql_next_token(&scanner))
        counts |= strncasecmp(token.start, "@TRANCOUNT", strlen("@TRANCOUNT")) == 0;
    return counts && IS_WORD(token, "COMMIT");
}

/* After an EXEC: the text that it runs, or the definition of its procedure. That is "" if it cannot be seen. */
static const char *executed_sql(struct database *database, struct scanner scanner, struct weir_arena *arena,
                                struct weir_error *error)
{
    struct token first = sql_next_token(&scanner);
    while (first.kind != TOKEN_END && (strchr("(@=", *first.start) || IS_WORD(first, "N", "sp_executesql")))
        first = sql_next_token(&scanner);
    if (*first.start == '\'')
        return sql_token_name(arena, first);
    const char *end = first.end;
    for (struct token next; (next = sql_next_token(&scanner)).start == end && (*end == '.' || end[-1] == '.') && *end;)
        end = next.end;
    const char *name = odbc_literal(database, arena, weir_arena_copy(arena, first.start, (size_t)(end - first.start)));
    struct database_answer found = {0};
    if (!name || !odbc_ask(database,
                           weir_arena_format(
                               arena, "SELECT definition FROM sys.sql_modules WHERE object_id = object_id(%s)", name),
                           arena, &found, error))
        return NULL;
    return found.count ? found.cells[0] : "";
}

static bool has_no_commit_loop(struct database *database, const char *sql, unsigned depth, struct weir_error *error)
{
    enum { MAX_CALLS_DEEP = 4 };
    struct weir_arena arena = {.memory = database->session->memory};
    struct scanner scanner = {database->driver->syntax, sql, sql};
    bool is_safe = true;
    for (struct token token; is_safe && (token = sql_next_token(&scanner)).kind != TOKEN_END;) {
        if (IS_WORD(token, "WHILE") && commits_to_the_end(scanner)) {
            is_safe = weir_fail(error, "this calls SQL that repeats COMMIT while @@TRANCOUNT is above 0, which would "
                                       "commit the flow's work so far; have it commit only what it began");
        } else if (IS_WORD(token, "EXEC", "EXECUTE", "CALL") && depth < MAX_CALLS_DEEP) {
            const char *called = executed_sql(database, scanner, &arena, error);
            is_safe = called && has_no_commit_loop(database, called, depth + 1, error);
        }
    }
    weir_arena_clear(&arena);
    return is_safe;
}

/* Where the server itself is no guard, a statement must be of a kind that is known not to commit. */
static bool is_of_safe_kind(const struct database *database, const char *sql, struct weir_error *error)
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
    switch (odbc_product(database)) {
    case PRODUCT_SQL_SERVER:
        return keeps_implicit_transactions(database, sql, error) && has_no_commit_loop(database, sql, 0, error);
    case PRODUCT_POSTGRES: /* in these two, a bare END commits */
        return sql_check_keeps_transaction(&postgres_syntax, sql, error);
    case PRODUCT_SQLITE:
        return sql_check_keeps_transaction(&sqlite_syntax, sql, error);
    case PRODUCT_MYSQL:
        return is_of_safe_kind(database, sql, error) && mysql_check_engines(database, sql, error);
    default:
        return is_of_safe_kind(database, sql, error);
    }
}

bool odbc_suit_session(struct database *database, const struct odbc_inserter *inserter, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    const char *restoring = link->restoring;
    if (link->suited == inserter)
        return true;
    link->suited = inserter;
    link->restoring = inserter ? inserter->restoring : NULL;
    return (!restoring || database_run(database, restoring, error)) &&
           (!link->restoring || database_run(database, inserter->suiting, error));
}

/* ---- New tables */

/* Where CREATE TABLE commits, it runs on a connection of its own, and the table is dropped unless the flow commits. */
bool odbc_create_table(struct database_writer *writer, const char *sql_name, const char *sql, struct weir_error *error)
{
    struct database *database = writer->database;
    struct odbc_link *link = odbc_link_of(database);
    if (link->undoes_ddl)
        return database_run(database, sql, error);
    if (link->product == PRODUCT_MYSQL) {
        bool is_trial = writer->op->mode != WEIR_COMMIT; /* then not even a kill leaves it behind */
        sql = weir_arena_format(&writer->arena, "CREATE %s%s ENGINE = InnoDB", is_trial ? "TEMPORARY" : "",
                                sql + strlen("CREATE"));
        if (is_trial)
            return database_run(database, sql, error);
    }
    if (!answer_add(&link->new_tables, &link->arena, sql_name))
        return false;
    SQLHDBC side = odbc_connect(database, error);
    bool done = side && odbc_ask_on(database, side, sql, NULL, NULL, error) && end_transaction(database, side, error);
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
        if (link->product == PRODUCT_MYSQL)
            odbc_ask_on(database, side, lock, NULL, NULL, &ignored);
        if (odbc_ask_on(database, side, weir_arena_format(arena, "SELECT count(*) FROM %s", name), arena, &rows,
                        &ignored) &&
            strcmp(rows.cells[0], "0") == 0)
            odbc_ask_on(database, side, weir_arena_format(arena, "DROP TABLE %s", name), NULL, NULL, &ignored);
        end_transaction(database, side, &ignored);
    }
    odbc_close_connection(database, side);
}

/* ---- The end */

/* For a write that mysql_check_engines could not foresee. MariaDB warns of one at any rollback, as it also does
 * once a temporary table has been made. */
static bool check_trial_left_nothing(struct database *database, struct weir_error *error)
{
    enum { LEVEL, NUMBER };
    struct weir_arena *arena = &odbc_link_of(database)->arena;
    struct database_answer none_made = {0}, warning = {0};
    if (!odbc_ask(database, "SHOW SESSION STATUS WHERE variable_name = 'Com_create_temporary_table' AND value = '0'",
                  arena, &none_made, error))
        return false;
    if (!none_made.count)
        return true;
    return database_run(database, "SAVEPOINT weir_trial", error) &&
           database_run(database, "ROLLBACK TO weir_trial", error) &&
           odbc_ask(database, "SHOW WARNINGS", arena, &warning, error) &&
           (!warning.count || strcmp(warning.cells[NUMBER], "1196") != 0 ||
            weir_fail(error,
                      "a trigger or procedure on %s has written a table whose engine has no transactions, and the dry "
                      "run cannot undo that; change the table with ALTER TABLE ... ENGINE = InnoDB",
                      database->session->name));
}

bool odbc_prepare(struct database *database, struct weir_error *error)
{
    struct odbc_link *link = odbc_link_of(database);
    if (!link->writing)
        return true;
    if (link->product == PRODUCT_MYSQL && database->session->mode == WEIR_DRY_RUN &&
        !check_trial_left_nothing(database, error))
        return false;
    if (link->xa_name)
        return database_run(database, weir_arena_format(&link->arena, "XA END %s", link->xa_name), error);
    return (link->product != PRODUCT_POSTGRES || database_run(database, "SET CONSTRAINTS ALL IMMEDIATE", error)) &&
           odbc_check_transaction(database, error);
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
    if (link->product == PRODUCT_SQL_SERVER && !database_run(database, "WHILE @@TRANCOUNT > 1 COMMIT", error))
        return false;
    if (link->before_commit.length && !database_run(database, link->before_commit.bytes, error))
        return false;
    struct weir_label sql =
        link->xa_name ? weir_label_format("XA COMMIT %s ONE PHASE", link->xa_name) : (struct weir_label){"COMMIT"};
    link->is_committing = true;
    if (link->xa_name || link->product == PRODUCT_SQLITE ? database_run(database, sql.text, error)
                                                         : end_transaction(database, link->main, error)) {
        link->new_tables.count = 0;
        return true;
    }
    error->is_in_doubt = error->message[0] && link->product != PRODUCT_SQLITE && !was_rolled_back(link->state);
    return false;
}
