/* What each kind of database supplies, and what it is given to work with.
 *
 * A flow goes through three stages. Components open their readers and writers. The first work item then settles the
 * database (see database_settle). From there on, rows are fetched and stored. */
#pragma once

#include "data/sql_text/sql_text.h"
#include "io/db/cells.h"
#include "plan/connection.h"
#include "sql/dialect.h"
#include "weir/connections.h"

#include <pthread.h>

/* One database, however many connection names lead to it. */
struct database {
    const struct database_driver *driver;
    const struct session *session; /* the first that led here, which owns it */
    const char *address;           /* may hold a secret */
    void *state;                   /* driver->state_size zeroed bytes */
    struct database *sibling;      /* the next in a ring of the run's databases */
    uint32_t run_mark;             /* the same for them all, and random */
    struct weir_label identity;    /* if the driver sets it as it connects: the same however the address is spelt */
    struct weir_label product;     /* its name and version, if the driver sets them as it connects */
    pthread_mutex_t lock;
    char quote;       /* around names; a driver may change it as it connects */
    bool unreachable; /* the last failure was one to open, lock or connect */
    bool busy;        /* and it was a lock */
    bool impatient;   /* nothing is lost by giving up on a lock soon */

    /* For one flow. */
    struct database_reader *readers;
    struct database_writer *writers;
    bool ran_sql, settled;
    bool broken; /* the transaction is of no more use, because of this: */
    struct weir_error failure;
};

/* The rows of a small query, as text; NULL is "". */
struct database_answer {
    const char **cells; /* row after row */
    size_t count;
};

enum { UNIT_VALUES = 1 << 16 };

/* What a server's column would pad, cut or replace. All zero is no limit. */
struct column_limits {
    size_t size;                    /* in UTF-16 units for text, in bytes for binary(n) */
    size_t max_bytes;               /* of text */
    bool trims;                     /* it drops trailing spaces */
    const uint8_t *repertoire;      /* UNIT_VALUES bits, set for the characters of its code page */
    struct database_answer choices; /* of an ENUM or SET */
    bool takes_several;             /* of those */
    bool replaces_null;
    bool is_identity;
};

struct database_column {
    const char *name;
    const char *type_name; /* as the database spells it */
    struct weir_type type;
    bool never_null;
    bool may_be_long; /* its values may be past any budget, where the driver cannot stop one that is on its way */
    int native;       /* the driver's own code for the type */
    bool is_untyped;  /* the database names no type for it, and `type` is text until its values are seen */

    /* What would change a value without a word. */
    uint32_t max_characters; /* 0 is no limit */
    int64_t tick_step;       /* a time is kept to a multiple of this; 0 is exact */
    bool single_precision, lacks_nan;
    bool holds_numerals;  /* numbers too wide for a decimal, which weir has as text, */
    size_t max_decimals;  /* with up to this many digits after the point */
    bool prefers_numbers; /* whatever looks like a number is kept as a 64-bit integer or float */
    bool is_padded;       /* char(n), where trailing spaces are no part of the value */
    bool is_guid;         /* it takes several spellings, and gives back one */
    /* A driver's own test of a value of the column's type, or NULL; and what that goes by. */
    bool (*holds)(const struct database_column *column, const struct value *value);
    struct column_limits limits;
};

/* The columns of a table or query. */
struct database_shape {
    struct database_column *columns;
    size_t count;
    const char *sql_name;     /* a table's, quoted; it is set for a missing one too */
    const char *stored_order; /* the ORDER BY for a table's own order, if it has one */
    bool missing;
    struct weir_schema index; /* empty, or the columns' names if no two match */
};

/* Some of the numbers that a table's rows are stored under. Both ends are included. */
struct row_id_range {
    int64_t first, last;
};

/* Each has open files, of which a process may have few. */
enum { MAX_TWINS = 16 };

/* A reader's other connections: see parallel_readers.c. */
struct database_twins {
    struct database_twin *list[MAX_TWINS];
    bool are_refused;

    /* When they read a table in stretches: */
    unsigned readers, turn;
    struct row_id_range left;
    uint64_t stretch; /* how many ids the next one spans */
    bool is_dealt;    /* none is left */
};

struct database_spellings {
    pthread_mutex_t lock;
    struct spelling_guard guard;
};

