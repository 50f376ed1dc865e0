/* Binding a :name for SQLite, which compares a number with text and finds nothing where a server would convert or
 * refuse. A value is bound as what it meets, and is refused where that cannot be told; see sql_places.c. */
#pragma once

#include "io/db/sqlite/types.h"

/* For a marker that has its parameter. Text is borrowed. */
bool sqlite_parameter_cell(const struct sql_marker *marker, struct cell *cell, struct weir_error *error);
/* For a command: gives the parameters their cells, and holds the columns against their places. */
bool sqlite_fit_command(struct database_writer *writer, struct weir_error *error);

/* Whether it is bound as a number. */
bool sqlite_marker_is_number(const struct sql_marker *marker);
/* Whether it is a parameter that holds a date or time, and may be compared. */
bool sqlite_marker_is_datetime(const struct sql_marker *marker);
/* Whether what the marker means may rest on the types of its columns. */
bool sqlite_marker_needs_columns(const struct sql_marker *marker);
/* Holds the marker against one of them, which is NULL if no table has it. */
bool sqlite_marker_suits(const struct sql_marker *marker, const struct database_column *column,
                         struct weir_error *error);
