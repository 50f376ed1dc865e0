/* The command and script tasks, scripts that must be stopped, and environments. */
#include "support/testing.h"

#include "weir/files.h"

#include <string.h>

static void write_job(struct fixture *fixture, const char *tasks)
{
    write_file("p.yaml",
               weir_format(&fixture->arena,
                           "weir: 1\n"
                           "parameters: {text: 'a b; $(c)', n: {type: int, value: 0}, token: '${env:TOKEN}',\n"
                           "             price: {type: 'decimal(5,2)', value: 1.10}, unset: {type: text}}\n"
                           "jobs:\n  main:\n    tasks:\n      %s\n",
                           tasks));
}

static const char *weir(struct fixture *fixture, const char *arguments, int status)
{
    const char *output;
    int given = run_shell(fixture, &output, "TOKEN=sesame7 weir %s", arguments);
    if (given != status || strstr(output, "sesame7"))
        fail_msg("exit %d: %s", given, output);
    return output;
}

static const char *run_job(struct fixture *fixture, const char *tasks, int status)
{
    write_job(fixture, tasks);
    return weir(fixture, "run p.yaml", status);
}

static void a_command_gets_its_settings_and_sets_variables(void **state)
{
    run_shell(*state, NULL, "mkdir sub; echo here > sub/f");
    const char *got = run_job(
        *state,
        "a: {type: command, run: [sh, -c, 'echo \"$1|$X|$(cat)|$(cat f)\"; echo $TOKEN >&2; exit 3', sh, '${text}'],"
        " folder: sub, input: in, environment: {X: '${n}'}, exit_codes: [3], set: {text: output, n: exit_code}}\n"
        "      b: {type: log, after: a, message: '<${text}> ${n}'}",
        0);
    assert_contains(got, "<a b; $(c)|0|in|here> 3");
    assert_contains(got, "***");
}

static void a_command_inherits_no_descriptor_or_signal_state(void **state)
{
    write_job(*state, "a: {type: command, run: [ls, -m, /proc/self/fd]}\n"
                      "      b: {type: command, run: [grep, -E, 'Sig(Blk|Ign)', /proc/self/status]}");
    const char *got = weir(*state, "run p.yaml 7<p.yaml", 0);
    assert_contains(got, " 0, 1, 2, 3\n");
    assert_contains(got, "SigBlk:\\t0000000000000000\n");
    assert_contains(got, "0000000\n");
}

static void a_command_that_fails_says_why_and_its_log_is_bounded(void **state)
{
    const char *got = run_job(*state, "a: {type: command, run: [sh, -c, 'seq 5000; echo no disk >&2; exit 4']}", 1);
    assert_contains(got, "sh exited with 4: no disk");
    assert_contains(got, "leaves out its last 4,001 lines");
    assert_contains(run_job(*state, "a: {type: command, run: [./absent]}", 1), "cannot start ./absent");
    assert_contains(run_job(*state, "a: {type: command, run: [ls], folder: absent}", 1), "cannot work in absent");
    assert_contains(run_job(*state, "a: {type: command, run: [seq, 900000], set: {text: output}, log: false}", 1),
                    "1.0 MB");
    assert_contains(run_job(*state, "a: {type: command, run: ls -l}", 2), "no shell");
}

/* Every process of the command holds the lock, so it is free only once they are all gone. */
#define STUBBORN                                                                                                       \
    "run: [flock, lock, sh, -c, 'setsid sh -c \"trap : TERM; touch up; while :; do sleep 99; done\" & sleep 99']"

static void no_process_outlives_a_stop_or_a_killed_weir(void **state)
{
    write_job(*state, "a: {type: command, " STUBBORN "}");
    for (int kills = 0; kills < 2; kills++)
        assert_int_equal(
            run_shell(*state, NULL,
                      "rm -f up; TOKEN=x weir run p.yaml & until [ -f up ]; do sleep 0.02; done; kill -%s $!; wait; "
                      "flock %s lock true",
                      kills ? "KILL" : "TERM", kills ? "-w 60" : "-n"),
            0);
    run_job(*state, "a: {type: command, run: [flock, lock, sleep, 99], timeout: 0.1s}", 1);
    assert_int_equal(run_shell(*state, NULL, "flock -n lock true"), 0);
}

