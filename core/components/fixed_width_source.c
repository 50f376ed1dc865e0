#include "io/text/source/text_source.h"

static bool check_fixed_width_source(struct check *check)
{
    struct text_source *source = text_source_begin_check(check);
    if (!source)
        return false;
    struct row_layout *layout = &source->format.layout;
    struct weir_error error = {0};
    struct weir_schema columns;
    size_t *widths;
    if (!widths_from_settings(&columns, &widths, &check->settings, check->arena, &error))
        return check_error(check, widths_property.key, &error);
    check->component->other_side = columns;
    if (!columns_declare(&columns, &source->format.header.declared, check->arena, &error))
        return check_error(check, widths_property.key, &error);
    source->format.header.declared = columns;
    layout->columns = columns.count;
    layout->widths = widths;
    for (size_t column = 0; column + layout->is_ragged < columns.count; column++)
        layout->row_width += widths[column];
    layout->lacks_line_ends = !setting_bool(&check->settings, "line_ends");
    if (layout->lacks_line_ends && layout->is_ragged)
        return check_problem(check, "line_ends", "ragged_right needs line ends, to tell where the last column stops");
    return text_source_finish_check(check, source);
}

const struct component_def fixed_width_source_component = {
    .type = {.name = "fixed_width_source",
             .title = "Fixed Width Source",
             .summary = "Reads text files whose columns have fixed widths",
             .synonyms = "flat file source, ragged right, read_fwf",
             .manual = "`widths` lists every column in the order of the line, and `columns` gives types to some. A "
                       "blank field is NULL. A line of the wrong length is a row error. [Files](files.md) has the "
                       "rules in full.\n\n"
                       "```yaml\n"
                       "stock:\n"
                       "  type: fixed_width_source\n"
                       "  path: stock.txt\n"
                       "  widths: {Sku: 8, Count: 5, Name: 30}\n"
                       "  columns: {Count: int}\n"
                       "  ragged_right: true\n"
                       "```\n",
             .order_rule = "Rows come in the order of the file; an order claimed with is_sorted is verified.",
             .group = WEIR_SOURCE,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &source_path_property, &widths_property, &source_columns_property, &ragged_right_property,
                 &source_encoding_property,
                 PROPERTY(.key = "header", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
                          .help = "Whether a row of names comes first; it is passed over"),
                 &skip_rows_property, &skip_last_rows_property, &null_values_property, &decimal_mark_property,
                 &date_order_property, &is_sorted_property, &sort_key_position_property, &on_error_property,
                 PROPERTY(.key = "line_ends", .kind = WEIR_PROPERTY_BOOL, .default_value = "true", .advanced = true,
                          .help = "With false, one row follows another with nothing between"),
                 PROPERTY(.key = "trim", .kind = WEIR_PROPERTY_BOOL, .default_value = "true", .advanced = true,
                          .help = "Drops the spaces that pad a text field"),
                 &keep_footer_property, &keep_empty_rows_property, &fill_missing_fields_property,
                 &retain_nulls_property, &first_year_property, &strict_types_property, &lenient_types_property,
                 &max_lengths_property, &null_values_in_text_property, &file_name_column_property,
                 &if_missing_property),
             .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .check = check_fixed_width_source,
    TEXT_SOURCE_HOOKS,
};
