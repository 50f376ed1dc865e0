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

#define TSQL_BINARY_COLLATION " COLLATE Latin1_General_100_BIN2"

/* A key holds 900 bytes, and ignores case unless told. */
#define TSQL_TEXT_KEY_TYPE "nvarchar(450)" TSQL_BINARY_COLLATION
#define TSQL_BYTES_KEY_TYPE "varbinary(900)"

/* All but a decimal's. */
extern const char *const tsql_type_names[NATIVE_KIND_COUNT];

/* For the type datetime, and not datetime2. */
bool tsql_datetime_holds(int64_t ticks);
bool holds_old_datetime(const struct database_column *column, const struct value *value);
bool holds_smalldatetime(const struct database_column *column, const struct value *value);
bool holds_datetimeoffset(const struct database_column *column, const struct value *value);
/* Adds what only the catalog tells. `has_code_page` picks out char, varchar and text. */
bool tsql_limit_table(struct database *database, const struct sql_table_name *name, struct weir_arena *arena,
                      struct database_shape *shape, bool (*has_code_page)(const struct database_column *column),
                      struct weir_error *error);
/* For a command: gives text that it only stores the code page of the column that it goes to. */
bool tsql_limit_stored_text(struct database_writer *writer, struct weir_error *error);
/* Gives each value that `fact` has among the columns so named in the tables that the SQL mentions. */
bool tsql_ask_about_column(struct database *database, const char *fact, const char *name, const char *sql,
                           struct weir_arena *arena, struct database_answer *answer, struct weir_error *error);
