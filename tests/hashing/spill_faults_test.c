/* The sweep over the samples has too few rows to take an index or a grouping to disk. These flows have enough, and
 * fail one operation in every so many. Each run must give the right output or an error, and leak nothing. */
#include "hashing/random_table.h"

#include <unistd.h>

enum { FAULTS_PER_SEAM = 40 };

#define FLOW(components)                                                                                               \
    "weir: 1\nconnections: {kept: {type: cache}}\nflows:\n  main:\n    components:\n"                                  \
    "      r: {type: row_generator, rows: 6000, id: n, columns: {k: skewed 1 to 4000, t: words 8 to 16}}\n"            \
    "      a: {type: row_generator, rows: 300}\n" components                                                           \
    "      total: {type: aggregate, input: it, columns: {rows: count(*), n: sum(n), t: max(t)}}\n"                     \
    "      out: {type: csv_destination, input: total, path: out.csv}\n"

static bool succeeds(struct fixture *fixture, const struct weir_project *project, struct fault_plan *faults,
                     uint64_t operation)
{
    struct weir_error error = {0};
    size_t used = memory_used(fixture->memory);
    unlink("out.csv");
    *faults = (struct fault_plan){.fail_at = operation};
    struct weir_run *run = weir_run_start(
        project, &(struct weir_run_options){.threads = 2, .memory_budget = 256 * KILOBYTE, .temp_dir = "."}, &error);
    bool succeeded = run && weir_run_wait(run, -1) == WEIR_SUCCEEDED;
    weir_run_free(run);
    faults->fail_at = 0;
    assert_int_equal(memory_used(fixture->memory), used);
    assert_int_equal(fixture->host->open_files, 0);
    return succeeded;
}

static void sweep(struct fixture *fixture, const char *yaml)
{
    struct weir_error error;
    struct weir_project *project = weir_project_from_text(fixture->host, "flow.yaml", yaml, &error);
    struct fault_plan *plans[] = {&fixture->host->memory_faults, &fixture->host->file_faults};
    uint64_t seed = 1;
    for (size_t plan = 0; plan < WEIR_COUNT(plans); plan++) {
        assert_true(succeeds(fixture, project, plans[plan], UINT64_MAX));
        uint64_t operations = plans[plan]->operations, failures = 0;
        const char *expected = read_file(fixture, "out.csv");
        for (int i = 0; i < FAULTS_PER_SEAM; i++) {
            if (succeeds(fixture, project, plans[plan], 1 + random_below(&seed, operations)))
                assert_string_equal(read_file(fixture, "out.csv"), expected);
            else
                failures++;
        }
        assert_true(failures > FAULTS_PER_SEAM / 2);
    }
    weir_project_free(project);
}

static void an_index_on_disk_survives_faults(void **state)
{
    sweep(*state, FLOW("      it: {type: lookup, input: a, reference: r, keys: {Id: k}, duplicates: all,"
                       " no_match: ignore, cache: partial}\n"));
}

static void a_sweep_survives_faults(void **state)
{
    sweep(*state, FLOW("      b: {type: row_generator, rows: 3000}\n"
                       "      it: {type: lookup, input: b, reference: r, keys: {Id: n}, columns: [n, t], "
                       "max_buffer_rows: 500}\n"));
}

static void a_shared_index_survives_faults(void **state)
{
    sweep(*state, FLOW("      keep: {type: cache_transform, input: r, connection: kept, keys: [n]}\n"
                       "      first: {type: lookup, input: a, connection: kept, keys: {Id: n}, columns: [t]}\n"
                       "      it: {type: lookup, input: first, connection: kept, keys: {Id: n}, columns: [n]}\n"));
}

static void a_grouping_on_disk_survives_faults(void **state)
{
    sweep(*state,
          FLOW("      it: {type: aggregate, input: r, group_by: [t nocase], columns: {n: count_distinct(k)}}\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_index_on_disk_survives_faults),
        FIXTURE_TEST(a_sweep_survives_faults),
        FIXTURE_TEST(a_shared_index_survives_faults),
        FIXTURE_TEST(a_grouping_on_disk_survives_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
