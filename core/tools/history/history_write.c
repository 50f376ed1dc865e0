#include "tools/history/history_file.h"
#include "tools/history/recording.h"

/* Each run notes how many bytes have been stored up to and including it, so the oldest can be dropped without adding
 * up the rest. A run is charged for its summary and its index entry too. */
#define MAX_BYTES (INT64_C(32) << 20)
#define SUMMARY_BYTES 1024
/* So that a flow that runs every minute does not soon push all others out. */
#define MAX_RUNS_OF_A_FLOW 50

enum parameter {
    PROJECT = 1,
    FLOW,
    STARTED,
    SCHEDULER,
    MODE,
    OUTCOME,
    FAILED_COMPONENT,
    SECONDS,
    ROWS_READ,
    PEAK_BYTES,
    BUDGET,
    SPILLED_BYTES,
    ERROR,
    ENVIRONMENT,
    SAMPLES,
    JOB,
    CHARGE,
    RUN_LIMIT,
    BYTE_LIMIT
};

/* All take the same parameters. */
static const char *const statements[] = {
    "INSERT INTO runs (" SUMMARY_COLUMNS ", samples, job, bytes_so_far)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? + coalesce((SELECT bytes_so_far FROM runs ORDER BY id "
    "DESC "
    "LIMIT 1), 0))",

    "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE project = ?1 AND flow = ?2 ORDER BY id DESC LIMIT -1 "
    "OFFSET ?18)",

    "DELETE FROM runs WHERE id < (SELECT id FROM runs"
    " WHERE bytes_so_far > (SELECT bytes_so_far FROM runs ORDER BY id DESC LIMIT 1) - ?19 ORDER BY id LIMIT 1)",
};

/* Binding a parameter that a statement lacks does nothing. */
static void bind(sqlite3_stmt *statement, const struct weir_run_summary *run, const struct weir_text *samples,
                 const struct weir_text *job)
{
    sqlite3_bind_text(statement, PROJECT, run->project, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, FLOW, run->flow, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, STARTED, run->started);
    sqlite3_bind_text(statement, SCHEDULER, scheduler_words[run->scheduler], -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, MODE, mode_words[run->mode], -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, OUTCOME, outcome_words[run->outcome], -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, FAILED_COMPONENT, run->failed_component, -1, SQLITE_STATIC);
    sqlite3_bind_double(statement, SECONDS, run->seconds);
    sqlite3_bind_int64(statement, ROWS_READ, (int64_t)run->rows_read);
    sqlite3_bind_int64(statement, PEAK_BYTES, (int64_t)run->peak_bytes);
    sqlite3_bind_int64(statement, BUDGET, (int64_t)run->budget);
    sqlite3_bind_int64(statement, SPILLED_BYTES, (int64_t)run->spilled_bytes);
    sqlite3_bind_blob64(statement, SAMPLES, samples->bytes, samples->length, SQLITE_STATIC);
    sqlite3_bind_blob64(statement, JOB, job->bytes, job->length, SQLITE_STATIC);
    sqlite3_bind_text(statement, ENVIRONMENT, run->environment, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, ERROR, run->error, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, CHARGE, (int64_t)(samples->length + job->length) + SUMMARY_BYTES);
    sqlite3_bind_int(statement, RUN_LIMIT, MAX_RUNS_OF_A_FLOW);
    sqlite3_bind_int64(statement, BYTE_LIMIT, MAX_BYTES);
}

static bool add_run(sqlite3 *database, struct weir_memory *memory, struct weir_recording *recording,
                    struct weir_error *error)
{
    struct weir_text samples = {.memory = memory}, job = {.memory = memory};
    if (recording->sample_count)
        samples_encode(&samples, recording);
    if (recording->job)
        job_encode(&job, recording->job);
    bool ok = !samples.failed && !job.failed;
    for (size_t i = 0; ok && i < WEIR_COUNT(statements); i++) {
        sqlite3_stmt *statement;
        ok = sqlite3_prepare_v2(database, statements[i], -1, &statement, NULL) == SQLITE_OK;
        if (ok)
            bind(statement, &recording->summary, &samples, &job);
        ok = (ok && sqlite3_step(statement) == SQLITE_DONE) || history_fail(database, error);
        sqlite3_finalize(statement);
    }
    recording->summary.id = sqlite3_last_insert_rowid(database);
    weir_text_free(&samples);
    weir_text_free(&job);
    return ok;
}

bool history_add(struct weir_memory *memory, struct weir_recording *recordings, size_t count, struct weir_error *error)
{
    sqlite3 *database;
    bool ok = history_open(memory, true, &database, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_run(database, memory, &recordings[i], error);
    ok = ok && (sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) == SQLITE_OK || history_fail(database, error));
    sqlite3_close(database);

    return ok;
}
