/* The SQLite driver's own parts. One handle serves all of a flow's readers and writers, so they share a transaction.
 * sharing.c says when readers can have more. */
#pragma once

#include "io/db/sqlite/types.h"

#include <sqlite3.h>

#define SQLITES_CACHE_BYTES (2000 * KILOBYTE)

enum { QUICK_QUERY_CHECKS = 30 };

struct sqlite_files {
    sqlite3_vfs vfs; /* first, so that it leads back here */
    sqlite3_vfs *usual;
    struct database *database;
    struct weir_label name;
    const char *journal;       /* the name of a new database's, once that is open */
    struct weir_error failure; /* why one of the files could not be read or written */
};

struct sqlite_link {
    sqlite3 *handle;
    struct sqlite_files files;
    struct file *new_file; /* if the flow is making the database */
    bool writing, committing, is_marked;
    bool schema_only;  /* the file needs recovery, which a handle that only reads cannot do */
    bool lock_expired; /* the wait for a lock ran out */
    bool users_sql;    /* what is being prepared is the user's own */
    bool noting_writes;
    bool undoes_rows;               /* a writer rolls back to savepoints, which can end the reads under way */
    unsigned checks_left;           /* if not 0, a statement is interrupted at this many checks for a cancel */
    struct database_answer written; /* the tables that the flow's writers change, through triggers too */
    struct database_answer *reads;  /* if set, gets the table and column of each read in what is being prepared */
    struct weir_arena arena;

    sqlite3_stmt *version_query; /* on a handle of its own, it tells whether anyone has committed since this: */
    int64_t data_version;
    size_t cache_bytes;  /* the page cache's limit, which counts against the budget; 0 while it is SQLite's own */
    size_t schema_bytes; /* a subreader's copy of the schema, which counts too */
};

static inline struct sqlite_link *sqlite_link_of(const struct database *database)
{
    return database->state;
}

/* ---- link.c */

/* Reports the handle's last error. Returns false. */
bool sqlite_fail(struct database *database, struct weir_error *error);
bool sqlite_fail_locked(struct database *database, struct weir_error *error);
/* Connects if need be. A NULL `sql` is a failed allocation. */
sqlite3_stmt *sqlite_compile(struct database *database, const char *sql, struct weir_error *error);
/* The first statement of the user's SQL; `*sql` moves past it. `*compiled` is NULL if there was only a comment. */
bool sqlite_compile_users(struct database *database, const char **sql, sqlite3_stmt **compiled,
                          struct weir_error *error);
/* A query of weir's own, where ?1 is `argument`. */
bool sqlite_ask_about(struct database *database, const char *sql, const char *argument, struct weir_arena *arena,
                      struct database_answer *answer, struct weir_error *error);
bool sqlite_ask(struct database *database, const char *sql, struct weir_arena *arena, struct database_answer *answer,
                struct weir_error *error);
bool sqlite_begin_reading(struct database *database, struct weir_error *error);
bool sqlite_begin_writing(struct database *database, struct weir_error *error);
bool sqlite_execute(struct database *database, const struct sql_statement *sql, struct sql_result *result,
                    struct weir_error *error);
bool sqlite_end_task(struct database *database, bool succeeded, struct weir_error *error);
bool sqlite_prepare(struct database *database, struct weir_error *error);
bool sqlite_commit(struct database *database, struct weir_error *error);
void sqlite_disconnect(struct database *database);

/* ---- bind.c */

/* Fails if SQLite finds other markers than those that weir put there, or would compare a parameter wrongly. */
bool sqlite_check_markers(struct database *database, sqlite3_stmt *compiled, const struct sql_marker *markers,
                          size_t count, struct weir_error *error);
/* They take the places after the first `skipped`. */
bool sqlite_bind_parameters(struct database *database, sqlite3_stmt *compiled, size_t skipped,
                            const struct sql_marker *markers, size_t count, struct weir_error *error);

/* Gives a table and a column for each column that the statement reads. They are in the link's arena. */
bool sqlite_list_reads(struct database *database, const char *sql, struct database_answer *reads,
                       struct weir_error *error);

/* ---- spellings.c */

/* Has the statement's dates and times compared by value, and refuses a marker that its column's values do not suit. */
bool sqlite_fit_query(struct database *database, struct sql_statement *query, struct weir_arena *arena,
                      struct weir_error *error);
/* The same for a query, or for the command of `writer`. */
bool sqlite_fit_statement(struct database *database, struct database_writer *writer, struct sql_statement *statement,
                          struct weir_arena *arena, struct weir_error *error);
