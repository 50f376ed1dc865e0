/* What a running task may call. A function that returns false has filled in `error`, or stopped the attempt. */
#pragma once

#include "exec/attempt.h"
#include "plan/task.h"

/* Sets a variable, for the tasks that follow. `value` is NULL, or text that must be of the variable's type. */
bool attempt_set(struct attempt *attempt, const char *name, const char *value, struct weir_error *error);
/* The same for what a program or a script gave, which is a secret if it repeats one. */
bool attempt_set_output(struct attempt *attempt, const char *name, const char *value, struct weir_error *error);
/* The same for each entry of a setting of {variable: expression}, in order. */
bool attempt_assign_all(struct attempt *attempt, const char *key, struct weir_error *error);
/* Has attempt->settings see the variables as they now stand. Not for a task that uses_data. */
bool attempt_refresh(struct attempt *attempt);
/* Evaluates a condition among the task's settings. NULL is not true, and an absent one is. */
bool attempt_test(struct attempt *attempt, const char *key, bool *holds, struct weir_error *error);

/* For a task that has a message. The second gives it filled in, or NULL. */
extern const struct weir_property message_property;
bool check_message(struct check *check);
const char *attempt_message(struct attempt *attempt, struct weir_error *error);

/* ---- Flows */

/* Which rows of a flow a task wants. */
struct wanted_rows {
    const char *output; /* see flow_find_rows */
    bool (*begin)(void *context, const struct weir_schema *schema, struct weir_error *error);
    bool (*take)(void *context, const struct batch *batch, struct weir_error *error);
    void *context;
};

/* Checks and runs one of the project's flows, or a map like theirs with no name, in an attempt that has sessions.
 * `rows` may be NULL. */
bool attempt_run_flow(struct attempt *attempt, const struct weir_node *flow, const struct wanted_rows *rows);

/* ---- Containers. They have no unit of commit but that of a transaction around them. */

typedef bool attempt_body(struct attempt *attempt, void *context, struct weir_error *error);

/* Runs `body` as a task that uses_data would run. */
bool attempt_use_data(struct attempt *attempt, attempt_body *body, void *context);

struct turn {
    uint64_t number, count;              /* from 1; the count may be 0 */
    const char *item;                    /* what a later run knows it by */
    const struct weir_parameter *values; /* variables to set for it, as names that are never patterns */
    size_t value_count;
    bool is_half_done; /* some of its tasks are done, and its variables are set */
    bool is_last;      /* afterwards: the run wants no more turns */
};

/* The turn at which the loop failed, if this try is to go on from there. Otherwise its number is 0. */
struct turn attempt_failed_turn(struct attempt *attempt);
/* attempt_assign_all, in a unit of its own. */
bool attempt_assign_between_turns(struct attempt *attempt, const char *key);
/* Runs the tasks that it holds, once. `turn` is NULL unless it is a loop. */
bool attempt_run_tasks(struct attempt *attempt, struct turn *turn);
/* Runs a job of this project, or of the one at `path`, where NULL is its first. `values` last for that long. */
bool attempt_run_job(struct attempt *attempt, const char *path, const char *job, const struct weir_parameter *values,
                     size_t value_count, struct weir_error *error);
