#include "cli/command.h"

/* Gives how many components or tasks there are. */
static size_t report_cautions(const struct weir_plan *plan, const struct weir_flow *flows, size_t count)
{
    size_t components = 0;
    WEIR_EACH (flow, flows, count) {
        components += flow->component_count;
        WEIR_EACH (component, flow->components, flow->component_count) {
            if (component->caution)
                complain("%s:%u: %s: note: %s", plan->path, component->node->line, component->name, component->caution);
            if (weir_node_text(component->node, "todo"))
                complain("%s:%u: %s: to do: %s", plan->path, component->node->line, component->name,
                         weir_node_text(component->node, "todo"));
        }
    }
    return components;
}

static enum exit_status check_project(struct invocation *call)
{
    enum exit_status status = invocation_check(call, option_value(call, "connect") != NULL);
    if (status != EXIT_OK)
        return status;
    const struct weir_plan *plan = call->plan;
    const char *unfinished = weir_unfinished_commit(call->host, plan->path);
    if (unfinished)
        complain("%s: note: %s", plan->path, unfinished);
    if (!report_problems(call->host, plan))
        return EXIT_WRONG_CALL;
    size_t tasks = report_cautions(plan, plan->jobs, plan->job_count);
    size_t components = report_cautions(plan, plan->flows, plan->flow_count);
    weir_text_add(&call->output, "No problems in ");
    if (plan->job_count && plan->jobs[0].name[0])
        weir_text_format(&call->output, "%s of %s, and ", weir_counted_label(plan->job_count, "job").text,
                         weir_counted_label(tasks, "task").text);
    weir_text_format(&call->output, "%s of %s.\n", weir_counted_label(plan->flow_count, "flow").text,
                     weir_counted_label(components, "component").text);
    return print_output(call);
}

const struct command check_command = {
    .name = "check",
    .operands = "FILE [JOB|FLOW...]",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "List a project's problems, each with its line and fix",
    .examples = "weir check orders.yaml\nweir check orders.yaml load --set day=2026-02-01 --connect",
    .options = OPTIONS(&set_option, &env_option,
                       OPTION(.name = "connect", .help = "also ask database servers for their columns")),
    .run = check_project,
};