struct database_reader {
    struct database *database;
    struct flow_operator *op;
    const struct database_read *read;
    struct weir_arena arena;
    struct database_shape shape;
    struct sql_statement query; /* all zero for a table */
    size_t *picks;              /* for each column of read->schema, its place in the shape */
    size_t *fields;             /* for each cell of a row, its place in read->schema, or SIZE_MAX */
    size_t cell_count;
    const struct key_spec *keys; /* while the database itself is to answer probes */
    bool takes_any_order;        /* of the rows that answer them */
    size_t page_bytes;
    const struct row_id_range *range; /* of the rows to start on, or NULL */
    struct database_twins twins;
    struct database_spellings *spellings; /* which its twins share */
    void *cursor;                         /* driver->cursor_size zeroed bytes */
    bool started, ended;
    bool stands_alone;           /* it has a connection of its own, so fetching needs no lock */
    size_t expected_size;        /* of the next chunk */
    bool is_ahead;               /* all the rows were fetched as the database settled: */
    struct database_chunk first; /* these, */
    struct spill_file spill;     /* and then any that are here */
    uint64_t spill_position;
    struct database_reader *next;
};

/* One cell of the rows that a writer stores. */
struct database_target {
    struct database_column column;
    size_t field; /* its place in write->schema, unless it is a parameter: */
    const struct weir_parameter *parameter;
    struct cell constant; /* the parameter's value */
    bool is_key;
};

struct database_writer {
    struct database *database;
    struct flow_operator *op;
    const struct database_write *write;
    struct weir_arena arena;
    const char *sql_name; /* of the table */
    bool made_table;
    struct sql_statement statement; /* or else this, with a target for each marker */
    struct database_target *targets;
    size_t target_count;
    void *inserter; /* driver->inserter_size zeroed bytes */
    atomic_uint_fast64_t refused_rows;
    struct database_writer *next;
};

enum savepoint_action { SAVEPOINT_SET, SAVEPOINT_UNDO, SAVEPOINT_RELEASE, SAVEPOINT_ACTIONS };

enum store_result {
    ROWS_STORED,
    ROWS_REFUSED, /* for what a row holds. None was stored, and unless on_error is fail the transaction goes on. */
    ROWS_FAILED
};

/* All but locate, bind_parameter, bind_command, unpack and pack are called with the database locked, and connect when
 * they need to. */
struct database_driver {
    const struct sql_syntax *syntax;
    const struct sql_dialect *dialect; /* NULL if nothing is pushed down to it */
    size_t state_size, cursor_size, inserter_size;
    bool has_schemas; /* if not, a table's name is taken whole, dots and all */

    /* Contacts nothing. */
    const char *(*locate)(const struct session *session, struct weir_arena *arena, struct weir_error *error);
    /* Optional, where different addresses can mean one database. */
    bool (*same_address)(const char *left, const char *right);

    /* Optional, where a parameter's value must suit what its marker meets: gives its cell, or refuses it. */
    bool (*bind_parameter)(const struct sql_marker *marker, struct cell *cell, struct weir_error *error);
    /* Optional: the same for all the markers of a command. */
    bool (*bind_command)(struct database_writer *writer, struct weir_error *error);

    /* ---- The flow's transaction */
    bool (*begin_writing)(struct database *database, struct weir_error *error);
    /* The user's own SQL: any number of statements, whose markers are parameters. */
    bool (*execute)(struct database *database, const struct sql_statement *sql, struct weir_error *error);
    /* weir's own SQL. `answer` may be NULL. */
    bool (*ask)(struct database *database, const char *sql, struct weir_arena *arena, struct database_answer *answer,
                struct weir_error *error);
    /* For pushdown: runs a statement on the flow's snapshot. If it fails, the transaction goes on. */
    bool (*try_statement)(struct database *database, const char *sql, bool writes, bool flow_writes,
                          struct weir_error *error);
    bool (*prepare)(struct database *database, struct weir_error *error);
    bool (*commit)(struct database *database, struct weir_error *error);
    /* Undoes what was not committed, and leaves the state all zero. */
    void (*disconnect)(struct database *database);

