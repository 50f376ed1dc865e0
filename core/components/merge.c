/* The input with the lowest horizon sets the limit: no row below it can still come, so every input's rows up to there
 * make a task. Rows equal to the limit go too, but for those of later inputs, which must wait for the tie to end.
 * Only the limiting input is ever asked for more. A watermark moves its horizon as a row would. */
#include "components/common/ordered_input.h"
#include "components/merge/interleave.h"
#include "plan/component.h"

struct merge_config {
    const struct alignment *alignments;
    struct weir_order order;
    struct key_spec spec;
};

struct merge_state {
    struct feed *feeds;
    struct bound *firsts; /* where a feed's rows begin, once it has had none to give; so many inputs cost little */
    bool has_news;        /* a horizon has moved since the last promise */
};

struct merge_task {
    struct row_range *parts;
    size_t count;
    struct batch *mark;
};

/* An input's order, over the output's columns. */
static bool order_in_output(struct check *check, const struct alignment *alignment, size_t input,
                            struct weir_order *order)
{
    size_t *new_index = WEIR_ARENA_NEW(check->arena, size_t, alignment->from->count);
    if (!new_index)
        return false;
    for (size_t column = 0; column < alignment->to->count; column++)
        if (alignment->sources[column] >= 0)
            new_index[alignment->sources[column]] = column;
    return order_carry(check->arena, &check_input(check, input)->order, new_index, order);
}

static bool report_lack(struct check *check, const struct alignment *alignment, size_t input,
                        const struct weir_order *common)
{
    size_t *new_index = WEIR_ARENA_NEW(check->arena, size_t, alignment->to->count);
    for (size_t column = 0; new_index && column < alignment->to->count; column++)
        new_index[column] = alignment->sources[column] < 0 ? SIZE_MAX : (size_t)alignment->sources[column];
    struct weir_order wanted;
    return new_index && order_carry(check->arena, common, new_index, &wanted) &&
           check_lacks_order(check, input, wanted.count ? &wanted : NULL);
}

static bool check_common_order(struct check *check, struct merge_config *config)
{
    size_t count = check->component->input_count;
    for (size_t input = 0; input < count && !config->order.count; input++)
        if (!order_in_output(check, &config->alignments[input], input, &config->order))
            return false;
    bool ordered = true;
    for (size_t input = 0; input < count; input++) {
        struct weir_order order, shared = config->order;
        if (!order_in_output(check, &config->alignments[input], input, &order))
            return false;
        while (shared.count && !order_starts_with(&order, &shared))
            shared.count--;
        if (shared.count)
            config->order = shared;
        else
            ordered = report_lack(check, &config->alignments[input], input, &config->order);
    }
    return ordered;
}

static bool check_merge(struct check *check)
{
    struct merge_config *config = check_config(check, sizeof *config);
    if (!config)
        return false;
    config->alignments = check_alignments(check);
    if (!config->alignments || !check_common_order(check, config))
        return false;
    check_set_output(check, 0, config->alignments->to, &config->order);
    return key_spec_create(&config->spec, check->arena, config->alignments->to, config->order.keys,
                           config->order.count);
}

static bool open_merge(struct step *step, struct weir_error *error)
{
    (void)error;
    const struct merge_config *config = step->config;
    struct merge_state *state = step->state;
    state->feeds = weir_alloc_zeroed(step->memory, step->component->input_count, sizeof *state->feeds);
    for (size_t input = 0; state->feeds && input < step->component->input_count; input++)
        state->feeds[input] = (struct feed){.step = step,
                                            .input = input,
                                            .order = &config->order,
                                            .spec = &config->spec,
                                            .alignment = &config->alignments[input]};
    state->firsts = weir_alloc_zeroed(step->memory, step->component->input_count, sizeof *state->firsts);
    return state->feeds && state->firsts;
}

static struct feed *limiting_feed(struct step *step)
{
    struct feed *feeds = ((struct merge_state *)step->state)->feeds, *lowest = feeds;
    for (struct feed *feed = feeds + 1; feed < feeds + step->component->input_count; feed++)
        if (bound_compare(feed->spec, &feed->horizon, &lowest->horizon) < 0)
            lowest = feed;
    return lowest;
}

