#include "run/runner.h"

static bool check_flow(struct check *check)
{
    check->component->detail = setting_text(&check->settings, "flow");
    return true;
}

static bool run_flow(struct attempt *attempt, struct weir_error *error)
{
    (void)error;
    const struct weir_node *flows = weir_node_get(attempt->settings.plan->root, "flows");
    return attempt_run_flow(attempt, weir_node_get(flows, setting_text(&attempt->settings, "flow")), NULL);
}

const struct task_def flow_task = {
    .type = TASK_TYPE(.name = "flow", .title = "Data Flow", .summary = "Runs one of the project's flows",
                      .synonyms = "pipeline, transformation",
                      .manual = "The flow is checked again just before it runs, with the variables as they then stand. "
                                "They do not change while it runs.\n\n"
                                "```yaml\nload: {type: flow, flow: orders}\n```\n",
                      .properties = PROPERTIES(PROPERTY(.key = "flow", .kind = WEIR_PROPERTY_FLOW, .required = true,
                                                        .help = "The flow to run"))),
    .check = check_flow,
    .run = run_flow,
    .uses_data = true,
};
