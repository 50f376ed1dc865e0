/* Reading one SQLite file through several connections at once. */
#include "database/flows.h"

#include <sqlite3.h>
#include <sys/resource.h>
#include <unistd.h>

#define DATABASE "type: sqlite, path: a.db"
#define COUNT_TO(last) "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < " #last ") "
#define FORMAT(...) weir_arena_format(&fixture->arena, __VA_ARGS__)

static const char *const journals[] = {"DELETE", "WAL"};

static void create(struct fixture *fixture, const char *journal, const char *sql)
{
    unlink("a.db");
    sqlite_rows(fixture, "a.db", FORMAT("PRAGMA synchronous = OFF; PRAGMA journal_mode = %s; %s", journal, sql));
}

static struct run_result run_on_threads(struct fixture *fixture, const char *flow, unsigned threads)
{
    return run_successfully(fixture, project_on(fixture, DATABASE, flow),
                            &(struct weir_run_options){.threads = threads});
}

static void a_table_keeps_its_order_however_its_ids_and_rows_are_spread(void **state)
{
    static const char *const tables[] = {
        COUNT_TO(3000) "INSERT INTO t SELECT n - 1500, n FROM c",
        COUNT_TO(3000) "INSERT INTO t SELECT n * n * n * n * n * iif(n % 2, 1, -1), n FROM c",
        COUNT_TO(3000) "INSERT INTO t SELECT n / 700 * 1000000000 + n, n FROM c",
        COUNT_TO(3000) "INSERT INTO t SELECT n, iif(n BETWEEN 2000 AND 2020, hex(zeroblob(40000)), n) FROM c",
        COUNT_TO(3000) "INSERT INTO t SELECT 9223372036854775807 - 3000 + n, n FROM c",
        "INSERT INTO t VALUES (-9223372036854775808, 'first'), (0, 'middle'), (9223372036854775807, 'last')",
        "SELECT 1",
    };
    struct fixture *fixture = *state;
    for (size_t i = 0; i < WEIR_COUNT(tables); i++) {
        create(fixture, journals[i % 2], FORMAT("CREATE TABLE t(id INTEGER PRIMARY KEY, v TEXT); %s", tables[i]));
        const char *expected = FORMAT("id,v\n%s", sqlite_rows(fixture, "a.db", "SELECT id || ',' || v FROM t"));
        for (unsigned threads = 2; threads <= 20; threads += 9) {
            run_on_threads(fixture, "buffer_rows: 50, " EXPORT("table: t"), threads);
            assert_string_equal(read_file(fixture, "out.csv"), expected);
        }
    }
}

static void the_first_bad_value_is_named_by_its_row(void **state)
{
    struct fixture *fixture = *state;
    create(fixture, "DELETE",
           "CREATE TABLE t(v INTEGER); " COUNT_TO(5000) "INSERT INTO t SELECT iif(n < 3210, n, 'x') FROM c");
    struct run_result result =
        run_project(fixture, project_on(fixture, DATABASE, "buffer_rows: 50, " EXPORT("table: t")),
                    &(struct weir_run_options){.threads = 4});
    assert_contains(result.messages, "row 3,210");
}

static void a_damaged_page_fails_the_flow(void **state)
{
    struct fixture *fixture = *state;
    const char *ignored;
    create(fixture, "DELETE",
           "CREATE TABLE t(v TEXT); " COUNT_TO(5000) "INSERT INTO t SELECT hex(zeroblob(20)) FROM c");
    assert_int_equal(run_shell(fixture, &ignored, "dd if=/dev/zero of=a.db bs=4096 seek=30 count=1 conv=notrunc 2>&1"),
                     0);
    struct run_result result =
        run_project(fixture, project_on(fixture, DATABASE, "buffer_rows: 50, " EXPORT("table: t")),
                    &(struct weir_run_options){.threads = 4});
    assert_contains(result.messages, "malformed");
}

#define FIND(reference)                                                                                                \
    "a: {type: row_generator, rows: 4000, id: n, columns: {k: random 1 to 1000}}, "                                    \
    "find: {type: lookup, input: a, connection: db, " reference ", keys: {k: id}, columns: [v], cache: none}, "
#define VERSIONS_SEEN(input)                                                                                           \
    "seen: {type: aggregate, input: " input ", columns: {versions: count_distinct(v)}}, "                              \
    "out: {type: csv_destination, input: seen, path: out.csv}}"
#define VERSIONED_TABLE                                                                                                \
    "CREATE TABLE t(id INTEGER PRIMARY KEY, v INTEGER); " COUNT_TO(1000) "INSERT INTO t SELECT n, 0 FROM c"

