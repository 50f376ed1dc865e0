#include "formats/csv_write.h"
#include "formats/text_destination.h"

static bool write_csv(struct weir_text *out, const struct batch *batch, const struct weir_schema *schema,
                      const void *style, struct weir_error *error)
{
    size_t column;
    if (!csv_write_rows(out, batch, schema, style, &column))
        return false;
    return column == SIZE_MAX ||
           weir_fail_setting(error, "quote", "column %s holds a delimiter or a line end, which needs a quote; set one",
                             schema->fields[column].name);
}

static bool read_style(struct check *check, struct csv_style *style)
{
    const struct settings *settings = &check->settings;
    struct weir_error error;
    if (!dialect_from_settings(&style->dialect, settings, &error))
        return check_error(check, NULL, &error);
    /* YAML would take a bare NULL for no value at all, but here it can only be the text. */
    const struct weir_node *null_node = weir_node_get(settings->node, "null_value");
    const char *null_value = null_node && null_node->text ? null_node->text : "";
    if (strpbrk(null_value, "\r\n") || strchr(null_value, style->dialect.quote) ||
        strchr(null_value, style->dialect.delimiter[0]))
        return check_problem(check, "null_value", "null_value cannot hold the delimiter, the quote or a line end");
    style->null_value = span_of(null_value);
    style->line_end = line_end_from_settings(settings);
    style->quotes_all = setting_bool(settings, "quote_all");
    if (style->quotes_all && style->dialect.quote == NO_QUOTE)
        return check_problem(check, "quote_all", "quote_all needs a quote; set one, or drop quote_all");
    return true;
}

static bool check_csv_destination(struct check *check)
{
    const struct weir_schema *schema = &check_input(check, 0)->schema;
    struct text_destination *destination = check_config(check, sizeof *destination);
    struct csv_style *style = WEIR_ARENA_NEW(check->arena, struct csv_style, 1);
    if (!destination || !style || !read_style(check, style))
        return false;
    if (schema->count == 0)
        return check_problem(check, "input", "the rows have no columns to write");
    struct weir_text header = {.memory = check->arena->memory};
    if (setting_bool(&check->settings, "header") && !csv_write_header(&header, schema, style)) {
        weir_text_free(&header);
        return check_problem(check, "quote", "a column's name holds the delimiter or a line end, which needs a quote");
    }
    *destination = (struct text_destination){.style = style, .write_rows = write_csv, .header.length = header.length};
    destination->header.bytes = weir_text_finish(&header, check->arena);
    return destination->header.bytes && text_destination_check(check, destination);
}

const struct component_def csv_destination_component = {
    .type = {.name = "csv_destination",
             .title = "CSV Destination",
             .summary = "Writes a delimited text file",
             .manual = "Values are quoted only where they need it. NULL is an empty field, and empty text is `\"\"`. "
                       "The file takes its place only once the whole flow has succeeded. [Files](files.md) has the "
                       "rules in full.\n\n"
                       "```yaml\n"
                       "out:\n"
                       "  type: csv_destination\n"
                       "  input: merged\n"
                       "  path: orders.csv.gz\n"
                       "  order: [OrderId]\n"
                       "```\n",
             .order_rule = "Rows are written as they arrive; `order` says how that must be, and is verified.",
             .group = WEIR_DESTINATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &input_property, &destination_path_property,
                 PROPERTY(.key = "delimiter", .kind = WEIR_PROPERTY_TEXT, .fallback = "comma",
                          .choices = delimiter_names, .help = "What stands between fields: a name, or the text itself"),
                 &destination_encoding_property,
                 PROPERTY(.key = "header", .kind = WEIR_PROPERTY_BOOL, .fallback = "true",
                          .help = "Whether the names of the columns come first"),
                 PROPERTY(.key = "line_end", .kind = WEIR_PROPERTY_CHOICE, .fallback = "lf",
                          .choices = CHOICES("lf", "crlf", "cr"), .help = "What ends a row; Windows has crlf"),
                 &order_property,
                 PROPERTY(.key = "quote", .kind = WEIR_PROPERTY_TEXT, .fallback = "\"", .advanced = true,
                          .choices = CHOICES("\"", "'", "none"),
                          .help = "The character around a value that needs it; with none, such a value is an error"),
                 PROPERTY(.key = "quote_all", .kind = WEIR_PROPERTY_BOOL, .fallback = "false", .advanced = true,
                          .help = "Quotes every name and every value but NULL"),
                 PROPERTY(.key = "null_value", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
                          .help = "What to write for NULL, such as NA, in place of an empty field"),
                 &append_property, &byte_order_mark_property, &compression_property, &on_error_property),
             .outputs = OUTPUTS(ERROR_OUTPUT)},
    .check = check_csv_destination,
    TEXT_DESTINATION_STEP,
};
