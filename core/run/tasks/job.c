#include "run/runner.h"
#include "weir/files.h"

static bool check_job(struct check *check)
{
    const char *job = setting_text(&check->settings, "job"), *project = setting_text(&check->settings, "project");
    if (!job && !project)
        return check_problem(check, "job", "job is not set yet");
    check->component->detail = job && project ? weir_format(check->arena, "%s in %s", job, weir_path_base_name(project))
                               : job          ? job
                                              : project;
    return check_job_call(check);
}

static void sample_job(struct check *check)
{
    if (!setting_node(&check->settings, "project"))
        check_sample_assignments(check, "with");
}

static bool run_job(struct attempt *attempt, struct weir_error *error)
{
    const struct settings *settings = &attempt->settings;
    const char *path = NULL;
    if (setting_node(settings, "project") && !(path = setting_path(settings, "project", &attempt->arena, error)))
        return false;
    size_t count;
    const struct weir_node *with = setting_items(settings, "with", &count);
    struct weir_parameter *values = WEIR_ARENA_NEW(&attempt->arena, struct weir_parameter, count);
    for (size_t i = 0; values && i < count; i++) {
        values[i].name = with[i].key;
        if (!plan_evaluate(settings->plan, with[i].text, &attempt->arena, &values[i], error))
            return weir_fail_within(error, "%s", with[i].key);
    }
    return values && attempt_run_job(attempt, path, setting_text(settings, "job"), values, count, error);
}

const struct task_def job_task = {
    .type = TASK_TYPE(
            .name = "job", .title = "Run Job", .summary = "Runs another job, of this project or another",
            .synonyms = "execute package, child package",
            .manual =
                "This is SSIS's Execute Package. A job of this project shares its variables; those in "
                "`with` get their old values back when it ends. Another project has its own, and `with` "
                "gives them values as `--set` would. Either takes part in a transaction around this "
                "task.\n\n"
                "```yaml\nnorth: {type: job, project: region.yaml, with: {region: '\"north\"', day: '@[day]'}}\n```\n",
            .properties = PROPERTIES(
                PROPERTY(.key = "job", .kind = WEIR_PROPERTY_JOB,
                         .help = "The job to run; in another project, the first unless this is given"),
                PROPERTY(.key = "project", .kind = WEIR_PROPERTY_READ_PATH, .help = "Another project's file"),
                PROPERTY(.key = "with", .kind = WEIR_PROPERTY_EXPRESSIONS,
                         .help = "Parameters of the job, and an expression for each"))),
    .check = check_job,
    .sample = sample_job,
    .run = run_job,
};
