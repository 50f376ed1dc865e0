/* The PostgreSQL driver's own parts.
 *
 * The flow's transaction runs on the main connection. Each reader has a read-only connection of its own, and these
 * share one snapshot. After sql_before, whose work only the main connection can see, readers use that one instead. */
#pragma once

#include "io/db/postgres_tables.h"
#include "io/db/servers.h"

#include <libpq-fe.h>

/* clang-format off */
#define LIBPQ_FUNCTIONS(F)                                                                                             \
    F(PQcancel) F(PQclear) F(PQconnectdbParams) F(PQconninfoFree) F(PQconninfoParse) F(PQconsumeInput)                 \
    F(PQerrorMessage) F(PQfinish) F(PQflush) F(PQfmod) F(PQfname) F(PQfreeCancel) F(PQfreemem) F(PQftype)              \
    F(PQgetCancel) F(PQgetCopyData) F(PQgetResult) F(PQgetvalue) F(PQisBusy) F(PQnfields) F(PQntuples)                 \
    F(PQparameterStatus) F(PQputCopyData) F(PQputCopyEnd) F(PQresultErrorField) F(PQresultStatus)                      \
    F(PQsendDescribePrepared) F(PQsendPrepare) F(PQsendQuery) F(PQsetNoticeProcessor) F(PQsetnonblocking) F(PQsocket)  \
    F(PQstatus) F(PQtransactionStatus) F(PQbackendPID) F(PQcmdTuples) F(PQfsize) F(PQsetSingleRowMode)   \
    F(PQgetisnull)
/* clang-format on */

#define LIBPQ_POINTER(name) __typeof__(name) *(name);

struct libpq {
    LIBPQ_FUNCTIONS(LIBPQ_POINTER)
};

/* The user's own SQL sees timestamps as weir does. A table's defaults and triggers see them as its other clients do. */
#define IN_UTC "SET TimeZone = 'UTC'; "
#define IN_DATABASES_ZONE "RESET TimeZone; "

/* How values are spelt, whatever the server's defaults. */
#define POSTGRES_FORMATS                                                                                               \
    "SET DateStyle = ISO; SET TimeZone = 'UTC'; SET extra_float_digits = 3; SET bytea_output = hex; "                  \
    "SET client_encoding = 'UTF8'; SET standard_conforming_strings = on"

/* The numbers of built-in types, which never change. */
enum postgres_type {
    PG_BOOL = 16,
    PG_BYTEA = 17,
    PG_INT8 = 20,
    PG_INT2 = 21,
    PG_INT4 = 23,
    PG_TEXT = 25,
    PG_FLOAT4 = 700,
    PG_FLOAT8 = 701,
    PG_CHAR = 1042,
    PG_VARCHAR = 1043,
    PG_DATE = 1082,
    PG_TIME = 1083,
    PG_TIMESTAMP = 1114,
    PG_TIMESTAMPTZ = 1184,
    PG_NUMERIC = 1700,
    PG_UUID = 2950
};

struct postgres_channel {
    struct database *database;
    const struct libpq *pq;
    PGconn *connection;
    bool rows_at_fault;        /* the last error was about data, */
    uint64_t line;             /* and about this line of a COPY, unless it is 0 */
    uint64_t changed;          /* how many rows the last statement stored */
    struct sql_result *result; /* if set, it is given the rows */
    bool is_within_rows;
    bool is_monitor; /* it only asks what another is waiting for */
};

struct postgres_link {
    struct libpq pq;
    struct postgres_channel main;
    bool writing;
    struct database_writer *streaming;          /* whose COPY is open on the main connection */
    char snapshot[64];                          /* that the first reader exported */
    struct weir_label zone;                     /* the database's own, or "" if that is UTC */
    struct weir_text before_commit, after_task; /* SQL that no rollback undoes, and SQL that tidies up */
    unsigned writer_count;
};

static inline struct postgres_link *postgres_link_of(const struct database *database)
{
    return database->state;
}

/* ---- connect.c */

const char *postgres_locate(const struct session *session, struct weir_arena *arena, struct weir_error *error);
bool channel_open(struct postgres_channel *channel, struct database *database, struct weir_error *error);
/* Fails if the channel's statement waits for a lock that this run holds, and so would wait for ever. */
bool channel_check_wait(const struct postgres_channel *channel, struct weir_error *error);
/* Ends the statement under way, if there is one. */
void channel_cancel(struct postgres_channel *channel);
/* The server rolls back what was not committed. */
void channel_close(struct postgres_channel *channel);

/* ---- channel.c: every wait can be cancelled */

