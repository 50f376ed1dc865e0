/* A wire's queue. Batches wait in it whole, in memory or spilled to disk, and leave it a buffer at a time. */
#include "exec/runtime.h"

/* One batch in memory, or some that follow each other on disk. */
struct queued_batch {
    struct queued_batch *next;
    struct batch *batch;
    size_t bytes, spilled_batches;
};

static struct weir_run *run_of(const struct wire *wire)
{
    return wire->to->execution->run;
}

static void wake_consumer(struct wire *wire)
{
    if (wire->awaited)
        operator_wake(wire->to);
    wire->to->awake |= wire->awaited;
    wire->awaited = false;
}

static void queued_batch_free(struct queued_batch *queued)
{
    if (queued)
        batch_free(queued->batch);
    weir_free(queued);
}

static struct queued_batch *pack(struct wire *wire, struct batch *batch, bool to_disk, struct weir_error *error)
{
    struct queued_batch *queued = weir_alloc_zeroed(&run_of(wire)->buffers, 1, sizeof *queued);
    if (queued && !to_disk) {
        *queued = (struct queued_batch){.batch = batch, .bytes = batch_footprint(batch)};
        return queued;
    }
    struct spill_block block;
    if (queued && !wire->spill)
        wire->spill = spill_create(&wire->to->op);
    if (queued && wire->spill && spill_write_batch(wire->spill, batch, &block, error)) {
        queued->spilled_batches = 1;
    } else {
        weir_free(queued);
        queued = NULL;
    }
    batch_free(batch);
    return queued;
}

/* Returns the queued batch if the queue has no use for it. */
static struct queued_batch *append(struct wire *wire, struct queued_batch *queued, uint32_t rows)
{
    wire->rows += rows;
    if (wire->dropped)
        return queued;
    wire->queued_buffers += (rows + wire->capacity - 1) / wire->capacity;
    wire->queued_rows += rows;
    wire->peak_queued_rows = MAX(wire->peak_queued_rows, wire->queued_rows);
    wire->spilled_rows += queued->batch ? 0 : rows;
    operator_count_queued(wire->to, rows, (int64_t)queued->bytes);
    wake_consumer(wire);
    if (!queued->batch && wire->last && !wire->last->batch) {
        wire->last->spilled_batches++;
        return queued;
    }
    *(wire->last ? &wire->last->next : &wire->first) = queued;
    wire->last = queued;
    return NULL;
}

bool wire_queue(struct wire *wire, struct batch *batch, struct weir_error *error)
{
    pthread_mutex_t *lock = &run_of(wire)->lock;
    pthread_mutex_lock(lock);
    bool to_disk = budget_wants_spilling(wire, wire->queued_buffers);
    struct batch *overtaken_watermark = wire->watermark;
    wire->watermark = NULL;
    pthread_mutex_unlock(lock);
    batch_free(overtaken_watermark);

    uint32_t rows = batch->rows;
    struct queued_batch *queued = pack(wire, batch, to_disk, error);
    if (!queued)
        return false;
    pthread_mutex_lock(lock);
    struct queued_batch *unused = append(wire, queued, rows);
    pthread_mutex_unlock(lock);
    queued_batch_free(unused);
    return true;
}

void wire_send_watermark(struct wire *wire, struct batch *watermark)
{
    pthread_mutex_lock(&run_of(wire)->lock);
    struct batch *old = wire->watermark;
    wire->watermark = watermark;
    wake_consumer(wire);
    pthread_mutex_unlock(&run_of(wire)->lock);
    batch_free(old);
}

void wire_close(struct wire *wire)
{
    pthread_mutex_lock(&run_of(wire)->lock);
    wire->ended = true;
    wake_consumer(wire);
    pthread_mutex_unlock(&run_of(wire)->lock);
}

/* Takes one batch off the queue, under the lock. It is left in wire->opened unless it must be read from disk. */
static void open_first(struct wire *wire)
{
    struct queued_batch *queued = wire->first;
    wire->opened = queued->batch;
    wire->opened_bytes = queued->bytes;
    wire->handed_rows = 0;
    if (!queued->batch && --queued->spilled_batches)
        return;
    wire->first = queued->next;
    if (!wire->first)
        wire->last = NULL;
    weir_free(queued);
}

