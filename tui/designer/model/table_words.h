/* The names that SQL on a connection may use. */
#pragma once

#include "designer/model/background.h"
#include "weir/connections.h"

struct table_words {
    struct weir_tables tables;
    struct weir_schema **columns; /* of each table that the SQL names; NULL for the others */
};

/* For work whose `name` is the connection and whose `table` is the SQL so far. */
bool read_table_words(struct background_work *work);
/* Whether the SQL names a table whose columns are not there yet. */
bool lacks_columns(const struct table_words *words, const char *sql);
