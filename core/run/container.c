/* Runs the tasks of a job or a container by their wires, once. */
#include "run/job_state.h"

struct worker {
    struct step step;
    struct step *container;
    const struct weir_component *task; /* NULL while it is free */
    bool resumes;
    pthread_t thread;
};

struct round {
    struct step *step;
    const struct job_run *job;
    const struct weir_component *container; /* NULL for the job */
    const struct weir_component *entry;     /* the one that is or holds the run's target, or NULL */
    struct worker *workers;
    size_t worker_count, busy;
    bool has_failed;     /* and so stops the tasks that do not react */
    struct step failure; /* the first that was not contained */
    struct error_count *errors;
};

static bool setting_of(const struct weir_component *task, const char *key)
{
    return setting_bool(&(struct settings){task->node, weir_task_properties, NULL}, key);
}

/* ---- Wires. All of this is under the lock. */

enum verdict { WAIT, START, SKIP };

static bool is_met(const struct weir_input *wire, const struct task_state *from)
{
    return from->ending == PASSED   ? wire->output != WEIR_ON_FAILURE
           : from->ending == FAILED ? wire->output != WEIR_ON_SUCCESS
                                    : false;
}

/* On the way, it finds which failure the task follows, and whether all that it follows is from the failed run. */
static enum verdict judge_wires(const struct round *round, const struct weir_component *task, bool *resumes)
{
    struct task_state *state = state_of(round->job, task);
    size_t all_open = 0, any = 0, any_open = 0, any_met = 0;
    state->cause = round->step->cause;
    state->is_reacting = false;
    *resumes = round->step->resumes;
    WEIR_EACH (wire, task->inputs, task == round->entry ? 0 : task->input_count) {
        const struct task_state *from = state_of(round->job, wire->from);
        bool is_any = strcmp(wire->property, "after_any") == 0, is_open = from->ending == NOT_ENDED;
        any += is_any;
        *(is_any ? &any_open : &all_open) += is_open;
        if (!is_met(wire, from)) {
            if (!is_any && !is_open)
                return SKIP;
            continue;
        }
        any_met += is_any;
        *resumes &= !from->was_run;
        state->is_reacting |= from->is_reacting || (from->ending == FAILED && !setting_of(wire->from, "may_fail"));
        if (from->ending == FAILED || state->cause == round->step->cause)
            state->cause = from->ending == FAILED ? from : from->cause;
    }
    if (any && !any_met && !any_open)
        return SKIP;
    if (all_open || (any && !any_met))
        return WAIT;
    return !round->has_failed || state->is_reacting ? START : any_open ? WAIT : SKIP;
}

static bool clashes(const struct round *round, const struct weir_component *task)
{
    const struct task_plan *plans = round->job->job->tasks;
    WEIR_EACH (worker, round->workers, round->busy ? round->worker_count : 0)
        if (worker->task && tasks_clash(round->job->state->plan, &plans[task->index], &plans[worker->task->index]))
            return true;
    return false;
}

static void end_unrun(struct task_state *state, enum ending ending)
{
    state->ending = ending;
    state->gauge.state = WEIR_TASK_SKIPPED;
    state->has_entered = state->is_done = false;
}

/* A task that the failed run had finished ends as it did then. */
static bool take_over(struct task_state *state, bool resumes)
{
    if (!resumes || !state->is_done)
        return false;
    enum weir_task_state ended = state->gauge.state;
    state->ending = ended == WEIR_TASK_SUCCEEDED ? PASSED : ended == WEIR_TASK_FAILED ? FAILED : SKIPPED;
    return true;
}

static void forget(struct task_state *state)
{
    weir_free(state->item);
    state->item = NULL;
    state->gauge.turn = state->gauge.turn_count = 0;
    state->gauge.state = WEIR_TASK_WAITING;
    state->has_entered = state->is_done = false;
}

/* The first in the file that can start, or NULL. Those that never will are ended on the way. */
static const struct weir_component *next_task(struct round *round, bool *resumes)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        EACH_TASK (task, round->job->job, round->container) {
            struct task_state *state = state_of(round->job, task);
            if (state->ending != NOT_ENDED || state->began)
                continue;
            enum verdict verdict = judge_wires(round, task, resumes);
            if (verdict == WAIT)
                continue;
            if (verdict == SKIP && state->is_done && round->has_failed && *resumes)
                take_over(state, true);
            else if (verdict == SKIP || !setting_of(task, "enabled"))
                end_unrun(state, verdict == SKIP ? SKIPPED : PASSED);
            else if (!take_over(state, *resumes))
                return clashes(round, task) ? NULL : task;
            has_changed = true;
            if (state->ending != SKIPPED)
                break; /* it may have freed one that comes earlier */
        }
    }
    return NULL;
}

