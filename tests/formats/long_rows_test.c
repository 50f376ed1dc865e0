/* Long rows, and quotes that make a row seem long, under a small budget. */
#include "support/testing.h"

#include <stdio.h>

enum { BUDGET = 4 * MEGABYTE, MAX_PEAK = BUDGET + 14 * MEGABYTE, LINE_BYTES = 1000 };

/* `before`, that many lines of two fields, and `after`. */
static void write_lines(const char *before, size_t lines, const char *after)
{
    FILE *file = fopen("in.csv", "w");
    assert_non_null(file);
    fprintf(file, "id,text\n%s", before);
    for (size_t line = 0; line < lines; line++)
        fprintf(file, "1,%0*d\n", LINE_BYTES - 3, 0);
    fputs(after, file);
    assert_int_equal(fclose(file), 0);
}

static struct run_result copy(struct fixture *fixture, const char *on_error, size_t budget)
{
    const char *flow = weir_arena_format(&fixture->arena,
                                         "weir: 1\nflows:\n  main:\n    components:\n"
                                         "      a: {type: csv_source, path: in.csv, on_error: %s}\n"
                                         "      o: {type: csv_destination, input: a, path: /dev/null}\n",
                                         on_error);
    return run_project(fixture, flow, &(struct weir_run_options){.threads = 16, .memory_budget = budget});
}

static void an_open_quote_is_followed_without_holding_the_rest(void **state)
{
    struct fixture *fixture = *state;
    write_lines("1,a\n2,\"open\n", 12000, "");
    assert_contains(copy(fixture, "fail", BUDGET).messages, "line 3: a field's quote is never closed; close it");
    struct run_result result = copy(fixture, "ignore", BUDGET);
    assert_int_equal(result.outcome, WEIR_SUCCEEDED);
    assert_int_equal(gauge_of(&result, "o")->rows_in, 12002);

    write_lines("1,a\n2,\"open\n", 12000, "3,\"quoted\"\n");
    result = copy(fixture, "ignore", BUDGET);
    assert_contains(result.messages, "line 3: a field's quote is never closed, or text follows");
    assert_int_equal(gauge_of(&result, "o")->rows_in, 12003);
    assert_in_range(fixture->memory->peak, 1, MAX_PEAK);
}

static void a_row_that_the_budget_cannot_hold_is_never_taken_for_an_open_quote(void **state)
{
    struct fixture *fixture = *state;
    write_lines("1,a\n2,\"", 6000, "\"\"end\"\n3,b\n");
    struct run_result result = copy(fixture, "ignore", BUDGET);
    assert_int_equal(result.outcome, WEIR_FAILED);
    assert_contains(result.messages, "line 3: the row is longer than 3.6 MB");
    assert_in_range(fixture->memory->peak, 1, MAX_PEAK);
    result = copy(fixture, "fail", 64 * MEGABYTE);
    assert_int_equal(gauge_of(&result, "o")->rows_in, 3);
}

static void fewer_tasks_run_at_once_on_long_rows(void **state)
{
    struct fixture *fixture = *state;
    FILE *file = fopen("in.csv", "w");
    assert_non_null(file);
    fputs("id,text\n", file);
    for (int row = 0; row < 40; row++)
        fprintf(file, "1,%0*d\n", (int)MEGABYTE, 0);
    assert_int_equal(fclose(file), 0);
    struct run_result result = copy(fixture, "fail", BUDGET);
    assert_int_equal(gauge_of(&result, "o")->rows_in, 40);
    assert_in_range(fixture->memory->peak, 1, MAX_PEAK);
}

static void rows_that_padding_makes_long_go_fewer_to_a_buffer(void **state)
{
    struct fixture *fixture = *state;
    run_successfully(fixture,
                     "weir: 1\nflows:\n  main:\n    components:\n      a: {type: row_generator, rows: 500}\n"
                     "      o: {type: fixed_width_destination, input: a, path: /dev/null, widths: {Id: 200000}}\n",
                     &(struct weir_run_options){.threads = 2, .memory_budget = BUDGET});
    assert_in_range(fixture->memory->peak, 1, MAX_PEAK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_open_quote_is_followed_without_holding_the_rest),
        FIXTURE_TEST(a_row_that_the_budget_cannot_hold_is_never_taken_for_an_open_quote),
        FIXTURE_TEST(fewer_tasks_run_at_once_on_long_rows),
        FIXTURE_TEST(rows_that_padding_makes_long_go_fewer_to_a_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
