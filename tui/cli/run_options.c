/* The options that say how a project is checked and run. */
#include "cli/command.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* Below this, "256" was surely meant as megabytes. */
enum { MIN_BUDGET = 64 * 1024 };

const struct command_option set_option = {
    .name = "set", .argument = "NAME=VALUE", .help = "give a parameter a value; may be repeated"};
const struct command_option env_option = {.name = "env",
                                          .argument = "NAME",
                                          .help =
                                              "take parameters and connections from environments/NAME.yaml, or a path"};
const struct command_option memory_option = {
    .name = "memory", .argument = "SIZE", .help = "the memory budget, such as 256MB (default: half of the machine's)"};
const struct command_option threads_option = {
    .name = "threads", .argument = "N", .help = "how many threads work (default: one for each core)"};
const struct command_option temp_dir_option = {
    .name = "temp-dir", .argument = "DIR", .help = "where rows spill (default: $TMPDIR, else /var/tmp)"};
const struct command_option scheduler_option = {
    .name = "scheduler", .argument = "weir|ssis", .help = "ssis moves only full buffers, with no watermarks"};
const struct command_option run_scripts_option = {.name = "run-scripts",
                                                  .help = "run the flow's scripts, which is otherwise not done"};

static bool read_parameters(struct invocation *call, struct weir_check_options *options)
{
    struct weir_parameter *overrides = WEIR_ARENA_NEW(&call->arena, struct weir_parameter, call->option_count);
    options->overrides = overrides;
    options->override_count = 0;
    WEIR_EACH (given, call->options, overrides ? call->option_count : 0) {
        if (given->option != &set_option)
            continue;
        const char *equals = strchr(given->value, '=');
        if (!equals)
            return complain("--set takes NAME=VALUE, not \"%s\"", given->value);
        overrides[options->override_count++] = (struct weir_parameter){
            .name = weir_arena_copy(&call->arena, given->value, (size_t)(equals - given->value)), .value = equals + 1};
    }
    return !call->arena.exhausted;
}

static bool read_environment(struct invocation *call, struct weir_check_options *options)
{
    struct weir_error error = {0};
    const char *name = option_value(call, env_option.name), *project = call->operand_count ? call->operands[0] : "";
    options->environment = name ? weir_environment_load(call->host, project, name, &call->arena, &error) : NULL;
    return !name || options->environment || complain("%s", weir_error_text(&error));
}

bool invocation_run_options(struct invocation *call, struct weir_run_options *options)
{
    uint64_t threads = 0;
    if (!read_parameters(call, &options->check) || !read_environment(call, &options->check) ||
        !option_number(call, threads_option.name, 1, WEIR_MAX_THREADS, &threads))
        return false;
    options->threads = (unsigned)threads;
    options->runs_scripts = option_value(call, run_scripts_option.name) != NULL;
    const char *budget = option_value(call, memory_option.name), *scheduler = option_value(call, scheduler_option.name);
    if (budget && (!weir_size_parse(budget, &options->memory_budget) || options->memory_budget < MIN_BUDGET))
        return complain("--memory takes a size of at least 64KB, such as 256MB or 2GB, not \"%s\"", budget);
    if (scheduler && strcasecmp(scheduler, "ssis") == 0)
        options->scheduler = WEIR_SCHEDULER_SSIS;
    else if (scheduler && strcasecmp(scheduler, "weir") != 0)
        return complain("--scheduler takes weir or ssis, not \"%s\"", scheduler);
    struct stat status;
    const char *folder = options->temp_dir = option_value(call, temp_dir_option.name);
    return !folder || (stat(folder, &status) == 0 && S_ISDIR(status.st_mode)) ||
           complain("--temp-dir: %s is not a folder", folder);
}

bool invocation_load_project(struct invocation *call, struct weir_check_options *options)
{
    struct weir_error error = {0};
    options->flows = (const char *const *)call->operands + 1;
    options->flow_count = call->operand_count - 1;
    call->project = weir_project_load(call->host, call->operands[0], &error);
    return call->project || complain("%s", weir_error_text(&error));
}

bool invocation_load_job(struct invocation *call, struct weir_check_options *options)
{
    if (!invocation_load_project(call, options))
        return false;
    const struct weir_node *jobs = weir_node_get(weir_project_root(call->project), "jobs");
    if (options->flow_count == 1 && weir_node_get(jobs, options->flows[0])) {
        options->job = options->flows[0];
        options->flow_count = 0;
    }
    return true;
}

enum exit_status invocation_check(struct invocation *call, bool contact_servers)
{
    struct weir_run_options options = {.check.contact_servers = contact_servers};
    if (!invocation_run_options(call, &options) || !invocation_load_job(call, &options.check))
        return EXIT_WRONG_CALL;
    call->plan = weir_plan_check(call->project, &options.check);
    return call->plan ? EXIT_OK : report_no_memory();
}
