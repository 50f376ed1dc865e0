/* Watermarks, SSIS's rules, stalls and steering, seen through the gauges. */
#include "support/folder.h"

#include "exec/tap.h"

enum { ROWS = 200000, BUFFER_ROWS = 1000 };

/* Sorted rows pass a Lookup; the few that miss get a default and rejoin in a Merge. */
static const char *blowup(struct fixture *fixture, const char *misses, const char *thin_branch)
{
    return weir_arena_format(
        &fixture->arena,
        "weir: 1\nflows:\n  main:\n    buffer_rows: %d\n    components:\n"
        "      orders: {type: row_generator, rows: %d, columns: {Who: random 1 to 9 but 0 %s}}\n"
        "      people: {type: row_generator, rows: 9, columns: {Name: words 1 to 1}}\n"
        "      find: {type: lookup, input: orders, reference: people, keys: {Who: Id}, columns: [Name], no_match: "
        "redirect}\n"
        "      unknown: {type: derived_column, input: find.no_match, columns: {Name: '\"unknown\"'}%s}\n"
        "      merged: {type: merge, inputs: [find.match, unknown]}\n"
        "      out: {type: csv_destination, input: merged, path: out.csv, order: [Id]}\n",
        BUFFER_ROWS, ROWS, misses, thin_branch);
}

static uint64_t peak_in_merge(struct fixture *fixture, const char *yaml, enum weir_scheduler scheduler)
{
    struct run_result result = run_successfully(
        fixture, yaml, &(struct weir_run_options){.scheduler = scheduler, .threads = 2, .mode = WEIR_DRY_RUN});
    assert_int_equal(gauge_of(&result, "out")->rows_in, ROWS);
    assert_int_equal(gauge_of(&result, "merged")->spilled_bytes, 0);
    return gauge_of(&result, "merged")->peak_held_rows;
}

static void watermarks_keep_a_merge_small_however_late_the_misses_come(void **state)
{
    assert_in_range(peak_in_merge(*state, blowup(*state, "every 2000", ""), WEIR_SCHEDULER_WEIR), 0, 20 * BUFFER_ROWS);
    assert_in_range(peak_in_merge(*state, blowup(*state, "last", ""), WEIR_SCHEDULER_WEIR), 0, 20 * BUFFER_ROWS);
}

static void under_ssis_rules_a_merge_holds_the_thick_branch(void **state)
{
    assert_in_range(peak_in_merge(*state, blowup(*state, "every 2000", ""), WEIR_SCHEDULER_SSIS), ROWS * 9 / 10, ROWS);
}

static void one_row_buffers_bound_it_to_the_gap_between_misses(void **state)
{
    const char *setting = ", max_buffer_rows: 1";
    assert_in_range(peak_in_merge(*state, blowup(*state, "every 2000", setting), WEIR_SCHEDULER_SSIS), 0,
                    20 * BUFFER_ROWS);
    assert_in_range(peak_in_merge(*state, blowup(*state, "last", setting), WEIR_SCHEDULER_SSIS), ROWS * 9 / 10, ROWS);
}

static void a_blowup_past_the_budget_spills_and_gives_the_same_rows(void **state)
{
    struct fixture *fixture = *state;
    const char *yaml = blowup(fixture, "every 2000", "");
    run_successfully(fixture, yaml, NULL);
    const char *expected = folder_digest(fixture);
    struct weir_run_options options = {.scheduler = WEIR_SCHEDULER_SSIS, .memory_budget = 2 * MEGABYTE, .threads = 2};
    struct run_result result = run_successfully(fixture, yaml, &options);
    assert_string_equal(folder_digest(fixture), expected);
    assert_true(gauge_of(&result, "merged")->spilled_bytes > 0);
    assert_in_range(gauge_of(&result, "merged")->peak_bytes, 0, options.memory_budget);
    assert_contains(result.messages, "merged: spills to");
    assert_contains(result.messages, "merged: stalled waiting for unknown, so rows from find.match pile up");
}

static struct weir_run *start(struct fixture *fixture, const char *yaml, const struct weir_run_options *options)
{
    struct weir_error error;
    struct weir_project *project = weir_project_from_text(fixture->host, "flow.yaml", yaml, &error);
    struct weir_run *run = weir_run_start(project, options, &error);
    assert_non_null(run);
    weir_project_free(project);
    return run;
}

/* Waits until the gauges say that the first component has given that many rows. */
static void await_rows(struct weir_run *run, uint64_t rows)
{
    for (uint64_t seen = UINT64_MAX; seen != rows;) {
        assert_int_equal(weir_run_wait(run, 1), WEIR_RUNNING);
        struct weir_snapshot *gauges = weir_run_snapshot(run, 0);
        seen = gauges ? gauges->components[0].rows_out : UINT64_MAX;
        assert_true(!gauges || seen <= rows);
        weir_snapshot_free(gauges);
    }
}

