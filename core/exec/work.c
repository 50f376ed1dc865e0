/* One task's three phases, and putting what it made on the wires. */
#include "exec/runtime.h"

#include "base/clock.h"
#include "data/columns/keys.h"
#include "data/values/spans.h"

#include <stdalign.h>
#include <string.h>

struct task_block {
    struct running_task task;
    alignas(16) char data[];
};

struct running_task *task_create(struct running_step *step, unsigned worker)
{
    struct task_block *block = weir_alloc_zeroed(step->step.buffers, 1, sizeof *block + step->def->task_size);
    if (!block)
        return NULL;
    block->task.step = step;
    block->task.task.sequence = step->next_sequence;
    block->task.task.worker = worker;
    block->task.task.data = block->data;
    return &block->task;
}

void task_free(struct running_task *task)
{
    if (task->step->def->release)
        task->step->def->release(&task->step->step, &task->task);
    for (size_t i = 0; i < task->emission_count; i++)
        batch_free(task->emissions[i].batch);
    weir_free(task->emissions);
    batch_free(task->task.input);
    batch_free(task->whole);
    weir_free(task);
}

static bool add_emission(struct task *task, struct emission emission)
{
    struct running_task *own = (struct running_task *)task;
    if (!emission.batch ||
        !WEIR_RESERVE(own->step->step.buffers, own->emissions, own->emission_capacity, own->emission_count + 1)) {
        batch_free(emission.batch);
        return false;
    }
    emission.batch->mark = batch_abandon(emission.batch->mark);
    own->emissions[own->emission_count++] = emission;
    return true;
}

bool task_emit(struct task *task, size_t output, struct batch *batch)
{
    return add_emission(task, (struct emission){.output = output, .batch = batch});
}

bool task_promise(struct task *task, size_t output, struct batch *mark)
{
    return add_emission(task, (struct emission){.output = output, .batch = mark, .is_mark = true});
}

/* However many of the input's rows an output gets, nothing below the last of them will follow. */
static bool inherit_marks(struct running_task *task)
{
    const struct step *step = &task->step->step;
    struct batch *input = task->task.input;
    for (size_t output = 0; output < step->component->output_count; output++) {
        if (!task->step->outlets[output].inherits_marks)
            continue;
        struct weir_order keys = weir_input_source(&step->component->inputs[0])->order;
        keys.count = step->component->outputs[output].order.count;
        if (!task_promise(&task->task, output, mark_after_batch(step->buffers, &keys, input)))
            return false;
    }
    input->mark = batch_abandon(input->mark);
    return true;
}

static enum claim claim_next_batch(struct running_task *task)
{
    task->task.first_row = count_read(&task->step->rows_in);
    enum arrival arrival = step_take(&task->step->step, &task->task, 0, &task->task.input);
    if (arrival != ARRIVAL_BATCH)
        return arrival == ARRIVAL_NONE ? CLAIM_WAIT : arrival == ARRIVAL_END ? CLAIM_DONE : CLAIM_FAILED;
    task->is_idle = !task->task.input->rows;
    return inherit_marks(task) ? CLAIM_TASK : CLAIM_FAILED;
}

static uint64_t count_busy(struct running_step *step, uint64_t since)
{
    uint64_t spent = clock_now() - since;
    count_add(&step->busy_nanoseconds, spent);
    step_gauge_bytes(step);
    return spent;
}

static void count_serial(struct running_step *step, uint64_t since)
{
    count_add(&step->serial_nanoseconds, count_busy(step, since));
}

enum claim task_claim(struct running_task *task)
{
    struct running_step *step = task->step;
    uint64_t began = clock_now();
    enum claim claim = step->def->claim ? step->def->claim(&step->step, &task->task) : claim_next_batch(task);
    step->next_sequence += claim == CLAIM_TASK;
    task->failed = claim == CLAIM_FAILED;
    task->is_last = claim == CLAIM_DONE;
    task->is_idle |= task->is_last;
    count_serial(step, began);
    return claim;
}

/* ---- Work, in pieces if need be */

bool task_wants_less(struct task *task)
{
    struct running_task *own = (struct running_task *)task;
    return own->wants_less = !task_has_lone_row(task);
}

bool task_has_lone_row(const struct task *task)
{
    return ((const struct running_task *)task)->is_resumed && task->input->rows == 1;
}

bool task_has_more(const struct running_task *task)
{
    return task->whole && !task->failed && task->rows_done < task->whole->rows;
}

/* The watermarks are for the whole input, and stay until its last piece. */
static void drop_emitted_rows(struct running_task *task)
{
    size_t kept = 0;
    for (size_t i = 0; i < task->emission_count; i++) {
        if (task->emissions[i].is_mark)
            task->emissions[kept++] = task->emissions[i];
        else
            batch_free(task->emissions[i].batch);
    }
    task->emission_count = kept;
}

static bool cut_piece(struct running_task *task)
{
    batch_free(task->task.input);
    task->task.input = batch_slice(task->step->step.buffers, task->whole, task->rows_done,
                                   MIN(task->piece_rows, task->whole->rows - task->rows_done));
    return task->task.input != NULL;
}

