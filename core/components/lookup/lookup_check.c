#include "components/common/reference/cache.h"
#include "components/common/reference/cache_check.h"
#include "components/lookup/lookup.h"

/* The reference as the file sees it, before it is cut down to the columns that are needed. */
struct other_side {
    struct weir_schema schema;
    struct picks picks;
    struct weir_order order;
    struct weir_order cache_keys;
};

static bool refuse_without_database(struct check *check, const char *what)
{
    static const char *const keys[] = {"table", "query", "reference_columns"};
    for (size_t i = 0; i < WEIR_COUNT(keys); i++) {
        if (setting_node(&check->settings, keys[i]))
            return check_problem(check, keys[i], "%s is for a database, and this Lookup reads %s; remove it", keys[i],
                                 what);
    }
    if (setting_node(&check->settings, "reference_order"))
        return check_problem(check, "reference_order",
                             "reference_order is for a database, and this Lookup reads %s; remove it, and sort the "
                             "rows on their way there",
                             what);
    return true;
}

bool check_unset(struct check *check, const char *const *keys, const char *needed)
{
    for (; *keys; keys++)
        if (setting_node(&check->settings, *keys))
            return check_problem(check, *keys, "%s goes with %s; set that, or remove this", *keys, needed);
    return true;
}

static bool check_source(struct check *check, struct reference_plan *plan, struct other_side *other)
{
    const char *connection = setting_text(&check->settings, "connection");
    bool has_input = setting_node(&check->settings, "reference");
    if (has_input && connection)
        return check_problem(check, "connection", "a Lookup takes a reference or a connection, not both; remove one");
    if (!has_input && !connection)
        return check_problem(check, "reference",
                             "there is nothing to look up in; set reference to a component, or connection to a "
                             "database or a cache");
    plan->input = check->component->input_count - 1;
    if (has_input) {
        plan->source = REFERENCE_INPUT;
        other->schema = check_input(check, plan->input)->schema;
        return refuse_without_database(check, "another component");
    }
    if (sessions_def(check->sessions, connection) == &cache_connection) {
        struct cache_layout layout;
        if (!refuse_without_database(check, "a cache") || !check_cache_layout(check, &layout))
            return false;
        plan->source = REFERENCE_CACHE;
        plan->cache = connection;
        other->schema = layout.schema;
        other->cache_keys = layout.keys;
        return true;
    }
    plan->source = REFERENCE_DATABASE;
    if (!check_database_read(check, "reference_columns", &plan->database))
        return false;
    check_untyped_keys(check, &check_input(check, 0)->schema, &plan->database);
    other->schema = plan->database.schema;
    return check_keys(check, "reference_order", &other->schema, &other->order);
}

bool lookup_describe_reference(struct check *check)
{
    const char *connection = setting_text(&check->settings, "connection");
    struct cache_layout layout;
    struct database_read read;
    if (connection && sessions_def(check->sessions, connection) != &cache_connection)
        return check_database_read(check, "reference_columns", &read);
    if (!connection || !check_cache_layout(check, &layout))
        return false;
    check->component->other_side = layout.schema;
    return true;
}

static size_t find_key(const struct key_spec *keys, size_t from, size_t column)
{
    while (from < keys->count && keys->parts[from].key.column != column)
        from++;
    return from;
}

static void swap_parts(struct key_spec *keys, size_t one, size_t other)
{
    struct key_part part = keys->parts[one];
    keys->parts[one] = keys->parts[other];
    keys->parts[other] = part;
}

/* Puts the keys in the cache's order and gives them its nocase and nopad, so that Lookups share an index. */
static bool follow_cache_keys(struct check *check, struct lookup_config *config, const struct other_side *other)
{
    struct key_spec *own = &config->keys, *theirs = &config->reference.recipe.keys;
    bool follows = theirs->count == other->cache_keys.count;
    for (size_t i = 0; follows && i < theirs->count; i++) {
        struct weir_key wanted = other->cache_keys.keys[i];
        size_t found = find_key(theirs, i, wanted.column);
        if (!(follows = found < theirs->count))
            break;
        swap_parts(own, i, found);
        swap_parts(theirs, i, found);
        own->parts[i].key.nocase = theirs->parts[i].key.nocase |= wanted.nocase;
        own->parts[i].key.nopad = theirs->parts[i].key.nopad |= wanted.nopad;
    }
    if (follows || config->as_of)
        return true;
    struct weir_text keys = {.memory = check->arena->memory};
    weir_order_describe(&keys, &other->cache_keys, &other->schema);
    check_problem(check, "keys", "the keys of the cache %s are %s; pair a column with each of those, and with no other",
                  config->reference.cache, weir_text_string(&keys));
    weir_text_free(&keys);
    return false;
}

