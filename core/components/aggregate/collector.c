/* The stage that finishes the calls which need every value of a group.
 *
 * Its first input has the groups in order, with how many rows and values each has. Each call has a further input with
 * all the rows in that same order, so a group's rows are found by counting, and none need be held. A percentile's
 * rows are also ordered by their value, NULLs first. */
#include "components/aggregate/aggregate.h"
#include "components/sort/sort_stage.h"

struct collected_call {
    const struct group_call *call;
    size_t column;         /* in the groups and the output */
    struct weir_type type; /* of its values */
};

struct collector_config {
    struct collected_call *calls;
    size_t count, key_count;
};

/* How far one call has got. Places count the rows of its input. */
struct collection {
    struct batch *batch;
    uint64_t batch_place;
    uint32_t group;
    uint64_t group_place, next_place;
    struct value low, high; /* a percentile's neighbours */
    bool has_text;
    size_t text_end;
};

struct collector {
    struct batch *groups, *output; /* the output is for some groups from `first` on */
    uint32_t first;
    struct collection *collections;
};

/* Brings the row at `place` to hand. */
static enum dispatch reach(struct flow_operator *op, struct work *work, size_t index, uint64_t place)
{
    struct collection *at = &((struct collector *)op->state)->collections[index];
    while (!at->batch || place >= at->batch_place + at->batch->rows) {
        at->batch_place += at->batch ? at->batch->rows : 0;
        at->batch = batch_abandon(at->batch);
        enum dispatch arrival = operator_take(op, work, index + 1, &at->batch);
        if (arrival != DISPATCH_WORK)
            return arrival;
    }
    return DISPATCH_WORK;
}

static struct value interpolate(const struct collected_call *own, struct value low, struct value high,
                                uint64_t fraction)
{
    uint64_t factor = (uint64_t)power_of_ten(own->call->type.scale - own->type.scale);
    long double share = (long double)fraction / WHOLE_FRACTION;
    if (own->type.kind != WEIR_FLOAT)
        return (struct value){.integer = interpolate_exactly(low.integer, high.integer, fraction, factor)};
    return fraction && low.real != high.real
               ? (struct value){.real = (double)(low.real * (1 - share) + high.real * share)}
               : low;
}

static enum dispatch collect_percentile(struct flow_operator *op, struct work *work, size_t index, uint64_t rows,
                                        uint64_t values)
{
    const struct collected_call *own = &((const struct collector_config *)op->config)->calls[index];
    struct collector *collector = op->state;
    struct collection *at = &collector->collections[index];
    uint128 rank = values ? (uint128)(values - 1) * (uint64_t)own->call->number : 0;
    uint64_t low = at->group_place + rows - values + (uint64_t)(rank / WHOLE_FRACTION);
    uint64_t fraction = (uint64_t)(rank % WHOLE_FRACTION);
    for (at->next_place = MAX(at->next_place, low); values && at->next_place <= low + (fraction > 0);
         at->next_place++) {
        enum dispatch arrival = reach(op, work, index, at->next_place);
        if (arrival != DISPATCH_WORK)
            return arrival;
        at->high = column_get(&at->batch->columns[own->call->column], (uint32_t)(at->next_place - at->batch_place));
        at->low = at->next_place == low ? at->high : at->low;
    }
    struct value result = values ? interpolate(own, at->low, at->high, fraction) : (struct value){.is_null = true};
    column_set(&collector->output->columns[own->column], at->group, &result);
    /* Calls may share a Sort, which goes on only while all of them read. */
    return rows ? reach(op, work, index, at->group_place + rows - 1) : DISPATCH_WORK;
}

static enum dispatch collect_text(struct flow_operator *op, struct work *work, size_t index, uint64_t rows)
{
    const struct collected_call *own = &((const struct collector_config *)op->config)->calls[index];
    struct collector *collector = op->state;
    struct collection *at = &collector->collections[index];
    struct column *out = &collector->output->columns[own->column];
    for (; at->next_place < at->group_place + rows; at->next_place++) {
        enum dispatch arrival = reach(op, work, index, at->next_place);
        if (arrival != DISPATCH_WORK)
            return arrival;
        struct value value =
            column_get(&at->batch->columns[own->call->column], (uint32_t)(at->next_place - at->batch_place));
        if (value.is_null)
            continue;
        char *end = mempcpy(out->bytes + at->text_end, own->call->separator.bytes,
                            at->has_text ? own->call->separator.length : 0);
        at->text_end = (size_t)((char *)mempcpy(end, value.span.bytes, value.span.length) - out->bytes);
        at->has_text = true;
    }
    out->offsets[at->group + 1] = (uint32_t)at->text_end;
    if (!at->has_text)
        column_nulls(out)[at->group] = CELL_NULL;
    at->has_text = false;
    return DISPATCH_WORK;
}

