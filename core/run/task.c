/* What every task has: a breakpoint, a condition, a timeout and retries. */
#include "run/job_state.h"

#include "base/clock.h"

static struct settings common_settings(const struct weir_component *task)
{
    return (struct settings){task->node, weir_task_properties, NULL};
}

bool attempt_test(struct attempt *attempt, const char *key, bool *holds, struct weir_error *error)
{
    const char *condition = weir_node_text(attempt->task->node, key);
    struct weir_arena arena = {.memory = attempt->arena.memory};
    struct weir_parameter result = {.value = "true"};
    bool done = !condition || plan_evaluate(attempt->settings.plan, condition, &arena, &result, error) ||
                weir_fail_within(error, "%s", key);
    *holds = done && strcmp(result.value, "true") == 0;
    weir_arena_clear(&arena);
    return done;
}

/* ---- The timeout */

struct timer {
    struct attempt *attempt;
    uint64_t deadline;
    bool is_over; /* under the lock */
    pthread_t thread;
};

static void *watch_time(void *argument)
{
    struct timer *timer = argument;
    struct attempt *attempt = timer->attempt;
    struct weir_run *run = attempt->run;
    struct weir_error error;
    weir_fail(&error, "it took longer than its timeout of %s", weir_node_text(attempt->task->node, "timeout"));
    pthread_mutex_lock(&run->lock);
    for (uint64_t now; !timer->is_over && (now = run_clock(run)) < timer->deadline;)
        condition_wait_until(&attempt->changed, &run->lock, clock_now() + timer->deadline - now);
    if (!timer->is_over)
        attempt_interrupt_locked(attempt, WEIR_FAILED, &error);
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

static bool start_timer(struct timer *timer, uint64_t limit)
{
    struct weir_run *run = timer->attempt->run;
    struct weir_error error;
    pthread_mutex_lock(&run->lock);
    timer->deadline = run_clock(run) + limit;
    pthread_mutex_unlock(&run->lock);
    return start_run_thread(&timer->thread, watch_time, timer, &error) ||
           attempt_stop(timer->attempt, WEIR_FAILED, NULL, &error);
}

static void stop_timer(struct timer *timer)
{
    pthread_mutex_lock(&timer->attempt->run->lock);
    timer->is_over = true;
    pthread_cond_broadcast(&timer->attempt->changed);
    pthread_mutex_unlock(&timer->attempt->run->lock);
    pthread_join(timer->thread, NULL);
}

/* ---- One try */

static bool call_task(struct attempt *attempt, void *context, struct weir_error *error)
{
    (void)context;
    return task_def_of(attempt->task)->run(attempt, error);
}

static const char *place_of(struct attempt *attempt)
{
    const char *flow = weir_node_text(attempt->task->node, "flow"), *name = attempt->task->name;
    bool shows_flow = flow && !attempt->task->type->is_container && strcmp(flow, name) != 0;
    return weir_format(&attempt->arena, shows_flow ? "%s/%s (flow %s)" : "%s/%s%s", attempt->job->job->flow.name, name,
                       shows_flow ? flow : "");
}

/* Whether the task is to do its work. If not, it has stopped the attempt or set `*ending`. */
static bool is_wanted(struct attempt *attempt, enum ending *ending)
{
    struct weir_error error = {0};
    bool holds = true;
    if (!attempt_refresh(attempt) ||
        (!step_of(attempt)->state->has_entered && !attempt_test(attempt, "when", &holds, &error)))
        return attempt_stop(attempt, WEIR_FAILED, NULL, &error);
    if (!holds) {
        *ending = SKIPPED;
    } else if (task_def_of(attempt->task)->cannot_be_undone && attempt->run->options.mode != WEIR_COMMIT) {
        attempt_note(attempt, WEIR_NOTE_REMARK, "a dry run leaves out this %s task", attempt->task->type->name);
        *ending = PASSED;
    }
    return *ending == FAILED;
}

static enum ending try_task(struct step *step)
{
    struct attempt *attempt = &step->attempt;
    const struct task_def *def = task_def_of(attempt->task);
    struct settings common = common_settings(attempt->task);
    uint64_t limit = setting_duration(&common, "timeout");
    struct timer timer = {.attempt = attempt};
    enum ending ending = FAILED;
    if (!is_wanted(attempt, &ending) || (limit && !start_timer(&timer, limit)))
        return ending;
    step->state->has_entered = true;
    bool has_tasks = def->type.is_container || weir_property_of_kind(def->type.properties, WEIR_PROPERTY_JOB);
    bool succeeded = step_run(step, has_tasks ? NO_UNIT : def->uses_data ? DATA_UNIT : PLAIN_UNIT, call_task, NULL);
    if (limit)
        stop_timer(&timer);
    if (succeeded && (def->uses_data || def->cannot_be_undone) && !step->is_in_transaction)
        attempt->job->state->has_written = true;
    return succeeded ? PASSED : FAILED;
}

/* ---- The whole task */

/* Without a job, a run that is paused goes as far as its first buffer. */
static void begin(struct attempt *container, const struct weir_component *task, struct task_state *state)
{
    struct weir_run *run = container->run;
    pthread_mutex_lock(&run->lock);
    bool breaks = !container->job->depth && name_table_get(&run->breakpoints, task->name);
    if (breaks) {
        run->paused = true;
        run->single_steps = 0;
    }
    if (run->paused && (breaks || is_real_job(container->job))) {
        state->gauge.state = WEIR_TASK_AT_BREAKPOINT;
        run_hold_clock(run, true);
        while (run->paused && !run->single_steps && !container->stopping)
            pthread_cond_wait(&container->changed, &run->lock);
        run_hold_clock(run, false);
        run->single_steps -= run->single_steps > 0;
    }
    state->gauge.state = WEIR_TASK_RUNNING;
    state->began = run_clock(run);
    pthread_mutex_unlock(&run->lock);
}

static void wait_to_retry(struct attempt *container, uint64_t delay)
{
    uint64_t until = clock_now() + delay;
    pthread_mutex_lock(&container->run->lock);
    while (delay && !container->stopping &&
           condition_wait_until(&container->changed, &container->run->lock, until) == 0)
        continue;
    pthread_mutex_unlock(&container->run->lock);
}

static void replace_text(struct weir_memory *memory, char **text, const char *with)
{
    char *copy = weir_copy_text(memory, with);
    weir_free(*text);
    *text = copy;
}

static void end(struct step *step, enum ending ending)
{
    struct weir_run *run = step->attempt.run;
    struct task_state *state = step->state;
    struct weir_task_gauge *gauge = &state->gauge;
    pthread_mutex_lock(&run->lock);
    gauge->seconds += (double)(run_clock(run) - state->began) / NANOSECONDS_PER_SECOND;
    gauge->state = ending != FAILED ? (state->has_entered ? WEIR_TASK_SUCCEEDED : WEIR_TASK_SKIPPED)
                   : step->attempt.stop_reason == WEIR_CANCELLED ? WEIR_TASK_CANCELLED
                                                                 : WEIR_TASK_FAILED;
    gauge->runs += gauge->state != WEIR_TASK_SKIPPED;
    if (gauge->state == WEIR_TASK_FAILED) {
        gauge->failures++;
        replace_text(&run->host->memory, (char **)&gauge->error, weir_error_text(&step->attempt.error));
        replace_text(&run->host->memory, &state->failed_task,
                     step->failed_task ? step->failed_task : step->attempt.task->name);
        step->failed_task = state->failed_task;
    }
    state->was_run = true;
    state->ending = ending;
    pthread_cond_broadcast(&step->attempt.parent->changed);
    pthread_mutex_unlock(&run->lock);
}

void run_task(struct step *step, struct step *container, const struct weir_component *task, bool resumes)
{
    struct attempt *attempt = &step->attempt;
    const struct job_run *job = container->attempt.job;
    struct task_state *state = state_of(job, task);
    struct settings common = common_settings(task);
    int64_t retries = setting_int(&common, "retries");
    begin(&container->attempt, task, state);
    for (int64_t tries = 1;; tries++) {
        step_open(step, container);
        attempt->task = task;
        attempt->settings = (struct settings){task->node, task->type->properties, NULL};
        attempt->place = is_real_job(job) ? place_of(attempt) : NULL;
        state->errors = (struct error_count){0};
        step->state = state;
        step->cause = state->cause;
        step->resumes = resumes && tries == 1;
        step->will_retry = tries <= retries || (container->will_retry && !setting_bool(&common, "may_fail"));
        enum ending ending = try_task(step);
        bool failed = ending == FAILED && attempt->stop_reason == WEIR_FAILED;
        bool retries_now = failed && tries <= retries && !container->attempt.stopping;
        if (failed && is_real_job(job) && !step->failed_task)
            attempt_note(attempt, WEIR_NOTE_FAILURE, "%s", weir_error_text(&attempt->error));
        if (retries_now)
            attempt_note(attempt, WEIR_NOTE_REMARK, "trying again, %lld of %lld", (long long)tries, (long long)retries);
        step_close(step);
        if (!retries_now) {
            end(step, ending);
            return;
        }
        variables_take_back(job->state, &job->job->tasks[task->index]);
        wait_to_retry(&container->attempt, setting_duration(&common, "retry_delay"));
    }
}
