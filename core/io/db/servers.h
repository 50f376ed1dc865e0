/* What the drivers for servers share. */
#pragma once

#include "data/sql_text/sql_tokens.h"
#include "data/values/type_def.h"
#include "io/db/driver.h"

/* An error whose SQLSTATE misleads, by the server's own number. A list of them ends with the number 0. */
struct server_error {
    int number;
    enum { ABOUT_ROW, ABOUT_STATEMENT, ABOUT_NULL } subject;
};

extern const struct weir_property lock_timeout_property;

/* Puts the consequence before the cause. Returns false. */
bool fail_connection_lost(const struct database *database, struct weir_error *error);
/* For a statement that has this word in it. Returns false. */
bool fail_not_undoable(const struct database *database, struct token word, struct weir_error *error);
/* Each of `words` has a space on both sides. */
bool is_among(const char *word, const char *words);
/* Puts a server's message on one line. */
void error_flatten(struct weir_error *error);
/* The name of a table on a server, with each of its parts quoted. NULL on failure. */
const char *database_quote_table(const struct database *database, const char *table, struct weir_arena *arena,
                                 struct weir_error *error);
/* Adds a table's name as a `table` property takes it. `schema` may be "". */
bool answer_add_table(struct database_answer *names, struct weir_arena *arena, const char *schema, const char *table);
/* Whether a reader can use the connection that the flow's transaction is on, which runs one statement at a time. */
bool reader_can_share_connection(const struct database_reader *reader);

/* PostgreSQL's SQL, which ODBC can lead to as well. */
void postgres_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key);
