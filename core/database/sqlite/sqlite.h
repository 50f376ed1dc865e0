/* The SQLite driver's own parts. One handle serves all of a flow's readers and writers, so they share a transaction.
 * sharing.c says when readers can have more. */
#pragma once

#include "database/sqlite/types.h"

#include <sqlite3.h>

struct sqlite_link {
    sqlite3 *handle;
    struct sqlite_new_file *new_file; /* if the flow is making the database */
    bool writing, committing;
    bool schema_only;  /* the file needs recovery, which a handle that only reads cannot do */
    bool lock_expired; /* the wait for a lock ran out */
    bool users_sql;    /* what is being prepared is the user's own */
    bool noting_writes;
    unsigned patience;              /* if not 0, a statement is interrupted at this many checks for a cancel */
    struct database_answer written; /* the tables that the flow's writers change, through triggers too */
    struct database_answer *reads;  /* if set, gets the table and column of each read in what is being prepared */
    struct weir_arena arena;

    sqlite3_stmt *witness; /* on a handle of its own, it tells whether anyone has committed since this: */
    int64_t data_version;
    size_t cache_bytes;  /* the page cache's limit, which counts against the budget; 0 while it is SQLite's own */
    size_t schema_bytes; /* a twin's copy of the schema, which counts too */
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
bool sqlite_execute(struct database *database, const struct sql_statement *sql, struct weir_error *error);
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

/* ---- open.c */

bool sqlite_connect(struct database *database, struct weir_error *error);
/* To a new database, which that file system of SQLite's supplies. */
bool sqlite_connect_through(struct database *database, const char *vfs, struct weir_error *error);
bool sqlite_uses_write_ahead_log(const struct sqlite_link *link);
/* Naps, unless it is time to give up, when it gives 0. `context` is the database. */
int sqlite_wait_for_lock(void *context, int naps);

/* ---- new_file.c. All but the first do nothing for a database that was there before. */

/* If there is no such file, and no other run is about to make it, connects to a new one that has no name yet. */
bool sqlite_create_file(struct database *database, struct weir_error *error);
/* Why it could not be read or written, or NULL. */
const char *sqlite_new_file_failure(const struct sqlite_link *link);
bool sqlite_sync_new_file(const struct sqlite_link *link, struct weir_error *error);
/* After the commit. */
bool sqlite_place_new_file(const struct sqlite_link *link, struct weir_error *error);
/* After the handle is closed. */
void sqlite_close_new_file(struct sqlite_link *link);

/* ---- sharing.c */

/* Just before a flow's first read, so that twins can follow. */
void sqlite_post_witness(struct database *database);
bool sqlite_connect_twin(struct database *twin, struct database *first, size_t room);
/* Before a probe: gives the reader's connection more pages, if it has used those that it has. */
void sqlite_grow_cache(const struct database_reader *reader);
/* Dismisses the witness, and gives back what the cache was charged. */
void sqlite_stop_sharing(struct database *database);

/* ---- catalog.c */

bool sqlite_identify(struct database *database, struct weir_label *product, struct weir_error *error);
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
                           struct database_shape *shape, bool is_patient, bool *is_slow, struct weir_error *error);

/* ---- order.c */

void sqlite_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key);
/* Gives the handle the function that those keys may call. Returns SQLite's status. */
int sqlite_add_key_function(struct database *database);

/* ---- read.c */

struct sqlite_cursor {
    sqlite3_stmt *select;
    const struct batch *keys; /* of the probe under way */
    uint32_t next_key;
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

struct sqlite_inserter {
    sqlite3_stmt *inserts[INSERT_SIZES]; /* for 1, 2, 4 and more rows; a command is the first */
    sqlite3_stmt *update, *empty;
    unsigned largest;       /* the index of the largest insert that may be used */
    bool has_passing_index; /* made for an upsert, and dropped after it */
};

bool sqlite_open_inserter(struct database_writer *writer, struct weir_error *error);
bool sqlite_start_inserter(struct database_writer *writer, struct weir_error *error);
enum store_result sqlite_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                               uint32_t *count, struct weir_error *error);
bool sqlite_finish_inserter(struct database_writer *writer, struct weir_error *error);
void sqlite_close_inserter(struct database_writer *writer);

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
