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
static struct weir_plan *check(struct weir_run *run, const struct weir_project *project, struct check_request *request)
{
    request->stopping = &run->stopping;
    request->temp_dir = run->options.temp_dir;
    request->only_feeding = run->options.preview;
    struct weir_plan *plan = plan_check(project, request);
    if (plan && can_run(run, plan, request->about_to_run))
        return plan;
    run->refusal = plan;
    struct weir_error error = {0};
    if (plan)
        weir_fail(&error, "%s", plan->problem_count ? plan->problems[0].message : "the flow has problems");
    run_stop(run, plan ? WEIR_REFUSED : WEIR_FAILED, NULL, &error);
    return NULL;
}

static bool enlist(struct weir_run *run, struct execution *execution, uint64_t began)
{
    pthread_mutex_lock(&run->lock);
    bool listed = WEIR_ARENA_EXTEND(&run->arena, run->executions, run->execution_count);
    if (listed) {
        run->executions[run->execution_count++] = execution;
        run->memory.peak = memory_used(&run->memory);
        execution->began = began;
        tap_attach(run);
    }
    pthread_mutex_unlock(&run->lock);
    return listed;
}

static void add_note(void *context, const char *text)
{
    struct weir_run *run = context;
    pthread_mutex_lock(&run->lock);
    run_note_locked(run, "%s", text);
    pthread_mutex_unlock(&run->lock);
}

/* The plan of what is left for the engine, once a database or Spark has its part. NULL if the run must stop. */
static struct weir_plan *plan_flow(struct weir_run *run, struct check_request *request, struct offload *offload)
{
    struct weir_plan *plan = check(run, run->project, request);
    if (!plan || run->options.mode == WEIR_INSPECT)
        return plan;
    struct weir_error error = {0};
    bool began = offload_begin(offload,
                               &(struct offload_request){.project = run->project,
                                                         .plan = plan,
                                                         .flow = weir_plan_flow(plan, request->options.flows[0]),
                                                         .sessions = run->sessions,
                                                         .pushdown = run->options.pushdown,
                                                         .spark_master = run->options.spark_master,
                                                         .stopping = &run->stopping,
                                                         .note = add_note,
                                                         .context = run},
                               &error);
    if (began && !offload->project)
        return plan;
    weir_plan_free(plan);
    if (began)
        return check(run, offload->project, request);
    run_stop(run, WEIR_FAILED, NULL, &error);
    return NULL;
}

static struct execution *begin_flow(struct weir_run *run, const char *name, struct offload *offload)
{
    struct weir_error error = {0};
    pthread_mutex_lock(&run->lock);
    uint64_t began = run_clock(run);
    pthread_mutex_unlock(&run->lock);
    if (!sessions_run_sql(run->sessions, weir_plan_flow(run->plan, name)->node, "sql_before", &error)) {
        run_stop(run, WEIR_FAILED, NULL, &error);
        return NULL;
    }
    struct check_request request = {
        .options = run->options.check, .sessions = run->sessions, .now = run->plan->now, .about_to_run = true};
    request.options.flows = &name;
    request.options.flow_count = 1;
    struct weir_plan *plan = plan_flow(run, &request, offload);
    struct execution *execution = plan ? execution_create(run, plan) : NULL;
    if (execution && enlist(run, execution, began))
        return execution;
    if (execution)
        execution_free(execution);
    run_stop(run, WEIR_FAILED, NULL, NULL);
    return NULL;
}

static void run_flow(struct weir_run *run, const char *name, bool is_last)
{
    struct offload offload = {0};
    struct execution *execution = begin_flow(run, name, &offload);
    if (execution)
        execution_run(execution);
    sessions_end_flow(run->sessions);
    offload_end(&offload);
    pthread_mutex_lock(&run->lock);
    if (execution) {
        execution->ended = run_clock(run);
        execution->peak_bytes = count_read(&run->memory.peak);
    } else if (run->stop_reason == WEIR_REFUSED && run->options.mode == WEIR_DRY_RUN && run->execution_count) {
        run_note_locked(run, "a dry run commits nothing, so %s cannot read what an earlier flow would write", name);
    }
    /* A cancel that came too late for the last flow changes nothing. */
    run->committing &= is_last;
    if (run->cancel_wanted && !run->committing)
        run_stop_locked(run, WEIR_CANCELLED, NULL, NULL);
    pthread_mutex_unlock(&run->lock);
}

void run_flows(struct weir_run *run)
{
    const struct weir_check_options *chosen = &run->options.check;
    run->plan = check(run, run->project,
                      &(struct check_request){.options = *chosen, .max_bytes = memory_reservable(&run->memory)});
    if (!run->plan)
        return;
    struct weir_error error = {0};
    if (!budget_admit_run(run, &error) ||
        (run->options.spark_master && !offload_admits(&run->memory, run->plan, &error))) {
        run_stop(run, error.message[0] ? WEIR_REFUSED : WEIR_FAILED, NULL, &error);
        return;
    }
    struct session model = {.settings.plan = run->plan,
                            .host = run->host,
                            .memory = &run->memory,
                            .mode = run->options.mode,
                            .temp_dir = run->options.temp_dir,
                            .stopping = &run->stopping};
    run->sessions = sessions_create_like(&model, true);
    if (!run->sessions)
        run_stop(run, WEIR_FAILED, NULL, NULL);
    size_t count = chosen->flow_count ? chosen->flow_count : run->plan->flow_count;
    for (size_t i = 0; i < count && !run->stopping; i++)
        run_flow(run, chosen->flow_count ? chosen->flows[i] : run->plan->flows[i].name, i + 1 == count);
    sessions_free(run->sessions);
}