static bool cut_inputs(struct step *step, const struct feed *limiting, struct merge_task *job)
{
    struct merge_state *state = step->state;
    job->parts = weir_alloc(step->buffers, step->component->input_count * sizeof *job->parts);
    if (!job->parts)
        return false;
    WEIR_EACH (feed, state->feeds, step->component->input_count) {
        struct bound *first = &state->firsts[feed->input];
        bool or_equal = feed <= limiting;
        if (!feed_rows(feed) || (first->keys && bound_compare(feed->spec, first, &limiting->horizon) >= or_equal))
            continue;
        uint32_t rows;
        bound_free(first);
        if (!feed_count_below(feed, &limiting->horizon, or_equal, &rows) || (!rows && !feed_place(feed, 0, first)))
            return false;
        if (!rows)
            continue;
        struct batch *part = feed_cut(feed, rows);
        if (!part)
            return false;
        job->parts[job->count++] = (struct row_range){part, 0, rows};
    }
    if (!state->has_news || !limiting->horizon.mark || !step_output_wants_marks(step, 0))
        return true;
    state->has_news = false;
    job->mark = batch_share(step->buffers, limiting->horizon.mark);
    return job->mark != NULL;
}

static enum claim claim_merge(struct step *step, struct task *task)
{
    struct merge_state *state = step->state;
    struct merge_task *job = task->data;
    struct feed *limiting = limiting_feed(step);
    while (!feed_rows(limiting) && !limiting->horizon.is_end) {
        enum arrival arrival = feed_pull(limiting, task);
        if (arrival == ARRIVAL_FAILED)
            return CLAIM_FAILED;
        if (arrival == ARRIVAL_NONE)
            break;
        state->has_news = true;
        limiting = limiting_feed(step);
    }
    if (!cut_inputs(step, limiting, job))
        return CLAIM_FAILED;
    if (job->count || job->mark)
        return CLAIM_TASK;
    return limiting->horizon.is_end ? CLAIM_DONE : CLAIM_WAIT;
}

static bool merge_rows(struct step *step, struct task *task)
{
    const struct merge_config *config = step->config;
    struct merge_task *job = task->data;
    if (job->count && !task_emit(task, 0, interleave(step->buffers, &config->spec, job->parts, job->count)))
        return false;
    struct batch *mark = job->mark;
    job->mark = NULL;
    return !mark || task_promise(task, 0, mark);
}

static void release_merge(struct step *step, struct task *task)
{
    (void)step;
    struct merge_task *job = task->data;
    for (size_t part = 0; part < job->count; part++)
        batch_free((struct batch *)job->parts[part].batch);
    weir_free(job->parts);
    batch_free(job->mark);
}

static void close_merge(struct step *step)
{
    struct merge_state *state = step->state;
    for (size_t input = 0; state->feeds && input < step->component->input_count; input++)
        feed_free(&state->feeds[input]);
    for (size_t input = 0; state->firsts && input < step->component->input_count; input++)
        bound_free(&state->firsts[input]);
    weir_free(state->feeds);
    weir_free(state->firsts);
}

const struct component_def merge_component = {
    .type = {.name = "merge",
             .title = "Merge",
             .summary = "Puts the rows of ordered inputs on one path, and keeps their order",
             .manual = "The inputs must be ordered alike, by a Sort or by a source's `is_sorted`. Rows are merged on "
                       "the keys that all of them begin with, and ties go to the earlier input. Columns are paired "
                       "as in a Union All.\n\n"
                       "A branch with few rows does not hold the others back: it reports how far it has come even "
                       "while it has no rows to give.\n\n"
                       "```yaml\n"
                       "merged: {type: merge, inputs: [customer.match, unknown]}\n"
                       "```\n",
             .order_rule = "Needs ordered inputs, and keeps the order that they have in common.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_SEMI_BLOCKING,
             .properties = PROPERTIES(&inputs_property, &fill_missing_property),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .check = check_merge,
    .state_size = sizeof(struct merge_state),
    .task_size = sizeof(struct merge_task),
    .wants_marks = true,
    .open = open_merge,
    .claim = claim_merge,
    .work = merge_rows,
    .release = release_merge,
    .close = close_merge,
};
