/* The ODBC driver's own parts.
 *
 * A connection runs one statement at a time, and a second connection could wait for the first one's locks. So readers
 * have connections of their own only in a flow that does not write. All text crosses as UTF-16, whatever the locale. */
#pragma once

#include "database/servers.h"

#include <sql.h>
#include <sqlext.h>

/* clang-format off */
#define ODBC_FUNCTIONS(F)                                                                                              \
    F(SQLAllocHandle) F(SQLBindCol) F(SQLBindParameter) F(SQLCancel) F(SQLColAttributeW) F(SQLDescribeColW)            \
    F(SQLDisconnect) F(SQLDriverConnectW) F(SQLEndTran) F(SQLExecDirectW) F(SQLExecute) F(SQLFetch) F(SQLFreeHandle)   \
    F(SQLFreeStmt) F(SQLGetData) F(SQLGetDiagRecW) F(SQLGetInfoW) F(SQLMoreResults) F(SQLNumResultCols) F(SQLPrepareW) \
    F(SQLRowCount) F(SQLSetConnectAttrW) F(SQLSetEnvAttr) F(SQLSetPos) F(SQLSetStmtAttrW) F(SQLStatisticsW)            \
    F(SQLTablesW) F(SQLForeignKeysW)
/* clang-format on */

#define ODBC_POINTER(name) __typeof__(name) *(name);

struct odbc_library {
    ODBC_FUNCTIONS(ODBC_POINTER)
};

/* The databases whose SQL weir knows. Any other gets the standard's. */
enum product { PRODUCT_OTHER, PRODUCT_SQL_SERVER, PRODUCT_POSTGRES, PRODUCT_SQLITE };

/* Cancels the statement that a thread is waiting for, once the flow is stopping. */
struct odbc_watch {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t ending;
    bool started, ends;
    SQLHSTMT running;
};

struct odbc_link {
    struct odbc_library api;
    SQLHENV environment;
    SQLHDBC main;
    enum product product;
    struct weir_label product_name;
    bool rereads_in_blocks; /* SQLGetData works on a bound column of an array of rows */
    bool writing;
    char state[6]; /* the SQLSTATE of the last error */
    struct odbc_watch watch;
};

static inline struct odbc_link *odbc_link_of(const struct database *database)
{
    return database->state;
}

/* ODBC takes a number where a pointer could stand. */
static inline SQLPOINTER odbc_number(size_t number)
{
    return (SQLPOINTER)number; /* NOLINT(performance-no-int-to-ptr) */
}

/* ---- wide_text.c */

/* `wide` has room for a unit for each byte. Returns how many it takes. */
size_t wide_from_utf8(SQLWCHAR *wide, struct span text);
/* `text` has room for three bytes for each unit. Returns how many it takes. Half a pair gives bytes that are not UTF-8.
 */
size_t wide_to_utf8(char *text, const void *wide, size_t units);
/* Ended by a NUL. These take NULL, and give it when out of memory. */
SQLWCHAR *wide_copy(struct weir_arena *arena, const char *text);
const char *narrow_copy(struct weir_arena *arena, const SQLWCHAR *wide);

/* ---- connect.c */

const char *odbc_locate(const struct session *session, struct weir_arena *arena, struct weir_error *error);
/* A new connection, in a transaction. */
SQLHDBC odbc_connect(struct database *database, struct weir_error *error);
bool odbc_connect_main(struct database *database, struct weir_error *error);
/* Rolls back first. Accepts NULL. */
void odbc_close_connection(struct database *database, SQLHDBC connection);
void odbc_disconnect(struct database *database);
/* Says which statement is about to be waited for; NULL afterwards. */
void odbc_watch(struct database *database, SQLHSTMT statement);

/* ---- statement.c */

/* Whether a call on the handle succeeded. If not, reports why. */
bool odbc_check(struct database *database, SQLRETURN status, SQLSMALLINT kind, SQLHANDLE handle,
                struct weir_error *error);

