#include "ordering/keyed_table.h"

enum kind { INNER, LEFT, RIGHT, FULL, SEMI, ANTI, KIND_COUNT };
static const char *const kind_names[KIND_COUNT] = {"inner", "left", "right", "full", "semi", "anti"};

struct join_trial {
    struct trial trial;
    enum kind kind;
    size_t key_count;
    bool nulls_equal;
    struct keyed_table left, right;
    uint64_t largest_group;
};

static void expect_pair(struct join_trial *join, const struct keyed_row *left, const struct keyed_row *right)
{
    const char *second_key = left ? left->keys[1] : join->key_count == KEY_COUNT ? right->keys[1] : "";
    weir_text_format(&join->trial.expected, "%s,%s,%s,%s\n", (left ? left : right)->keys[0], second_key,
                     left ? left->rest : "", right ? right->rest : "");
}

static size_t rows_with_key(struct keyed_table table, const struct keyed_row *key, size_t key_count)
{
    size_t count = 0;
    while (count < table.count && compare_keys(&table.rows[count], key, key_count) == 0)
        count++;
    return count;
}

static void expect_group(struct join_trial *join, const struct keyed_row *key, size_t lefts, size_t rights)
{
    bool has_null = key->ranks[0] == NULL_RANK || key->ranks[join->key_count - 1] == NULL_RANK;
    bool matches = lefts && rights && (join->nulls_equal || !has_null);
    WEIR_EACH (left, join->left.rows, lefts) {
        if (join->kind == (matches ? SEMI : ANTI))
            expect_row(&join->trial, left);
        if (!matches && (join->kind == LEFT || join->kind == FULL))
            expect_pair(join, left, NULL);
        for (size_t right = 0; matches && join->kind < SEMI && right < rights; right++)
            expect_pair(join, left, &join->right.rows[right]);
    }
    for (size_t right = 0; !matches && (join->kind == RIGHT || join->kind == FULL) && right < rights; right++)
        expect_pair(join, NULL, &join->right.rows[right]);
    if (matches && join->kind != ANTI)
        join->largest_group = MAX(join->largest_group, join->kind == SEMI ? lefts : lefts * rights);
}

static void expect_join(struct join_trial *join)
{
    struct keyed_table *left = &join->left, *right = &join->right;
    while (left->count || right->count) {
        bool left_first = left->count && (!right->count || compare_keys(left->rows, right->rows, join->key_count) < 0);
        const struct keyed_row *key = left_first ? left->rows : right->rows;
        size_t lefts = rows_with_key(*left, key, join->key_count), rights = rows_with_key(*right, key, join->key_count);
        expect_group(join, key, lefts, rights);
        *left = (struct keyed_table){left->rows + lefts, left->count - lefts};
        *right = (struct keyed_table){right->rows + rights, right->count - rights};
    }
}

static struct keyed_table add_side(struct join_trial *join, const char *name)
{
    struct trial *trial = &join->trial;
    size_t max_rows = trial->keys[0].ranks < 5 ? 60 : 250, ordered = random_below(&trial->seed, 2) + 1;
    struct keyed_table table =
        make_table(trial, random_below(&trial->seed, random_below(&trial->seed, 6) ? max_rows : 3));
    sort_table(table, MAX(ordered, join->key_count));
    add_source(trial, name, name, table, MAX(ordered, join->key_count));
    return table;
}

static void try_join(struct fixture *fixture, uint64_t seed)
{
    struct join_trial join = {.trial = trial_begin(fixture, seed, 100), .kind = (enum kind)(seed % KIND_COUNT)};
    struct trial *trial = &join.trial;
    join.key_count = 1 + random_below(&trial->seed, KEY_COUNT);
    join.nulls_equal = random_below(&trial->seed, 2);
    join.left = add_side(&join, "a");
    join.right = add_side(&join, "b");
    weir_text_format(&trial->components,
                     "      joined: {type: merge_join, left: a, right: b, join: %s, nulls_equal: %s, "
                     "max_buffers_per_input: %d, right_columns: [%s], keys: {",
                     kind_names[join.kind], join.nulls_equal ? "true" : "false", (int)random_below(&trial->seed, 3),
                     join.kind < SEMI ? "b" : "");
    for (size_t key = join.key_count; key--;)
        weir_text_format(&trial->components, "k%zu: k%zu%s,", key, key, key_rules(trial, key));
    /* Merged with a silent copy of itself, the rows come out right only if its order and watermarks are true. */
    weir_text_add(&trial->components, "}}\n"
                                      "      none: {type: percentage_sampling, input: joined, percent: 0}\n"
                                      "      result: {type: merge, inputs: [none, joined]}\n");
    expect_join(&join);
    struct run_result result = trial_finish(trial);
    assert_int_equal(gauge_of(&result, "joined")->counters[WEIR_LARGEST_GROUP], join.largest_group);
    assert_int_equal(gauge_of(&result, "joined")->held_rows, 0);
}

static void random_tables_join_as_nested_loops_do(void **state)
{
    struct fixture *fixture = *state;
    for (uint64_t seed = 1; seed <= 240; seed++) {
        try_join(fixture, seed);
        weir_arena_clear(&fixture->arena);
    }
}

static struct run_result join_one_key(struct fixture *fixture, unsigned lefts, unsigned rights, unsigned left_words)
{
    const char *yaml =
        weir_arena_format(&fixture->arena,
                          "weir: 1\nflows:\n  main:\n    components:\n"
                          "      a: {type: row_generator, rows: %u, columns: {k: cycle 7 to 7, w: words %u to %u}}\n"
                          "      b: {type: row_generator, rows: %u, id: Other, columns: {k: cycle 7 to 7}}\n"
                          "      left: {type: sort, input: a, keys: [k]}\n"
                          "      right: {type: sort, input: b, keys: [k]}\n"
                          "      joined: {type: merge_join, left: left, right: right, keys: {k: k}}\n"
                          "      out: {type: csv_destination, input: joined, path: /dev/null, order: [Id, Other]}\n",
                          lefts, left_words, left_words, rights);
    struct run_result result =
        run_successfully(fixture, yaml, &(struct weir_run_options){.memory_budget = 4 * MEGABYTE, .threads = 2});
    assert_int_equal(gauge_of(&result, "out")->rows_in, lefts * rights);
    assert_int_equal(gauge_of(&result, "joined")->counters[WEIR_LARGEST_GROUP], lefts * rights);
    assert_in_range(result.gauges->peak_bytes, 1, 6 * MEGABYTE);
    return result;
}

static void one_key_repeated_stays_within_the_budget(void **state)
{
    struct run_result many_right = join_one_key(*state, 2, 400000, 0), many_left = join_one_key(*state, 400000, 2, 0);
    assert_true(gauge_of(&many_right, "joined")->spilled_bytes > 0);
    assert_int_equal(gauge_of(&many_left, "joined")->spilled_bytes, 0);
    join_one_key(*state, 700, 700, 0);
}

static void a_wide_row_with_many_matches_is_written_a_little_at_a_time(void **state)
{
    join_one_key(*state, 1, 1000, 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(random_tables_join_as_nested_loops_do),
        FIXTURE_TEST(one_key_repeated_stays_within_the_budget),
        FIXTURE_TEST(a_wide_row_with_many_matches_is_written_a_little_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
