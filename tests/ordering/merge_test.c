#include "ordering/keyed_table.h"

#include <string.h>

enum { MAX_INPUTS = 5, MAX_ROWS = 400, FLOW_ROWS = 400000, FEW_ROWS = 100000 };

static void try_merge(struct fixture *fixture, uint64_t seed)
{
    struct trial trial = trial_begin(fixture, seed, 300);
    size_t input_count = 2 + random_below(&trial.seed, MAX_INPUTS - 1), common_keys = KEY_COUNT;
    struct keyed_table all = {WEIR_ARENA_NEW(&fixture->arena, struct keyed_row, MAX_INPUTS * MAX_ROWS), 0};
    const char *inputs = "";
    for (size_t input = 0; input < input_count; input++) {
        struct keyed_table table =
            make_table(&trial, random_below(&trial.seed, random_below(&trial.seed, 3) ? MAX_ROWS : 4));
        size_t key_count = random_below(&trial.seed, 4) ? KEY_COUNT : 1;
        const char *name = weir_arena_format(&fixture->arena, "in%zu", input);
        sort_table(table, key_count);
        add_source(&trial, name, "rest", table, key_count);
        memcpy(all.rows + all.count, table.rows, table.count * sizeof *table.rows);
        all.count += table.count;
        common_keys = MIN(common_keys, key_count);
        inputs = weir_arena_format(&fixture->arena, "%s%s,", inputs, name);
    }
    weir_text_format(&trial.components, "      result: {type: merge, inputs: [%s]}\n", inputs);
    sort_table(all, common_keys);
    for (size_t row = 0; row < all.count; row++)
        expect_row(&trial, &all.rows[row]);
    trial_finish(&trial);
}

static void random_tables_merge_as_a_stable_sort_would(void **state)
{
    struct fixture *fixture = *state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        try_merge(fixture, seed);
        weir_arena_clear(&fixture->arena);
    }
}

/* `none` is a branch of `rows` that never has a row; `thin` is made from it, and merged with the others. */
static uint64_t rows_held_beside(struct fixture *fixture, const char *thin, enum weir_scheduler scheduler)
{
    const char *yaml = weir_arena_format(&fixture->arena,
                                         "weir: 1\nflows:\n  main:\n    components:\n"
                                         "      rows: {type: row_generator, rows: %d, columns: {A: cycle 1 to 9}}\n"
                                         "      none: {type: percentage_sampling, input: rows, percent: 0}\n"
                                         "      thin: %s\n"
                                         "      merged: {type: merge, inputs: [none.unselected, thin],"
                                         " fill_missing: true}\n"
                                         "      out: {type: csv_destination, input: merged, path: /dev/null,"
                                         " order: [Id]}\n",
                                         FLOW_ROWS, thin);
    struct run_result result =
        run_successfully(fixture, yaml, &(struct weir_run_options){.scheduler = scheduler, .threads = 2});
    assert_int_equal(gauge_of(&result, "out")->rows_in, FLOW_ROWS);
    return gauge_of(&result, "merged")->peak_held_rows;
}

static void watermarks_pass_through_a_silent_branch(void **state)
{
    static const char *const branches[] = {
        "{type: select, input: none, columns: [Id]}",
        "{type: merge, inputs: [none, none]}",
        "{type: merge_join, left: none, right: rows, keys: {Id: Id}, right_columns: []}",
        "{type: merge_join, left: rows, right: none, keys: {Id: Id}, join: semi}",
        "{type: merge_join, left: rows, right: none, keys: {Id: Id}, join: right, right_columns: []}",
        "{type: merge_join, left: none, right: none, keys: {Id: Id}, join: full, right_columns: []}",
        "{type: unpivot, input: none, columns: [A]}",
    };
    for (size_t branch = 0; branch < WEIR_COUNT(branches); branch++) {
        assert_in_range(rows_held_beside(*state, branches[branch], WEIR_SCHEDULER_WEIR), 1, FEW_ROWS);
        assert_in_range(rows_held_beside(*state, branches[branch], WEIR_SCHEDULER_SSIS), FLOW_ROWS / 10 * 9, FLOW_ROWS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(random_tables_merge_as_a_stable_sort_would),
        FIXTURE_TEST(watermarks_pass_through_a_silent_branch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