struct odbc_statement {
    struct database *database;
    const struct odbc_library *api;
    SQLHSTMT handle;
    struct weir_arena arena; /* for what is bound to it */
    SQLUSMALLINT bound;      /* how many markers */
};

/* On the main connection, if `connection` is NULL. Close it even after a failure; all zero is a closed one. */
bool statement_open(struct odbc_statement *statement, struct database *database, SQLHDBC connection,
                    struct weir_error *error);
void statement_close(struct odbc_statement *statement);
bool statement_check(const struct odbc_statement *statement, SQLRETURN status, struct weir_error *error);
/* Binds the next marker to one cell of each of `count` rows. The cells that are not NULL have one tag. */
bool statement_bind(struct odbc_statement *statement, const struct database_column *column, const struct cell *cells,
                    size_t count, struct weir_error *error);
bool statement_bind_parameters(struct odbc_statement *statement, const struct sql_statement *sql,
                               struct weir_error *error);
void statement_unbind(struct odbc_statement *statement);
/* A NULL `sql` is a failed allocation. */
bool statement_prepare(struct odbc_statement *statement, const char *sql, struct weir_error *error);
bool statement_run(struct odbc_statement *statement, const char *sql, struct weir_error *error);
bool statement_run_prepared(struct odbc_statement *statement, struct weir_error *error);
/* Goes through the results that are left, since a later statement's error comes only then. */
bool statement_drain(struct odbc_statement *statement, struct weir_error *error);
/* Adds the text of these columns, which rise, for every row. */
bool statement_answer(struct odbc_statement *statement, const SQLUSMALLINT *columns, size_t count,
                      struct weir_arena *arena, struct database_answer *answer, struct weir_error *error);
/* `answer` gets the first column only. */
bool odbc_ask(struct database *database, const char *sql, struct weir_arena *arena, struct database_answer *answer,
              struct weir_error *error);

/* ---- catalog.c */

bool odbc_identify(struct database *database, struct weir_label *product, struct weir_error *error);
bool odbc_list_tables(struct database *database, struct weir_arena *arena, struct database_answer *names,
                      struct weir_error *error);
bool odbc_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error);
bool odbc_describe_query(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error);
/* Gives the catalog, schema and name; those left out are NULL. */
bool odbc_split_table(const char *table, struct weir_arena *arena, SQLWCHAR *parts[3], struct weir_error *error);
bool odbc_examine(struct database *database, const char *table, struct weir_arena *arena, int64_t *rows,
                  struct database_answer *indexed, struct weir_error *error);
bool odbc_column_for(const struct database *database, struct weir_type type, bool is_key, struct weir_arena *arena,
                     struct database_column *column);

/* ---- read.c */

struct odbc_cursor {
    SQLHDBC own;
    struct odbc_statement select;
    struct odbc_binding *bindings;
    bool is_bound;
    SQLULEN fetched, next; /* rows of the array */
    SQLUSMALLINT *statuses;
};

void odbc_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key);
bool odbc_is_isolated(struct database_reader *reader);
bool odbc_can_probe(struct database_reader *reader);
/* Around a query, where the database has a way: a function that it calls could write. */
bool odbc_forbid_writes(struct database_reader *reader, bool forbids, struct weir_error *error);
bool odbc_start(struct database_reader *reader, const struct batch *keys, struct weir_error *error);
void odbc_close_cursor(struct database_reader *reader);

/* ---- fetch.c */

bool odbc_bind_results(struct database_reader *reader, struct weir_error *error);
bool odbc_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error);
bool odbc_unpack(const struct database_reader *reader, struct database_chunk *chunk);

/* ---- write.c */

struct odbc_inserter {
    struct odbc_statement insert, update; /* a command is the first */
    struct odbc_statement long_insert;
    uint32_t long_rows; /* how many that has; 0 if there is none */
};

bool odbc_open_inserter(struct database_writer *writer, struct weir_error *error);
bool odbc_start_inserter(struct database_writer *writer, struct weir_error *error);
enum store_result odbc_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                             uint32_t *count, struct weir_error *error);
void odbc_close_inserter(struct database_writer *writer);
