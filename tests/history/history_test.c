#include "support/testing.h"
#include "tools/history/recording.h"
#include "tools/history/redaction.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <sys/stat.h>

#define HISTORY "weir/history.db"

static const char two_flows[] = "weir: 1\n"
                                "parameters: {folder: private-folder}\n"
                                "flows:\n"
                                "  first:\n"
                                "    components:\n"
                                "      numbers: {type: row_generator, rows: 500}\n"
                                "      sorted: {type: sort, input: numbers, keys: [Id desc]}\n"
                                "      out: {type: csv_destination, input: sorted, path: \"${folder}.csv\"}\n"
                                "  second:\n"
                                "    components:\n"
                                "      people: {type: csv_source, path: people.csv, columns: {Id: int}}\n"
                                "      out: {type: csv_destination, input: people, path: out.csv}\n";

static int set_up(void **state)
{
    int status = fixture_set_up(state);
    setenv("XDG_STATE_HOME", ((struct fixture *)*state)->folder, 1);
    unsetenv("WEIR_HISTORY");
    write_file("people.csv", "Id\nprivate-value\n");
    write_file("flow.yaml", two_flows);
    return status;
}

#define HISTORY_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, fixture_tear_down)

/* The first flow succeeds, and the second fails. */
static struct weir_recorder *record(struct fixture *fixture)
{
    struct weir_error error = {0};
    struct weir_run_options options = {.scheduler = WEIR_SCHEDULER_SSIS, .mode = WEIR_DRY_RUN};
    struct weir_project *project = weir_project_load(fixture->host, "flow.yaml", &error);
    struct weir_run *run = weir_run_start(project, &options, &error);
    struct weir_recorder *recorder = weir_recorder_create(project, &options);
    for (bool has_ended = false; !has_ended; weir_recorder_sample(recorder, run))
        has_ended = weir_run_wait(run, 1) != WEIR_RUNNING;
    weir_run_free(run);
    weir_project_free(project);
    return recorder;
}

static bool record_and_save(struct fixture *fixture, int times, struct weir_error *error)
{
    struct weir_recorder *recorder = record(fixture);
    bool ok = true;
    while (ok && times-- > 0)
        ok = weir_recorder_save(recorder, error);
    weir_recorder_free(recorder);
    return ok;
}

static size_t count_runs(struct fixture *fixture, const char *flow)
{
    struct weir_run_summary *runs;
    size_t count;
    assert_true(weir_history_list(&(struct weir_history_query){.flow = flow}, &fixture->arena, &runs, &count,
                                  &(struct weir_error){0}));
    return count;
}

