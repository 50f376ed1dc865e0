/* Starting, steering and ending a run. */
#include "run/job_state.h"

#include "base/clock.h"
#include "exec/machine.h"
#include "project/parts.h"

#include <signal.h>
#include <string.h>

static void *run_thread(void *argument)
{
    struct weir_run *run = argument;
    enum weir_outcome outcome = run_project_job(run);
    pthread_mutex_lock(&run->lock);
    run->outcome = outcome;
    pthread_cond_broadcast(&run->has_ended);
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

static bool copy_options(struct weir_run *run, const struct weir_run_options *given)
{
    struct weir_arena *arena = &run->arena;
    struct weir_run_options *options = &run->options;
    *options = *given;
    machine_fill_defaults(run->host, options);
    options->temp_dir = weir_arena_text(arena, options->temp_dir);
    if (run_only_looks(run))
        options->mode = WEIR_INSPECT;
    if (!given->check.job && !given->check.flow_count && !given->preview)
        options->check.job = project_first_job(run->project);
    const char **texts[] = {&options->spark_master, &options->preview, &options->check.job, &options->only_task,
                            &options->from_task};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        *texts[i] = *texts[i] ? weir_arena_text(arena, *texts[i]) : NULL;
    WEIR_EACH (task, given->breakpoints, given->breakpoint_count)
        weir_run_break_at(run, *task, true);
    struct weir_wire_break *breaks = WEIR_ARENA_NEW(arena, struct weir_wire_break, given->wire_break_count);
    for (size_t i = 0; breaks && i < given->wire_break_count; i++)
        breaks[i] = (struct weir_wire_break){weir_arena_text(arena, given->wire_breaks[i].flow),
                                             weir_arena_text(arena, given->wire_breaks[i].output),
                                             weir_arena_text(arena, given->wire_breaks[i].condition)};
    options->wire_breaks = breaks;
    struct weir_parameter *overrides = WEIR_ARENA_NEW(arena, struct weir_parameter, given->check.override_count);
    const char **flows = WEIR_ARENA_NEW(arena, const char *, given->check.flow_count);
    for (size_t i = 0; overrides && i < given->check.override_count; i++)
        overrides[i] = (struct weir_parameter){.name = weir_arena_text(arena, given->check.overrides[i].name),
                                               .value = weir_arena_text(arena, given->check.overrides[i].value)};
    for (size_t i = 0; flows && i < given->check.flow_count; i++)
        flows[i] = weir_arena_text(arena, given->check.flows[i]);
    options->check.overrides = overrides;
    options->check.flows = flows;
    return !arena->exhausted;
}

/* Signals are for the program's own thread. Blocked, a closed pipe or a file-size limit is an error to report. */
bool start_run_thread(pthread_t *thread, void *(*body)(void *), void *argument, struct weir_error *error)
{
    sigset_t blocked, old;
    sigfillset(&blocked);
    for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, 0}; *fault; fault++)
        sigdelset(&blocked, *fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &old);
    int status = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return status == 0 || weir_fail(error, "cannot start a thread: %s", strerror(status));
}

static bool start_thread(struct weir_run *run, struct weir_error *error)
{
    budget_allow_spares(run); /* first, since a cancel from any thread reads the budget */
    return start_run_thread(&run->thread, run_thread, run, error);
}

static void destroy(struct weir_run *run)
{
    tap_clear(&run->tap);
    for (size_t i = 0; i < run->execution_count; i++)
        execution_free(run->executions[i]);
    job_state_free(run->job_state);
    weir_plan_free(run->plan);
    weir_plan_free(run->refusal);
    if (run->project)
        weir_project_free(run->project);
    weir_arena_clear(&run->arena);
    for (size_t i = 0; i < MAX_NOTES; i++)
        weir_free(run->notes[i]);
    weir_free(run->lent_note);
    attempt_close(&run->whole);
    pthread_mutex_destroy(&run->lock);
    pthread_cond_destroy(&run->has_ended);
    weir_free(run);
}

struct weir_run *weir_run_start(const struct weir_project *project, const struct weir_run_options *options,
                                struct weir_error *error)
{
    *error = (struct weir_error){0};
    struct weir_host *host = weir_project_host(project);
    struct weir_run *run = weir_alloc(&host->memory, sizeof *run);
    if (!run)
        return NULL;
    *run = (struct weir_run){.host = host,
                             .arena.memory = &host->memory,
                             .whole.run = run,
                             .breakpoints.arena = &run->arena,
                             .paused = options->start_paused,
                             .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    memory_open_account(&run->memory, &host->memory);
    memory_open_account(&run->buffers, &run->memory);
    attempt_open(&run->whole);
    condition_init(&run->has_ended);
    run->project = project_with_parts(project);
    if (run->project && copy_options(run, options) &&
        (!options->preview || weir_run_tap(run, options->preview, options->preview_rows)) && start_thread(run, error))
        return run;
    destroy(run);
    return NULL;
}

enum weir_outcome weir_run_wait(struct weir_run *run, int milliseconds)
{
    uint64_t deadline = milliseconds < 0 ? INT64_MAX : clock_now() + (uint64_t)milliseconds * 1000000;
    pthread_mutex_lock(&run->lock);
    while (run->outcome == WEIR_RUNNING && milliseconds &&
           condition_wait_until(&run->has_ended, &run->lock, deadline) == 0)
        continue;
    enum weir_outcome outcome = run->outcome;
    pthread_mutex_unlock(&run->lock);
    return outcome;
}

void weir_run_cancel(struct weir_run *run)
{
    pthread_mutex_lock(&run->lock);
    if (run->outcome == WEIR_RUNNING)
        attempt_interrupt_locked(&run->whole, WEIR_CANCELLED, NULL);
    pthread_mutex_unlock(&run->lock);
}

void weir_run_free(struct weir_run *run)
{
    if (!run)
        return;
    weir_run_cancel(run);
    pthread_join(run->thread, NULL);
    destroy(run);
}

const struct weir_error *weir_run_error(const struct weir_run *run)
{
    return &run->whole.error;
}

const char *weir_run_failed_component(const struct weir_run *run)
{
    return run->whole.failed_component[0] ? run->whole.failed_component : NULL;
}

const struct weir_plan *weir_run_refusal(const struct weir_run *run)
{
    return run->refusal;
}

static void wake_workers_and_unlock(struct weir_run *run)
{
    run_wake_all(run);
    pthread_mutex_unlock(&run->lock);
}

void weir_run_pause(struct weir_run *run, bool paused)
{
    pthread_mutex_lock(&run->lock);
    run->paused = paused;
    run->single_steps = 0;
    wake_workers_and_unlock(run);
}

void weir_run_step(struct weir_run *run)
{
    pthread_mutex_lock(&run->lock);
    run->single_steps += run->paused;
    wake_workers_and_unlock(run);
}

void weir_run_break_at(struct weir_run *run, const char *task, bool breaks)
{
    pthread_mutex_lock(&run->lock);
    const char *name = weir_arena_text(&run->arena, task);
    if (name)
        name_table_put(&run->breakpoints, name, breaks ? name : NULL);
    pthread_mutex_unlock(&run->lock);
}

void weir_run_pace(struct weir_run *run, unsigned microseconds)
{
    pthread_mutex_lock(&run->lock);
    run->pace = (uint64_t)microseconds * 1000;
    run->next_work_time = 0;
    wake_workers_and_unlock(run);
}
