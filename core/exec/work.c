/* One work item's three phases, and putting what it made on the wires. */
#include "exec/runtime.h"

#include "base/clock.h"
#include "data/columns/keys.h"
#include "data/values/spans.h"

#include <stdalign.h>
#include <string.h>

struct work_block {
    struct running_work work;
    alignas(16) char data[];
};

struct running_work *work_create(struct running_operator *op, unsigned worker)
{
    struct work_block *block = weir_alloc_zeroed(op->op.buffers, 1, sizeof *block + op->def->work_size);
    if (!block)
        return NULL;
    block->work.op = op;
    block->work.work.sequence = op->next_sequence;
    block->work.work.worker = worker;
    block->work.work.data = block->data;
    return &block->work;
}

void work_free(struct running_work *work)
{
    if (work->op->def->release)
        work->op->def->release(&work->op->op, &work->work);
    for (size_t i = 0; i < work->emission_count; i++)
        batch_free(work->emissions[i].batch);
    weir_free(work->emissions);
    batch_free(work->work.input);
    batch_free(work->whole);
    weir_free(work);
}

static bool add_emission(struct work *work, struct emission emission)
{
    struct running_work *own = (struct running_work *)work;
    if (!emission.batch ||
        !WEIR_RESERVE(own->op->op.buffers, own->emissions, own->emission_capacity, own->emission_count + 1)) {
        batch_free(emission.batch);
        return false;
    }
    emission.batch->watermark = batch_abandon(emission.batch->watermark);
    own->emissions[own->emission_count++] = emission;
    return true;
}

bool work_emit(struct work *work, size_t output, struct batch *batch)
{
    return add_emission(work, (struct emission){.output = output, .batch = batch});
}

bool work_emit_watermark(struct work *work, size_t output, struct batch *watermark)
{
    return add_emission(work, (struct emission){.output = output, .batch = watermark, .is_watermark = true});
}

struct batch *operator_watermark_after(const struct flow_operator *op, size_t output, const struct batch *input)
{
    struct weir_order keys = weir_input_source(&op->component->inputs[0])->order;
    keys.count = op->component->outputs[output].order.count;
    return watermark_after_batch(op->buffers, &keys, input);
}

/* However many of the input's rows an output gets, nothing below the last of them will follow. */
static bool inherit_watermarks(struct running_work *work)
{
    const struct flow_operator *op = &work->op->op;
    struct batch *input = work->work.input;
    for (size_t output = 0; output < op->component->output_count; output++)
        if (work->op->outputs[output].inherits_watermarks &&
            !work_emit_watermark(&work->work, output, operator_watermark_after(op, output, input)))
            return false;
    input->watermark = batch_abandon(input->watermark);
    return true;
}

static enum dispatch dispatch_next_batch(struct running_work *work)
{
    work->work.first_row = count_read(&work->op->inputs[0]->taken_rows);
    enum dispatch arrival = operator_take(&work->op->op, &work->work, 0, &work->work.input);
    if (arrival != DISPATCH_WORK)
        return arrival;
    work->is_idle = !work->work.input->rows;
    return inherit_watermarks(work) ? DISPATCH_WORK : DISPATCH_FAILED;
}

static uint64_t count_busy(struct running_operator *op, uint64_t since)
{
    uint64_t spent = clock_now() - since;
    count_add(&op->busy_nanoseconds, spent);
    operator_gauge_bytes(op);
    return spent;
}

static void count_serial(struct running_operator *op, uint64_t since)
{
    count_add(&op->serial_nanoseconds, count_busy(op, since));
}

enum dispatch work_dispatch(struct running_work *work)
{
    struct running_operator *op = work->op;
    uint64_t began = clock_now();
    enum dispatch dispatch = op->has_retired     ? DISPATCH_DONE
                             : op->def->dispatch ? op->def->dispatch(&op->op, &work->work)
                                                 : dispatch_next_batch(work);
    op->next_sequence += dispatch == DISPATCH_WORK;
    work->failed = dispatch == DISPATCH_FAILED;
    work->is_last = dispatch == DISPATCH_DONE;
    work->is_idle |= work->is_last;
    count_serial(op, began);
    return dispatch;
}

/* ---- Processing, in pieces if need be */

bool work_wants_less(struct work *work)
{
    struct running_work *own = (struct running_work *)work;
    return own->wants_less = !work_has_lone_row(work);
}

bool work_has_lone_row(const struct work *work)
{
    return ((const struct running_work *)work)->is_resumed && work->input->rows == 1;
}

bool work_has_more(const struct running_work *work)
{
    return work->whole && !work->failed && !work->op->has_retired && work->rows_done < work->whole->rows;
}

/* The watermarks are for the whole input, and stay until its last piece. */
static void drop_emitted_rows(struct running_work *work)
{
    size_t kept = 0;
    for (size_t i = 0; i < work->emission_count; i++) {
        if (work->emissions[i].is_watermark)
            work->emissions[kept++] = work->emissions[i];
        else
            batch_free(work->emissions[i].batch);
    }
    work->emission_count = kept;
}

static bool cut_piece(struct running_work *work)
{
    batch_free(work->work.input);
    work->work.input = batch_slice(work->op->op.buffers, work->whole, work->rows_done,
                                   MIN(work->piece_rows, work->whole->rows - work->rows_done));
    return work->work.input != NULL;
}

/* The rows before one that fails may be on their way to be salvaged, so they are split off like large ones. */
static bool seeks_failure(struct running_work *work)
{
    const struct running_operator *op = work->op;
    if (!op->is_salvaged || op->def->dispatch || !op->def->traits.is_row_by_row || work->work.input->rows == 1 ||
        !work->work.error.message[0])
        return false;
    work->work.error = (struct weir_error){0};
    return work->seeks_failure = true;
}

