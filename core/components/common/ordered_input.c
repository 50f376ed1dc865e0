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
static bool bound_set(struct bound *bound, const struct ordered_input *feed, struct batch *watermark)
{
    bound_free(bound);
    bound->watermark = watermark;
    bound->keys = watermark ? keys_extract_watermark(feed->op->buffers, feed->spec, watermark) : NULL;
    if (bound->keys)
        return true;
    bound_free(bound);
    return false;
}

static bool raise_horizon(struct ordered_input *feed, struct batch *watermark)
{
    struct bound bound = {0};
    if (!bound_set(&bound, feed, watermark))
        return false;
    if (bound_compare(feed->spec, &bound, &feed->horizon) < 0) {
        bound_free(&bound);
    } else {
        bound_free(&feed->horizon);
        feed->horizon = bound;
    }
    return true;
}

static bool accept_batch(struct ordered_input *feed, struct batch *batch)
{
    struct batch *watermark = batch->watermark;
    batch->watermark = NULL;
    if (!batch->rows) {
        batch_free(batch);
        return !watermark || raise_horizon(feed, watermark);
    }
    feed->batch = batch;
    feed->first = 0;
    operator_hold(feed->op, batch->rows, (int64_t)batch_size(batch));
    return (!watermark || raise_horizon(feed, watermark)) &&
           raise_horizon(feed, watermark_at_row(feed->op->buffers, feed->order, batch, batch->rows - 1));
}

enum dispatch ordered_pull(struct ordered_input *feed, struct work *work)
{
    struct batch *batch;
    enum dispatch arrival = operator_take(feed->op, work, feed->input, &batch);
    if (arrival == DISPATCH_DONE) {
        bound_free(&feed->horizon);
        feed->horizon.is_end = true;
    }
    if (arrival != DISPATCH_WORK)
        return arrival;
    if (feed->alignment)
        batch = align_batch(feed->op->buffers, feed->alignment, feed->order, batch);
    return batch && accept_batch(feed, batch) ? DISPATCH_WORK : DISPATCH_FAILED;
}

bool ordered_place(const struct ordered_input *feed, uint32_t skipped, struct bound *bound)
{
    struct weir_memory *memory = feed->op->buffers;
    if (skipped < ordered_rows(feed))
        return bound_set(bound, feed, watermark_at_row(memory, feed->order, feed->batch, feed->first + skipped));
    if (feed->horizon.watermark)
        return bound_set(bound, feed, batch_share(memory, feed->horizon.watermark));
    bound_free(bound);
    bound->is_end = feed->horizon.is_end;
    return true;
}

bool ordered_count_below(const struct ordered_input *feed, const struct bound *bound, bool or_equal, uint32_t *count)
{
    uint32_t low = 0, high = ordered_rows(feed);
    if (bound_compare(feed->spec, &feed->horizon, bound) < or_equal)
        low = high;
    struct bound probe = {0};
    /* The first row is probed first, as often none is below. */
    for (uint32_t middle = low; low < high; middle = low + (high - low) / 2) {
        if (!ordered_place(feed, middle, &probe))
            return false;
        if (bound_compare(feed->spec, &probe, bound) < or_equal)
            low = middle + 1;
        else
            high = middle;
    }
    bound_free(&probe);
    *count = low;
    return true;
}

struct batch *ordered_peek(const struct ordered_input *feed, uint32_t rows)
{
    return batch_slice(feed->op->buffers, feed->batch, feed->first, rows);
}

struct batch *ordered_cut(struct ordered_input *feed, uint32_t rows)
{
    struct batch *slice = ordered_peek(feed, rows);
    ordered_skip(feed, rows);
    return slice;
}

void ordered_skip(struct ordered_input *feed, uint32_t rows)
{
    if (!rows)
        return;
    feed->first += rows;
    bool used_up = !ordered_rows(feed);
    operator_hold(feed->op, -(int64_t)rows, used_up ? -(int64_t)batch_size(feed->batch) : 0);
    if (used_up)
        feed->batch = batch_abandon(feed->batch);
}

void ordered_free(struct ordered_input *feed)
{
    ordered_skip(feed, ordered_rows(feed));
    bound_free(&feed->horizon);
}
