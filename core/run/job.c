/* Runs a project's job. A project without one has a job of its flows in order. The whole job is checked first, and each
 * flow again just before it runs, since an earlier task may have made its sources. */
#include "project/parts.h"
#include "run/job_state.h"

#include "base/file.h"
#include "exec/unit.h"
#include "plan/kept.h"
#include "pushdown/offload.h"
#include "run/row_sets.h"

void job_state_free(struct job_state *state)
{
    if (!state)
        return;
    WEIR_EACH (task, state->tasks, state->tasks ? plan_task_count(state->plan) : 0) {
        weir_free(task->item);
        weir_free(task->failed_task);
        weir_free((char *)task->gauge.error);
    }
    variables_free(state);
    weir_arena_clear(&state->arena);
    weir_free(state);
}

/* Given its run, units, project, options and plan. */
static struct job_state *job_state_create(struct job_state given)
{
    struct weir_memory *memory = &given.run->host->memory;
    struct job_state *state = weir_alloc(memory, sizeof *state);
    if (!state)
        return NULL;
    *state = given;
    state->arena.memory = memory;
    state->rows_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    state->job = plan_job(state->plan, state->options.job ? state->options.job : "");
    state->tasks = WEIR_ARENA_NEW(&state->arena, struct task_state, plan_task_count(state->plan));
    WEIR_EACH (job, state->plan->jobs, state->tasks ? state->plan->job_count : 0) {
        struct task_state *tasks = state->tasks + plan_job(state->plan, job->name)->first_task;
        WEIR_EACH (task, job->components, job->component_count)
            tasks[task->index].gauge =
                (struct weir_task_gauge){.job = job->name, .name = task->name, .type = task->type->name};
    }
    if (variables_create(state))
        return state;
    job_state_free(state);
    return NULL;
}

/* Runs the state's job, from where it failed if the step resumes, and records where it fails now. */
static bool run_resumable(struct step *step, struct job_state *state, unsigned depth)
{
    struct attempt *attempt = &step->attempt;
    const struct weir_run_options *options = &attempt->run->options;
    struct job_run job = {state, state->job, depth};
    struct weir_error error = {0};
    bool was_to_resume = step->resumes;
    if (step->resumes && !resume_load(state, &step->resumes, &error))
        return attempt_stop(attempt, depth ? WEIR_FAILED : WEIR_REFUSED, NULL, &error);
    if (was_to_resume && !step->resumes && !depth)
        attempt_note(attempt, WEIR_NOTE_REMARK,
                     "no failed run has left work done, so this one starts at the beginning");
    bool records = is_real_job(&job) && options->mode == WEIR_COMMIT && !step->is_in_transaction &&
                   !options->only_task && !options->from_task;
    if (records && !depth)
        resume_mark_start(state);
    bool succeeded = run_job_tasks(step, &job);
    row_sets_free(state->row_sets);
    pthread_mutex_lock(&attempt->run->lock);
    records &= attempt->run->whole.stop_reason != WEIR_PARTIAL;
    pthread_mutex_unlock(&attempt->run->lock);
    if (records && !resume_save(state, succeeded, &error))
        attempt_note(attempt, WEIR_NOTE_REMARK, "--resume will not know where this run stopped: %s",
                     weir_error_text(&error));
    return succeeded;
}

/* ---- A job that a task runs */

static bool run_own_job(struct step *step, const char *name, const struct weir_parameter *values, size_t count,
                        struct weir_error *error)
{
    struct attempt *attempt = &step->attempt;
    struct job_state *state = attempt->job->state;
    struct job_run job = {state, plan_job(state->plan, name), attempt->job->depth + 1};
    bool succeeded = true;
    for (size_t i = 0; i < count && succeeded; i++)
        succeeded = variable_set(state, NULL, &values[i], error);
    succeeded = succeeded && run_job_tasks(step, &job);
    WEIR_EACH (value, values, count)
        succeeded &= variable_set(state, NULL, plan_parameter(attempt->settings.plan, value->name), error);
    return succeeded;
}

static bool check_other_job(struct attempt *attempt, void *context, struct weir_error *error)
{
    (void)error;
    struct job_state *given = context;
    given->plan = check_for_run(attempt, given->project,
                                &(struct check_request){.options = given->options,
                                                        .facts.started = attempt->settings.plan->facts.started,
                                                        .is_in_transaction = step_of(attempt)->is_in_transaction});
    return given->plan != NULL;
}

bool attempt_run_job(struct attempt *attempt, const char *path, const char *job, const struct weir_parameter *values,
                     size_t value_count, struct weir_error *error)
{
    struct step *step = step_of(attempt);
    if (attempt->job->depth + 1 >= WEIR_MAX_NESTING)
        return weir_fail(error, "jobs may run each other %d deep; look for a circle", WEIR_MAX_NESTING);
    if (!path)
        return run_own_job(step, job, values, value_count, error);
    struct weir_project *written = weir_project_load(attempt->run->host, path, error);
    struct weir_project *project = written ? project_with_parts(written) : NULL;
    weir_project_free(written);
    if (!project)
        return false;
    struct job_state given = {.run = attempt->run, .units = attempt->job->state->units, .project = project};
    given.options = attempt->job->state->options;
    given.options.job = job ? job : project_first_job(project);
    given.options.overrides = values;
    given.options.override_count = value_count;
    struct job_state *state = attempt_use_data(attempt, check_other_job, &given) ? job_state_create(given) : NULL;
    bool succeeded = state && run_resumable(step, state, attempt->job->depth + 1);
    if (state && state->has_written)
        attempt->job->state->has_written = true;
    /* Its tasks' names go with it. */
    if (state && step->failed_task) {
        weir_free(step->state->failed_task);
        step->state->failed_task =
            state->options.job ? weir_copy_text(&attempt->run->host->memory, step->failed_task) : NULL;
        step->failed_task = step->state->failed_task;
    }
    job_state_free(state);
    weir_plan_free((struct weir_plan *)given.plan);
    weir_project_free(project);
    return succeeded;
}

