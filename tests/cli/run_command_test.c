/* The program as cron and a shell meet it: statuses, reports, signals and a system that fails. */
#include "support/folder.h"

#include <jansson.h>
#include <string.h>

static void write_flow(struct fixture *fixture, const char *rows, const char *path)
{
    write_file("flow.yaml", weir_arena_format(&fixture->arena,
                                              "weir: 1\nparameters: {to: '%s'}\nflows:\n  main:\n    components:\n"
                                              "      rows: {type: row_generator, rows: %s}\n"
                                              "      out: {type: csv_destination, input: rows, path: '${to}'}\n",
                                              path, rows));
}

static void expect(struct fixture *fixture, int status, const char *words, const char *command)
{
    const char *output;
    int got = run_shell(fixture, &output, "%s", command);
    if (got != status)
        fail_msg("%s gave %d, not %d: %s", command, got, status, output);
    assert_contains(output, words);
}

static void a_wrong_call_exits_with_2_and_says_why(void **state)
{
    write_flow(*state, "3", "out.csv");
    expect(*state, 2, "usage: weir run FILE", "weir run");
    expect(*state, 2, "did you mean run?", "weir rnu flow.yaml");
    expect(*state, 2, "did you mean --memory?", "weir run flow.yaml --memroy 1GB");
    expect(*state, 2, "such as 256MB", "weir run flow.yaml --memory 256");
    expect(*state, 2, "--threads takes a whole number", "weir run flow.yaml --threads -1");
    expect(*state, 2, "did you mean main?", "weir run flow.yaml mian");
    expect(*state, 2, "--set names too", "weir run flow.yaml --set too=x");
    expect(*state, 2, "cannot read other.yaml", "weir check other.yaml");
    expect(*state, 2, "would replace", "weir run flow.yaml --report flow.yaml");
    expect(*state, 2, "--report cannot write no/r.json", "weir run flow.yaml --report no/r.json");
    assert_false(strstr(folder_digest(*state), "out.csv"));
}

static void a_report_that_is_lost_after_the_commit_is_no_rollback(void **state)
{
    write_flow(*state, "1", "out.csv");
    expect(*state, 3, "its report is lost", "weir run flow.yaml --report /dev/full");
    assert_string_equal(read_file(*state, "out.csv"), "Id\n1\n");
}

static void a_good_run_is_silent_and_reports_its_figures(void **state)
{
    struct fixture *fixture = *state;
    const char *output;
    write_flow(fixture, "3", "out.csv");
    assert_int_equal(run_shell(fixture, &output, "weir run flow.yaml --set to=other.csv --report run.json"), 0);
    assert_string_equal(output, "");
    assert_string_equal(read_file(fixture, "other.csv"), "Id\n1\n2\n3\n");
    json_t *report = json_load_file("run.json", 0, NULL);
    int rows_in, rows_out, held, bytes, spilled;
    assert_int_equal(json_unpack(report, "{s:{s:{s:{s:{s:i, s:i, s:i, s:i, s:i}}}}}", "flows", "main", "components",
                                 "out", "rows_in", &rows_in, "rows_out", &rows_out, "peak_held_rows", &held,
                                 "peak_bytes", &bytes, "spilled_bytes", &spilled),
                     0);
    json_decref(report);
    assert_true(rows_in == 3 && held == 3 && bytes > 0 && spilled == 0);
}

static void there_are_no_more_threads_than_the_budget_has_room_for(void **state)
{
    write_flow(*state, "3", "out.csv");
    expect(*state, 0, "\"threads\": 16,", "weir run flow.yaml --threads 256 --memory 8MB --report -");
    expect(*state, 0, "\"threads\": 32,", "weir run flow.yaml --threads 256 --memory 64MB --report -");
    expect(*state, 0, "\"threads\": 256,", "weir run flow.yaml --threads 256 --memory 1GB --report -");
}

static void a_dry_run_writes_neither_a_file_nor_standard_output(void **state)
{
    struct fixture *fixture = *state;
    const char *output;
    write_flow(fixture, "3", "out.csv");
    const char *before = folder_digest(fixture);
    assert_int_equal(
        run_shell(fixture, &output, "weir run flow.yaml --dry-run && weir run flow.yaml --dry-run --set to=-"), 0);
    assert_string_equal(output, "");
    assert_string_equal(folder_digest(fixture), before);
}

