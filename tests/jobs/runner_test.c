/* What data cases cannot show of jobs: resuming, steering, the live state, the report and faults. */
#include "support/folder.h"

#include "plan/settings.h"
#include "weir/files.h"
#include "weir/job.h"

#include <string.h>

#define ENDLESS                                                                                                        \
    "flows: {endless: {components: {rows: {type: row_generator, rows: 1000000000000},"                                 \
    " count: {type: row_count, input: rows}}}}\n"

/* Each file's rows go to a table, between two flows that note the turn. */
static const char loading[] = "weir: 1\n"
                              "parameters: {file: {type: text}, turn: {type: int, value: 0}, tag: none}\n"
                              "connections: {db: {type: sqlite, path: a.db}}\n"
                              "jobs:\n"
                              "  load:\n"
                              "    tasks:\n"
                              "      first: {type: flow, flow: note}\n"
                              "      files:\n"
                              "        type: for_each\n"
                              "        files: '*.csv'\n"
                              "        set: {file: name}\n"
                              "        transaction: %s\n"
                              "        tasks:\n"
                              "          count: {type: set, set: {turn: '@[turn] + 1'}}\n"
                              "          note: {type: flow, flow: note}\n"
                              "          rows: {type: flow, flow: rows}\n"
                              "      alert: {type: log, message: alert, after: files.failed}\n"
                              "flows:\n"
                              "  note: {sql_before: {db: 'INSERT INTO t VALUES (:tag || :turn)'}}\n"
                              "  rows:\n"
                              "    components:\n"
                              "      a: {type: csv_source, path: '${file}', columns: {n: int}}\n"
                              "      out: {type: db_destination, input: a, connection: db, table: t, mode: append}\n";

static void lay_out_loading(struct fixture *fixture, const char *transaction, const char *second)
{
    fixture_empty_folder(fixture);
    struct weir_text yaml = {.memory = fixture->memory};
    const char *gap = strstr(loading, "%s");
    weir_text_format(&yaml, "%.*s%s%s", (int)(gap - loading), loading, transaction, gap + 2);
    write_file("flow.yaml", weir_text_keep(&yaml, &fixture->arena));
    sqlite_rows(fixture, "a.db", "CREATE TABLE t(n)");
    write_file("1.csv", "n\n10\n");
    write_file("2.csv", second);
    write_file("3.csv", "n\n30\n");
}

static void a_resumed_job_ends_as_an_undisturbed_one(void **state)
{
    struct fixture *fixture = *state;
    const char *output;
    for (const char *const *transaction = (const char *[]){"true", "false", NULL}; *transaction; transaction++) {
        lay_out_loading(fixture, *transaction, "n\noops\n");
        assert_int_equal(run_shell(fixture, &output, "weir run flow.yaml --set tag=x"), 1);
        assert_contains(output, " weir: load/rows: failed: a: ");
        assert_contains(output, " weir: load: the job failed at rows");
        assert_int_equal(strspn(output, "0123456789-: "), strlen("2026-01-31 02:15:00 "));
        assert_int_equal(run_shell(fixture, &output, "weir run flow.yaml --resume"), 1);
        assert_contains(output, "load/alert: alert");
        assert_true(weir_file_exists(".flow.load.resume"));
        write_file("2.csv", "n\n20\n");
        assert_int_equal(run_shell(fixture, &output, "weir run flow.yaml load --resume"), 0);
        assert_string_equal(output, "");
        assert_string_equal(sqlite_rows(fixture, "a.db", "SELECT group_concat(n) FROM t"), "x0,x1,10,x2,20,x3,30\n");
        assert_false(weir_file_exists(".flow.load.resume"));
    }
}

static void a_job_that_was_killed_is_not_resumed(void **state)
{
    const char *output;
    write_file("flow.yaml",
               "weir: 1\njobs: {j: {tasks: {a: {type: command, run: [sh, -c, 'cp .flow.j.resume left']}}}}\n");
    assert_int_equal(run_shell(*state, &output, "weir run flow.yaml --resume && mv left .flow.j.resume"), 0);
    assert_contains(output, "starts at the beginning");
    assert_int_equal(run_shell(*state, &output, "weir run flow.yaml --resume"), 2);
    assert_contains(output, "without --resume");
}

