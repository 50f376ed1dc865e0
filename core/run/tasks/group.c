#include "run/runner.h"

static bool run_group(struct attempt *attempt, struct weir_error *error)
{
    (void)error;
    return attempt_run_tasks(attempt, NULL);
}

const struct task_def group_task = {
    .type = TASK_TYPE(.name = "group", .title = "Group", .summary = "Holds tasks that succeed or fail as one",
                      .synonyms = "sequence container, transaction",
                      .manual = "This is SSIS's Sequence Container. Its tasks go under `tasks`.\n\n"
                                "```yaml\n"
                                "dimensions:\n"
                                "  type: group\n"
                                "  parallel: 2\n"
                                "  tasks:\n"
                                "    customers: {type: flow, flow: customers}\n"
                                "    products: {type: flow, flow: products}\n"
                                "```\n",
                      .is_container = true,
                      .properties = PROPERTIES(&transaction_property, &parallel_property, &max_errors_property)),
    .run = run_group,
};
