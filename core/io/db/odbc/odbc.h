/* The ODBC driver's own parts.
 *
 * A connection runs one statement at a time, and a second connection could wait for the first one's locks. So readers
 * have connections of their own only in a flow that does not write. Text crosses as UTF-16, whatever the locale. */
#pragma once

#include "base/reserve.h"
#include "io/db/column_limits.h"
#include "io/db/odbc/product.h"
#include "io/db/sqlite/sqlite.h"

#include <iconv.h>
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

/* Types that a column's `native` tells apart, beyond ODBC's own. */
enum {
    NATIVE_SQL_SERVER_TIME = -154,
    NATIVE_DATETIMEOFFSET = -155,
    NATIVE_OLD_DATETIME = 1000, /* SQL Server's datetime */
    NATIVE_ANY,                 /* SQLite keeps each value as it is given */
    NATIVE_ZONED                /* an instant that the server shows in the session's time zone */
};

/* In place of the driver manager: one library, with its own ways to connect and to load a table. */
struct odbc_client {
    const char *file, *package;
    const struct odbc_product *product;
    bool (*log_in)(struct database *database, SQLHDBC connection, struct weir_error *error);
    void (*log_out)(struct database *database, SQLHDBC connection); /* also after a failure */
    bool (*open_table)(struct database_writer *writer, struct weir_error *error);
    bool (*load_rows)(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error);
    bool (*finish_table)(struct database_writer *writer, struct weir_error *error);
};

enum {
    LOGIN_SECONDS = 10,
    NANOSECONDS_PER_TICK = 100,
    MAX_ARRAY_ROWS = 1024,
    /* How many times the memory of an ordinary row one takes here, in UTF-16 and in the driver's own copies. */
    DRIVER_COPIES = 2
};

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
    iconv_t to_wide, to_utf8;
    const struct odbc_product *product; /* NULL until it connects, and for one that weir does not know */
    SQLSMALLINT text_type;              /* what text is read as: SQL_C_WCHAR, or SQL_C_CHAR for UTF-8 */
    char state[6];                      /* the SQLSTATE of the last error, */
    SQLINTEGER number;                  /* and the server's own number for it */
    struct weir_arena arena;

    /* The flow's transaction */
    bool writing;
    bool undoes_ddl, is_committing;
    const char *xa_name;                        /* if it is an XA transaction */
    struct database_answer new_tables;          /* those that a rollback would leave behind */
    struct weir_text before_commit;             /* SQL that no rollback undoes */
    const struct odbc_inserter *settings_owner; /* whose settings the session has, or NULL */
    const char *reset_sql;                      /* ends those settings */
    /* Set by a client that leaves a load under way. It comes before any other use of the main connection. */
    bool (*end_stream)(struct database *database, struct weir_error *error);
    struct odbc_watch watch;
};

static inline struct odbc_link *odbc_link_of(const struct database *database)
{
    return database->state;
}

static inline const struct odbc_product *odbc_product(const struct database *database)
{
    static const struct odbc_product standard;
    return odbc_link_of(database)->product ? odbc_link_of(database)->product : &standard;
}

static inline bool odbc_end_stream(struct database *database, struct weir_error *error)
{
    return !odbc_link_of(database)->end_stream || odbc_link_of(database)->end_stream(database, error);
}

/* ODBC takes a number where a pointer could stand. */
static inline SQLPOINTER odbc_number(size_t number)
{
    return (SQLPOINTER)number; /* NOLINT(performance-no-int-to-ptr) */
}

/* 0 for text and bytes. */
static inline size_t odbc_fixed_size(SQLSMALLINT c_type)
{
    return c_type == SQL_C_TYPE_TIMESTAMP                      ? sizeof(SQL_TIMESTAMP_STRUCT)
           : c_type == SQL_C_DOUBLE || c_type == SQL_C_SBIGINT ? sizeof(int64_t)
                                                               : 0;
}

/* What the driver has put in `bytes`. Text stays as it came, and a timestamp's fields are a blob. */
static inline struct cell odbc_cell(SQLSMALLINT c_type, const char *bytes, SQLLEN length)
{
    struct cell cell = {.tag = c_type == SQL_C_BINARY || c_type == SQL_C_TYPE_TIMESTAMP ? TAG_BLOB : TAG_TEXT,
                        .span = {bytes, (size_t)length}};
    if (length == SQL_NULL_DATA) {
        cell.tag = TAG_NULL;
    } else if (c_type == SQL_C_DOUBLE || c_type == SQL_C_SBIGINT) {
        cell.tag = c_type == SQL_C_DOUBLE ? TAG_REAL : TAG_INTEGER;
        memcpy(&cell.real, bytes, sizeof cell.real);
    }
    return cell;
}

