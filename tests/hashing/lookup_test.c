#include "hashing/random_table.h"
#include "support/folder.h"

#include <string.h>

/* How keys are compared, for weir and for the oracle. */
static const struct {
    const char *pairs, *cache_keys, *sql;
} comparisons[] = {
    {"n: n", "n", "n"},
    {"t: t", "t", "t"},
    {"t: t nocase", "t", "lower(t)"},
    {"t: t nocase nopad", "t nopad", "lower(rtrim(t))"},
    {"t: t nopad, n: n", "n, t", "rtrim(t)"},
};

struct trial {
    size_t comparison;
    const char *duplicates;
    bool nulls_equal, redirects;
};

/* Gives each row a key that SQLite compares as the trial asks, and lists each input row's matches. */
static void ask_oracle(struct fixture *fixture, const struct trial *trial)
{
    const char *first = comparisons[trial->comparison].sql, *second = trial->comparison == 4 ? "n" : "0";
    const char *key =
        trial->nulls_equal ? FORMAT("quote(%s) || quote(%s)", first, second) : FORMAT("%s || '/' || %s", first, second);
    sqlite_rows(
        fixture, ORACLE,
        FORMAT("PRAGMA synchronous = OFF; DROP TABLE IF EXISTS ka; DROP TABLE IF EXISTS kr;"
               "DROP TABLE IF EXISTS keys;"
               "CREATE TABLE ka AS SELECT id, %s AS k FROM a; CREATE TABLE kr AS SELECT id, v, s, %s AS k FROM r;"
               "CREATE INDEX kr_k ON kr(k);"
               "CREATE TABLE keys AS SELECT k, min(id) AS first, count(DISTINCT quote(v) || quote(s)) > 1 AS "
               "conflict FROM kr GROUP BY k; CREATE INDEX keys_k ON keys(k)",
               key, key));
}

static const char *project_for(struct fixture *fixture, uint64_t *seed, const struct trial *trial, uint64_t rows)
{
    const char *source = RANDOM_CHOICE(seed, "reference: r", "connection: db, table: r", "connection: kept",
                                       "connection: db, query: SELECT * FROM r");
    return FORMAT(
        "weir: 1\n"
        "connections: {db: {type: sqlite, path: " ORACLE "}, kept: {type: cache}}\n"
        "flows:\n"
        "  main:\n"
        "    buffer_rows: %u\n"
        "    components:\n"
        "      a: {type: csv_source, path: a.csv, columns: " RANDOM_COLUMNS ", is_sorted: true,"
        " sort_key_position: {id: 1}}\n"
        "      r: {type: csv_source, path: r.csv, columns: " RANDOM_COLUMNS "}\n"
        "      keep: {type: cache_transform, input: r, connection: kept, keys: [%s]}\n"
        "      find: {type: lookup, input: a, %s, keys: {%s}, columns: {rv: v, rs: s}, cache: %s, max_memory: %s,\n"
        "             duplicates: %s, nulls_equal: %s, no_match: %s, on_error: redirect}\n"
        "      all: %s\n"
        "      shown: {type: select, input: all, columns: [id, rv, rs]}\n"
        "      out: {type: csv_destination, input: shown, path: out.csv}\n"
        "      bad: {type: select, input: find.error, columns: [id]}\n"
        "      errors: {type: csv_destination, input: bad, path: errors.csv}\n",
        random_buffer_rows(seed, rows), comparisons[trial->comparison].cache_keys, source,
        comparisons[trial->comparison].pairs, RANDOM_CHOICE(seed, "full", "partial", "none"),
        RANDOM_CHOICE(seed, "1", "4KB", "25MB"), trial->duplicates, trial->nulls_equal ? "true" : "false",
        trial->redirects ? "redirect" : "ignore",
        trial->redirects ? "{type: merge, inputs: [find.match, find.no_match], fill_missing: true}"
                         : "{type: select, input: find, columns: [id, rv, rs]}");
}

