/* How SQLite's declared types map to weir's, and back. */
#pragma once

#include "io/db/driver.h"

/* A column's `native`. */
enum affinity { AFFINITY_NONE, AFFINITY_TEXT, AFFINITY_NUMERIC, AFFINITY_INTEGER, AFFINITY_REAL };

/* All but its name. `declared` is borrowed. */
struct database_column sqlite_column_declared_as(const char *declared);
/* Whether it converts what it is compared with. */
bool sqlite_column_has_type(const struct database_column *column);
/* NULL when out of memory. */
bool sqlite_column_for(const struct database *database, struct weir_type type, bool is_key, struct weir_arena *arena,
                       struct database_column *column);
void sqlite_adapt(struct database_column *column, struct weir_type given);