static void change_history(const char *sql)
{
    sqlite3 *database;
    assert_int_equal(sqlite3_open(HISTORY, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}

static struct weir_text encoded(struct fixture *fixture, const struct weir_recording *recording)
{
    struct weir_text bytes = {.memory = fixture->memory};
    samples_encode(&bytes, recording);
    return bytes;
}

static void a_run_comes_back_as_it_was_recorded(void **state)
{
    struct fixture *fixture = *state;
    struct weir_recorder *recorder = record(fixture);
    assert_true(weir_recorder_save(recorder, &(struct weir_error){0}));
    struct weir_recording *first = weir_history_last(fixture->host, "./flow.yaml", "first");
    struct weir_recording *second = weir_history_last(fixture->host, "flow.yaml", "second");
    assert_int_equal(first->summary.outcome, WEIR_SUCCEEDED);
    assert_int_equal(first->summary.scheduler, WEIR_SCHEDULER_SSIS);
    assert_int_equal(first->summary.mode, WEIR_DRY_RUN);
    assert_int_equal(first->summary.rows_read, 500);
    assert_int_equal(first->samples[first->sample_count - 1]->components[1].peak_held_rows, 500);
    assert_int_equal(second->summary.outcome, WEIR_FAILED);
    assert_string_equal(second->summary.failed_component, "people");

    struct weir_text before = encoded(fixture, weir_recorder_flow(recorder, 0));
    struct weir_text after = encoded(fixture, first);
    assert_int_equal(before.length, after.length);
    assert_memory_equal(before.bytes, after.bytes, before.length);
    weir_text_free(&before);
    weir_text_free(&after);
    weir_recording_free(first);
    weir_recording_free(second);
    weir_recorder_free(recorder);
}

static void it_keeps_no_data_and_is_private(void **state)
{
    const char *output;
    struct stat folder;
    assert_true(record_and_save(*state, 1, &(struct weir_error){0}));
    assert_int_equal(run_shell(*state, &output, "grep -c private " HISTORY), 1);
    assert_int_equal(stat("weir", &folder), 0);
    assert_int_equal(folder.st_mode & 077, 0);
}

static const char *redacted(struct fixture *fixture, const char *message)
{
    static const char text[] = "parameters: {token: '${env:WEIR_TEST_TOKEN}', city: Bergen}\n"
                               "flows: {load: {components: {out: {table: sales, keys: [Id]}}}}";
    struct weir_project *project = weir_project_from_text(fixture->host, "p.yaml", text, &(struct weir_error){0});
    struct weir_job_snapshot job = {.files = &(struct weir_file_read){"in/a.csv", "load"}, .file_count = 1};
    const char *kept =
        redact_message(&(struct redaction){.arena = &fixture->arena, .project = project, .job = &job}, message);
    weir_project_free(project);
    return kept;
}

static void an_error_keeps_only_harmless_words(void **state)
{
    static const char *const messages[][2] = {
        {"out: in/a.csv:3: Id: \"no\" or \"yes\" is not an int", "out: in/a.csv:3: Id: … is not an int"},
        {"duplicate key value violates unique constraint \"sales\". Key (Id)=(a (1)) already exists.",
         "duplicate key value violates unique constraint \"sales\". Key (Id)… already exists."},
        {"bad ann smith, ann@example.org, 4111 1111 in Bergen at line 7", "bad … in … at line 7"},
        {"cannot open out/Bergen.csv: No such file or directory", "cannot open …: No such file or directory"},
        {"password overflow was refused", "password ${…} was refused"},
        {"the value 'is not closed", "the value …"}};
    setenv("WEIR_TEST_TOKEN", "overflow", 1);
    for (size_t i = 0; i < WEIR_COUNT(messages); i++)
        assert_string_equal(redacted(*state, messages[i][0]), messages[i][1]);
}

static void a_job_keeps_its_tasks_and_a_bounded_list_of_files(void **state)
{
    struct fixture *fixture = *state;
    const char *output;
    write_file("job.yaml",
               "weir: 1\nparameters: {file: {type: text}}\n"
               "jobs: {nightly: {tasks: {each: {type: for_each, files: '*.in', set: {file: name},\n"
               "                                tasks: {read: {type: flow, flow: read}}},\n"
               "                         never: {type: log, message: m, after: each}}}}\n"
               "flows: {read: {components: {in: {type: csv_source, path: '${file}', columns: {Id: int}}}}}\n");
    assert_int_equal(
        run_shell(
            fixture, &output,
            "for i in $(seq 1000 2009); do printf 'Id\\n1\\n' >$i.in; done; cp people.csv last.in; weir run job.yaml"),
        1);
    assert_contains(output, "private-value");
    assert_int_equal(run_shell(fixture, &output, "grep -c private " HISTORY), 1);
    assert_int_equal(count_runs(fixture, NULL), 2);
    struct weir_recording *run = weir_history_last(fixture->host, "job.yaml", WEIR_JOB_PREFIX "nightly");
    assert_string_equal(run->summary.failed_component, "read");
    assert_contains(run->summary.error, "… is not");
    assert_int_equal(run->job->tasks[1].runs, 1011);
    assert_int_equal(run->job->tasks[1].failures, 1);
    assert_int_equal(run->job->tasks[2].state, WEIR_TASK_SKIPPED);
    assert_int_equal(run->job->file_count, 1000);
    assert_int_equal(run->job->files_read, 1011);
    weir_recording_free(run);
    assert_int_equal(run_shell(fixture, &output, "weir history job.yaml nightly && weir history --show 2"), 0);
    assert_contains(output, "failed in read");
    assert_contains(output, "and 11 more");
}

static void it_can_be_switched_off(void **state)
{
    setenv("WEIR_HISTORY", "off", 1);
    assert_true(record_and_save(*state, 1, &(struct weir_error){0}));
    assert_int_equal(count_runs(*state, NULL), 0);
    assert_int_equal(stat(HISTORY, &(struct stat){0}), -1);
}

static void old_runs_make_room(void **state)
{
    struct weir_error error = {0};
    assert_true(record_and_save(*state, 60, &error));
    assert_int_equal(count_runs(*state, "first"), 50);
    change_history("UPDATE runs SET bytes_so_far = bytes_so_far + (32 << 20) WHERE id = (SELECT max(id) FROM runs)");
    assert_true(record_and_save(*state, 1, &error));
    assert_int_equal(count_runs(*state, NULL), 3);
}

static void a_damaged_history_is_replaced_but_a_newer_one_is_not(void **state)
{
    struct fixture *fixture = *state;
    struct weir_error error = {0};
    mkdir("weir", 0700);
    write_file(HISTORY, two_flows);
    assert_null(weir_history_load(fixture->host, 1, &error));
    assert_contains(error.message, "weir history --clear");
    assert_true(record_and_save(fixture, 1, &error));

    change_history("PRAGMA user_version = 3");
    assert_false(record_and_save(fixture, 1, &error));
    assert_contains(error.message, "newer weir");
    change_history("PRAGMA user_version = 2; UPDATE runs SET samples = substr(samples, 1, 20)");
    assert_int_equal(count_runs(fixture, NULL), 2);
    assert_null(weir_history_load(fixture->host, 1, &error));
    assert_contains(error.message, "damaged");
}

static void damaged_samples_never_point_astray(void **state)
{
    struct fixture *fixture = *state;
    struct weir_recorder *recorder = record(fixture);
    struct weir_text bytes = encoded(fixture, weir_recorder_flow(recorder, 0));
    uint64_t seed = 1;
    for (int i = 0; i < 3000; i++) {
        struct weir_recording recording = {.arena = {.memory = fixture->memory}};
        char *byte = &bytes.bytes[random_below(&seed, MIN(bytes.length, 120))];
        char original = *byte;
        *byte = (char)random_below(&seed, 256);
        if (samples_decode(&recording, (const uint8_t *)bytes.bytes, bytes.length))
            for (size_t j = 0; j < recording.samples[0]->wire_count; j++)
                assert_true(MAX(recording.samples[0]->wires[j].from, recording.samples[0]->wires[j].to) <
                            recording.samples[0]->component_count);
        *byte = original;
        weir_arena_clear(&recording.arena);
    }
    weir_text_free(&bytes);
    weir_recorder_free(recorder);
}

static void a_long_run_is_thinned_evenly(void **state)
{
    enum { TICKS = 20000 };
    struct fixture *fixture = *state;
    struct weir_recording recording = {0};
    double interval = 0;
    for (int tick = 1; tick <= TICKS; tick++) {
        struct weir_snapshot *sample = weir_alloc_zeroed(fixture->memory, 1, sizeof *sample);
        sample->seconds = tick;
        recording_add_sample(&recording, &interval, sample);
        assert_ptr_equal(recording.samples[recording.sample_count - 1], sample);
    }
    assert_in_range(recording.sample_count, WEIR_MAX_SAMPLES / 2, WEIR_MAX_SAMPLES);
    double previous = 0;
    for (size_t i = 0; i < recording.sample_count; i++) {
        assert_in_range(recording.samples[i]->seconds - previous, 1, TICKS / 30);
        previous = recording.samples[i]->seconds;
        weir_snapshot_free(recording.samples[i]);
    }
}

static void runs_at_once_do_not_disturb_each_other(void **state)
{
    const char *output;
    run_shell(*state, &output,
              "for i in 1 2 3 4 5 6; do weir run flow.yaml first --dry-run || echo failed & done; wait");
    assert_string_equal(output, "");
    /* On a machine that is very busy, a run may give up its record rather than wait. */
    assert_in_range(count_runs(*state, "first"), 1, 6);
}

static void a_history_that_cannot_be_written_fails_no_run(void **state)
{
    const char *output;
    write_file("weir", "a file in the folder's place");
    assert_int_equal(run_shell(*state, &output, "weir run flow.yaml first"), 0);
    assert_string_equal(output, "");
}

static void survives_each_failed_allocation(void **state)
{
    struct fixture *fixture = *state;
    struct fault_plan *faults = &fixture->host->memory_faults;
    struct weir_recorder *recorder = record(fixture);
    for (faults->fail_at = 1;; faults->fail_at++) {
        faults->operations = 0;
        bool is_saved = weir_recorder_save(recorder, &(struct weir_error){0});
        struct weir_recording *loaded = weir_history_last(fixture->host, "flow.yaml", "first");
        weir_recording_free(loaded);
        if (faults->operations < faults->fail_at) {
            assert_true(is_saved && loaded);
            break;
        }
    }
    faults->fail_at = 0;
    assert_int_equal(count_runs(fixture, "first"), count_runs(fixture, "second"));
    weir_recorder_free(recorder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HISTORY_TEST(a_run_comes_back_as_it_was_recorded),
        HISTORY_TEST(it_keeps_no_data_and_is_private),
        HISTORY_TEST(an_error_keeps_only_harmless_words),
        HISTORY_TEST(a_job_keeps_its_tasks_and_a_bounded_list_of_files),
        HISTORY_TEST(it_can_be_switched_off),
        HISTORY_TEST(old_runs_make_room),
        HISTORY_TEST(a_damaged_history_is_replaced_but_a_newer_one_is_not),
        HISTORY_TEST(damaged_samples_never_point_astray),
        HISTORY_TEST(a_long_run_is_thinned_evenly),
        HISTORY_TEST(runs_at_once_do_not_disturb_each_other),
        HISTORY_TEST(a_history_that_cannot_be_written_fails_no_run),
        HISTORY_TEST(survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
