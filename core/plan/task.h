/* A task type is one file, core/run/tasks/NAME.c, that defines `const struct task_def NAME_task`. The build lists that
 * folder. run/runner.h has what a running task may call. */
#pragma once

#include "plan/component.h"

struct attempt;

struct task_def {
    struct weir_component_type type; /* with .group = WEIR_TASK and .outputs = weir_task_outputs */
    /* Optional. Called once the properties fit their table, which sees to their ${names}, conditions and variables.
     * Variables may still be pending. Sets check->component->detail; a task has no config and no inputs to read. */
    bool (*check)(struct check *check);
    /* Optional. Outside a run, gives the variables that it sets a likely value, through check_sample_variable.
     * Its properties may not fit their table. */
    void (*sample)(struct check *check);
    /* Reads attempt->settings. The runner sees to wires, retries, the timeout and the unit of commit. */
    bool (*run)(struct attempt *attempt, struct weir_error *error);

    bool uses_data;          /* it reads or writes files or databases, so it gets attempt->sessions */
    bool cannot_be_undone;   /* a dry run leaves it out, and says so */
    bool reads_any_variable; /* beside those that its properties mention */
};

#define TASK_TYPE(...)                                                                                                 \
    {                                                                                                                  \
        .group = WEIR_TASK, .outputs = weir_task_outputs, __VA_ARGS__                                                  \
    }

/* Made by the build; NULL-terminated. */
extern const struct task_def *const all_tasks[];

static inline const struct task_def *task_def_of(const struct weir_component *task)
{
    return (const struct task_def *)task->type;
}

/* For `sample`. The second takes the values of a property of {variable: expression}. */
void check_sample_variable(struct check *check, const char *name, const char *value, bool is_literal);
void check_sample_assignments(struct check *check, const char *key);

/* For a task with `job`, `project` and `with`. */
bool check_job_call(struct check *check);

/* For containers. */
extern const struct weir_property transaction_property, parallel_property, max_errors_property;
