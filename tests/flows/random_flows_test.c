/* Random flows give SQLite's rows and never deadlock, whatever the scheduler, buffers, threads and budget. */
#include "support/folder.h"
#include "support/random_flow.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#ifdef WEIR_SANITIZED
enum { FLOWS = 40, DIAMONDS = 60, LARGE_FLOWS = 3 };
#else
enum { FLOWS = 300, DIAMONDS = 1000, LARGE_FLOWS = 12 };
#endif

static bool keys_rise(const char *csv)
{
    long last = LONG_MIN;
    for (const char *line = strchr(csv, '\n') + 1; *line; line = strchr(line, '\n') + 1) {
        long key = *line == ',' || *line == '"' ? LONG_MIN : strtol(line, NULL, 10);
        if (key < last)
            return false;
        last = key;
    }
    return true;
}

static void run_and_compare(struct random_flow *flow, const struct weir_run_options *options, uint64_t seed)
{
    struct fixture *fixture = flow->fixture;
    const char *yaml = weir_arena_format(
        &fixture->arena, "weir: 1 # seed %d\nflows:\n  main:\n    buffer_rows: %d\n    components:\n%s", (int)seed,
        1 << random_below(&flow->seed, 7), weir_text_string(&flow->components));
    run_successfully(fixture, yaml, options);
    for (size_t i = 0; i < flow->result_count; i++) {
        const char *got = read_file(fixture, weir_label_format("out%zu.csv", i).text),
                   *expected = random_flow_expected(flow, i);
        if (strcmp(sort_lines(fixture, got), expected) != 0 || (flow->results[i]->ordered && !keys_rise(got)))
            fail_msg("out%zu.csv is wrong in:\n%s\nIt holds:\n%s\nand should hold:\n%s", i, yaml, got, expected);
    }
}

static void try_flows(struct fixture *fixture, uint64_t count, bool diamonds)
{
    for (uint64_t seed = 1; seed <= count; seed++) {
        struct random_flow flow = {.fixture = fixture, .seed = seed, .one_source = diamonds};
        random_flow_make(&flow);
        for (enum weir_scheduler scheduler = WEIR_SCHEDULER_WEIR; scheduler <= WEIR_SCHEDULER_SSIS; scheduler++) {
            struct weir_run_options options = {
                .scheduler = scheduler, .threads = 1 + (unsigned)random_below(&flow.seed, 4), .temp_dir = "."};
            options.memory_budget = UINT64_C(1) << (10 + random_below(&flow.seed, diamonds ? 9 : 18));
            run_and_compare(&flow, &options, seed);
        }
        random_flow_free(&flow);
        weir_arena_clear(&fixture->arena);
    }
}

static void random_flows_give_the_rows_that_sqlite_gives(void **state)
{
    try_flows(*state, FLOWS, false);
}

static void random_diamonds_finish_under_tiny_budgets(void **state)
{
    try_flows(*state, DIAMONDS, true);
}

static void one_partition_may_outgrow_the_budget(void **state)
{
    struct fixture *fixture = *state;
    for (uint64_t seed = 1; seed <= LARGE_FLOWS; seed++) {
        struct random_flow flow = {.fixture = fixture, .seed = seed, .one_partition = true, .min_rows = 4000};
        random_flow_make(&flow);
        run_and_compare(&flow, &(struct weir_run_options){.threads = 3, .memory_budget = 64 << 10, .temp_dir = "."},
                        seed);
        random_flow_free(&flow);
        weir_arena_clear(&fixture->arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(random_flows_give_the_rows_that_sqlite_gives),
        FIXTURE_TEST(random_diamonds_finish_under_tiny_budgets),
        FIXTURE_TEST(one_partition_may_outgrow_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