static void run_trial(struct fixture *fixture, uint64_t *seed, uint64_t rows, uint64_t reference_rows, uint64_t keys,
                      int runs)
{
    struct trial trial = {.comparison = random_below(seed, WEIR_COUNT(comparisons)),
                          .duplicates = RANDOM_CHOICE(seed, "error", "first", "all"),
                          .nulls_equal = rows < 1000 && random_below(seed, 4) == 0};
    write_random_table(fixture, seed, "a", rows, keys);
    write_random_table(fixture, seed, "r", reference_rows, keys);
    if (random_below(seed, 2))
        sqlite_rows(fixture, ORACLE, "PRAGMA synchronous = OFF; CREATE INDEX r_n ON r(n, v); CREATE INDEX r_t ON r(t)");
    ask_oracle(fixture, &trial);
    const char *is_error = strcmp(trial.duplicates, "error") == 0 ? "coalesce(conflict, 0)" : "0";
    const char *rows_wanted = oracle_csv(
        fixture, "id,rv,rs",
        FORMAT("SELECT ka.id, v, s FROM ka LEFT JOIN keys USING (k) LEFT JOIN kr ON kr.k = ka.k AND %s WHERE NOT %s "
               "ORDER BY ka.id, kr.id",
               strcmp(trial.duplicates, "all") == 0 ? "1" : "kr.id = first", is_error));
    const char *errors_wanted =
        oracle_csv(fixture, "id", FORMAT("SELECT id FROM ka LEFT JOIN keys USING (k) WHERE %s ORDER BY id", is_error));
    while (runs--) {
        trial.redirects = random_below(seed, 2);
        const char *project = project_for(fixture, seed, &trial, MAX(rows, reference_rows));
        struct weir_run_options options = random_options(seed);
        run_successfully(fixture, project, &options);
        assert_same_lines(read_file(fixture, "out.csv"), rows_wanted, project);
        assert_same_lines(read_file(fixture, "errors.csv"), errors_wanted, project);
    }
    weir_arena_clear(&fixture->arena);
}

static void every_reference_in_every_mode_agrees_with_sqlite(void **state)
{
    for (uint64_t round = 0, seed = 1; round < 30; round++)
        run_trial(*state, &seed, random_below(&seed, 120), random_below(&seed, round % 8 ? 120 : 2),
                  1 + random_below(&seed, 60), 4);
}

static void references_larger_than_the_budget_agree_with_sqlite(void **state)
{
    for (uint64_t round = 0, seed = 2; round < 3; round++)
        run_trial(*state, &seed, 3000, 8000, 4000, 5);
}

static struct run_result run_generated(struct fixture *fixture, const char *input, const char *reference,
                                       const char *settings, uint64_t budget)
{
    return run_successfully(
        fixture,
        FORMAT("weir: 1\nflows:\n  main:\n    buffer_rows: 1000\n    components:\n"
               "      a: {type: row_generator, %s}\n"
               "      r: {type: row_generator, id: rid, %s}\n"
               "      find: {type: lookup, input: a, reference: r, %s}\n"
               "      total: {type: aggregate, input: find, columns: {n: count(*), s: sum(found)}}\n"
               "      out: {type: csv_destination, input: total, path: out.csv}\n",
               input, reference, settings),
        &(struct weir_run_options){.memory_budget = budget, .threads = 2});
}

static void a_full_cache_past_the_budget_spills(void **state)
{
    struct fixture *fixture = *state;
    struct run_result result = run_generated(fixture, "rows: 20000", "rows: 200000, columns: {note: words 8 to 12}",
                                             "keys: {Id: rid}, columns: {found: rid, note: note}", 4 * MEGABYTE);
    assert_string_equal(read_file(fixture, "out.csv"), "n,s\n20000,200010000\n");
    assert_true(gauge_of(&result, "find")->spilled_bytes > 16 * MEGABYTE);
    assert_true(result.gauges->peak_bytes < 5 * MEGABYTE);
}

