#include "views/monitor.h"

#include "widgets/scroll.h"

#include <string.h>

void monitor_clear(struct monitor *monitor)
{
    weir_recorder_free(monitor->recorder);
    weir_recording_free(monitor->loaded);
    *monitor = (struct monitor){.host = monitor->host};
}

void monitor_watch(struct monitor *monitor, struct weir_run *run, const struct weir_project *project,
                   const struct weir_run_options *options)
{
    monitor_clear(monitor);
    monitor->run = run;
    monitor->recorder = weir_recorder_create(project, options);
    monitor->paused = options && options->start_paused;
}

bool monitor_open(struct monitor *monitor, int64_t history_id, struct weir_error *error)
{
    struct weir_recording *recording = weir_history_load(monitor->host, history_id, error);
    if (!recording)
        return false;
    monitor_clear(monitor);
    monitor->loaded = recording;
    monitor->outcome = recording->summary.outcome;
    return true;
}

enum weir_outcome monitor_poll(struct monitor *monitor)
{
    if (!monitor->run)
        return monitor->outcome;
    monitor->outcome = weir_run_wait(monitor->run, 0);
    weir_recorder_sample(monitor->recorder, monitor->run);
    if (monitor->outcome != WEIR_RUNNING) {
        /* The run has been seen here; a history that cannot be written is no reason to spoil that. */
        weir_recorder_save(monitor->recorder, &(struct weir_error){0});
        monitor->run = NULL;
        monitor->paused = false;
    }
    return monitor->outcome;
}

static bool is_of_flow(const struct weir_recording *recording, const char *flow)
{
    return recording && recording->sample_count && (!flow || strcmp(recording->summary.flow, flow) == 0);
}

static const struct weir_recording *recording_of(const struct monitor *monitor, const char *flow)
{
    const struct weir_recording *found = is_of_flow(monitor->loaded, flow) ? monitor->loaded : NULL;
    const struct weir_recording *each;
    for (size_t i = 0; (each = weir_recorder_flow(monitor->recorder, i)); i++)
        if (is_of_flow(each, flow))
            found = each;
    return found;
}

const struct weir_recording *monitor_job(const struct monitor *monitor)
{
    return monitor->loaded && !monitor->loaded->sample_count ? monitor->loaded : weir_recorder_job(monitor->recorder);
}

const struct weir_task_gauge *monitor_breakpoint(const struct monitor *monitor)
{
    const struct weir_recording *job = monitor->run ? monitor_job(monitor) : NULL;
    for (size_t i = 0; job && i < job->job->task_count; i++)
        if (job->job->tasks[i].state == WEIR_TASK_AT_BREAKPOINT)
            return &job->job->tasks[i];
    return NULL;
}

struct run_sample monitor_sample(const struct monitor *monitor, const char *flow)
{
    const struct weir_recording *job = monitor_job(monitor);
    if (job && flow && strcmp(job->summary.flow, flow) == 0)
        return (struct run_sample){.job = job};
    struct run_sample sample = sample_latest(recording_of(monitor, flow));
    while (monitor->scrubbing && sample.index > 0 && sample_gauges(sample)->seconds > monitor->seconds)
        sample.index--;
    return sample;
}

static void go_to(struct monitor *monitor, struct run_sample sample)
{
    monitor->scrubbing = sample.index + 1 < sample.recording->sample_count;
    monitor->seconds = sample_gauges(sample)->seconds;
}

void monitor_scrub(struct monitor *monitor, const char *flow, int samples)
{
    struct run_sample sample = monitor_sample(monitor, flow);
    if (!sample.recording)
        return;
    sample.index = (size_t)moved_within((int)sample.index, samples, (int)sample.recording->sample_count);
    go_to(monitor, sample);
}

void monitor_scrub_to_peak(struct monitor *monitor, const char *flow)
{
    struct run_sample peak = {.recording = recording_of(monitor, flow)};
    if (!peak.recording)
        return;
    for (size_t i = 1; i < peak.recording->sample_count; i++)
        if (peak.recording->samples[i]->bytes > sample_gauges(peak)->bytes)
            peak.index = i;
    go_to(monitor, peak);
}
