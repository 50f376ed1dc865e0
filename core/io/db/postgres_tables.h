/* What PostgreSQL's catalog tells about loading a table. It needs only driver->ask, so it serves ODBC too. */
#pragma once

#include "io/db/driver.h"

/* Each connection of a run holds this lock, with database->run_id, so that the others can tell it is theirs. */
#define POSTGRES_RUN_CLASS "2003134834"
#define POSTGRES_LOCK_RUN_ID "SELECT pg_advisory_lock_shared(" POSTGRES_RUN_CLASS ", %u)"

/* A query of weir's own, where each $1 is a table, given by its name as SQL has it. */
bool postgres_ask_about(struct database *database, const char *sql, const char *sql_name, struct weir_arena *arena,
                        struct database_answer *answer, struct weir_error *error);
/* Fails if the server would cut the table's name short. */
bool postgres_check_name(const char *table, struct weir_arena *arena, struct weir_error *error);

struct postgres_table_traits {
    bool needs_insert;  /* COPY would refuse it, or pass its rules by */
    bool may_skip;      /* a trigger or rule can drop a row */
    bool has_heirs;     /* other tables inherit from it, to which a trigger or rule may hand a row */
    bool is_own_parent; /* a foreign key lets a row refer to a later one of the same statement */
    bool may_use_clock; /* it has triggers, or defaults that are no plain constants */
};

bool postgres_find_traits(struct database *database, const char *sql_name, struct weir_arena *arena,
                          struct postgres_table_traits *traits, struct weir_error *error);
/* How many rows the transaction has so far tried to insert into the table and its heirs. */
bool postgres_count_inserts(struct database_writer *writer, uint64_t *count, struct weir_error *error);
/* Fails if deleting the table's rows would reach a table that the flow does not replace. */
bool postgres_check_replace(struct database_writer *writer, struct weir_error *error);
/* Appends the statements that move sequences past the values in the writer's columns. No rollback undoes them, so run
 * them just before the commit. With no `sql`, it only checks that the role can read what that takes. */
bool postgres_plan_sequences(struct database_writer *writer, struct weir_text *sql, struct weir_error *error);

/* ---- postgres_losses.c */

/* For a column whose values weir has as text, and which might round or cut one. */
struct postgres_loss {
    const char *type;
    const char *condition; /* on that text, under the column's name: the column would hold it unchanged */
};

/* One for each target, all zero where nothing can be lost. NULL on failure. */
const struct postgres_loss *postgres_find_losses(struct database_writer *writer, struct weir_error *error);
/* For an upsert: marks the identity columns that are GENERATED ALWAYS. */
bool postgres_find_fixed_targets(struct database_writer *writer, struct weir_error *error);
