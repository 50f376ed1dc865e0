/* weir's own SQL: writing it, running it and keeping its answer. */
#pragma once

#include "io/db/sessions.h"

/* The rows of a small query, as text; NULL is "". */
struct database_answer {
    const char **cells; /* row after row */
    size_t count;
};

/* For SQL that gives no rows. A NULL `sql` is a failed allocation. */
bool database_run(struct database *database, const char *sql, struct weir_error *error);
/* The same, and frees the SQL. */
bool database_run_text(struct database *database, struct weir_text *sql, struct weir_error *error);
/* Formats a query and runs it. It fails if the arena has run out, so arguments that were made there may be NULL. */
bool database_query(struct database *database, struct weir_arena *arena, struct database_answer *answer,
                    struct weir_error *error, const char *format, ...) WEIR_PRINTF(5, 6);
/* A string in standard SQL. Takes NULL, and gives it when out of memory. */
const char *quote_string(struct weir_arena *arena, const char *text);
/* Appends "c0, c1, c2", for the prefix "c". */
void sql_add_numbered(struct weir_text *sql, const char *prefix, size_t count);
/* NULL when out of memory. */
const char *database_quote(const struct database *database, struct weir_arena *arena, const char *name);
bool answer_add(struct database_answer *answer, struct weir_arena *arena, const char *text);