    /* ---- The catalog */
    bool (*identify)(struct database *database, struct weir_label *product, struct weir_error *error);
    bool (*list_tables)(struct database *database, struct weir_arena *arena, struct database_answer *names,
                        struct weir_error *error);
    bool (*describe_table)(struct database *database, const char *table, struct weir_arena *arena,
                           struct database_shape *shape, struct weir_error *error);
    bool (*describe_query)(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                           struct database_shape *shape, struct weir_error *error);
    /* Optional. Before a described query runs: rewrites it to suit how its columns are stored, or refuses it. */
    bool (*fit_query)(struct database *database, struct sql_statement *query, struct weir_arena *arena,
                      struct weir_error *error);
    /* Needed where columns may be untyped: types them by the first rows of `query`, or of the shape's table. Unless
     * `is_patient`, it gives up on a query that is slow to start, and sets `*is_slow`. */
    bool (*type_by_values)(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                           struct database_shape *shape, bool is_patient, bool *is_slow, struct weir_error *error);
    /* Optional, where a view can have an order. True if that cannot be told. */
    bool (*may_be_ordered_view)(struct database *database, const char *sql_name, struct weir_arena *arena);
    /* An estimate of the rows or -1, and the first column of each index. */
    bool (*examine)(struct database *database, const char *table, struct weir_arena *arena, int64_t *rows,
                    struct database_answer *indexed, struct weir_error *error);

    /* ---- Reading */
    /* Appends one key of an ORDER BY, with its direction, to give weir's order. */
    void (*add_order_key)(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key);
    /* Whether the reader can go on while the flow's other readers and writers do, and not see what they write. */
    bool (*is_isolated)(struct database_reader *reader);
    /* Whether a search by reader->keys finds all that weir's comparison would. */
    bool (*can_probe)(struct database_reader *reader);
    /* Optional. Connects a new twin so that it sees just what `first` does, if that can be done in `room` bytes. */
    bool (*connect_twin)(struct database *twin, struct database *first, size_t room);
    /* Optional. The ids of all the rows, if they are read in the order of those. */
    bool (*find_row_ids)(struct database_reader *reader, struct row_id_range *ids);
    /* Starts on all the rows, or, again and again, on those in reader->range or with these extracted keys. */
    bool (*start)(struct database_reader *reader, const struct batch *keys, struct weir_error *error);
    /* Adds rows until reader_chunk_is_full, and sets reader->ended after the last. */
    bool (*fetch)(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error);
    /* Optional, if fetch gives rows in a form of its own: replaces them with cells. False when out of memory. */
    bool (*unpack)(const struct database_reader *reader, struct database_chunk *chunk);
    void (*close_cursor)(struct database_reader *reader);

    /* ---- Writing */
    /* The column to create for a type, all but its name. False when out of memory. */
    bool (*column_for)(const struct database *database, struct weir_type type, bool is_key, struct weir_arena *arena,
                       struct database_column *column);
    /* Optional, where a column takes more than its own type: adjusts it to values of this one. */
    void (*adapt)(struct database_column *column, struct weir_type given);
    /* Optional: see database_insert_obstacle. */
    const char *(*insert_obstacle)(struct database *database, const struct database_write *write, const char *sql_name,
                                   struct weir_arena *arena);
    /* Optional, where `ask` will not do: runs the CREATE TABLE of a table that is missing. */
    bool (*create_table)(struct database_writer *writer, const char *sql_name, const char *sql,
                         struct weir_error *error);
    bool (*open_inserter)(struct database_writer *writer, struct weir_error *error);
    /* As the database settles: empties a table that is to be replaced. */
    bool (*start_inserter)(struct database_writer *writer, struct weir_error *error);
    /* Optional: replaces the load's cells with a form of the driver's own. False when out of memory. */
    bool (*pack)(const struct database_writer *writer, struct database_load *load);
    /* Stores `*count` rows, all or none. It may lower the count first. */
    enum store_result (*store)(struct database_writer *writer, const struct database_load *load, uint32_t first,
                               uint32_t *count, struct weir_error *error);
    /* Optional. */
    bool (*finish_inserter)(struct database_writer *writer, struct weir_error *error);
    void (*close_inserter)(struct database_writer *writer);
};

extern const struct database_driver sqlite_driver, postgres_driver, odbc_driver;

/* ---- Sessions */

struct database_session {
    struct database *database;
    bool is_owner;
    struct weir_arena arena;
};

bool database_check_sql(const struct connection_def *def, const struct weir_plan *plan, const char *sql,
                        struct weir_arena *arena, struct weir_error *error);
