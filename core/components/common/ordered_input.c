#include "components/common/ordered_input.h"

int bound_compare(const struct key_spec *spec, const struct bound *left, const struct bound *right)
{
    if (left->is_end || right->is_end)
        return left->is_end - right->is_end;
    if (!left->keys || !right->keys)
        return (left->keys != NULL) - (right->keys != NULL);
    return keys_compare(spec, left->keys, 0, right->keys, 0);
}

void bound_free(struct bound *bound)
{
    batch_free(bound->watermark);
    batch_free(bound->keys);
    *bound = (struct bound){0};
}

/* Takes the watermark; NULL is a failed allocation. */
static bool bound_set(struct bound *bound, const struct ordered_input *ordered, struct batch *watermark)
{
    bound_free(bound);
    bound->watermark = watermark;
    bound->keys = watermark ? keys_extract_watermark(ordered->op->buffers, ordered->spec, watermark) : NULL;
    if (bound->keys)
        return true;
    bound_free(bound);
    return false;
}

static bool raise_frontier(struct ordered_input *ordered, struct batch *watermark)
{
    struct bound bound = {0};
    if (!bound_set(&bound, ordered, watermark))
        return false;
    if (bound_compare(ordered->spec, &bound, &ordered->frontier) < 0) {
        bound_free(&bound);
    } else {
        bound_free(&ordered->frontier);
        ordered->frontier = bound;
    }
    return true;
}

static bool accept_batch(struct ordered_input *ordered, struct batch *batch)
{
    struct batch *watermark = batch->watermark;
    batch->watermark = NULL;
    if (!batch->rows) {
        batch_free(batch);
        return !watermark || raise_frontier(ordered, watermark);
    }
    ordered->batch = batch;
    ordered->first = 0;
    operator_hold(ordered->op, batch->rows, (int64_t)batch_size(batch));
    return (!watermark || raise_frontier(ordered, watermark)) &&
           raise_frontier(ordered, watermark_at_row(ordered->op->buffers, ordered->order, batch, batch->rows - 1));
}

enum dispatch ordered_pull(struct ordered_input *ordered, struct work *work)
{
    struct batch *batch;
    enum dispatch arrival = operator_take(ordered->op, work, ordered->input, &batch);
    if (arrival == DISPATCH_DONE) {
        bound_free(&ordered->frontier);
        ordered->frontier.is_end = true;
    }
    if (arrival != DISPATCH_WORK)
        return arrival;
    if (ordered->alignment)
        batch = align_batch(ordered->op->buffers, ordered->alignment, ordered->order, batch);
    return batch && accept_batch(ordered, batch) ? DISPATCH_WORK : DISPATCH_FAILED;
}

bool ordered_place(const struct ordered_input *ordered, uint32_t skipped, struct bound *bound)
{
    struct weir_memory *memory = ordered->op->buffers;
    if (skipped < ordered_rows(ordered))
        return bound_set(bound, ordered,
                         watermark_at_row(memory, ordered->order, ordered->batch, ordered->first + skipped));
    if (ordered->frontier.watermark)
        return bound_set(bound, ordered, batch_share(memory, ordered->frontier.watermark));
    bound_free(bound);
    bound->is_end = ordered->frontier.is_end;
    return true;
}

bool ordered_count_below(const struct ordered_input *ordered, const struct bound *bound, bool or_equal, uint32_t *count)
{
    uint32_t low = 0, high = ordered_rows(ordered);
    if (bound_compare(ordered->spec, &ordered->frontier, bound) < or_equal)
        low = high;
    struct bound probe = {0};
    /* The first row is probed first, as often none is below. */
    for (uint32_t middle = low; low < high; middle = low + (high - low) / 2) {
        if (!ordered_place(ordered, middle, &probe))
            return false;
        if (bound_compare(ordered->spec, &probe, bound) < or_equal)
            low = middle + 1;
        else
            high = middle;
    }
    bound_free(&probe);
    *count = low;
    return true;
}

struct batch *ordered_peek(const struct ordered_input *ordered, uint32_t rows)
{
    return batch_slice(ordered->op->buffers, ordered->batch, ordered->first, rows);
}

struct batch *ordered_cut(struct ordered_input *ordered, uint32_t rows)
{
    struct batch *slice = ordered_peek(ordered, rows);
    ordered_skip(ordered, rows);
    return slice;
}

void ordered_skip(struct ordered_input *ordered, uint32_t rows)
{
    if (!rows)
        return;
    ordered->first += rows;
    bool used_up = !ordered_rows(ordered);
    operator_hold(ordered->op, -(int64_t)rows, used_up ? -(int64_t)batch_size(ordered->batch) : 0);
    if (used_up)
        ordered->batch = batch_abandon(ordered->batch);
}

void ordered_free(struct ordered_input *ordered)
{
    ordered_skip(ordered, ordered_rows(ordered));
    bound_free(&ordered->frontier);
}