static void the_report_has_tasks_files_and_the_error(void **state)
{
    struct fixture *fixture = *state;
    lay_out_loading(fixture, "true", "n\noops\n");
    assert_int_equal(run_shell(fixture, NULL, "weir run flow.yaml --report r.json"), 1);
    const char *sql = "WITH r(j) AS (SELECT '%s') SELECT j->>'job', j->>'failed_task', j->>'error' LIKE '%%oops%%',"
                      " j->>'files_read', j->>'$.files[1].path', j->>'$.tasks[1].turns', j->>'$.tasks[4].runs',"
                      " j->>'$.tasks[4].outcome', j->>'$.tasks[5].outcome' FROM r";
    const char *report = read_file(fixture, "r.json"), *gap = strstr(sql, "%s");
    assert_string_equal(sqlite_rows(fixture, ":memory:",
                                    weir_format(&fixture->arena, "%.*s%s%s", (int)(gap - sql), sql, report, gap + 2)),
                        "load|rows|1|2|2.csv|2|2|failed|succeeded\n");
}

static void a_preview_takes_the_first_item_of_the_loop(void **state)
{
    const char *output;
    lay_out_loading(*state, "true", "n\n20\n");
    assert_int_equal(run_shell(*state, &output, "weir preview flow.yaml rows a"), 0);
    assert_contains(output, "10");
    assert_int_equal(run_shell(*state, &output, "weir run flow.yaml rows"), 2);
    assert_contains(output, "--set file=VALUE");
}

/* A session keeps such a copy once its task has ended. */
static void a_copy_of_the_variables_outlives_its_plan(void **state)
{
    struct fixture *fixture = *state;
    struct weir_error error = {0};
    struct weir_project *project =
        weir_project_from_text(fixture->host, "night.yaml", "weir: 1\nparameters: {a: x, b: '${a}y'}\n", &error);
    struct weir_plan *plan = weir_plan_check(project, NULL);
    const struct weir_plan *copy = plan_copy_variables(plan, &fixture->arena);
    weir_plan_free(plan);
    weir_project_free(project);
    assert_string_equal(plan_expand(copy, "${b} ${System::PackageName}", EXPAND_TEXT, &fixture->arena, &error),
                        "xy night");
    assert_false(plan_inheritance(copy, WEIR_PLAIN_TEXT, "${a}${none}").is_secret);
    assert_null(plan_parameter(copy, "none"));
}

static struct weir_run *start(struct fixture *fixture, const char *yaml, struct weir_run_options options)
{
    struct weir_error error = {0};
    struct weir_project *project = weir_project_from_text(fixture->host, "flow.yaml", yaml, &error);
    struct weir_run *run = project ? weir_run_start(project, &options, &error) : NULL;
    weir_project_free(project);
    return run;
}

/* Gives the snapshot in which the task has that state. */
static struct weir_job_snapshot *wait_for(struct weir_run *run, size_t task, enum weir_task_state state)
{
    for (;;) {
        bool is_over = weir_run_wait(run, 1) != WEIR_RUNNING;
        struct weir_job_snapshot *job = weir_run_job_snapshot(run);
        if (task < job->task_count && job->tasks[task].state == state)
            return job;
        weir_job_snapshot_free(job);
        assert_false(is_over);
    }
}

static const char counting[] = "weir: 1\n"
                               "parameters: {x: {type: int}, twice: {expression: '@[x] * 2'}}\n"
                               "jobs:\n"
                               "  j:\n"
                               "    tasks:\n"
                               "      a: {type: log, message: a}\n"
                               "      each:\n"
                               "        type: for_each\n"
                               "        items: [1, 2]\n"
                               "        set: {x: item}\n"
                               "        after: a\n"
                               "        tasks:\n"
                               "          b: {type: log, message: 'b${x}'}\n"
                               "          c: {type: log, message: 'c${x}', after: b}\n"
                               "      d: {type: log, message: d, after: each}\n";

static void a_breakpoint_pauses_each_turn(void **state)
{
    struct weir_run *run =
        start(*state, counting, (struct weir_run_options){.breakpoints = (const char *[]){"c"}, .breakpoint_count = 1});
    struct weir_job_snapshot *job = wait_for(run, 3, WEIR_TASK_AT_BREAKPOINT);
    assert_int_equal(job->tasks[1].turn, 1);
    assert_int_equal(job->tasks[1].turn_count, 2);
    assert_string_equal(job->variables[1].value, "2");
    assert_string_equal(weir_run_note(run, 1).place, "j/b");
    weir_job_snapshot_free(job);
    weir_run_step(run);
    job = wait_for(run, 2, WEIR_TASK_AT_BREAKPOINT);
    assert_string_equal(job->variables[1].value, "4");
    weir_job_snapshot_free(job);
    weir_run_break_at(run, "c", false);
    weir_run_pause(run, false);
    assert_int_equal(weir_run_wait(run, -1), WEIR_SUCCEEDED);
    weir_run_free(run);
}

static void a_run_takes_one_task_or_starts_from_one(void **state)
{
    assert_string_equal(run_successfully(*state, counting, &(struct weir_run_options){.only_task = "c"}).messages,
                        "c1\n");
    assert_string_equal(run_successfully(*state, counting, &(struct weir_run_options){.from_task = "c"}).messages,
                        "c1\nb2\nc2\nd\n");
}