static void a_swept_cache_gives_what_one_in_memory_does(void **state)
{
    struct fixture *fixture = *state;
    static const char *const duplicates[] = {"error", "first", "all"};
    for (size_t i = 0; i < WEIR_COUNT(duplicates); i++) {
        const char *project = FORMAT(
            "weir: 1\nflows:\n  main:\n    buffer_rows: 700\n    components:\n"
            "      a: {type: row_generator, rows: 30000, columns: {k: random 1 to 90000}}\n"
            "      r: {type: row_generator, rows: 100000, id: rid, columns: {k: random 1 to 150000, s: words 2 to 9}}\n"
            "      find: {type: lookup, input: a, reference: r, keys: {k: k}, duplicates: %s, no_match: ignore, "
            "on_error: ignore}\n"
            "      out: {type: csv_destination, input: find, path: out.csv}\n",
            duplicates[i]);
        run_successfully(fixture, project, NULL);
        const char *expected = read_file(fixture, "out.csv");
        struct run_result result = run_successfully(
            fixture, project, &(struct weir_run_options){.memory_budget = 2 * MEGABYTE, .threads = 1 + (unsigned)i});
        assert_same_lines(read_file(fixture, "out.csv"), expected, project);
        assert_in_range(gauge_of(&result, "find")->peak_held_rows, 4000, 25000);
        assert_true(result.gauges->peak_bytes < 3 * MEGABYTE);
    }
}

static void a_miss_in_a_backlog_is_named_by_its_row(void **state)
{
    struct run_result result = run_project(*state,
                                           "weir: 1\nflows:\n  main:\n    components:\n"
                                           "      a: {type: row_generator, rows: 60000}\n"
                                           "      r: {type: row_generator, rows: 54320, columns: {s: words 2 to 9}}\n"
                                           "      find: {type: lookup, input: a, reference: r, keys: {Id: Id}}\n",
                                           &(struct weir_run_options){.memory_budget = 2 * MEGABYTE});
    assert_contains(result.messages, "row 54,321");
}

static void a_huge_fan_out_is_written_a_buffer_at_a_time(void **state)
{
    struct fixture *fixture = *state;
    struct run_result result =
        run_generated(fixture, "rows: 30, columns: {k: cycle 1 to 1}", "rows: 100000, columns: {k: cycle 1 to 1}",
                      "keys: {k: k}, columns: {found: rid}, duplicates: all", 4 * MEGABYTE);
    assert_string_equal(read_file(fixture, "out.csv"), "n,s\n3000000,150001500000\n");
    assert_int_equal(gauge_of(&result, "find")->counters[WEIR_LARGEST_GROUP], 100000);
    assert_true(result.gauges->peak_bytes < 5 * MEGABYTE);
}

static void wide_matches_are_written_a_buffer_at_a_time(void **state)
{
    struct fixture *fixture = *state;
    struct run_result result =
        run_generated(fixture, "rows: 2000, columns: {k: cycle 1 to 2}", "rows: 2, columns: {note: words 9000 to 9000}",
                      "keys: {k: rid}, columns: {found: rid, note: note}", 4 * MEGABYTE);
    assert_string_equal(read_file(fixture, "out.csv"), "n,s\n2000,3000\n");
    assert_true(result.gauges->peak_bytes < 4 * MEGABYTE);
}

#define PARTIAL "keys: {k: rid}, columns: {found: rid}, no_match: ignore, cache: partial, max_memory: "

static void a_partial_cache_remembers_misses_and_keeps_to_its_size(void **state)
{
    struct fixture *fixture = *state;
    const char *input = "rows: 50000, columns: {k: cycle 1 to 5000}";
    struct run_result roomy = run_generated(fixture, input, "rows: 100", PARTIAL "25MB", 0);
    const uint64_t *counters = gauge_of(&roomy, "find")->counters;
    assert_int_equal(counters[WEIR_CACHE_HITS] + counters[WEIR_CACHE_MISSES], 50000);
    assert_in_range(counters[WEIR_CACHE_MISSES], 5000, 6000);
    assert_int_equal(counters[WEIR_CACHE_EVICTIONS], 0);
    assert_int_equal(counters[WEIR_REFERENCE_ROWS], 100);

    struct run_result tight = run_generated(fixture, input, "rows: 100", PARTIAL "100KB", 0);
    assert_in_range(gauge_of(&tight, "find")->counters[WEIR_CACHE_EVICTIONS], 1, 30000);
    assert_string_equal(read_file(fixture, "out.csv"), "n,s\n50000,50500\n");
}

