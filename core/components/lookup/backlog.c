#include "components/lookup/backlog.h"

#include "exec/spill.h"

/* How many times the rows that would just pay for a sweep are gathered for each. */
enum { SWEEP_PAYOFF = 16 };

enum { MOST_BATCHES = 1 << 16 };

struct waiting_batch {
    struct batch *batch; /* NULL if it is on disk, or was taken */
    struct spill_block block;
    size_t bytes; /* 0 if it goes to disk */
    uint32_t rows;
};

uint64_t backlog_threshold(const struct reference *reference)
{
    const struct row_index *index = reference_full_index(reference);
    return index ? index_sweep_threshold(index) : UINT64_MAX;
}

struct backlog *backlog_create(struct step *step, struct reference *reference, struct weir_error *error)
{
    size_t allowance = step_allowance(step), spare = allowance - MIN(step_bytes(step), allowance / 2);
    struct backlog *backlog = weir_alloc(step->memory, sizeof *backlog);
    if (!backlog)
        return NULL;
    *backlog = (struct backlog){
        .step = step,
        .reference = reference,
        .sweep = index_sweep_create(reference_full_index(reference), step->memory, spare / 3 * 2, MOST_BATCHES),
        .most_bytes = spare / 3,
        .most_rows = SWEEP_PAYOFF * backlog_threshold(reference)};
    if (backlog->sweep)
        backlog->batches = weir_alloc(step->memory, index_sweep_capacity(backlog->sweep) * sizeof *backlog->batches);
    if (backlog->batches && (backlog->spill = spill_create(step, error)))
        return backlog;
    backlog_free(backlog);
    return NULL;
}

void backlog_free(struct backlog *backlog)
{
    if (!backlog)
        return;
    for (size_t place = 0; place < backlog->count; place++)
        batch_free(backlog->batches[place].batch);
    weir_free(backlog->batches);
    spill_free(backlog->spill);
    index_sweep_free(backlog->sweep);
    weir_free(backlog);
}

size_t backlog_reserve(struct backlog *backlog, const struct batch *input)
{
    size_t footprint = batch_footprint(input),
           bytes = backlog->bytes + footprint <= backlog->most_bytes ? footprint : 0;
    backlog->batches[backlog->count] = (struct waiting_batch){.bytes = bytes, .rows = input->rows};
    backlog->bytes += bytes;
    backlog->rows += input->rows;
    step_hold(backlog->step, input->rows, (int64_t)bytes);
    if (++backlog->count == index_sweep_capacity(backlog->sweep) || backlog->rows >= backlog->most_rows)
        backlog->stage = BACKLOG_IS_SWEPT;
    return backlog->count - 1;
}

enum claim backlog_claim_sweep(struct backlog *backlog)
{
    const struct step *step = backlog->step;
    bool is_between_stages = backlog->sweepers == 0 || backlog->sweepers == step->threads;
    if (is_between_stages && step_tasks_under_way(step))
        return CLAIM_WAIT;
    if (backlog->sweepers++ < step->threads)
        return CLAIM_TASK;
    backlog->stage = BACKLOG_EMPTIES;
    return CLAIM_DONE;
}

uint32_t backlog_rows_at(const struct backlog *backlog, size_t place)
{
    return backlog->batches[place].rows;
}

void backlog_refill(struct backlog *backlog)
{
    index_sweep_clear(backlog->sweep);
    backlog->stage = BACKLOG_FILLS;
    backlog->rows = backlog->count = backlog->given_back = backlog->bytes = backlog->sweepers = 0;
}

bool backlog_put(struct backlog *backlog, struct task *task, size_t place, const struct batch *keys)
{
    struct waiting_batch *waiting = &backlog->batches[place];
    if (!reference_add_to_sweep(backlog->reference, task, keys, backlog->sweep, place))
        return false;
    if (!waiting->bytes)
        return spill_write_batch(backlog->spill, task->input, &waiting->block, &task->error);
    waiting->batch = task->input;
    task->input = NULL;
    return true;
}

bool backlog_sweep(struct backlog *backlog, struct weir_error *error)
{
    bool ok = index_sweep_run(backlog->sweep, error);
    step_count_spilled(backlog->step, index_sweep_take_spilled(backlog->sweep));
    return ok;
}

struct batch *backlog_take(struct backlog *backlog, size_t place, struct weir_error *error)
{
    struct waiting_batch *waiting = &backlog->batches[place];
    struct batch *batch = waiting->batch;
    waiting->batch = NULL;
    step_hold(backlog->step, -(int64_t)waiting->rows, -(int64_t)waiting->bytes);
    if (!batch && (batch = spill_read_batch(backlog->spill, &waiting->block, error)))
        spill_discard(backlog->spill, &waiting->block);
    return batch;
}
