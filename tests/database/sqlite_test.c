/* What is particular to a database in a file: locks, and leaving no trace. */
#include "database/flows.h"
#include "weir/connections.h"

#include <signal.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/resource.h>

#define DATABASE "type: sqlite, path: a.db"
#define LOAD(rows, settings)                                                                                           \
    "components: {a: {type: row_generator, rows: " #rows ", columns: {s: words 20 to 30}}, "                           \
    "load: {type: db_destination, input: a, connection: db, table: t, " settings "}}"

static const char *files(struct fixture *fixture)
{
    const char *listing;
    assert_int_equal(run_shell(fixture, &listing, "ls -A | xargs"), 0);
    return listing;
}

static const char *checksums(struct fixture *fixture)
{
    const char *listing;
    assert_int_equal(run_shell(fixture, &listing, "cksum *"), 0);
    return listing;
}

static sqlite3 *hold(const char *sql)
{
    sqlite3 *other;
    assert_int_equal(sqlite3_open("a.db", &other), SQLITE_OK);
    assert_int_equal(sqlite3_exec(other, sql, NULL, NULL, NULL), SQLITE_OK);
    return other;
}

static void a_dry_run_leaves_no_new_file(void **state)
{
    run_successfully(*state, project_on(*state, DATABASE, LOAD(30000, "")),
                     &(struct weir_run_options){.mode = WEIR_DRY_RUN});
    assert_string_equal(files(*state), "\n");
}

static void a_path_is_taken_as_it_is_written(void **state)
{
    succeeds_on(*state, "type: sqlite, path: 'file:a%41?mode=memory#b'", LOAD(1, ""));
    succeeds_on(*state, "type: sqlite, path: ':memory:'", LOAD(1, ""));
    assert_contains(files(*state), "file:a%41?mode=memory#b");
    assert_contains(files(*state), ":memory:");
    assert_contains(fails_on(*state, "type: sqlite, path: ':memory:/a.db'", LOAD(1, "")), ":memory:");
}

static void inspect(struct fixture *fixture, uint64_t rows)
{
    const char *before = checksums(fixture);
    const char *flow = "sql_before: {db: DELETE FROM t}, components: {a: {type: db_source, connection: db, table: t}, "
                       "drop: {type: sql_command, input: a, connection: db, sql: DELETE FROM t}, "
                       "load: {type: db_destination, input: drop, connection: db, table: other}}";
    struct run_result result = run_successfully(fixture, project_on(fixture, DATABASE, flow),
                                                &(struct weir_run_options){.mode = WEIR_INSPECT});
    assert_int_equal(gauge_of(&result, "drop")->rows_out, rows);
    assert_string_equal(checksums(fixture), before);
}