static void flows_run_at_once_and_a_second_run_is_refused(void **state)
{
    const char *yaml = "weir: 1\n" ENDLESS
                       "jobs: {j: {parallel: 2, tasks: {a: {type: flow, flow: endless}, b: {type: flow, flow: endless},"
                       " c: {type: log, message: never, after: a.done}}}}\n";
    struct weir_run *run = start(*state, yaml, (struct weir_run_options){.threads = 1});
    weir_run_pace(run, 1000);
    while (weir_run_flow_count(run) < 2)
        assert_int_equal(weir_run_wait(run, 1), WEIR_RUNNING);
    struct run_result second = run_project(*state, yaml, NULL);
    assert_int_equal(second.outcome, WEIR_REFUSED);
    weir_run_cancel(run);
    assert_int_equal(weir_run_wait(run, -1), WEIR_CANCELLED);
    weir_job_snapshot_free(wait_for(run, 1, WEIR_TASK_CANCELLED));
    assert_null(weir_run_note(run, 0).text);
    weir_run_free(run);
}

static size_t memory_after_turns(struct fixture *fixture, int turns)
{
    struct weir_run *run = start(fixture,
                                 weir_format(&fixture->arena,
                                             "weir: 1\nparameters: {n: {type: int, value: 0}}\n"
                                             "jobs: {j: {tasks: {loop: {type: while, condition: '@[n] < %d', tasks:"
                                             " {a: {type: flow, flow: f}, b: {type: set, set: {n: '@[n] + 1'}}}}}}}\n"
                                             "flows: {f: {components: {rows: {type: row_generator, rows: 1}}}}\n",
                                             turns),
                                 (struct weir_run_options){.threads = 1});
    assert_int_equal(weir_run_wait(run, -1), WEIR_SUCCEEDED);
    size_t used = memory_used(fixture->memory);
    weir_run_free(run);
    return used - memory_used(fixture->memory);
}

static void a_loop_keeps_nothing_of_its_turns(void **state)
{
    assert_int_equal(memory_after_turns(*state, 100), memory_after_turns(*state, 900));
}

static void a_job_survives_a_failed_allocation_at_any_point(void **state)
{
    struct fixture *fixture = *state;
    const char *yaml =
        "weir: 1\nparameters: {f: {type: text}, n: {type: int}, path: './${f}'}\n"
        "jobs:\n"
        "  j: {tasks: {each: {type: for_each, files: '*.csv', set: {f: name}, transaction: true,"
        " tasks: {a: {type: job, job: k, timeout: 1h}}}, b: {type: job, project: other.yaml, with: {m: '@[n]'}}}}\n"
        "  k: {tasks: {a: {type: for_each, flow: f, set: {n: n}}}}\n"
        "flows: {f: {components: {a: {type: csv_source, path: '${path}'}}}}\n";
    write_file("a[1].csv", "n\n7\n");
    write_file("other.yaml", "weir: 1\nparameters: {m: {type: int}}\n"
                             "jobs: {o: {tasks: {a: {type: fail, when: '@[m] != 7', message: wrong}}}}\n");
    struct fault_plan *faults = &fixture->host->memory_faults;
    size_t used = memory_used(fixture->memory);
    for (uint64_t operation = 1, struck = true; struck; operation++) {
        *faults = (struct fault_plan){.fail_at = operation, .lasting = operation % 3 == 0};
        struct weir_run *run = start(fixture, yaml, (struct weir_run_options){.threads = 1});
        enum weir_outcome outcome = run ? weir_run_wait(run, -1) : WEIR_FAILED;
        struck = faults->operations >= operation;
        faults->fail_at = 0;
        assert_true(outcome == WEIR_SUCCEEDED || (struck && (!run || !strstr(weir_run_error(run)->message, "wrong"))));
        weir_run_free(run);
        assert_int_equal(memory_used(fixture->memory), used);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_resumed_job_ends_as_an_undisturbed_one),
        FIXTURE_TEST(a_job_that_was_killed_is_not_resumed),
        FIXTURE_TEST(the_report_has_tasks_files_and_the_error),
        FIXTURE_TEST(a_preview_takes_the_first_item_of_the_loop),
        FIXTURE_TEST(a_copy_of_the_variables_outlives_its_plan),
        FIXTURE_TEST(a_breakpoint_pauses_each_turn),
        FIXTURE_TEST(a_run_takes_one_task_or_starts_from_one),
        FIXTURE_TEST(flows_run_at_once_and_a_second_run_is_refused),
        FIXTURE_TEST(a_loop_keeps_nothing_of_its_turns),
        FIXTURE_TEST(a_job_survives_a_failed_allocation_at_any_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
