/* The sessions of a run, which may write, and the ends of their transactions. */
#pragma once

#include "plan/connection.h"

/* Each session starts as a copy of `model`, whose settings need only their plan. */
struct sessions *sessions_create_like(const struct session *model, bool contact_servers);

/* Runs a flow's sql_before or sql_after. */
bool sessions_run_sql(struct sessions *sessions, const struct weir_node *flow, const char *key,
                      struct weir_error *error);
bool sessions_prepare(struct sessions *sessions, struct weir_error *error);
/* The others follow through `earlier`. */
struct session *sessions_latest(const struct sessions *sessions);
void sessions_end_flow(struct sessions *sessions);
