#include "base/characters.h"
#include "io/text/destination/file_form.h"
#include "io/text/destination/text_destination.h"

struct fixed_style {
    size_t *columns, *widths, count;
    bool is_ragged, has_decimal_comma;
    struct span line_end;
};

/* Adds one field, padded. False with no message when out of memory. */
static bool add_field(struct weir_text *out, const struct fixed_style *style, size_t index, struct span text,
                      bool is_number, struct weir_error *error)
{
    size_t characters = 0;
    bool has_line_end = false, is_free = style->is_ragged && index + 1 == style->count;
    for (size_t at = 0; at < text.length; at++) {
        characters += !is_continuation(text.bytes[at]);
        has_line_end |= (text.bytes[at] == '\n') | (text.bytes[at] == '\r');
    }
    if (has_line_end && style->line_end.length > 0)
        return weir_fail(error, "%s holds a line end, which would cut its row in two",
                         weir_excerpt(text.bytes, text.length).text);
    if (characters > style->widths[index] && !is_free)
        return weir_fail_setting(error, "widths", "%s has %zu characters, and its width is %zu; widen it",
                                 weir_excerpt(text.bytes, text.length).text, characters, style->widths[index]);
    size_t padding = is_free ? 0 : style->widths[index] - characters;
    if (!WEIR_RESERVE(out->memory, out->bytes, out->capacity, out->length + text.length + padding + 1))
        return false;
    char *field = out->bytes + out->length;
    memset(field, ' ', text.length + padding);
    memcpy(field + (is_number ? padding : 0), text.bytes, text.length);
    out->length += text.length + padding;
    return true;
}

/* The text may lie in `scratch`. */
static struct span written_form(struct weir_type type, struct value value, bool has_decimal_comma, char *room,
                                struct weir_text *scratch)
{
    if (value.is_null)
        return span_of("");
    if (type.kind == WEIR_TEXT)
        return value.span;
    if (type.kind != WEIR_BYTES)
        return format_for_file(room, type, &value, has_decimal_comma);
    weir_text_truncate(scratch, 0);
    value_append(scratch, type, &value);
    return (struct span){weir_text_string(scratch), scratch->length};
}

static bool write_fixed(struct weir_text *out, const struct batch *batch, const struct weir_schema *schema,
                        const void *any_style, struct span line_end, struct weir_error *error)
{
    const struct fixed_style *style = any_style;
    struct weir_text scratch = {.memory = out->memory};
    bool fine = true;
    for (uint32_t row = 0; fine && row < batch->rows; row++) {
        for (size_t index = 0; fine && index < style->count; index++) {
            const struct weir_field *field = &schema->fields[style->columns[index]];
            char room[FORMAT_ROOM];
            struct span text = written_form(field->type, column_get(&batch->columns[style->columns[index]], row),
                                            style->has_decimal_comma, room, &scratch);
            fine = add_field(out, style, index, text, weir_type_is_number(field->type), error) ||
                   (error->message[0] && weir_fail_within(error, "column %s", field->name));
        }
        weir_text_append(out, line_end.bytes, line_end.length);
    }
    fine = fine && !out->failed && !scratch.failed;
    weir_text_free(&scratch);
    return fine;
}

static bool make_header(struct check *check, const struct fixed_style *style, const struct weir_schema *names,
                        struct span *header)
{
    struct weir_text text = {.memory = check->arena->memory};
    struct weir_error error = {0};
    for (size_t index = 0; index < style->count; index++) {
        if (!add_field(&text, style, index, span_of(names->fields[index].name), false, &error)) {
            weir_text_free(&text);
            return error.message[0] && check_problem(check, "header", "the name %s", error.message);
        }
    }
    weir_text_append(&text, style->line_end.bytes, style->line_end.length);
    header->length = text.length;
    return (header->bytes = weir_text_finish(&text, check->arena)) != NULL;
}

/* Padding can make a row far longer than it came. */
static void limit_buffers(struct check *check, const struct fixed_style *style)
{
    enum { WIDE_ROW_BYTES = 400 };
    size_t width = 0;
    for (size_t index = 0; index < style->count; index++)
        width += style->widths[index];
    if (width > WIDE_ROW_BYTES)
        check_limit_buffer_rows(check, (uint32_t)(MEGABYTE / width));
}

static bool check_fixed_width_destination(struct check *check)
{
    struct text_destination *destination = check_config(check, sizeof *destination);
    struct fixed_style *style = WEIR_ARENA_NEW(check->arena, struct fixed_style, 1);
    struct weir_error error = {0};
    struct weir_schema names;
    if (!destination || !style || !widths_from_settings(&names, &style->widths, &check->settings, check->arena, &error))
        return check_error(check, widths_property.key, &error);
    *destination = (struct text_destination){.style = style, .write_rows = write_fixed};
    if (!text_destination_check(check, destination))
        return false;
    style->count = names.count;
    style->has_decimal_comma = destination->has_decimal_comma;
    style->is_ragged = setting_bool(&check->settings, ragged_right_property.key);
    style->line_end = destination->line_end;
    if (style->is_ragged && style->line_end.length == 0)
        return check_problem(check, "line_end", "ragged_right needs line ends, to tell where the last column stops");
    if (!(style->columns = WEIR_ARENA_NEW(check->arena, size_t, names.count)))
        return false;
    for (size_t index = 0; index < names.count; index++)
        if (!check_column(check, widths_property.key, &check_input(check, 0)->schema, names.fields[index].name,
                          &style->columns[index]))
            return false;
    limit_buffers(check, style);
    return !setting_bool(&check->settings, "header") || make_header(check, style, &names, &destination->header);
}

const struct component_def fixed_width_destination_component = {
    .type = {.name = "fixed_width_destination",
             .title = "Fixed Width Destination",
             .summary = "Writes a text file whose columns have fixed widths",
             .synonyms = "flat file destination, ragged right",
             .manual = "Writes the columns of `widths`, in that order, padded with spaces: numbers on the left and "
                       "the rest on the right. NULL is all spaces. A value that is too long is an error, and is "
                       "never cut.\n\n"
                       "```yaml\n"
                       "out:\n"
                       "  type: fixed_width_destination\n"
                       "  input: stock\n"
                       "  path: stock.txt\n"
                       "  widths: {Sku: 8, Count: 5, Name: 30}\n"
                       "```\n",
             .order_rule = "Rows are written as they arrive; `order` says how that must be, and is verified.",
             .file_extension = "txt",
             .group = WEIR_DESTINATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &input_property, &destination_path_property, &widths_property, &ragged_right_property,
                 &destination_encoding_property,
                 PROPERTY(.key = "header", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
                          .help = "Whether the names of the columns come first"),
                 PROPERTY(.key = "line_end", .kind = WEIR_PROPERTY_CHOICE, .default_value = "lf",
                          .choices = CHOICES("lf", "crlf", "cr", "none"),
                          .help = "What ends a row; Windows has crlf, and a file that is appended to keeps its own"),
                 &written_decimal_mark_property, &order_property, &keep_on_failure_property, &append_property,
                 &byte_order_mark_property, &compression_property, &on_error_property),
             .outputs = OUTPUTS(ERROR_OUTPUT)},
    .check = check_fixed_width_destination,
    TEXT_DESTINATION_HOOKS,
};
