#include "database/flows.h"

#include "weir/files.h"

#include <stdio.h>

const char *project_on(struct fixture *fixture, const char *connection, const char *flow)
{
    return weir_arena_format(&fixture->arena,
                             "weir: 1\nparameters: {who: 'o''neil\\', code: 007, nine: {type: int, value: 9}, "
                             "price: {type: 'decimal(9,2)', value: 2.5}, day: {type: date, value: "
                             "2026-01-31}}\nconnections: {db: {%s}}\nflows: {main: {%s}}\n",
                             connection, flow);
}

const char *succeeds_on(struct fixture *fixture, const char *connection, const char *flow)
{
    remove("out.csv");
    struct run_result result = run_project(fixture, project_on(fixture, connection, flow), NULL);
    if (result.outcome != WEIR_SUCCEEDED)
        fail_msg("%s\n%s\n%s", connection, flow, result.messages);
    return weir_file_exists("out.csv") ? read_file(fixture, "out.csv") : "";
}

const char *fails_on(struct fixture *fixture, const char *connection, const char *flow)
{
    struct run_result result = run_project(fixture, project_on(fixture, connection, flow), NULL);
    if (result.outcome == WEIR_SUCCEEDED)
        fail_msg("this should have failed:\n%s\n%s", connection, flow);
    return result.messages;
}

static struct weir_project *parse(struct fixture *fixture, const char *connection, const char *flow)
{
    struct weir_error error = {0};
    struct weir_project *project =
        weir_project_from_text(fixture->host, "flow.yaml", project_on(fixture, connection, flow), &error);
    assert_string_equal(error.message, "");
    return project;
}

struct weir_run *start_on(struct fixture *fixture, const char *connection, const char *flow)
{
    struct weir_error error = {0};
    struct weir_project *project = parse(fixture, connection, flow);
    struct weir_run *run = weir_run_start(project, &(struct weir_run_options){0}, &error);
    weir_project_free(project);
    assert_non_null(run);
    return run;
}

const char *finish_as(struct fixture *fixture, struct weir_run *run, enum weir_outcome outcome)
{
    enum weir_outcome found = weir_run_wait(run, -1);
    const char *message = found == WEIR_SUCCEEDED ? "" : weir_arena_text(&fixture->arena, weir_run_error(run)->message);
    weir_run_free(run);
    if (found != outcome)
        fail_msg("the outcome was %d, not %d: %s", found, outcome, message);
    return message;
}

struct weir_plan *plan_on(struct fixture *fixture, const char *connection, const char *flow)
{
    struct weir_project *project = parse(fixture, connection, flow);
    struct weir_plan *plan = weir_plan_check(project, NULL);
    weir_project_free(project);
    assert_non_null(plan);
    return plan;
}
