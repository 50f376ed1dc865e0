/* Follows a live run, or holds one from the history, and keeps the place on its timeline.
 * Start one as {.host = host}. A monitor may be moved by assignment: that is how a run is kept for comparing. */
#pragma once

#include "views/run_sample.h"

struct monitor {
    struct weir_host *host;
    struct weir_run *run; /* borrowed until a poll reports its end; then NULL */
    struct weir_recorder *recorder;
    struct weir_recording *loaded;
    enum weir_outcome outcome;
    bool paused, slowed; /* set by whoever pauses or slows the run, for the status to show */
    bool scrubbing;      /* showing `seconds` rather than the latest sample */
    double seconds;
};

/* These three drop what it held before. */
void monitor_watch(struct monitor *monitor, struct weir_run *run, const struct weir_project *project,
                   const struct weir_run_options *options);
bool monitor_open(struct monitor *monitor, int64_t history_id, struct weir_error *error);
void monitor_clear(struct monitor *monitor);

/* Takes a sample, without waiting: call it about every 100 ms while it gives WEIR_RUNNING. At the end it saves the
 * run in the history. */
enum weir_outcome monitor_poll(struct monitor *monitor);

/* The job of the run, which may be one without a name; or NULL. */
const struct weir_recording *monitor_job(const struct monitor *monitor);
/* The task that waits at a breakpoint, or NULL. */
const struct weir_task_gauge *monitor_breakpoint(const struct monitor *monitor);
/* What to show of a flow or job: nothing if it has not run. With a NULL name, the last flow begun. */
struct run_sample monitor_sample(const struct monitor *monitor, const char *flow);
/* Moves along the flow's timeline. It stops at the start; at the end it follows the run again. */
void monitor_scrub(struct monitor *monitor, const char *flow, int samples);
/* Goes to the sample with the most memory in use. */
void monitor_scrub_to_peak(struct monitor *monitor, const char *flow);