static void inspecting_writes_nothing_in_any_journal_mode(void **state)
{
    sqlite_rows(*state, "a.db", "CREATE TABLE t(n); INSERT INTO t VALUES (1)");
    inspect(*state, 1);
    sqlite_rows(*state, "a.db", "PRAGMA journal_mode = WAL");
    inspect(*state, 1);

    sqlite3 *other = hold("INSERT INTO t VALUES (2)");
    sqlite3_db_config(other, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(other);
    run_shell(*state, NULL, "rm a.db-shm");
    assert_string_equal(files(*state), "a.db a.db-wal\n");
    inspect(*state, 2);
}

static void a_run_leaves_no_log_beside_a_wal_database(void **state)
{
    sqlite_rows(*state, "a.db", "PRAGMA journal_mode = WAL");
    succeeds_on(*state, DATABASE, LOAD(3, ""));
    succeeds_on(*state, DATABASE, EXPORT("table: t"));
    assert_string_equal(files(*state), "a.db out.csv\n");
}

static void a_locked_database_is_waited_for_and_then_named(void **state)
{
    static const char *const locks[] = {"BEGIN IMMEDIATE", "BEGIN; SELECT * FROM t"};
    sqlite_rows(*state, "a.db", "CREATE TABLE t(Id, s)");
    for (size_t i = 0; i < WEIR_COUNT(locks); i++) {
        sqlite3 *other = hold(locks[i]);
        assert_contains(fails_on(*state, DATABASE ", lock_timeout: 0.03", LOAD(1, "mode: append")), "a.db is locked");
        assert_contains(fails_on(*state, DATABASE ", lock_timeout: 0.03", LOAD(40000, "mode: append")),
                        "a.db is locked");

        struct weir_run *run = start_on(*state, DATABASE ", lock_timeout: 600", LOAD(1, "mode: append"));
        assert_int_equal(weir_run_wait(run, 50), WEIR_RUNNING);
        weir_run_cancel(run);
        finish_as(*state, run, WEIR_CANCELLED);

        run = start_on(*state, DATABASE ", lock_timeout: 600", LOAD(1, "mode: append"));
        assert_int_equal(weir_run_wait(run, 50), WEIR_RUNNING);
        sqlite3_close(other);
        finish_as(*state, run, WEIR_SUCCEEDED);
    }
    assert_string_equal(sqlite_rows(*state, "a.db", "SELECT count(*) FROM t"), "2\n");
}

static void a_source_waits_for_a_lock_too(void **state)
{
    sqlite3 *other = hold("CREATE TABLE t(n); INSERT INTO t VALUES (1); BEGIN EXCLUSIVE");
    struct weir_run *run = start_on(*state, DATABASE ", lock_timeout: 600", EXPORT("table: t"));
    assert_int_equal(weir_run_wait(run, 400), WEIR_RUNNING);
    sqlite3_close(other);
    finish_as(*state, run, WEIR_SUCCEEDED);
    assert_string_equal(read_file(*state, "out.csv"), "n\n1\n");
}

static void runs_at_once_on_a_new_file_lose_nothing(void **state)
{
    for (int round = 0; round < 5; round++) {
        fixture_empty_folder(*state);
        struct weir_run *doomed = start_on(*state, DATABASE, "sql_after: {db: nonsense}, " LOAD(2000, "mode: append"));
        struct weir_run *first = start_on(*state, DATABASE, LOAD(1000, "mode: append"));
        struct weir_run *second = start_on(*state, DATABASE, LOAD(100, "mode: append"));
        finish_as(*state, doomed, WEIR_FAILED);
        finish_as(*state, first, WEIR_SUCCEEDED);
        finish_as(*state, second, WEIR_SUCCEEDED);
        assert_string_equal(sqlite_rows(*state, "a.db", "SELECT count(*) FROM t"), "1100\n");
        assert_string_equal(files(*state), "a.db\n");
    }
}

static struct weir_run *start_paused_on_new_file(struct fixture *fixture)
{
    struct weir_project *project = weir_project_from_text(
        fixture->host, "flow.yaml",
        project_on(fixture, DATABASE,
                   "sql_before: {db: 'CREATE TABLE big AS SELECT zeroblob(9000000)'}, " LOAD(10, "")),
        &(struct weir_error){0});
    struct weir_run *run =
        weir_run_start(project, &(struct weir_run_options){.start_paused = true}, &(struct weir_error){0});
    weir_project_free(project);
    while (!weir_run_flow_count(run))
        assert_int_equal(weir_run_wait(run, 1), WEIR_RUNNING);
    return run;
}

/* So a kill has nothing to leave. */
static void a_new_file_has_no_name_until_the_commit(void **state)
{
    write_file("a.db-journal", "left by a database that was deleted");
    struct weir_run *run = start_paused_on_new_file(*state);
    assert_string_equal(files(*state), "\n");
    assert_contains(fails_on(*state, DATABASE ", lock_timeout: 0.03", LOAD(1, "")), "a.db is locked");
    succeeds_on(*state, "type: sqlite, path: b.db", LOAD(1, ""));
    weir_run_pause(run, false);
    finish_as(*state, run, WEIR_SUCCEEDED);
    assert_string_equal(files(*state), "a.db b.db\n");
    assert_string_equal(sqlite_rows(*state, "a.db", "PRAGMA integrity_check"), "ok\n");
}

static void a_file_that_another_program_makes_meanwhile_is_kept(void **state)
{
    struct weir_run *run = start_paused_on_new_file(*state);
    sqlite_rows(*state, "a.db", "CREATE TABLE theirs(n)");
    weir_run_pause(run, false);
    assert_contains(finish_as(*state, run, WEIR_FAILED), "another program has made a.db meanwhile");
    assert_string_equal(sqlite_rows(*state, "a.db", "SELECT name FROM sqlite_master"), "theirs\n");
}

static void a_new_file_can_take_work_back_and_attach_another(void **state)
{
    sqlite_rows(*state, "old.db", "CREATE TABLE log(n)");
    succeeds_on(
        *state, DATABASE,
        "sql_after: {db: \"SAVEPOINT s; UPDATE t SET s = zeroblob(3000); ROLLBACK TO s; ATTACH 'old.db' AS old; "
        "INSERT INTO old.log SELECT count(*) FROM t\"}, " LOAD(3000, ""));
    assert_string_equal(sqlite_rows(*state, "a.db", "PRAGMA integrity_check; SELECT DISTINCT typeof(s) FROM t"),
                        "ok\ntext\n");
    assert_string_equal(sqlite_rows(*state, "old.db", "SELECT n FROM log"), "3000\n");
    assert_string_equal(files(*state), "a.db old.db\n");
}

static void a_full_disk_leaves_the_old_rows_and_no_journal(void **state)
{
    succeeds_on(*state, DATABASE, LOAD(10, ""));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){200000, usual.rlim_max});
    const char *at_the_end = fails_on(*state, DATABASE, LOAD(3000, "mode: replace"));
    const char *on_the_way = fails_on(*state, "type: sqlite, path: new.db", LOAD(40000, ""));
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_contains(at_the_end, "a.db");
    assert_contains(on_the_way, "new.db");
    assert_string_equal(files(*state), "a.db\n");
    assert_string_equal(sqlite_rows(*state, "a.db", "SELECT count(*) FROM t"), "10\n");
}

