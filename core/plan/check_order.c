/* Keys, and order as a checked property of each path. */
#include "plan/component.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool weir_key_take_option(char *text, bool directed, struct weir_key *key)
{
    char *space = strrchr(text, ' ');
    if (!space)
        return false;
    if (strcasecmp(space + 1, "nocase") == 0)
        key->nocase = true;
    else if (strcasecmp(space + 1, "nopad") == 0)
        key->nopad = true;
    else if (directed && strcasecmp(space + 1, "desc") == 0)
        key->descending = true;
    else if (space[1] && (!directed || strcasecmp(space + 1, "asc") != 0))
        return false;
    *space = '\0';
    return true;
}

/* Case and padding mean nothing to other types, and must not make two orders differ. */
static void drop_needless_options(struct weir_key *key, const struct weir_schema *schema)
{
    if (schema->fields[key->column].type.kind != WEIR_TEXT)
        key->nocase = key->nopad = false;
}

/* A column that is really named "item desc" wins over a descending item. */
static bool read_key(struct check *check, const char *property, const struct weir_schema *schema, const char *written,
                     bool directed, struct weir_key *key)
{
    char *name = weir_arena_text(check->arena, written);
    *key = (struct weir_key){0};
    while (name && weir_schema_find(schema, name) < 0 && weir_key_take_option(name, directed, key))
        continue;
    if (!name || !check_column(check, property, schema, name, &key->column))
        return false;
    drop_needless_options(key, schema);
    return true;
}

static bool make_order(struct check *check, struct weir_order *order, size_t count)
{
    *order = (struct weir_order){.keys = WEIR_ARENA_NEW(check->arena, struct weir_key, count), .count = count};
    return order->keys != NULL;
}

bool check_keys(struct check *check, const char *key, const struct weir_schema *schema, struct weir_order *order)
{
    size_t count;
    const struct weir_node *items = setting_items(&check->settings, key, &count);
    if (!make_order(check, order, count))
        return false;
    bool valid = true;
    for (size_t i = 0; i < count; i++)
        valid &= read_key(check, key, schema, items[i].text, true, &order->keys[i]);
    return valid;
}

static bool check_comparable(struct check *check, const char *key, const char *left_name, struct key_part *left,
                             const char *right_name, struct key_part *right)
{
    left->key.nocase = right->key.nocase = left->key.nocase || right->key.nocase;
    left->key.nopad = right->key.nopad = left->key.nopad || right->key.nopad;
    return key_parts_pair(left, right) ||
           check_problem(check, key,
                         "%s is %s and %s is %s, which cannot be compared exactly; give both one type, in their "
                         "sources' columns or with a Data Conversion",
                         left_name, weir_type_label(left->type).text, right_name, weir_type_label(right->type).text);
}

bool check_key_pairs(struct check *check, const char *key, const struct weir_schema *left_schema,
                     const struct weir_schema *right_schema, struct key_spec *left, struct key_spec *right)
{
    size_t count;
    const struct weir_node *pairs = setting_items(&check->settings, key, &count);
    struct weir_order lefts, rights;
    if (!make_order(check, &lefts, count) || !make_order(check, &rights, count))
        return false;
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        valid &= read_key(check, key, left_schema, pairs[i].key, false, &lefts.keys[i]);
        valid &= read_key(check, key, right_schema, pairs[i].text, false, &rights.keys[i]);
    }
    if (!valid || !key_spec_create(left, check->arena, left_schema, lefts.keys, count) ||
        !key_spec_create(right, check->arena, right_schema, rights.keys, count))
        return false;
    for (size_t i = 0; i < count; i++)
        valid &= check_comparable(check, key, left_schema->fields[lefts.keys[i].column].name, &left->parts[i],
                                  right_schema->fields[rights.keys[i].column].name, &right->parts[i]);
    return valid;
}

/* Position 0 is SSIS's way to say that a column is no key. */
static bool read_position(struct check *check, const struct weir_schema *schema, const struct weir_node *entry,
                          struct weir_key *key, int64_t *position)
{
    const char *property = sort_key_position_property.key;
    char *number = weir_arena_text(check->arena, entry->text);
    *key = (struct weir_key){0};
    if (!number || !check_column(check, property, schema, entry->key, &key->column))
        return false;
    while (weir_key_take_option(number, false, key))
        continue;
    if (!text_as_int(number, position) || *position == INT64_MIN)
        return check_problem_at(check, property, entry, "%s needs a position such as 1, -2 or \"1 nocase\"",
                                entry->key);
    key->descending = *position < 0;
    *position = llabs(*position);
    drop_needless_options(key, schema);
    return true;
}