/* A row that is too large on its own is left until the task is resumed, which only a step's oldest is. So a step has
 * one such row at a time. */
static bool work_on_what_fits(struct running_task *task)
{
    while (!task->step->def->work(&task->step->step, &task->task)) {
        if (!task->wants_less)
            return false;
        task->wants_less = false;
        drop_emitted_rows(task);
        task->piece_rows = (task->task.input->rows + 1) / 2;
        bool is_one_row = task->task.input->rows == 1;
        if (!task->whole) {
            task->whole = task->task.input;
            task->task.input = NULL;
        }
        if (!cut_piece(task))
            return false;
        if (is_one_row)
            return true;
    }
    if (task->whole) {
        task->rows_done += task->task.input->rows;
        task->task.first_row += task->task.input->rows;
    }
    return true;
}

void task_work(struct running_task *task)
{
    uint64_t began = clock_now();
    task->failed = !work_on_what_fits(task);
    count_busy(task->step, began);
}

void task_resume(struct running_task *task, unsigned worker)
{
    /* Now and then it tries more rows, so that one large row does not keep all later pieces small. */
    enum { PIECES_TO_DOUBLING = 4 };
    if (++task->pieces % PIECES_TO_DOUBLING == 0)
        task->piece_rows = MIN(2 * task->piece_rows, task->whole->rows);
    task->task.worker = worker;
    task->is_resumed = true;
    task->failed = !cut_piece(task);
    if (!task->failed)
        task_work(task);
}

/* ---- Delivery */

static bool publish_rows(struct running_step *step, size_t output, const struct batch *batch, struct weir_error *error)
{
    const struct outlet *outlet = &step->outlets[output];
    count_add(&step->rows_out, batch->rows);
    count_raise(&step->execution->heaviest_batch, batch_size(batch) + batch->column_count * COLUMN_OVERHEAD);
    if (!tap_observe(step, output, batch))
        return false;
    for (size_t i = 0; i < outlet->wire_count; i++) {
        struct batch *share = batch_share(step->step.buffers, batch);
        if (!share || !wire_send(outlet->wires[i], share, error))
            return false;
    }
    return true;
}

static bool marks_are_same(const struct batch *left, const struct batch *right)
{
    bool same = left->column_count == right->column_count;
    for (size_t i = 0; same && i < left->column_count; i++) {
        const struct column *one = &left->columns[i], *other = &right->columns[i];
        same = column_is_null(one, 0) == column_is_null(other, 0) &&
               (one->storage == STORE_BYTES ? spans_equal(column_span(one, 0), column_span(other, 0))
                                            : memcmp(one->values, other->values, storage_width(one->storage)) == 0);
    }
    return same;
}

/* A mark that says nothing new would wake every step below, and each of those would add one more. */
static bool publish_mark(struct running_step *step, size_t output, const struct batch *mark)
{
    struct outlet *outlet = &step->outlets[output];
    if (!outlet->wire_count || (outlet->last_mark && marks_are_same(outlet->last_mark, mark)))
        return true;
    batch_free(outlet->last_mark);
    if (!(outlet->last_mark = batch_share(step->step.buffers, mark)))
        return false;
    for (size_t i = 0; i < outlet->wire_count; i++) {
        if (!outlet->wires[i]->carries_marks)
            continue;
        struct batch *share = batch_share(step->step.buffers, mark);
        if (!share)
            return false;
        wire_promise(outlet->wires[i], share);
    }
    return true;
}

static bool publish(struct running_task *task)
{
    for (size_t i = 0; i < task->emission_count; i++) {
        const struct emission *emission = &task->emissions[i];
        if (!emission->is_mark && emission->batch->rows &&
            !publish_rows(task->step, emission->output, emission->batch, &task->task.error))
            return false;
    }
    if (task_has_more(task)) {
        drop_emitted_rows(task);
        return true;
    }
    for (size_t i = 0; i < task->emission_count; i++)
        if (task->emissions[i].is_mark &&
            !publish_mark(task->step, task->emissions[i].output, task->emissions[i].batch))
            return false;
    return true;
}

static bool finish(struct running_step *step, struct weir_error *error)
{
    const struct weir_component *component = step->step.component;
    for (size_t input = 0; input < component->input_count; input++)
        wire_drop(step->inputs[input]);
    for (size_t output = 0; output < component->output_count; output++) {
        tap_observe(step, output, NULL);
        for (size_t i = 0; i < step->outlets[output].wire_count; i++)
            if (!wire_end(step->outlets[output].wires[i], error))
                return false;
    }
    return true;
}

bool task_deliver(struct running_task *task)
{
    struct running_step *step = task->step;
    uint64_t began = clock_now();
    bool delivered = !task->failed &&
                     (task->is_idle || !step->def->deliver || step->def->deliver(&step->step, &task->task)) &&
                     publish(task) && (!task->is_last || finish(step, &task->task.error));
    count_serial(step, began);
    return delivered;
}
