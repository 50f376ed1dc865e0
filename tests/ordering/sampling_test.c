/* The components that go by the dice. */
#include "support/testing.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS = 20000, PARTS = 10 };

static const struct way {
    unsigned buffer_rows;
    struct weir_run_options options;
} ways[] = {{10000, {.threads = 1}},
            {37, {.threads = 4, .memory_budget = 1}},
            {1000, {.threads = 2, .scheduler = WEIR_SCHEDULER_SSIS}}};

static struct run_result run_rows(struct fixture *fixture, const struct way *way, const char *components)
{
    return run_successfully(fixture,
                            weir_arena_format(&fixture->arena,
                                              "weir: 1\nflows:\n  main:\n    buffer_rows: %u\n    components:\n"
                                              "      rows: {type: row_generator, rows: %d}\n%s"
                                              "      out: {type: csv_destination, input: result, path: out.csv}\n",
                                              way->buffer_rows, ROWS, components),
                            &way->options);
}

/* What `result` gives, which must be the same in every way. */
static const char *rows_of(struct fixture *fixture, const char *components)
{
    const char *first = NULL;
    for (size_t way = 0; way < WEIR_COUNT(ways); way++) {
        run_rows(fixture, &ways[way], components);
        const char *rows = read_file(fixture, "out.csv");
        first = first ? first : rows;
        assert_true(strcmp(first, rows) == 0);
    }
    return first;
}

/* Counts the ids in each tenth of the input, and returns the total. */
static unsigned count_ids(const char *csv, unsigned counts[PARTS])
{
    unsigned total = 0;
    for (const char *line = strchr(csv, '\n'); line[1]; line = strchr(line + 1, '\n'), total++)
        counts[(strtoul(line + 1, NULL, 10) - 1) * PARTS / ROWS]++;
    return total;
}

static void assert_spread_evenly(const char *csv, unsigned least, unsigned most)
{
    unsigned counts[PARTS] = {0};
    assert_in_range(count_ids(csv, counts), least, most);
    for (size_t part = 0; part < PARTS; part++)
        assert_in_range(counts[part], least / PARTS * 3 / 4, most / PARTS * 5 / 4);
}

static void a_percentage_is_near_its_share(void **state)
{
    const char *sample = rows_of(*state, "      result: {type: percentage_sampling, input: rows, percent: 12.5}\n");
    assert_spread_evenly(sample, 2350, 2650);
    assert_true(strcmp(sample, rows_of(*state, "      result: {type: percentage_sampling, input: rows, "
                                               "percent: 12.5, seed: 2}\n")) != 0);
    assert_spread_evenly(rows_of(*state, "      result: {type: percentage_sampling, input: rows, percent: 100}\n"),
                         ROWS, ROWS);
}

static void a_row_sample_has_its_exact_size(void **state)
{
    struct fixture *fixture = *state;
    static const unsigned sizes[] = {1, 2, 2000, ROWS - 1, ROWS, ROWS + 1};
    for (size_t index = 0; index < WEIR_COUNT(sizes); index++) {
        unsigned counts[PARTS] = {0}, size = sizes[index];
        const char *sample =
            rows_of(fixture, weir_arena_format(&fixture->arena,
                                               "      result: {type: row_sampling, input: rows, rows: %u}\n", size));
        assert_int_equal(count_ids(sample, counts), MIN(size, ROWS));
        if (size == 2000)
            assert_spread_evenly(sample, size, size);
    }
}

static void the_two_outputs_share_out_the_rows(void **state)
{
    struct fixture *fixture = *state;
    const char *all = rows_of(fixture, "      result: {type: select, input: rows, columns: [Id]}\n");
    static const char *const types[] = {"row_sampling", "percentage_sampling"};
    for (size_t type = 0; type < WEIR_COUNT(types); type++) {
        const char *alone = rows_of(
            fixture, weir_arena_format(&fixture->arena, "      result: {type: %s, input: rows}\n", types[type]));
        const char *merged =
            rows_of(fixture, weir_arena_format(&fixture->arena,
                                               "      s: {type: %s, input: rows}\n"
                                               "      kept: {type: csv_destination, input: s, path: kept.csv}\n"
                                               "      result: {type: merge, inputs: [s.selected, s.unselected]}\n",
                                               types[type]));
        assert_true(strcmp(merged, all) == 0);
        assert_true(strcmp(read_file(fixture, "kept.csv"), alone) == 0);
    }
}

static void a_small_sample_holds_few_rows(void **state)
{
    struct run_result result =
        run_rows(*state, &ways[1], "      result: {type: row_sampling, input: rows, rows: 10}\n");
    assert_in_range(gauge_of(&result, "result")->peak_held_rows, 10, ROWS / 10);
}

static void generated_values_depend_only_on_the_seed(void **state)
{
    struct fixture *fixture = *state;
    const char *made[2];
    for (int seed = 0; seed < 2; seed++)
        made[seed] = rows_of(
            fixture,
            weir_arena_format(&fixture->arena,
                              "      made: {type: row_generator, rows: 5000, seed: %d, columns: {A: random 1 to "
                              "20000, B: skewed 1 to 99, C: words 0 to 5 but NULL every 7, D: one of a|b}}\n"
                              "      result: {type: select, input: made, columns: [A, B, C, D]}\n",
                              seed));
    assert_true(strcmp(made[0], made[1]) != 0);
    assert_spread_evenly(made[0], 5000, 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_percentage_is_near_its_share),           FIXTURE_TEST(a_row_sample_has_its_exact_size),
        FIXTURE_TEST(the_two_outputs_share_out_the_rows),       FIXTURE_TEST(a_small_sample_holds_few_rows),
        FIXTURE_TEST(generated_values_depend_only_on_the_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
