#include "components/merge_join/join.h"

static struct weir_key key_of(const struct join_config *join, size_t input, size_t part)
{
    return join->keys[input].parts[part].key;
}

static bool is_same_key(struct weir_key left, struct weir_key right)
{
    return left.column == right.column && left.nocase == right.nocase && left.nopad == right.nopad;
}

/* Puts the key pairs in the sequence and directions of one input's order. False if that order starts otherwise. */
static bool follow_order(struct join_config *join, size_t input)
{
    const struct weir_order *order = &join->orders[input];
    size_t count = join->keys[input].count;
    for (size_t rank = 0; rank < count; rank++) {
        if (rank == order->count)
            return false;
        size_t part = rank;
        while (part < count && !is_same_key(key_of(join, input, part), order->keys[rank]))
            part++;
        if (part == count)
            return false;
        WEIR_EACH (side, join->keys, 2) {
            struct key_part found = side->parts[part];
            side->parts[part] = side->parts[rank];
            side->parts[rank] = found;
            side->parts[rank].key.descending = order->keys[rank].descending;
        }
    }
    return true;
}

static bool check_input_order(struct check *check, const struct join_config *join, size_t input)
{
    size_t count = join->keys[input].count;
    struct weir_order wanted = {WEIR_ARENA_NEW(check->arena, struct weir_key, count), count};
    if (!wanted.keys)
        return false;
    for (size_t part = 0; part < count; part++)
        wanted.keys[part] = key_of(join, input, part);
    return order_starts_with(&join->orders[input], &wanted) || check_lacks_order(check, input, &wanted);
}

static bool check_orders(struct check *check, struct join_config *join)
{
    join->orders[LEFT_INPUT] = check_input(check, LEFT_INPUT)->order;
    join->orders[RIGHT_INPUT] = check_input(check, RIGHT_INPUT)->order;
    if (!follow_order(join, LEFT_INPUT))
        follow_order(join, RIGHT_INPUT);
    bool left_is_ordered = check_input_order(check, join, LEFT_INPUT);
    return check_input_order(check, join, RIGHT_INPUT) && left_is_ordered;
}

static bool check_right_columns(struct check *check, struct join_config *join, const struct weir_schema *right)
{
    struct picks *picks = &join->right_columns;
    if (setting_node(&check->settings, "right_columns")) {
        if (!check_picks(check, "right_columns", right, picks))
            return false;
        return !picks->count || !join_filters(join) ||
               check_problem(check, "right_columns",
                             "a semi or anti join writes only the left columns; remove right_columns");
    }
    return join_filters(join) || check_all_but_keys(check, right, &join->keys[RIGHT_INPUT], picks);
}

static bool declare_right_reads(struct check *check, const struct join_config *join)
{
    const struct picks *picks = &join->right_columns;
    size_t count = picks->count + join->keys[RIGHT_INPUT].count;
    size_t *columns = WEIR_ARENA_NEW(check->arena, size_t, count);
    for (size_t index = 0; columns && index < count; index++)
        columns[index] =
            index < picks->count ? picks->columns[index] : key_of(join, RIGHT_INPUT, index - picks->count).column;
    return columns && check_reads_only(check, RIGHT_INPUT, columns, count);
}

/* Where a key column may hold the right side's value, its type must suit both. */
static bool widen_key_columns(struct check *check, const struct join_config *join, struct weir_schema *output)
{
    for (size_t index = 0; index < join->keys[LEFT_INPUT].count; index++) {
        const struct key_part *part = &join->keys[LEFT_INPUT].parts[index];
        struct weir_field *field = &output->fields[part->key.column];
        if (!type_common(part->type, part->peer, &field->type))
            return check_problem(check, "keys",
                                 "%s would hold %s values from the left and %s values from the right, and no type "
                                 "holds both exactly; convert one with a data_conversion",
                                 field->name, weir_type_label(part->type).text, weir_type_label(part->peer).text);
    }
    return true;
}

static bool check_output_columns(struct check *check, const struct join_config *join, struct weir_schema *output)
{
    const struct weir_schema *right = &check_input(check, RIGHT_INPUT)->schema;
    if (!schema_copy(check->arena, output, &check_input(check, LEFT_INPUT)->schema) ||
        (join_keeps_right(join) && !widen_key_columns(check, join, output)))
        return false;
    for (size_t pick = 0; pick < join->right_columns.count; pick++)
        if (!check_add_column(check, "right_columns", output, join->right_columns.names[pick],
                              right->fields[join->right_columns.columns[pick]].type))
            return false;
    return check_link_picks(check, RIGHT_INPUT, &join->right_columns);
}

/* Left rows keep their order. Among right rows without a match the left's further keys are all NULL, which breaks
 * that order only where such rows share a key with left ones: a NULL key in a full join. A further key that descends
 * is given up too, since no watermark could say "from the first of those on". */
static struct weir_order output_order(const struct join_config *join)
{
    struct weir_order left = join->orders[LEFT_INPUT], order = {left.keys, join->keys[LEFT_INPUT].count};
    if (!join_keeps_right(join))
        return left;
    if (join->kind == JOIN_RIGHT || join->nulls_equal)
        while (order.count < left.count && !left.keys[order.count].descending)
            order.count++;
    return order;
}

bool check_join(struct check *check)
{
    const struct weir_schema *left = &check_input(check, LEFT_INPUT)->schema;
    const struct weir_schema *right = &check_input(check, RIGHT_INPUT)->schema;
    struct join_config *join = check_config(check, sizeof *join);
    if (!join)
        return false;
    join->kind = setting_choice(&check->settings, "join");
    join->nulls_equal = setting_bool(&check->settings, "nulls_equal");
    check->component->detail = weir_property_find(check->settings.properties, "join")->choices[join->kind];
    struct weir_schema output;
    if (!check_key_pairs(check, "keys", left, right, &join->keys[LEFT_INPUT], &join->keys[RIGHT_INPUT]) ||
        !check_orders(check, join) || !check_right_columns(check, join, right) ||
        !check_output_columns(check, join, &output) || !declare_right_reads(check, join))
        return false;
    join->order = output_order(join);
    check_set_output(check, 0, &output, &join->order);
    return true;
}
