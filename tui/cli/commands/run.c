#include "cli/command.h"
#include "cli/watch.h"

#include "weir/files.h"

#include <string.h>
#include <unistd.h>

static bool store_report(const struct invocation *call, struct weir_run *run, const char *path)
{
    struct weir_text json = {.memory = weir_host_memory(call->host)};
    struct weir_error error = {0};
    weir_run_report(run, &json);
    bool stored = !json.failed && weir_file_store(call->host, path, json.bytes, json.length, &error);
    weir_text_free(&json);
    return stored || complain("the run has ended, but its report is lost: %s", weir_error_text(&error));
}

static bool report_has_a_place(const struct invocation *call, const struct weir_run_options *options)
{
    const char *path = option_value(call, "report");
    struct weir_plan *plan = path ? weir_plan_check(call->project, &options->check) : NULL;
    struct weir_error error = {0};
    bool has_place = plan && weir_plan_uses_file(plan, path)
                         ? weir_fail(&error, "would replace %s, which the project uses; name another file", path)
                         : !path || weir_file_can_be_stored(call->host, path, &error);
    weir_plan_free(plan);
    return has_place || complain("--report %s", weir_error_text(&error));
}

static enum exit_status run_and_record(const struct invocation *call, const struct weir_run_options *options)
{
    struct weir_error error = {0};
    catch_interrupts();
    struct weir_run *run = weir_run_start(call->project, options, &error);
    if (!run)
        return report_error(&error, EXIT_FAILED);
    struct weir_recorder *recorder = weir_recorder_create(call->project, options);
    bool on_terminal = isatty(STDERR_FILENO) && !option_value(call, "quiet");
    watch_run(run, recorder, on_terminal);
    enum exit_status status = report_outcome(call->host, run);
    if (status == EXIT_OK && on_terminal && options->mode == WEIR_DRY_RUN)
        complain("this was a dry run, so nothing was committed");
    const char *report = option_value(call, "report");
    if (report && !store_report(call, run, report) && status == EXIT_OK)
        status = options->mode == WEIR_COMMIT ? EXIT_PARTIAL : EXIT_FAILED;
    /* A run from cron may have no home folder to keep a history in, and is none the worse. */
    weir_recorder_save(recorder, &error);
    weir_recorder_free(recorder);
    weir_run_free(run);
    return status;
}

static bool choose_where(const struct invocation *call, struct weir_run_options *options)
{
    const char *place = option_value(call, "on");
    bool on_spark = place && strcmp(place, "spark") == 0;
    options->pushdown = option_value(call, "pushdown") != NULL;
    options->spark_master = option_value(call, "master");
    if (place && !on_spark && strcmp(place, "engine") != 0)
        return complain("--on takes engine or spark, not %s", place);
    if (on_spark != (options->spark_master != NULL))
        return complain("--on spark and --master go together, as in --on spark --master spark://host:7077");
    return !on_spark || !options->pushdown || complain("--pushdown and --on spark cannot be combined");
}

static bool choose_recovery(const struct invocation *call, struct weir_run_options *options)
{
    const char *way = option_value(call, "recover");
    if (way)
        options->recovery = strcmp(way, "finish") == 0 ? WEIR_RECOVER_FINISH : WEIR_RECOVER_UNDO;
    return !way || options->recovery == WEIR_RECOVER_FINISH || strcmp(way, "undo") == 0 ||
           complain("--recover takes finish or undo, not %s", way);
}

static enum exit_status run_project(struct invocation *call)
{
    struct weir_run_options options = {.mode = option_value(call, "dry-run") ? WEIR_DRY_RUN : WEIR_COMMIT,
                                       .resumes = option_value(call, "resume") != NULL,
                                       .on_note = print_note};
    if (!invocation_run_options(call, &options) || !choose_where(call, &options) || !choose_recovery(call, &options) ||
        !invocation_load_job(call, &options.check) || !report_has_a_place(call, &options))
        return EXIT_WRONG_CALL;
    return run_and_record(call, &options);
}

const struct command run_command = {
    .name = "run",
    .operands = "FILE [JOB|FLOW...]",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Run a project's job, or its flows in order",
    .examples = "weir run orders.yaml\n"
                "weir run orders.yaml load --set day=2026-02-01 --memory 256MB --report run.json\n"
                "weir run warehouse.yaml nightly --resume\n"
                "weir run orders.yaml --dry-run --scheduler ssis",
    .options = OPTIONS(
        &set_option, &env_option, &memory_option, &threads_option, &temp_dir_option, &scheduler_option,
        OPTION(.name = "dry-run", .help = "do all the work and commit nothing"),
        OPTION(.name = "resume", .help = "continue a job from the task at which it last failed"),
        OPTION(.name = "recover", .argument = "finish|undo", .help = "settle an interrupted commit that weir cannot"),
        OPTION(.name = "pushdown", .help = "let each database do as much of the work as it can"),
        OPTION(.name = "on", .argument = "engine|spark", .help = "where the flows run"),
        OPTION(.name = "master", .argument = "URL", .help = "spark's master: spark://host:7077, yarn, local[*]"),
        OPTION(.name = "report", .argument = "FILE", .help = "write each task's and component's figures as JSON"),
        OPTION(.name = "quiet", .letter = 'q', .help = "show no progress on a terminal")),
    .run = run_project,
};