/* Another program commits as fast as it can, and each commit changes every row. */
static void all_connections_see_one_version(void **state)
{
    static const char *const flows[] = {
        "buffer_rows: 20, components: {" FIND("table: t") VERSIONS_SEEN("find"),
        "buffer_rows: 20, components: {a: {type: db_source, connection: db, table: t}, " VERSIONS_SEEN("a")};
    struct fixture *fixture = *state;
    for (size_t round = 0; round < 16; round++) {
        create(fixture, journals[round % 8 > 1], VERSIONED_TABLE);
        sqlite3 *other;
        assert_int_equal(sqlite3_open("a.db", &other), SQLITE_OK);
        struct weir_error error;
        struct weir_project *project =
            weir_project_from_text(fixture->host, "flow.yaml", project_on(fixture, DATABASE, flows[round % 2]), &error);
        struct weir_run *run = weir_run_start(project, &(struct weir_run_options){.threads = 4}, &error);
        while (weir_run_wait(run, 0) == WEIR_RUNNING) {
            sqlite3_exec(other, "PRAGMA synchronous = OFF; UPDATE t SET v = v + 1", NULL, NULL, NULL);
            usleep(round % 8 > 1 ? 50 : 2000); /* a journal's writer keeps readers out */
        }
        finish_as(fixture, run, WEIR_SUCCEEDED);
        weir_project_free(project);
        sqlite3_close(other);
        assert_string_equal(read_file(fixture, "out.csv"), "versions\n1\n");
    }
}

/* So many rows that SQLite must write them out while the flow still reads. */
static void a_flow_can_write_the_file_that_it_reads(void **state)
{
    struct fixture *fixture = *state;
    for (size_t i = 0; i < WEIR_COUNT(journals); i++) {
        create(fixture, journals[i], VERSIONED_TABLE);
        run_on_threads(
            fixture,
            "buffer_rows: 100, sql_after: {db: DROP TABLE t}, components: {" FIND(
                "table: t") "wide: {type: derived_column, input: find, columns: {w: 'REPLICATE(\"x\", 2000)'}}, "
                            "load: {type: db_destination, input: wide, connection: db, table: found}}",
            4);
        assert_string_equal(sqlite_rows(fixture, "a.db", "SELECT count(v) FROM found"), "4000\n");

        create(fixture, journals[i], VERSIONED_TABLE);
        run_on_threads(fixture,
                       "buffer_rows: 20, sql_before: {db: UPDATE t SET v = id % 3}, components: {" FIND("table: t")
                           VERSIONS_SEEN("find"),
                       4);
        assert_string_equal(read_file(fixture, "out.csv"), "versions\n3\n");
    }
}

static void a_query_is_asked_for_keys_with_its_parameters_bound(void **state)
{
    struct fixture *fixture = *state;
    create(
        fixture, "DELETE",
        "CREATE TABLE t(code TEXT COLLATE NOCASE, owner TEXT, v INTEGER); CREATE INDEX by_code ON t(code); " COUNT_TO(
            900) "INSERT INTO t SELECT iif(n % 2, 'k', 'K') || (n / 6), iif(n % 3, 'other', 'o''neil\\'), n FROM c");
    struct run_result result = run_on_threads(
        fixture,
        "components: {a: {type: row_generator, rows: 140}, "
        "named: {type: derived_column, input: a, columns: {code: '\"k\" + (DT_WSTR, 9) Id'}}, "
        "find: {type: lookup, input: named, connection: db, query: 'SELECT * FROM t WHERE owner = :who', "
        "keys: {code: code}, columns: [v], cache: none}, "
        "total: {type: aggregate, input: find, columns: {v: sum(v)}}, out: {type: csv_destination, input: total, path: "
        "out.csv}}",
        2);
    assert_string_equal(read_file(fixture, "out.csv"), FORMAT("v\n%d\n", 6 * (140 * 141 / 2) + 3 * 140));
    assert_int_equal(gauge_of(&result, "find")->counters[WEIR_REFERENCE_ROWS], 140);
}

static void buffers_are_asked_for_together_unless_a_merge_waits(void **state)
{
    struct fixture *fixture = *state;
    create(fixture, "DELETE", VERSIONED_TABLE);
    struct run_result result =
        run_on_threads(fixture, "buffer_rows: 20, components: {" FIND("table: t") VERSIONS_SEEN("find"), 2);
    assert_true(gauge_of(&result, "find")->counters[WEIR_QUERIES] < 50);
    result = run_on_threads(
        fixture,
        "buffer_rows: 20, components: {" FIND("table: t") "both: {type: merge, inputs: [find, a], fill_missing: true}}",
        2);
    assert_int_equal(gauge_of(&result, "find")->counters[WEIR_QUERIES], 200);
}

static void one_keys_many_rows_stay_within_the_budget(void **state)
{
    struct fixture *fixture = *state;
    create(fixture, "DELETE",
           "CREATE TABLE t(id INTEGER, v INTEGER); " COUNT_TO(100000) "INSERT INTO t SELECT n % 2 + 1, n FROM c; "
                                                                      "CREATE INDEX by_id ON t(id)");
    const char *flow =
        "components: {a: {type: row_generator, rows: 2}, "
        "find: {type: lookup, input: a, connection: db, table: t, keys: {Id: id}, cache: none, duplicates: all}, "
        "out: {type: csv_destination, input: find, path: out.csv}}";
    struct run_result result =
        run_successfully(fixture, project_on(fixture, DATABASE, flow),
                         &(struct weir_run_options){.threads = 2, .memory_budget = 2 * MEGABYTE});
    assert_true(gauge_of(&result, "find")->spilled_bytes > 0);
    assert_true(result.gauges->peak_bytes < 3 * MEGABYTE);
    assert_string_equal(
        read_file(fixture, "out.csv"),
        FORMAT("Id,v\n%s", sqlite_rows(fixture, "a.db", "SELECT id || ',' || v FROM t ORDER BY id, v")));
}

