/* The one interface over all databases. driver.h says what each kind of database must supply.
 *
 * A flow has one transaction on each database, and reads it as it stood when the flow began, after sql_before,
 * whatever the flow writes meanwhile. For that to hold, open readers and writers in a component's open
 * function, and first use them in a work item. Each database has a lock inside, so no caller needs one.
 * All close functions accept NULL. */
#pragma once

#include "data/columns/keys.h"
#include "data/values/notation_guard.h"
#include "exec/row_errors.h"
#include "plan/check.h"

/* ---- Checking */

/* A table or a query, and what to read from it. */
struct database_read {
    const char *connection;
    const char *table, *query; /* one of the two; a query's :parameters are the project's */
    const char *where;         /* an SQL condition on its rows, or NULL */
    struct weir_schema schema; /* found by name, so it may be cut down to the columns that are needed */
    bool *is_untyped;          /* NULL, or for each column as it was checked: its type is only that of its values */
    const struct database_column *columns; /* NULL, or the database's own for each column as it was checked */
    struct weir_order order;               /* over `schema`: asks the database for weir's order; often empty */
};

/* `connection` (required, and a database), `table` and `query`; and `reference_columns`, for the declared types of a
 * component whose `columns` means something else. */
extern const struct weir_property database_connection_property, database_table_property, database_query_property,
    reference_columns_property;

/* Reads `connection`, `table` and `query`, and works out the columns: those the database has, with the types that
 * `declared_key` (a COLUMN_TYPES property) gives them, or just the declared ones while the database is out of reach.
 * Sets the component's other_side, and its detail to the table's name. */
bool check_database_read(struct check *check, const char *declared_key, struct database_read *read);
/* Gives each untyped column in `keys` the type of its partner in `input`, unless that would make numbers of text. */
void check_untyped_keys(const struct check *check, const struct weir_schema *input, struct database_read *read);
/* Has two values count as equal if the database's column would store them alike. `columns` is NULL while unknown. */
void compare_as_stored(const struct database_column *columns, struct key_part *own, struct key_part *stored);
/* Reads `table`, with its ${parameters} filled in; NULL if it is not set. */
bool check_table_name(struct check *check, const char **table);

/* ---- Reading */

/* Rows as they travel to and from a database. All zero is an empty one. */
struct database_chunk {
    char *bytes;
    size_t size, capacity;
    uint32_t rows;
    struct subreader *sub; /* the one that fetched them, or NULL */
};

void database_chunk_free(struct database_chunk *chunk);

struct database_reader;

/* `read` must outlive the reader. */
struct database_reader *database_reader_open(struct flow_operator *op, const struct database_read *read,
                                             struct weir_error *error);
void database_reader_close(struct database_reader *reader);
/* One call at a time: fills an empty chunk with about a buffer of rows, or with none at the end. */
bool database_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error);
/* For many threads at once, in the work item that has the chunk. Where a table is read through several connections, it
 * does the work of a later database_fetch. */
void database_read_ahead(const struct database_chunk *chunk);
/* For many threads at once. Fails if a value does not fit its type, or is spelt unlike the rest of its column. */
struct batch *database_decode(const struct database_reader *reader, struct database_chunk *chunk,
                              struct weir_error *error);
/* The same in two halves. Here a value that does not fit gives a NULL and an entry in `errors`. */
struct batch *database_decode_noting(const struct database_reader *reader, struct database_chunk *chunk,
                                     struct row_errors *errors, struct sightings *sightings, struct weir_error *error);
/* Fails at the first `*row` that contradicts how the chunks so far have spelt its column. */
bool database_admit(const struct database_reader *reader, const struct sightings *sightings, uint32_t *row,
                    struct weir_error *error);
/* After either: the same rows as text, for an error output. NULL when out of memory. */
struct batch *database_decode_as_text(const struct database_reader *reader, const struct database_chunk *chunk);

/* ---- Probing: fetching rows by key */

enum { DATABASE_PROBE_KEYS = 512 };

