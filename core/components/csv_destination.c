#include "io/text/destination/csv_write.h"
#include "io/text/destination/text_destination.h"

static bool write_csv(struct weir_text *out, const struct batch *batch, const struct weir_schema *schema,
                      const void *any_style, struct span line_end, struct weir_error *error)
{
    struct csv_style style = *(const struct csv_style *)any_style;
    style.line_end = line_end;
    return csv_write_rows(out, batch, schema, &style, error);
}

static bool read_style(struct check *check, const struct text_destination *destination, struct csv_style *style)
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
    style->line_end = destination->line_end;
    style->has_decimal_comma = destination->has_decimal_comma;
    /* A byte-order mark is what a file is given so that Excel will open it. */
    bool refuses =
        setting_text(settings, "formulas") ? setting_is(settings, "formulas", "error") : destination->has_bom;
    style->formulas = setting_is(settings, "formulas", "escape") ? FORMULAS_ESCAPED
                      : refuses                                  ? FORMULAS_REFUSED
                                                                 : FORMULAS_KEPT;
    style->has_header = setting_bool(settings, "header");
    style->quotes_all = setting_bool(settings, "quote_all");
    style->quotes_names = setting_bool(settings, "quote_names");
    const char *quoting = style->quotes_all ? "quote_all" : style->quotes_names ? "quote_names" : NULL;
    return !quoting || style->dialect.quote != NO_QUOTE ||
           check_problem(check, quoting, "%s needs a quote; set one, or drop %s", quoting, quoting);
}

static bool check_csv_destination(struct check *check)
{
    const struct weir_schema *schema = &check_input(check, 0)->schema;
    struct text_destination *destination = check_config(check, sizeof *destination);
    struct csv_style *style = WEIR_ARENA_NEW(check->arena, struct csv_style, 1);
    if (!destination || !style || !text_destination_check(check, destination) || !read_style(check, destination, style))
        return false;
    if (schema->count == 0)
        return check_problem(check, "input", "the rows have no columns to write");
    struct weir_text header = {.memory = check->arena->memory};
    struct weir_error error = {0};
    const char *title = setting_expanded(&check->settings, "title", check->arena, &error);
    if (!title)
        return check_error(check, "title", &error);
    for (size_t length; *title;
         title += length + (title[length] == '\r' && title[length + 1] == '\n') + !!title[length]) {
        length = strcspn(title, "\r\n");
        weir_text_format(&header, "%.*s%s", (int)length, title, destination->line_end.bytes);
    }
    bool has_header = !style->has_header || csv_write_header(&header, schema, style, &error);
    destination->style = style;
    destination->write_rows = write_csv;
    destination->header.length = header.length;
    destination->header.bytes = weir_text_finish(&header, check->arena);
    return has_header ? destination->header.bytes != NULL : check_error(check, NULL, &error);
}

const struct component_def csv_destination_component = {
    .type = {.name = "csv_destination",
             .title = "CSV Destination",
             .summary = "Writes a delimited text file",
             .synonyms = "flat file destination, to_csv, export, write, output, save as, tsv",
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
             .file_extension = "csv",
             .group = WEIR_DESTINATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &input_property, &destination_path_property,
                 PROPERTY(.key = "delimiter", .kind = WEIR_PROPERTY_TEXT, .default_value = "comma",
                          .choices = delimiter_names, .help = "What stands between fields: a name, or the text itself"),
                 &destination_encoding_property,
                 PROPERTY(.key = "header", .kind = WEIR_PROPERTY_BOOL, .default_value = "true",
                          .help = "Whether the names of the columns come first"),
                 PROPERTY(.key = "line_end", .kind = WEIR_PROPERTY_CHOICE, .default_value = "lf",
                          .choices = CHOICES("lf", "crlf", "cr"),
                          .help = "What ends a row; Windows has crlf, and a file that is appended to keeps its own"),
                 &written_decimal_mark_property, &order_property, &keep_on_failure_property,
                 PROPERTY(.key = "quote", .kind = WEIR_PROPERTY_TEXT, .default_value = "\"", .advanced = true,
                          .choices = CHOICES("\"", "'", "none"),
                          .help = "The character around a value that needs it; with none, such a value is an error"),
                 PROPERTY(.key = "quote_all", .kind = WEIR_PROPERTY_BOOL, .default_value = "false", .advanced = true,
                          .help = "Quotes every value but NULL"),
                 PROPERTY(.key = "quote_names", .kind = WEIR_PROPERTY_BOOL, .default_value = "false", .advanced = true,
                          .help = "Quotes every name in the header"),
                 PROPERTY(.key = "formulas", .kind = WEIR_PROPERTY_CHOICE, .advanced = true,
                          .choices = CHOICES("error", "escape", "keep"),
                          .help = "For text that a spreadsheet would run, such as =1+1: error in a file with a "
                                  "byte-order mark, and otherwise keep"),
                 PROPERTY(.key = "null_value", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
                          .help = "What to write for NULL, such as NA, in place of an empty field"),
                 PROPERTY(.key = "title", .kind = WEIR_PROPERTY_TEMPLATE, .advanced = true,
                          .help = "Lines to write first, above any header"),
                 &append_property, &byte_order_mark_property, &compression_property, &on_error_property),
             .outputs = OUTPUTS(ERROR_OUTPUT)},
    .check = check_csv_destination,
    TEXT_DESTINATION_HOOKS,
};
