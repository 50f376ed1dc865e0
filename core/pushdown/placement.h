/* Which components run in SQL, and the statements by which their rows leave it. */
#pragma once

#include "components/common/table_sql.h"
#include "weir/sql.h"

/* Fills in the parts. False when out of memory. */
bool translate_flow(struct translation *translation);
/* Makes it the current component. */
void translation_focus(struct translation *translation, const struct weir_component *component);
/* Whether the rows of a pushed output are needed by a component in the engine. */
bool output_leaves_sql(const struct translation *translation, const struct weir_component *component, size_t output);

/* A statement that gives an output's rows, in the engine's order. */
const char *sql_output_rows(struct translation *translation, const struct weir_component *component, size_t output);

struct table_load {
    const char *staging; /* sets its rows aside before anything is written; NULL if that is not needed */
    const char *insert;
};

/* How the current destination is loaded. */
struct table_load sql_table_load(struct translation *translation);
/* Whether it may write to the connection that it names. */
bool component_may_write(const struct weir_component *component);
