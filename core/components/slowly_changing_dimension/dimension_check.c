#include "components/slowly_changing_dimension/dimension.h"

static const char *const attribute_keys[] = {[ROUTE_CHANGING] = "changing",
                                             [ROUTE_HISTORICAL] = "historical",
                                             [ROUTE_FIXED] = "fixed",
                                             [VALID_FROM] = "valid_from"};

/* Has one of the dimension's columns read, for `key`, and gives its place among those that are. */
static bool read_column(struct check *check, const char *key, size_t *column, struct weir_schema *read)
{
    const struct weir_field *field = &check->component->other_side.fields[*column];
    if (weir_schema_find(read, field->name) >= 0)
        return check_problem(check, key,
                             "%s has a part already; a column is a key, changing, historical or fixed, "
                             "and only one of those",
                             field->name);
    *column = read->count;
    return schema_add(check->arena, read, field->name, field->type);
}

static bool check_attributes(struct check *check, const char *key, const struct database_column *columns,
                             struct attributes *attributes, struct weir_schema *read)
{
    const struct weir_schema *input = &check_input(check, 0)->schema;
    struct picks picks;
    if (!check_picks(check, key, input, &picks))
        return false;
    attributes->input = (struct key_spec){WEIR_ARENA_NEW(check->arena, struct key_part, picks.count), picks.count};
    attributes->stored = (struct key_spec){WEIR_ARENA_NEW(check->arena, struct key_part, picks.count), picks.count};
    if (!attributes->input.parts || !attributes->stored.parts)
        return false;
    for (size_t i = 0; i < picks.count; i++) {
        struct key_part *own = &attributes->input.parts[i], *stored = &attributes->stored.parts[i];
        if (!check_column(check, key, &check->component->other_side, picks.names[i], &stored->key.column))
            return false;
        *own = (struct key_part){.key.column = picks.columns[i], .type = input->fields[picks.columns[i]].type};
        compare_as_stored(columns, own, stored);
        if (!read_column(check, key, &stored->key.column, read))
            return false;
        stored->type = read->fields[stored->key.column].type;
        if (!key_parts_pair(own, stored))
            return check_problem(check, key,
                                 "%s is %s in the input and %s in the dimension; declare or convert one "
                                 "of them",
                                 picks.names[i], weir_type_label(own->type).text, weir_type_label(stored->type).text);
    }
    return true;
}

static bool check_inferred(struct check *check, struct dimension_config *config, struct weir_schema *read)
{
    const char *name = setting_text(&check->settings, "inferred");
    config->inferred = SIZE_MAX;
    if (!name)
        return true;
    if (!check_column(check, "inferred", &check->component->other_side, name, &config->inferred) ||
        !read_column(check, "inferred", &config->inferred, read))
        return false;
    enum weir_kind kind = read->fields[config->inferred].type.kind;
    return kind == WEIR_BOOL || kind == WEIR_INT ||
           check_problem(check, "inferred", "%s must be a bool or an int; declare it under reference_columns", name);
}

static bool check_columns(struct check *check, struct dimension_config *config)
{
    struct index_recipe *recipe = &config->reference.recipe;
    const struct database_column *columns = config->reference.database.columns;
    struct weir_schema read = {0};
    if (!check_key_pairs(check, "keys", &check_input(check, 0)->schema, &check->component->other_side, &config->keys,
                         &recipe->keys))
        return false;
    for (size_t i = 0; i < recipe->keys.count; i++) {
        compare_as_stored(columns, &config->keys.parts[i], &recipe->keys.parts[i]);
        if (!read_column(check, "keys", &recipe->keys.parts[i].key.column, &read))
            return false;
    }
    for (size_t set = ROUTE_CHANGING; set < ATTRIBUTE_SETS; set++)
        if (!check_attributes(check, attribute_keys[set], columns, &config->attributes[set], &read))
            return false;
    if (!check_inferred(check, config, &read))
        return false;
    config->reference.database.schema = read;
    recipe->stored = WEIR_ARENA_NEW(check->arena, size_t, read.count);
    for (size_t i = 0; recipe->stored && i < read.count; i++)
        recipe->stored[i] = i;
    if (recipe->stored && row_shape_create(&recipe->shape, check->arena, &read))
        config->null_row = row_of_nulls(check->arena, &recipe->shape, CELL_NULL);
    return config->null_row != NULL;
}

static void set_outputs(struct check *check, const struct weir_schema *schema, const struct weir_order *order)
{
    for (size_t output = 0; output < ROUTE_ERROR; output++)
        if (check->component->outputs[output].active)
            check_set_output(check, output, schema, order);
}

static bool check_versions(struct check *check, const struct dimension_config *config)
{
    const struct weir_output *input = check_input(check, 0);
    const struct key_spec *since = &config->attributes[VALID_FROM].input;
    if (since->count != 1)
        return check_problem(check, "valid_from", "valid_from takes one column, such as {ValidFrom: Changed}");
    struct weir_order order = {WEIR_ARENA_NEW(check->arena, struct weir_key, config->keys.count + 1), 0};
    struct weir_schema schema;
    if (!order.keys || !schema_copy(check->arena, &schema, &input->schema))
        return false;
    WEIR_EACH (part, config->keys.parts, config->keys.count)
        order.keys[order.count++] = part->key;
    order.keys[order.count++] = since->parts->key;
    if (!order_starts_with(&input->order, &order))
        return check_lacks_order(check, 0, &order);
    if (!check_new_column(check, "valid_to", &schema, since->parts->type))
        return false;
    set_outputs(check, &schema, &order);
    return true;
}

bool dimension_describe(struct check *check)
{
    struct database_read read;
    return check_database_read(check, "reference_columns", &read);
}

bool dimension_check(struct check *check)
{
    const struct weir_output *input = check_input(check, 0);
    struct dimension_config *config = check_config(check, sizeof *config);
    if (!config || !check_set_error_output(check, &input->schema))
        return false;
    config->has_versions = setting_node(&check->settings, "valid_from");
    if (!config->has_versions)
        set_outputs(check, &input->schema, &input->order);
    config->reference =
        (struct reference_plan){.source = REFERENCE_DATABASE, .mode = CACHE_FULL, .recipe.kept = KEEP_CONFLICT};
    config->fixed_change_fails = !check->component->outputs[ROUTE_FIXED].active;
    if (!check_database_read(check, "reference_columns", &config->reference.database))
        return false;
    config->reference.database.where = setting_text(&check->settings, "current_where");
    return check_columns(check, config) && (!config->has_versions || check_versions(check, config));
}
