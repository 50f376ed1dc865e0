/* Flows as SQL: which parts a database can run, and scripts for its own shell. docs/pushdown.md describes the rules. */
#pragma once

#include "weir/plan.h"

/* The dialects, as in sqlite|postgres|spark. */
extern const char weir_sql_dialect_names[];
bool weir_sql_has_dialect(const char *name);

/* Where a component runs under pushdown. */
struct weir_place {
    const char *connection; /* the database that does its work, or NULL for the engine */
    const char *reason;     /* why it stays in the engine; NULL where that goes without saying, as for a file */
};

/* One for each component of the flow, in the arena; NULL when out of memory. It contacts no database, and accepts a
 * flow with problems. A run can still keep a part in the engine, for what it finds in the data; it then says so. */
struct weir_place *weir_pushdown_places(struct weir_arena *arena, const struct weir_plan *plan,
                                        const struct weir_flow *flow);
/* Whether the flow itself says `pushdown: true`. */
bool weir_flow_wants_pushdown(const struct weir_flow *flow);

/* The dialect that suits a flow: that of the first database it reads, and otherwise Spark's. */
const char *weir_flow_dialect(const struct weir_plan *plan, const struct weir_flow *flow);
/* Appends a script for sqlite3, psql or spark-sql. The flow has no problems. Its databases are asked for their
 * columns where they can be reached. `*is_whole` tells whether all of the flow is in the script; comments name what is
 * not, and why. Fails if none of it is. */
bool weir_sql_script(struct weir_host *host, const struct weir_plan *plan, const struct weir_flow *flow,
                     const char *dialect, struct weir_text *script, bool *is_whole, struct weir_error *error);
