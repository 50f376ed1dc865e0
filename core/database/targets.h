/* Binding a write's columns to a table or statement, the same way for a check and for a run. */
#pragma once

#include "database/driver.h"

/* Sets the targets, by name, and holds the write against the table, which exists. */
bool writer_bind_table(struct database_writer *writer, const struct database_shape *shape, struct weir_error *error);
/* Marks the statement and sets its targets, all but their columns. Contacts nothing. */
bool writer_bind_statement(struct database_writer *writer, const struct database_driver *driver,
                           const struct weir_plan *plan, struct weir_error *error);
bool write_has_key(const struct database_write *write, size_t field);
