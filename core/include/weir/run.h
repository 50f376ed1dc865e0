/* Running a project's flows, on threads of their own. Calls on one run come from one thread. */
#pragma once

#include "weir/gauges.h"
#include "weir/plan.h"

#define WEIR_MAX_THREADS 256

enum weir_scheduler {
    WEIR_SCHEDULER_WEIR,
    WEIR_SCHEDULER_SSIS /* only full buffers move, and there are no watermarks */
};

enum weir_run_mode {
    WEIR_COMMIT,
    WEIR_DRY_RUN, /* does all the work and commits nothing */
    WEIR_INSPECT  /* opens nothing for writing and runs no SQL steps: destinations drop their rows */
};

enum weir_note_kind { WEIR_NOTE_REMARK, WEIR_NOTE_LOG, WEIR_NOTE_FAILURE };

/* A line worth telling the user: rows skipped, a spill, a log task's message, or why a job's task failed. */
struct weir_note {
    const char *text;
    const char *stalled; /* if it tells of a stall, the component where rows wait; otherwise NULL */
    const char *place;   /* in a job, where it comes from: "nightly/sales (flow load)"; otherwise NULL */
    enum weir_note_kind kind;
    struct timespec time;
};

/* What to do with the commit of an earlier run that was cut short, where its databases cannot settle that. */
enum weir_recovery { WEIR_RECOVER_IF_KNOWN, WEIR_RECOVER_FINISH, WEIR_RECOVER_UNDO };

struct batch;

/* The run pauses when a row that meets the condition leaves the output. */
struct weir_wire_break {
    const char *flow, *output, *condition;
};

/* All zero is a normal run of the first job, or else of every flow. */
struct weir_run_options {
    struct weir_check_options check;
    enum weir_run_mode mode;
    enum weir_scheduler scheduler;
    enum weir_recovery recovery;
    uint64_t memory_budget;   /* 0: half of what the machine or cgroup has */
    unsigned threads;         /* 0: one for each usable core */
    const char *temp_dir;     /* NULL: $TMPDIR, else /var/tmp */
    bool pushdown;            /* for every flow, as if it said `pushdown: true` */
    const char *spark_master; /* runs the flows on this Spark master; NULL for the engine */
    bool runs_scripts;        /* even under WEIR_INSPECT, where a flow with a script otherwise fails */
    bool start_paused;
    bool tappable; /* carries every column on every wire, even those that nothing reads */
    /* A preview: runs only what feeds `component` or `component.output`, taps it, and ends when the tap is full.
     * A row error that would fail the flow marks its cell instead. Implies WEIR_INSPECT. */
    const char *preview;
    size_t preview_rows;
    uint64_t preview_skip; /* rows to pass over first */
    bool resumes;          /* continues the job from where it last failed */
    /* Runs only this task, or leaves out those that come before it. The containers around it still run; for the first,
     * a loop makes one turn. */
    const char *only_task, *from_task;
    const char *const *breakpoints; /* see weir_run_break_at */
    size_t breakpoint_count;
    const struct weir_wire_break *wire_breaks; /* with any, nothing is pushed down */
    size_t wire_break_count;
    /* For a trace: is given every batch of every output, on the run's threads; false means out of memory. It runs all
     * of the flow that can run, in the manner of a preview. */
    bool (*on_rows)(void *context, const struct weir_component *component, size_t output, const struct batch *batch);
    void *rows_context;
    /* Is told of every note, one at a time, on the run's threads. It must not call the run. */
    void (*on_note)(void *context, const struct weir_note *note);
    void *note_context;
};

static inline bool weir_outcome_is_failure(enum weir_outcome outcome)
{
    return outcome == WEIR_FAILED || outcome == WEIR_PARTIAL;
}

/* succeeded */
const char *weir_outcome_name(enum weir_outcome outcome);

struct weir_run;

/* A caution if a commit of this project awaits recovery, or NULL. Writes nothing. */
const char *weir_unfinished_commit(struct weir_host *host, const char *project_path);

/* Copies the project and options, so both may change afterwards. NULL if it could not start. */
struct weir_run *weir_run_start(const struct weir_project *project, const struct weir_run_options *options,
                                struct weir_error *error);
/* Waits for the end, at most `milliseconds`; a negative number is no limit. */
enum weir_outcome weir_run_wait(struct weir_run *run, int milliseconds);
/* Cancels it if need be, and waits for the end. */
void weir_run_free(struct weir_run *run);
void weir_run_cancel(struct weir_run *run);

/* Once the run has ended badly: why, and in which component (or NULL). */
const struct weir_error *weir_run_error(const struct weir_run *run);
const char *weir_run_failed_component(const struct weir_run *run);
/* Once it was refused: the plan that holds all the problems. NULL if the budget or Spark refused a sound flow. */
const struct weir_plan *weir_run_refusal(const struct weir_run *run);

/* The latest 1,000 notes, oldest first. The text is NULL past the last. Each lives until the next call. */
struct weir_note weir_run_note(struct weir_run *run, size_t index);

/* The flows begun so far, and the gauges of one: live while it runs, final afterwards. A flow that runs again keeps its
 * index, and gives its latest turn. NULL when out of memory. */
size_t weir_run_flow_count(struct weir_run *run);
struct weir_snapshot *weir_run_snapshot(struct weir_run *run, size_t flow);

void weir_run_pause(struct weir_run *run, bool paused);
/* While paused, lets one component handle one buffer, or one task of a job start. */
void weir_run_step(struct weir_run *run);
/* Slow motion: the least time between two buffers; 0 is full speed. */
void weir_run_pace(struct weir_run *run, unsigned microseconds);

struct weir_wire_stop {
    uint64_t count; /* of the times that a wire's breakpoint has paused the run */
    const char *output;
    struct weir_label row; /* its first columns */
};

/* The latest. */
struct weir_wire_stop weir_run_wire_stop(struct weir_run *run);

/* Starts keeping the next `rows` rows that leave `component` or `component.output`; read them through rows.h. */
bool weir_run_tap(struct weir_run *run, const char *output, size_t rows);

/* Appends the JSON report of the flows so far. */
void weir_run_report(struct weir_run *run, struct weir_text *json);