bool database_session_open(struct session *session, struct weir_error *error);
bool database_session_execute(struct session *session, const char *sql, struct weir_error *error);
bool database_session_prepare(struct session *session, struct weir_error *error);
bool database_session_has_written(const struct session *session);
bool database_session_commit(struct session *session, struct weir_error *error);
void database_session_end_flow(struct session *session);
void database_session_close(struct session *session);

/* The part of a connection_def that every database shares. */
#define DATABASE_CONNECTION(its_driver)                                                                                \
    .driver = &(its_driver), .state_size = sizeof(struct database_session), .check_sql = database_check_sql,           \
    .open = database_session_open, .execute = database_session_execute, .prepare = database_session_prepare,           \
    .has_written = database_session_has_written, .commit = database_session_commit,                                    \
    .end_flow = database_session_end_flow, .close = database_session_close

struct database *database_get(struct sessions *sessions, const char *connection, struct weir_error *error);
bool database_is_stopping(const struct database *database);
/* For the cause of a failure to connect, if there is one. Returns false. */
bool database_fail_to_connect(struct database *database, struct weir_error *error);

/* With the database locked, before each use by a work item. The first call of a flow fetches to disk the rows of each
 * reader that is not isolated, and then starts the writers. */
bool database_settle(struct database *database, struct weir_error *error);
/* Has every later work item report this error, and not one that only follows from it. Returns false. */
bool database_break(struct database *database, const struct weir_error *error);
/* A database that is not yet connected, and lives in the arena. NULL when out of memory. */
struct database *database_create(const struct session *session, const char *address, struct weir_arena *arena);
/* Once the operators are done: a reader that stopped early would stand in the way of what is left to write. */
void database_end_reading(struct database *database);
bool reader_settle(struct database_reader *reader, struct weir_error *error);

/* ---- Twins */

static inline unsigned twins_wanted(const struct database_reader *reader)
{
    return MIN(reader->op->threads, (unsigned)MAX_TWINS);
}

/* For one worker's probes: a reader with a connection of its own, or else `reader` itself. Takes the lock. */
struct database_reader *twins_reader_for(struct database_reader *reader, unsigned worker);
/* With the database locked: sets twins.readers, if the reader's table is worth reading in stretches and can be. */
void twins_divide_table(struct database_reader *reader);
/* Then, in place of the driver's fetch. It needs no lock. */
bool twins_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error);
void twins_close(struct database_reader *reader);

/* ---- Parameters */

/* Marks the SQL, and fails if it names something that is not a parameter of the project, or one that the driver's
 * database is sure to take wrongly. */
bool database_mark_parameters(const struct database_driver *driver, const struct weir_plan *plan, const char *sql,
                              struct weir_arena *arena, struct sql_statement *statement, struct weir_error *error);
/* Once the markers have their parameters: fails if two that have no type would be compared as text, and may not be. */
bool markers_check_rivals(const struct sql_statement *statement, struct weir_error *error);
/* As a server takes it. Text is borrowed. */
struct cell parameter_cell(const struct weir_parameter *parameter);

/* ---- Shapes */

/* A missing table is an error here. `query` is set if the read has one. */
bool database_describe(struct database *database, const struct database_read *read, struct weir_arena *arena,
                       struct sql_statement *query, struct database_shape *shape, struct weir_error *error);
/* Here a missing table is not. */
bool database_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                             struct database_shape *shape, struct weir_error *error);
/* Finds a column by the rule for names. `table` is for the message, and NULL for a query. */
bool shape_find(const struct database_shape *shape, const char *table, const char *name, size_t *column,
                struct weir_error *error);
bool shape_to_schema(const struct database_shape *shape, struct weir_arena *arena, struct weir_schema *schema);
/* NULL when out of memory. */
const char *database_quote(const struct database *database, struct weir_arena *arena, const char *name);
bool answer_add(struct database_answer *answer, struct weir_arena *arena, const char *text);
/* False only if the text cannot have the name in it. */
bool text_may_name(const char *text, const char *name);
/* Why the user's own INSERT into this table, which exists, might store other rows than a writer does; or NULL. */
const char *database_insert_obstacle(struct database *database, const struct database_write *write,
                                     const struct database_shape *shape, struct weir_arena *arena);

/* ---- For drivers */

