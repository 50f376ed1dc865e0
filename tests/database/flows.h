/* Short ways to write flows on one connection, named db. */
#pragma once

#include "support/folder.h"

/* `connection` is its settings, and `flow` the keys of the only flow, both in YAML's one-line style without braces.
 * The project has the parameters `who`, which is o'neil\ with its backslash, and `code`, which is 007; and the typed
 * ones `nine`, `price` (2.50) and `day` (2026-01-31). */
const char *project_on(struct fixture *fixture, const char *connection, const char *flow);
/* Runs it, and fails the test unless it succeeds; gives out.csv, or "" if there is none. */
const char *succeeds_on(struct fixture *fixture, const char *connection, const char *flow);
/* Runs it, and fails the test if it succeeds; gives the messages. */
const char *fails_on(struct fixture *fixture, const char *connection, const char *flow);
/* Starts it, and leaves it running. */
struct weir_run *start_on(struct fixture *fixture, const char *connection, const char *flow);
/* Waits for the end, and frees the run. Gives its error, or "". */
const char *finish_as(struct fixture *fixture, struct weir_run *run, enum weir_outcome outcome);
/* Checked without contacting a server. */
struct weir_plan *plan_on(struct fixture *fixture, const char *connection, const char *flow);

/* A source named a, of the table or query given, and a destination that writes it to out.csv. */
#define EXPORT(source)                                                                                                 \
    "components: {a: {type: db_source, connection: db, " source                                                        \
    "}, out: {type: csv_destination, input: a, path: out.csv}}"
/* A source of in.csv, with these column types, and a destination named load with these settings. */
#define IMPORT(columns, destination)                                                                                   \
    "components: {a: {type: csv_source, path: in.csv, columns: {" columns "}}, "                                       \
    "load: {type: db_destination, input: a, connection: db, " destination "}}"
/* The same with on_error: redirect. The refused rows' `id` goes to out.csv. */
#define IMPORT_REDIRECTING(columns, destination)                                                                       \
    "components: {a: {type: csv_source, path: in.csv, columns: {id: int, " columns "}}, "                              \
    "load: {type: db_destination, input: a, connection: db, on_error: redirect, " destination "}, "                    \
    "ids: {type: select, input: load.error, columns: [id]}, out: {type: csv_destination, input: ids, path: out.csv}}"
