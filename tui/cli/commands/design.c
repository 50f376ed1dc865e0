#include "cli/command.h"
#include "designer/session.h"

#include <unistd.h>

static enum exit_status design(struct invocation *call)
{
    struct weir_run_options options = {0};
    struct weir_error error = {0};
    if (!invocation_run_options(call, &options))
        return EXIT_WRONG_CALL;
    bool is_stuck = false;
    enum session_end end =
        session_run(call->host, &options, (const char *const *)call->operands, call->operand_count, &is_stuck, &error);
    enum exit_status status = end == SESSION_QUIT ? EXIT_OK : EXIT_INTERRUPTED;
    if (is_stuck)
        _exit((int)status);
    return end == SESSION_FAILED ? report_error(&error, EXIT_WRONG_CALL) : status;
}

const struct command design_command = {
    .name = "design",
    .operands = "[FILE...]",
    .max_operands = SIZE_MAX,
    .summary = "Open the designer on a project, an SSIS package, or CSV, Excel and SQLite files",
    .examples = "weir\nweir orders.yaml\nweir orders.csv customers.csv\nweir Package.dtsx",
    .options = OPTIONS(&set_option, &env_option, &run_scripts_option, &memory_option, &threads_option, &temp_dir_option,
                       &scheduler_option),
    .run = design,
};
