#include "tools/history/recording.h"

#include "base/host.h"
#include "project/project_document.h"
#include "tools/history/redaction.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A flow with very many components keeps fewer samples, so that they take no more than this. */
#define MAX_SAMPLE_BYTES (4 * MEGABYTE)
#define MIN_SAMPLES ((size_t)8)

struct recorded_flow {
    struct weir_recording recording;
    double interval; /* the least time between its kept samples */
};

struct weir_recorder {
    struct weir_arena arena;
    struct weir_project *project;
    const struct weir_environment *environment; /* borrowed; or NULL */
    struct weir_run_summary common;             /* what all of its flows share */
    struct recorded_flow **flows;
    size_t flow_count;
    struct weir_recording job;
};

struct weir_recorder *weir_recorder_create(const struct weir_project *project, const struct weir_run_options *options)
{
    struct weir_memory *memory = weir_host_memory(weir_project_host(project));
    struct weir_recorder *recorder = weir_alloc_zeroed(memory, 1, sizeof *recorder);
    if (!recorder)
        return NULL;
    recorder->arena.memory = memory;
    recorder->project = project_copy(project);
    recorder->common.project = history_project_path(&recorder->arena, weir_project_path(project));
    if (options) {
        recorder->common.scheduler = options->scheduler;
        recorder->common.mode = options->mode;
        recorder->environment = options->check.environment;
        recorder->common.environment = recorder->environment ? recorder->environment->name : NULL;
    }
    recorder->job.arena.memory = memory;
    recorder->job.summary = recorder->common;
    recorder->job.summary.started = time(NULL);
    if (recorder->common.project && recorder->project)
        return recorder;
    weir_recorder_free(recorder);
    return NULL;
}

static void drop_samples(struct recorded_flow *flow)
{
    while (flow->recording.sample_count)
        weir_snapshot_free(flow->recording.samples[--flow->recording.sample_count]);
    flow->interval = 0;
}

void weir_recorder_free(struct weir_recorder *recorder)
{
    if (!recorder)
        return;
    for (size_t i = 0; i < recorder->flow_count; i++)
        drop_samples(recorder->flows[i]);
    weir_job_snapshot_free(recorder->job.job);
    weir_project_free(recorder->project);
    weir_arena_clear(&recorder->arena);
    weir_free(recorder);
}

static size_t sample_limit(const struct weir_snapshot *sample)
{
    size_t size = sizeof *sample + sample->component_count * sizeof *sample->components +
                  sample->wire_count * sizeof *sample->wires;
    return MAX(MIN_SAMPLES, MIN(MAX_SAMPLE_BYTES / size, (size_t)WEIR_MAX_SAMPLES));
}

/* Of each two samples, keeps the one with more memory in use, so that peaks survive. */
static void thin(struct weir_recording *recording)
{
    struct weir_snapshot **samples = recording->samples;
    size_t kept = 0;
    for (size_t i = 0; i < recording->sample_count; i += 2) {
        size_t keep = i;
        if (i + 1 < recording->sample_count) {
            keep += samples[i + 1]->bytes >= samples[i]->bytes;
            weir_snapshot_free(samples[keep == i ? i + 1 : i]);
        }
        samples[kept++] = samples[keep];
    }
    recording->sample_count = kept;
}

void recording_add_sample(struct weir_recording *recording, double *interval, struct weir_snapshot *sample)
{
    struct weir_snapshot **samples = recording->samples;
    size_t count = recording->sample_count;
    /* The latest sample is always there to be shown, but it stays only if it was due. */
    if (count >= 2 && samples[count - 1]->seconds - samples[count - 2]->seconds <= *interval) {
        weir_snapshot_free(samples[--recording->sample_count]);
    } else if (count >= sample_limit(sample)) {
        thin(recording);
        *interval = sample->seconds / (double)recording->sample_count;
    }
    samples[recording->sample_count++] = sample;

    struct weir_run_summary *summary = &recording->summary;
    struct weir_totals totals = weir_snapshot_totals(sample);
    summary->flow = sample->flow;
    summary->outcome = sample->outcome;
    summary->failed_component = sample->failed_component;
    summary->seconds = sample->seconds;
    summary->rows_read = totals.rows_read;
    summary->peak_bytes = sample->peak_bytes;
    summary->budget = sample->budget;
    summary->spilled_bytes = totals.spilled_bytes;
}

static bool begin_flow(struct weir_recorder *recorder)
{
    struct recorded_flow *flow = WEIR_ARENA_NEW(&recorder->arena, struct recorded_flow, 1);
    if (!flow || !WEIR_ARENA_EXTEND(&recorder->arena, recorder->flows, recorder->flow_count))
        return false;
    flow->recording.arena.memory = recorder->arena.memory;
    flow->recording.summary = recorder->common;
    recorder->flows[recorder->flow_count++] = flow;
    return true;
}

