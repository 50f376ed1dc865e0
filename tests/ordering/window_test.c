/* What a Window, Top or Compare holds, and makes others hold. Their rows are tested in cases/ and flows/. */
#include "support/testing.h"

enum { ROWS = 100000, FEW_ROWS = ROWS / 10 };

static struct run_result run_components(struct fixture *fixture, const char *components)
{
    const char *yaml =
        weir_arena_format(&fixture->arena,
                          "weir: 1\nflows:\n  main:\n    buffer_rows: 100\n    components:\n"
                          "      all: {type: row_generator, rows: %d, columns: {v: random 1 to 999999}}\n%s",
                          ROWS, components);
    return run_successfully(fixture, yaml, &(struct weir_run_options){.threads = 2, .temp_dir = "."});
}

static void watermarks_pass_while_no_rows_do(void **state)
{
    static const char *const middles[] = {
        "window, input: s.rare, partition_by: [Id], columns: {after: lead(v + 1), total: sum(v)}",
        "top, input: s.rare, partition_by: [Id]",
        "compare, old: s.never, new: s.rare, keys: [Id]",
    };
    struct fixture *fixture = *state;
    WEIR_EACH (middle, middles, WEIR_COUNT(middles)) {
        struct run_result result = run_components(
            fixture,
            weir_arena_format(&fixture->arena,
                              "      s: {type: conditional_split, input: all, cases: {rare: Id == 5, never: Id < 0}}\n"
                              "      it: {type: %s}\n"
                              "      both: {type: merge, inputs: [it, s.default], fill_missing: true}\n"
                              "      out: {type: row_count, input: both}\n",
                              *middle));
        assert_int_equal(gauge_of(&result, "it")->rows_in, 1);
        assert_int_equal(gauge_of(&result, "out")->rows_in, ROWS);
        assert_in_range(gauge_of(&result, "both")->peak_held_rows, 0, FEW_ROWS);
    }
}

static void a_window_holds_only_the_rows_that_it_reaches(void **state)
{
    struct run_result result = run_components(
        *state, "      it: {type: window, input: all, frame: 500, columns: {a: 'lead(v, 700)', b: max(v)}}\n"
                "      out: {type: row_count, input: it}\n");
    const struct weir_component_gauge *gauge = gauge_of(&result, "it");
    assert_int_equal(gauge->rows_in, ROWS);
    assert_int_equal(gauge->rows_out, ROWS);
    assert_int_equal(gauge->counters[WEIR_LARGEST_GROUP], ROWS);
    assert_in_range(gauge->peak_held_rows, 1200, FEW_ROWS);
}

static void a_top_sorts_few_of_its_rows(void **state)
{
    struct run_result result =
        run_components(*state, "      it: {type: top, input: all, order_by: [v desc], rows: 50}\n"
                               "      out: {type: row_count, input: it}\n");
    assert_int_equal(gauge_of(&result, "it")->rows_out, 50);
    assert_in_range(gauge_of(&result, "it")->peak_held_rows, 50, FEW_ROWS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(watermarks_pass_while_no_rows_do),
        FIXTURE_TEST(a_window_holds_only_the_rows_that_it_reaches),
        FIXTURE_TEST(a_top_sorts_few_of_its_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