/* Whether the value is one that stands for a date or time in a way that weir cannot read. */
bool sqlite_is_unread_datetime(struct cell cell);
int sqlite_add_datetime_collation(sqlite3 *handle);

/* ---- open.c */

bool sqlite_connect(struct database *database, struct weir_error *error);
/* To link->new_file. */
bool sqlite_connect_new(struct database *database, struct weir_error *error);
bool sqlite_uses_write_ahead_log(const struct sqlite_link *link);
/* SQLite's busy handler: sleeps a little, or gives 0 when it is time to give up. `context` is the database. */
int sqlite_wait_for_lock(void *context, int polls);

/* ---- files.c */

/* Gives the name of a file system to open the handle with, or NULL. `usual` is the one to build on, or NULL. */
const char *sqlite_add_files(struct database *database, const char *usual);
/* After the handle is closed. */
void sqlite_remove_files(struct sqlite_files *files);

/* ---- heap.c */

/* What SQLite has allocated for one statement. */
struct sqlite_meter {
    int64_t held, room;
    size_t max_row_bytes;
    size_t refused; /* if not 0, there was no room for a block, and would be if rows this large were allowed */
};

/* Beside its pages, SQLite has room for two copies of a row, and for the sorts and subqueries of a statement. */
void sqlite_size_meter(struct sqlite_meter *meter, size_t page_bytes, size_t max_row_bytes);
/* After weir_tune_sqlite, holds what SQLite allocates on this thread to the meter's room. NULL ends that. */
void sqlite_use_meter(struct sqlite_meter *meter);

/* ---- new_file.c */

/* If there is no such file, and no other run is about to make it, connects to a new one that has no name yet. */
bool sqlite_create_file(struct database *database, struct weir_error *error);

/* ---- marks.c */

bool sqlite_mark_commit(struct database *database, struct commit_mark *mark, struct weir_arena *arena,
                        struct weir_error *error);
enum commit_state sqlite_find_commit(struct sessions *sessions, const char *name, const char *text,
                                     struct weir_error *error);
bool sqlite_erase_trace(const char *trace);
/* SQLite commits by deleting its journal, and does not wait for that to reach the disk. */
bool sqlite_sync_folder(const char *path, struct weir_error *error);

/* ---- sharing.c */

/* Just before a flow's first read, so that subreaders can tell that they see the same rows. */
void sqlite_note_data_version(struct database *database);
bool sqlite_connect_parallel(struct database *other, struct database *first, size_t room);
/* Before a probe: gives the reader's connection more pages, if it has used those that it has. */
void sqlite_grow_cache(const struct database_reader *reader);
/* Closes version_query, and gives back what the cache was charged. */
void sqlite_stop_sharing(struct database *database);

/* ---- catalog.c */

bool sqlite_identify(struct database *database, struct weir_error *error);
bool sqlite_list_tables(struct database *database, struct weir_arena *arena, struct database_answer *names,
                        struct weir_error *error);
bool sqlite_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                           struct database_shape *shape, struct weir_error *error);
bool sqlite_describe_query(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                           struct database_shape *shape, struct weir_error *error);
bool sqlite_examine(struct database *database, const char *table, struct weir_arena *arena, int64_t *rows,
                    struct database_answer *indexed, struct weir_error *error);

/* ---- untyped.c */

bool sqlite_type_by_values(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                           struct database_shape *shape, bool may_take_long, bool *is_slow, struct weir_error *error);

/* ---- order.c */

void sqlite_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key);
/* Appends what follows "weir_key(value". The call gives NULL for a value that does not fit the type. */
void sqlite_end_key_call(struct weir_text *sql, struct weir_type type, const struct weir_key *key);
/* Gives the handle the function that those keys may call. Returns SQLite's status. */
int sqlite_add_key_function(struct database *database);

/* ---- read.c */

struct sqlite_cursor {
    sqlite3_stmt *select;
    const struct batch *keys; /* of the probe under way */
    uint32_t next_key;
    struct sqlite_meter meter;
    size_t charged; /* of what it holds, to the budget */
};

bool sqlite_is_isolated(struct database_reader *reader);
bool sqlite_find_row_ids(struct database_reader *reader, struct row_id_range *ids);
bool sqlite_start(struct database_reader *reader, const struct batch *keys, struct weir_error *error);
bool sqlite_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error);
void sqlite_close_cursor(struct database_reader *reader);
/* The reader's SELECT, after `prefix`, with the project's parameters bound. */
sqlite3_stmt *sqlite_compile_select(struct database_reader *reader, const char *prefix, struct weir_error *error);
/* Other SQL that has the reader's query in it, likewise. Frees the SQL. */
sqlite3_stmt *sqlite_compile_bound(struct database_reader *reader, struct weir_text *sql, size_t skipped,
                                   struct weir_error *error);

