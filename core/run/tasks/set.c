#include "run/runner.h"

static bool check_set(struct check *check)
{
    size_t count;
    const struct weir_node *first = setting_items(&check->settings, "set", &count);
    check->component->detail = weir_format(check->arena, "%s = %s%s", first->key, first->text, count > 1 ? ", …" : "");
    return true;
}

static void sample_set(struct check *check)
{
    check_sample_assignments(check, "set");
}

static bool run_set(struct attempt *attempt, struct weir_error *error)
{
    return attempt_assign_all(attempt, "set", error);
}

const struct task_def set_task = {
    .type =
        TASK_TYPE(.name = "set", .title = "Set Variables", .summary = "Sets variables to the values of expressions",
                  .synonyms = "expression, assign, declare",
                  .manual = "They are set in order, so each expression sees those before it.\n\n"
                            "```yaml\nnext: {type: set, set: {day: 'DATEADD(\"day\", 1, @[day])'}}\n```\n",
                  .properties = PROPERTIES(PROPERTY(.key = "set", .kind = WEIR_PROPERTY_ASSIGNMENTS, .required = true,
                                                    .help = "Each variable, and the expression for its new value"))),
    .check = check_set,
    .sample = sample_set,
    .run = run_set,
};
