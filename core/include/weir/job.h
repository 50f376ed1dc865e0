/* The state of a run's job: live while it runs, final afterwards. plan.h describes jobs and tasks. */
#pragma once

#include "weir/run.h"

enum weir_task_state {
    WEIR_TASK_WAITING,
    WEIR_TASK_AT_BREAKPOINT,
    WEIR_TASK_RUNNING,
    WEIR_TASK_SUCCEEDED,
    WEIR_TASK_FAILED,
    WEIR_TASK_SKIPPED,
    WEIR_TASK_CANCELLED
};

/* succeeded */
const char *weir_task_state_name(enum weir_task_state state);

struct weir_task_gauge {
    const char *job, *name, *type;
    enum weir_task_state state; /* in the latest turn of any loop around it */
    uint64_t turn, turn_count;  /* a loop's, from 1; the count is 0 if it is not known */
    /* Over all turns: */
    uint64_t runs, failures, rows_read, rows_written;
    double seconds;
    const char *error; /* why it last failed, or NULL; it may quote a row */
};

struct weir_file_read {
    const char *path, *task;
};

/* It owns all it points to. */
struct weir_job_snapshot {
    const char *job; /* "" for flows that run without one; NULL until the check has passed */
    double seconds;
    struct weir_task_gauge *tasks; /* the job's, as in the plan; then those of the project's jobs that it may run */
    size_t task_count;
    const char *failed_task;          /* where the failure that ended the job began, or NULL */
    struct weir_parameter *variables; /* as they stand, with "***" for a secret */
    size_t variable_count;
    struct weir_file_read *files; /* the first 1,000 that flows read */
    size_t file_count;
    uint64_t files_read; /* all of them */
    struct weir_arena arena;
};

/* NULL when out of memory. */
struct weir_job_snapshot *weir_run_job_snapshot(struct weir_run *run);
void weir_job_snapshot_free(struct weir_job_snapshot *snapshot);

/* Has the run pause each time that a task of its job is about to start, or no longer. weir_run_pause goes on. */
void weir_run_break_at(struct weir_run *run, const char *task, bool breaks);
