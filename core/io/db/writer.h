/* A writer, as its driver sees it. */
#pragma once

#include "data/values/type_def.h"
#include "io/db/shape.h"

/* One cell of the rows that a writer stores. */
struct database_target {
    struct database_column column;
    size_t field; /* its place in write->schema, unless it is a parameter: */
    const struct weir_parameter *parameter;
    struct cell constant; /* the parameter's value */
    bool is_key;
    bool is_fixed; /* it cannot be updated, so VALUE_TARGETS leaves it out */
};

struct database_writer {
    struct database *database;
    struct flow_operator *op;
    const struct database_write *write;
    struct weir_arena arena;
    const char *sql_name; /* of the table */
    bool made_table;
    const char *insert_options;     /* NULL, or what comes before an INSERT's VALUES */
    struct sql_statement statement; /* or else this, with a target for each marker */
    struct database_target *targets;
    size_t target_count;
    void *inserter; /* driver->inserter_size zeroed bytes */
    atomic_uint_fast64_t refused_rows;
    struct database_writer *next;
};

enum store_result {
    ROWS_STORED,
    ROWS_REFUSED, /* for what a row holds. None was stored, and unless on_error is fail the transaction goes on. */
    ROWS_FAILED
};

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

/* Whether an upsert has anything to set in a row that it finds. */
static inline bool writer_has_values(const struct database_writer *writer)
{
    WEIR_EACH (target, writer->targets, writer_first_key(writer))
        if (!target->is_fixed)
            return true;
    return false;
}

/* Only in T-SQL may it be several. Returns false. */
bool fail_not_one_command(struct weir_error *error);
/* For a row that the table took without an error, and did not store. Returns false. */
bool fail_row_skipped(struct weir_error *error);
/* After a replace's DELETE, on a table with triggers or rules. */
bool writer_check_emptied(struct database_writer *writer, struct weir_error *error);
/* Whether one of the flow's writers replaces the table. */
bool database_replaces(const struct database *database, const char *table);
#define CASCADE_OBSTACLE "deleting the table's rows would change another table"
bool fail_replace_cascades(const char *table, const char *child, struct weir_error *error);

/* ---- Binding a write's columns, the same way for a check and for a run */

/* Sets the targets, by name, and holds the write against the table, which exists. */
bool writer_bind_table(struct database_writer *writer, const struct database_shape *shape, struct weir_error *error);
/* Marks the statement and sets its targets, all but their columns. Contacts nothing. */
bool writer_bind_statement(struct database_writer *writer, const struct database_driver *driver,
                           const struct weir_plan *plan, struct weir_error *error);
bool write_has_key(const struct database_write *write, size_t field);

/* ---- new_table.c */

/* For a table that is missing: fails if its name looks like a typo for that of another. */
bool writer_check_new_name(struct database_writer *writer, struct weir_error *error);
bool writer_create_table(struct database_writer *writer, const char *sql_name, struct weir_error *error);