/* ---- probing.c */

bool sqlite_can_probe(struct database_reader *reader);
/* Appends a SELECT of the rows for several keys. Gives how many markers those have. */
size_t sqlite_add_probe(struct weir_text *sql, const struct database_reader *reader);
/* Starts that on the next of the cursor's keys. */
bool sqlite_bind_next_keys(struct database_reader *reader, struct weir_error *error);

/* ---- write.c */

enum { INSERT_SIZES = 7 };

/* What a table may do to a row, other than store or refuse it. */
struct sqlite_table_traits {
    bool is_view, is_table;
    bool may_intervene;     /* it has a trigger or an ON CONFLICT clause, */
    bool loses_conflicts;   /* which may be IGNORE or REPLACE */
    bool needs_single_rows; /* it could keep half of a statement that fails, or accept a row because of a later one */
};

struct sqlite_inserter {
    sqlite3_stmt *inserts[INSERT_SIZES]; /* for 1, 2, 4 and more rows; a command is the first */
    sqlite3_stmt *update, *empty;
    sqlite3_stmt *find; /* where the count of updated rows does not tell whether a key is there */
    sqlite3_stmt *savepoint[SAVEPOINT_ACTIONS]; /* where a statement that fails can leave its work behind */
    unsigned largest;                           /* the index of the largest insert that may be used */
    struct sqlite_table_traits traits;
    struct database_answer emptied; /* the tables that `empty` changes */
    struct database_answer
        temporary_indexes; /* "table (columns)" for each that is made for the load, and then dropped */
};

const char *sqlite_insert_obstacle(struct database *database, const struct database_write *write, const char *sql_name,
                                   struct weir_arena *arena);
bool sqlite_open_inserter(struct database_writer *writer, struct weir_error *error);
bool sqlite_start_inserter(struct database_writer *writer, struct weir_error *error);
enum store_result sqlite_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                               uint32_t *count, struct weir_error *error);
void sqlite_close_inserter(struct database_writer *writer);

/* ---- keys.c */

/* The condition that finds an upsert's rows by the values of their keys, whose markers are numbered as the targets. */
const char *sqlite_match_keys(struct database_writer *writer, struct weir_error *error);
/* Asks for an index to be made as the writer starts. False when out of memory, or `columns` is NULL. */
bool sqlite_plan_index(struct database_writer *writer, const char *table, const char *columns);
bool sqlite_change_indexes(struct database_writer *writer, bool creates, struct weir_error *error);
bool sqlite_drop_indexes(struct database_writer *writer, struct weir_error *error);

/* ---- table_rules.c */

bool sqlite_find_traits(struct database *database, const char *table, struct weir_arena *arena,
                        struct sqlite_table_traits *traits, struct weir_error *error);
/* Defers the foreign keys that the flow may break for a while, and refuses a replace that would cascade. */
bool sqlite_allow_for_keys(struct database_writer *writer, struct weir_error *error);

/* Text and blobs are borrowed. Returns SQLite's status. */
static inline int sqlite_bind_cell(sqlite3_stmt *statement, int index, struct cell cell)
{
    switch (cell.tag) {
    case TAG_INTEGER:
        return sqlite3_bind_int64(statement, index, cell.integer);
    case TAG_TEXT:
        return sqlite3_bind_text(statement, index, cell.span.bytes, (int)cell.span.length, SQLITE_STATIC);
    case TAG_REAL:
        return sqlite3_bind_double(statement, index, cell.real);
    case TAG_BLOB:
        return sqlite3_bind_blob(statement, index, cell.span.bytes, (int)cell.span.length, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

/* Text and blobs are borrowed. When SQLite is out of memory, text has no bytes. */
static inline struct cell sqlite_cell_of(sqlite3_value *value)
{
    const char *bytes;
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return (struct cell){.tag = TAG_INTEGER, .integer = sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
        return (struct cell){.tag = TAG_REAL, .real = sqlite3_value_double(value)};
    case SQLITE_TEXT:
        bytes = (const char *)sqlite3_value_text(value);
        return (struct cell){.tag = TAG_TEXT, .span = {bytes, (size_t)sqlite3_value_bytes(value)}};
    case SQLITE_BLOB:
        bytes = sqlite3_value_blob(value);
        return (struct cell){.tag = TAG_BLOB, .span = {bytes, (size_t)sqlite3_value_bytes(value)}};
    default:
        return (struct cell){.tag = TAG_NULL};
    }
}