/* A component that did not ask for pieces expects each to be a work item of its own. */
static bool process_piece(struct running_work *work)
{
    const struct component_def *def = work->op->def;
    if (work->seeks_failure && def->release)
        def->release(&work->op->op, &work->work);
    if (work->seeks_failure)
        memset(work->work.data, 0, def->work_size);
    return def->process(&work->op->op, &work->work);
}

/* A single row that is still too large waits until the item is resumed. Only an operator's oldest item ever is, so an
 * operator works on one such row at a time. */
static bool process_what_fits(struct running_work *work)
{
    /* A component may also leave its error for deliver to report. */
    for (bool done; !(done = process_piece(work)) || seeks_failure(work);) {
        if (!done && !work->wants_less && !seeks_failure(work))
            return false;
        work->wants_less = false;
        drop_emitted_rows(work);
        work->piece_rows = (work->work.input->rows + 1) / 2;
        bool is_one_row = work->work.input->rows == 1;
        if (!work->whole) {
            work->whole = work->work.input;
            work->work.input = NULL;
        }
        if (!cut_piece(work))
            return false;
        if (is_one_row)
            return true;
    }
    if (work->whole) {
        work->rows_done += work->work.input->rows;
        work->work.first_row += work->work.input->rows;
    }
    return true;
}

void work_process(struct running_work *work)
{
    uint64_t began = clock_now();
    work->failed = !process_what_fits(work);
    count_busy(work->op, began);
}

void work_resume(struct running_work *work, unsigned worker)
{
    /* Now and then it tries more rows, so that one large row does not keep all later pieces small. */
    enum { PIECES_TO_DOUBLING = 4 };
    if (++work->pieces % PIECES_TO_DOUBLING == 0)
        work->piece_rows = MIN(2 * work->piece_rows, work->whole->rows);
    work->work.worker = worker;
    work->is_resumed = true;
    work->failed = !cut_piece(work);
    if (!work->failed)
        work_process(work);
}

/* ---- Delivery */

static bool publish_rows(struct running_operator *op, size_t output, const struct batch *batch,
                         struct weir_error *error)
{
    const struct output_port *output_port = &op->outputs[output];
    count_add(&op->rows_out, batch->rows);
    count_raise(&op->execution->heaviest_batch, batch_size(batch) + batch->column_count * COLUMN_OVERHEAD);
    if (!tap_observe(op, output, batch, error))
        return false;
    for (size_t i = 0; i < output_port->wire_count; i++) {
        const struct row_collector *collector = output_port->wires[i]->collector;
        if (collector && !collector->take(collector->context, batch, error))
            return false;
        struct batch *share = batch_share(op->op.buffers, batch);
        if (!share || !wire_send(output_port->wires[i], share, error))
            return false;
    }
    return true;
}

static bool watermarks_are_same(const struct batch *left, const struct batch *right)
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

/* A watermark that says nothing new would wake every operator below, and each of those would add one more. */
static bool publish_watermark(struct running_operator *op, size_t output, const struct batch *watermark)
{
    struct output_port *output_port = &op->outputs[output];
    if (!output_port->wire_count ||
        (output_port->last_watermark && watermarks_are_same(output_port->last_watermark, watermark)))
        return true;
    batch_free(output_port->last_watermark);
    if (!(output_port->last_watermark = batch_share(op->op.buffers, watermark)))
        return false;
    for (size_t i = 0; i < output_port->wire_count; i++) {
        if (!output_port->wires[i]->carries_watermarks)
            continue;
        struct batch *share = batch_share(op->op.buffers, watermark);
        if (!share)
            return false;
        wire_send_watermark(output_port->wires[i], share);
    }
    return true;
}

static bool publish(struct running_work *work)
{
    WEIR_EACH (emission, work->emissions, work->emission_count)
        if (!emission->is_watermark && emission->batch->rows &&
            !publish_rows(work->op, emission->output, emission->batch, &work->work.error))
            return false;
    if (work_has_more(work)) {
        drop_emitted_rows(work);
        return true;
    }
    for (size_t i = 0; i < work->emission_count; i++)
        if (work->emissions[i].is_watermark &&
            !publish_watermark(work->op, work->emissions[i].output, work->emissions[i].batch))
            return false;
    return true;
}

static bool finish(struct running_operator *op, struct weir_error *error)
{
    const struct weir_component *component = op->op.component;
    for (size_t input = 0; input < component->input_count; input++)
        wire_drop(op->inputs[input]);
    for (size_t output = 0; output < component->output_count; output++) {
        tap_observe(op, output, NULL, error);
        for (size_t i = 0; i < op->outputs[output].wire_count; i++)
            if (!wire_end(op->outputs[output].wires[i], error))
                return false;
    }
    return true;
}

/* A source that fails may have emitted the rows before the place. */
static bool deliver_rows(struct running_work *work)
{
    struct running_operator *op = work->op;
    if (work->failed)
        return false;
    if (work->is_idle || !op->def->deliver || op->def->deliver(&op->op, &work->work))
        return publish(work);
    WEIR_EACH (emission, work->emissions, op->is_salvaged && !op->op.component->input_count ? work->emission_count : 0)
        if (!emission->is_watermark && emission->batch->rows &&
            !publish_rows(op, emission->output, emission->batch, &(struct weir_error){0}))
            break;
    return false;
}

bool work_deliver(struct running_work *work)
{
    struct running_operator *op = work->op;
    uint64_t began = clock_now();
    bool delivered = (op->has_retired || deliver_rows(work)) && (!work->is_last || finish(op, &work->work.error));
    count_serial(op, began);
    return delivered;
}