/* The source is a pipe that stays open, so the signal comes while the destination is half written. */
static void expect_after_signal(struct fixture *fixture, const char *signal, int status)
{
    write_file("flow.yaml", "weir: 1\nflows:\n  main:\n    components:\n      rows: {type: csv_source, path: pipe}\n"
                            "      out: {type: csv_destination, input: rows, path: out.csv}\n");
    write_file("out.csv", "old");
    const char *before = folder_digest(fixture);
    expect(fixture, status, "",
           weir_arena_format(
               &fixture->arena,
               "mkfifo pipe; weir run flow.yaml & exec 3>pipe; seq -f n%%g 400000 >&3; kill -%s $!; wait $!; "
               "status=$?; rm pipe; exit $status",
               signal));
    assert_string_equal(folder_digest(fixture), before);
}

static void a_signal_leaves_the_destination_as_it_was(void **state)
{
    expect_after_signal(*state, "INT", 130);
    expect_after_signal(*state, "TERM", 130);
    expect_after_signal(*state, "KILL", 137);
}

static void a_signal_ends_a_run_whose_reader_has_stopped(void **state)
{
    write_flow(*state, "100000000", "pipe");
    expect(
        *state, 130, "",
        "mkfifo pipe; weir run flow.yaml & exec 3<pipe; head -c 3000001 <&3 >/dev/null; sleep 0.2; kill $!; wait $!");
}

static void a_system_that_fails_is_named_and_nothing_is_lost(void **state)
{
    struct fixture *fixture = *state;
    write_flow(fixture, "200000", "out.csv");
    write_file("out.csv", "old");
    const char *before = folder_digest(fixture);
    expect(fixture, 1, "out: cannot write out.csv: File too large", "ulimit -f 1; weir run flow.yaml");
    expect(fixture, 1, "No space left on device", "weir run flow.yaml --set to=/dev/full");
    expect(fixture, 1, "cannot write out.csv/x: Not a directory", "weir run flow.yaml --set to=out.csv/x");
    expect(fixture, 0, "Broken pipe\nstatus 1", "(weir run flow.yaml --set to=-; echo status $? >&2) | true");
    assert_string_equal(folder_digest(fixture), before);
}

static void two_runs_at_once_leave_one_whole_file(void **state)
{
    write_flow(*state, "200000", "out.csv");
    expect(*state, 0, "200001", "weir run flow.yaml & weir run flow.yaml && wait $! && wc -l < out.csv");
    assert_null(strstr(folder_digest(*state), ".weir"));
}

static void control_characters_never_reach_the_terminal(void **state)
{
    write_file("flow.yaml", "weir: 1\nflows: {main: {components: {\"a\\e[2J\": {type: nothing}}}}\n");
    expect(*state, 2, "a\\x1b[2J: unknown type", "weir check flow.yaml");
}

static void an_unread_source_is_blamed_only_for_its_own_columns(void **state)
{
    sqlite_rows(*state, "crm.db", "CREATE TABLE t (Id INTEGER)");
    write_file("flow.yaml", "weir: 1\nconnections: {crm: {type: sqlite, path: crm.db}}\nflows: {main: {components: {\n"
                            "  in: {type: csv_source, path: absent.csv, columns: {Id: int}},\n"
                            "  sum: {type: derived_column, input: in, columns: {Next: Gone + 1}},\n"
                            "  few: {type: select, input: in, columns: [Gone]},\n"
                            "  find: {type: lookup, input: in, connection: crm, table: t, keys: {Id: Id},\n"
                            "         reference_columns: {Gone: int}}}}}\n");
    expect(*state, 2, "sum: there is no file absent.csv, so in has only", "weir check flow.yaml");
    expect(*state, 2, "few: there is no file absent.csv, so in has only", "weir check flow.yaml");
    expect(*state, 2, "find: table t has no column Gone", "weir check flow.yaml");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_wrong_call_exits_with_2_and_says_why),
        FIXTURE_TEST(a_report_that_is_lost_after_the_commit_is_no_rollback),
        FIXTURE_TEST(a_good_run_is_silent_and_reports_its_figures),
        FIXTURE_TEST(there_are_no_more_threads_than_the_budget_has_room_for),
        FIXTURE_TEST(a_dry_run_writes_neither_a_file_nor_standard_output),
        FIXTURE_TEST(a_signal_leaves_the_destination_as_it_was),
        FIXTURE_TEST(a_signal_ends_a_run_whose_reader_has_stopped),
        FIXTURE_TEST(a_system_that_fails_is_named_and_nothing_is_lost),
        FIXTURE_TEST(two_runs_at_once_leave_one_whole_file),
        FIXTURE_TEST(control_characters_never_reach_the_terminal),
        FIXTURE_TEST(an_unread_source_is_blamed_only_for_its_own_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
