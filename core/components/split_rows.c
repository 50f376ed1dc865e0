#include "components/common/expander.h"
#include "data/values/parse.h"
#include "data/values/spans.h"
#include "io/text/text_format.h"

struct split_config {
    struct picks carried;
    size_t column;
    struct span delimiter;
    bool trims, has_index;
};

static bool check_split(struct check *check)
{
    const struct weir_schema *input = &check_input(check, 0)->schema;
    struct split_config *config = check_config(check, sizeof *config);
    size_t *carried = WEIR_ARENA_NEW(check->arena, size_t, input->count);
    const char *delimiter = setting_text(&check->settings, "delimiter");
    if (!config || !carried ||
        !check_column(check, "column", input, setting_text(&check->settings, "column"), &config->column))
        return false;
    const struct weir_field *field = &input->fields[config->column];
    if (field->type.kind != WEIR_TEXT)
        return check_problem(check, "column", "%s is %s, and only text can be split", field->name,
                             weir_type_label(field->type).text);
    if (!delimiter[0])
        return check_problem(check, "delimiter", "delimiter is empty; give the text that stands between the parts");
    bool is_line_end = strcmp(delimiter, "\\n") == 0 || strcasecmp(delimiter, "newline") == 0;
    struct span bytes = is_line_end ? span_of("\n") : delimiter_bytes(delimiter);
    /* With its slack, for find_span. */
    char *copy = weir_arena_alloc(check->arena, bytes.length + WEIR_BLOCK_SLACK, 1);
    if (!copy)
        return false;
    config->delimiter = (struct span){memcpy(copy, bytes.bytes, bytes.length), bytes.length};
    config->trims = setting_bool(&check->settings, "trim");
    config->has_index = setting_text(&check->settings, "index_column");
    config->carried.columns = carried;
    for (size_t column = 0; column < input->count; column++)
        if (column != config->column)
            carried[config->carried.count++] = column;

    struct weir_schema schema;
    struct weir_order order = check_input(check, 0)->order;
    for (size_t i = 0; i < order.count; i++)
        if (order.keys[i].column == config->column)
            order.count = i;
    if (!schema_copy(check->arena, &schema, input) ||
        (config->has_index && !check_new_column(check, "index_column", &schema, TYPE_OF(WEIR_INT))))
        return false;
    check->component->detail = field->name;
    check_set_output(check, 0, &schema, &order);
    return check_link(check, field->name, 0, config->column, false);
}

/* Takes the first part off the text. False if that was the last. */
static bool take_part(const struct split_config *config, struct span *text, struct span *part)
{
    size_t end = find_span(*text, config->delimiter);
    *part = end == SIZE_MAX ? *text : span_before(*text, end);
    if (end != SIZE_MAX)
        *text = span_after(*text, end + config->delimiter.length);
    return end != SIZE_MAX;
}

static bool split_texts(struct flow_operator *op, const struct batch *input, uint32_t **rows, struct batch **added)
{
    const struct split_config *config = op->config;
    const struct column *texts = &input->columns[config->column];
    struct span text, part;
    uint32_t count = input->rows;
    for (uint32_t row = 0; row < input->rows; row++)
        for (text = column_span(texts, row); take_part(config, &text, &part);)
            count++;
    *rows = weir_alloc(op->buffers, count * sizeof **rows);
    *added = batch_create(op->buffers, 1 + config->has_index, count);
    if (!*rows || !*added)
        return false;
    struct column *parts = (*added)->columns, *indexes = config->has_index ? parts + 1 : NULL;
    if (!column_create(parts, op->buffers, STORE_BYTES, count, column_byte_count(texts)) ||
        (indexes && !column_create(indexes, op->buffers, STORE_INT64, count, 0)))
        return false;
    uint8_t *nulls = texts->nulls ? column_nulls(parts) : NULL;
    for (uint32_t row = 0, next = 0; row < input->rows; row++) {
        text = column_span(texts, row);
        if (nulls)
            nulls[next] = texts->nulls[row];
        for (int64_t index = 1, has_more = true; has_more; index++, next++) {
            has_more = take_part(config, &text, &part);
            part = config->trims ? span_trim(part) : part;
            memcpy(parts->bytes + parts->offsets[next], part.bytes, part.length);
            parts->offsets[next + 1] = parts->offsets[next] + (uint32_t)part.length;
            (*rows)[next] = row;
            if (indexes)
                indexes->integers[next] = index;
        }
    }
    return true;
}

static bool split_rows(struct flow_operator *op, struct work *work)
{
    const struct split_config *config = op->config;
    return expander_process(op, work, &config->carried, config->column, split_texts);
}

const struct component_def split_rows_component = {
    .type = {.name = "split_rows",
             .title = "Split Rows",
             .summary = "Gives a row for each part of a delimited text",
             .synonyms = "explode, unnest, string_split",
             .manual = "The part takes the text's place, and the other columns are repeated. Nothing between two "
                       "delimiters is an empty text. NULL gives one row.\n\n"
                       "```yaml\n"
                       "tags: {type: split_rows, input: posts, column: Tags, delimiter: \";\", index_column: Nth}\n"
                       "```\n",
             .order_rule = "Keeps the input's order, up to the column that is split.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &input_property,
                 PROPERTY(.key = "column", .kind = WEIR_PROPERTY_COLUMN, .required = true, .help = "The text to split"),
                 PROPERTY(.key = "delimiter", .kind = WEIR_PROPERTY_TEXT, .default_value = ",",
                          .help = "What stands between two parts: comma, semicolon, tab, bar, space, newline, or the "
                                  "text itself"),
                 PROPERTY(.key = "trim", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
                          .help = "Drops the spaces around each part"),
                 PROPERTY(.key = "index_column", .kind = WEIR_PROPERTY_TEXT,
                          .help = "A new column that numbers each row's parts from 1")),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .check = check_split,
    .state_size = sizeof(struct expander),
    .work_size = sizeof(struct expander_work),
    .wants_watermarks = true,
    .dispatch = expander_dispatch,
    .process = split_rows,
    .deliver = expander_deliver,
    .release = expander_release,
    .close = expander_close,
};
