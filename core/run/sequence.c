/* Runs a project's flows one after another. All are checked first, and each again just before it runs, since an
 * earlier one may have made its sources. */
#include "run/sequence.h"

#include "plan/request.h"
#include "plan/sessions.h"
#include "pushdown/offload.h"

/* A preview needs only its own part of the flow. */
static bool can_run(const struct weir_run *run, const struct weir_plan *plan, bool finally)
{
    if (!run->options.preview)
        return !plan->problem_count;
    const struct weir_component *target;
    size_t output;
    struct weir_error ignored;
    return plan->flow_count == 1 && flow_find_output(plan->flows, run->options.preview, &target, &output, &ignored) &&
           (!finally || target->internal->runnable);
}

/* NULL if the run must stop. */
static struct weir_plan *check(struct attempt *attempt, const struct weir_project *project,
                               struct check_request *request)
{
    struct weir_run *run = attempt->run;
    request->stopping = &attempt->stopping;
    request->temp_dir = run->options.temp_dir;
    request->only_feeding = run->options.preview;
    struct weir_plan *plan = plan_check(project, request);
    if (plan && can_run(run, plan, request->about_to_run))
        return plan;
    run->refusal = plan;
    struct weir_error error = {0};
    if (plan)
        weir_fail(&error, "%s", plan->problem_count ? plan->problems[0].message : "the flow has problems");
    attempt_stop(attempt, plan ? WEIR_REFUSED : WEIR_FAILED, NULL, &error);
    return NULL;
}

static void add_note(void *attempt, const char *text)
{
    attempt_note(attempt, WEIR_NOTE_REMARK, "%s", text);
}

/* The plan of what is left for the engine, once a database or Spark has its part. NULL if the run must stop. */
static struct weir_plan *plan_flow(struct attempt *attempt, struct check_request *request, struct offload *offload)
{
    struct weir_run *run = attempt->run;
    struct weir_plan *plan = check(attempt, run->project, request);
    if (!plan || run->options.mode == WEIR_INSPECT)
        return plan;
    struct weir_error error = {0};
    bool began = offload_begin(offload,
                               &(struct offload_request){.project = run->project,
                                                         .plan = plan,
                                                         .flow = weir_plan_flow(plan, request->options.flows[0]),
                                                         .sessions = attempt->sessions,
                                                         .pushdown = run->options.pushdown,
                                                         .spark_master = run->options.spark_master,
                                                         .stopping = &attempt->stopping,
                                                         .note = add_note,
                                                         .context = attempt},
                               &error);
    if (began && !offload->project)
        return plan;
    weir_plan_free(plan);
    if (began)
        return check(attempt, offload->project, request);
    attempt_stop(attempt, WEIR_FAILED, NULL, &error);
    return NULL;
}

static struct execution *begin_flow(struct attempt *attempt, const char *name, struct offload *offload)
{
    struct weir_run *run = attempt->run;
    struct weir_error error = {0};
    pthread_mutex_lock(&run->lock);
    uint64_t began = run_clock(run);
    pthread_mutex_unlock(&run->lock);
    if (!sessions_run_sql(attempt->sessions, weir_plan_flow(run->plan, name)->node, "sql_before", &error)) {
        attempt_stop(attempt, WEIR_FAILED, NULL, &error);
        return NULL;
    }
    struct check_request request = {
        .options = run->options.check, .sessions = attempt->sessions, .now = run->plan->now, .about_to_run = true};
    request.options.flows = &name;
    request.options.flow_count = 1;
    struct weir_plan *plan = plan_flow(attempt, &request, offload);
    struct execution *execution = plan ? execution_create(attempt, plan) : NULL;
    if (execution && execution_enlist(execution, began))
        return execution;
    if (execution) {
        execution_end(execution);
        execution_free(execution);
    }
    attempt_stop(attempt, WEIR_FAILED, NULL, NULL);
    return NULL;
}

static bool run_flow(struct weir_run *run, struct units *units, const char *name)
{
    struct attempt attempt = {.run = run, .parent = &run->whole, .unit = unit_begin(units, NULL)};
    attempt_open(&attempt);
    struct offload offload = {0};
    struct weir_error error = {0};
    if (!attempt.unit || !(attempt.sessions = unit_enter(attempt.unit, run->plan, &attempt.stopping, &error)))
        attempt_stop(&attempt, WEIR_FAILED, NULL, &error);
    struct execution *execution = attempt.stopping ? NULL : begin_flow(&attempt, name, &offload);
    if (execution)
        execution_run(execution);
    enum weir_outcome outcome = WEIR_SUCCEEDED;
    if (attempt_begin_commit(&attempt))
        outcome = unit_commit(attempt.unit, &error);
    else if (attempt.unit)
        unit_undo(attempt.unit, false);
    if (outcome != WEIR_SUCCEEDED)
        attempt_stop(&attempt, outcome, NULL, &error);
    offload_end(&offload);
    if (execution)
        execution_end(execution);
    attempt_close(&attempt);
    if (attempt.stopping) {
        attempt_stop(&run->whole, attempt.stop_reason, NULL, &attempt.error);
        memcpy(run->whole.failed_component, attempt.failed_component, sizeof attempt.failed_component);
    }
    return !attempt.stopping;
}

enum weir_outcome run_flows(struct weir_run *run)
{
    struct attempt *attempt = &run->whole;
    const struct weir_check_options *chosen = &run->options.check;
    run->plan = check(attempt, run->project,
                      &(struct check_request){.options = *chosen, .max_bytes = memory_reservable(&run->memory)});
    if (!run->plan)
        return attempt->stop_reason;
    struct weir_error error = {0};
    if (!budget_admit_run(run, &error) ||
        (run->options.spark_master && !offload_admits(&run->memory, run->plan, &error))) {
        attempt_stop(attempt, error.message[0] ? WEIR_REFUSED : WEIR_FAILED, NULL, &error);
        return attempt->stop_reason;
    }
    struct session model = {.settings.plan = run->plan,
                            .host = run->host,
                            .memory = &run->memory,
                            .mode = run->options.mode,
                            .temp_dir = run->options.temp_dir,
                            .stopping = &attempt->stopping};
    struct units *units = units_create(&model, add_note, attempt);
    enum weir_outcome recovered = units ? units_recover(units, run->options.recovery, &error) : WEIR_FAILED;
    bool fine = recovered == WEIR_SUCCEEDED || attempt_stop(attempt, recovered, NULL, &error);
    size_t count = chosen->flow_count ? chosen->flow_count : run->plan->flow_count;
    for (size_t i = 0; i < count && fine; i++)
        fine = run_flow(run, units, chosen->flow_count ? chosen->flows[i] : run->plan->flows[i].name);
    const struct commit_record *records = units ? units_records(units, &count) : NULL;
    pthread_mutex_lock(&run->lock);
    run->commits = records ? WEIR_ARENA_NEW(&run->arena, struct commit_record, count) : NULL;
    for (size_t i = 0; run->commits && i < count; i++)
        run->commits[run->commit_count++] =
            (struct commit_record){records[i].kind, weir_format(&run->arena, "%s", records[i].name), records[i].state};
    pthread_mutex_unlock(&run->lock);
    units_free(units);
    return fine ? WEIR_SUCCEEDED : attempt->stop_reason;
}