static void a_partial_cache_drops_the_least_recently_used(void **state)
{
    struct fixture *fixture = *state;
    /* Every other row has one of 200 keys, and the rest a key that never comes again. */
    struct run_result result =
        run_successfully(fixture,
                         "weir: 1\nflows:\n  main:\n    buffer_rows: 100\n    components:\n"
                         "      a: {type: row_generator, rows: 50000}\n"
                         "      keyed: {type: derived_column, input: a, columns: {k: 'Id % 2 == 0 ? Id % 400 : Id'}}\n"
                         "      r: {type: row_generator, id: rid, rows: 1000}\n"
                         "      find: {type: lookup, input: keyed, reference: r, " PARTIAL "100KB}\n",
                         &(struct weir_run_options){.threads = 1});
    const struct weir_component_gauge *gauge = gauge_of(&result, "find");
    assert_int_equal(gauge->counters[WEIR_CACHE_MISSES], 25000 + 200);
    assert_true(gauge->counters[WEIR_CACHE_EVICTIONS] > 20000);
    assert_true(gauge->peak_bytes < (100 + 150) * KILOBYTE); /* with the reference's own index */
}

static void a_partial_cache_that_was_of_no_use_still_learns_new_keys(void **state)
{
    struct run_result result =
        run_successfully(*state,
                         "weir: 1\nflows:\n  main:\n    buffer_rows: 100\n    components:\n"
                         "      a: {type: row_generator, rows: 100000}\n"
                         "      keyed: {type: derived_column, input: a, columns: {k: 'Id > 50000 ? Id % 301 : Id'}}\n"
                         "      r: {type: row_generator, id: rid, rows: 1000}\n"
                         "      find: {type: lookup, input: keyed, reference: r, " PARTIAL "100KB}\n",
                         &(struct weir_run_options){.threads = 1});
    const uint64_t *counters = gauge_of(&result, "find")->counters;
    assert_in_range(counters[WEIR_CACHE_EVICTIONS], 1000, 10000);
    assert_in_range(counters[WEIR_CACHE_HITS], 40000, 50000);
}

static void watermarks_pass_on_both_outputs(void **state)
{
    struct fixture *fixture = *state;
    static const char *const modes[] = {"full", "partial"};
    for (size_t i = 0; i < 2 * WEIR_COUNT(modes); i++) {
        struct run_result result = run_successfully(
            fixture,
            FORMAT("weir: 1\nflows:\n  main:\n    buffer_rows: 500\n    components:\n"
                   "      a: {type: row_generator, rows: 200000, columns: {k: %s}}\n"
                   "      r: {type: row_generator, rows: 10}\n"
                   "      find: {type: lookup, input: a, reference: r, keys: {k: Id}, no_match: redirect, cache: %s}\n"
                   "      all: {type: merge, inputs: [find.match, find.no_match]}\n",
                   i % 2 ? "random 1 to 10 but 0 last" : "random 11 to 20 but 1 last", modes[i / 2]),
            &(struct weir_run_options){.threads = 2});
        assert_int_equal(gauge_of(&result, "all")->rows_out, 200000);
        assert_true(gauge_of(&result, "all")->peak_held_rows < 20000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_reference_in_every_mode_agrees_with_sqlite),
        FIXTURE_TEST(references_larger_than_the_budget_agree_with_sqlite),
        FIXTURE_TEST(a_full_cache_past_the_budget_spills),
        FIXTURE_TEST(a_swept_cache_gives_what_one_in_memory_does),
        FIXTURE_TEST(a_miss_in_a_backlog_is_named_by_its_row),
        FIXTURE_TEST(a_huge_fan_out_is_written_a_buffer_at_a_time),
        FIXTURE_TEST(wide_matches_are_written_a_buffer_at_a_time),
        FIXTURE_TEST(a_partial_cache_remembers_misses_and_keeps_to_its_size),
        FIXTURE_TEST(a_partial_cache_drops_the_least_recently_used),
        FIXTURE_TEST(a_partial_cache_that_was_of_no_use_still_learns_new_keys),
        FIXTURE_TEST(watermarks_pass_on_both_outputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