static uint64_t count_in(const struct collector *collector, size_t column, uint32_t group)
{
    return (uint64_t)collector->groups->columns[column].integers[collector->first + group];
}

static uint64_t rows_in(const struct collector *collector, uint32_t group)
{
    return count_in(collector, collector->groups->column_count - 1, group);
}

static enum dispatch collect(struct flow_operator *op, struct work *work, size_t index)
{
    const struct collected_call *own = &((const struct collector_config *)op->config)->calls[index];
    struct collector *collector = op->state;
    for (struct collection *at = &collector->collections[index]; at->group < collector->output->rows; at->group++) {
        uint64_t rows = rows_in(collector, at->group);
        enum dispatch arrival =
            own->call->function == CALL_STRING_AGG
                ? collect_text(op, work, index, rows)
                : collect_percentile(op, work, index, rows, count_in(collector, own->column, at->group));
        if (arrival != DISPATCH_WORK)
            return arrival;
        at->next_place = at->group_place += rows;
    }
    return DISPATCH_WORK;
}

/* No less than the call's result takes. */
static size_t text_bytes(const struct collector *collector, const struct collected_call *own, uint32_t group)
{
    return own->call->function == CALL_STRING_AGG
               ? count_in(collector, own->column, group) + rows_in(collector, group) * own->call->separator.length
               : 0;
}

/* How many groups have text that fits a buffer; 0 if the first is too large for a row. */
static uint32_t groups_that_fit(const struct flow_operator *op, struct weir_error *error)
{
    const struct collector_config *config = op->config;
    const struct collector *collector = op->state;
    uint32_t count = 0;
    for (size_t bytes = 0; collector->first + count < collector->groups->rows; count++) {
        WEIR_EACH (own, config->calls, config->count)
            bytes += text_bytes(collector, own, count);
        if (count && bytes > MIN(op->buffer_bytes, op->max_row_bytes))
            break;
        if (bytes <= MIN(op->max_row_bytes, COLUMN_MAX_BYTES))
            continue;
        struct weir_label keys =
            group_label(operator_input_schema(op, 0), collector->groups, config->key_count, collector->first);
        struct weir_label what =
            weir_label_format("the text of string_agg%s%s", config->key_count ? " for " : "", keys.text);
        return bytes > COLUMN_MAX_BYTES
                   ? weir_fail(error, "%s would be over 2 GB, the most that a value holds", what.text)
                   : fail_large_row(op->memory, bytes, what.text, error);
    }
    return count;
}

static bool begin_output(struct flow_operator *op, struct weir_error *error)
{
    const struct collector_config *config = op->config;
    struct collector *collector = op->state;
    uint32_t count = groups_that_fit(op, error);
    struct batch *output = count ? batch_slice(op->buffers, collector->groups, collector->first, count) : NULL;
    if (!(collector->output = output))
        return false;
    column_release(&output->columns[--output->column_count]);
    for (size_t index = 0; index < config->count; index++) {
        const struct collected_call *own = &config->calls[index];
        size_t bytes = collector->collections[index].text_end = collector->collections[index].group = 0;
        for (uint32_t group = 0; group < count; group++)
            bytes += text_bytes(collector, own, group);
        column_release(&output->columns[own->column]);
        if (!column_create(&output->columns[own->column], op->buffers, storage_of(own->call->type), count, bytes))
            return false;
    }
    return true;
}

static enum dispatch dispatch_groups(struct flow_operator *op, struct work *work)
{
    struct collector *collector = op->state;
    enum dispatch arrival = collector->groups ? DISPATCH_WORK : operator_take(op, work, 0, &collector->groups);
    if (arrival != DISPATCH_WORK)
        return arrival;
    struct batch *output = collector->output || begin_output(op, &work->error) ? collector->output : NULL;
    if (!output)
        return DISPATCH_FAILED;
    for (size_t index = 0; arrival != DISPATCH_FAILED && index < ((const struct collector_config *)op->config)->count;
         index++) {
        enum dispatch own = collect(op, work, index);
        arrival = own == DISPATCH_WORK ? arrival : own;
    }
    if (arrival != DISPATCH_WORK)
        return arrival;
    collector->output = NULL;
    collector->first += output->rows;
    if (collector->first == collector->groups->rows) {
        collector->groups = batch_abandon(collector->groups);
        collector->first = 0;
    }
    return work_emit(work, 0, output) ? DISPATCH_WORK : DISPATCH_FAILED;
}

