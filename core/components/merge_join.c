/* How many rows a segment gives is known only once it is matched. So one work item matches it, and puts it in a queue;
 * then a work item for each of its portions writes the rows. */
#include "components/merge_join/join_cutter.h"
#include "plan/component.h"

struct join_state {
    struct join_cutter cutter;
    size_t matching;              /* segments that are cut, and not yet in the queue */
    struct segment *first, *last; /* the queue */
    size_t next_portion;
    uint64_t open_group; /* the rows that the latest left key has given so far */
};

struct join_work {
    struct cut cut;
    bool writes;
    const struct portion *portion; /* NULL if there is only a watermark to emit */
};

static bool open_join(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    join_cutter_open(&((struct join_state *)op->state)->cutter, op);
    return true;
}

static bool dispatch_portion(struct join_state *state, struct work *work)
{
    struct join_work *item = work->data;
    struct segment *segment = item->cut.segment = state->first;
    item->writes = true;
    item->portion = segment->portion_count ? &segment->portions[state->next_portion++] : NULL;
    if (state->next_portion < segment->portion_count) {
        atomic_fetch_add(&segment->owners, 1);
        return true;
    }
    struct batch *watermark = segment->watermark;
    segment->watermark = NULL;
    state->first = segment->next;
    state->next_portion = 0;
    return !watermark || work_emit_watermark(work, 0, watermark);
}

static enum dispatch dispatch_join(struct flow_operator *op, struct work *work)
{
    struct join_state *state = op->state;
    struct join_work *item = work->data;
    if (state->first)
        return dispatch_portion(state, work) ? DISPATCH_WORK : DISPATCH_FAILED;
    if (state->matching == op->threads)
        return DISPATCH_WAIT;
    enum dispatch dispatch = join_cutter_next(&state->cutter, work, state->matching > 0, &item->cut);
    if (dispatch == DISPATCH_DONE && state->matching)
        return DISPATCH_WAIT;
    if (dispatch == DISPATCH_DONE)
        join_cutter_close(&state->cutter);
    state->matching += dispatch == DISPATCH_WORK;
    return dispatch;
}

static bool match_or_write(struct flow_operator *op, struct work *work)
{
    struct join_work *item = work->data;
    if (!item->writes)
        return cut_load(&item->cut, &work->error) && segment_match(item->cut.segment, op);
    return !item->portion || work_emit(work, 0, segment_write(item->cut.segment, op, item->portion));
}

static bool queue_segment(struct flow_operator *op, struct work *work)
{
    struct join_state *state = op->state;
    struct join_work *item = work->data;
    if (item->writes)
        return true;
    struct segment *segment = item->cut.segment;
    state->matching--;
    if (segment->left) {
        uint64_t first_group = segment->first_group + (segment->continues_group ? state->open_group : 0);
        operator_count_at_least(op, WEIR_LARGEST_GROUP, MAX(first_group, segment->largest_group));
        state->open_group = segment->is_one_group ? first_group : segment->last_group;
    }
    if (!segment->portion_count && !segment->watermark)
        return true;
    item->cut.segment = NULL;
    *(state->first ? &state->last->next : &state->first) = segment;
    state->last = segment;
    return true;
}

static void release_join(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct join_work *item = work->data;
    cut_free(&item->cut);
}

static void close_join(struct flow_operator *op)
{
    struct join_state *state = op->state;
    while (state->first) {
        struct segment *segment = state->first;
        state->first = segment->next;
        segment_release(segment);
    }
    join_cutter_close(&state->cutter);
}

static const struct weir_property *const properties[] = {
    PROPERTY(.key = "left", .kind = WEIR_PROPERTY_INPUT, .required = true,
             .help = "The input whose columns come first; ordered by its keys"),
    PROPERTY(.key = "right", .kind = WEIR_PROPERTY_INPUT, .required = true,
             .help = "The other input; ordered by its keys in the same way"),
    PROPERTY(.key = "join", .kind = WEIR_PROPERTY_CHOICE, .default_value = "inner",
             .choices = CHOICES([JOIN_INNER] = "inner", [JOIN_LEFT] = "left", [JOIN_RIGHT] = "right",
                                [JOIN_FULL] = "full", [JOIN_SEMI] = "semi", [JOIN_ANTI] = "anti"),
             .help = "left, right and full also keep rows with no match; semi keeps the left rows that have a match, "
                     "and anti those that have none"),
    PROPERTY(.key = "keys", .kind = WEIR_PROPERTY_KEY_PAIRS, .required = true,
             .help = "Each left column, and the right column that it must equal"),
    PROPERTY(.key = "right_columns", .kind = WEIR_PROPERTY_PICKS, .columns_from = WEIR_FROM_OTHER_SIDE,
             .help = "The right columns to write, renamed as {new: old}; by default all but the keys"),
    PROPERTY(.key = "nulls_equal", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
             .help = "Lets a NULL key match a NULL key, as SSIS's TreatNullsAsEqual does"),
    PROPERTY(.key = "max_buffers_per_input", .kind = WEIR_PROPERTY_INT, .default_value = "5", .advanced = true,
             .help = "How many buffers may wait on an input before it is held back; 0 never holds it back"),
    NULL,
};

const struct component_def merge_join_component = {
    .type = {.name = "merge_join",
             .title = "Merge Join",
             .summary = "Joins two ordered inputs on equal keys",
             .synonyms = "join, left join (join: left), inner join, right join (join: right), full outer join (join: "
                         "full), left outer join (join: left), semi join (join: semi), anti join (join: anti), exists "
                         "(join: semi), not exists (join: anti), merge queries",
             .manual = "Both inputs must be ordered by the keys before anything else, in the same sequence and "
                       "direction, and with the same `nocase` and `nopad`. It writes the left columns and then "
                       "`right_columns`, each left row followed through its matches. A key column holds the value of "
                       "whichever side is present.\n\n"
                       "Only the right rows of the current key are kept, on disk if they outgrow the budget.\n\n"
                       "```yaml\n"
                       "joined:\n"
                       "  type: merge_join\n"
                       "  left: orders_by_customer\n"
                       "  right: customers_by_id\n"
                       "  join: left\n"
                       "  keys: {CustomerId: CustomerId}\n"
                       "  right_columns: {Customer: Name}\n"
                       "```\n",
             .order_rule = "Needs ordered inputs, and keeps the left's order; a right or full join may keep only the "
                           "order of the keys.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_SEMI_BLOCKING,
             .properties = properties,
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.inputs = INPUTS_JOINED,
               .is_sorted_in_ssis = true,
               .is_join = true,
               .throttle_key = "max_buffers_per_input"},
    .check = check_join,
    .to_sql = merge_join_to_sql,
    .state_size = sizeof(struct join_state),
    .work_size = sizeof(struct join_work),
    .holds_rows = true,
    .wants_watermarks = true,
    .open = open_join,
    .dispatch = dispatch_join,
    .process = match_or_write,
    .deliver = queue_segment,
    .release = release_join,
    .close = close_join,
};
