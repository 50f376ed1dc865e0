#include "components/pivot/pivot.h"

#include "data/values/parse.h"
#include "data/values/timestamptz.h"

#include <stdlib.h>

/* A set's rows come together if the order starts with its keys, in any sequence and direction. */
static bool check_sets_come_together(struct check *check, const struct weir_order *set_keys)
{
    const struct weir_order *order = &check_input(check, 0)->order;
    const struct weir_key **sorted_by =
        order_keys_by_column(check->arena, &(struct weir_order){order->keys, MIN(order->count, set_keys->count)},
                             check_input(check, 0)->schema.count);
    if (!sorted_by)
        return false;
    WEIR_EACH (key, set_keys->keys, set_keys->count) {
        const struct weir_key *found = sorted_by[key->column];
        if (!found || found->nocase != key->nocase || found->nopad != key->nopad)
            return check_lacks_order(check, 0, set_keys);
    }
    return true;
}

static bool add_column(struct check *check, struct pivot *pivot, struct weir_schema *output, const char *key,
                       const char *name, size_t source)
{
    if (!WEIR_ARENA_EXTEND(check->arena, pivot->columns, output->count))
        return false;
    pivot->columns[output->count] = (struct pivot_column){.source = source};
    return check_add_column(check, key, output, name, check_input(check, 0)->schema.fields[source].type);
}

static bool check_set_columns(struct check *check, struct pivot *pivot, struct weir_schema *output,
                              struct weir_order *order)
{
    const struct weir_output *input = check_input(check, 0);
    struct weir_order keys;
    struct picks carried;
    size_t *new_index = WEIR_ARENA_NEW(check->arena, size_t, input->schema.count);
    if (!new_index || !check_keys(check, "set_keys", &input->schema, &keys) ||
        !check_sets_come_together(check, &keys) || !check_picks(check, "carry", &input->schema, &carried) ||
        !key_spec_create(&pivot->set_keys, check->arena, &input->schema, keys.keys, keys.count))
        return false;
    for (size_t key = 0; key < keys.count; key++) {
        size_t column = keys.keys[key].column;
        new_index[column] = key;
        if (!add_column(check, pivot, output, "set_keys", input->schema.fields[column].name, column))
            return false;
    }
    for (size_t pick = 0; pick < carried.count; pick++)
        if (!add_column(check, pivot, output, "carry", carried.names[pick], carried.columns[pick]))
            return false;
    return order_carry(check->arena, &(struct weir_order){input->order.keys, keys.count}, new_index, order);
}

struct declared_value {
    struct value value;
    size_t column;
};

static int compare_values(const void *one, const void *other, void *storage_address)
{
    enum storage storage = *(const enum storage *)storage_address;
    const struct value *left = one, *right = other;
    if (storage == STORE_DOUBLE)
        return (left->real > right->real) - (left->real < right->real);
    if (storage != STORE_BYTES)
        return (left->integer > right->integer) - (left->integer < right->integer);
    return spans_compare(left->span, right->span);
}

/* Each different value has a slot, in their order. */
static void assign_slots(struct pivot *pivot, struct declared_value *declared, size_t count)
{
    enum storage storage = storage_of(pivot->pivot_key.parts[0].type);
    qsort_r(declared, count, sizeof *declared, compare_values, &storage);
    for (size_t i = 0; i < count; i++) {
        if (!i || compare_values(&declared[i - 1], &declared[i], &storage) != 0)
            pivot->values[pivot->slot_count++ - 1] = declared[i].value;
        pivot->columns[declared[i].column].slot = pivot->slot_count - 1;
    }
}

static bool check_pivoted_columns(struct check *check, struct pivot *pivot, struct weir_schema *output)
{
    size_t count, source;
    const struct weir_node *entries = setting_items(&check->settings, "columns", &count);
    pivot->values = WEIR_ARENA_NEW(check->arena, struct value, count);
    pivot->slot_count = 1;
    struct declared_value *declared = WEIR_ARENA_NEW(check->arena, struct declared_value, count);
    if (!pivot->values || !declared ||
        !check_column(check, "value", &check_input(check, 0)->schema, setting_text(&check->settings, "value"), &source))
        return false;
    WEIR_EACH (entry, entries, count) {
        struct weir_error error = {0};
        struct value value;
        if (!value_parse(pivot->pivot_key.parts[0].type, span_of(entry->text), &(struct text_style){0}, &value, &error))
            return check_problem_at(check, "columns", entry, "%s: %s", entry->key, weir_error_text(&error));
        if (value.is_null)
            return check_problem_at(check, "columns", entry, "%s needs the pivot key's value for it", entry->key);
        if (pivot->pivot_key.parts[0].type.kind == WEIR_TIMESTAMPTZ) /* as its keys are */
            value.integer = timestamptz_of(timestamptz_instant(value.integer), 0);
        if (!add_column(check, pivot, output, "columns", entry->key, source))
            return false;
        declared[entry - entries] = (struct declared_value){value, output->count - 1};
    }
    assign_slots(pivot, declared, count);
    return true;
}

static bool check_other_values(struct check *check, struct pivot *pivot, struct weir_schema *output)
{
    const struct weir_schema *input = &check_input(check, 0)->schema;
    size_t count, column;
    const struct weir_node *entries = setting_items(&check->settings, "other_values", &count);
    WEIR_EACH (entry, entries, count) {
        if (!check_column(check, "other_values", output, entry->key, &column))
            return false;
        if (!pivot->columns[column].slot)
            return check_problem_at(check, "other_values", entry, "%s is not one of columns", entry->key);
        if (!check_column(check, "other_values", input, entry->text, &pivot->columns[column].source))
            return false;
        output->fields[column].type = input->fields[pivot->columns[column].source].type;
    }
    return true;
}

bool check_pivot(struct check *check)
{
    check->facts->has_unique_keys = true;
    const struct weir_schema *input = &check_input(check, 0)->schema;
    struct pivot *pivot = check_config(check, sizeof *pivot);
    struct weir_schema output = {0};
    struct weir_order order;
    struct weir_key pivot_key = {0};
    if (!pivot ||
        !check_column(check, "pivot_key", input, setting_text(&check->settings, "pivot_key"), &pivot_key.column) ||
        !key_spec_create(&pivot->pivot_key, check->arena, input, &pivot_key, 1) ||
        !check_set_columns(check, pivot, &output, &order) || !check_pivoted_columns(check, pivot, &output) ||
        !check_other_values(check, pivot, &output))
        return false;
    pivot->skips_unmatched = setting_bool(&check->settings, "skip_unmatched");
    check->component->detail = input->fields[pivot_key.column].name;
    for (size_t i = 0; i < output.count; i++)
        if (!check_link(check, output.fields[i].name, 0, pivot->columns[i].source, !pivot->columns[i].slot))
            return false;
    check_set_output(check, 0, &output, &order);
    return check_set_error_output(check, input) &&
           (!setting_node(&check->settings, "carry") || check_rests_on_row_order(check, 0, "carry"));
}
