#include "hashing/random_table.h"
#include "support/folder.h"

#define MEASURES                                                                                                       \
    "rows: count(*), filled: count(v), total: sum(v), mean: avg(v), least: min(v), most: max(s), first: min(s), "      \
    "numbers: count_distinct(v), texts: count_distinct(s)"
#define MEASURE_NAMES "rows,filled,total,mean,least,most,first,numbers,texts"
/* The mean in millionths, rounded half away from zero, in whole numbers only. */
#define MILLIONTHS "((abs(sum(v)) * 2000000 + count(v)) / (2 * count(v)))"
#define MEASURES_SQL                                                                                                   \
    "count(*), count(v), sum(v), iif(sum(v) < 0, '-', '') || (" MILLIONTHS                                             \
    " / 1000000) || printf('.%06d', " MILLIONTHS                                                                       \
    " % 1000000), min(v), max(s), min(s), count(DISTINCT v), count(DISTINCT s)"

static const struct {
    const char *keys, *sort, *names, *shown, *grouped, *ordered;
} groups[] = {
    {"n", "n desc, v", "n,", "n,", "n", "n DESC"},
    {"t", "t", "t,", "t,", "t COLLATE BINARY", "t COLLATE BINARY"},
    {"t nocase nopad", "t nocase nopad", "t,", "min(t COLLATE BINARY),", "lower(rtrim(t))", "lower(rtrim(t))"},
    {"n, t nocase", "t nocase, n", "n,t,", "n, min(t COLLATE BINARY),", "n, lower(t)", "lower(t), n"},
    {"", "id", "", "", NULL, NULL},
};

static void run_trial(struct fixture *fixture, uint64_t *seed, size_t kind, uint64_t rows, uint64_t keys)
{
    write_random_table(fixture, seed, "a", rows, keys);
    const char *clauses =
        groups[kind].grouped ? FORMAT("GROUP BY %s ORDER BY %s", groups[kind].grouped, groups[kind].ordered) : "";
    const char *expected = oracle_csv(fixture, FORMAT("%s" MEASURE_NAMES, groups[kind].names),
                                      FORMAT("SELECT %s %s FROM a %s", groups[kind].shown, MEASURES_SQL, clauses));
    for (int run = 0; run < 4; run++) {
        bool sorted = run % 2;
        const char *project =
            FORMAT("weir: 1\nflows:\n  main:\n    buffer_rows: %u\n    components:\n"
                   "      a: {type: csv_source, path: a.csv, columns: " RANDOM_COLUMNS "}\n"
                   "      sorted: {type: sort, input: a, keys: [%s]}\n"
                   "      totals: {type: aggregate, input: %s, group_by: [%s], columns: {" MEASURES "}}\n"
                   "      out: {type: csv_destination, input: totals, path: out.csv}\n",
                   random_buffer_rows(seed, rows), groups[kind].sort, sorted ? "sorted" : "a", groups[kind].keys);
        struct weir_run_options options = random_options(seed);
        struct run_result result = run_successfully(fixture, project, &options);
        const char *got = read_file(fixture, "out.csv");
        assert_same_lines(sorted ? got : sort_lines(fixture, got), sorted ? expected : sort_lines(fixture, expected),
                          project);
        assert_int_equal(gauge_of(&result, "totals")->held_rows, 0);
    }
    weir_arena_clear(&fixture->arena);
}

static void hashed_and_streaming_agree_with_sqlite(void **state)
{
    for (uint64_t round = 0, seed = 1; round < 40; round++)
        run_trial(*state, &seed, round % WEIR_COUNT(groups), random_below(&seed, round % 7 ? 200 : 2),
                  1 + random_below(&seed, 40));
}

static void groups_past_the_budget_agree_with_sqlite(void **state)
{
    for (uint64_t kind = 0, seed = 2; kind < WEIR_COUNT(groups); kind++)
        run_trial(*state, &seed, kind, 10000, 6000);
}

static struct run_result run_generated(struct fixture *fixture, const char *components, uint64_t budget)
{
    return run_successfully(fixture,
                            FORMAT("weir: 1\nflows:\n  main:\n    components:\n%s"
                                   "      out: {type: csv_destination, input: last, path: out.csv}\n",
                                   components),
                            &(struct weir_run_options){.memory_budget = budget, .threads = 2});
}

static void piles_too_large_to_rebuild_are_split(void **state)
{
    struct fixture *fixture = *state;
    struct run_result result = run_generated(
        fixture,
        "      a: {type: row_generator, rows: 900000, columns: {k: cycle 1 to 450000}}\n"
        "      totals: {type: aggregate, input: a, group_by: [k], columns: {n: count(*), s: sum(Id)}}\n"
        "      last: {type: aggregate, input: totals, group_by: [n], columns: {groups: count(*), s: sum(s)}}\n",
        2 * MEGABYTE);
    assert_string_equal(read_file(fixture, "out.csv"), "n,groups,s\n2,450000,405000450000\n");
    assert_true(gauge_of(&result, "totals")->spilled_bytes > 0);
    assert_true(result.gauges->peak_bytes < 5 * MEGABYTE);
}

static void one_huge_sorted_group_spills_its_distinct_values(void **state)
{
    struct fixture *fixture = *state;
    struct run_result result =
        run_generated(fixture,
                      "      a: {type: row_generator, rows: 400000, columns: {k: cycle 1 to 2, v: cycle 1 to 300000}}\n"
                      "      sorted: {type: sort, input: a, keys: [k]}\n"
                      "      last: {type: aggregate, input: sorted, group_by: [k], columns: {n: count_distinct(v)}}\n",
                      4 * MEGABYTE);
    assert_string_equal(read_file(fixture, "out.csv"), "k,n\n1,150000\n2,150000\n");
    assert_true(gauge_of(&result, "last")->spilled_bytes > 0);
}

static void a_watermark_closes_the_group_of_a_silent_branch(void **state)
{
    struct run_result result =
        run_generated(*state,
                      "      a: {type: row_generator, rows: 1000000}\n"
                      "      split: {type: conditional_split, input: a, cases: {thin: Id == 1}}\n"
                      "      totals: {type: aggregate, input: split.thin, group_by: [Id]}\n"
                      "      all: {type: merge, inputs: [totals, split.default]}\n"
                      "      last: {type: aggregate, input: all, columns: {n: count(*)}}\n",
                      0);
    assert_string_equal(read_file(*state, "out.csv"), "n\n1000000\n");
    assert_true(gauge_of(&result, "all")->peak_held_rows < 300000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(hashed_and_streaming_agree_with_sqlite),
        FIXTURE_TEST(groups_past_the_budget_agree_with_sqlite),
        FIXTURE_TEST(piles_too_large_to_rebuild_are_split),
        FIXTURE_TEST(one_huge_sorted_group_spills_its_distinct_values),
        FIXTURE_TEST(a_watermark_closes_the_group_of_a_silent_branch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