static inline bool reader_chunk_is_full(const struct database_reader *reader, const struct database_chunk *chunk)
{
    return chunk->rows >= reader->op->buffer_rows || chunk->size >= reader->op->buffer_bytes;
}

static inline void reader_expect_like(struct database_reader *reader, const struct database_chunk *chunk)
{
    reader->expected_size = MIN(chunk->size, reader->op->buffer_bytes) * 9 / 8;
}

/* The database's column behind one of read->schema. */
static inline const struct database_column *reader_column(const struct database_reader *reader, size_t field)
{
    return &reader->shape.columns[reader->picks[field]];
}

/* The column behind one of a row's cells. */
static inline const struct database_column *reader_cell_column(const struct database_reader *reader, size_t cell)
{
    return reader->fields[cell] == SIZE_MAX ? &reader->shape.columns[cell]
                                            : reader_column(reader, reader->fields[cell]);
}

/* A query does where it can, which keeps its own ORDER BY. Its cells are then all of the shape's columns. */
bool reader_runs_as_written(const struct database_reader *reader);
/* Appends the quoted name of one of read->schema. */
void reader_add_name(struct weir_text *sql, const struct database_reader *reader, size_t field);
/* Appends the reader's SELECT. `joined` comes right after FROM, `query` is its query as the driver runs it, and
 * `condition` may be NULL. */
void reader_add_select(struct weir_text *sql, const struct database_reader *reader, const char *joined,
                       const char *query, const char *condition);
/* Whether both sides of a key have the column's own type and compare as they are, so that an extracted key is a
 * value of that type. */
bool reader_key_is_plain(const struct database_reader *reader, const struct key_part *part);
/* For a table that was altered between describing and reading it. Returns false. */
bool fail_columns_changed(struct weir_error *error);
/* For a row past op->max_row_bytes. Returns false. */
bool reader_fail_large_row(const struct database_reader *reader, size_t bytes, struct weir_error *error);
/* Any cell but NULL, as text; a blob, or text that is not UTF-8, in hexadecimal. */
void cell_append(struct weir_text *text, struct cell cell);
/* A value that is not NULL, as a database takes it. `room` has FORMAT_ROOM bytes, for the text of one. */
struct cell cell_from_value(struct weir_type type, const struct value *value, char *room);

enum target_set { ALL_TARGETS, VALUE_TARGETS, KEY_TARGETS };

/* Appends the pattern for each of these targets, with its quoted name in place of @. */
void writer_add_each(struct weir_text *sql, const struct database_writer *writer, enum target_set set,
                     const char *pattern, const char *between);
/* Appends an INSERT of `rows` rows, whose markers are "?". */
void writer_add_insert(struct weir_text *sql, const struct database_writer *writer, size_t rows);
/* Appends an UPDATE up to its WHERE. The keys are the last targets, so its markers too take a row's cells in order. */
void writer_add_assignments(struct weir_text *sql, const struct database_writer *writer);

/* How many of the targets are not keys. */
static inline size_t writer_first_key(const struct database_writer *writer)
{
    return writer->target_count - writer->write->keys.count;
}

/* For a row that the table took without an error, and did not store. Returns false. */
bool fail_row_skipped(struct weir_error *error);
/* After a replace's DELETE, on a table with triggers or rules. */
bool writer_check_emptied(struct database_writer *writer, struct weir_error *error);
/* Whether one of the flow's writers replaces the table. */
bool database_replaces(const struct database *database, const char *table);
#define CASCADE_OBSTACLE "deleting the table's rows would change another table"
bool fail_replace_cascades(const char *table, const char *child, struct weir_error *error);

/* For SQL that gives no rows. A NULL `sql` is a failed allocation. */
bool database_run(struct database *database, const char *sql, struct weir_error *error);
/* The same, and frees the SQL. */
bool database_run_text(struct database *database, struct weir_text *sql, struct weir_error *error);
/* Formats a query and runs it. It fails if the arena has run out, so arguments that were made there may be NULL. */
bool database_query(struct database *database, struct weir_arena *arena, struct database_answer *answer,
                    struct weir_error *error, const char *format, ...) WEIR_PRINTF(5, 6);
/* A string in standard SQL. Takes NULL, and gives it when out of memory. */
const char *quote_string(struct weir_arena *arena, const char *text);
/* Appends "c0, c1, c2", for the prefix "c". */
void sql_add_numbered(struct weir_text *sql, const char *prefix, size_t count);
