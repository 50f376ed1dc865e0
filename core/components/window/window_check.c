#include "components/window/window.h"

#include "components/aggregate/aggregate.h"
#include "components/sort/sort_stage.h"

static bool read_frame(struct check *check, struct window_config *config)
{
    const char *frame = setting_text(&check->settings, "frame");
    if (!frame)
        config->frame = config->order.count ? FRAME_SO_FAR : FRAME_ALL;
    else if (weir_names_match(frame, "so_far"))
        config->frame = FRAME_SO_FAR;
    else if (weir_names_match(frame, "all"))
        config->frame = FRAME_ALL;
    else if (!text_as_int(frame, &config->frame) || config->frame < 1)
        return check_problem(check, "frame", "frame must be so_far, all, or a number of rows from 1 up, not %s",
                             weir_excerpt(frame, strlen(frame)).text);
    return true;
}

static enum window_source source_of(const struct window_config *config, const struct group_call *call)
{
    if (call->function >= CALL_ROW_NUMBER)
        return FROM_RANKING;
    if (call->function == CALL_LAG || call->function == CALL_LEAD)
        return FROM_OTHER_ROW;
    if (call->function == CALL_FILL_DOWN || config->frame == FRAME_SO_FAR)
        return FROM_RUNNING;
    return config->frame == FRAME_ALL ? FROM_TOTALS : FROM_MOVING;
}

static bool check_call(struct check *check, const struct window_config *config, const struct group_call *call)
{
    const char *name = call_function_name(call);
    if (call->function >= CALL_RANK && !config->order.count)
        return check_problem(check, "order_by", "%s: %s needs order_by, to say what the rows are ranked by", call->name,
                             name);
    if (config->frame != FRAME_ALL && (call_collects(call) || call->function == CALL_COUNT_DISTINCT))
        return check_problem_at(
            check, "columns", call->entry,
            "%s: %s takes a whole partition; set frame: all, in a second Window if other columns need this frame",
            call->name, name);
    bool ignores_order = config->frame == FRAME_ALL && (call->function < CALL_FIRST || call->function == CALL_MEDIAN ||
                                                        call->function == CALL_PERCENTILE);
    return config->order.count || ignores_order || check_rests_on_row_order(check, 0, name);
}

/* `totals` gets the calls that the Aggregate is to work out. */
static bool plan_columns(struct check *check, struct window_config *config, struct call_list *totals)
{
    const struct call_list *list = &config->list;
    struct measure_planner running = {.arena = check->arena, .input = &list->schema, .list = &config->running};
    struct measure_planner moving = {.arena = check->arena, .input = &list->schema, .list = &config->moving};
    struct measure_planner for_sql = {
        .arena = check->arena, .input = &list->schema, .list = &(struct accumulator_list){0}};
    config->number_column = list->schema.count;
    config->columns = WEIR_ARENA_NEW(check->arena, struct window_column, list->count);
    totals->calls = WEIR_ARENA_NEW(check->arena, struct group_call, list->count);
    if (!config->columns || !totals->calls)
        return false;
    WEIR_EACH (call, list->calls, list->count) {
        struct window_column *column = &config->columns[call - list->calls];
        enum window_source source = column->source = source_of(config, call);
        if (!check_call(check, config, call) ||
            (source >= FROM_TOTALS && !measure_plan(source == FROM_RUNNING  ? &running
                                                    : source == FROM_MOVING ? &moving
                                                                            : &for_sql,
                                                    call, &column->measure)))
            return false;
        if (source == FROM_RANKING) {
            column->column = config->number_column + (call->function - CALL_ROW_NUMBER);
        } else if (source == FROM_TOTALS) {
            column->column = config->partition.count + totals->count;
            totals->calls[totals->count++] = *call;
        } else if (source == FROM_OTHER_ROW) {
            column->column = call->column;
            column->offset = call->function == CALL_LAG ? -call->number : call->number;
        }
        config->behind = MAX(config->behind, source == FROM_MOVING ? config->frame : -column->offset);
        config->ahead = MAX(config->ahead, column->offset);
    }
    config->has_totals = totals->count > 0;
    return true;
}

static bool add_stages(struct check *check, struct window_config *config, struct call_list *totals,
                       struct weir_input *rows)
{
    struct weir_order wanted;
    bool has_ranks = false;
    WEIR_EACH (call, config->list.calls, config->list.count)
        has_ranks |= call->function >= CALL_RANK;
    if (!stage_arguments(check, &config->list, rows) ||
        !order_in_partitions(check->arena, &check_input(check, 0)->order, &config->partition, &config->order,
                             &wanted) ||
        !stage_in_order(check, rows, &wanted) ||
        !stage_ranking(check, rows, &config->partition, has_ranks ? &config->order : NULL))
        return false;
    const struct weir_output *ranked = weir_input_source(rows);
    struct weir_input inputs[] = {*rows, *rows};
    struct aggregate_config *aggregate = WEIR_ARENA_NEW(check->arena, struct aggregate_config, 1);
    totals->schema = ranked->schema;
    return aggregate &&
           key_spec_create(&config->partition_keys, check->arena, &ranked->schema, ranked->order.keys,
                           config->partition.count) &&
           (!config->has_totals || stage_aggregate(check, &inputs[1], &config->partition, totals, aggregate)) &&
           check_add_stage(check, &window_framer, config, inputs, 1 + config->has_totals);
}

/* A call that has an input column's name takes its place. */
static bool set_output(struct check *check, struct window_config *config, struct weir_order order)
{
    const struct weir_schema *input = &check_input(check, 0)->schema;
    struct weir_schema output;
    config->call_of = WEIR_ARENA_NEW(check->arena, size_t, input->count + config->list.count);
    if (!config->call_of || !schema_copy(check->arena, &output, input))
        return false;
    WEIR_EACH (call, config->list.calls, config->list.count) {
        int old = weir_schema_find(input, call->name);
        size_t column = old < 0 || config->call_of[old] ? output.count : (size_t)old;
        if (column == output.count && !check_add_column(check, "columns", &output, call->name, call->type))
            return false;
        output.fields[column].type = call->type;
        config->call_of[column] = (size_t)(call - config->list.calls) + 1;
    }
    for (size_t i = 0; i < order.count; i++)
        if (config->call_of[order.keys[i].column])
            order.count = i;
    check_set_output(check, 0, &output, &order);
    return true;
}

bool window_check(struct check *check)
{
    const struct weir_schema *input = &check_input(check, 0)->schema;
    struct window_config *config = check_config(check, sizeof *config);
    struct call_list *totals = WEIR_ARENA_NEW(check->arena, struct call_list, 1);
    struct weir_input rows = check->component->inputs[0];
    if (!config || !totals || !check_keys(check, "partition_by", input, &config->partition) ||
        !check_keys(check, "order_by", input, &config->order) || !read_frame(check, config) ||
        !check_calls(check, true, &config->list) || !plan_columns(check, config, totals))
        return false;
    check->component->blocking = WEIR_STREAMING;
    if (!add_stages(check, config, totals, &rows) || !set_output(check, config, weir_input_source(&rows)->order))
        return false;
    check->component->detail = check->component->blocking == WEIR_BLOCKING ? "sorts" : "streaming";
    WEIR_EACH (call, totals->calls, totals->count)
        if (check->component->blocking != WEIR_BLOCKING && (call_collects(call) || !config->partition.count)) {
            check->component->detail = "holds all";
            check->component->blocking = WEIR_BLOCKING;
        }
    check_end_stages(check);
    return true;
}