/* For only_task and from_task. */
static void leave_out_tasks(struct round *round)
{
    struct job_state *state = round->job->state;
    const struct weir_flow *job = &round->job->job->flow;
    for (round->entry = round->job->depth ? NULL : state->target;
         round->entry && round->entry->parent != round->container;)
        round->entry = round->entry->parent;
    bool is_before = true;
    for (size_t place = 0; round->entry && place < job->component_count; place++) {
        const struct weir_component *task = &job->components[job->upstream_first[place]];
        is_before &= task != round->entry;
        if (task->parent == round->container && task != round->entry && (is_before || state->run->options.only_task))
            end_unrun(state_of(round->job, task), PASSED);
    }
    if (round->entry && round->entry == state->target && !state->run->options.only_task)
        state->target = NULL;
}

static void start_round(struct round *round)
{
    const struct job_plan *job = round->job->job;
    size_t end = tasks_end(job, round->container);
    for (size_t i = round->container ? round->container->index + 1 : 0; i < end; i++) {
        struct task_state *state = state_of(round->job, &job->flow.components[i]);
        state->ending = NOT_ENDED;
        state->began = 0;
        state->was_run = state->is_reacting = false;
        if (!round->step->resumes)
            forget(state);
    }
    leave_out_tasks(round);
}

/* ---- Starting and ending tasks */

static void *work(void *argument)
{
    struct worker *worker = argument;
    run_task(&worker->step, worker->container, worker->task, worker->resumes);
    return NULL;
}

static void count_errors(struct error_count *errors, const struct task_state *state)
{
    errors->count += MAX(state->errors.count, state->gauge.state == WEIR_TASK_FAILED);
    if (!errors->first)
        errors->first = state->gauge.state == WEIR_TASK_FAILED ? state : state->errors.first;
}

static void collect(struct round *round, struct worker *worker)
{
    struct task_state *state = state_of(round->job, worker->task);
    bool is_contained = state->gauge.state == WEIR_TASK_FAILED && setting_of(worker->task, "may_fail");
    state->is_done = state->ending != FAILED || is_contained;
    bool is_only_counted = state->gauge.state == WEIR_TASK_FAILED && worker->step.attempt.stop_reason == WEIR_FAILED &&
                           setting_node(&round->step->attempt.settings, max_errors_property.key);
    if (!setting_of(worker->task, "may_fail"))
        count_errors(round->errors, state);
    if (!state->is_done && !round->has_failed && !is_only_counted) {
        round->has_failed = true;
        round->failure.failed_task = worker->step.failed_task;
        round->failure.attempt.stop_reason = worker->step.attempt.stop_reason;
        round->failure.attempt.error = worker->step.attempt.error;
        memcpy(round->failure.attempt.failed_component, worker->step.attempt.failed_component,
               sizeof worker->step.attempt.failed_component);
    }
    if (round->worker_count > 1)
        pthread_join(worker->thread, NULL);
    worker->task = NULL;
    round->busy--;
}

static void start(struct round *round, const struct weir_component *task, bool resumes)
{
    struct attempt *attempt = &round->step->attempt;
    struct task_state *state = state_of(round->job, task);
    struct worker *worker = round->workers;
    struct weir_error error;
    while (worker->task)
        worker++;
    resumes &= state->has_entered && !state->is_done;
    if (!resumes)
        forget(state);
    worker->container = round->step;
    worker->resumes = resumes;
    worker->task = task;
    state->began = 1;
    round->busy++;
    if (round->worker_count == 1) {
        pthread_mutex_unlock(&attempt->run->lock);
        work(worker);
        pthread_mutex_lock(&attempt->run->lock);
    } else if (!start_run_thread(&worker->thread, work, worker, &error)) {
        attempt_stop_locked(attempt, WEIR_FAILED, NULL, &error);
        worker->task = NULL;
        round->busy--;
    }
}

static void run_round(struct round *round)
{
    struct attempt *attempt = &round->step->attempt;
    pthread_mutex_lock(&attempt->run->lock);
    start_round(round);
    for (;;) {
        WEIR_EACH (worker, round->workers, round->worker_count)
            if (worker->task && state_of(round->job, worker->task)->ending != NOT_ENDED)
                collect(round, worker);
        bool resumes = false;
        const struct weir_component *task =
            round->busy < round->worker_count && !attempt->stopping ? next_task(round, &resumes) : NULL;
        if (task)
            start(round, task, resumes);
        else if (round->busy)
            pthread_cond_wait(&attempt->changed, &attempt->run->lock);
        else
            break;
    }
    pthread_mutex_unlock(&attempt->run->lock);
}

