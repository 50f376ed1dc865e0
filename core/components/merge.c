/* The input with the lowest frontier sets the limit: no row below it can still come, so every input's rows up to there
 * make a work item. Rows equal to the limit go too, but for those of later inputs, which must wait for the tie to end.
 * Only the limiting input is ever asked for more. A watermark moves its frontier as a row would. */
#include "components/common/ordered_input.h"
#include "components/merge/interleave.h"
#include "plan/component.h"
#include "sql/translation.h"

struct merge_config {
    const struct alignment *alignments;
    struct weir_order order;
    struct key_spec spec;
};

struct merge_state {
    struct ordered_input *inputs;
    struct bound *firsts; /* each input's first row, while that is too high to give; it saves a search of the input */
    bool has_news;        /* a frontier has moved since the last watermark */
};

struct merge_work {
    struct row_range *parts;
    size_t count;
    bool has_watermark;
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

static bool open_merge(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    const struct merge_config *config = op->config;
    struct merge_state *state = op->state;
    state->inputs = weir_alloc_zeroed(op->memory, op->component->input_count, sizeof *state->inputs);
    for (size_t input = 0; state->inputs && input < op->component->input_count; input++)
        state->inputs[input] = (struct ordered_input){.op = op,
                                                      .input = input,
                                                      .order = &config->order,
                                                      .spec = &config->spec,
                                                      .alignment = &config->alignments[input]};
    state->firsts = weir_alloc_zeroed(op->memory, op->component->input_count, sizeof *state->firsts);
    return state->inputs && state->firsts;
}

static struct ordered_input *limiting_input(struct flow_operator *op)
{
    struct ordered_input *inputs = ((struct merge_state *)op->state)->inputs, *lowest = inputs;
    for (struct ordered_input *ordered = inputs + 1; ordered < inputs + op->component->input_count; ordered++)
        if (bound_compare(ordered->spec, &ordered->frontier, &lowest->frontier) < 0)
            lowest = ordered;
    return lowest;
}

static bool cut_inputs(struct flow_operator *op, const struct ordered_input *limiting, struct work *work)
{
    struct merge_state *state = op->state;
    struct merge_work *item = work->data;
    item->parts = weir_alloc(op->buffers, op->component->input_count * sizeof *item->parts);
    if (!item->parts)
        return false;
    WEIR_EACH (ordered, state->inputs, op->component->input_count) {
        struct bound *first = &state->firsts[ordered->input];
        bool or_equal = ordered <= limiting;
        if (!ordered_rows(ordered) ||
            (first->keys && bound_compare(ordered->spec, first, &limiting->frontier) >= or_equal))
            continue;
        uint32_t rows;
        bound_free(first);
        if (!ordered_count_below(ordered, &limiting->frontier, or_equal, &rows) ||
            (!rows && !ordered_place(ordered, 0, first)))
            return false;
        if (!rows)
            continue;
        struct batch *part = ordered_cut(ordered, rows);
        if (!part)
            return false;
        item->parts[item->count++] = (struct row_range){part, 0, rows};
    }
    if (!state->has_news || !limiting->frontier.watermark || !operator_output_wants_watermarks(op, 0))
        return true;
    state->has_news = false;
    item->has_watermark = true;
    return work_emit_watermark(work, 0, batch_share(op->buffers, limiting->frontier.watermark));
}

static enum dispatch dispatch_merge(struct flow_operator *op, struct work *work)
{
    struct merge_state *state = op->state;
    struct merge_work *item = work->data;
    struct ordered_input *limiting = limiting_input(op);
    while (!ordered_rows(limiting) && !limiting->frontier.is_end) {
        enum dispatch arrival = ordered_pull(limiting, work);
        if (arrival == DISPATCH_FAILED)
            return DISPATCH_FAILED;
        if (arrival == DISPATCH_WAIT)
            break;
        state->has_news = true;
        limiting = limiting_input(op);
    }
    if (!cut_inputs(op, limiting, work))
        return DISPATCH_FAILED;
    if (item->count || item->has_watermark)
        return DISPATCH_WORK;
    return limiting->frontier.is_end ? DISPATCH_DONE : DISPATCH_WAIT;
}

static bool merge_rows(struct flow_operator *op, struct work *work)
{
    const struct merge_config *config = op->config;
    struct merge_work *item = work->data;
    return !item->count || work_emit(work, 0, interleave(op->buffers, &config->spec, item->parts, item->count));
}

static void release_merge(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct merge_work *item = work->data;
    for (size_t part = 0; part < item->count; part++)
        batch_free((struct batch *)item->parts[part].batch);
    weir_free(item->parts);
}

static void close_merge(struct flow_operator *op)
{
    struct merge_state *state = op->state;
    for (size_t input = 0; state->inputs && state->firsts && input < op->component->input_count; input++) {
        ordered_free(&state->inputs[input]);
        bound_free(&state->firsts[input]);
    }
    weir_free(state->inputs);
    weir_free(state->firsts);
}

static void merge_to_sql(struct translation *translation)
{
    translation->part->outputs[0] = sql_sorted(translation, sql_stack_inputs(translation, "inputs"),
                                               &translation->component->outputs[0].order, "output");
}

const struct component_def merge_component = {
    .type = {.name = "merge",
             .title = "Merge",
             .summary = "Puts the rows of ordered inputs on one path, and keeps their order",
             .synonyms = "interleave, sorted union",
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
    .traits = {.role = ROLE_MERGE, .inputs = INPUTS_MERGED, .adopts_input_order = true, .is_sorted_in_ssis = true},
    .check = check_merge,
    .to_sql = merge_to_sql,
    .state_size = sizeof(struct merge_state),
    .work_size = sizeof(struct merge_work),
    .wants_watermarks = true,
    .open = open_merge,
    .dispatch = dispatch_merge,
    .process = merge_rows,
    .release = release_merge,
    .close = close_merge,
};
