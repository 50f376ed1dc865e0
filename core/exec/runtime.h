/* The engine's own structures. A run has an execution for each flow; that has a running operator for each component
 * or stage, and a wire for each input. One lock, the run's, guards all that is marked so; no heavy work happens under
 * it. */
#pragma once

#include "base/name_table.h"
#include "base/reserve.h"
#include "data/columns/pieces.h"
#include "exec/attempt.h"
#include "exec/spill.h"
#include "exec/unit.h"
#include "plan/stages.h"

#include <pthread.h>

/* About what a column of a batch takes beside its values. */
#define COLUMN_OVERHEAD ((size_t)256)

struct queued_batch;

struct wire {
    struct running_operator *from, *to;
    size_t output, input;
    size_t gauge;      /* of the component's input, which several stages may read; SIZE_MAX between two stages */
    bool is_gauged;    /* it is the wire that the gauge shows */
    uint32_t capacity; /* rows in a full buffer */
    bool carries_watermarks;
    const struct row_collector *collector; /* is given its rows too, or NULL */
    uint64_t usual_limit;                  /* queued buffers at which the producer is held back */

    /* Under the lock. */
    struct queued_batch *first, *last;
    struct batch *watermark; /* follows all that is queued */
    uint64_t limit, queued_buffers, queued_rows, peak_queued_rows, spilled_rows, rows, stalls;
    bool ended;   /* the producer has finished */
    bool dropped; /* the consumer has */
    bool awaited; /* the consumer found it empty */
    bool stall_told;

    /* The producer's, while it delivers. */
    struct pieces partial; /* under SSIS's rules, a buffer that is not yet full */
    shared_count partial_rows;
    struct spill *spill;

    /* The consumer's, while it dispatches. */
    struct batch *opened; /* taken off the queue, and being handed over a buffer at a time */
    uint32_t handed_rows;
    size_t opened_bytes;
    shared_count taken_rows;
    struct spill_block last_read;
};

struct output_port {
    struct wire **wires;
    size_t wire_count;
    bool wants_watermarks;
    bool inherits_watermarks;     /* the input's watermark holds for it too */
    struct batch *last_watermark; /* the deliverer's */
};

struct emission {
    size_t output;
    struct batch *batch;
    bool is_watermark;
};

struct running_work {
    struct work work; /* first, so that a work item leads back here */
    struct running_operator *op;
    struct running_work *next;
    struct emission *emissions;
    size_t emission_count, emission_capacity;
    bool ready;   /* to be delivered, under the lock */
    bool is_idle; /* it has nothing for the component: only a watermark, or the end */
    bool is_last, failed;

    /* For an item whose result is too large, so that its input is processed a piece at a time. */
    struct batch *whole;
    uint32_t rows_done, piece_rows, pieces;
    bool wants_less, is_resumed, seeks_failure;
    bool is_suspended; /* a piece has been delivered and more remain, under the lock */
};

struct running_operator {
    struct flow_operator op; /* first, so that an operator leads back here */
    const struct component_def *def;
    struct execution *execution;
    size_t place; /* in the execution's operators */
    struct weir_memory account;
    struct wire **inputs;
    struct output_port *outputs;
    bool takes_part; /* false if a preview does not need it */
    bool opened, is_waited_for;
    bool is_salvaged; /* see salvage.c */
    atomic_bool has_retired;
    atomic_bool has_foreseen; /* a preview has told of its first row error */

    /* Under the lock. */
    struct running_work *oldest, *newest;
    atomic_size_t under_way; /* a dispatch reads it without the lock */
    bool awake;              /* a dispatch might give something */
    bool has_begun, dispatching, delivering, done_dispatching, finished;
    bool has_last_work, is_cut_short;

    uint64_t next_sequence; /* the dispatcher's */
    shared_count rows_out, held_rows, peak_held_rows, peak_bytes, spilled_bytes;
    shared_count busy_nanoseconds, serial_nanoseconds;
    shared_count inside_bytes, queued_bytes; /* of batches that it holds, and that wait on its inputs */
    shared_count counters[WEIR_COUNTER_COUNT];
};

