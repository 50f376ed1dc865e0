/* A Compare's last stage. Dispatch cuts both inputs at one key, and processing pairs the rows. */
#include "components/common/ordered_input.h"
#include "components/compare/compare.h"
#include "data/columns/gather.h"
#include "data/columns/key_view.h"

struct matcher {
    struct ordered_input inputs[COMPARED_SIDES];
    struct weir_error repeat; /* in `new`. One in `old` would come first, however the inputs interleave. */
};

struct matcher_work {
    struct batch *rows[COMPARED_SIDES]; /* NULL for none */
    struct key_view keys[COMPARED_SIDES];
    struct batch *values[COMPARED_SIDES];
    uint32_t *lists;
};

static bool open_matcher(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    const struct compare_config *config = op->config;
    for (size_t side = OLD_SIDE; side < COMPARED_SIDES; side++)
        ((struct matcher *)op->state)->inputs[side] = (struct ordered_input){.op = op,
                                                                             .input = side,
                                                                             .order = &config->order,
                                                                             .spec = &config->keys,
                                                                             .alignment = &config->alignments[side]};
    return true;
}

static bool has_unique_keys(const struct ordered_input *input, struct weir_error *error)
{
    const struct batch *batch = input->batch;
    for (uint32_t row = 0; batch && row < batch->rows; row++)
        if (batch->columns[batch->column_count - 1].integers[row] > 1)
            return weir_fail(
                error, "%s has more than one row with %s; add a column to keys, or keep one row of each key with a Top",
                input->input == OLD_SIDE ? "old" : "new",
                keys_label(input->spec, input->alignment->to, batch, row).text);
    return true;
}

static enum dispatch pull(struct matcher *matcher, size_t side, struct work *work)
{
    enum dispatch arrival = ordered_pull(&matcher->inputs[side], work);
    if (arrival != DISPATCH_WORK)
        return arrival;
    bool is_unique = has_unique_keys(&matcher->inputs[side], side == OLD_SIDE ? &work->error : &matcher->repeat);
    return is_unique || side == NEW_SIDE ? DISPATCH_WORK : DISPATCH_FAILED;
}

static enum dispatch fail_after_old(struct matcher *matcher, struct work *work)
{
    ordered_skip(&matcher->inputs[OLD_SIDE], ordered_rows(&matcher->inputs[OLD_SIDE]));
    enum dispatch arrival = pull(matcher, OLD_SIDE, work);
    if (arrival != DISPATCH_DONE)
        return arrival;
    work->error = matcher->repeat;
    return DISPATCH_FAILED;
}

/* Takes the rows of each side whose match, if there is one, is at hand. */
static bool cut_rows(struct matcher *matcher, struct matcher_work *own)
{
    uint32_t counts[COMPARED_SIDES];
    for (size_t side = OLD_SIDE; side < COMPARED_SIDES; side++) {
        const struct ordered_input *other = &matcher->inputs[!side];
        struct bound last = {0};
        uint32_t rows = ordered_rows(other);
        bool counted =
            (!rows || ordered_place(other, rows - 1, &last)) &&
            ordered_count_below(&matcher->inputs[side], rows ? &last : &other->frontier, rows > 0, &counts[side]);
        bound_free(&last);
        if (!counted)
            return false;
    }
    for (size_t side = OLD_SIDE; side < COMPARED_SIDES; side++)
        if (counts[side] && !(own->rows[side] = ordered_cut(&matcher->inputs[side], counts[side])))
            return false;
    return true;
}

static bool pass_watermarks(struct flow_operator *op, struct work *work)
{
    const struct ordered_input *inputs = ((const struct matcher *)op->state)->inputs;
    struct bound next[COMPARED_SIDES] = {0};
    bool passed =
        ordered_place(&inputs[OLD_SIDE], 0, &next[OLD_SIDE]) && ordered_place(&inputs[NEW_SIDE], 0, &next[NEW_SIDE]);
    const struct batch *lowest = next[bound_compare(inputs->spec, &next[NEW_SIDE], &next[OLD_SIDE]) < 0].watermark;
    for (size_t output = 0; passed && lowest && output < COMPARE_OUTPUTS; output++)
        passed = !operator_output_wants_watermarks(op, output) ||
                 work_emit_watermark(work, output, batch_share(op->buffers, lowest));
    bound_free(&next[OLD_SIDE]);
    bound_free(&next[NEW_SIDE]);
    return passed;
}

