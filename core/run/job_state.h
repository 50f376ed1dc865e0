/* The runner's own structures. The run's lock guards a task's gauge and a project's variables. */
#pragma once

#include "exec/runtime.h"
#include "plan/job_plan.h"
#include "plan/request.h"
#include "run/runner.h"
#include "weir/job.h"

/* How a task ended, as the wires from it see it. */
enum ending { NOT_ENDED, PASSED, FAILED, SKIPPED };

/* The failures inside a container, at any depth. */
struct error_count {
    uint64_t count;
    const struct task_state *first;
};

struct task_state {
    struct weir_task_gauge gauge;
    uint64_t began; /* while it runs */
    enum ending ending;
    bool has_entered;               /* it has passed its `when`, which a retry or --resume does not test again */
    bool is_done;                   /* --resume need not run it again */
    bool was_run;                   /* in this turn, and not just taken over from the run that failed */
    bool is_reacting;               /* it waits for a failure that stops the others, or follows one that does */
    char *item;                     /* of a loop's unfinished turn */
    char *failed_task;              /* where its failure began */
    const struct task_state *cause; /* the failure that it follows, or NULL */
    struct error_count errors;      /* in this try */
};

/* One project, while one of its jobs runs. */
struct job_state {
    struct weir_run *run;
    struct units *units;
    const struct weir_project *project;
    struct weir_check_options options;
    const struct weir_plan *plan; /* of the first check */
    const struct job_plan *job;
    struct weir_arena arena;
    struct weir_parameter *variables;    /* each owns its value */
    struct weir_parameter *undone;       /* where a value is not NULL: the one before work that was undone */
    bool *is_set;                        /* by this run or its caller, and not by the file */
    struct task_state *tasks;            /* of all its jobs: see first_task */
    const struct weir_component *target; /* of only_task, or of from_task until it is reached */
    atomic_bool has_written;
    uint64_t began, ended;
    char *failed_task;
    struct weir_file_read *files;
    size_t file_count;
    uint64_t files_read;
    struct row_set *row_sets;
    pthread_mutex_t rows_lock;
};

struct job_run {
    struct job_state *state;
    const struct job_plan *job;
    unsigned depth;
};

/* An attempt, with what only the runner needs. A task has one for each try, and more inside for a turn or a unit. */
struct step {
    struct attempt attempt; /* first, so that an attempt leads back here */
    struct task_state *state;
    const struct task_state *cause;
    struct weir_plan *own_plan;
    struct execution *execution; /* of a flow, until it is committed */
    struct change *changes;
    const char *failed_task; /* a task inside it */
    bool owns_unit, is_in_transaction;
    bool resumes;    /* the tasks inside it are as the failed run left them */
    bool will_retry; /* if it fails */
};

static inline struct step *step_of(struct attempt *attempt)
{
    return (struct step *)attempt;
}

static inline struct task_state *state_of(const struct job_run *job, const struct weir_component *task)
{
    return &job->state->tasks[job->job->first_task + task->index];
}

/* Flows that run without a job fail, and are told of, as flows. */
static inline bool is_real_job(const struct job_run *job)
{
    return job->job->flow.name[0];
}

/* ---- run.c */

bool start_run_thread(pthread_t *thread, void *(*body)(void *), void *argument, struct weir_error *error);

/* ---- step.c */

enum step_unit { NO_UNIT, TRANSACTION, PLAIN_UNIT, DATA_UNIT };

/* Starts as the same task as `outer`. */
void step_open(struct step *step, struct step *outer);
/* Runs `body` in a unit of that kind, and commits it. On failure the step is stopped. */
bool step_run(struct step *step, enum step_unit unit, attempt_body *body, void *context);
void step_close(struct step *step);
/* All three, inside a step that fails with it. */
bool step_run_inside(struct step *outer, enum step_unit unit, attempt_body *body, void *context);
/* Stops a step for the reason that one inside it stopped. Returns false. */
bool step_fail_with(struct step *outer, const struct step *inner);

/* For a layer below, which knows an attempt only as a context. */
void add_remark(void *attempt, const char *text);

/* ---- task.c */

/* From its breakpoint to its last retry. It fills in the task's state, and leaves `step` closed. */
void run_task(struct step *step, struct step *container, const struct weir_component *task, bool resumes);

/* ---- container.c */

/* Runs the tasks of attempt->job in a step of their own. */
bool run_job_tasks(struct step *outer, struct job_run *job);

/* ---- job.c */

/* The body of the run's thread. */
enum weir_outcome run_project_job(struct weir_run *run);
void job_state_free(struct job_state *state);

/* ---- flow.c */

/* NULL if the attempt must stop. */
struct weir_plan *check_for_run(struct attempt *attempt, const struct weir_project *project,
                                struct check_request *request);

/* ---- variables.c */

bool variables_create(struct job_state *state);
void variables_free(struct job_state *state);
/* A plan with no flows, that has them as they stand. NULL when out of memory. */
struct weir_plan *variables_plan(struct job_state *state, const struct weir_run_facts *facts);
/* As the first check has it; NULL unless a task may set it. */
const struct weir_parameter *variable_declared(const struct job_state *state, const char *name);
/* Takes the value, pattern and secrecy of `value`. In a step that is in a unit, the change is part of that. */
bool variable_set(struct job_state *state, struct step *step, const struct weir_parameter *value,
                  struct weir_error *error);
/* When a step's unit has ended. */
void variables_end_unit(struct step *step, bool is_committed);
/* Before a retry: takes back what the task set in work that was undone. */
void variables_take_back(struct job_state *state, const struct task_plan *task);

/* ---- resume.c */

/* NULL when out of memory. */
const char *resume_path(const struct weir_project *project, const struct weir_check_options *options,
                        struct weir_arena *arena);
/* Takes over the tasks and variables of the run that failed. `*found` is false if there is none. */
bool resume_load(struct job_state *state, bool *found, struct weir_error *error);
/* Says that the job is under way, so that where it stops is not yet known. */
void resume_mark_start(struct job_state *state);
bool resume_save(struct job_state *state, bool succeeded, struct weir_error *error);

/* ---- job_snapshot.c */

/* Adds a flow's rows and files to those of its task. */
void count_flow(struct step *step);

/* After a commit that was cut short nothing more may run, and no other reason may hide it. */
void attempt_stop_run(struct attempt *attempt, const struct weir_error *error);

/* ---- rescue.c */

bool component_keeps_on_failure(const struct weir_component *component);
/* Runs the flow, and gives its unit the rows of such destinations. */
void run_with_rescue(struct attempt *attempt, struct execution *execution);
