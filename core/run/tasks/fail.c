#include "run/runner.h"

static bool run_fail(struct attempt *attempt, struct weir_error *error)
{
    const char *message = attempt_message(attempt, error);
    return message && weir_fail(error, "%s", message[0] ? message : "it failed, with an empty message");
}

const struct task_def fail_task = {
    .type = TASK_TYPE(.name = "fail", .title = "Fail", .summary = "Fails, with a message",
                      .synonyms = "raiserror, throw, abort",
                      .manual =
                          "With `when`, it is a check that must hold. Tasks that are wired after it are skipped "
                          "with it, so let the others follow in the file's order.\n\n"
                          "```yaml\n"
                          "too_few: {type: fail, when: '@[rows] < 100', message: \"only ${rows} rows\", after: load}\n"
                          "```\n",
                      .properties = PROPERTIES(&message_property)),
    .check = check_message,
    .run = run_fail,
};