static enum dispatch dispatch_rows(struct flow_operator *op, struct work *work)
{
    struct matcher *matcher = op->state;
    struct matcher_work *own = work->data;
    const struct ordered_input *inputs = matcher->inputs;
    if (matcher->repeat.message[0])
        return fail_after_old(matcher, work);
    if (ordered_is_spent(&inputs[OLD_SIDE]) && ordered_is_spent(&inputs[NEW_SIDE]))
        return DISPATCH_DONE;
    bool has_moved = false;
    for (size_t side = OLD_SIDE; side < COMPARED_SIDES; side++) {
        if (ordered_rows(&inputs[side]) || ordered_is_spent(&inputs[side]))
            continue;
        enum dispatch arrival = pull(matcher, side, work);
        if (arrival == DISPATCH_FAILED)
            return arrival;
        has_moved |= arrival != DISPATCH_WAIT;
    }
    if (!cut_rows(matcher, own))
        return DISPATCH_FAILED;
    if (!has_moved && !own->rows[OLD_SIDE] && !own->rows[NEW_SIDE])
        return DISPATCH_WAIT;
    return pass_watermarks(op, work) ? DISPATCH_WORK : DISPATCH_FAILED;
}

/* Lists the rows for each output, with `room` for each list. */
static void pair_rows(const struct compare_config *config, const struct matcher_work *own, const uint32_t *ends,
                      size_t room, uint32_t *counts)
{
    for (uint32_t old = 0, new = 0; old < ends[OLD_SIDE] || new < ends[NEW_SIDE];) {
        int order = old == ends[OLD_SIDE]   ? 1
                    : new == ends[NEW_SIDE] ? -1
                                            : key_view_compare(&own->keys[OLD_SIDE], old, &own->keys[NEW_SIDE], new);
        size_t output = order < 0   ? REMOVED_OUTPUT
                        : order > 0 ? ADDED_OUTPUT
                        : keys_compare(&config->values, own->values[OLD_SIDE], old, own->values[NEW_SIDE], new)
                            ? CHANGED_OUTPUT
                            : UNCHANGED_OUTPUT;
        own->lists[output * room + counts[output]++] = order < 0 ? old : new;
        old += order <= 0;
        new += order >= 0;
    }
}

static bool match_rows(struct flow_operator *op, struct work *work)
{
    const struct compare_config *config = op->config;
    struct matcher_work *own = work->data;
    uint32_t ends[COMPARED_SIDES] = {0}, counts[COMPARE_OUTPUTS] = {0};
    for (size_t side = OLD_SIDE; side < COMPARED_SIDES; side++) {
        struct batch *rows = own->rows[side];
        if (!rows)
            continue;
        ends[side] = rows->rows;
        column_release(&rows->columns[--rows->column_count]);
        if (!key_view_create(&own->keys[side], op->buffers, &config->keys,
                             keys_extract(op->buffers, &config->keys, rows)) ||
            !(own->values[side] = keys_extract(op->buffers, &config->values, rows)))
            return false;
    }
    size_t room = MAX(ends[OLD_SIDE], ends[NEW_SIDE]);
    if (!(own->lists = weir_alloc(op->buffers, COMPARE_OUTPUTS * room * sizeof *own->lists)))
        return false;
    pair_rows(config, own, ends, room, counts);
    for (size_t output = 0; output < COMPARE_OUTPUTS; output++)
        if (counts[output] && !work_emit(work, output,
                                         batch_filter(op->buffers, own->rows[output != REMOVED_OUTPUT],
                                                      own->lists + output * room, counts[output])))
            return false;
    return true;
}

static void release_rows(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct matcher_work *own = work->data;
    for (size_t side = OLD_SIDE; side < COMPARED_SIDES; side++) {
        batch_free(own->rows[side]);
        batch_free(own->values[side]);
        key_view_free(&own->keys[side]);
    }
    weir_free(own->lists);
}

static void close_matcher(struct flow_operator *op)
{
    for (size_t side = OLD_SIDE; side < COMPARED_SIDES; side++)
        ordered_free(&((struct matcher *)op->state)->inputs[side]);
}

const struct component_def compare_matcher = {
    .type.blocking = WEIR_SEMI_BLOCKING,
    .state_size = sizeof(struct matcher),
    .work_size = sizeof(struct matcher_work),
    .wants_watermarks = true,
    .open = open_matcher,
    .dispatch = dispatch_rows,
    .process = match_rows,
    .release = release_rows,
    .close = close_matcher,
};
