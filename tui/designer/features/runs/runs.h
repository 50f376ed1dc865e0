/* Running a flow or a job and watching it, and looking at past runs. */
#pragma once

#include "designer/shell/shell.h"
#include "views/history_list.h"
#include "views/monitor.h"

struct breakpoint {
    const char *job, *task;
    const char *output, *condition; /* for a wire, whose flow and component those two are; or NULL */
};

struct runs {
    struct weir_run *run; /* live, or the last one, for its error and notes */
    bool dry;
    bool is_current; /* the project is as it was when the run began */
    bool was_slowed; /* it was paused or slowed at some point, so its times mean nothing */
    bool rearranged; /* it brought up the run arrangement, which the next edit puts away */
    enum weir_scheduler scheduler;
    size_t pace; /* of slow motion; 0 is full speed */
    struct monitor monitor;
    struct monitor earlier; /* the run before, to compare with */
    struct history_list history;
    struct weir_arena arena; /* for the breakpoints */
    struct breakpoint *breakpoints;
    size_t breakpoint_count;
    struct weir_label stop; /* the breakpoint that the user was last shown, and in which turn */
    uint64_t wire_stops;    /* that the user has been shown */
};

bool is_running(const struct designer *designer);
/* Whether the run key makes a dry run, as it does while diagnosing. */
bool runs_are_dry(const struct designer *designer);
/* Of the current flow, at the timeline's cursor. It has no recording if the flow has not been run. */
struct run_sample shown_sample(const struct designer *designer);
/* The same, unless the flow has been edited since: the figures would then be drawn on a graph that never ran. */
struct run_sample current_sample(const struct designer *designer);
const char *needs_recording(const struct designer *designer);
const char *needs_runnable_flow(const struct designer *designer);
/* Of what is on the canvas, or of the whole project. `options` are the designer's, with what this run changes. */
void start_run(struct designer *designer, struct weir_run_options options, bool whole_project);
void scrub_timeline(struct designer *designer, int samples);

/* After each event: samples a live run, and says how it ended. */
void runs_update(struct designer *designer);
void runs_follow_change(struct designer *designer, enum designer_change change);
/* Makes room for another run in the monitor; the one that it holds is kept for comparing. */
void archive_run(struct designer *designer);
/* Cancels a run, and frees it on another thread. Accepts NULL. */
void abandon_run(struct designer *designer, struct weir_run *run);

/* Marks the boxes that have breakpoints. */
void show_breakpoints(struct designer *designer);
void add_breakpoint(struct designer *designer, struct breakpoint breakpoint);
/* False if there is none in that place. */
bool remove_breakpoint(struct designer *designer, struct breakpoint place);
void toggle_task_breakpoint(struct designer *designer);
/* Gives a run of this flow or job its breakpoints. */
void give_breakpoints(struct designer *designer, const struct weir_flow *chosen, struct weir_run_options *options);
/* Goes to the task, when a run has newly stopped at a breakpoint. */
void follow_breakpoint(struct designer *designer);
void report_job_success(struct designer *designer, const struct weir_recording *job);