static bool read_positions(struct check *check, const struct weir_schema *schema, struct weir_order *order)
{
    const char *property = sort_key_position_property.key;
    size_t count, given = 0, highest = 0;
    const struct weir_node *entries = setting_items(&check->settings, property, &count);
    bool *taken = WEIR_ARENA_NEW(check->arena, bool, count), regular = true;
    if (!taken || !make_order(check, order, count))
        return false;
    for (size_t i = 0; i < count && regular; i++) {
        struct weir_key key;
        int64_t position = 0;
        if (!read_position(check, schema, &entries[i], &key, &position))
            return false;
        regular = !position || (position <= (int64_t)count && !taken[position - 1]);
        if (position && regular) {
            taken[position - 1] = true;
            order->keys[position - 1] = key;
            highest = MAX(highest, (size_t)position);
            given++;
        }
    }
    order->count = given;
    return (regular && highest == given) ||
           check_problem(check, property, "the positions must run 1, 2, 3 with no gap or repeat");
}

bool check_declared_order(struct check *check, const struct weir_schema *schema, struct weir_order *order,
                          struct key_spec *spec)
{
    if (!read_positions(check, schema, order))
        return false;
    bool is_sorted = setting_bool(&check->settings, is_sorted_property.key);
    if (is_sorted && !order->count)
        return check_problem(check, sort_key_position_property.key,
                             "is_sorted needs sort_key_position to say by which columns, such as {Id: 1}");
    if (!is_sorted && order->count)
        return check_problem(check, is_sorted_property.key,
                             "sort_key_position counts only with is_sorted: true; set that, or remove the positions");
    return key_spec_create(spec, check->arena, schema, order->keys, order->count);
}

bool check_arrival_order(struct check *check, struct key_spec *spec)
{
    const struct weir_schema *schema = &check_input(check, 0)->schema;
    struct weir_order order;
    return check_keys(check, order_property.key, schema, &order) &&
           key_spec_create(spec, check->arena, schema, order.keys, order.count);
}

/* The nearest component upstream that takes ordered rows and does not give them so. */
static const struct weir_component *where_order_ends(const struct weir_input *input)
{
    while (!weir_input_source(input)->order.count && input->from->input_count) {
        if (weir_input_source(&input->from->inputs[0])->order.count)
            return input->from;
        input = &input->from->inputs[0];
    }
    return NULL;
}

bool check_lacks_order(struct check *check, size_t input, const struct weir_order *wanted)
{
    struct weir_input *lacking = &check->component->inputs[input];
    const struct weir_output *path = weir_input_source(lacking);
    const struct weir_component *ender = where_order_ends(lacking);
    struct weir_text text = {.memory = check->arena->memory};
    weir_text_format(&text, "%s is not known to be sorted", lacking->written);
    if (wanted) {
        lacking->lacks_order = *wanted;
        weir_text_add(&text, " by ");
        weir_order_describe(&text, wanted, &path->schema);
    }
    if (path->order.count) {
        weir_text_add(&text, ": its order is ");
        weir_order_describe(&text, &path->order, &path->schema);
    }
    if (ender)
        weir_text_format(&text, ": the order ends at %s", ender->name);
    weir_text_add(&text,
                  ender ? "; insert a Sort"
                        : "; insert a Sort, or set is_sorted and sort_key_position on its source if it already is");
    return check_problem(check, lacking->property, "%s", weir_text_keep(&text, check->arena));
}

bool order_carry(struct weir_arena *arena, const struct weir_order *order, const size_t *new_index,
                 struct weir_order *carried)
{
    struct weir_order kept = {.keys = WEIR_ARENA_NEW(arena, struct weir_key, order->count)};
    for (; kept.keys && kept.count < order->count && new_index[order->keys[kept.count].column] != SIZE_MAX;
         kept.count++) {
        kept.keys[kept.count] = order->keys[kept.count];
        kept.keys[kept.count].column = new_index[order->keys[kept.count].column];
    }
    *carried = kept;
    return kept.keys != NULL;
}

bool order_starts_with(const struct weir_order *order, const struct weir_order *prefix)
{
    if (prefix->count > order->count)
        return false;
    for (size_t i = 0; i < prefix->count; i++) {
        const struct weir_key *have = &order->keys[i], *want = &prefix->keys[i];
        if (have->column != want->column || have->descending != want->descending || have->nocase != want->nocase ||
            have->nopad != want->nopad)
            return false;
    }
    return true;
}

const struct weir_key **order_keys_by_column(struct weir_arena *arena, const struct weir_order *order, size_t columns)
{
    const struct weir_key **keys = WEIR_ARENA_NEW(arena, const struct weir_key *, columns);
    for (size_t i = order->count; keys && i--;)
        keys[order->keys[i].column] = &order->keys[i];
    return keys;
}
