#include "components/row_generator/recipe.h"
#include "data/values/random.h"
#include "plan/component.h"

struct generator {
    uint64_t rows;
    struct recipe *recipes; /* one for each column, the id first */
    size_t row_bytes;       /* at most */
};

struct generator_work {
    uint64_t skipped;
    uint32_t rows;
};

static bool check_generator(struct check *check)
{
    check->facts->has_unique_keys = true;
    size_t count;
    const struct weir_node *entries = setting_items(&check->settings, "columns", &count);
    struct generator *generator = check_config(check, sizeof *generator);
    struct recipe *recipes = WEIR_ARENA_NEW(check->arena, struct recipe, count + 1);
    struct weir_key *by_id = WEIR_ARENA_NEW(check->arena, struct weir_key, 1);
    struct weir_schema schema = {0};
    if (!generator || !recipes || !by_id ||
        !schema_add(check->arena, &schema, setting_text(&check->settings, "id"), TYPE_OF(WEIR_INT)))
        return false;
    *generator = (struct generator){(uint64_t)setting_int(&check->settings, "rows"), recipes, sizeof(int64_t)};
    recipes[0] = (struct recipe){.kind = RECIPE_CYCLE, .type = TYPE_OF(WEIR_INT), .min = 1, .choices = INT64_MAX};

    uint64_t seed = random_at((uint64_t)setting_int(&check->settings, "seed"), 0);
    for (size_t index = 0; index < count; index++) {
        const struct weir_node *entry = &entries[index];
        struct recipe *recipe = &recipes[index + 1];
        struct weir_error error = {0};
        if (weir_schema_find(&schema, entry->key) >= 0)
            return check_problem_at(check, "columns", entry, "there is already a column %s; rename one", entry->key);
        if (!recipe_parse(recipe, check->arena, entry->text, generator->rows, &error))
            return check_problem_at(check, "columns", entry, "%s: %s", entry->key, weir_error_text(&error));
        if (!schema_add(check->arena, &schema, entry->key, recipe->type))
            return false;
        recipe->seed = random_at(seed, index);
        generator->row_bytes += sizeof(int64_t) + recipe->longest;
    }
    check->component->detail = weir_arena_format(check->arena, "%s rows", weir_short_count_label(generator->rows).text);
    check_set_output(check, 0, &schema, &(struct weir_order){by_id, 1});
    return true;
}

static enum dispatch dispatch_rows(struct flow_operator *op, struct work *work)
{
    const struct generator *generator = op->config;
    uint64_t *dispatched = op->state;
    operator_count_at_least(op, WEIR_SOURCE_TOTAL, generator->rows);
    if (*dispatched == generator->rows)
        return DISPATCH_DONE;
    uint64_t room = MIN(op->buffer_rows, MAX(1, op->buffer_bytes / generator->row_bytes));
    uint32_t rows = (uint32_t)MIN(room, generator->rows - *dispatched);
    *(struct generator_work *)work->data = (struct generator_work){*dispatched, rows};
    *dispatched += rows;
    operator_count(op, WEIR_SOURCE_DONE, rows);
    return DISPATCH_WORK;
}

static bool generate_rows(struct flow_operator *op, struct work *work)
{
    const struct generator *generator = op->config;
    const struct generator_work *item = work->data;
    struct batch *batch = batch_create(op->buffers, operator_output_schema(op, 0)->count, item->rows);
    for (size_t index = 0; batch && index < batch->column_count; index++)
        if (!recipe_fill(&generator->recipes[index], &batch->columns[index], op->buffers, item->skipped, item->rows))
            batch = batch_abandon(batch);
    return work_emit(work, 0, batch);
}

const struct component_def row_generator_component = {
    .type = {.name = "row_generator",
             .title = "Row Generator",
             .summary = "Makes up rows, to try a flow at any size without a file",
             .synonyms = "generate_series, sequence, range, test data",
             .manual = "The first column counts from 1. Each of `columns` follows a recipe, and the same `seed` "
                       "always gives the same rows.\n\n"
                       "| recipe | gives |\n"
                       "| --- | --- |\n"
                       "| `random 1 to 100` | any value of the range, each as likely as the next |\n"
                       "| `skewed 1 to 100000` | mostly low values: half of the rows fall on the first 0.4% |\n"
                       "| `cycle 1 to 7` | each value in turn, over and over |\n"
                       "| `words 2 to 6` | text of that many words |\n"
                       "| `one of red\\|green\\|blue` | one of those texts |\n"
                       "| `... but 0 every 5000` | that value, or `NULL`, in rows 5000, 10000 and so on |\n"
                       "| `... but 0 last` | that value in the last row only |\n\n"
                       "A range is of whole numbers, decimals (`0.50 to 99.99`), dates or timestamps.\n\n"
                       "```yaml\n"
                       "orders:\n"
                       "  type: row_generator\n"
                       "  rows: 5000000\n"
                       "  id: OrderId\n"
                       "  columns:\n"
                       "    CustomerId: random 1 to 20 but 0 every 5000\n"
                       "    Ordered: random 2026-01-01 to 2026-12-31\n"
                       "    Note: words 2 to 6\n"
                       "```\n",
             .order_rule = "Rows come in the order of the id column.",
             .group = WEIR_SOURCE,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 PROPERTY(.key = "rows", .kind = WEIR_PROPERTY_INT, .default_value = "1000",
                          .help = "How many rows to make"),
                 PROPERTY(.key = "id", .kind = WEIR_PROPERTY_TEXT, .default_value = "Id",
                          .help = "The name of the first column, which counts from 1"),
                 PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_TEXT_MAP,
                          .help = "More columns, each with a recipe: random 1 to 100, skewed 1 to 100, cycle 1 to 7, "
                                  "words 2 to 6 or one of a|b; then perhaps but 0 every 5000, or but 0 last"),
                 PROPERTY(.key = "seed", .kind = WEIR_PROPERTY_INT, .default_value = "1",
                          .help = "Another seed gives other random values")),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .check = check_generator,
    .state_size = sizeof(uint64_t),
    .work_size = sizeof(struct generator_work),
    .dispatch = dispatch_rows,
    .process = generate_rows,
};
