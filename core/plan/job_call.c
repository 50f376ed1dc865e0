/* Checks a task that runs a job: what it gives the job, and for another project's, that project. */
#include "plan/checker.h"

#include "base/file.h"

const char *project_first_job(const struct weir_project *project)
{
    const struct weir_node *jobs = weir_node_get(weir_project_root(project), "jobs");
    return jobs && jobs->kind == WEIR_MAP && jobs->count ? jobs->items[0].key : NULL;
}

/* `called` is the checker of the project that has the job, or NULL if that is not known. */
static bool check_with(struct check *check, const struct checker *called)
{
    size_t count;
    bool fits = true;
    const struct weir_node *entries = setting_items(&check->settings, "with", &count);
    WEIR_EACH (entry, entries, count) {
        struct weir_type type;
        const struct weir_parameter *variable = NULL;
        if (called == check->checker)
            fits &= (variable = checker_settable(check->checker, entry, "with", entry->key)) != NULL;
        else if (called && !(variable = plan_parameter(&called->plan, entry->key)))
            fits = check_problem_at(check, "with", entry, "%s has no parameter %s", called->plan.path, entry->key);
        fits &= checker_fit_expression(check->checker, entry, "with", entry->text, &type) &&
                (!variable || checker_fit_type(check->checker, entry, "with", variable, type));
    }
    return fits;
}

static bool check_depth(struct check *check, const struct job_call *call)
{
    unsigned depth = 0;
    for (const struct job_call *outer = call->outer; outer; outer = outer->outer, depth++)
        if (strcmp(outer->job, call->job) == 0 && paths_are_one_file(outer->project_path, call->project_path))
            return check_problem(check, "project", "the jobs make a circle: %s of %s would run again inside itself",
                                 call->job, call->project_path);
    return depth < 2 * WEIR_MAX_NESTING ||
           check_problem(check, "project", "jobs may run each other %d deep", WEIR_MAX_NESTING);
}

static bool check_project(struct check *check, const struct weir_project *project)
{
    const struct check_request *own = &check->checker->request;
    const char *named = setting_text(&check->settings, "job"), *job = named ? named : project_first_job(project);
    struct job_call here = {check->plan->path, check->flow->name, own->caller};
    struct job_call call = {weir_project_path(project), job ? job : "", &here};
    if (!check_depth(check, &call))
        return false;
    struct name_table first_calls = {.arena = check->arena};
    struct name_table *calls = own->checked_calls ? own->checked_calls : &first_calls;
    const char *key = weir_format(calls->arena, "%s %s", path_key(call.project_path).text, call.job);
    /* Once is enough, however many ways lead to it. */
    bool is_known = name_table_get(calls, key) != NULL;
    struct check_request request = {.options = own->options,
                                    .without_flows = is_known,
                                    .is_in_transaction = true,
                                    .caller = &call,
                                    .supplied = setting_node(&check->settings, "with"),
                                    .checked_calls = calls};
    request.options.job = job;
    request.options.override_count = request.options.flow_count = 0;
    struct weir_plan *plan = name_table_put(calls, key, key) ? plan_check(project, &request) : NULL;
    bool fits = plan && check_with(check, (const struct checker *)plan);
    if (fits && !is_known && plan->problem_count) {
        struct weir_text text = {.memory = check->arena->memory};
        weir_problem_describe(&text, plan, plan->problems);
        fits = check_problem(check, "project", "%s", weir_text_keep(&text, check->arena));
    }
    weir_plan_free(plan);
    return fits;
}

bool check_job_call(struct check *check)
{
    const char *written = setting_text(&check->settings, "project");
    if (!written)
        return check_with(check, check->checker);
    if (plan_inheritance(check->plan, WEIR_PLAIN_TEXT, written).is_pending)
        return check_with(check, NULL);
    struct weir_error error = {0};
    const char *path = setting_path(&check->settings, "project", check->arena, &error);
    struct weir_project *project = path ? weir_project_load(check->host, path, &error) : NULL;
    if (!project)
        return check_error(check, "project", &error);
    bool fits = check_project(check, project);
    weir_project_free(project);
    return fits;
}
