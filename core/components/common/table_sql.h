/* A database's tables as SQL, for the components that read or load them. */
#pragma once

#include "io/db/driver.h"
#include "sql/translation.h"

/* NULL if it is not a database that weir has a dialect for. */
const struct sql_dialect *connection_dialect(const struct weir_plan *plan, const char *connection);
/* The database behind the current component, if it may be asked. */
struct database *current_database(struct translation *translation);
/* For a table that could not be looked up. */
const char *table_as_written(struct translation *translation, const char *table);
/* The rows of a table or query, with the checks that they fit their types. */
const struct relation *sql_read_database(struct translation *translation, const struct database_read *read,
                                         const char *role);
/* The user's SQL, with the value of each :parameter written in. `database` may be NULL; otherwise the SQL is a query,
 * and is fitted to it as the engine's would be. */
const char *sql_with_parameters(struct translation *translation, const char *sql, struct database *database);
/* Asks the catalog. The form's $1 is the text. */
struct database_answer ask_about(struct translation *translation, struct database *database, const char *form,
                                 const char *text);
/* `database` may be NULL. */
void refuse_varying_source(struct translation *translation, struct database *database,
                           const struct database_read *read);

static inline struct sql_stored_column stored_column(const struct database_column *column)
{
    return (struct sql_stored_column){column->type,      column->type_name,        column->native,
                                      column->tick_step, column->single_precision, column->prefers_numbers};
}
