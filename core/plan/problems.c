#include "plan/checker.h"

#include "project/syntax_error.h"

WEIR_PRINTF(4, 0)
static bool report_problem(struct checker *checker, unsigned line, const char *property, const char *format,
                           va_list arguments)
{
    struct weir_plan *plan = &checker->plan;
    struct weir_problem problem = {.line = MAX(line % ENVIRONMENT_LINES, 1),
                                   .is_in_environment = line > ENVIRONMENT_LINES,
                                   .flow = checker->flow ? checker->flow->name : NULL,
                                   .component = checker->component ? checker->component->name : NULL,
                                   .is_in_job = checker->flow && checker->flow->is_job,
                                   .property = property ? weir_arena_text(&checker->arena, property) : NULL,
                                   .message = weir_arena_vformat(&checker->arena, format, arguments)};
    /* A space that only looks like one may be the cause. Finding it reads the whole file, so only the first asks. */
    struct odd_space space =
        plan->problem_count ? (struct odd_space){0} : find_odd_space(weir_document_text(checker->document));
    if (problem.message && space.line == MAX(line, 1))
        problem.message =
            weir_arena_format(&checker->arena, "%s; " ODD_SPACE_ADVICE, problem.message, space.line, space.name);
    if (!problem.message || !WEIR_ARENA_EXTEND(&checker->arena, plan->problems, plan->problem_count))
        return false;
    plan->problems[plan->problem_count++] = problem;
    if (checker->flow)
        checker->flow->problem_count++;
    if (checker->component)
        checker->component->problem_count++;
    return false;
}

bool checker_report(struct checker *checker, unsigned line, const char *property, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_problem(checker, line, property, format, arguments);
    va_end(arguments);
    return false;
}

void checker_forget(struct checker *checker, size_t count)
{
    size_t dropped = checker->plan.problem_count - count;
    checker->plan.problem_count = count;
    checker->flow->problem_count -= dropped;
    if (checker->component)
        checker->component->problem_count -= dropped;
}

bool checker_expect_map(struct checker *checker, const struct weir_node *node, const char *example)
{
    return node->kind == WEIR_MAP || node->is_null ||
           checker_report(checker, node->line, NULL, "%s must be a map, such as %s", node->key ? node->key : "the file",
                          example);
}

static unsigned line_of(const struct check *check, const char *key)
{
    const struct weir_node *node = key ? weir_node_get(check->settings.node, key) : NULL;
    return (node ? node : check->settings.node)->line;
}

bool check_problem(struct check *check, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_problem(check->checker, line_of(check, key), key, format, arguments);
    va_end(arguments);
    return false;
}

bool check_problem_at(struct check *check, const char *key, const struct weir_node *entry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_problem(check->checker, entry->line, key, format, arguments);
    va_end(arguments);
    return false;
}

bool check_problem_was(struct check *check, enum weir_error_kind kind)
{
    if (!check->arena->exhausted)
        check->plan->problems[check->plan->problem_count - 1].kind = kind;
    return false;
}

bool check_error(struct check *check, const char *key, const struct weir_error *error)
{
    if (!error->message[0])
        return false;
    check_problem(check, error->property[0] ? error->property : key, "%s", error->message);
    return check_problem_was(check, error->kind);
}

bool check_source_unread(struct check *check)
{
    check->checker->deferred = true;
    if (!check->component->caution)
        check->component->caution =
            "its columns are not known until the run; declare them to have the flow checked now";
    return false;
}

bool check_is_in_job(const struct check *check)
{
    return check->checker->is_in_job;
}

bool check_awaits_variable(struct check *check, enum weir_language language, const char *text)
{
    bool awaits = text && plan_inheritance(check->plan, language, text).is_pending;
    check->checker->deferred |= awaits;
    return awaits;
}

static bool may_yet_be_made(struct check *check, const char *key)
{
    if (check_is_in_job(check))
        return true;
    const char *connection = weir_node_text(check->settings.node, "connection");
    if (connection)
        return !sessions_may_open(check->sessions, connection) || weir_node_get(check->flow->node, "sql_before") ||
               check->flow->node != weir_node_get(check->plan->root, "flows")->items;
    const char *written = key ? weir_node_text(check->settings.node, key) : NULL;
    if (written && plan_inheritance(check->plan, WEIR_PLAIN_TEXT, written).is_pending)
        return true;
    struct weir_error ignored;
    const char *path = key ? setting_path(&check->settings, key, check->arena, &ignored) : NULL;
    return path && checker_earlier_flow_writes(check->checker, path);
}

bool check_source_missing(struct check *check, const char *key, const struct weir_error *error)
{
    if (error->message[0] && !check->about_to_run && may_yet_be_made(check, key))
        return check_source_unread(check);
    return check_error(check, key, error);
}

struct unread_source {
    struct weir_component *component;
    const char *key, *cause;
    bool may_yet_be_made;
};

bool check_source_declared(struct check *check, const char *key, const char *cause)
{
    struct unread_source *source = WEIR_ARENA_NEW(check->arena, struct unread_source, 1);
    if (!source || !(cause = weir_arena_text(check->arena, cause)))
        return false;
    *source = (struct unread_source){check->component, key, cause,
                                     check->stopping && !check->about_to_run && may_yet_be_made(check, key)};
    plan_of(check->component)->unread_source = source;
    return true;
}

/* Outside a run the column may just be misspelt, so the problem tells both causes. In a run only the source counts:
 * either it is read later and the flow is checked again, or the flow is refused for want of it. */
void checker_blame_unread_source(struct checker *checker, size_t count)
{
    struct weir_component *component = checker->component;
    const struct unread_source *source = component->internal->unread_source;
    bool is_to_blame = false;
    for (size_t i = count; source && i < checker->plan.problem_count; i++) {
        struct weir_problem *problem = &checker->plan.problems[i];
        if (problem->kind != WEIR_ERROR_UNKNOWN_COLUMN)
            continue;
        is_to_blame = true;
        problem->message = weir_arena_format(&checker->arena, "%s, so %s has only the columns that it declares: %s",
                                             source->cause, source->component->name, problem->message);
    }
    if (!is_to_blame || !checker->request.stopping)
        return;
    checker_forget(checker, count);
    checker->component = source->component;
    if (!source->may_yet_be_made && !source->component->problem_count)
        checker_report(checker, source->component->node->line, source->key, "%s", source->cause);
    checker->component = component;
}

void weir_problem_describe(struct weir_text *text, const struct weir_plan *plan, const struct weir_problem *problem)
{
    weir_text_format(text, "%s:%u: ", problem->is_in_environment ? plan->environment->path : plan->path, problem->line);
    if (problem->component)
        weir_text_format(text, "%s: ", problem->component);
    weir_text_add(text, problem->message);
}
