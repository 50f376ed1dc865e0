/* What a run shows of its job. */
#include "run/job_state.h"

#include "base/clock.h"
#include "io/files/source_files.h"

enum { MAX_LISTED_FILES = 1000 };

const char *weir_task_state_name(enum weir_task_state state)
{
    static const char *const names[] = {
        [WEIR_TASK_WAITING] = "waiting",     [WEIR_TASK_AT_BREAKPOINT] = "paused", [WEIR_TASK_RUNNING] = "running",
        [WEIR_TASK_SUCCEEDED] = "succeeded", [WEIR_TASK_FAILED] = "failed",        [WEIR_TASK_SKIPPED] = "skipped",
        [WEIR_TASK_CANCELLED] = "cancelled"};
    return names[state];
}

static void list_files(struct weir_run *run, const struct source_files *files, const char *task)
{
    struct job_state *state = run->job_state;
    state->files_read += files->count;
    for (size_t i = 0; i < files->count && state->file_count < MAX_LISTED_FILES; i++)
        if (WEIR_ARENA_EXTEND(&run->arena, state->files, state->file_count))
            state->files[state->file_count++] = (struct weir_file_read){weir_format(&run->arena, "%s", files->paths[i]),
                                                                        weir_format(&run->arena, "%s", task)};
}

void count_flow(struct step *step)
{
    const struct execution *execution = step->execution;
    struct weir_run *run = execution->run;
    struct weir_snapshot snapshot = {.arena.memory = &run->host->memory};
    pthread_mutex_lock(&run->lock);
    execution_read_gauges(execution, &snapshot);
    if (!snapshot.arena.exhausted) {
        struct weir_totals totals = weir_snapshot_totals(&snapshot);
        step->state->gauge.rows_read += totals.rows_read;
        step->state->gauge.rows_written += totals.rows_written;
    }
    WEIR_EACH (component, execution->flow->components, execution->flow->component_count)
        if (component->internal->facts.files)
            list_files(run, component->internal->facts.files, step->attempt.task->name);
    pthread_mutex_unlock(&run->lock);
    weir_arena_clear(&snapshot.arena);
}

static const char *copy_or_null(struct weir_arena *arena, const char *text)
{
    return text ? weir_arena_text(arena, text) : NULL;
}

static void add_tasks(const struct job_state *state, const struct job_plan *job, struct weir_job_snapshot *snapshot)
{
    struct weir_arena *arena = &snapshot->arena;
    const char *name = weir_arena_text(arena, job->flow.name);
    for (size_t i = 0; i < job->flow.component_count; i++) {
        const struct task_state *task = &state->tasks[job->first_task + i];
        struct weir_task_gauge *gauge = &snapshot->tasks[snapshot->task_count++];
        *gauge = task->gauge;
        gauge->job = name;
        gauge->name = weir_arena_text(arena, gauge->name);
        gauge->error = copy_or_null(arena, gauge->error);
        if (gauge->state == WEIR_TASK_RUNNING)
            gauge->seconds += (double)(run_clock(state->run) - task->began) / NANOSECONDS_PER_SECOND;
    }
}

static void read_state(const struct job_state *state, struct weir_job_snapshot *snapshot)
{
    struct weir_arena *arena = &snapshot->arena;
    snapshot->job = weir_arena_text(arena, state->job->flow.name);
    snapshot->seconds =
        (double)((state->ended ? state->ended : run_clock(state->run)) - state->began) / NANOSECONDS_PER_SECOND;
    snapshot->failed_task = copy_or_null(arena, state->failed_task);
    snapshot->files_read = state->files_read;
    snapshot->tasks = WEIR_ARENA_NEW(arena, struct weir_task_gauge, plan_task_count(state->plan));
    snapshot->files = WEIR_ARENA_NEW(arena, struct weir_file_read, state->file_count);
    if (arena->exhausted)
        return;
    add_tasks(state, state->job, snapshot);
    WEIR_EACH (job, state->plan->jobs, state->plan->job_count)
        if (job->name != state->job->flow.name)
            add_tasks(state, plan_job(state->plan, job->name), snapshot);
    WEIR_EACH (file, state->files, state->file_count)
        snapshot->files[snapshot->file_count++] =
            (struct weir_file_read){weir_arena_text(arena, file->path), weir_arena_text(arena, file->task)};
}

static bool read_variables(struct job_state *state, struct weir_job_snapshot *snapshot)
{
    struct weir_arena *arena = &snapshot->arena;
    struct weir_plan *plan = variables_plan(
        state, &(struct weir_run_facts){.started = state->plan->facts.started, .job = state->job->flow.name});
    snapshot->variables = plan ? WEIR_ARENA_NEW(arena, struct weir_parameter, plan->parameter_count) : NULL;
    for (size_t i = 0; snapshot->variables && i < plan->parameter_count; i++) {
        struct weir_parameter *variable = &snapshot->variables[snapshot->variable_count++];
        *variable = plan->parameters[i];
        variable->name = weir_arena_text(arena, variable->name);
        variable->value = weir_arena_text(arena, variable->is_secret ? "***" : variable->value);
        variable->pattern = variable->failure = NULL;
    }
    weir_plan_free(plan);
    return snapshot->variables != NULL;
}

struct weir_job_snapshot *weir_run_job_snapshot(struct weir_run *run)
{
    struct weir_job_snapshot *snapshot = weir_alloc(&run->host->memory, sizeof *snapshot);
    if (!snapshot)
        return NULL;
    *snapshot = (struct weir_job_snapshot){.arena.memory = &run->host->memory};
    pthread_mutex_lock(&run->lock);
    struct job_state *state = run->job_state;
    if (state)
        read_state(state, snapshot);
    pthread_mutex_unlock(&run->lock);
    if ((!state || read_variables(state, snapshot)) && !snapshot->arena.exhausted)
        return snapshot;
    weir_job_snapshot_free(snapshot);
    return NULL;
}

void weir_job_snapshot_free(struct weir_job_snapshot *snapshot)
{
    if (snapshot)
        weir_arena_clear(&snapshot->arena);
    weir_free(snapshot);
}