/* ---- wide_text.c */

/* A converter serves one thread at a time. NULL on failure. */
iconv_t wide_open(bool to_wide);
/* `wide` has room for a unit for each byte. Returns how many it takes. */
size_t wide_from_utf8(iconv_t converter, SQLWCHAR *wide, struct span text);
/* `text` has room for three bytes for each unit. Returns how many it takes. */
size_t wide_to_utf8(iconv_t converter, char *text, const void *wide, size_t units);
/* Text as it was fetched, in either type. `room` has twice its bytes. */
struct span odbc_text_to_utf8(iconv_t converter, char *room, SQLSMALLINT c_type, struct span fetched);
/* Ended by a NUL, for a database that is connecting or connected. Takes NULL, and gives it when out of memory. */
SQLWCHAR *wide_copy(const struct database *database, struct weir_arena *arena, const char *text);

/* ---- connect.c */

const char *odbc_locate(const struct session *session, struct weir_arena *arena, struct weir_error *error);
bool odbc_log_in(struct database *database, SQLHDBC connection, const char *attributes, struct weir_error *error);
/* A new connection, on which no statement commits by itself. */
SQLHDBC odbc_connect(struct database *database, struct weir_error *error);
bool odbc_connect_main(struct database *database, struct weir_error *error);
/* Rolls back first. Accepts NULL. */
void odbc_close_connection(struct database *database, SQLHDBC connection);
void odbc_disconnect(struct database *database);
/* Says which statement is about to be waited for; NULL afterwards. */
void odbc_watch(struct database *database, SQLHSTMT statement);

/* ---- transaction.c */

bool odbc_begin_writing(struct database *database, struct weir_error *error);
/* Where the server itself is no guard, a statement must be of a kind that is known not to commit. */
bool odbc_check_statement_kind(struct database *database, const char *sql, struct weir_error *error);
bool odbc_check_undoable(struct database *database, const char *sql, struct weir_error *error);
/* Fails if the transaction is no longer the one that weir began. */
bool odbc_check_transaction(struct database *database, struct weir_error *error);
/* Gives the session the settings that a destination needs; or, for NULL, the usual ones. */
bool odbc_use_settings(struct database *database, const struct odbc_inserter *inserter, struct weir_error *error);
bool odbc_create_table(struct database_writer *writer, const char *sql_name, const char *sql, struct weir_error *error);
/* Where CREATE TABLE commits: runs it on a connection of its own. The table is dropped unless the flow commits. */
bool odbc_create_aside(struct database_writer *writer, const char *sql_name, const char *sql, struct weir_error *error);
bool odbc_commit_on(struct database *database, SQLHDBC connection, struct weir_error *error);
bool odbc_prepare(struct database *database, struct weir_error *error);
bool odbc_commit(struct database *database, struct weir_error *error);
/* After a rollback. */
void odbc_drop_new_tables(struct database *database);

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
    bool got_null;           /* the last statement_get_text */
};

/* On the main connection, if `connection` is NULL. Close it even after a failure; all zero is a closed one. */
bool statement_open(struct odbc_statement *statement, struct database *database, SQLHDBC connection,
                    struct weir_error *error);
void statement_close(struct odbc_statement *statement);
bool statement_check(const struct odbc_statement *statement, SQLRETURN status, struct weir_error *error);
void statement_unbind(struct odbc_statement *statement);
/* A NULL `sql` is a failed allocation. */
bool statement_prepare(struct odbc_statement *statement, const char *sql, struct weir_error *error);
bool statement_run(struct odbc_statement *statement, const char *sql, struct weir_error *error);
bool statement_run_prepared(struct odbc_statement *statement, struct weir_error *error);
/* Goes through the results that are left, since a later statement's error comes only then. */
bool statement_drain(struct odbc_statement *statement, struct weir_error *error);
/* Moves past any results that have no columns, as those of a script's other statements. */
bool statement_find_rows(struct odbc_statement *statement, bool *found, struct weir_error *error);
/* Moves to the next row, or the next array of them. */
bool statement_next_result(struct odbc_statement *statement, bool *found, struct weir_error *error);
bool statement_fetch(struct odbc_statement *statement, bool *found, struct weir_error *error);
/* Adds a cell for a column of the row, which is counted from 1. It fails for one that the budget cannot bear. */
bool statement_get(struct odbc_statement *statement, size_t column, SQLSMALLINT c_type, struct weir_memory *memory,
                   struct database_chunk *chunk, struct weir_error *error);
