/* A flow commits all or nothing, or else says exactly what it has changed. */
#include "support/folder.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char flow[] = "weir: 1\n"
                           "connections: {db: {type: sqlite, path: a.db}, read: {type: sqlite, path: b.db}}\n"
                           "flows: {main: {components: {\n"
                           "  rows: {type: db_source, connection: read, table: t},\n"
                           "  a: {type: csv_destination, input: rows, path: a.csv},\n"
                           "  t: {type: db_destination, input: rows, connection: db, table: t, mode: append},\n"
                           "  b: {type: csv_destination, input: rows, path: shared/b.csv, append: true}}}}\n";

static void make_old_state(struct fixture *fixture)
{
    fixture_empty_folder(fixture);
    sqlite_rows(fixture, "a.db", "CREATE TABLE t(n INT)");
    sqlite_rows(fixture, "b.db", "CREATE TABLE t(n INT); INSERT INTO t VALUES (1)");
    assert_int_equal(mkdir("shared", 0700), 0);
    write_file("a.csv", "old\n");
    write_file("shared/b.csv", "n\r\n0");
}

static bool table_is_new(struct fixture *fixture)
{
    return strcmp(sqlite_rows(fixture, "a.db", "SELECT count(*) FROM t"), "0\n") != 0;
}

static bool file_is_new(struct fixture *fixture, const char *path)
{
    return strchr(read_file(fixture, path), '1') != NULL;
}

static void assert_told(struct fixture *fixture, const struct run_result *result, const char *what, bool is_new)
{
    if (result->outcome == WEIR_PARTIAL)
        assert_contains(result->messages,
                        weir_arena_format(&fixture->arena, "%s: the %s", is_new ? "committed" : "unchanged", what));
    else
        assert_int_equal(is_new, result->outcome == WEIR_SUCCEEDED);
}

static void the_outcome_is_true_whichever_file_operation_fails(void **state)
{
    struct fixture *fixture = *state;
    struct fault_plan *faults = &fixture->host->file_faults;
    int partial_count = 0;
    for (uint64_t operation = 1, made = 1; made + 1 >= operation; operation++) {
        make_old_state(fixture);
        *faults = (struct fault_plan){.fail_at = operation};
        struct run_result result = run_project(fixture, flow, &(struct weir_run_options){.threads = 1});
        made = faults->operations;
        faults->fail_at = 0;
        assert_told(fixture, &result, "connection db", table_is_new(fixture));
        assert_told(fixture, &result, "file a.csv", file_is_new(fixture, "a.csv"));
        assert_told(fixture, &result, "file shared/b.csv", file_is_new(fixture, "shared/b.csv"));
        assert_null(strstr(result.messages, "connection read"));
        if (result.outcome != WEIR_PARTIAL)
            continue;
        partial_count++;
        run_successfully(fixture, "weir: 1\nflows: {main: {components: {rows: {type: row_generator}}}}", NULL);
        assert_true(table_is_new(fixture) && file_is_new(fixture, "a.csv") && file_is_new(fixture, "shared/b.csv"));
    }
    assert_true(partial_count >= 2);
    assert_string_equal(read_file(fixture, "shared/b.csv"), "n\r\n0\r\n1\r\n");
}

static void what_would_fail_a_rename_is_found_before_any_commit(void **state)
{
    struct fixture *fixture = *state;
    struct weir_error error;
    make_old_state(fixture);
    struct weir_project *project = weir_project_from_text(fixture->host, "flow.yaml", flow, &error);
    struct weir_run *run = weir_run_start(project, &(struct weir_run_options){.start_paused = true}, &error);
    while (fixture->host->open_files < 1)
        assert_int_equal(weir_run_wait(run, 1), WEIR_RUNNING);
    assert_true(unlink("a.csv") == 0 && mkdir("a.csv", 0700) == 0);
    weir_run_pause(run, false);
    assert_int_equal(weir_run_wait(run, -1), WEIR_FAILED);
    assert_contains(weir_run_error(run)->message, "a.csv: it is a folder");
    assert_false(table_is_new(fixture));
    weir_run_free(run);
    weir_project_free(project);

    /* Only root can give a file to another user. */
    if (geteuid() != 0)
        return;
    make_old_state(fixture);
    const char *output;
    run_shell(fixture, &output, "chmod -R a+rwX . && chmod +t shared");
    assert_int_equal(seteuid(65534), 0);
    struct run_result result = run_project(fixture, flow, NULL);
    assert_int_equal(seteuid(0), 0);
    assert_int_equal(result.outcome, WEIR_FAILED);
    assert_contains(result.messages, "belongs to another user");
    assert_false(table_is_new(fixture) || file_is_new(fixture, "a.csv"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_outcome_is_true_whichever_file_operation_fails),
        FIXTURE_TEST(what_would_fail_a_rename_is_found_before_any_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