static void the_run_after_a_kill_finds_the_old_rows(void **state)
{
    sqlite3 *other = hold("CREATE TABLE t(n); INSERT INTO t VALUES (1); BEGIN; UPDATE t SET n = zeroblob(100000)");
    sqlite3_db_cacheflush(other);
    run_shell(*state, NULL, "cp a.db b.db; cp a.db-journal b.db-journal");
    sqlite3_close(other);
    const char *project = project_on(*state, "type: sqlite, path: b.db", EXPORT("table: t")),
               *before = checksums(*state);
    assert_contains(run_project(*state, project, &(struct weir_run_options){.mode = WEIR_INSPECT}).messages,
                    "cut short");
    assert_string_equal(checksums(*state), before);
    run_successfully(*state, project, NULL);
    assert_string_equal(read_file(*state, "out.csv"), "n\n1\n");
    assert_string_equal(files(*state), "a.db b.db out.csv\n");
}

static void an_endless_query_can_be_cancelled(void **state)
{
    sqlite_rows(*state, "a.db", "CREATE TABLE t(n)");
    struct weir_run *run =
        start_on(*state, DATABASE,
                 EXPORT("query: 'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r'"));
    assert_int_equal(weir_run_wait(run, 50), WEIR_RUNNING);
    weir_run_cancel(run);
    finish_as(*state, run, WEIR_CANCELLED);
}

static void only_a_table_that_is_also_written_is_fetched_ahead(void **state)
{
    struct fixture *fixture = *state;
    succeeds_on(fixture, DATABASE, LOAD(15000, ""));
    for (const char *table = "ut"; *table; table++) {
        const char *flow =
            weir_arena_format(&fixture->arena,
                              "components: {a: {type: db_source, connection: db, table: t}, "
                              "load: {type: db_destination, input: a, connection: db, table: %c, mode: append}}",
                              *table);
        struct run_result result = run_successfully(fixture, project_on(fixture, DATABASE, flow), NULL);
        assert_int_equal(gauge_of(&result, "a")->rows_out, 15000);
        assert_int_equal(strstr(result.messages, "fetched") != NULL, *table == 't');
    }
}

