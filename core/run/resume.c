/* What a job that failed leaves for --resume, in a hidden file of kept values beside its project:
 *
 *   running         only this, while the job runs
 *   $VARIABLE       its value; or *VARIABLE, if that is never a pattern
 *   !VARIABLE       it had a secret, which is left out
 *   JOB/TASK        how it ended, if it is done; or else "unfinished", and for a loop its turn and item
 */
#include "run/job_state.h"

#include "base/file.h"
#include "plan/kept.h"

#include <stdlib.h>
#include <unistd.h>

const char *resume_path(const struct weir_project *project, const struct weir_check_options *options,
                        struct weir_arena *arena)
{
    char *extension = weir_arena_format(arena, "%s.resume", options->job ? options->job : "");
    for (char *slash = extension; slash && (slash = strchr(slash, '/'));)
        *slash = '_';
    const char *path =
        extension ? kept_path(weir_project_path(project), environment_name(options), extension, arena) : NULL;
    const char *name = path ? weir_path_base_name(path) : NULL;
    return path ? weir_arena_format(arena, "%.*s.%s", (int)(name - path), path, name) : NULL;
}

static const char *key_of(const struct task_state *task, struct weir_arena *arena)
{
    return weir_format(arena, "%s/%s", task->gauge.job, task->gauge.name);
}

static bool load_task(struct job_state *state, struct task_state *task, const char *saved)
{
    for (enum weir_task_state ended = WEIR_TASK_SUCCEEDED; ended <= WEIR_TASK_SKIPPED; ended++) {
        task->gauge.state = ended;
        if ((task->is_done = strcmp(saved, weir_task_state_name(ended)) == 0))
            return true;
    }
    char *item = strchr(saved, ' ');
    task->gauge.state = WEIR_TASK_WAITING;
    task->has_entered = true;
    task->gauge.turn = item ? strtoull(item, &item, 10) : 0;
    return !item || !*item || (task->item = weir_copy_text(&state->run->host->memory, item + 1));
}

/* --set outweighs it. */
static bool load_variable(struct job_state *state, const struct weir_parameter *saved, struct weir_arena *arena,
                          struct weir_error *error)
{
    struct weir_parameter value = {.name = saved->name + 1, .value = saved->value, .is_null = !saved->value};
    const struct weir_parameter *declared = variable_declared(state, value.name);
    if (!declared || state->is_set[declared - state->plan->parameters])
        return true;
    if (saved->name[0] == '!')
        return weir_fail(error, "%s was set from the environment, so its value was not saved; give --set %s=VALUE",
                         value.name, value.name);
    return (saved->name[0] != '*' || value.is_null || variable_make_literal(&value, arena)) &&
           variable_set(state, NULL, &value, error);
}

bool resume_load(struct job_state *state, bool *found, struct weir_error *error)
{
    struct weir_arena arena = {.memory = &state->run->memory};
    struct name_table tasks = {.arena = &arena};
    struct weir_parameter *values = NULL;
    size_t count = 0;
    const char *path = resume_path(state->project, &state->options, &arena);
    bool fine = path && kept_load(state->run->host, path, &arena, &values, &count, error);
    WEIR_EACH (task, state->tasks, plan_task_count(state->plan))
        if (task->gauge.name)
            name_table_put(&tasks, key_of(task, &arena), task);
    for (size_t i = 0; fine && i < count; i++) {
        struct task_state *task = name_table_get(&tasks, values[i].name);
        if (task && values[i].value)
            fine = load_task(state, task, values[i].value);
        else if (strcmp(values[i].name, "running") == 0)
            fine = weir_fail(
                error, "the last run of %s was cut short, so where it stopped is not known; run it without --resume",
                state->job->flow.name);
        else if (strspn(values[i].name, "$*!"))
            fine = load_variable(state, &values[i], &arena, error);
    }
    state->has_written = *found = count > 0;
    fine &= !arena.exhausted;
    weir_arena_clear(&arena);
    return fine;
}

static bool store(struct job_state *state, const struct weir_parameter *values, size_t count, struct weir_arena *arena,
                  struct weir_error *error)
{
    struct weir_text text = {.memory = arena->memory};
    const char *path = resume_path(state->project, &state->options, arena);
    if (path && !count)
        unlink(path);
    bool stored =
        !arena->exhausted && (!count || (kept_format(values, count, &text, error) &&
                                         weir_file_store(state->run->host, path, text.bytes, text.length, error)));
    weir_text_free(&text);
    weir_arena_clear(arena);
    return stored;
}

void resume_mark_start(struct job_state *state)
{
    store(state, &(struct weir_parameter){.name = "running"}, 1, &(struct weir_arena){.memory = &state->run->memory},
          &(struct weir_error){0});
}

static const char *describe_task(const struct task_state *task, struct weir_arena *arena)
{
    if (task->is_done)
        return weir_task_state_name(task->gauge.state);
    if (task->item)
        return weir_format(arena, "unfinished %llu %s", (unsigned long long)task->gauge.turn, task->item);
    return task->has_entered ? "unfinished" : NULL;
}

/* With nothing written, to resume is to start again. */
bool resume_save(struct job_state *state, bool succeeded, struct weir_error *error)
{
    struct weir_arena arena = {.memory = &state->run->memory};
    size_t count = 0, task_count = plan_task_count(state->plan), variable_count = state->plan->parameter_count;
    struct weir_parameter *values = succeeded || !state->has_written
                                        ? NULL
                                        : WEIR_ARENA_NEW(&arena, struct weir_parameter, task_count + variable_count);
    WEIR_EACH (task, state->tasks, values ? task_count : 0)
        if ((values[count].value = describe_task(task, &arena)))
            values[count++].name = key_of(task, &arena);
    for (size_t i = 0; values && i < variable_count; i++) {
        const struct weir_parameter *value = state->undone[i].value ? &state->undone[i] : &state->variables[i];
        if (state->is_set[i] && !value->is_kept)
            values[count++] =
                (struct weir_parameter){.name = weir_format(&arena, "%c%s",
                                                            value->is_secret ? '!'
                                                            : value->pattern ? '*'
                                                                             : '$',
                                                            value->name),
                                        .value = value->is_null || value->is_secret ? NULL : value->value};
    }
    return store(state, values, count, &arena, error);
}
