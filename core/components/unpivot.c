#include "components/common/expander.h"
#include "data/columns/gather.h"

struct unpivot_config {
    struct picks turned;
    struct picks carried;
    struct weir_type value_type;
    bool keep_nulls;
};

enum { KEY_COLUMN, VALUE_COLUMN, ADDED_COLUMNS };

static bool check_value_type(struct check *check, struct unpivot_config *config, const struct weir_schema *schema)
{
    if (!config->turned.count)
        return check_problem(check, "columns", "columns is empty; name the columns that are to become rows");
    const struct weir_field *first = &schema->fields[config->turned.columns[0]];
    config->value_type = first->type;
    for (size_t pick = 1; pick < config->turned.count; pick++) {
        const struct weir_field *field = &schema->fields[config->turned.columns[pick]];
        struct weir_type so_far = config->value_type;
        if (!type_common(so_far, field->type, &config->value_type))
            return check_problem(check, "columns",
                                 "%s is %s and %s is %s, and no one column holds both exactly; "
                                 "convert one with a data_conversion",
                                 first->name, weir_type_label(so_far).text, field->name,
                                 weir_type_label(field->type).text);
    }
    return true;
}

static bool list_carried(struct check *check, struct unpivot_config *config, size_t column_count)
{
    bool *turned = WEIR_ARENA_NEW(check->arena, bool, column_count);
    config->carried.columns = WEIR_ARENA_NEW(check->arena, size_t, column_count);
    if (!turned || !config->carried.columns)
        return false;
    for (size_t pick = 0; pick < config->turned.count; pick++)
        turned[config->turned.columns[pick]] = true;
    for (size_t column = 0; column < column_count; column++)
        if (!turned[column])
            config->carried.columns[config->carried.count++] = column;
    return true;
}

static bool check_unpivot(struct check *check)
{
    const struct weir_schema *input = &check_input(check, 0)->schema;
    struct unpivot_config *config = check_config(check, sizeof *config);
    struct weir_schema schema;
    struct weir_order order;
    if (!config || !check_picks(check, "columns", input, &config->turned) || !check_value_type(check, config, input) ||
        !list_carried(check, config, input->count) ||
        !check_carried_columns(check, &config->carried, &schema, &order) ||
        !check_new_column(check, "key_column", &schema, TYPE_OF(WEIR_TEXT)) ||
        !check_new_column(check, "value_column", &schema, config->value_type))
        return false;
    WEIR_EACH (column, config->turned.columns, config->turned.count)
        if (!check_link(check, setting_text(&check->settings, "value_column"), 0, *column, false))
            return false;
    config->keep_nulls = setting_bool(&check->settings, "keep_nulls");
    check_set_output(check, 0, &schema, &order);
    return true;
}

/* One column of all the turned ones, end to end. */
static struct batch *stack_values(struct flow_operator *op, const struct batch *input)
{
    const struct unpivot_config *config = op->config;
    struct row_range *ranges = weir_alloc(op->buffers, config->turned.count * sizeof *ranges);
    size_t count = 0;
    bool widened = ranges != NULL;
    for (; widened && count < config->turned.count; count++) {
        size_t column = config->turned.columns[count];
        struct batch *values = batch_create(op->buffers, 1, input->rows);
        ranges[count] = (struct row_range){values, 0, input->rows};
        widened = values && column_widen(&values->columns[0], op->buffers, &input->columns[column],
                                         operator_input_schema(op, 0)->fields[column].type, config->value_type);
    }
    struct batch *stacked = widened ? batch_concatenate(op->buffers, ranges, count) : NULL;
    while (count--)
        batch_free((struct batch *)ranges[count].batch);
    weir_free(ranges);
    return stacked;
}

static bool gather_labels(struct column *out, struct flow_operator *op, const uint32_t *picks, uint32_t count)
{
    const struct picks *turned = &((const struct unpivot_config *)op->config)->turned;
    struct column labels;
    bool made = column_create(&labels, op->buffers, STORE_BYTES, (uint32_t)turned->count, 0);
    for (uint32_t pick = 0; made && pick < turned->count; pick++)
        made = column_set(&labels, pick, &(struct value){.span = {turned->names[pick], strlen(turned->names[pick])}});
    made = made && column_gather(out, op->buffers, &labels, picks, count);
    column_release(&labels);
    return made;
}

static bool turn_columns(struct flow_operator *op, const struct batch *input, uint32_t **rows, struct batch **added)
{
    const struct unpivot_config *config = op->config;
    struct batch *stacked = stack_values(op, input);
    uint32_t *lists = *rows = stacked ? weir_alloc(op->buffers, 3 * sizeof *lists * stacked->rows) : NULL;
    if (!lists) {
        batch_free(stacked);
        return false;
    }
    uint32_t *picks = lists + stacked->rows, *values = picks + stacked->rows, count = 0;
    const uint8_t *dropped = config->keep_nulls ? NULL : stacked->columns[0].nulls;
    for (uint32_t row = 0, row_count = input->rows; row < row_count; row++) {
        for (uint32_t pick = 0; pick < config->turned.count; pick++) {
            lists[count] = row;
            picks[count] = pick;
            values[count] = pick * row_count + row;
            count += !dropped || !dropped[pick * row_count + row];
        }
    }
    struct batch *out = *added = batch_create(op->buffers, ADDED_COLUMNS, count);
    bool turned = out && gather_labels(&out->columns[KEY_COLUMN], op, picks, count) &&
                  column_gather(&out->columns[VALUE_COLUMN], op->buffers, &stacked->columns[0], values, count);
    batch_free(stacked);
    return turned;
}

static bool unpivot_rows(struct flow_operator *op, struct work *work)
{
    const struct unpivot_config *config = op->config;
    return expander_process(op, work, &config->carried, config->carried.count, turn_columns);
}

static const struct weir_property *const properties[] = {
    &input_property,
    PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_PICKS, .required = true,
             .help = "The columns that each become a row; {label: column} gives another label than the name"),
    PROPERTY(.key = "key_column", .kind = WEIR_PROPERTY_TEXT, .default_value = "Key",
             .help = "The new column that says which column a row came from"),
    PROPERTY(.key = "value_column", .kind = WEIR_PROPERTY_TEXT, .default_value = "Value",
             .help = "The new column that holds the value"),
    PROPERTY(.key = "keep_nulls", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
             .help = "Makes a row for a NULL value too"),
    NULL,
};

const struct component_def unpivot_component = {
    .type = {.name = "unpivot",
             .title = "Unpivot",
             .summary = "Turns columns into rows",
             .synonyms = "melt, stack, gather, long",
             .manual = "Each row gives one row for each of `columns` that is not NULL. The other columns are repeated, "
                       "and followed by the key and the value. The value has the narrowest type that holds all of "
                       "the columns exactly.\n\n"
                       "```yaml\n"
                       "by_quarter:\n"
                       "  type: unpivot\n"
                       "  input: budget\n"
                       "  columns: [Q1, Q2, Q3, Q4]\n"
                       "  key_column: Quarter\n"
                       "  value_column: Amount\n"
                       "```\n",
             .order_rule = "Keeps the input's order, up to the first key that is turned into rows.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_STREAMING,
             .properties = properties,
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .check = check_unpivot,
    .state_size = sizeof(struct expander),
    .work_size = sizeof(struct expander_work),
    .wants_watermarks = true,
    .dispatch = expander_dispatch,
    .process = unpivot_rows,
    .deliver = expander_deliver,
    .release = expander_release,
    .close = expander_close,
};