/* The same as UTF-8, which lives until the statement is unbound. NULL is "". */
bool statement_get_text(struct odbc_statement *statement, size_t column, struct span *text, struct weir_error *error);
/* Adds the text of these columns, which rise, for every row. With no `columns`, that is the first `count`. */
bool statement_answer(struct odbc_statement *statement, const SQLUSMALLINT *columns, size_t count,
                      struct weir_arena *arena, struct database_answer *answer, struct weir_error *error);
bool odbc_ask_on(struct database *database, SQLHDBC connection, const char *sql, struct weir_arena *arena,
                 struct database_answer *answer, struct weir_error *error);
bool odbc_ask(struct database *database, const char *sql, struct weir_arena *arena, struct database_answer *answer,
              struct weir_error *error);

static inline bool odbc_run_on(struct database *database, SQLHDBC connection, const char *sql, struct weir_error *error)
{
    return odbc_ask_on(database, connection, sql, NULL, NULL, error);
}

static inline size_t odbc_max_row_bytes(const struct database *database)
{
    return memory_max_row_bytes(database->session->memory) / DRIVER_COPIES;
}

/* For a row past that. Returns false. */
bool odbc_fail_large_row(const struct database *database, size_t bytes, struct weir_error *error);

/* ---- bind.c */

/* Binds the next marker to one cell of each of `count` rows. The cells that are not NULL have one tag. */
bool statement_bind(struct odbc_statement *statement, const struct database_column *column, const struct cell *cells,
                    size_t count, struct weir_error *error);
bool statement_bind_parameters(struct odbc_statement *statement, const struct sql_statement *sql,
                               struct weir_error *error);
/* Of a cell of a date or timestamp. */
int64_t cell_ticks(struct cell cell);
/* The statement's text, with a CAST around each marker that needs one. `writer` is for a command, and else NULL. */
const char *odbc_cast_markers(const struct database *database, const struct sql_statement *statement,
                              const struct database_writer *writer, struct weir_arena *arena);
/* The same, as one of the user's statements is to be run. */
const char *odbc_users_statement(const struct database *database, const struct sql_statement *sql,
                                 const struct database_writer *writer, struct weir_arena *arena);

/* ---- catalog.c */

bool odbc_list_tables(struct database *database, struct weir_arena *arena, struct database_answer *names,
                      struct weir_error *error);
bool odbc_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error);
bool odbc_describe_query(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error);
/* The columns of its result. */
bool statement_describe(struct odbc_statement *statement, struct weir_arena *arena, struct database_shape *shape,
                        struct weir_error *error);
void odbc_adapt(struct database_column *column, struct weir_type given);
/* Gives a row if the writer's table is a view. */
bool odbc_find_view(struct database_writer *writer, struct database_answer *found, struct weir_error *error);
/* Fails if emptying the writer's table could change another. */
bool odbc_check_replace(struct database_writer *writer, struct weir_error *error);
bool odbc_examine(struct database *database, const char *table, struct weir_arena *arena, int64_t *rows,
                  struct database_answer *indexed, struct weir_error *error);
bool odbc_column_for(const struct database *database, struct weir_type type, bool is_key, struct weir_arena *arena,
                     struct database_column *column);

/* ---- read.c */

/* In a pack, each value is its UTF-8 text, or hexadecimal bytes. No such text has these. */
enum { PACKED_NULL = 0xFE, PACKED_END = 0xFF };

struct odbc_cursor {
    SQLHDBC own;
    struct odbc_statement select;
    struct odbc_binding *bindings;
    bool is_bound, is_reading;
    bool tells_sizes; /* a first column gives each row's size, and the server holds back one that is too big */
    bool has_result_per_row;
    struct database_chunk pack; /* a result with the size 0 has many rows in its second column, */
    struct span packed;         /* of which these are left */
    SQLULEN fetched, next;      /* rows of the array */
    SQLUSMALLINT *statuses;
    struct sqlite_meter meter; /* SQLite's driver works in this process */
};

