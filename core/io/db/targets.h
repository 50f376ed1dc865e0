/* Binding a write's columns to a table or statement, the same way for a check and for a run. */
#pragma once

#include "data/values/type_def.h"
#include "io/db/driver.h"

/* Sets the targets, by name, and holds the write against the table, which exists. */
bool writer_bind_table(struct database_writer *writer, const struct database_shape *shape, struct weir_error *error);
/* Marks the statement and sets its targets, all but their columns. Contacts nothing. */
bool writer_bind_statement(struct database_writer *writer, const struct database_driver *driver,
                           const struct weir_plan *plan, struct weir_error *error);
bool write_has_key(const struct database_write *write, size_t field);

/* ---- new_table.c */

/* For a table that is missing: fails if its name looks like a slip for that of another. */
bool writer_check_new_name(struct database_writer *writer, struct weir_error *error);
bool writer_create_table(struct database_writer *writer, const char *sql_name, struct weir_error *error);
