/* What the ODBC driver knows of one database product and its usual ODBC drivers. Each has a file in products/, and a
 * line in connect.c. All but `name` is optional: what is left out is done as the standards say. */
#pragma once

#include "io/db/servers.h"

#include <sql.h>

enum odbc_fetching {
    FETCH_BY_DISPLAY_SIZE, /* in arrays, unless the driver says that a column may be long */
    FETCH_SINGLY,          /* its sizes say nothing */
    FETCH_LONG_AGAIN       /* in arrays of short slots, since the driver can give a long value again */
};

enum odbc_datetime_binding { BIND_AS_FIELDS, BIND_AS_TYPED_TEXT, BIND_AS_TEXT };

struct odbc_product {
    const char *name, *version;  /* one of them is part of what the driver reports */
    const char *connection_type; /* other than odbc, that can lead to the same database */

    /* ---- Connecting. A lock is waited for so long; 0 leaves that to the database. */
    struct weir_label (*login_options)(int lock_milliseconds);
    bool (*set_up_session)(struct database *database, SQLHDBC connection, int lock_milliseconds,
                           struct weir_error *error);

    /* ---- Errors */
    const struct server_error *errors;
    int lock_timeout_error;
    bool has_one_sqlstate, notices_have_any_sqlstate;

    /* ---- The transaction */
    bool is_embedded;        /* BEGIN and COMMIT go as SQL, and a commit is never in doubt */
    bool takes_batches;      /* of statements, which then share their variables */
    bool nests_transactions; /* so each stray COMMIT undoes a level, and the depth is checked during a load */
    const char *begin_sql, *before_commit_sql;
    const char *is_lost_sql;       /* gives a row if the transaction is no longer the one that weir began */
    const char *const *savepoints; /* by action; NULL for one that needs no SQL */
    bool (*begin)(struct database *database, struct weir_error *error);
    const struct sql_syntax *syntax; /* if only a statement's own words can commit, as a bare END does */
    /* Else: fails for one of the user's statements if a rollback might not undo it. */
    bool (*check_undoable)(struct database *database, const char *sql, struct weir_error *error);
    bool (*prepare)(struct database *database, struct weir_error *error);

    /* ---- The catalog */
    bool schemas_are_catalogs;
    bool (*check_table_name)(const char *table, struct weir_arena *arena, struct weir_error *error);
    /* In place of trying to read the table: sets shape->missing. */
    bool (*find_missing)(struct database *database, const char *table, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error);
    /* Where a query may be a script: see tsql_select_like. */
    bool (*select_like)(struct database *database, struct sql_statement *script, struct weir_arena *arena,
                        struct weir_error *error);
    /* These add what the driver's description leaves out or gets wrong. */
    void (*refine_column)(struct database_column *column, size_t size);
    bool (*refine_table)(struct database *database, const struct sql_table_name *name, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error);
    bool (*refine_query)(struct database *database, const struct sql_statement *query, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error);
    bool (*find_view)(struct database_writer *writer, struct database_answer *found, struct weir_error *error);
    /* Gives the schema, name and ON DELETE rule of each table that refers to the writer's. */
    bool (*list_children)(struct database_writer *writer, struct database_answer *found, struct weir_error *error);
    /* In place of the last two: fails if emptying the writer's table could change another. */
    bool (*check_replace)(struct database_writer *writer, struct weir_error *error);

    /* ---- New tables */
    const char *const *type_names; /* by kind; NULL for the standard's */
    const char *text_key_type, *bytes_key_type;
    const char *(*type_name)(struct weir_type type, struct weir_arena *arena); /* in place of the first */
    bool keeps_offsets;                                                        /* it has a type for a timestamptz */
    int64_t tick_step;                                                         /* of the time columns that they make */
    bool (*create_table)(struct database_writer *writer, const char *sql_name, const char *sql,
                         struct weir_error *error);
    bool has_lock_tables;

    /* ---- Markers */
    enum odbc_datetime_binding datetime_binding;
    /* Whether these dates or timestamps must go as ISO 8601 text instead. */
    bool (*needs_iso_text)(const struct database_column *column, const struct cell *cells, size_t count);
    /* Adjusts a parameter's cell, or the column that it is bound as, to what its marker meets. */
    bool (*fit_parameter)(struct database *database, const char *sql, const struct sql_marker *marker,
                          struct weir_arena *arena, struct database_column *column, struct cell *cell,
                          struct weir_error *error);
    /* The type to CAST a marker to, or "". `parameter` is NULL for a command's column. */
    struct weir_label (*cast_for)(const char *sql, struct weir_type type, const struct weir_parameter *parameter);
    bool (*fit_query)(struct database *database, struct sql_statement *query, struct weir_arena *arena,
                      struct weir_error *error);
    /* In place of binding the parameters of a script: see tsql_with_variables. */
    const char *(*with_variables)(struct database *database, const struct sql_statement *statement,
                                  struct weir_arena *arena, struct weir_error *error);
    /* One of the user's statements, as it is to be run. NULL when out of memory. */
    const char *(*wrap_statement)(const char *sql, bool has_markers, struct weir_arena *arena);

    /* ---- Reading */
    enum odbc_fetching fetching;
    bool reads_floats_as_text, cannot_probe;
    bool tags_values; /* add_select has each come as text, after r for a float, b for hexadecimal bytes or else t */
    const char *before_text_key, *after_text_key; /* in an ORDER BY, to sort by code point */
    void (*add_order_key)(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key);
    bool (*can_probe)(struct database_reader *reader);
    /* The SQL for one key of a probe, with a marker in it. It may make the key NULL, which finds nothing. */
    const char *(*key_marker)(const struct database_column *column, struct cell *key);
    bool (*open_cursor)(struct database_reader *reader, struct weir_error *error);
    /* Appends SQL that reads the rows of `select` unchanged, and without the driver holding them all. */
    void (*add_select)(struct weir_text *sql, struct database_reader *reader, const char *select);
    /* Before the first row, and after the last. */
    bool (*set_reading)(struct database_reader *reader, bool is_reading, struct weir_error *error);

    /* ---- Writing. The first two set the inserter's options, before its statements are prepared. */
    bool (*open_table)(struct database_writer *writer, struct weir_error *error);
    bool (*open_command)(struct database_writer *writer, struct weir_error *error);
    bool runs_commands_singly; /* the driver cannot run every statement for an array of rows */
    bool (*check_rows)(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error);
    bool (*finish_inserter)(struct database_writer *writer, struct weir_error *error);
};

extern const struct odbc_product odbc_sql_server, odbc_postgres, odbc_sqlite, odbc_mariadb, odbc_mysql;
