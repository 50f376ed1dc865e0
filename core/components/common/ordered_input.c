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
    batch_free(bound->mark);
    batch_free(bound->keys);
    *bound = (struct bound){0};
}

/* Takes the mark; NULL is a failed allocation. */
static bool bound_set(struct bound *bound, const struct feed *feed, struct batch *mark)
{
    bound_free(bound);
    bound->mark = mark;
    bound->keys = mark ? keys_extract_mark(feed->step->buffers, feed->spec, mark) : NULL;
    if (bound->keys)
        return true;
    bound_free(bound);
    return false;
}

static bool raise_horizon(struct feed *feed, struct batch *mark)
{
    struct bound bound = {0};
    if (!bound_set(&bound, feed, mark))
        return false;
    if (bound_compare(feed->spec, &bound, &feed->horizon) < 0) {
        bound_free(&bound);
    } else {
        bound_free(&feed->horizon);
        feed->horizon = bound;
    }
    return true;
}

static bool accept_batch(struct feed *feed, struct batch *batch)
{
    struct batch *mark = batch->mark;
    batch->mark = NULL;
    if (!batch->rows) {
        batch_free(batch);
        return !mark || raise_horizon(feed, mark);
    }
    feed->batch = batch;
    feed->first = 0;
    step_hold(feed->step, batch->rows, (int64_t)batch_size(batch));
    return (!mark || raise_horizon(feed, mark)) &&
           raise_horizon(feed, mark_at_row(feed->step->buffers, feed->order, batch, batch->rows - 1));
}

enum arrival feed_pull(struct feed *feed, struct task *task)
{
    struct batch *batch;
    enum arrival arrival = step_take(feed->step, task, feed->input, &batch);
    if (arrival == ARRIVAL_END) {
        bound_free(&feed->horizon);
        feed->horizon.is_end = true;
    }
    if (arrival != ARRIVAL_BATCH)
        return arrival;
    if (feed->alignment)
        batch = align_batch(feed->step->buffers, feed->alignment, feed->order, batch);
    return batch && accept_batch(feed, batch) ? ARRIVAL_BATCH : ARRIVAL_FAILED;
}

bool feed_place(const struct feed *feed, uint32_t skipped, struct bound *bound)
{
    struct weir_memory *memory = feed->step->buffers;
    if (skipped < feed_rows(feed))
        return bound_set(bound, feed, mark_at_row(memory, feed->order, feed->batch, feed->first + skipped));
    if (feed->horizon.mark)
        return bound_set(bound, feed, batch_share(memory, feed->horizon.mark));
    bound_free(bound);
    bound->is_end = feed->horizon.is_end;
    return true;
}

bool feed_count_below(const struct feed *feed, const struct bound *bound, bool or_equal, uint32_t *count)
{
    uint32_t low = 0, high = feed_rows(feed);
    if (bound_compare(feed->spec, &feed->horizon, bound) < or_equal)
        low = high;
    struct bound probe = {0};
    /* The first row is probed first, as often none is below. */
    for (uint32_t middle = low; low < high; middle = low + (high - low) / 2) {
        if (!feed_place(feed, middle, &probe))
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

struct batch *feed_peek(const struct feed *feed, uint32_t rows)
{
    return batch_slice(feed->step->buffers, feed->batch, feed->first, rows);
}

struct batch *feed_cut(struct feed *feed, uint32_t rows)
{
    struct batch *slice = feed_peek(feed, rows);
    feed_skip(feed, rows);
    return slice;
}

void feed_skip(struct feed *feed, uint32_t rows)
{
    if (!rows)
        return;
    feed->first += rows;
    bool used_up = !feed_rows(feed);
    step_hold(feed->step, -(int64_t)rows, used_up ? -(int64_t)batch_size(feed->batch) : 0);
    if (used_up)
        feed->batch = batch_abandon(feed->batch);
}

void feed_free(struct feed *feed)
{
    feed_skip(feed, feed_rows(feed));
    bound_free(&feed->horizon);
}
