/* Recordings of runs, and the history that keeps them in the user's state folder.
 * The history holds names, figures and paths: never row data, values or secrets, which it leaves out of errors too. */
#pragma once

#include "weir/edit.h"
#include "weir/job.h"

/* A long run is thinned evenly, so that it never has more samples than this. */
#define WEIR_MAX_SAMPLES 128

/* One flow of one run, or its job. */
struct weir_run_summary {
    int64_t id;              /* its number in the history, or 0 */
    const char *project;     /* an absolute path */
    const char *flow;        /* for a job, WEIR_JOB_PREFIX and its name */
    const char *environment; /* its name, or NULL */
    int64_t started;         /* seconds since 1970 */
    enum weir_scheduler scheduler;
    enum weir_run_mode mode;
    enum weir_outcome outcome;
    const char *failed_component; /* or task; or NULL */
    const char *error;            /* or NULL */
    double seconds;
    uint64_t rows_read, peak_bytes, budget, spilled_bytes;
};

/* It owns all it points to. */
struct weir_recording {
    struct weir_run_summary summary;
    /* In time order, all with the same components and wires. The last is the latest. Only a job has none. */
    struct weir_snapshot *samples[WEIR_MAX_SAMPLES];
    size_t sample_count;
    /* A job's tasks, and the files that were read. A flow that is saved without a job has only files; else NULL. */
    struct weir_job_snapshot *job;
    struct weir_arena arena;
};

/* Accepts NULL. */
void weir_recording_free(struct weir_recording *recording);

/* Records the flows of one run. NULL when out of memory, which every call below accepts: a recorder never fails a
 * run. `options` may be NULL. */
struct weir_recorder;
struct weir_recorder *weir_recorder_create(const struct weir_project *project, const struct weir_run_options *options);
void weir_recorder_free(struct weir_recorder *recorder);
/* Call it every 20 to 100 ms while the run goes on, and once after its end. Earlier samples may be freed. */
void weir_recorder_sample(struct weir_recorder *recorder, struct weir_run *run);
/* The job as last sampled, or NULL. One without a name, which only runs flows in order, is not saved. */
const struct weir_recording *weir_recorder_job(const struct weir_recorder *recorder);
/* The flows sampled so far, in the order they began, each in its latest turn; NULL past the last. */
const struct weir_recording *weir_recorder_flow(const struct weir_recorder *recorder, size_t index);
/* Adds the flows and the job to the history, and drops its oldest runs to make room. Does nothing if WEIR_HISTORY is
 * `off`. */
bool weir_recorder_save(struct weir_recorder *recorder, struct weir_error *error);

struct weir_history_query {
    const char *project; /* a path, or NULL for all */
    const char *flow;    /* or NULL for all */
    bool or_job;         /* a job of that name matches too */
    size_t limit;        /* 0 is no limit */
};

/* The newest runs first, in `arena`. Reading never makes a history: without one, the list is empty. */
bool weir_history_list(const struct weir_history_query *query, struct weir_arena *arena, struct weir_run_summary **runs,
                       size_t *count, struct weir_error *error);
struct weir_recording *weir_history_load(struct weir_host *host, int64_t id, struct weir_error *error);
/* The last run of a flow, or NULL if none can be read. */
struct weir_recording *weir_history_last(struct weir_host *host, const char *project, const char *flow);
bool weir_history_clear(struct weir_host *host, struct weir_error *error);