/* Reports the connection's own error. Returns false. */
bool channel_fail(struct postgres_channel *channel, struct weir_error *error);
/* Waits for more from the server, and takes it in. */
bool channel_receive(struct postgres_channel *channel, struct weir_error *error);
/* Gives the last result of what was sent, to be cleared, or the one that begins a COPY. `sent` is what sending gave. */
PGresult *channel_finish(struct postgres_channel *channel, int sent, struct weir_error *error);
/* The same, where the result is not wanted. */
bool channel_complete(struct postgres_channel *channel, int sent, struct weir_error *error);
/* A NULL `sql` is a failed allocation. `answer` may be NULL. */
bool channel_ask(struct postgres_channel *channel, const char *sql, struct weir_arena *arena,
                 struct database_answer *answer, struct weir_error *error);
bool channel_run(struct postgres_channel *channel, const char *sql, struct weir_error *error);
bool channel_put_rows(struct postgres_channel *channel, const char *bytes, size_t size, struct weir_error *error);
bool channel_end_rows(struct postgres_channel *channel, struct weir_error *error);

/* ---- driver.c */

/* Connected, and free for another statement. */
struct postgres_channel *postgres_main(struct database *database, struct weir_error *error);
bool postgres_ask(struct database *database, const char *sql, struct weir_arena *arena, struct database_answer *answer,
                  struct weir_error *error);

/* ---- marks.c */

bool postgres_mark_commit(struct database *database, struct commit_mark *mark, struct weir_arena *arena,
                          struct weir_error *error);
enum commit_state postgres_find_commit(struct sessions *sessions, const char *name, const char *mark,
                                       struct weir_error *error);

/* ---- literals.c: COPY takes no parameters, so values go in as literals, written here and nowhere else */

void postgres_add_literal(struct weir_text *sql, struct cell cell);
/* The statement with its parameters' values in place of its markers, or else $1, $2... NULL when out of memory. */
const char *postgres_replace_markers(const struct sql_statement *statement, bool with_values, struct weir_arena *arena);

/* ---- copy_text.c */

bool postgres_unpack(const struct database_reader *reader, struct database_chunk *chunk);
bool postgres_pack_copy(const struct database_writer *writer, struct database_load *load);

/* ---- catalog.c */

bool postgres_identify(struct database *database, struct weir_error *error);
bool postgres_list_tables(struct database *database, struct weir_arena *arena, struct database_answer *names,
                          struct weir_error *error);
bool postgres_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                             struct database_shape *shape, struct weir_error *error);
bool postgres_describe_query(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                             struct database_shape *shape, struct weir_error *error);
bool postgres_examine(struct database *database, const char *table, struct weir_arena *arena, int64_t *rows,
                      struct database_answer *indexed, struct weir_error *error);
/* Fails if the user's SQL inserts rows whose default would be the time in UTC, in a database that keeps local time. */
bool postgres_check_clock_defaults(struct database *database, const char *sql, struct weir_error *error);
bool postgres_column_for(const struct database *database, struct weir_type type, bool is_key, struct weir_arena *arena,
                         struct database_column *column);

/* ---- read.c */

struct postgres_cursor {
    struct postgres_channel own, *channel;
    const char *query;
    bool copying;
};

bool postgres_is_isolated(struct database_reader *reader);
bool postgres_can_probe(struct database_reader *reader);
bool postgres_start(struct database_reader *reader, const struct batch *keys, struct weir_error *error);
bool postgres_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error);
void postgres_close_cursor(struct database_reader *reader);

/* ---- write.c */

struct postgres_inserter {
    const char *name; /* of a command's prepared statement, or the staging table */
    const char *copy; /* NULL for a command */
    struct postgres_table_traits traits;
    const struct postgres_loss *losses;
    bool is_staged, is_streamed;
    const char *count_changes, *update, *insert; /* from the staging table: see stage.c. The first two may be NULL. */
    uint64_t rows_sent, rows_confirmed;
    size_t bytes_unconfirmed;
};

static inline bool postgres_counts_rows(const struct database_writer *writer)
{
    const struct postgres_inserter *inserter = writer->inserter;
    return inserter->traits.may_skip && !writer->write->allows_skips;
}

const char *postgres_insert_obstacle(struct database *database, const struct database_write *write,
                                     const char *sql_name, struct weir_arena *arena);
bool postgres_open_inserter(struct database_writer *writer, struct weir_error *error);
bool postgres_start_inserter(struct database_writer *writer, struct weir_error *error);
bool postgres_pack(const struct database_writer *writer, struct database_load *load);
enum store_result postgres_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                                 uint32_t *count, struct weir_error *error);
bool postgres_end_stream(struct database *database, struct weir_error *error);
bool postgres_finish_inserter(struct database_writer *writer, struct weir_error *error);
void postgres_close_inserter(struct database_writer *writer);

/* ---- stage.c */

bool postgres_create_stage(struct database_writer *writer, struct weir_error *error);
/* Moves the staged rows to the table. Lowers `*new_rows` to how many it should insert, and sets main.changed. */
bool postgres_empty_stage(struct database_writer *writer, uint64_t *new_rows, struct weir_error *error);
/* Rewords the error, if it is that the staging table refused a value. */
void postgres_explain_loss(const struct database_writer *writer, struct weir_error *error);
