#include "ordering/keyed_table.h"

#include <string.h>

static void try_sort(struct fixture *fixture, uint64_t seed)
{
    struct trial trial = trial_begin(fixture, seed, 3000);
    size_t key_count = 1 + random_below(&trial.seed, KEY_COUNT);
    bool unique = random_below(&trial.seed, 3) == 0;
    struct keyed_table table = make_table(&trial, random_below(&trial.seed, trial.buffer_rows < 10 ? 500 : 5000));
    if (random_below(&trial.seed, 5) == 0)
        sort_table(table, 1);
    add_source(&trial, "rows", "rest", table, 0);
    weir_text_format(&trial.components, "      result: {type: sort, input: rows, unique: %s, keys: [",
                     unique ? "true" : "false");
    for (size_t key = 0; key < key_count; key++)
        weir_text_format(&trial.components, "k%zu%s%s,", key, trial.keys[key].descending ? " desc" : "",
                         key_rules(&trial, key));
    weir_text_add(&trial.components, "]}\n");

    size_t out_of_order = 0;
    for (size_t row = 1; row < table.count; row++)
        out_of_order += compare_keys(&table.rows[row], &table.rows[row - 1], key_count) < 0;
    sort_table(table, key_count);
    for (size_t row = 0; row < table.count; row++)
        if (!unique || !row || compare_keys(&table.rows[row], &table.rows[row - 1], key_count))
            expect_row(&trial, &table.rows[row]);
    struct run_result result = trial_finish(&trial);
    assert_int_equal(gauge_of(&result, "result")->counters[WEIR_ROWS_OUT_OF_ORDER], out_of_order);
    assert_int_equal(gauge_of(&result, "result")->held_rows, 0);
}

static void random_tables_sort_as_their_ranks_do(void **state)
{
    struct fixture *fixture = *state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        try_sort(fixture, seed);
        weir_arena_clear(&fixture->arena);
    }
}

/* Sorts generated rows away from their order and back to it. */
static struct run_result sort_there_and_back(struct fixture *fixture, unsigned rows, const char *columns,
                                             uint64_t budget)
{
    const char *yaml = weir_arena_format(&fixture->arena,
                                         "weir: 1\nflows:\n  main:\n    components:\n"
                                         "      rows: {type: row_generator, rows: %u, columns: {%s}}\n"
                                         "      there: {type: sort, input: rows, keys: [Key desc]}\n"
                                         "      checked: {type: csv_destination, input: there, path: /dev/null,"
                                         " order: [Key desc, Id]}\n"
                                         "      back: {type: sort, input: there, keys: [Id]}\n"
                                         "      before: {type: csv_destination, input: rows, path: before.csv}\n"
                                         "      after: {type: csv_destination, input: back, path: after.csv}\n",
                                         rows, columns);
    struct run_result result =
        run_successfully(fixture, yaml, &(struct weir_run_options){.memory_budget = budget, .threads = 3});
    assert_true(strcmp(read_file(fixture, "before.csv"), read_file(fixture, "after.csv")) == 0);
    return result;
}

static void rows_that_fit_do_not_spill(void **state)
{
    struct run_result result = sort_there_and_back(*state, 100000, "Key: words 1 to 4", 200 * MEGABYTE);
    assert_int_equal(gauge_of(&result, "there")->spilled_bytes, 0);
    assert_int_equal(gauge_of(&result, "there")->peak_held_rows, 100000);
}

static void more_rows_than_fit_stay_within_the_budget(void **state)
{
    struct run_result result = sort_there_and_back(
        *state, 200000, "Key: skewed 1 to 1000 but NULL every 9, Note: words 0 to 12", 4 * MEGABYTE);
    assert_in_range(gauge_of(&result, "there")->spilled_bytes, 6 * MEGABYTE, 16 * MEGABYTE);
    assert_in_range(result.gauges->peak_bytes, 1, 5 * MEGABYTE);
}

static void too_many_runs_are_merged_in_several_passes(void **state)
{
    struct run_result once = sort_there_and_back(*state, 40000, "Key: random 1 to 99999", 512 * KILOBYTE);
    struct run_result often = sort_there_and_back(*state, 40000, "Key: random 1 to 99999", 8 * KILOBYTE);
    assert_true(gauge_of(&often, "there")->spilled_bytes > 2 * gauge_of(&once, "there")->spilled_bytes);
}

static void rows_wider_than_the_budget_are_sorted(void **state)
{
    struct run_result result = sort_there_and_back(*state, 40, "Key: words 0 to 40000", 100 * KILOBYTE);
    assert_in_range(result.gauges->peak_bytes, 1, 8 * MEGABYTE);
}

static void many_columns_keep_their_values(void **state)
{
    struct fixture *fixture = *state;
    static const char *const recipes[] = {"random -9000000000000000000 to 9000000000000000000", "words 0 to 2",
                                          "random 0.01 to 9.99 but NULL every 2", "cycle 0 to 0 but NULL every 1"};
    struct weir_text columns = {.memory = fixture->memory};
    weir_text_add(&columns, "Key: cycle 1 to 50");
    for (size_t column = 0; column < 200; column++)
        weir_text_format(&columns, ", c%zu: %s", column, recipes[column % WEIR_COUNT(recipes)]);
    sort_there_and_back(fixture, 2000, weir_text_finish(&columns, &fixture->arena), 2 * MEGABYTE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(random_tables_sort_as_their_ranks_do),
        FIXTURE_TEST(rows_that_fit_do_not_spill),
        FIXTURE_TEST(more_rows_than_fit_stay_within_the_budget),
        FIXTURE_TEST(too_many_runs_are_merged_in_several_passes),
        FIXTURE_TEST(rows_wider_than_the_budget_are_sorted),
        FIXTURE_TEST(many_columns_keep_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
