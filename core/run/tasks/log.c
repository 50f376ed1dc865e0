#include "run/runner.h"

static bool run_log(struct attempt *attempt, struct weir_error *error)
{
    const char *message = attempt_message(attempt, error);
    if (message)
        attempt_note(attempt, WEIR_NOTE_LOG, "%s", message);
    return message != NULL;
}

const struct task_def log_task = {
    .type =
        TASK_TYPE(.name = "log", .title = "Log", .summary = "Writes a line to the run's log",
                  .synonyms = "print, message",
                  .manual = "`weir run` prints it on standard error. A value from the environment shows as `***`.\n\n"
                            "```yaml\ntell: {type: log, message: \"${file} had ${rows} rows\", after: load}\n```\n",
                  .properties = PROPERTIES(&message_property)),
    .check = check_message,
    .run = run_log,
};
