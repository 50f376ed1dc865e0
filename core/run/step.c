/* An attempt from its start to the end of its unit of commit. */
#include "run/job_state.h"

#include "exec/unit.h"

void step_open(struct step *step, struct step *outer)
{
    const struct attempt *parent = &outer->attempt;
    *step = (struct step){.attempt = {.run = parent->run,
                                      .parent = &outer->attempt,
                                      .job = parent->job,
                                      .task = parent->task,
                                      .settings = parent->settings,
                                      .place = parent->place,
                                      .unit = parent->unit},
                          .state = outer->state,
                          .cause = outer->cause,
                          .is_in_transaction = outer->is_in_transaction,
                          .resumes = outer->resumes,
                          .will_retry = outer->will_retry};
    attempt_open(&step->attempt);
}

void step_close(struct step *step)
{
    attempt_close(&step->attempt);
    weir_plan_free(step->own_plan);
}

void add_remark(void *attempt, const char *text)
{
    attempt_note(attempt, WEIR_NOTE_REMARK, "%s", text);
}

bool attempt_refresh(struct attempt *attempt)
{
    struct step *step = step_of(attempt);
    struct job_state *state = attempt->job->state;
    struct weir_run_facts facts = {.started = state->plan->facts.started,
                                   .job = attempt->job->job->flow.name,
                                   .task = attempt->task->node->key,
                                   .failed_task = step->cause ? step->cause->failed_task : NULL,
                                   .failure = step->cause ? step->cause->gauge.error : NULL};
    if (!is_real_job(attempt->job))
        facts.now = facts.started;
    struct weir_plan *plan = variables_plan(state, &facts);
    if (!plan)
        return false;
    weir_plan_free(step->own_plan);
    attempt->settings.plan = step->own_plan = plan;
    return true;
}

void attempt_stop_run(struct attempt *attempt, const struct weir_error *error)
{
    struct weir_run *run = attempt->run;
    pthread_mutex_lock(&run->lock);
    attempt_stop_locked(attempt, WEIR_PARTIAL, NULL, error);
    run->whole.stop_reason = WEIR_RUNNING;
    attempt_stop_locked(&run->whole, WEIR_PARTIAL, NULL, error);
    pthread_mutex_unlock(&run->lock);
}

static bool end_unit(struct step *step, bool succeeded)
{
    struct attempt *attempt = &step->attempt;
    struct weir_error error = {0};
    enum weir_outcome outcome = WEIR_FAILED;
    if (succeeded && attempt_begin_commit(attempt))
        outcome = unit_commit(attempt->unit, &error);
    else
        unit_undo(attempt->unit, step->will_retry && attempt->stop_reason == WEIR_FAILED);
    if (outcome == WEIR_PARTIAL)
        attempt_stop_run(attempt, &error);
    variables_end_unit(step, outcome == WEIR_SUCCEEDED);
    if (outcome == WEIR_SUCCEEDED)
        return true;
    attempt_stop(attempt, WEIR_FAILED, NULL, &error);
    return attempt->stop_reason == WEIR_SUCCEEDED; /* a preview that has its rows */
}

bool step_run(struct step *step, enum step_unit unit, attempt_body *body, void *context)
{
    struct attempt *attempt = &step->attempt;
    struct job_state *state = attempt->job->state;
    struct weir_error error = {0};
    if (attempt->stopping)
        return false;
    if (unit != NO_UNIT && !(attempt->unit = unit_begin(state->units, attempt->unit)))
        return attempt_stop(attempt, WEIR_FAILED, NULL, NULL);
    step->owns_unit = unit != NO_UNIT;
    step->is_in_transaction |= unit == TRANSACTION;
    step->resumes &= unit != TRANSACTION;
    if (unit == DATA_UNIT)
        attempt->sessions = unit_enter(attempt->unit, attempt->settings.plan, &attempt->stopping, &error);
    bool succeeded = ((unit != DATA_UNIT || attempt->sessions) && body(attempt, context, &error)) ||
                     attempt_stop(attempt, WEIR_FAILED, NULL, &error);
    if (step->owns_unit)
        succeeded = end_unit(step, succeeded);
    if (step->execution) {
        count_flow(step);
        execution_end(step->execution);
        if (!step->execution->turn)
            execution_free(step->execution);
    }
    return succeeded;
}

bool step_fail_with(struct step *outer, const struct step *inner)
{
    struct attempt *attempt = &outer->attempt;
    pthread_mutex_lock(&attempt->run->lock);
    if (!attempt->stopping) {
        outer->failed_task = inner->failed_task;
        memcpy(attempt->failed_component, inner->attempt.failed_component, sizeof attempt->failed_component);
        attempt_stop_locked(attempt, inner->attempt.stop_reason, NULL, &inner->attempt.error);
    }
    pthread_mutex_unlock(&attempt->run->lock);
    return false;
}

bool step_run_inside(struct step *outer, enum step_unit unit, attempt_body *body, void *context)
{
    struct step step;
    step_open(&step, outer);
    bool succeeded = step_run(&step, unit, body, context);
    step_close(&step);
    return succeeded || step_fail_with(outer, &step);
}

bool attempt_use_data(struct attempt *attempt, attempt_body *body, void *context)
{
    return step_run_inside(step_of(attempt), DATA_UNIT, body, context);
}
