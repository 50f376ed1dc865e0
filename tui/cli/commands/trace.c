#include "weir/trace.h"
#include "cli/command.h"
#include "terminal/surface.h"

#include <string.h>

static bool read_keys(struct invocation *call, struct weir_trace_request *request)
{
    struct weir_trace_key *keys = WEIR_ARENA_NEW(&call->arena, struct weir_trace_key, call->operand_count);
    request->keys = keys;
    for (size_t i = 2; keys && i < call->operand_count; i++) {
        const char *given = call->operands[i], *equals = strchr(given, '=');
        if (!equals || equals == given)
            return complain("give the key as COLUMN=VALUE, such as OrderId=4711, not \"%s\"", given);
        keys[request->key_count++] = (struct weir_trace_key){
            weir_format(&call->arena, "%.*s", (int)(equals - given), given), equals[1] ? equals + 1 : NULL};
    }
    return keys || complain("out of memory");
}

static enum exit_status trace(struct invocation *call)
{
    struct weir_run_options options = {0};
    struct weir_trace_request request = {.flow = call->operands[1], .output = option_value(call, "at")};
    if (!invocation_run_options(call, &options) || !read_keys(call, &request) ||
        !invocation_load_project(call, &options.check))
        return EXIT_WRONG_CALL;
    struct weir_trace found;
    struct weir_error error = {0};
    if (!weir_trace_row(call->project, &options, &request, &call->arena, &found, &error))
        return report_error(&error, EXIT_FAILED);
    int width = 0;
    WEIR_EACH (step, found.steps, found.count)
        width = larger(width, text_width(step->component));
    WEIR_EACH (step, found.steps, found.count) {
        const char *line =
            weir_format(&call->arena, "%s%*s  %-*s%s", step->component, width - text_width(step->component), "",
                        *step->reason ? 12 : 0, weir_fate_name(step->fate), step->reason);
        weir_text_add_printable(&call->output, line, strlen(line));
        weir_text_add(&call->output, "\n");
    }
    return print_output(call);
}

const struct command trace_command = {
    .name = "trace",
    .operands = "FILE FLOW COLUMN=VALUE...",
    .min_operands = 3,
    .max_operands = SIZE_MAX,
    .summary = "Show where a row goes in a flow and why, and write nothing",
    .examples = "weir trace orders.yaml load OrderId=4711\n"
                "weir trace orders.yaml load OrderId=4711 Line=2 --at lines",
    .options =
        OPTIONS(OPTION(.name = "at", .argument = "OUTPUT",
                       .help = "whose columns are meant (default: the last component that has them)"),
                &set_option, &env_option, &run_scripts_option, &memory_option, &threads_option, &temp_dir_option),
    .run = trace,
};
