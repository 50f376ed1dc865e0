/* What is true of SQL Server however it is reached. It needs only driver->ask. */
#pragma once

#include "io/db/column_limits.h"
#include "io/db/servers.h"

/* ---- transaction.c */

/* Only the outermost COMMIT commits. Nested this deep, the transaction outlasts a procedure that has one for each row
 * of an array, and the count tells of that COMMIT as it does of a rollback. */
#define TSQL_DEPTH "4096"
/* Without implicit transactions, each statement after an abort would commit. */
#define TSQL_BEGIN "SET IMPLICIT_TRANSACTIONS ON; WHILE @@TRANCOUNT < " TSQL_DEPTH " BEGIN TRANSACTION"
#define TSQL_IS_LOST "SELECT 1 WHERE @@TRANCOUNT <> " TSQL_DEPTH
#define TSQL_BEFORE_COMMIT "WHILE @@TRANCOUNT > 1 COMMIT"

enum { TSQL_LOCK_TIMEOUT = 1222 };

extern const struct server_error tsql_errors[];
extern const char *const tsql_savepoints[SAVEPOINT_ACTIONS];

/* Fails if the user's SQL, or a procedure that it calls, could commit the flow's work. */
bool tsql_check_undoable(struct database *database, const char *sql, struct weir_error *error);

/* ---- columns.c */

enum { TSQL_MAX_SHORT_BYTES = 8000 /* of a type that is not (max) */ };

/* The type that weir creates, but for keys. NULL when out of memory. */
const char *tsql_type_name(struct weir_type type, struct weir_arena *arena);
/* For the type datetime, and not datetime2. */
bool tsql_datetime_holds(int64_t ticks);
bool holds_old_datetime(const struct database_column *column, const struct value *value);
bool holds_smalldatetime(const struct database_column *column, const struct value *value);
bool holds_datetimeoffset(const struct database_column *column, const struct value *value);
/* How the catalog is asked about a table. */
struct tsql_object {
    const char *home; /* what goes before sys. */
    const char *name; /* a string, for object_id() */
    bool is_linked;   /* it is on another server, so the catalog has nothing */
};

bool tsql_object_of(const struct database *database, const char *table, struct weir_arena *arena,
                    struct tsql_object *object, struct weir_error *error);
/* Asks the catalog, since the error for a missing table may end the transaction. */
bool tsql_find_missing(struct database *database, const char *table, struct weir_arena *arena,
                       struct database_shape *shape, struct weir_error *error);
/* Adds what only the catalog tells. `has_code_page` picks out char, varchar and text. */
bool tsql_limit_table(struct database *database, const char *table, struct weir_arena *arena,
                      struct database_shape *shape, bool (*has_code_page)(const struct database_column *column),
                      struct weir_error *error);
/* For a command: gives text that it only stores the code page of the column that it goes to. */
bool tsql_limit_stored_text(struct database_writer *writer, struct weir_error *error);
/* Gives each value that `fact` has among the columns so named in the tables that the SQL mentions. */
bool tsql_ask_about_column(struct database *database, const char *fact, const char *name, const char *sql,
                           struct weir_arena *arena, struct database_answer *answer, struct weir_error *error);

/* ---- statements.c */

/* Appends an expression that gives just this text. */
void tsql_add_literal(struct weir_text *sql, const char *text);
/* Whether the marker is compared with a column of the type datetime, which no datetime2 may equal. */
bool tsql_meets_datetime(struct database *database, const char *sql, const struct sql_marker *marker,
                         struct weir_arena *arena, bool *meets, struct weir_error *error);
/* The SQL as a plain batch, which declares its parameters. Bound ones would make it a procedure, whose #tables and
 * settings end with it. NULL on failure. */
const char *tsql_with_variables(struct database *database, const struct sql_statement *statement,
                                struct weir_arena *arena, struct weir_error *error);
/* Replaces a script with a SELECT that has the columns of its first result, without running it. The text is NULL if the
 * server cannot tell them. */
bool tsql_select_like(struct database *database, struct sql_statement *script, struct weir_arena *arena,
                      struct weir_error *error);
void tsql_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key);
