#include "components/common/fuzzy/fuzzy_columns.h"

const struct weir_property threshold_property = {
    .key = "threshold",
    .kind = WEIR_PROPERTY_NUMBER,
    .max = 1,
    .default_value = "0.8",
    .help = "The least similarity that counts; 0.8 is one edit in five characters"};

const struct weir_property similarity_column_property = {.key = "similarity_column",
                                                         .kind = WEIR_PROPERTY_TEXT,
                                                         .default_value = "Similarity",
                                                         .advanced = true,
                                                         .help = "The new column for the similarity, from 0 to 1"};

const struct weir_property key_similarities_property = {
    .key = "key_similarities",
    .kind = WEIR_PROPERTY_PICKS,
    .advanced = true,
    .help = "New columns for the similarity of one key alone, as {new name: key}"};

const struct weir_property any_word_order_property = {
    .key = "any_word_order",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .help = "Sorts the words of each text first, so that Smith, John equals John Smith"};

static bool check_side(struct check *check, struct fuzzy_columns *side, const struct weir_schema *schema)
{
    side->schema = schema;
    side->sorts_words = setting_bool(&check->settings, any_word_order_property.key);
    WEIR_EACH (part, side->texts.parts, side->texts.count)
        if (part->type.kind != WEIR_TEXT)
            return check_problem(check, "keys", "%s is %s, and only text can be similar; put it under exact",
                                 schema->fields[part->key.column].name, weir_type_label(part->type).text);
    return side->texts.count || check_problem(check, "keys", "keys is empty; name the text to compare");
}

static bool check_measured(struct check *check, struct fuzzy_config *config, struct weir_schema *schema)
{
    struct fuzzy_plan *plan = &config->plan;
    const char *key = key_similarities_property.key;
    if (!check_picks(check, key, plan->own.schema, &config->measured))
        return false;
    size_t *stored = WEIR_ARENA_NEW(check->arena, size_t, plan->stored.count + config->measured.count);
    for (size_t i = 0; stored && i < plan->stored.count; i++)
        stored[i] = plan->stored.columns[i];
    plan->stored.columns = stored;
    for (size_t i = 0; stored && i < config->measured.count; i++) {
        size_t column = config->measured.columns[i], place = 0;
        while (place < plan->own.texts.count && plan->own.texts.parts[place].key.column != column)
            place++;
        if (place == plan->own.texts.count)
            return check_problem(check, key, "%s is not one of the keys", plan->own.schema->fields[column].name);
        stored[plan->stored.count++] = plan->indexed.texts.parts[place].key.column;
        if (!check_add_column(check, key, schema, config->measured.names[i], TYPE_OF(WEIR_FLOAT)) ||
            !check_link(check, config->measured.names[i], 0, column, false))
            return false;
    }
    return stored;
}

bool check_fuzzy(struct check *check, struct fuzzy_config *config, struct weir_schema *schema)
{
    struct fuzzy_plan *plan = &config->plan;
    const struct weir_schema *indexed = &check_input(check, plan->input)->schema;
    struct weir_schema stored = {0};
    plan->threshold = setting_number(&check->settings, threshold_property.key);
    check->component->detail = weir_format(check->arena, "from %g", plan->threshold);
    config->added_count = plan->stored.count;
    if (!check_side(check, &plan->own, &check_input(check, 0)->schema) || !check_side(check, &plan->indexed, indexed) ||
        !schema_copy(check->arena, schema, plan->own.schema))
        return false;
    for (size_t i = 0; i < config->added_count; i++)
        if (!check_add_column(check, "columns", schema, plan->stored.names[i],
                              indexed->fields[plan->stored.columns[i]].type) ||
            !check_link(check, plan->stored.names[i], plan->input, plan->stored.columns[i], plan->input != 0))
            return false;
    if (!check_new_column(check, similarity_column_property.key, schema, TYPE_OF(WEIR_FLOAT)) ||
        !check_measured(check, config, schema) ||
        !(stored.fields = WEIR_ARENA_NEW(check->arena, struct weir_field, plan->stored.count)))
        return false;
    for (; stored.count < plan->stored.count; stored.count++)
        stored.fields[stored.count] = indexed->fields[plan->stored.columns[stored.count]];
    return row_shape_create(&plan->shape, check->arena, &stored) &&
           (config->null_row = row_of_nulls(check->arena, &plan->shape, CELL_NULL));
}

/* Each is part of a text that has passed the limit on length. Two empty ones are alike. */
static bool measure_key(struct column *out, struct flow_operator *op, const struct fuzzy_config *config,
                        const struct batch *const sides[2], size_t measured)
{
    struct fuzzy_texts texts[2] = {0};
    struct fuzzy_pattern *pattern = pattern_create(op->buffers);
    bool ok = pattern && column_create(out, op->buffers, STORE_DOUBLE, sides[0]->rows, 0);
    for (size_t i = 0; ok && i < 2; i++) {
        struct key_part part = {.key.column = i ? config->added_count + measured : config->measured.columns[measured]};
        struct fuzzy_columns one = {.texts = {&part, 1}, .sorts_words = config->plan.own.sorts_words};
        ok = fuzzy_texts_create(&texts[i], op->buffers, &one, sides[i], 0, &(struct weir_error){0});
    }
    for (uint32_t row = 0; ok && row < out->rows; row++) {
        const struct fuzzy_text *own = &texts[0].items[row], *other = &texts[1].items[row];
        out->reals[row] = own->length
                              ? similarity_of(edit_distance(pattern, own, other->text), own->length, other->length)
                              : !other->length;
    }
    fuzzy_texts_free(&texts[0]);
    fuzzy_texts_free(&texts[1]);
    weir_free(pattern);
    return ok;
}

struct batch *join_matches(struct flow_operator *op, const struct fuzzy_config *config, struct batch *rows,
                           const struct similar_row *matches, size_t spare)
{
    const char **packed = rows ? weir_alloc(op->buffers, rows->rows * sizeof *packed) : NULL;
    if (!packed)
        return batch_abandon(rows);
    for (uint32_t row = 0; row < rows->rows; row++)
        packed[row] = matches[row].stored ? matches[row].stored : config->null_row;
    size_t width = rows->column_count, first = width + config->added_count, end = first + 1 + config->measured.count;
    struct batch *stored = batch_unpack_rows(op->buffers, &config->plan.shape, NULL, packed, rows->rows);
    struct batch *joined = batch_create(op->buffers, end + spare, rows->rows);
    bool ok = stored && joined && column_create(&joined->columns[first], op->buffers, STORE_DOUBLE, rows->rows, 0);
    for (size_t i = 0; ok && i < first; i++)
        joined->columns[i] = column_share(i < width ? &rows->columns[i] : &stored->columns[i - width]);
    for (size_t i = 0; ok && i < config->measured.count; i++)
        ok = measure_key(&joined->columns[first + 1 + i], op, config, (const struct batch *[]){rows, stored}, i);
    for (uint32_t row = 0; ok && row < rows->rows; row++) {
        joined->columns[first].reals[row] = matches[row].similarity;
        for (size_t i = first; !matches[row].stored && i < end; i++)
            column_set(&joined->columns[i], row, &(struct value){.is_null = true});
    }
    batch_free(stored);
    batch_free(rows);
    weir_free(packed);
    return ok ? joined : batch_abandon(joined);
}