static bool read_spilled(struct wire *wire, struct weir_error *error)
{
    if (!spill_next(wire->spill, &wire->last_read, error) ||
        !(wire->opened = spill_read_batch(wire->spill, &wire->last_read, error)))
        return false;
    spill_discard(wire->spill, &wire->last_read);
    return true;
}

static struct batch *next_buffer(struct wire *wire)
{
    struct batch *opened = wire->opened;
    uint32_t rows = MIN(opened->rows - wire->handed_rows, wire->capacity);
    struct batch *buffer =
        rows == opened->rows ? opened : batch_slice(&run_of(wire)->buffers, opened, wire->handed_rows, rows);
    wire->handed_rows += rows;
    if (wire->handed_rows == opened->rows) {
        if (buffer != opened)
            batch_free(opened);
        wire->opened = NULL;
        operator_count_queued(wire->to, 0, -(int64_t)wire->opened_bytes);
    }
    return buffer;
}

static enum dispatch take_rows(struct wire *wire, struct batch **batch, struct weir_error *error)
{
    bool spilled = !wire->opened;
    if (spilled && !read_spilled(wire, error))
        return DISPATCH_FAILED;
    uint32_t rows_from_disk = spilled ? wire->opened->rows : 0;
    struct batch *buffer = *batch = next_buffer(wire);
    if (!buffer)
        return DISPATCH_FAILED;
    count_add(&wire->taken_rows, buffer->rows);
    operator_count_queued(wire->to, -(int64_t)buffer->rows, 0);

    pthread_mutex_lock(&run_of(wire)->lock);
    operator_wake(wire->from);
    wire->spilled_rows -= rows_from_disk;
    wire->queued_rows -= buffer->rows;
    if (--wire->queued_buffers == 0) {
        wire->limit = wire->usual_limit;
        buffer->watermark = wire->watermark;
        wire->watermark = NULL;
    }
    pthread_mutex_unlock(&run_of(wire)->lock);
    return DISPATCH_WORK;
}

static enum dispatch take_watermark(struct wire *wire, struct batch *watermark, struct batch **batch)
{
    *batch = batch_create_for(&run_of(wire)->buffers, operator_input_schema(&wire->to->op, wire->input), 0);
    if (!*batch) {
        batch_free(watermark);
        return DISPATCH_FAILED;
    }
    (*batch)->watermark = watermark;
    return DISPATCH_WORK;
}

enum dispatch operator_take(struct flow_operator *op, struct work *work, size_t input, struct batch **batch)
{
    struct wire *wire = running(op)->inputs[input];
    struct batch *watermark = NULL;
    *batch = NULL;
    pthread_mutex_lock(&run_of(wire)->lock);
    bool has_rows = wire->queued_buffers, ended = wire->ended;
    if (has_rows && !wire->opened)
        open_first(wire);
    if (!has_rows && !ended) {
        watermark = wire->watermark;
        wire->watermark = NULL;
        wire->awaited = !watermark;
    }
    wire->to->awake |= has_rows || watermark;
    pthread_mutex_unlock(&run_of(wire)->lock);
    if (has_rows)
        return take_rows(wire, batch, &work->error);
    if (watermark)
        return take_watermark(wire, watermark, batch);
    return ended ? DISPATCH_DONE : DISPATCH_WAIT;
}

void wire_drop(struct wire *wire)
{
    pthread_mutex_lock(&run_of(wire)->lock);
    struct queued_batch *queued = wire->first;
    int64_t rows = (int64_t)wire->queued_rows, bytes = wire->opened ? (int64_t)wire->opened_bytes : 0;
    wire->first = wire->last = NULL;
    wire->queued_buffers = wire->queued_rows = wire->spilled_rows = 0;
    wire->dropped = true;
    operator_wake(wire->from);
    pthread_mutex_unlock(&run_of(wire)->lock);
    for (struct queued_batch *next; queued; queued = next) {
        next = queued->next;
        bytes += (int64_t)queued->bytes;
        queued_batch_free(queued);
    }
    wire->opened = batch_abandon(wire->opened);
    operator_count_queued(wire->to, -rows, -bytes);
}

void wire_free(struct wire *wire)
{
    wire_drop(wire);
    wire->watermark = batch_abandon(wire->watermark);
    struct output_port *output_port = &wire->from->outputs[wire->output];
    output_port->last_watermark = batch_abandon(output_port->last_watermark);
    spill_free(wire->spill);
    wire->spill = NULL;
    pieces_free(&wire->partial);
}
