#include "components/lookup/backlog.h"

/* How many times the rows that would just pay for a sweep are gathered for each. */
enum { SWEEP_PAYOFF = 16 };

enum { MAX_BATCHES = 1 << 16 };

uint64_t backlog_threshold(const struct reference *reference)
{
    const struct row_index *index = reference_full_index(reference);
    return index ? index_sweep_threshold(index) : UINT64_MAX;
}

struct lookup_backlog *backlog_create(struct flow_operator *op, struct reference *reference)
{
    size_t allowance = operator_allowance(op), spare = allowance - MIN(operator_bytes(op), allowance / 2);
    struct lookup_backlog *backlog = weir_alloc(op->memory, sizeof *backlog);
    if (!backlog)
        return NULL;
    *backlog =
        (struct lookup_backlog){.op = op,
                                .reference = reference,
                                .sweep = index_sweep_create(reference_full_index(reference), op->memory,
                                                            operator_spill_target(op), spare / 3 * 2, MAX_BATCHES),
                                .max_bytes = spare / 3,
                                .max_rows = SWEEP_PAYOFF * backlog_threshold(reference)};
    if (backlog->sweep)
        backlog->batches = weir_alloc(op->memory, index_sweep_capacity(backlog->sweep) * sizeof *backlog->batches);
    if (backlog->batches && (backlog->spill = spill_create(op)))
        return backlog;
    backlog_free(backlog);
    return NULL;
}

void backlog_free(struct lookup_backlog *backlog)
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

size_t backlog_reserve(struct lookup_backlog *backlog, const struct batch *input)
{
    size_t footprint = batch_footprint(input), bytes = backlog->bytes + footprint <= backlog->max_bytes ? footprint : 0;
    backlog->batches[backlog->count] = (struct waiting_batch){.bytes = bytes, .rows = input->rows};
    backlog->bytes += bytes;
    backlog->rows += input->rows;
    operator_hold(backlog->op, input->rows, (int64_t)bytes);
    if (++backlog->count == index_sweep_capacity(backlog->sweep) || backlog->rows >= backlog->max_rows)
        backlog->stage = BACKLOG_IS_SWEPT;
    return backlog->count - 1;
}

void backlog_refill(struct lookup_backlog *backlog)
{
    index_sweep_clear(backlog->sweep);
    backlog->stage = BACKLOG_FILLS;
    backlog->rows = backlog->count = backlog->given_back = backlog->bytes = backlog->sweepers = 0;
}

bool backlog_put(struct lookup_backlog *backlog, struct work *work, size_t place, const struct batch *keys)
{
    struct waiting_batch *waiting = &backlog->batches[place];
    if (!reference_add_to_sweep(backlog->reference, work, keys, backlog->sweep, place))
        return false;
    if (!waiting->bytes)
        return spill_write_batch(backlog->spill, work->input, &waiting->block, &work->error);
    waiting->batch = work->input;
    work->input = NULL;
    return true;
}

struct batch *backlog_take(struct lookup_backlog *backlog, size_t place, struct weir_error *error)
{
    struct waiting_batch *waiting = &backlog->batches[place];
    struct batch *batch = waiting->batch;
    waiting->batch = NULL;
    operator_hold(backlog->op, -(int64_t)waiting->rows, -(int64_t)waiting->bytes);
    if (!batch && (batch = spill_read_batch(backlog->spill, &waiting->block, error)))
        spill_discard(backlog->spill, &waiting->block);
    return batch;
}
