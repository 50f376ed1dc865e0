/* Spilling on many threads, plain and compressed, gives the rows that memory does. */
#include "support/testing.h"

static const char flow[] = "weir: 1\n"
                           "flows:\n"
                           "  main:\n"
                           "    components:\n"
                           "      rows: {type: row_generator, rows: 60000, columns: {n: random 1 to 20000}}\n"
                           "      wide: {type: derived_column, input: rows, columns: {pad: 'REPLICATE(\"x\", 60)'}}\n"
                           "      groups: {type: aggregate, input: wide, group_by: [n, pad], columns: {c: count(*)}}\n"
                           "      sorted: {type: sort, input: groups, keys: [n desc]}\n"
                           "      out: {type: csv_destination, input: sorted, path: out.csv}\n";

static uint64_t spilled_by(struct fixture *fixture, const char *expected, uint64_t machine_memory)
{
    fixture->host->pretended_memory = machine_memory;
    struct weir_run_options options = {.threads = 6, .memory_budget = MEGABYTE, .temp_dir = "."};
    struct run_result result = run_successfully(fixture, flow, &options);
    assert_string_equal(read_file(fixture, "out.csv"), expected);
    assert_true(gauge_of(&result, "groups")->spilled_bytes > 0);
    assert_true(gauge_of(&result, "sorted")->spilled_bytes > 0);
    return gauge_of(&result, "groups")->spilled_bytes;
}

static void only_what_the_system_cannot_cache_is_compressed(void **state)
{
    struct fixture *fixture = *state;
    run_successfully(fixture, flow, NULL);
    const char *expected = read_file(fixture, "out.csv");
    uint64_t plain = spilled_by(fixture, expected, 1024 * MEGABYTE);
    assert_true(spilled_by(fixture, expected, MEGABYTE) < plain / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(only_what_the_system_cannot_cache_is_compressed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