struct execution {
    struct weir_run *run;
    struct attempt *attempt; /* until it has ended */
    struct weir_plan *plan;
    const struct weir_flow *flow;
    struct weir_arena arena;
    struct running_operator *operators;    /* upstream first; a component's stages stand together */
    struct running_operator **last_stages; /* as the flow's components */
    struct wire *wires;
    size_t operator_count, wire_count, gauged_wire_count, holder_count;
    size_t plan_bytes, foreseen_bytes; /* its parts of the budget's */
    bool has_blocking_operator, salvages;
    shared_count heaviest_batch; /* the bytes of the largest that has been handed on */

    /* Under the lock. */
    size_t unfinished;
    const struct running_operator *failed; /* the first to, because of this: */
    struct weir_error failure;
    uint64_t *awake_operators; /* a bit for each place, set if its operator may be able to advance */
    uint64_t turn;
    uint64_t began, ended, peak_bytes; /* the last two once it has ended, as are these: */
    enum weir_outcome outcome;
    const char *failed_component;
};

struct tap {
    char *name; /* as it was asked for, or NULL */
    const struct running_operator *op;
    size_t output, wanted_rows;
    uint64_t skipped;
    struct pieces kept;
    bool from_start, whole;
    const struct weir_component *failing; /* the first that a run would have failed at, or NULL */
    struct weir_error failure;
};

enum { MAX_NOTES = 1000 };

struct weir_run {
    struct weir_host *host;
    struct weir_memory memory; /* what the budget bounds */
    struct weir_memory buffers;
    struct memory_budget budget;
    shared_count flows_under_way, holder_count; /* which share it */
    struct weir_arena arena;                    /* under the lock once the run has started */
    struct weir_project *project;
    struct weir_run_options options;
    struct weir_plan *plan; /* of the first check */
    struct units *units;
    pthread_t thread;
    struct attempt whole; /* has the run's error */

    pthread_mutex_t lock;
    pthread_cond_t has_ended;
    enum weir_outcome outcome;
    size_t later_plan_allowance; /* the part of budget.plan_bytes that is for flows not yet begun */
    struct attempt *attempts;
    struct job_state *job_state;
    struct commit_record *commits;
    size_t commit_count;
    struct weir_plan *refusal;
    struct execution **executions; /* the latest of each flow */
    size_t execution_count;
    struct execution *latest;
    struct weir_note *notes[MAX_NOTES], *lent_note; /* a ring, and the copy that weir_run_note gave */
    size_t note_count;
    struct tap tap;
    struct name_table breakpoints;
    struct weir_wire_stop wire_stop;
    bool paused;
    unsigned single_steps;
    uint64_t pace, next_work_time;
    uint64_t still_since, still_nanoseconds; /* for run_clock; the first is 0 while it goes */
};

/* A preview or a trace: it runs only a part of the flow, and goes on past row errors. */
static inline bool run_only_looks(const struct weir_run *run)
{
    return run->options.preview || run->options.on_rows;
}

static inline struct running_operator *running(const struct flow_operator *op)
{
    return (struct running_operator *)op;
}

/* `place` counts from upstream. */
static inline struct running_operator *operator_at(const struct execution *execution, size_t place)
{
    return &execution->operators[place];
}

/* The operator that has a component's outputs. */
static inline struct running_operator *operator_of(const struct execution *execution, size_t component)
{
    return execution->last_stages[component];
}

/* Takes the plan, even on failure. */
struct execution *execution_create(struct attempt *attempt, struct weir_plan *plan);
/* Has the run show it in place of the flow's last turn, and own it. False when out of memory. */
bool execution_enlist(struct execution *execution, uint64_t began);
/* Records how it ended, and gives back its share of the budget. */
void execution_end(struct execution *execution);
/* Opens the operators, runs them, and gives what they wrote to the attempt's unit. True if what is salvaged has
 * had all its rows, whether or not the flow succeeded. */
bool execution_run(struct execution *execution);
/* Before that: has the destination's rows keep coming after a failure, to the collector or, if that is NULL, to itself.
 */
void execution_salvage(struct execution *execution, const struct weir_component *destination,
                       const struct row_collector *collector);