/* ---- The run's own job */

static bool find_target(struct job_state *state, struct weir_error *error)
{
    const struct weir_run_options *options = &state->run->options;
    const char *name = options->only_task ? options->only_task : options->from_task;
    if (options->resumes && (name || !state->job->flow.name[0]))
        return weir_fail(error, "only a whole job can be resumed");
    return !name || (state->target = weir_flow_component(&state->job->flow, name)) ||
           weir_fail(error, "there is no task named %s", name);
}

static bool admit(struct weir_run *run, struct weir_error *error)
{
    return budget_admit_run(run, error) &&
           (!run->options.spark_master || offload_admits(&run->memory, run->plan, error));
}

static bool check_and_run(struct step *step)
{
    struct attempt *attempt = &step->attempt;
    struct weir_run *run = attempt->run;
    struct weir_error error = {0};
    run->plan = check_for_run(attempt, run->project,
                              &(struct check_request){.options = run->options.check,
                                                      .max_bytes = memory_reservable(&run->memory),
                                                      .takes_samples = run->options.mode == WEIR_INSPECT});
    if (!run->plan)
        return false;
    struct job_state *state = job_state_create((struct job_state){
        .run = run, .units = run->units, .project = run->project, .options = run->options.check, .plan = run->plan});
    if (!state || !admit(run, &error) || !find_target(state, &error)) {
        job_state_free(state);
        return attempt_stop(attempt, error.message[0] ? WEIR_REFUSED : WEIR_FAILED, NULL, &error);
    }
    pthread_mutex_lock(&run->lock);
    run->job_state = state;
    state->began = run_clock(run);
    pthread_mutex_unlock(&run->lock);
    bool succeeded = run_resumable(step, state, 0);
    pthread_mutex_lock(&run->lock);
    state->ended = run_clock(run);
    state->failed_task = (char *)step->failed_task;
    pthread_mutex_unlock(&run->lock);
    return succeeded;
}

static bool lock_job(struct weir_run *run, int *lock, struct weir_arena *arena, struct weir_error *error)
{
    const char *job = run->options.check.job;
    const char *path =
        job && run->options.mode == WEIR_COMMIT ? resume_path(run->project, &run->options.check, arena) : NULL;
    return !arena->exhausted && (!path || path_lock(path, lock) ||
                                 weir_fail(error, "the job %s is already running; wait for it to end", job));
}

/* Commits that were cut short are put right before the check looks at any file. */
static bool recover(struct attempt *attempt, struct weir_plan **settings)
{
    struct weir_run *run = attempt->run;
    struct weir_error error = {0};
    *settings = plan_check(run->project, &(struct check_request){.options = run->options.check, .without_flows = true});
    struct session model = {.settings.plan = *settings,
                            .host = run->host,
                            .memory = &run->memory,
                            .mode = run->options.mode,
                            .temp_dir = run->options.temp_dir,
                            .stopping = &attempt->stopping};
    run->units = *settings ? units_create(&model, add_remark, attempt) : NULL;
    enum weir_outcome outcome = run->units ? units_recover(run->units, run->options.recovery, &error) : WEIR_FAILED;
    return outcome == WEIR_SUCCEEDED || attempt_stop(attempt, outcome, NULL, &error);
}

static void keep_records(struct weir_run *run)
{
    size_t count = 0;
    const struct commit_record *records = run->units ? units_records(run->units, &count) : NULL;
    pthread_mutex_lock(&run->lock);
    run->commits = WEIR_ARENA_NEW(&run->arena, struct commit_record, count);
    WEIR_EACH (record, records, run->commits ? count : 0)
        run->commits[run->commit_count++] =
            (struct commit_record){record->kind, weir_format(&run->arena, "%s", record->name), record->state};
    pthread_mutex_unlock(&run->lock);
}

enum weir_outcome run_project_job(struct weir_run *run)
{
    struct step step = {.attempt = {.run = run, .parent = &run->whole, .place = run->options.check.job},
                        .resumes = run->options.resumes};
    struct attempt *attempt = &step.attempt;
    struct weir_plan *settings = NULL;
    struct weir_error error = {0};
    int lock = -1;
    attempt_open(attempt);
    bool succeeded = (lock_job(run, &lock, &attempt->arena, &error) ||
                      attempt_stop(attempt, error.message[0] ? WEIR_REFUSED : WEIR_FAILED, NULL, &error)) &&
                     recover(attempt, &settings) && check_and_run(&step);
    if (!succeeded && !attempt_stop(&run->whole, attempt->stop_reason, NULL, &attempt->error))
        memcpy(run->whole.failed_component, attempt->failed_component, sizeof attempt->failed_component);
    enum weir_outcome outcome = succeeded ? WEIR_SUCCEEDED : run->whole.stop_reason;
    if (outcome == WEIR_PARTIAL)
        keep_records(run);
    units_free(run->units);
    weir_plan_free(settings);
    if (lock >= 0)
        path_unlock(lock);
    attempt_close(attempt);
    return outcome;
}