/* In the open function: offers to ask for rows by key. `keys` is over read->schema, paired with the other side, and
 * must outlive the reader. The rows of one key come in read->order; without one, `keep_order` has them come as
 * database_fetch would give them. A database in this process may keep `page_bytes` of its pages. */
void database_propose_keys(struct database_reader *reader, const struct key_spec *keys, bool keep_order,
                           size_t page_bytes);
/* In a work item. The database accepts where its own equality finds all that weir's would. Where it does not (nocase,
 * mixed types, an SQLite column with no index), or the flow's writes would show, the rows must be fetched instead. */
bool database_accepts_keys(struct database_reader *reader, bool *accepts, struct weir_error *error);

/* Takes the batch, even on failure. It must not use a database. */
typedef bool database_take(void *context, struct batch *rows);

/* `keys` holds 1 to DATABASE_PROBE_KEYS extracted keys (see keys_extract), distinct and without NULLs. Every row
 * that matches one of them goes to `take` once, in batches of read->schema. Other rows may come too, so compare
 * exactly. For many threads at once, each in its work item's work. */
bool database_probe(struct database_reader *reader, struct work *work, const struct batch *keys, database_take *take,
                    void *context);

/* ---- Writing */

enum database_mode { DATABASE_MODE_UNSET = -1, DATABASE_APPEND, DATABASE_REPLACE, DATABASE_UPSERT };

/* Rows for a table, or for a statement that runs once for each. */
struct database_write {
    const char *connection;
    const char *table, *statement; /* one of the two; a statement's :names are columns, or else parameters */
    struct weir_schema schema;     /* of the rows */
    enum database_mode mode;
    struct picks keys; /* for an upsert, and the primary key of a table that is created */
    bool creates;      /* a missing table, even one whose name looks mistyped */
    bool allows_skips; /* the table's triggers, rules and conflict clauses may drop or replace rows */
    bool keeps_sequences;

    /* For SQL Server's bulk copy */
    struct weir_order order; /* over `schema`, that the rows come in */
    bool drops_identity, fills_defaults, locks_table, skips_constraints, skips_triggers;
};

/* Holds the write against the database, as far as that can be reached now. */
bool check_database_write(struct check *check, const struct database_write *write);

struct database;

/* Appends the CREATE TABLE for it. False when out of memory. */
bool database_spell_table(const struct database *database, const struct database_write *write, const char *sql_name,
                          struct weir_arena *arena, struct weir_text *sql);

struct database_writer;

/* Not under WEIR_INSPECT. Creates a table that is missing. `write` must outlive the writer. */
struct database_writer *database_writer_open(struct flow_operator *op, const struct database_write *write,
                                             struct weir_error *error);
void database_writer_close(struct database_writer *writer);

/* In the open function: the highest value in an int column of the table, or 0 if none is higher. */
bool database_find_highest(struct flow_operator *op, const struct database_write *write, const char *column,
                           int64_t *highest, struct weir_error *error);

/* A batch made ready to store. All zero is an empty one. */
struct database_load {
    struct database_chunk chunk;
    size_t *starts;    /* where each row begins in the chunk, and where the last one ends */
    uint32_t *origins; /* each row's number in the batch */
};

void database_load_free(struct database_load *load);
/* For many threads at once. A value that its column would change goes in `errors`; then its row is left out, or the
 * value is NULL under `on_error: ignore`. */
bool database_encode(struct database_writer *writer, const struct batch *batch, struct database_load *load,
                     struct row_errors *errors);
/* One call at a time, in row order. Rows that the database refuses go in `errors`. */
bool database_store(struct database_writer *writer, const struct database_load *load, struct row_errors *errors,
                    struct weir_error *error);
/* From the component's prepare function. */
bool database_writer_finish(struct database_writer *writer, struct weir_error *error);

/* ---- What a doctor asks */

struct database_facts {
    int64_t rows; /* an estimate, or -1 */
    bool indexed; /* an index starts with one of the columns asked about */
};

/* Looks at the catalog only. `columns` may be empty. */
bool database_examine(struct sessions *sessions, const char *connection, const char *table, const char *const *columns,
                      size_t count, struct database_facts *facts, struct weir_error *error);
