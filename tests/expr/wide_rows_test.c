#include "support/testing.h"

static void rows_that_grow_wide_go_fewer_to_a_buffer(void **state)
{
    struct run_result result = run_project(
        *state,
        "weir: 1\nflows:\n  main:\n    components:\n"
        "      a: {type: row_generator, rows: 10000, id: n}\n"
        "      d: {type: derived_column, input: a, columns: {t: '(DT_NTEXT)n + REPLICATE(\"ab\", 10000)'}}\n"
        "      o: {type: csv_destination, input: d, path: /dev/null}\n",
        &(struct weir_run_options){.threads = 2, .memory_budget = 16 * MEGABYTE});
    assert_int_equal(result.outcome, WEIR_SUCCEEDED);
    assert_in_range(((struct fixture *)*state)->memory->peak, 1, 32 * MEGABYTE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(rows_that_grow_wide_go_fewer_to_a_buffer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