static bool check_added_columns(struct check *check, const struct lookup_config *config, struct other_side *other)
{
    struct picks *picks = &other->picks;
    if (setting_node(&check->settings, "columns"))
        return check_picks(check, "columns", &other->schema, picks);
    if (!check_all_but_keys(check, &other->schema, &config->reference.recipe.keys, picks))
        return false;
    const struct as_of *as_of = config->as_of;
    size_t count = 0;
    for (size_t i = 0; i < picks->count; i++) {
        size_t column = picks->columns[count] = picks->columns[i];
        picks->names[count] = picks->names[i];
        count += !as_of || (column != as_of->since.column && !(as_of->has_until && column == as_of->until.column));
    }
    picks->count = count;
    return true;
}

/* A server gives a table's rows in any order it likes, so there they go by the columns that are added. */
static bool state_row_order(struct check *check, const struct lookup_config *config, struct other_side *other)
{
    const struct reference_plan *plan = &config->reference;
    if (config->duplicates == DUPLICATES_ERROR)
        return true;
    if (plan->input)
        return config->duplicates == DUPLICATES_ALL ||
               check_rests_on_row_order(check, plan->input, "duplicates: first");
    if (plan->source != REFERENCE_DATABASE)
        return true;
    bool is_vague = plan->database.table && sessions_def(check->sessions, plan->database.connection)->on_server;
    if (!is_vague && !other->order.count)
        return true;
    /* They also break the ties that reference_order leaves. */
    struct weir_order order = {WEIR_ARENA_NEW(check->arena, struct weir_key, other->order.count + other->picks.count),
                               0};
    if (!order.keys)
        return false;
    for (size_t i = 0; i < other->order.count; i++)
        order.keys[order.count++] = other->order.keys[i];
    for (size_t i = 0; i < other->picks.count; i++)
        order.keys[order.count++] = (struct weir_key){.column = other->picks.columns[i]};
    other->order = order;
    return true;
}

/* The column's place in the list, where it is added if it is new. `numbers` has each column's place from 1, or 0. */
static size_t place_in(size_t *list, size_t *count, size_t *numbers, size_t column)
{
    if (!numbers[column]) {
        list[*count] = column;
        numbers[column] = ++*count;
    }
    return numbers[column] - 1;
}

/* The columns that are read are the stored ones, and then those that only keys and order need. */
static bool plan_columns(struct check *check, struct lookup_config *config, struct other_side *other)
{
    struct reference_plan *plan = &config->reference;
    struct index_recipe *recipe = &plan->recipe;
    size_t width = other->schema.count, count = 0, *read = WEIR_ARENA_NEW(check->arena, size_t, width);
    struct weir_schema schema = {.fields = WEIR_ARENA_NEW(check->arena, struct weir_field, width), .count = 0};
    recipe->stored = WEIR_ARENA_NEW(check->arena, size_t, width);
    config->is_added = WEIR_ARENA_NEW(check->arena, bool, width);
    config->added = WEIR_ARENA_NEW(check->arena, size_t, other->picks.count);
    size_t *numbers = WEIR_ARENA_NEW(check->arena, size_t, width);
    if (!read || !numbers || !schema.fields || !recipe->stored || !config->is_added || !config->added)
        return false;

    while (plan->source == REFERENCE_CACHE && count < width)
        place_in(read, &count, numbers, count);
    struct as_of *as_of = config->as_of;
    if (as_of)
        as_of->since.column = place_in(read, &count, numbers, as_of->since.column);
    if (as_of && as_of->has_until)
        as_of->until.column = place_in(read, &count, numbers, as_of->until.column);
    for (size_t i = 0; i < other->picks.count; i++) {
        config->added[config->added_count++] = place_in(read, &count, numbers, other->picks.columns[i]);
        config->is_added[config->added[i]] = true;
    }
    size_t stored_count = count;
    for (size_t i = 0; i < recipe->keys.count; i++)
        recipe->keys.parts[i].key.column = place_in(read, &count, numbers, recipe->keys.parts[i].key.column);
    for (size_t i = 0; i < other->order.count; i++)
        other->order.keys[i].column = place_in(read, &count, numbers, other->order.keys[i].column);
    for (; schema.count < count; schema.count++) {
        schema.fields[schema.count] = other->schema.fields[read[schema.count]];
        recipe->stored[schema.count] = schema.count;
    }

    plan->database.schema = schema;
    plan->database.order = other->order;
    plan->input_read = read;
    plan->input_read_count = plan->source == REFERENCE_INPUT ? count : 0;
    struct weir_schema stored = {.fields = schema.fields, .count = stored_count};
    if (!row_shape_create(&recipe->shape, check->arena, &stored) ||
        !(config->null_row = row_of_nulls(check->arena, &recipe->shape, CELL_NULL)))
        return false;
    if (as_of)
        as_of_set_shape(as_of, &recipe->shape, config->null_row);
    return !plan->input || check_reads_only(check, plan->input, read, plan->input_read_count);
}

