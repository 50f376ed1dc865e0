/* Checks a flow with the variables as they stand, offers it to a database or to Spark, and runs what is left. */
#include "run/job_state.h"

#include "base/file_changes.h"
#include "plan/sessions.h"
#include "pushdown/offload.h"
#include "weir/sql.h"

#include <stdio.h>

/* A preview needs only its own part of the flow. */
static bool can_run(const struct weir_run *run, const struct weir_plan *plan, bool finally)
{
    if (run->options.on_rows)
        return plan->flow_count == 1;
    if (!run->options.preview)
        return !plan->problem_count;
    const struct weir_component *target;
    size_t output;
    struct weir_error ignored;
    return plan->flow_count == 1 && plan->job_count == !finally &&
           flow_find_output(plan->flows, run->options.preview, &target, &output, &ignored) &&
           (!finally || target->internal->runnable);
}

/* Once a job is under way, a problem is a failure of the task like any other. */
static void fail_task(struct attempt *attempt, struct weir_plan *plan)
{
    struct weir_text text = {.memory = attempt->arena.memory};
    struct weir_error error = {0};
    for (size_t i = 0; i < plan->problem_count && text.length < sizeof error.message; i++) {
        weir_text_add(&text, i ? "; " : "");
        weir_problem_describe(&text, plan, &plan->problems[i]);
    }
    weir_fail(&error, "%s", weir_text_string(&text));
    if (plan->problems[0].component)
        snprintf(attempt->failed_component, sizeof attempt->failed_component, "%s", plan->problems[0].component);
    attempt_stop(attempt, WEIR_FAILED, NULL, &error);
    weir_text_free(&text);
    weir_plan_free(plan);
}

struct weir_plan *check_for_run(struct attempt *attempt, const struct weir_project *project,
                                struct check_request *request)
{
    struct weir_run *run = attempt->run;
    request->stopping = &attempt->stopping;
    request->temp_dir = run->options.temp_dir;
    request->only_feeding = run->options.preview;
    struct weir_plan *plan = plan_check(project, request);
    if (plan && can_run(run, plan, request->about_to_run))
        return plan;
    if (plan && attempt->job && run->options.check.job) {
        fail_task(attempt, plan);
        return NULL;
    }
    run->refusal = plan;
    struct weir_error error = {0};
    if (plan)
        weir_fail(&error, "%s", plan->problem_count ? plan->problems[0].message : "the flow has problems");
    attempt_stop(attempt, plan ? WEIR_REFUSED : WEIR_FAILED, NULL, &error);
    return NULL;
}

/* The plan of what is left for the engine, once a database or Spark has its part. NULL if the attempt must stop. */
static struct weir_plan *plan_flow(struct attempt *attempt, struct check_request *request, struct offload *offload)
{
    const struct weir_run_options *options = &attempt->run->options;
    const struct weir_project *project = attempt->job->state->project;
    struct weir_plan *plan = check_for_run(attempt, project, request);
    if (!plan || options->mode == WEIR_INSPECT || options->wire_break_count || !offload)
        return plan;
    struct weir_error error = {0};
    const char *obstacle = options->spark_master && changes_count(changes_in_use())
                               ? "Spark cannot see the files that the transaction has changed"
                               : NULL;
    WEIR_EACH (component, plan->flows->components, plan->flows->component_count)
        obstacle = component_keeps_on_failure(component) ? "keep_on_failure needs every row to pass through the engine"
                                                         : obstacle;
    if (obstacle && !options->spark_master) {
        if (options->pushdown || weir_flow_wants_pushdown(plan->flows))
            attempt_note(attempt, WEIR_NOTE_REMARK, "nothing is pushed down: %s", obstacle);
        return plan;
    }
    bool began = (!obstacle || weir_fail(&error, "%s", obstacle)) &&
                 offload_begin(offload,
                               &(struct offload_request){.project = project,
                                                         .plan = plan,
                                                         .flow = plan->flows,
                                                         .sessions = attempt->sessions,
                                                         .pushdown = options->pushdown,
                                                         .spark_master = options->spark_master,
                                                         .stopping = &attempt->stopping,
                                                         .note = add_remark,
                                                         .context = attempt},
                               &error);
    if (began && !offload->project)
        return plan;
    weir_plan_free(plan);
    if (!began) {
        attempt_stop(attempt, WEIR_FAILED, NULL, &error);
        return NULL;
    }
    request->flow = weir_node_get(weir_node_get(weir_project_root(offload->project), "flows"), request->flow->key);
    return check_for_run(attempt, offload->project, request);
}

static bool find_rows(const struct weir_flow *flow, const struct wanted_rows *rows, struct row_collector *collector,
                      struct weir_error *error)
{
    *collector = (struct row_collector){.take = rows->take, .context = rows->context};
    return flow_find_rows(flow, rows->output, &collector->component, &collector->output, error) &&
           rows->begin(rows->context, &collector->component->outputs[collector->output].schema, error);
}

static void run_plan(struct attempt *attempt, struct weir_plan *plan, const struct wanted_rows *rows, uint64_t began)
{
    struct row_collector collector;
    struct weir_error error = {0};
    struct execution *execution = execution_create(attempt, plan);
    step_of(attempt)->execution = execution;
    if (!execution || (execution->flow->name[0] && !execution_enlist(execution, began)) ||
        (rows && !find_rows(execution->flow, rows, &collector, &error))) {
        attempt_stop(attempt, WEIR_FAILED, NULL, &error);
        return;
    }
    attempt->collector = rows ? &collector : NULL;
    run_with_rescue(attempt, execution);
    attempt->collector = NULL;
    WEIR_EACH (set, attempt->assignments, attempt->assignment_count)
        if (!attempt->stopping && !attempt_set(attempt, set->name, set->value, &error))
            attempt_stop(attempt, WEIR_FAILED, NULL, &error);
}

bool attempt_run_flow(struct attempt *attempt, const struct weir_node *flow, const struct wanted_rows *rows)
{
    struct weir_run *run = attempt->run;
    struct weir_error error = {0};
    pthread_mutex_lock(&run->lock);
    uint64_t began = run_clock(run);
    pthread_mutex_unlock(&run->lock);
    if (!sessions_run_sql(attempt->sessions, flow, "sql_before", &error))
        return attempt_stop(attempt, WEIR_FAILED, NULL, &error);
    struct check_request request = {.options = attempt->job->state->options,
                                    .sessions = attempt->sessions,
                                    .facts = attempt->settings.plan->facts,
                                    .variables = attempt->settings.plan->parameters,
                                    .flow = flow,
                                    .is_in_transaction =
                                        step_of(attempt)->is_in_transaction || run->options.mode == WEIR_INSPECT,
                                    .about_to_run = true};
    struct offload offload = {0};
    struct weir_plan *plan = plan_flow(attempt, &request, rows ? NULL : &offload);
    if (plan)
        run_plan(attempt, plan, rows, began);
    offload_end(&offload);
    return !attempt->stopping;
}
