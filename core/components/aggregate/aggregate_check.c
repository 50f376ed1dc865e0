#include "components/aggregate/aggregate.h"

extern const struct component_def aggregate_component;

/* Each has tables of its own, which take this much before they hold anything. */
#define DISTINCT_COUNT_BYTES (32 * KILOBYTE)

/* An Aggregate while its check builds it. */
struct aggregate_draft {
    struct check *check;
    struct aggregate_config *config;
    const struct weir_schema *input;
    struct weir_order group;
    struct weir_schema output;
    struct measure_planner planner;
    bool is_visible; /* it is an Aggregate, and not part of a Window */
};

static bool shape_of_keys(struct weir_arena *arena, const struct key_spec *keys, struct row_shape *shape)
{
    *shape = (struct row_shape){WEIR_ARENA_NEW(arena, enum storage, keys->count), keys->count};
    for (size_t i = 0; shape->storages && i < keys->count; i++)
        shape->storages[i] = key_part_storage(&keys->parts[i]);
    return shape->storages;
}

static bool add_distinct(struct aggregate_draft *draft, const struct accumulator *accumulator)
{
    struct aggregate_config *config = draft->config;
    struct weir_arena *arena = draft->check->arena;
    size_t count = draft->group.count;
    struct weir_key *keys = WEIR_ARENA_NEW(arena, struct weir_key, count + 1);
    if (!keys || !WEIR_ARENA_EXTEND(arena, config->distincts, config->distinct_count))
        return false;
    for (size_t i = 0; i < count; i++)
        keys[i] = draft->group.keys[i];
    keys[count].column = accumulator->column;
    struct distinct_count *distinct = &config->distincts[config->distinct_count++];
    distinct->tally = (struct accumulator){.kind = ACCUMULATE_ROWS, .offset = accumulator->offset};
    return key_spec_create(&distinct->keys, arena, draft->input, keys, count + 1) &&
           shape_of_keys(arena, &distinct->keys, &distinct->shape);
}

/* Only what the user sees needs a name of its own. */
static bool add_column(struct aggregate_draft *draft, const char *key, const char *name, struct weir_type type)
{
    return key && draft->is_visible ? check_add_column(draft->check, key, &draft->output, name, type)
                                    : schema_add(draft->check->arena, &draft->output, name, type);
}

static bool add_measure(struct aggregate_draft *draft, const char *key, const struct group_call *call)
{
    struct weir_type type = call_collects(call) ? TYPE_OF(WEIR_INT) : call->type;
    return measure_plan(&draft->planner, call, &draft->config->measures[draft->output.count]) &&
           add_column(draft, key, call->name, type);
}

/* Where equal keys may be spelt differently, one spelling is chosen that does not depend on the order of rows. */
static bool add_key(struct aggregate_draft *draft, struct weir_key key, const char *name)
{
    struct weir_type type = draft->input->fields[key.column].type;
    if (type.kind == WEIR_FLOAT || type.kind == WEIR_TIMESTAMPTZ)
        return add_measure(
            draft, "group_by",
            &(struct group_call){.function = CALL_MAX, .name = name, .column = key.column, .type = type});
    if (type.kind == WEIR_TEXT && (key.nocase || key.nopad))
        return add_measure(
            draft, "group_by",
            &(struct group_call){.function = CALL_MIN, .name = name, .column = key.column, .type = type});
    draft->config->measures[draft->output.count].kind = MEASURE_KEY;
    return add_column(draft, "group_by", name, type);
}

/* A key's column as the file spells it, without the words that follow. */
static const char *spelling_of_key(const struct aggregate_draft *draft, size_t index)
{
    size_t count;
    const char *name = draft->input->fields[draft->group.keys[index].column].name;
    const char *written =
        draft->is_visible ? setting_items(&draft->check->settings, "group_by", &count)[index].text : name;
    for (const char *end = written + strlen(written); end; end = memrchr(written, ' ', (size_t)(end - written))) {
        const char *spelling = copy_trimmed(draft->check->arena, written, end);
        if (spelling && weir_names_match(spelling, name))
            return spelling;
    }
    return name;
}

/* It streams if the input's order begins with the group's keys, in any sequence and direction. */
static bool plan_order(struct aggregate_draft *draft, const struct weir_order *sorted, struct weir_order *order)
{
    struct check *check = draft->check;
    struct aggregate_config *config = draft->config;
    size_t count = draft->group.count;
    struct weir_key *keys = WEIR_ARENA_NEW(check->arena, struct weir_key, count);
    config->sorted_places = WEIR_ARENA_NEW(check->arena, size_t, count);
    if (!keys || !config->sorted_places)
        return false;
    if (!count || sorted->count < count)
        return true;
    const struct weir_key **sorted_by =
        order_keys_by_column(check->arena, &(struct weir_order){sorted->keys, count}, draft->input->count);
    if (!sorted_by)
        return false;
    for (size_t place = 0; place < count; place++) {
        struct weir_key wanted = draft->group.keys[place];
        const struct weir_key *found = sorted_by[wanted.column];
        if (!found || found->nocase != wanted.nocase || found->nopad != wanted.nopad)
            return true;
        size_t i = (size_t)(found - sorted->keys);
        keys[i] = *found;
        keys[i].column = config->sorted_places[i] = place;
    }
    config->streams = true;
    *order = (struct weir_order){keys, count};
    return key_spec_create(&config->sorted_keys, check->arena, draft->input, sorted->keys, count);
}