#define ENDLESS                                                                                                        \
    "weir: 1\nflows:\n  main:\n    buffer_rows: 10\n    components:\n"                                                 \
    "      rows: {type: row_generator, rows: 1000000000000}\n"

static void a_paused_run_moves_a_buffer_at_a_step(void **state)
{
    struct weir_run *run = start(*state, ENDLESS, &(struct weir_run_options){.start_paused = true, .threads = 3});
    for (uint64_t rows = 0; rows <= 30; rows += 10) {
        await_rows(run, rows);
        weir_run_step(run);
    }
    weir_run_free(run);
}

static double seconds_of(struct weir_run *run)
{
    struct weir_snapshot *snapshot = weir_run_snapshot(run, 0);
    assert_non_null(snapshot);
    double seconds = snapshot->seconds;
    weir_snapshot_free(snapshot);
    return seconds;
}

static void the_clock_stands_still_in_a_pause(void **state)
{
    enum { MAX_TRIES = 5000 };
    struct weir_run *run = start(*state, ENDLESS, &(struct weir_run_options){.start_paused = true, .threads = 3});
    await_rows(run, 0);
    double before = -1;
    for (int tries = 0; seconds_of(run) != before; tries++) {
        assert_true(tries < MAX_TRIES);
        before = seconds_of(run);
        weir_run_wait(run, 1);
    }
    weir_run_step(run);
    await_rows(run, 10);
    assert_true(seconds_of(run) > before);
    weir_run_free(run);
}

static void a_cancelled_run_leaves_its_destination_as_it_was(void **state)
{
    struct fixture *fixture = *state;
    write_file("out.csv", "old");
    const char *before = folder_digest(fixture);
    struct weir_run *run = start(fixture, ENDLESS "      out: {type: csv_destination, input: rows, path: out.csv}\n",
                                 &(struct weir_run_options){0});
    weir_run_pace(run, 100);
    while (!weir_run_flow_count(run))
        weir_run_wait(run, 1);
    weir_run_cancel(run);
    assert_int_equal(weir_run_wait(run, -1), WEIR_CANCELLED);
    weir_run_free(run);
    assert_string_equal(folder_digest(fixture), before);
}

static void a_preview_ends_early_marks_bad_cells_and_writes_nothing(void **state)
{
    struct fixture *fixture = *state;
    struct weir_run *run =
        start(fixture,
              ENDLESS "      share: {type: derived_column, input: rows, columns: {Share: 6 / (Id - 2)}}\n"
                      "      out: {type: csv_destination, input: share, path: out.csv}\n"
                      "      unfinished: {type: sort}\n",
              &(struct weir_run_options){.preview = "share", .preview_rows = 25});
    struct tapped_rows rows;
    assert_int_equal(weir_run_wait(run, -1), WEIR_SUCCEEDED);
    assert_true(run_read_tap(run, &fixture->arena, &rows));
    assert_contains(weir_run_note(run, 0).text, "a run would fail at row 2, column Share");
    weir_run_free(run);
    assert_int_equal(rows.batch->rows, 25);
    assert_false(rows.whole);
    assert_int_equal(rows.batch->columns[1].integers[0], -6);
    assert_int_equal(rows.batch->columns[1].nulls[1], CELL_ERROR);
    batch_free(rows.batch);
    assert_string_equal(folder_digest(fixture), "");
}

static void a_later_flow_reads_what_an_earlier_one_wrote(void **state)
{
    const char *yaml = "weir: 1\nflows:\n"
                       "  first: {components: {a: {type: row_generator, rows: 2}, out: {type: csv_destination, input: "
                       "a, path: mid.csv}}}\n"
                       "  second: {components: {a: {type: csv_source, path: mid.csv}, out: {type: csv_destination, "
                       "input: a, path: out.csv}}}\n";
    struct run_result dry = run_successfully(*state, yaml, &(struct weir_run_options){.mode = WEIR_DRY_RUN});
    assert_int_equal(gauge_of(&dry, "out")->rows_in, 2);
    run_successfully(*state, yaml, NULL);
    assert_string_equal(read_file(*state, "out.csv"), "Id\n1\n2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(watermarks_keep_a_merge_small_however_late_the_misses_come),
        FIXTURE_TEST(under_ssis_rules_a_merge_holds_the_thick_branch),
        FIXTURE_TEST(one_row_buffers_bound_it_to_the_gap_between_misses),
        FIXTURE_TEST(a_blowup_past_the_budget_spills_and_gives_the_same_rows),
        FIXTURE_TEST(a_paused_run_moves_a_buffer_at_a_step),
        FIXTURE_TEST(the_clock_stands_still_in_a_pause),
        FIXTURE_TEST(a_cancelled_run_leaves_its_destination_as_it_was),
        FIXTURE_TEST(a_preview_ends_early_marks_bad_cells_and_writes_nothing),
        FIXTURE_TEST(a_later_flow_reads_what_an_earlier_one_wrote),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
