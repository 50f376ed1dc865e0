#include "tools/history/history_file.h"
#include "tools/history/recording.h"

#include <inttypes.h>
#include <string.h>

enum { SAMPLES_COLUMN = 15, JOB_COLUMN };

static const char *column_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static const char *copy_optional(sqlite3_stmt *row, int column, struct weir_arena *arena)
{
    return *column_text(row, column) ? weir_arena_text(arena, column_text(row, column)) : NULL;
}

/* A word that is not on the list reads as the first. */
static int column_word(sqlite3_stmt *row, int column, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (strcmp(words[i], column_text(row, column)) == 0)
            return i;
    return 0;
}

/* The row holds the id, and then SUMMARY_COLUMNS. */
static bool read_summary(sqlite3_stmt *row, struct weir_arena *arena, struct weir_run_summary *run)
{
    int column = 0;
    run->id = sqlite3_column_int64(row, column++);
    run->project = weir_arena_text(arena, column_text(row, column++));
    run->flow = weir_arena_text(arena, column_text(row, column++));
    run->started = sqlite3_column_int64(row, column++);
    run->scheduler = (enum weir_scheduler)column_word(row, column++, scheduler_words);
    run->mode = (enum weir_run_mode)column_word(row, column++, mode_words);
    run->outcome = (enum weir_outcome)column_word(row, column++, outcome_words);
    run->failed_component = copy_optional(row, column++, arena);
    run->seconds = sqlite3_column_double(row, column++);
    run->rows_read = (uint64_t)sqlite3_column_int64(row, column++);
    run->peak_bytes = (uint64_t)sqlite3_column_int64(row, column++);
    run->budget = (uint64_t)sqlite3_column_int64(row, column++);
    run->spilled_bytes = (uint64_t)sqlite3_column_int64(row, column++);
    run->error = copy_optional(row, column++, arena);
    run->environment = copy_optional(row, column, arena);
    return !arena->exhausted;
}

static bool list_runs(sqlite3 *database, const struct weir_history_query *query, struct weir_arena *arena,
                      struct weir_run_summary **runs, size_t *count, struct weir_error *error)
{
    static const char sql[] = "SELECT id, " SUMMARY_COLUMNS " FROM runs"
                              " WHERE (?1 IS NULL OR project = ?1) AND (?2 IS NULL OR flow IN (?2, ?4 || ?2))"
                              " ORDER BY id DESC LIMIT ?3";
    const char *project = query->project ? history_project_path(arena, query->project) : NULL;
    sqlite3_stmt *statement;
    if (arena->exhausted)
        return false;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK)
        return history_fail(database, error);
    sqlite3_bind_text(statement, 1, project, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, query->flow, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 3, query->limit ? (int64_t)query->limit : -1);
    sqlite3_bind_text(statement, 4, query->or_job ? WEIR_JOB_PREFIX : "", -1, SQLITE_STATIC);
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW && WEIR_ARENA_EXTEND(arena, *runs, *count) &&
           read_summary(statement, arena, &(*runs)[*count]))
        ++*count;
    bool ok = status == SQLITE_DONE || (status != SQLITE_ROW && history_fail(database, error));
    sqlite3_finalize(statement);
    return ok;
}

bool weir_history_list(const struct weir_history_query *query, struct weir_arena *arena, struct weir_run_summary **runs,
                       size_t *count, struct weir_error *error)
{
    sqlite3 *database;
    *runs = NULL;
    *count = 0;
    bool ok = history_open(arena->memory, false, &database, error) &&
              (!database || list_runs(database, query, arena, runs, count, error));
    sqlite3_close(database);
    return ok;
}

static bool fail_missing(int64_t id, struct weir_error *error)
{
    return weir_fail(error, "the history has no run %" PRId64 "; `weir history` lists those that it has", id);
}

static bool read_recording(sqlite3_stmt *row, struct weir_recording *recording, struct weir_error *error)
{
    if (!read_summary(row, &recording->arena, &recording->summary))
        return false;
    const uint8_t *bytes = sqlite3_column_blob(row, SAMPLES_COLUMN);
    const uint8_t *job = sqlite3_column_blob(row, JOB_COLUMN);
    if ((!job || job_decode(recording, job, (size_t)sqlite3_column_bytes(row, JOB_COLUMN))) &&
        ((job && !bytes) || samples_decode(recording, bytes, (size_t)sqlite3_column_bytes(row, SAMPLES_COLUMN))))
        return true;
    return !recording->arena.exhausted &&
           weir_fail(error, "the history's record of run %" PRId64 " is damaged", recording->summary.id);
}

static bool load_run(sqlite3 *database, int64_t id, struct weir_recording *recording, struct weir_error *error)
{
    static const char sql[] = "SELECT id, " SUMMARY_COLUMNS ", samples, job FROM runs WHERE id = ?";
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK)
        return history_fail(database, error);
    sqlite3_bind_int64(statement, 1, id);
    int status = sqlite3_step(statement);
    bool ok = status == SQLITE_ROW    ? read_recording(statement, recording, error)
              : status == SQLITE_DONE ? fail_missing(id, error)
                                      : history_fail(database, error);
    sqlite3_finalize(statement);
    return ok;
}

struct weir_recording *weir_history_load(struct weir_host *host, int64_t id, struct weir_error *error)
{
    struct weir_memory *memory = weir_host_memory(host);
    struct weir_recording *recording = weir_alloc_zeroed(memory, 1, sizeof *recording);
    if (!recording)
        return NULL;
    recording->arena.memory = memory;
    sqlite3 *database;
    bool ok = history_open(memory, false, &database, error) &&
              (database ? load_run(database, id, recording, error) : fail_missing(id, error));
    sqlite3_close(database);
    if (ok)
        return recording;
    weir_recording_free(recording);
    return NULL;
}

struct weir_recording *weir_history_last(struct weir_host *host, const char *project, const char *flow)
{
    struct weir_arena arena = {.memory = weir_host_memory(host)};
    struct weir_history_query query = {.project = project, .flow = flow, .limit = 1};
    struct weir_error ignored = {0};
    struct weir_run_summary *runs;
    size_t count;
    struct weir_recording *recording = NULL;
    if (weir_history_list(&query, &arena, &runs, &count, &ignored) && count)
        recording = weir_history_load(host, runs[0].id, &ignored);
    weir_arena_clear(&arena);
    return recording;
}

void weir_recording_free(struct weir_recording *recording)
{
    if (recording)
        weir_arena_clear(&recording->arena);
    weir_free(recording);
}