static bool add_measures(struct aggregate_draft *draft, bool collects)
{
    const struct aggregate_config *config = draft->config;
    for (size_t i = 0; i < draft->group.count; i++)
        if (!add_key(draft, draft->group.keys[i], spelling_of_key(draft, i)))
            return false;
    WEIR_EACH (call, config->list->calls, config->list->count)
        if (!add_measure(draft, "columns", call))
            return false;
    if (collects &&
        !add_measure(draft, NULL, &(struct group_call){.name = "", .column = SIZE_MAX, .type = TYPE_OF(WEIR_INT)}))
        return false;
    WEIR_EACH (accumulator, config->accumulators.accumulators, config->accumulators.count)
        if (accumulator->kind == ACCUMULATE_DISTINCT && !add_distinct(draft, accumulator))
            return false;
    return true;
}

bool stage_aggregate(struct check *check, struct weir_input *rows, const struct weir_order *group,
                     struct call_list *list, struct aggregate_config *config)
{
    const struct weir_input input = *rows;
    struct aggregate_draft draft = {
        .check = check,
        .config = config,
        .input = &list->schema,
        .group = *group,
        .planner = {.arena = check->arena, .input = &list->schema, .list = &config->accumulators},
        .is_visible = check->component->type == &aggregate_component.type};
    bool collects = false;
    WEIR_EACH (call, list->calls, list->count)
        collects |= call_collects(call);
    config->list = list;
    config->accumulators.record_size = sizeof(struct hash_key);
    config->measures = WEIR_ARENA_NEW(check->arena, struct measure, group->count + list->count + 1);
    struct weir_order order = {0};
    struct weir_component *stage = check_add_stage(check, &aggregate_component, config, rows, 1);
    if (!stage || !config->measures ||
        !key_spec_create(&config->keys, check->arena, draft.input, group->keys, group->count) ||
        !shape_of_keys(check->arena, &config->keys, &config->key_shape) || !add_measures(&draft, collects) ||
        !plan_order(&draft, &weir_input_source(rows)->order, &order))
        return false;
    stage->outputs->schema = draft.output;
    stage->outputs->order = order;
    if (config->streams)
        stage->blocking = WEIR_STREAMING;
    else
        check_needs_memory(check, config->distinct_count * DISTINCT_COUNT_BYTES, "counting distinct values");
    *rows = stage_output(stage);
    return !collects || stage_collector(check, rows, &input, group, list);
}

static bool say_what_expression_reads(struct check *check, const struct expr *expr)
{
    bool said = expr->kind != EXPR_COLUMN || check_reads_only(check, 0, &expr->column, 1);
    for (size_t i = 0; said && i < expr->count; i++)
        said = say_what_expression_reads(check, expr->arguments[i]);
    return said;
}

static bool say_what_is_read(struct check *check, const struct weir_order *group, const struct call_list *list)
{
    bool said = check_reads_only(check, 0, NULL, 0);
    WEIR_EACH (key, group->keys, group->count)
        said = said && check_reads_only(check, 0, &key->column, 1);
    WEIR_EACH (call, list->calls, list->count)
        said = said && check_reads_only(check, 0, &call->column, call->column < check_input(check, 0)->schema.count);
    WEIR_EACH (argument, list->arguments.items, list->arguments.count)
        said = said && say_what_expression_reads(check, argument->expr);
    return said;
}

bool aggregate_check(struct check *check)
{
    check->facts->has_unique_keys = true;
    struct aggregate_config *config = check_config(check, sizeof *config);
    struct call_list *list = WEIR_ARENA_NEW(check->arena, struct call_list, 1);
    struct weir_input rows = check->component->inputs[0];
    struct weir_order group;
    if (!config || !list || !check_keys(check, "group_by", &check_input(check, 0)->schema, &group) ||
        !check_calls(check, false, list))
        return false;
    if (!group.count && !list->count)
        return check_problem(check, "columns", "there is nothing to work out; set group_by, columns or both");
    WEIR_EACH (call, list->calls, list->count)
        if ((call->function == CALL_FIRST || call->function == CALL_LAST || call->function == CALL_STRING_AGG) &&
            !check_rests_on_row_order(check, 0, call_function_name(call)))
            return false;
    if (!say_what_is_read(check, &group, list) || !stage_arguments(check, list, &rows) ||
        !stage_aggregate(check, &rows, &group, list, config))
        return false;
    const struct weir_output *output = weir_input_source(&rows);
    bool streams = config->streams && rows.from->internal->config == config;
    if (streams)
        check->component->blocking = WEIR_STREAMING;
    check_set_output(check, 0, &output->schema, &output->order);
    if (group.count && !output->order.count)
        check_order_varies(check);
    check->component->detail = streams               ? "streaming"
                               : !group.count        ? "total"
                               : output->order.count ? "sorted"
                                                     : "hashed";
    check_end_stages(check);
    return true;
}