static void the_dimension_sample_keeps_history(void **state)
{
    const char *output;
    if (run_shell(*state, &output, "cp -R '%s/samples/dimension.yaml' '%s/samples/data' . && weir run dimension.yaml",
                  WEIR_SOURCE_DIR, WEIR_SOURCE_DIR))
        fail_msg("%s", output);
    assert_string_equal(
        sqlite_rows(
            *state, "out-dimension.db",
            "SELECT CustomerId, Name, City, ValidFrom, ValidTo FROM dim_customer WHERE CustomerId IN (2, 5, 21)"),
        "2|Bruno Teixeira|São Paulo|2026-01-01|2026-02-01\n"
        "5|Elin Sandberg-Holm|Malmö|2026-01-01|None\n"
        "2|Bruno Teixeira|Porto|2026-02-01|None\n"
        "21|Uma Castillo|Quito|2026-02-01|None\n");
}

static void a_repeated_business_key_is_caught_past_the_budget(void **state)
{
    sqlite_rows(*state, "a.db", "CREATE TABLE dim(k INTEGER)");
    const char *flow =
        "components: {a: {type: row_generator, rows: 60000, columns: {k: cycle 1 to 50000}}, "
        "scd: {type: slowly_changing_dimension, input: a, connection: db, table: dim, keys: {k: k}, on_error: ignore}}";
    struct run_result result = run_successfully(*state, project_on(*state, DATABASE, flow),
                                                &(struct weir_run_options){.memory_budget = MEGABYTE});
    assert_contains(result.messages, "left out 10,000");
    assert_true(gauge_of(&result, "scd")->peak_bytes < 2 * MEGABYTE);
}

static void sqlites_sorts_go_to_the_temp_dir(void **state)
{
    struct fixture *fixture = *state;
    sqlite_rows(fixture, "a.db",
                "CREATE TABLE t AS WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 400) "
                "SELECT printf('%.*c', 10000, 'x') || i AS v FROM n");
    const char *project = project_on(fixture, "type: sqlite, path: a.db", EXPORT("query: SELECT v FROM t ORDER BY v"));
    assert_contains(run_project(fixture, project, &(struct weir_run_options){.temp_dir = "absent"}).messages, "absent");
    run_successfully(fixture, project, &(struct weir_run_options){.temp_dir = "."});
}

static void a_row_past_the_budget_is_refused_with_the_budget_for_the_largest(void **state)
{
    struct fixture *fixture = *state;
    sqlite_rows(fixture, "a.db", "CREATE TABLE t(v); INSERT INTO t VALUES (zeroblob(20 << 20)), (zeroblob(30 << 20))");
    const char *project = project_on(fixture, "type: sqlite, path: a.db", EXPORT("table: t"));
    struct run_result result = run_project(fixture, project, &(struct weir_run_options){.memory_budget = 16 << 20});
    assert_contains(result.messages, "a row of table t takes 30 MB");
}

int main(void)
{
    weir_tune_sqlite();
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(sqlites_sorts_go_to_the_temp_dir),
        FIXTURE_TEST(a_row_past_the_budget_is_refused_with_the_budget_for_the_largest),
        FIXTURE_TEST(a_dry_run_leaves_no_new_file),
        FIXTURE_TEST(a_path_is_taken_as_it_is_written),
        FIXTURE_TEST(inspecting_writes_nothing_in_any_journal_mode),
        FIXTURE_TEST(a_run_leaves_no_log_beside_a_wal_database),
        FIXTURE_TEST(a_locked_database_is_waited_for_and_then_named),
        FIXTURE_TEST(a_source_waits_for_a_lock_too),
        FIXTURE_TEST(runs_at_once_on_a_new_file_lose_nothing),
        FIXTURE_TEST(a_new_file_has_no_name_until_the_commit),
        FIXTURE_TEST(a_file_that_another_program_makes_meanwhile_is_kept),
        FIXTURE_TEST(a_new_file_can_take_work_back_and_attach_another),
        FIXTURE_TEST(a_full_disk_leaves_the_old_rows_and_no_journal),
        FIXTURE_TEST(the_run_after_a_kill_finds_the_old_rows),
        FIXTURE_TEST(an_endless_query_can_be_cancelled),
        FIXTURE_TEST(only_a_table_that_is_also_written_is_fetched_ahead),
        FIXTURE_TEST(the_dimension_sample_keeps_history),
        FIXTURE_TEST(a_repeated_business_key_is_caught_past_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