static void a_script_task_reads_and_sets_variables(void **state)
{
    const char *got = run_job(
        *state,
        "a: {type: script, set: [price, n, unset], code: 'vars.unset = 1; vars.price = vars.price * 3; vars.n = nil; "
        "log(vars.price, "
        "vars.token)'}\n"
        "      b: {type: script, after: a, set: text, code: \"vars.text = 'new'\\nvars.n = 1\"}\n"
        "      c: {type: script, after: b.failed, code: 'log(vars.text, vars.n, vars[\"System::SourceName\"])'}",
        1);
    assert_contains(got, "3.30 ***");
    assert_contains(got, "line 2 of the script (p.yaml:8): to set n, list it under the task's set");
    assert_contains(got, "a b; $(c) nil b");
}

static void a_script_is_stopped_wherever_it_is(void **state)
{
    static const char *const endless[] = {
        "while true do pcall(string.rep, \"x\", 1000) end",
#ifndef __SANITIZE_THREAD__ /* it holds a signal back until the thread next calls instrumented code */
        "while true do xpcall(error, function() while true do end end) end",
        "string.find((\"a\"):rep(5000), \".-.-.-.-.-b\")",
#endif
    };
    WEIR_EACH (code, endless, WEIR_COUNT(endless))
        assert_contains(
            run_job(*state, weir_label_format("a: {type: script, timeout: 0.05s, code: '%s'}", *code).text, 1),
            "timeout");
    write_job(
        *state,
        "a: {type: script, code: 'local t = {} for i = 1, 1e9 do t[i] = select(2, pcall(string.rep, i, 999)) end'}");
    assert_contains(weir(*state, "run p.yaml --memory 8MB", 1), "too much for the memory budget");
}

static void only_a_run_runs_a_script_unasked(void **state)
{
    write_file("p.yaml", "weir: 1\nflows: {f: {components: {a: {type: row_generator, rows: 1},\n"
                         "  s: {type: script, input: a, code: 'log(6 * 707) function on_row(row) emit(row) end'}}}}\n");
    assert_null(strstr(weir(*state, "check p.yaml", 0), "4242"));
    assert_contains(weir(*state, "doctor p.yaml", 0), "the plan alone");
    assert_contains(weir(*state, "preview p.yaml f s", 1), "--run-scripts");
    weir(*state, "preview p.yaml f a", 0);
    assert_contains(weir(*state, "preview p.yaml f s --run-scripts", 0), "4242");
}

static void an_environment_replaces_parameters_and_connections(void **state)
{
    write_file("p.yaml",
               "weir: 1\nparameters: {rows: {type: int, value: 1}, region: north}\n"
               "connections: {db: {type: sqlite, path: dev.db}}\n"
               "jobs: {main: {tasks: {a: {type: flow, flow: f}, b: {type: log, message: '${rows} ${region}'}}}}\n"
               "flows: {f: {components: {a: {type: row_generator, rows: 1},\n"
               "  b: {type: db_destination, input: a, connection: db, table: t}}}}\n");
    run_shell(*state, NULL, "mkdir environments");
    write_file("environments/prod.yaml",
               "parameters: {rows: 02, region: south}\nconnections: {db: {type: sqlite, path: prod.db}}\n");
    assert_contains(weir(*state, "run p.yaml --env prod --set region=east", 0), "2 east");
    assert_true(weir_file_exists("prod.db"));
    assert_contains(weir(*state, "run p.yaml --env prd", 2), "did you mean prod?");
    static const char *const wrong[][2] = {
        {"connections: {bd: {type: sqlite, path: prod.db}}", "bad.yaml:1: the project's connection db is not here"},
        {"conections: {}", "only parameters and connections"},
        {"parameters:\n  regoin: x", "bad.yaml:2: the project has no parameter regoin; did you mean region?"},
        {"parameters: {rows: many}", "bad.yaml:1: the parameter rows is int"},
        {"connections: {db: {type: postgres, password: sesame7}}", "holds a password"}};
    for (size_t i = 0; i < WEIR_COUNT(wrong); i++) {
        write_file("bad.yaml", wrong[i][0]);
        assert_contains(weir(*state, "run p.yaml --env bad.yaml", 2), wrong[i][1]);
    }
    assert_false(weir_file_exists("dev.db"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(a_command_gets_its_settings_and_sets_variables),
                                       FIXTURE_TEST(a_command_inherits_no_descriptor_or_signal_state),
                                       FIXTURE_TEST(a_command_that_fails_says_why_and_its_log_is_bounded),
                                       FIXTURE_TEST(no_process_outlives_a_stop_or_a_killed_weir),
                                       FIXTURE_TEST(a_script_task_reads_and_sets_variables),
                                       FIXTURE_TEST(a_script_is_stopped_wherever_it_is),
                                       FIXTURE_TEST(only_a_run_runs_a_script_unasked),
                                       FIXTURE_TEST(an_environment_replaces_parameters_and_connections)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
