/* Looking into a project's databases. Nothing is written. These calls contact the server, if there is one, and wait
 * for it: make them only when the user asks. */
#pragma once

#include "weir/plan.h"

struct weir_tables {
    const char **names; /* tables and views, sorted, each as a `table` property takes it */
    size_t count;
};

/* Whether the connection exists and is a database; and whether reaching it means contacting a server. */
bool weir_connection_is_database(const struct weir_plan *plan, const char *connection);
bool weir_connection_is_on_server(const struct weir_plan *plan, const char *connection);

/* The names live in `arena`. */
bool weir_connection_tables(struct weir_host *host, const struct weir_plan *plan, const char *connection,
                            struct weir_arena *arena, struct weir_tables *tables, struct weir_error *error);
/* A table's columns, with the types that a source would give them. They live in `arena`. */
bool weir_connection_columns(struct weir_host *host, const struct weir_plan *plan, const char *connection,
                             const char *table, struct weir_arena *arena, struct weir_schema *columns,
                             struct weir_error *error);

/* The table that a component names. */
struct weir_table {
    const char *sql_name; /* as SQL spells it */
    char quote;           /* of names */
    struct weir_schema columns;
    const char **type_names; /* of each column, as the database has it */
    bool is_missing;
    const char *creation; /* then the statement by which a destination would make it; or NULL */
};

/* It lives in `arena`. */
bool weir_component_table(struct weir_host *host, const struct weir_plan *plan, const struct weir_component *component,
                          struct weir_arena *arena, struct weir_table *table, struct weir_error *error);

/* For a program to call first of all, on its only thread. It stops SQLite from counting the whole process's memory,
 * for which every connection takes one lock at each allocation. It also lets weir stop a query before SQLite has
 * loaded a row that is past the budget. */
void weir_tune_sqlite(void);

/* Connects, and gives what answered, such as "PostgreSQL 15.4". */
bool weir_connection_test(struct weir_host *host, const struct weir_plan *plan, const char *connection,
                          struct weir_label *product, struct weir_error *error);
