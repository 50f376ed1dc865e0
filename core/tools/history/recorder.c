#include "tools/history/recording.h"

#include "base/host.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A flow with very many components keeps fewer samples, so that they take no more than this. */
#define MAX_SAMPLE_BYTES (4 * MEGABYTE)
#define MIN_SAMPLES ((size_t)8)

struct weir_recorder {
    struct weir_arena arena;
    struct weir_run_summary common; /* what all of its flows share */
    struct weir_recording **flows;
    size_t flow_count;
    double interval; /* the least time between the kept samples of the last flow */
};

struct weir_recorder *weir_recorder_create(const struct weir_project *project, const struct weir_run_options *options)
{
    struct weir_memory *memory = weir_host_memory(weir_project_host(project));
    struct weir_recorder *recorder = weir_alloc_zeroed(memory, 1, sizeof *recorder);
    if (!recorder)
        return NULL;
    recorder->arena.memory = memory;
    recorder->common.project = history_project_path(&recorder->arena, weir_project_path(project));
    if (options) {
        recorder->common.scheduler = options->scheduler;
        recorder->common.mode = options->mode;
    }
    if (recorder->common.project)
        return recorder;
    weir_recorder_free(recorder);
    return NULL;
}

void weir_recorder_free(struct weir_recorder *recorder)
{
    if (!recorder)
        return;
    for (size_t i = 0; i < recorder->flow_count; i++)
        for (size_t j = 0; j < recorder->flows[i]->sample_count; j++)
            weir_snapshot_free(recorder->flows[i]->samples[j]);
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
    summary->seconds = sample->seconds;
    summary->rows_read = totals.rows_read;
    summary->peak_bytes = sample->peak_bytes;
    summary->budget = sample->budget;
    summary->spilled_bytes = totals.spilled_bytes;
}

static bool begin_flow(struct weir_recorder *recorder, double seconds_ago)
{
    struct weir_recording *recording = WEIR_ARENA_NEW(&recorder->arena, struct weir_recording, 1);
    if (!recording || !WEIR_ARENA_EXTEND(&recorder->arena, recorder->flows, recorder->flow_count))
        return false;
    recording->arena.memory = recorder->arena.memory;
    recording->summary = recorder->common;
    recording->summary.started = time(NULL) - (int64_t)seconds_ago;
    recorder->flows[recorder->flow_count++] = recording;
    recorder->interval = 0;
    return true;
}

void weir_recorder_sample(struct weir_recorder *recorder, struct weir_run *run)
{
    if (!recorder)
        return;
    /* Asked before the snapshots are taken, so that an outcome never goes with figures from before it. */
    enum weir_outcome outcome = weir_run_wait(run, 0);
    size_t begun = weir_run_flow_count(run);
    for (size_t flow = recorder->flow_count ? recorder->flow_count - 1 : 0; flow < begun; flow++) {
        struct weir_snapshot *sample = weir_run_snapshot(run, flow);
        if (!sample)
            return;
        if (flow == recorder->flow_count && !begin_flow(recorder, sample->seconds)) {
            weir_snapshot_free(sample);
            return;
        }
        struct weir_recording *recording = recorder->flows[flow];
        recording_add_sample(recording, &recorder->interval, sample);
        /* A flow that is refused never begins. */
        recording->summary.outcome = flow + 1 < begun || outcome == WEIR_REFUSED ? WEIR_SUCCEEDED : outcome;
        const char *failed =
            weir_outcome_is_failure(recording->summary.outcome) ? weir_run_failed_component(run) : NULL;
        if (failed)
            recording->summary.failed_component = weir_arena_text(&recorder->arena, failed);
    }
}

const struct weir_recording *weir_recorder_flow(const struct weir_recorder *recorder, size_t index)
{
    return recorder && index < recorder->flow_count ? recorder->flows[index] : NULL;
}

bool weir_recorder_save(struct weir_recorder *recorder, struct weir_error *error)
{
    const char *setting = getenv("WEIR_HISTORY");
    if (!recorder || !recorder->flow_count || (setting && strcmp(setting, "off") == 0))
        return true;
    return history_add(recorder->arena.memory, recorder->flows, recorder->flow_count, error);
}