void odbc_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key);
bool odbc_is_isolated(struct database_reader *reader);
bool odbc_may_be_long(const struct database_column *column);
bool odbc_can_probe(struct database_reader *reader);
/* Around the driver's work on the rows. The second passes `done` on, and explains a failure for want of memory. */
void odbc_begin_metering(struct database_reader *reader);
bool odbc_end_metering(struct database_reader *reader, bool done, struct weir_error *error);
/* After the last row. */
bool odbc_end_rows(struct database_reader *reader, struct weir_error *error);
bool odbc_start(struct database_reader *reader, const struct batch *keys, struct weir_error *error);
void odbc_close_cursor(struct database_reader *reader);

/* ---- fetch.c and unpack.c */

bool odbc_bind_results(struct database_reader *reader, struct weir_error *error);
bool odbc_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error);
bool odbc_unpack(const struct database_reader *reader, struct database_chunk *chunk);

/* ---- write.c */

struct odbc_inserter {
    struct odbc_statement insert;       /* or a command */
    struct odbc_statement find, update; /* for an upsert */
    struct odbc_statement long_insert;
    uint32_t long_rows;                 /* how many that has; 0 if there is none */
    const struct postgres_loss *losses; /* or NULL */
    /* Optional, for two rows or more: one statement, which stores all of them or none. */
    bool (*store_group)(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error);
    bool one_by_one;
    bool is_streamed;                     /* the client's load_rows leaves its statement open, for more rows */
    bool counts_rows;                     /* the driver's count of inserted rows tells if a trigger skipped one */
    uint32_t unchecked_rows;              /* since the transaction was last seen to stand */
    const char *settings_sql, *reset_sql; /* see odbc_use_settings; or NULL. The second outlives the writer. */
};

bool odbc_open_inserter(struct database_writer *writer, struct weir_error *error);
/* Refuses a NULL that the column would not keep. */
bool odbc_check_null(struct database_writer *writer, const struct database_column *column, struct cell cell,
                     struct weir_error *error);
bool odbc_start_inserter(struct database_writer *writer, struct weir_error *error);
enum store_result odbc_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                             uint32_t *count, struct weir_error *error);
bool odbc_finish_inserter(struct database_writer *writer, struct weir_error *error);
void odbc_close_inserter(struct database_writer *writer);

/* ---- upsert.c */

/* Whether the table has the row's key. It refuses a row whose key the table would confuse with another. */
bool odbc_find_key(struct database_writer *writer, const char *row, bool *found, struct weir_error *error);

/* ---- refusals.c */

/* Makes a failure of weir's own the row's fault. Returns false. */
bool odbc_blame_row(struct database *database);
/* Whether the last error is about what these rows hold, and not about the statement. */
bool odbc_rows_are_at_fault(const struct database_writer *writer, const char *rows, uint32_t count,
                            const struct weir_error *error);

/* ---- driver.c */

bool odbc_execute(struct database *database, const struct sql_statement *sql, struct sql_result *result,
                  struct weir_error *error);
bool odbc_end_task(struct database *database, bool succeeded, struct weir_error *error);
const char *const *odbc_savepoints(const struct database *database);
bool odbc_fit_query(struct database *database, struct sql_statement *query, struct weir_arena *arena,
                    struct weir_error *error);

/* The part of a database_driver that every client shares. */
#define ODBC_DRIVER                                                                                                    \
    .syntax = &odbc_syntax, .cursor_size = sizeof(struct odbc_cursor), .begin_writing = odbc_begin_writing,            \
    .execute = odbc_execute, .ask = odbc_ask, .end_task = odbc_end_task, .savepoints = odbc_savepoints,                \
    .prepare = odbc_prepare, .commit = odbc_commit, .disconnect = odbc_disconnect, .identify = odbc_connect_main,      \
    .list_tables = odbc_list_tables, .describe_table = odbc_describe_table, .describe_query = odbc_describe_query,     \
    .fit_query = odbc_fit_query, .examine = odbc_examine, .add_order_key = odbc_add_order_key,                         \
    .is_isolated = odbc_is_isolated, .can_probe = odbc_can_probe, .start = odbc_start, .fetch = odbc_fetch,            \
    .unpack = odbc_unpack, .close_cursor = odbc_close_cursor, .column_for = odbc_column_for, .adapt = odbc_adapt,      \
    .create_table = odbc_create_table, .open_inserter = odbc_open_inserter, .start_inserter = odbc_start_inserter,     \
    .store = odbc_store, .finish_inserter = odbc_finish_inserter, .close_inserter = odbc_close_inserter
