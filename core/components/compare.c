#include "components/compare/compare.h"

#include "components/common/ranking.h"
#include "components/sort/sort_stage.h"

/* The keys over an input's columns. */
static bool keys_of_input(struct check *check, const struct alignment *alignment, const struct weir_order *keys,
                          struct weir_order *own)
{
    if (!orders_join(check->arena, keys, &(struct weir_order){0}, own))
        return false;
    WEIR_EACH (key, own->keys, own->count) {
        if (alignment->sources[key->column] < 0)
            return check_problem(check, "keys", "%s is a key, so both inputs must have it",
                                 alignment->to->fields[key->column].name);
        key->column = (size_t)alignment->sources[key->column];
    }
    return true;
}

/* The keys take the sequence and directions of an input that is ordered by them, which then needs no sort. */
static bool choose_order(struct check *check, const struct alignment *alignments, struct weir_order *order)
{
    for (size_t side = OLD_SIDE; side < COMPARED_SIDES; side++) {
        const struct weir_output *input = check_input(check, side);
        struct weir_order own;
        if (!keys_of_input(check, &alignments[side], order, &own))
            return false;
        if (!order_groups_by(&input->order, &own))
            continue;
        for (size_t i = 0; i < order->count; i++) {
            order->keys[i] = input->order.keys[i];
            order->keys[i].column =
                (size_t)weir_schema_find(alignments->to, input->schema.fields[order->keys[i].column].name);
        }
        break;
    }
    return true;
}

static bool choose_values(struct check *check, struct compare_config *config, const struct weir_schema *schema)
{
    struct picks ignored;
    bool *is_left_out = WEIR_ARENA_NEW(check->arena, bool, schema->count);
    struct weir_order values = {WEIR_ARENA_NEW(check->arena, struct weir_key, schema->count), 0};
    if (!is_left_out || !values.keys || !check_picks(check, "ignore", schema, &ignored))
        return false;
    WEIR_EACH (column, ignored.columns, ignored.count)
        is_left_out[*column] = true;
    WEIR_EACH (key, config->order.keys, config->order.count)
        is_left_out[key->column] = true;
    for (size_t column = 0; column < schema->count; column++)
        if (!is_left_out[column])
            values.keys[values.count++].column = column;
    return key_spec_create(&config->values, check->arena, schema, values.keys, values.count);
}

/* Orders and numbers an input. Its alignment carries the number along, as a last column. */
static bool stage_side(struct check *check, struct compare_config *config, const struct alignment *alignment,
                       size_t side, struct weir_input *rows)
{
    size_t count = alignment->to->count;
    struct weir_schema *numbered = WEIR_ARENA_NEW(check->arena, struct weir_schema, 1);
    int *sources = WEIR_ARENA_NEW(check->arena, int, count + 1);
    struct weir_order keys;
    *rows = check->component->inputs[side];
    if (!numbered || !sources || !schema_copy(check->arena, numbered, alignment->to) ||
        !schema_add(check->arena, numbered, "", TYPE_OF(WEIR_INT)) ||
        !keys_of_input(check, alignment, &config->order, &keys) || !stage_in_order(check, rows, &keys) ||
        !stage_ranking(check, rows, &keys, NULL))
        return false;
    memcpy(sources, alignment->sources, count * sizeof *sources);
    sources[count] = (int)alignment->from->count;
    config->alignments[side] = (struct alignment){&weir_input_source(rows)->schema, numbered, sources};
    return true;
}

static bool check_compare(struct check *check)
{
    struct compare_config *config = check_config(check, sizeof *config);
    const struct alignment *alignments = config ? check_alignments(check) : NULL;
    struct weir_input inputs[COMPARED_SIDES];
    check->component->blocking = WEIR_SEMI_BLOCKING;
    check->facts->has_unique_keys = true;
    if (!alignments || !check_keys(check, "keys", alignments->to, &config->order) ||
        !choose_order(check, alignments, &config->order) ||
        !key_spec_create(&config->keys, check->arena, alignments->to, config->order.keys, config->order.count) ||
        !choose_values(check, config, alignments->to) ||
        !stage_side(check, config, &alignments[OLD_SIDE], OLD_SIDE, &inputs[OLD_SIDE]) ||
        !stage_side(check, config, &alignments[NEW_SIDE], NEW_SIDE, &inputs[NEW_SIDE]) ||
        !check_add_stage(check, &compare_matcher, config, inputs, COMPARED_SIDES))
        return false;
    for (size_t output = 0; output < COMPARE_OUTPUTS; output++)
        check_set_output(check, output, alignments->to, &config->order);
    check_end_stages(check);
    check->component->detail = check->component->blocking == WEIR_BLOCKING ? "sorts" : "streaming";
    return true;
}

static const struct weir_property *const properties[] = {
    PROPERTY(.key = "old", .kind = WEIR_PROPERTY_INPUT, .required = true, .help = "The rows as they were"),
    PROPERTY(.key = "new", .kind = WEIR_PROPERTY_INPUT, .required = true, .help = "The rows as they are now"),
    PROPERTY(.key = "keys", .kind = WEIR_PROPERTY_KEYS, .required = true,
             .help = "The columns that identify a row, each perhaps with nocase or nopad"),
    PROPERTY(.key = "ignore", .kind = WEIR_PROPERTY_COLUMNS,
             .help = "Columns in which a difference is no change, such as the time of a load"),
    &fill_missing_property,
    NULL,
};

const struct component_def compare_component = {
    .type = {.name = "compare",
             .title = "Compare",
             .summary = "Finds the rows that were added, changed or removed between two inputs",
             .synonyms = "diff, except, minus, delta, changes, cdc, reconcile",
             .manual = "Rows are paired by `keys`, and columns by name. A pair is `changed` if any other column "
                       "differs. `removed` has the old "
                       "row, and the other outputs have the new one. The columns stand in the order of `old`.\n\n"
                       "NULL equals NULL, in keys too, and differs from empty text. Numbers compare by value. A key "
                       "that is repeated in either input is an "
                       "error. An input that is not ordered by the keys is sorted first.\n\n"
                       "```yaml\n"
                       "changes: {type: compare, old: yesterday, new: today, keys: [CustomerId]}\n"
                       "inserts: {type: csv_destination, input: changes.added, path: added.csv}\n"
                       "```\n",
             .order_rule = "Every output is ordered by the keys.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_BLOCKING,
             .properties = properties,
             .outputs = OUTPUTS({.name = "added"}, {.name = "changed"}, {.name = "removed"}, {.name = "unchanged"})},
    .traits = {.inputs = INPUTS_JOINED, .adopts_input_order = true, .sorts_input = true},
    .check = check_compare,
    .to_sql = compare_to_sql,
};
