/* A wire's queue. Batches wait in it whole, in memory or spooled to disk, and leave it a buffer at a time. */
#include "exec/runtime.h"

/* One batch in memory, or some that follow each other in the spool. */
struct parcel {
    struct parcel *next;
    struct batch *batch;
    size_t bytes, spooled_batches;
};

static struct weir_run *run_of(const struct wire *wire)
{
    return wire->to->execution->run;
}

static void wake_consumer(struct wire *wire)
{
    if (wire->awaited)
        step_stir(wire->to);
    wire->to->awake |= wire->awaited;
    wire->awaited = false;
}

static void parcel_free(struct parcel *parcel)
{
    if (parcel)
        batch_free(parcel->batch);
    weir_free(parcel);
}

static struct parcel *pack(struct wire *wire, struct batch *batch, bool to_disk, struct weir_error *error)
{
    struct parcel *parcel = weir_alloc_zeroed(&run_of(wire)->buffers, 1, sizeof *parcel);
    if (parcel && !to_disk) {
        *parcel = (struct parcel){.batch = batch, .bytes = batch_footprint(batch)};
        return parcel;
    }
    struct spill_block block;
    if (parcel && !wire->spool)
        wire->spool = spill_create(&wire->to->step, error);
    if (parcel && wire->spool && spill_write_batch(wire->spool, batch, &block, error)) {
        parcel->spooled_batches = 1;
    } else {
        weir_free(parcel);
        parcel = NULL;
    }
    batch_free(batch);
    return parcel;
}

/* Returns the parcel if the queue has no use for it. */
static struct parcel *append(struct wire *wire, struct parcel *parcel, uint32_t rows)
{
    wire->rows += rows;
    if (wire->dropped)
        return parcel;
    wire->queued_buffers += (rows + wire->capacity - 1) / wire->capacity;
    wire->queued_rows += rows;
    wire->peak_queued_rows = MAX(wire->peak_queued_rows, wire->queued_rows);
    wire->spooled_rows += parcel->batch ? 0 : rows;
    step_count_queued(wire->to, rows, (int64_t)parcel->bytes);
    wake_consumer(wire);
    if (!parcel->batch && wire->last && !wire->last->batch) {
        wire->last->spooled_batches++;
        return parcel;
    }
    *(wire->last ? &wire->last->next : &wire->first) = parcel;
    wire->last = parcel;
    return NULL;
}

bool wire_queue(struct wire *wire, struct batch *batch, struct weir_error *error)
{
    pthread_mutex_t *lock = &run_of(wire)->lock;
    pthread_mutex_lock(lock);
    bool to_disk = budget_wants_spooling(wire, wire->queued_buffers);
    struct batch *overtaken_mark = wire->mark;
    wire->mark = NULL;
    pthread_mutex_unlock(lock);
    batch_free(overtaken_mark);

    uint32_t rows = batch->rows;
    struct parcel *parcel = pack(wire, batch, to_disk, error);
    if (!parcel)
        return false;
    pthread_mutex_lock(lock);
    struct parcel *unused = append(wire, parcel, rows);
    pthread_mutex_unlock(lock);
    parcel_free(unused);
    return true;
}

void wire_promise(struct wire *wire, struct batch *mark)
{
    pthread_mutex_lock(&run_of(wire)->lock);
    struct batch *old = wire->mark;
    wire->mark = mark;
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
    struct parcel *parcel = wire->first;
    wire->opened = parcel->batch;
    wire->opened_bytes = parcel->bytes;
    wire->handed_rows = 0;
    if (!parcel->batch && --parcel->spooled_batches)
        return;
    wire->first = parcel->next;
    if (!wire->first)
        wire->last = NULL;
    weir_free(parcel);
}

static bool read_spooled(struct wire *wire, struct weir_error *error)
{
    if (!spill_next(wire->spool, &wire->last_read, error) ||
        !(wire->opened = spill_read_batch(wire->spool, &wire->last_read, error)))
        return false;
    spill_discard(wire->spool, &wire->last_read);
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
        step_count_queued(wire->to, 0, -(int64_t)wire->opened_bytes);
    }
    return buffer;
}

static enum arrival take_rows(struct wire *wire, struct batch **batch, struct weir_error *error)
{
    bool spooled = !wire->opened;
    if (spooled && !read_spooled(wire, error))
        return ARRIVAL_FAILED;
    uint32_t rows_from_disk = spooled ? wire->opened->rows : 0;
    struct batch *buffer = *batch = next_buffer(wire);
    if (!buffer)
        return ARRIVAL_FAILED;
    count_add(&wire->to->rows_in, buffer->rows);
    step_count_queued(wire->to, -(int64_t)buffer->rows, 0);

    pthread_mutex_lock(&run_of(wire)->lock);
    step_stir(wire->from);
    wire->spooled_rows -= rows_from_disk;
    wire->queued_rows -= buffer->rows;
    if (--wire->queued_buffers == 0) {
        wire->limit = wire->usual_limit;
        buffer->mark = wire->mark;
        wire->mark = NULL;
    }
    pthread_mutex_unlock(&run_of(wire)->lock);
    return ARRIVAL_BATCH;
}

static enum arrival take_mark(struct wire *wire, struct batch *mark, struct batch **batch)
{
    *batch = batch_create_for(&run_of(wire)->buffers, step_input_schema(&wire->to->step, wire->input), 0);
    if (!*batch) {
        batch_free(mark);
        return ARRIVAL_FAILED;
    }
    (*batch)->mark = mark;
    return ARRIVAL_BATCH;
}

enum arrival step_take(struct step *step, struct task *task, size_t input, struct batch **batch)
{
    struct wire *wire = running(step)->inputs[input];
    struct batch *mark = NULL;
    *batch = NULL;
    pthread_mutex_lock(&run_of(wire)->lock);
    bool has_rows = wire->queued_buffers, ended = wire->ended;
    if (has_rows && !wire->opened)
        open_first(wire);
    if (!has_rows && !ended) {
        mark = wire->mark;
        wire->mark = NULL;
        wire->awaited = !mark;
    }
    wire->to->awake |= has_rows || mark;
    pthread_mutex_unlock(&run_of(wire)->lock);
    if (has_rows)
        return take_rows(wire, batch, &task->error);
    if (mark)
        return take_mark(wire, mark, batch);
    return ended ? ARRIVAL_END : ARRIVAL_NONE;
}

void wire_drop(struct wire *wire)
{
    pthread_mutex_lock(&run_of(wire)->lock);
    struct parcel *parcel = wire->first;
    int64_t rows = (int64_t)wire->queued_rows, bytes = wire->opened ? (int64_t)wire->opened_bytes : 0;
    wire->first = wire->last = NULL;
    wire->queued_buffers = wire->queued_rows = wire->spooled_rows = 0;
    wire->dropped = true;
    step_stir(wire->from);
    pthread_mutex_unlock(&run_of(wire)->lock);
    for (struct parcel *next; parcel; parcel = next) {
        next = parcel->next;
        bytes += (int64_t)parcel->bytes;
        parcel_free(parcel);
    }
    wire->opened = batch_abandon(wire->opened);
    step_count_queued(wire->to, -rows, -bytes);
}

void wire_free(struct wire *wire)
{
    wire_drop(wire);
    wire->mark = batch_abandon(wire->mark);
    struct outlet *outlet = &wire->from->outlets[wire->output];
    outlet->last_mark = batch_abandon(outlet->last_mark);
    spill_free(wire->spool);
    wire->spool = NULL;
    pieces_free(&wire->partial);
}
