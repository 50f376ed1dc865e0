/* A step is a component while it runs. It moves in tasks, each about one buffer of work, in three phases:
 *
 *   claim    one at a time      takes input, and decides what the task is
 *   work     many at once       does the heavy part, touching shared state only to read it
 *   deliver  in claiming order  does what must follow that order: writing, counting lines, checking across buffers
 *
 * What a task emits, in any phase, goes on its wires after deliver. So order survives, and the failure reported is
 * the first in row order. A component's own claim does not overlap its deliver, so those two share state freely.
 * A phase that fails fills in task->error, without the component's name, and returns false. */
#pragma once

#include "base/reserve.h"
#include "data/columns/batch.h"
#include "weir/run.h"

struct step {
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
    size_t most_buffer_bytes; /* what one may swell to */
    size_t most_row_bytes;    /* what the budget can bear of a single row; see fail_large_row */
    const char *temp_dir;
    const atomic_bool *stopping; /* the flow has failed or was cancelled: a long task should give up */
};

struct task {
    uint64_t sequence;   /* from 0 */
    unsigned worker;     /* below step->threads; during work, no other task of this step has the same */
    struct batch *input; /* the engine frees it with the task, unless it is set to NULL */
    uint64_t first_row;  /* with the default claim: how many rows came before `input` */
    void *data;          /* component_def.task_size zeroed bytes */
    struct weir_error error;
};

enum claim {
    CLAIM_TASK,
    CLAIM_WAIT, /* until an input that gave ARRIVAL_NONE has more, or one of this step's tasks is delivered */
    CLAIM_DONE, /* no more tasks; what is left on the inputs is still read, and dropped */
    CLAIM_FAILED
};

enum arrival { ARRIVAL_BATCH, ARRIVAL_NONE, ARRIVAL_END, ARRIVAL_FAILED };

/* In claim only. Ask only an input that is needed: the rest are then held back, and the gauges show the wait. */
enum arrival step_take(struct step *step, struct task *task, size_t input, struct batch **batch);
/* In claim only: tasks claimed and not yet delivered. Waiting for 0 is the barrier between two stages. */
size_t step_tasks_under_way(const struct step *step);

/* Takes the batch, even on failure; a NULL batch is a failed allocation. Emit only in a task that was claimed. */
bool task_emit(struct task *task, size_t output, struct batch *batch);
/* Promises that nothing below `mark` will follow this task's rows; takes the mark. The engine does this itself for
 * components with the default claim. */
bool task_promise(struct task *task, size_t output, struct batch *mark);

/* For work that would swell its input past most_buffer_bytes, in a component with the default claim; its deliver is
 * called for each piece. Call this and return false: what was emitted is dropped, and work is called again on fewer
 * rows. It gives false for a lone row, which is the only one that the step is working on beyond that size, and may come
 * to most_row_bytes. */
bool task_wants_less(struct task *task);
bool task_has_lone_row(const struct task *task);

/* Whether anything reads the output, or its watermarks. Rows emitted to an unread output are counted and dropped. */
bool step_output_is_read(const struct step *step, size_t output);
bool step_output_wants_marks(const struct step *step, size_t output);
/* Whether rows that it keeps back would make a component downstream, such as a Merge, hold those of another input. */
bool step_is_waited_for(const struct step *step);
/* Whether the column can make a difference to what the flow writes. One past the last stands for a column that the
 * check did not know. */
bool step_column_is_used(const struct step *step, size_t output, size_t column);
/* False when nothing downstream looks at the column: a source still checks it, but may leave text empty. */
bool step_column_is_read(const struct step *step, size_t output, size_t column);

/* Reports rows that wait inside, and the bytes of held batches; blocks from step->memory count by themselves. */
void step_hold(struct step *step, int64_t rows, int64_t batch_bytes);
/* What the component has now, by both measures, and what it may have: past that it must spill. The allowance
 * follows what others leave of the budget, and is never less than a fair share. */
size_t step_bytes(const struct step *step);
size_t step_allowance(const struct step *step);

void step_count(struct step *step, enum weir_counter counter, uint64_t amount);
/* For bytes written to disk other than through spill.h. */
void step_count_spilled(struct step *step, uint64_t bytes);
void step_count_at_least(struct step *step, enum weir_counter counter, uint64_t value);
/* One line for the user; the engine puts the component's name before it. */
void step_note(struct step *step, const char *format, ...) WEIR_PRINTF(2, 3);

const struct weir_schema *step_input_schema(const struct step *step, size_t input);
const struct weir_schema *step_output_schema(const struct step *step, size_t output);
