#include "components/common/alignment.h"
#include "plan/component.h"
#include "sql/translation.h"

struct union_config {
    const struct alignment *alignments;
};

static bool check_union(struct check *check)
{
    struct union_config *config = check_config(check, sizeof *config);
    if (!config)
        return false;
    config->alignments = check_alignments(check);
    if (!config->alignments)
        return false;
    check_set_output(check, 0, config->alignments->to, NULL);
    check_order_varies(check);
    return true;
}

/* The inputs take turns, so that a fast one cannot keep a slow one waiting. */
static enum dispatch dispatch_any_input(struct flow_operator *op, struct work *work)
{
    size_t *next = op->state, *input = work->data, count = op->component->input_count;
    enum dispatch idle = DISPATCH_DONE;
    for (size_t tried = 0; tried < count; tried++) {
        *input = (*next)++ % count;
        enum dispatch arrival = operator_take(op, work, *input, &work->input);
        if (arrival == DISPATCH_WORK || arrival == DISPATCH_FAILED)
            return arrival;
        if (arrival == DISPATCH_WAIT)
            idle = DISPATCH_WAIT;
    }
    return idle;
}

static bool pass_on(struct flow_operator *op, struct work *work)
{
    const struct union_config *config = op->config;
    const size_t *input = work->data;
    struct batch *batch = work->input;
    work->input = NULL;
    return work_emit(work, 0, align_batch(op->buffers, &config->alignments[*input], NULL, batch));
}

static void union_to_sql(struct translation *translation)
{
    translation->part->outputs[0] = sql_stack_inputs(translation, "output");
}

const struct component_def union_all_component = {
    .type = {.name = "union_all",
             .title = "Union All",
             .summary = "Puts the rows of several inputs on one path, as they arrive",
             .synonyms = "append, concat, stack, vstack, combine",
             .manual = "Columns are paired by name, and come in the first input's order. Where their types differ, "
                       "the output has the narrowest type that holds both exactly, such as a decimal for an int and "
                       "a decimal. Use a Merge to keep an order.\n\n"
                       "```yaml\n"
                       "all_orders: {type: union_all, inputs: [web_orders, shop_orders], fill_missing: true}\n"
                       "```\n",
             .order_rule = "Order is lost: the inputs' rows interleave differently from run to run.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_SEMI_BLOCKING,
             .properties = PROPERTIES(&inputs_property, &fill_missing_property),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.role = ROLE_UNION, .inputs = INPUTS_AS_THEY_COME},
    .check = check_union,
    .to_sql = union_to_sql,
    .state_size = sizeof(size_t),
    .work_size = sizeof(size_t),
    .dispatch = dispatch_any_input,
    .process = pass_on,
};
