/* The history's SQLite file. */
#pragma once

#include "weir/error.h"
#include "weir/memory.h"

#include <sqlite3.h>

/* The columns of a run's summary, in the order that they are written and read. */
#define SUMMARY_COLUMNS                                                                                                \
    "project, flow, started, scheduler, mode, outcome, failed_component, seconds, rows_read, peak_bytes, budget, "     \
    "spilled_bytes, error, environment"

/* By their enums, and NULL-terminated. */
extern const char *const scheduler_words[], *const mode_words[], *const outcome_words[];

/* Opens it, and starts a transaction. To read, `*database` is NULL if there is no history yet. To write, a missing
 * history is made, and so is a new one in place of a damaged one. Close it with sqlite3_close. */
bool history_open(struct weir_memory *memory, bool to_write, sqlite3 **database, struct weir_error *error);
/* Fails with SQLite's last message. */
bool history_fail(sqlite3 *database, struct weir_error *error);