/* For a work item that failed. */
void execution_fail(struct running_operator *failed, const struct weir_error *error);
void execution_free(struct execution *execution);

/* Returns when every operator has finished or the run is stopping. */
void schedule(struct execution *execution);

/* ---- Under the lock */

static inline bool wire_is_full(const struct wire *wire)
{
    return !wire->dropped && wire->queued_buffers >= wire->limit;
}

/* Has the scheduler look at an operator, after a change that may let it advance. */
static inline void operator_wake(const struct running_operator *op)
{
    op->execution->awake_operators[op->place / 64] |= UINT64_C(1) << op->place % 64;
}

/* After a change to the pause or the pace. */
void run_wake_all(struct weir_run *run);
/* The time, less all that the run has stood still in a pause. */
uint64_t run_clock(const struct weir_run *run);
void run_hold_clock(struct weir_run *run, bool is_still);

/* Fills in a snapshot that has its arena. */
void execution_read_gauges(const struct execution *execution, struct weir_snapshot *snapshot);
/* An output wire with no room, or NULL. */
struct wire *operator_full_wire(const struct running_operator *op);
/* The wire that keeps an operator from dispatching: an input that it waits for, else a full output; or NULL. */
struct wire *operator_obstacle(const struct running_operator *op);
/* When nothing can advance: lets one wire grow. */
void relieve_stall(struct execution *execution);
/* Finds the tapped output in the flow that is running. */
bool tap_attach(struct weir_run *run);
void tap_clear(struct tap *tap);

/* ---- Without the lock */

/* For the producer. Takes the batch or watermark, even on failure. */
bool wire_send(struct wire *wire, struct batch *batch, struct weir_error *error);
void wire_send_watermark(struct wire *wire, struct batch *watermark);
bool wire_end(struct wire *wire, struct weir_error *error);
/* For the consumer, which from then on wants no more. */
void wire_drop(struct wire *wire);
void wire_free(struct wire *wire);

/* For buffering.c: the first queues a batch as it is, and the second says that no more will come. */
bool wire_queue(struct wire *wire, struct batch *batch, struct weir_error *error);
void wire_close(struct wire *wire);

struct running_work *work_create(struct running_operator *op, unsigned worker);
/* The three phases. A failure is kept in the work item until delivery, which returns false for it. */
enum dispatch work_dispatch(struct running_work *work);
void work_process(struct running_work *work);
bool work_deliver(struct running_work *work);
/* Whether some of its input has not been worked on; after the delivery, work_resume works on the next piece. */
bool work_has_more(const struct running_work *work);
void work_resume(struct running_work *work, unsigned worker);
void work_free(struct running_work *work);

/* Both raise the gauge's peaks. The amounts may be negative. */
void operator_count_queued(struct running_operator *op, int64_t rows, int64_t bytes);
uint64_t operator_gauge_bytes(struct running_operator *op);

/* Whether a batch that is queued behind `queued_buffers` others should go to disk. */
bool budget_wants_spilling(const struct wire *wire, uint64_t queued_buffers);
/* Whether a work item may start beside so many others. */
bool budget_allows_work(const struct execution *execution, unsigned busy);
/* Under the lock. Whether a source that would reserve memory should begin only when nothing else can advance. */
bool budget_postpones(const struct running_operator *op);
void budget_allow_spares(struct weir_run *run);
/* These set aside what the plans take and what a flow is known to need, or give the refusal. */
bool budget_admit_run(struct weir_run *run, struct weir_error *error);
bool budget_admit_flow(struct execution *execution, struct weir_error *error);
/* Under the lock. These give back what an admitted flow took: the first when it ends, the second with its plan. */
void budget_end_flow(struct execution *execution);
void budget_forget_flow(struct execution *execution);
/* Under the lock. Turns "out of memory" into a refusal, if it was the budget that refused a block. */
void budget_explain_overrun(const struct weir_run *run, struct weir_error *error);
void budget_size_buffers(struct execution *execution);

bool breaks_observe(const struct running_operator *op, size_t output, const struct batch *batch,
                    struct weir_error *error);
/* `batch` is NULL at the output's end. */
bool tap_observe(const struct running_operator *op, size_t output, const struct batch *batch, struct weir_error *error);
