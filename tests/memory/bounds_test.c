#include "support/numbered.h"

#include "exec/machine.h"

#include <sqlite3.h>

/* A stand-in for work that does not depend on the machine. */
static uint64_t blocks_taken(struct fixture *fixture, const char *project)
{
    fixture->host->memory_faults = (struct fault_plan){.fail_at = UINT64_MAX};
    run_successfully(fixture, project, &(struct weir_run_options){.threads = 1});
    fixture->host->memory_faults.fail_at = 0;
    return fixture->host->memory_faults.operations;
}

#define ROWS "x0: {type: row_generator, rows: 10},"

static const char *chain_of_joins(struct fixture *fixture, int size)
{
    return PROJECT_OF(fixture, ROWS "%s",
                      numbered(fixture,
                               "a#: {type: row_count, input: x@}, b#: {type: row_count, input: x@},"
                               "x#: {type: merge_join, left: a#, right: b#, keys: {Id: Id}}",
                               size));
}

static const char *merged_fan(struct fixture *fixture, int size)
{
    return PROJECT_OF(fixture, ROWS "%s, all: {type: merge, inputs: [%s]}",
                      numbered(fixture, "x#: {type: row_count, input: x0}", size), numbered(fixture, "x#", size));
}

static const char *wide_pivot(struct fixture *fixture, int size)
{
    return PROJECT_OF(fixture,
                      "a: {type: row_generator, rows: 4, columns: {%s}}, b: {type: unpivot, input: a, columns: [%s]},"
                      "c: {type: pivot, input: b, set_keys: [Id], pivot_key: Key, value: Value, columns: {%s}}",
                      numbered(fixture, "c#: cycle 1 to 3", 10 * size), numbered(fixture, "c#", 10 * size),
                      numbered(fixture, "c#: c#", 10 * size));
}

static void work_grows_in_step_with_the_flow(void **state)
{
    const char *(*shapes[])(struct fixture *, int) = {chain_of_joins, merged_fan, wide_pivot};
    WEIR_EACH (shape, shapes, WEIR_COUNT(shapes)) {
        uint64_t small = blocks_taken(*state, (*shape)(*state, 30));
        assert_in_range(blocks_taken(*state, (*shape)(*state, 300)), small, 30 * small);
    }
}

static void a_dimension_spills_the_keys_that_it_has_seen(void **state)
{
    sqlite3 *database;
    sqlite3_open("a.db", &database);
    sqlite3_exec(database, "CREATE TABLE dim(k TEXT)", NULL, NULL, NULL);
    sqlite3_close(database);
    const char *project =
        "weir: 1\nconnections: {db: {type: sqlite, path: a.db}}\nflows: {main: {components: {"
        "a: {type: row_generator, rows: 60000, columns: {n: cycle 1 to 41000}},"
        "b: {type: derived_column, input: a, columns: {k: 'REPLICATE(\"x\", n % 20) + (DT_WSTR, 9)n'}},"
        "scd: {type: slowly_changing_dimension, input: b, connection: db, table: dim, keys: {k: k}, on_error: "
        "ignore}}}}";
    struct weir_run_options options = {.memory_budget = MEGABYTE, .temp_dir = "."};
    struct run_result result = run_successfully(*state, project, &options);
    assert_contains(result.messages, "left out 19,000");
    assert_true(gauge_of(&result, "scd")->spilled_bytes > 0);
    assert_true(gauge_of(&result, "scd")->peak_bytes < 2 * MEGABYTE);
    options.temp_dir = "nowhere";
    assert_contains(run_project(*state, project, &options).messages, "nowhere");
}

static void the_tightest_limit_of_a_group_and_its_parents_counts(void **state)
{
    struct fixture *fixture = *state;
    const char *output;
    run_shell(fixture, &output, "mkdir -p proc/self sys/fs/cgroup/memory/a/b sys/fs/cgroup/cpu/c sys/fs/cgroup/d/e");
    assert_int_equal(cgroup_memory(fixture->host, "."), UINT64_MAX);
    write_file("proc/self/cgroup", "5:cpuset:/x\n4:memory:/a/b\n3:cpuacct,cpu:/c\n0::/d/e\n");
    write_file("sys/fs/cgroup/memory/a/b/memory.limit_in_bytes", "9000\n");
    write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    write_file("sys/fs/cgroup/cpu/c/cpu.cfs_quota_us", "250000\n");
    write_file("sys/fs/cgroup/cpu/c/cpu.cfs_period_us", "100000\n");
    write_file("sys/fs/cgroup/d/e/memory.max", "max\n");
    assert_int_equal(cgroup_memory(fixture->host, "."), 9000);
    assert_int_equal(cgroup_cores(fixture->host, "."), 3);
    write_file("sys/fs/cgroup/d/memory.max", "7000\n");
    write_file("sys/fs/cgroup/d/e/cpu.max", "100000 50000\n");
    assert_int_equal(cgroup_memory(fixture->host, "."), 7000);
    assert_int_equal(cgroup_cores(fixture->host, "."), 2);
}

static void columns_are_found_among_many_in_either_unicode_form(void **state)
{
    struct fixture *fixture = *state;
    write_file("in.csv", weir_arena_format(&fixture->arena, "%s\n%s\n", numbered(fixture, "Cafe\u0301 #", 100),
                                           numbered(fixture, "#", 100)));
    run_successfully(fixture,
                     PROJECT_OF(fixture, "%s",
                                "a: {type: csv_source, path: in.csv, columns: {CAF\u00c9 7: int}},"
                                "b: {type: derived_column, input: a, columns: {n: '[cafe\u0301 7] + 1'}},"
                                "c: {type: sort, input: b, keys: [caf\u00e9 99 desc]},"
                                "d: {type: select, input: c, columns: {n: n, m: caf\u00e9 100}},"
                                "e: {type: csv_destination, input: d, path: out.csv}"),
                     NULL);
    assert_string_equal(read_file(fixture, "out.csv"), "n,m\n8,100\n");
    assert_true(weir_names_match("a\u0323\u0307", "a\u0307\u0323"));
    assert_false(weir_names_match("cafe", "cafe\u0301"));
}

static void a_file_that_an_earlier_flow_makes_may_have_more_columns_than_are_declared(void **state)
{
    run_successfully(*state,
                     "weir: 1\nflows:\n"
                     "  make: {components: {a: {type: row_generator, rows: 1, columns: {n: cycle 5 to 6}},"
                     "                      b: {type: csv_destination, input: a, path: made.csv}}}\n"
                     "  use: {components: {a: {type: csv_source, path: made.csv, columns: {Id: int}},"
                     "                     b: {type: select, input: a, columns: [n]},"
                     "                     c: {type: csv_destination, input: b, path: out.csv}}}\n",
                     NULL);
    assert_string_equal(read_file(*state, "out.csv"), "n\n5\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(work_grows_in_step_with_the_flow),
        FIXTURE_TEST(a_dimension_spills_the_keys_that_it_has_seen),
        FIXTURE_TEST(the_tightest_limit_of_a_group_and_its_parents_counts),
        FIXTURE_TEST(columns_are_found_among_many_in_either_unicode_form),
        FIXTURE_TEST(a_file_that_an_earlier_flow_makes_may_have_more_columns_than_are_declared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