static bool open_collector(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    struct collector *collector = op->state;
    collector->collections = weir_alloc_zeroed(op->memory, op->component->input_count, sizeof *collector->collections);
    return collector->collections != NULL;
}

static void close_collector(struct flow_operator *op)
{
    struct collector *collector = op->state;
    for (size_t index = 0; collector->collections && index < op->component->input_count; index++)
        batch_free(collector->collections[index].batch);
    weir_free(collector->collections);
    batch_free(collector->groups);
    batch_free(collector->output);
}

/* ---- Planning */

static size_t sorted_column(const struct group_call *call)
{
    return call->function == CALL_STRING_AGG ? SIZE_MAX : call->column;
}

/* The rows for the latest call, from a Sort that it may share with an earlier one. */
static bool add_values(struct check *check, const struct collector_config *config, struct weir_input *inputs,
                       const struct weir_order *order)
{
    struct weir_input *rows = &inputs[config->count];
    struct weir_key value = {.column = sorted_column(config->calls[config->count - 1].call)};
    for (size_t earlier = 0; earlier + 1 < config->count; earlier++)
        if (sorted_column(config->calls[earlier].call) == value.column) {
            *rows = inputs[earlier + 1];
            return true;
        }
    struct weir_order keys;
    return orders_join(check->arena, order, &(struct weir_order){&value, value.column != SIZE_MAX}, &keys) &&
           stage_sort(check, rows, &keys);
}

/* Sorts the groups, even if they are in order: they must wait for the values, and a Sort can spill them. Gives the same
 * order over the rows' columns. */
static bool sort_groups(struct check *check, struct weir_input *groups, const struct weir_order *group,
                        struct weir_order *of_rows)
{
    const struct weir_order *given = &weir_input_source(groups)->order;
    struct weir_key *keys = WEIR_ARENA_NEW(check->arena, struct weir_key, 2 * group->count);
    if (!keys)
        return false;
    *of_rows = (struct weir_order){keys + group->count, group->count};
    for (size_t i = 0; i < group->count; i++) {
        keys[i] = of_rows->keys[i] = given->count ? given->keys[i] : group->keys[i];
        keys[i].column = given->count ? keys[i].column : i;
        of_rows->keys[i].column = group->keys[keys[i].column].column;
    }
    return !group->count || stage_sort(check, groups, &(struct weir_order){keys, group->count});
}

bool stage_collector(struct check *check, struct weir_input *groups, const struct weir_input *rows,
                     const struct weir_order *group, const struct call_list *list)
{
    static const struct component_def collector = {.state_size = sizeof(struct collector),
                                                   .open = open_collector,
                                                   .dispatch = dispatch_groups,
                                                   .close = close_collector};
    struct collector_config *config = WEIR_ARENA_NEW(check->arena, struct collector_config, 1);
    struct collected_call *calls = WEIR_ARENA_NEW(check->arena, struct collected_call, list->count);
    struct weir_input *inputs = WEIR_ARENA_NEW(check->arena, struct weir_input, list->count + 1);
    struct weir_schema schema = weir_input_source(groups)->schema;
    struct weir_order order;
    schema.count--;
    if (!config || !calls || !inputs || !schema_copy(check->arena, &schema, &schema) ||
        !sort_groups(check, groups, group, &order))
        return false;
    *config = (struct collector_config){.calls = calls, .key_count = group->count};
    inputs[0] = *groups;
    WEIR_EACH (call, list->calls, list->count) {
        size_t column = group->count + (size_t)(call - list->calls);
        if (!call_collects(call))
            continue;
        schema.fields[column].type = call->type;
        calls[config->count++] = (struct collected_call){call, column, list->schema.fields[call->column].type};
        inputs[config->count] = *rows;
        if (!add_values(check, config, inputs, &order))
            return false;
    }
    struct weir_component *stage = check_add_stage(check, &collector, config, inputs, config->count + 1);
    if (!stage)
        return false;
    for (size_t index = 0; index < config->count; index++) {
        bool *read = stage->internal->columns_read[index + 1] = WEIR_ARENA_NEW(check->arena, bool, list->schema.count);
        if (!read)
            return false;
        read[calls[index].call->column] = true;
    }
    stage->outputs->schema = schema;
    *groups = stage_output(stage);
    return true;
}