static bool set_outputs(struct check *check, const struct other_side *other)
{
    const struct weir_output *input = check_input(check, 0);
    struct weir_schema schema;
    if (!schema_copy(check->arena, &schema, &input->schema))
        return false;
    for (size_t i = 0; i < other->picks.count; i++) {
        struct weir_type type = other->schema.fields[other->picks.columns[i]].type;
        if (!check_add_column(check, "columns", &schema, other->picks.names[i], type))
            return false;
    }
    check_set_output(check, LOOKUP_MATCH, &schema, &input->order);
    check_set_output(check, LOOKUP_NO_MATCH, &input->schema, &input->order);
    return check_link_picks(check, setting_node(&check->settings, "reference") ? 1 : WEIR_OWN_TABLE, &other->picks) &&
           check_set_error_output(check, &input->schema);
}

bool lookup_check(struct check *check)
{
    static const enum rows_kept kept[] = {
        [DUPLICATES_ERROR] = KEEP_CONFLICT, [DUPLICATES_FIRST] = KEEP_FIRST, [DUPLICATES_ALL] = KEEP_ALL};
    static const char *const details[] = {
        [CACHE_FULL] = "full", [CACHE_PARTIAL] = "partial", [CACHE_NONE] = "no cache"};
    const struct settings *settings = &check->settings;
    struct lookup_config *config = check_config(check, sizeof *config);
    if (!config)
        return false;
    struct reference_plan *plan = &config->reference;
    config->no_match = setting_choice(settings, "no_match");
    config->duplicates = setting_choice(settings, "duplicates");
    plan->mode = setting_choice(settings, "cache");
    plan->max_memory = setting_size(settings, "max_memory");
    plan->recipe.kept = kept[config->duplicates];
    plan->recipe.nulls_equal = setting_bool(settings, "nulls_equal");

    struct other_side other = {0};
    bool has_source = check_source(check, plan, &other);
    check->component->other_side = other.schema;
    check->component->detail = details[plan->mode];
    *check->facts =
        (struct component_facts){.repeats_rows = config->duplicates == DUPLICATES_ALL,
                                 .database_read = plan->source == REFERENCE_DATABASE ? &plan->database : NULL,
                                 .match_keys = &config->keys};
    if (!has_source ||
        !check_key_pairs(check, "keys", &check_input(check, 0)->schema, &other.schema, &config->keys,
                         &plan->recipe.keys) ||
        !check_as_of(check, config, &other.schema))
        return false;
    if (!config->keys.count && !config->as_of)
        return check_problem(check, "keys",
                             "keys is missing: pair each input column with the reference's, such as {CustomerId: Id}");
    if (config->as_of)
        check->component->detail = weir_format(check->arena, "as of, %s", details[plan->mode]);
    for (size_t i = 0; i < config->keys.count; i++)
        compare_as_stored(plan->database.columns, &config->keys.parts[i], &plan->recipe.keys.parts[i]);
    return (plan->source != REFERENCE_CACHE || follow_cache_keys(check, config, &other)) &&
           check_added_columns(check, config, &other) && state_row_order(check, config, &other) &&
           check_members(check, config) && plan_columns(check, config, &other) &&
           (!config->members || check_member_rows(check, config)) && set_outputs(check, &other);
}
