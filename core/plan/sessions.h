/* The sessions of a run, which may write, from one task to the next. */
#pragma once

#include "plan/connection.h"

/* Each session starts as a copy of `model`, whose settings need only their plan. */
struct sessions *sessions_create_like(const struct session *model, bool contact_servers);
/* For one outermost unit of commit. It has databases of its own, and the run's other sessions. */
struct sessions *sessions_create_for_unit(struct sessions *of_run);

/* Runs a flow's sql_before or sql_after. */
bool sessions_run_sql(struct sessions *sessions, const struct weir_node *flow, const char *key,
                      struct weir_error *error);
/* The others follow through `earlier`. */
struct session *sessions_latest(const struct sessions *sessions);

/* Both must last until the task ends. */
void sessions_begin_task(struct sessions *sessions, const struct weir_plan *plan, const atomic_bool *stopping);
/* Closes those that have not written. What the others have belongs to the unit at this depth. */
bool sessions_end_task(struct sessions *sessions, unsigned depth);
/* For the unit at this depth. To undo it also closes the sessions that began writing in it. */
bool sessions_savepoint(struct sessions *sessions, enum savepoint_action action, unsigned depth,
                        struct weir_error *error);
bool sessions_prepare(struct sessions *sessions, struct weir_error *error);
