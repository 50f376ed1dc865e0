/* An operator is a component while it runs. It moves in work items, each about one buffer of rows, in three phases:
 *
 *   dispatch  one at a time      takes input, and decides what the item is
 *   process   many at once       does the heavy part, touching shared state only to read it
 *   deliver   in dispatch order  does what must follow that order: writing, counting lines, checking across buffers
 *
 * What an item emits, in any phase, goes on its wires after deliver. So order survives, and the failure reported is
 * the first in row order. A component's own dispatch does not overlap its deliver, so those two share state freely.
 * A phase that fails fills in work->error, without the component's name, and returns false. */
#pragma once

#include "base/reserve.h"
#include "base/spill_file.h"
#include "data/columns/batch.h"
#include "weir/run.h"

struct flow_operator {
    const struct weir_component *component;
    const void *config; /* what check_config made */
    void *state;        /* component_def.state_size zeroed bytes */
    struct weir_host *host;
    struct weir_memory *memory;  /* for what the component keeps; shows in its gauge */
    struct weir_memory *buffers; /* for batches and other blocks that pass through */
    struct sessions *sessions;
    enum weir_run_mode mode;
    enum weir_scheduler scheduler;
    unsigned threads;
    uint32_t buffer_rows; /* aim for batches within both of these; the engine cuts up one with more rows */
    size_t buffer_bytes;
    size_t max_buffer_bytes; /* the most that a result may grow to */
    size_t max_row_bytes;    /* the largest row that the budget allows; see fail_large_row */
    const char *temp_dir;
    const atomic_bool *stopping; /* the flow has failed or was cancelled: a long work item should give up */
};

struct work {
    uint64_t sequence;   /* from 0 */
    unsigned worker;     /* below op->threads; in process, no other item of this operator has the same */
    struct batch *input; /* the engine frees it with the work item, unless it is set to NULL */
    uint64_t first_row;  /* with the default dispatch: how many rows came before `input` */
    void *data;          /* component_def.work_size zeroed bytes */
    struct weir_error error;
};

enum dispatch {
    DISPATCH_WORK,
    DISPATCH_WAIT, /* until an input that was empty has more, or one of this operator's work items is delivered */
    DISPATCH_DONE, /* no more work items; what is left on the inputs is still read, and dropped */
    DISPATCH_FAILED
};

/* In dispatch only. DISPATCH_WORK gives a batch, DISPATCH_WAIT means that the input is empty for now, and DISPATCH_DONE
 * that it has ended. Ask only an input that is needed: the rest are then held back, and the gauges show the wait. */
enum dispatch operator_take(struct flow_operator *op, struct work *work, size_t input, struct batch **batch);
/* In dispatch only: work items dispatched and not yet delivered. */
size_t operator_work_under_way(const struct flow_operator *op);
/* The barrier between two stages: turns DISPATCH_DONE into DISPATCH_WAIT while work is under way. */
enum dispatch operator_barrier(const struct flow_operator *op, enum dispatch dispatch);
/* A stage of one work item for each thread, with a barrier on both sides. `*count` starts at 0. */
enum dispatch operator_dispatch_to_all(const struct flow_operator *op, unsigned *count);

/* Takes the batch, even on failure; a NULL batch is a failed allocation. A dispatch that emits must give work. */
bool work_emit(struct work *work, size_t output, struct batch *batch);
/* Promises that nothing below `watermark` will follow this work item's rows; takes the watermark. The engine does this
 * itself for components with the default dispatch. */
bool work_emit_watermark(struct work *work, size_t output, struct batch *watermark);
/* The watermark that follows a batch of the first input, for an output that keeps the start of that input's order. */
struct batch *operator_watermark_after(const struct flow_operator *op, size_t output, const struct batch *input);

/* For a component with the default dispatch, whose result would exceed max_buffer_bytes. Call this and return false:
 * what was emitted is dropped, and process and deliver are called again on each smaller piece of the input.
 * One row cannot be cut, so for that it gives false; the result may then reach max_row_bytes. */
bool work_wants_less(struct work *work);
bool work_has_lone_row(const struct work *work);

/* Whether anything reads the output, or its watermarks. Rows emitted to an unread output are counted and dropped. */
bool operator_output_is_read(const struct flow_operator *op, size_t output);
bool operator_output_wants_watermarks(const struct flow_operator *op, size_t output);
/* The operator that has the component's outputs: itself, unless it is an earlier stage. */
const struct flow_operator *operator_last_stage(const struct flow_operator *op);
/* Whether rows that it keeps back would make a component downstream, such as a Merge, hold those of another input. */
bool operator_is_waited_for(const struct flow_operator *op);
/* Whether the column can make a difference to what the flow writes. One past the last stands for a column that the
 * check did not know. */
bool operator_column_is_used(const struct flow_operator *op, size_t output, size_t column);
/* False when nothing downstream looks at the column: a source still checks it, but may leave text empty. */
bool operator_column_is_read(const struct flow_operator *op, size_t output, size_t column);

/* Reports rows that wait inside, and the bytes of held batches; blocks from op->memory count by themselves. */
void operator_hold(struct flow_operator *op, int64_t rows, int64_t batch_bytes);
/* What the component has now, by both measures, and what it may have: past that it must spill. The allowance
 * follows what others leave of the budget, and is never less than a fair share. */
size_t operator_bytes(const struct flow_operator *op);
size_t operator_allowance(const struct flow_operator *op);

void operator_count(struct flow_operator *op, enum weir_counter counter, uint64_t amount);
void operator_count_at_least(struct flow_operator *op, enum weir_counter counter, uint64_t value);
/* For the operator's spill files. The first counts spilled_bytes, written for want of memory; the second counts
 * temporary_bytes, written whatever the budget. */
struct spill_target operator_spill_target(struct flow_operator *op);
struct spill_target operator_temporary_target(struct flow_operator *op);
/* For a spill file that outlives the operator, and so cannot have its target. */
void operator_count_spilled(struct flow_operator *op, uint64_t bytes);
/* False in a preview or a trial, unless the user has asked. */
bool operator_may_run_script(const struct flow_operator *op);
/* One line for the user; the engine puts the component's name before it. */
void operator_note(struct flow_operator *op, const char *format, ...) WEIR_PRINTF(2, 3);
/* In prepare. Sets a variable if the flow succeeds. `name` is borrowed; `value` is in its written form, or NULL. */
bool operator_set_variable(struct flow_operator *op, const char *name, const char *value);

const struct weir_schema *operator_input_schema(const struct flow_operator *op, size_t input);
const struct weir_schema *operator_output_schema(const struct flow_operator *op, size_t output);