static bool sample_flow(struct weir_recorder *recorder, struct weir_run *run, size_t index)
{
    struct weir_snapshot *sample = weir_run_snapshot(run, index);
    if (!sample || (index == recorder->flow_count && !begin_flow(recorder))) {
        weir_snapshot_free(sample);
        return false;
    }
    struct recorded_flow *flow = recorder->flows[index];
    struct weir_recording *recording = &flow->recording;
    if (!recording->sample_count || recording->samples[0]->turn != sample->turn) {
        drop_samples(flow);
        recording->summary.started = time(NULL) - (int64_t)sample->seconds;
    }
    if (recording->sample_count && recording->summary.outcome != WEIR_RUNNING &&
        sample->outcome == recording->summary.outcome)
        weir_snapshot_free(sample);
    else
        recording_add_sample(recording, &flow->interval, sample);
    struct weir_run_summary *job = &recorder->job.summary;
    job->peak_bytes = MAX(job->peak_bytes, recording->summary.peak_bytes);
    job->budget = recording->summary.budget;
    return true;
}

static void sample_job(struct weir_recorder *recorder, struct weir_run *run, enum weir_outcome outcome)
{
    struct weir_job_snapshot *job = weir_run_job_snapshot(run);
    struct weir_run_summary *summary = &recorder->job.summary;
    if (job && job->job && !summary->flow)
        summary->flow = weir_arena_format(&recorder->arena, WEIR_JOB_PREFIX "%s", job->job);
    if (!job || !summary->flow) {
        weir_job_snapshot_free(job);
        return;
    }
    weir_job_snapshot_free(recorder->job.job);
    recorder->job.job = job;
    summary->outcome = outcome;
    summary->seconds = job->seconds;
    summary->failed_component = job->failed_task;
    summary->rows_read = 0;
    WEIR_EACH (task, job->tasks, job->task_count)
        summary->rows_read += task->rows_read;
    if (weir_outcome_is_failure(outcome) || outcome == WEIR_REFUSED)
        summary->error = weir_arena_text(&job->arena, weir_error_text(weir_run_error(run)));
}

void weir_recorder_sample(struct weir_recorder *recorder, struct weir_run *run)
{
    if (!recorder)
        return;
    /* Asked before the snapshots are taken, so that an outcome never goes with figures from before it. */
    sample_job(recorder, run, weir_run_wait(run, 0));
    /* Without a job, the flows run once each, in turn. */
    bool are_in_turn = recorder->flow_count && recorder->job.job && !*recorder->job.job->job;
    size_t begun = weir_run_flow_count(run);
    for (size_t flow = are_in_turn ? recorder->flow_count - 1 : 0; flow < begun && sample_flow(recorder, run, flow);
         flow++)
        continue;
}

const struct weir_recording *weir_recorder_job(const struct weir_recorder *recorder)
{
    return recorder && recorder->job.job ? &recorder->job : NULL;
}

const struct weir_recording *weir_recorder_flow(const struct weir_recorder *recorder, size_t index)
{
    return recorder && index < recorder->flow_count ? &recorder->flows[index]->recording : NULL;
}

/* What is kept of the job: all its tasks and files, or else only the files of one task. */
static struct weir_job_snapshot *redacted_job(struct redaction *redaction, const char *only_task)
{
    const struct weir_job_snapshot *job = redaction->job;
    struct weir_job_snapshot *kept = WEIR_ARENA_NEW(redaction->arena, struct weir_job_snapshot, 1);
    if (!kept)
        return NULL;
    kept->job = job->job;
    for (size_t i = 0; !only_task && i < job->task_count && WEIR_ARENA_EXTEND(redaction->arena, kept->tasks, i); i++) {
        kept->tasks[kept->task_count++] = job->tasks[i];
        kept->tasks[i].error = redact_message(redaction, job->tasks[i].error);
    }
    WEIR_EACH (file, job->files, job->file_count)
        if ((!only_task || strcmp(file->task, only_task) == 0) &&
            WEIR_ARENA_EXTEND(redaction->arena, kept->files, kept->file_count))
            kept->files[kept->file_count++] =
                (struct weir_file_read){redact_path(redaction, file->path), only_task ? NULL : file->task};
    kept->files_read = kept->file_count == job->file_count || !only_task ? job->files_read : kept->file_count;
    return kept;
}

bool weir_recorder_save(struct weir_recorder *recorder, struct weir_error *error)
{
    const char *setting = getenv("WEIR_HISTORY");
    if (!weir_recorder_job(recorder) || (setting && strcmp(setting, "off") == 0))
        return true;
    struct weir_arena arena = {.memory = recorder->arena.memory};
    struct redaction redaction = {
        .arena = &arena, .project = recorder->project, .environment = recorder->environment, .job = recorder->job.job};
    bool has_job = *redaction.job->job;
    size_t count = recorder->flow_count + has_job;
    struct weir_recording *kept = WEIR_ARENA_NEW(&arena, struct weir_recording, count);
    for (size_t i = 0; kept && i < count; i++) {
        bool is_job = i == recorder->flow_count;
        kept[i] = is_job ? recorder->job : recorder->flows[i]->recording;
        if (!is_job && has_job)
            continue;
        kept[i].job = redacted_job(&redaction, is_job ? NULL : kept[i].summary.flow);
        if (is_job || weir_outcome_is_failure(kept[i].summary.outcome))
            kept[i].summary.error = redact_message(&redaction, recorder->job.summary.error);
    }
    bool saved = !arena.exhausted && (!count || history_add(arena.memory, kept, count, error));
    for (size_t i = 0; saved && i < count; i++)
        (i < recorder->flow_count ? &recorder->flows[i]->recording : &recorder->job)->summary.id = kept[i].summary.id;
    weir_arena_clear(&arena);
    return saved;
}
