/* What a product's files share with each other. */
#pragma once

#include "io/db/odbc/odbc.h"

/* ---- mysql_engines.c */

/* A string in hexadecimal, since a backslash may or may not escape. Takes NULL, and gives it when out of memory. */
const char *mysql_literal(struct weir_arena *arena, const char *text);
/* Fails if the SQL would write, by itself or through a view, trigger or routine, to a MySQL table that has no
 * transactions. */
bool mysql_check_engines(struct database *database, const char *sql, struct weir_error *error);

/* ---- mysql_load.c */

/* Gives the writer's schema and table as SQL values. They may be NULL if its arena has run out. */
bool mysql_name_table(struct database_writer *writer, const char **schema, const char **table,
                      struct weir_error *error);
/* Sets the inserter's store_group, if that stores what single statements would. */
bool mysql_load_in_groups(struct database_writer *writer, struct weir_error *error);

/* ---- sqlite_markers.c */

/* Holds a marker of `sql`, and the cell that it is to be bound as, against the columns that it meets. A
 * parameter's date or time is respelt as they have theirs. */
bool odbc_fit_sqlite_marker(struct database *database, const char *sql, const struct sql_marker *marker,
                            struct cell *cell, struct weir_arena *arena, struct weir_error *error);
/* Dates and times are compared as text, so this fails unless a column has them all in weir's own spelling. */
bool odbc_check_sqlite_spelling(struct database *database, const char *sql_name, const struct database_column *column,
                                struct weir_arena *arena, struct weir_error *error);
/* The driver holds the whole result of a query that has markers, so their values are written out. */
bool odbc_fill_in_sqlite_query(struct database *database, struct sql_statement *query, struct weir_arena *arena,
                               struct weir_error *error);
