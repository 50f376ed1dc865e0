#include "support/testing.h"

#define FLOW "weir: 1\nflows:\n  main:\n    components:\n"

static void rows_that_grow_wide_go_fewer_to_a_buffer(void **state)
{
    struct run_result result = run_project(
        *state,
        FLOW "      a: {type: row_generator, rows: 10000, id: n}\n"
             "      d: {type: derived_column, input: a, columns: {t: '(DT_NTEXT)n + REPLICATE(\"ab\", 10000)'}}\n"
             "      o: {type: csv_destination, input: d, path: /dev/null}\n",
        &(struct weir_run_options){.threads = 2, .memory_budget = 16 * MEGABYTE});
    assert_int_equal(result.outcome, WEIR_SUCCEEDED);
    assert_in_range(((struct fixture *)*state)->memory->peak, 1, 32 * MEGABYTE);
}

static void text_that_grows_by_a_column_stays_within_the_budget(void **state)
{
    struct fixture *fixture = *state;
    struct run_result result =
        run_successfully(fixture,
                         FLOW "      a: {type: row_generator, rows: 2000, id: n}\n"
                              "      d: {type: derived_column, input: a, columns: {t: 'REPLICATE(\"ab\", n % 500 == 0 "
                              "? 900000 : 9000) + \"c\"'}}\n"
                              "      o: {type: csv_destination, input: d, path: /dev/null}\n",
                         &(struct weir_run_options){.threads = 16, .memory_budget = 4 * MEGABYTE});
    assert_int_equal(gauge_of(&result, "o")->rows_in, 2000);
    assert_in_range(fixture->memory->peak, 1, 20 * MEGABYTE);
}

/* The split and the first Derived Column go a piece at a time, ahead of a Merge that rests on their watermarks. */
static void pieces_give_the_rows_and_errors_of_whole_buffers(void **state)
{
    static const char flow[] = FLOW "      a: {type: row_generator, rows: 600, id: n}\n"
                                    "      s: {type: conditional_split, input: a, cases: {few: n % 7 == 0, long: "
                                    "'LEN(REPLICATE(\"x\", n * 500)) % 3 == 0'}}\n"
                                    "      d: {type: derived_column, input: s.default, on_error: redirect,\n"
                                    "          columns: {q: 1 / (n % 100), t: 'REPLICATE(\"y\", n * 500)'}}\n"
                                    "      l: {type: derived_column, input: d, columns: {t: LEN(t)}}\n"
                                    "      m: {type: merge, inputs: [l, s.few, s.long], fill_missing: true}\n"
                                    "      o: {type: csv_destination, input: m, path: out.csv}\n"
                                    "      e: {type: csv_destination, input: d.error, path: bad.csv}\n";
    struct fixture *fixture = *state;
    run_successfully(fixture, flow, &(struct weir_run_options){.threads = 1});
    const char *rows = read_file(fixture, "out.csv"), *errors = read_file(fixture, "bad.csv");
    assert_contains(rows, "\n598,0,299000\n599,0,299500\n600,,\n");
    for (unsigned threads = 1; threads <= 4; threads += 3) {
        run_successfully(fixture, flow, &(struct weir_run_options){.threads = threads, .memory_budget = MEGABYTE});
        assert_string_equal(read_file(fixture, "out.csv"), rows);
        assert_string_equal(read_file(fixture, "bad.csv"), errors);
    }
}

static void a_value_that_the_budget_cannot_hold_stops_the_run_at_its_row(void **state)
{
    struct run_result result = run_project(*state,
                                           FLOW "      a: {type: row_generator, rows: 900, id: n}\n"
                                                "      d: {type: derived_column, input: a, on_error: ignore, columns: "
                                                "{t: 'REPLICATE(\"x\", n == 777 ? 20000000 : n)'}}\n",
                                           &(struct weir_run_options){.memory_budget = 16 * MEGABYTE});
    assert_int_equal(result.outcome, WEIR_FAILED);
    assert_contains(result.messages, "row 777, column t: the row's computed text, at a guess, takes");
    assert_contains(result.messages, "run with --memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(rows_that_grow_wide_go_fewer_to_a_buffer),
        FIXTURE_TEST(text_that_grows_by_a_column_stays_within_the_budget),
        FIXTURE_TEST(pieces_give_the_rows_and_errors_of_whole_buffers),
        FIXTURE_TEST(a_value_that_the_budget_cannot_hold_stops_the_run_at_its_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
