/* What each kind of database supplies.
 *
 * A flow goes through three stages. Components open their readers and writers. The first work item then calls
 * database_start_flow. From there on, rows are fetched and stored. */
#pragma once

#include "io/db/reader.h"
#include "io/db/writer.h"
#include "sql/dialect.h"

/* All but locate, bind_parameter, bind_command, unpack and pack are called with the database locked, and connect when
 * they need to. */
struct database_driver {
    const struct sql_syntax *syntax;
    const struct sql_dialect *dialect;     /* NULL if nothing is pushed down to it */
    const struct odbc_client *odbc_client; /* for one that is built on the ODBC driver */
    size_t state_size, cursor_size, inserter_size;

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
    /* The user's own SQL: any number of statements, whose markers are parameters. `result` may be NULL. */
    bool (*execute)(struct database *database, const struct sql_statement *sql, struct sql_result *result,
                    struct weir_error *error);
    bool queries_only_read; /* so one needs no begin_writing */
    /* weir's own SQL. `answer` may be NULL. */
    bool (*ask)(struct database *database, const char *sql, struct weir_arena *arena, struct database_answer *answer,
                struct weir_error *error);
    /* For pushdown: runs a statement on the flow's snapshot. If it fails, the transaction goes on. */
    bool (*try_statement)(struct database *database, const char *sql, bool writes, bool flow_writes,
                          struct weir_error *error);
    /* The hooks of connection_def. All but prepare and commit are optional. A task that has ended may have left a
     * statement under way, and names that the next would use again. */
    bool (*end_task)(struct database *database, bool succeeded, struct weir_error *error);
    const char *const *(*savepoints)(const struct database *database); /* like standard_savepoints; NULL for those */
    struct file *(*new_file)(const struct database *database);
    bool (*prepare)(struct database *database, struct weir_error *error);
    bool (*mark_commit)(struct database *database, struct commit_mark *mark, struct weir_arena *arena,
                        struct weir_error *error);
    enum commit_state (*find_commit)(struct sessions *sessions, const char *name, const char *mark,
                                     struct weir_error *error);
    bool (*erase_trace)(const char *trace);
    bool (*commit)(struct database *database, struct weir_error *error);
    /* Undoes what was not committed, and leaves the state all zero. */
    void (*disconnect)(struct database *database);

    /* ---- The catalog */
    /* Connects, and sets database->product. */
    bool (*identify)(struct database *database, struct weir_error *error);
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
     * `may_take_long`, it gives up on a query that is slow to start, and sets `*is_slow`. */
    bool (*type_by_values)(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                           struct database_shape *shape, bool may_take_long, bool *is_slow, struct weir_error *error);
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
    /* Optional. Connects `other` so that it sees just what `first` does, if that can be done in `room` bytes. */
    bool (*connect_parallel)(struct database *other, struct database *first, size_t room);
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
    /* Needed with a dialect: why a plain INSERT into this table might store other rows than a writer does; or NULL. */
    const char *(*insert_obstacle)(struct database *database, const struct database_write *write, const char *sql_name,
                                   struct weir_arena *arena);
    /* Optional, where `ask` will not do: runs the CREATE TABLE of a table that is missing. */
    bool (*create_table)(struct database_writer *writer, const char *sql_name, const char *sql,
                         struct weir_error *error);
    bool (*open_inserter)(struct database_writer *writer, struct weir_error *error);
    /* As the flow starts: empties a table that is to be replaced. */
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

extern const struct database_driver sqlite_driver, postgres_driver, odbc_driver, sqlserver_driver;

/* ---- Parameters */

/* Marks the SQL, and fails if it names something that is not a parameter of the project, or one that the driver's
 * database is sure to take wrongly. */
bool database_mark_parameters(const struct database_driver *driver, const struct weir_plan *plan, const char *sql,
                              struct weir_arena *arena, struct sql_statement *statement, struct weir_error *error);
/* Once the markers have their parameters: fails if two that have no type would be compared as text, and may not be. */
bool check_untyped_comparisons(const struct sql_statement *statement, struct weir_error *error);
/* As a server takes it. Text is borrowed. */
struct cell parameter_cell(const struct weir_parameter *parameter);

/* ---- Cells */

/* Any cell but NULL, as text; a blob, or text that is not UTF-8, in hexadecimal. */
void cell_append(struct weir_text *text, struct cell cell);
/* A value that is not NULL, as a database takes it. `room` has FORMAT_ROOM bytes, for the text of one. */
struct cell cell_from_value(struct weir_type type, const struct value *value, char *room);