#define ROWS_TO_DIVIDE "CREATE TABLE t(v INTEGER PRIMARY KEY); " COUNT_TO(3000) "INSERT INTO t SELECT n FROM c"

static uint64_t peak_of_export(struct fixture *fixture, unsigned threads, size_t budget)
{
    return run_successfully(fixture, project_on(fixture, DATABASE, "buffer_rows: 50, " EXPORT("table: t")),
                            &(struct weir_run_options){.threads = threads, .memory_budget = budget})
        .gauges->peak_bytes;
}

static void copies_of_a_large_schema_count_against_the_budget(void **state)
{
    struct fixture *fixture = *state;
    create(fixture, "DELETE", FORMAT(ROWS_TO_DIVIDE "; CREATE TABLE large(v DEFAULT '%0*d')", (int)MEGABYTE, 0));
    assert_true(peak_of_export(fixture, 8, 1024 * MEGABYTE) > 8 * MEGABYTE);
    assert_true(peak_of_export(fixture, 8, 32 * MEGABYTE) < MEGABYTE);
}

/* A workbook opens files at the end, while the Lookup still has its connections. */
static void connections_leave_descriptors_for_the_rest_of_the_flow(void **state)
{
    struct fixture *fixture = *state;
    create(fixture, "WAL", ROWS_TO_DIVIDE);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, usual.rlim_max}), 0);
    const char *flow = "buffer_rows: 50, components: {a: {type: db_source, connection: db, table: t}, "
                       "find: {type: lookup, input: a, connection: db, table: t, keys: {v: v}, cache: none}, "
                       "out: {type: xlsx_destination, input: find, path: out.xlsx}}";
    struct run_result result = run_project(fixture, project_on(fixture, DATABASE, flow),
                                           &(struct weir_run_options){.threads = 16, .temp_dir = "."});
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_string_equal(result.messages, "");
    assert_int_equal(gauge_of(&result, "out")->rows_in, 3000);
}

static void running_out_of_memory_gives_the_rows_or_an_error(void **state)
{
    struct fixture *fixture = *state;
    struct fault_plan *faults = &fixture->host->memory_faults;
    struct weir_error error;
    create(fixture, "WAL", VERSIONED_TABLE);
    const char *flow = "buffer_rows: 200, components: {a: {type: db_source, connection: db, table: t}, "
                       "find: {type: lookup, input: a, connection: db, table: t, keys: {id: id}, columns: {again: id}, "
                       "cache: partial}, "
                       "total: {type: aggregate, input: find, columns: {n: sum(again)}}, "
                       "out: {type: csv_destination, input: total, path: out.csv}}";
    struct weir_project *project =
        weir_project_from_text(fixture->host, "flow.yaml", project_on(fixture, DATABASE, flow), &error);
    for (uint64_t operation = 1, operations = 1; operation <= operations; operation += 3) {
        size_t used = memory_used(fixture->memory);
        unlink("out.csv");
        *faults = (struct fault_plan){.fail_at = operation};
        struct weir_run *run = weir_run_start(project, &(struct weir_run_options){.threads = 2}, &error);
        bool succeeded = run && weir_run_wait(run, -1) == WEIR_SUCCEEDED;
        weir_run_free(run);
        faults->fail_at = 0;
        operations = succeeded ? faults->operations : UINT64_MAX;
        assert_int_equal(memory_used(fixture->memory), used);
        if (succeeded)
            assert_string_equal(read_file(fixture, "out.csv"), "n\n500500\n");
    }
    weir_project_free(project);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_table_keeps_its_order_however_its_ids_and_rows_are_spread),
        FIXTURE_TEST(the_first_bad_value_is_named_by_its_row),
        FIXTURE_TEST(a_damaged_page_fails_the_flow),
        FIXTURE_TEST(all_connections_see_one_version),
        FIXTURE_TEST(a_flow_can_write_the_file_that_it_reads),
        FIXTURE_TEST(a_query_is_asked_for_keys_with_its_parameters_bound),
        FIXTURE_TEST(buffers_are_asked_for_together_unless_a_merge_waits),
        FIXTURE_TEST(one_keys_many_rows_stay_within_the_budget),
        FIXTURE_TEST(copies_of_a_large_schema_count_against_the_budget),
        FIXTURE_TEST(connections_leave_descriptors_for_the_rest_of_the_flow),
        FIXTURE_TEST(running_out_of_memory_gives_the_rows_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
