/* Stands for a task that an import could not convert. */
#include "run/runner.h"

static bool check_placeholder(struct check *check)
{
    check->component->detail = setting_text(&check->settings, "stands_for");
    return check_problem(check, NULL, "this placeholder (%s) cannot run; replace it, or set enabled: false",
                         check->component->detail);
}

static bool run_placeholder(struct attempt *attempt, struct weir_error *error)
{
    (void)attempt;
    return weir_fail(error, "a placeholder cannot run");
}

const struct task_def placeholder_task = {
    .type = TASK_TYPE(
            .name = "placeholder", .title = "Placeholder",
            .summary = "Holds the place of a task that is yet to be built",
            .manual =
                "`weir import` writes one for a Script Task or a task that weir lacks. It fails the check, unless "
                "it is disabled.\n\n"
                "```yaml\n"
                "name_file: {type: placeholder, stands_for: Script Task, writes: [file], enabled: false}\n"
                "```\n",
            .properties = PROPERTIES(
                PROPERTY(.key = "stands_for", .kind = WEIR_PROPERTY_TEXT, .default_value = "not built yet",
                         .help = "The kind of task that belongs here"),
                PROPERTY(.key = "language", .kind = WEIR_PROPERTY_TEXT, .help = "That of the script it stands for"),
                PROPERTY(.key = "reads", .kind = WEIR_PROPERTY_TEXTS, .help = "The variables that the script read"),
                PROPERTY(.key = "writes", .kind = WEIR_PROPERTY_VARIABLES, .help = "The variables that it could set"),
                PROPERTY(.key = "source", .kind = WEIR_PROPERTY_TEXT, .help = "The script, to read; it is never run"))),
    .check = check_placeholder,
    .run = run_placeholder,
};