static bool run_siblings(struct attempt *attempt, void *container, struct weir_error *error)
{
    struct step *step = step_of(attempt);
    struct round round = {.step = step, .job = attempt->job, .container = container};
    round.errors = container ? &step->state->errors : &(struct error_count){0};
    /* A transaction has one connection to each database, and a dry run is one. */
    bool shares_unit = step->is_in_transaction || attempt->run->options.mode != WEIR_COMMIT;
    round.worker_count = shares_unit ? 1 : (size_t)MAX(setting_int(&attempt->settings, parallel_property.key), 1);
    if (!(round.workers = WEIR_ARENA_NEW(&attempt->arena, struct worker, round.worker_count)))
        return false;
    run_round(&round);
    if (round.has_failed)
        return step_fail_with(step, &round.failure);
    EACH_TASK (task, round.job->job, round.container)
        if (state_of(round.job, task)->ending == NOT_ENDED)
            return false;
    uint64_t max_errors = (uint64_t)setting_int(&attempt->settings, max_errors_property.key);
    if (!max_errors || round.errors->count < max_errors)
        return true;
    step->failed_task = round.errors->first->failed_task;
    return weir_fail(error, "%s", round.errors->first->gauge.error);
}

static bool run_in_unit(struct step *outer, attempt_body *body, void *context)
{
    bool is_transaction = setting_bool(&outer->attempt.settings, transaction_property.key);
    bool succeeded = step_run_inside(outer, is_transaction ? TRANSACTION : NO_UNIT, body, context);
    if (succeeded && is_transaction && !outer->is_in_transaction)
        outer->attempt.job->state->has_written = true;
    return succeeded;
}

bool run_job_tasks(struct step *outer, struct job_run *job)
{
    struct step step;
    step_open(&step, outer);
    step.attempt.job = job;
    step.attempt.task = NULL;
    step.attempt.settings = (struct settings){job->job->flow.node, weir_job_properties, job->state->plan};
    step.attempt.place = is_real_job(job) ? job->job->flow.name : NULL;
    bool succeeded = run_in_unit(&step, run_siblings, NULL);
    step_close(&step);
    return succeeded || step_fail_with(outer, &step);
}

/* ---- Loops */

struct turn attempt_failed_turn(struct attempt *attempt)
{
    const struct step *step = step_of(attempt);
    if (!step->state->item)
        return (struct turn){0};
    struct turn turn = {.number = step->state->gauge.turn,
                        .item = weir_format(&attempt->arena, "%s", step->state->item)};
    /* Where nothing stays of the turn, the list decides whether there is still one to make. */
    EACH_TASK (task, attempt->job->job, attempt->task) {
        const struct task_state *state = state_of(attempt->job, task);
        turn.is_half_done |= state->is_done || (state->has_entered && !task_def_of(task)->uses_data);
    }
    turn.is_half_done &= !setting_bool(&attempt->settings, transaction_property.key);
    return turn;
}

static bool set_for_turn(struct attempt *attempt, void *context, struct weir_error *error)
{
    const struct turn *turn = context;
    WEIR_EACH (given, turn->values, turn->value_count) {
        struct weir_parameter value = *given;
        if ((!value.is_null && !variable_make_literal(&value, &attempt->arena)) ||
            !variable_set(attempt->job->state, step_of(attempt), &value, error))
            return false;
    }
    return true;
}

static bool run_turn(struct attempt *attempt, void *turn, struct weir_error *error)
{
    return step_run_inside(step_of(attempt), PLAIN_UNIT, set_for_turn, turn) &&
           run_siblings(attempt, (void *)attempt->task, error);
}

static bool assign_all(struct attempt *attempt, void *key, struct weir_error *error)
{
    return attempt_refresh(attempt) && attempt_assign_all(attempt, key, error);
}

bool attempt_assign_between_turns(struct attempt *attempt, const char *key)
{
    return !setting_node(&attempt->settings, key) ||
           step_run_inside(step_of(attempt), PLAIN_UNIT, assign_all, (void *)key);
}

bool attempt_run_tasks(struct attempt *attempt, struct turn *turn)
{
    struct step *step = step_of(attempt);
    struct task_state *state = step->state;
    if (!turn)
        return run_in_unit(step, run_siblings, (void *)attempt->task);
    char *item = weir_copy_text(&attempt->run->host->memory, turn->item);
    if (!item)
        return false;
    pthread_mutex_lock(&attempt->run->lock);
    weir_free(state->item);
    state->item = item;
    state->gauge.turn = turn->number;
    state->gauge.turn_count = turn->count;
    step->resumes &= turn->is_half_done;
    for (size_t i = attempt->task->index + 1; !step->resumes && i < tasks_end(attempt->job->job, attempt->task); i++)
        forget(state_of(attempt->job, &attempt->job->job->flow.components[i]));
    pthread_mutex_unlock(&attempt->run->lock);
    turn->is_last = attempt->run->options.only_task && !attempt->job->depth &&
                    task_is_within(attempt->job->state->target->parent, attempt->task);
    return run_in_unit(step, run_turn, turn);
}
