#include "components/record_source/record_source.h"
#include "io/text/text_format.h"

static const struct weir_property *const properties[] = {
    &source_path_property,
    PROPERTY(.key = "records", .kind = WEIR_PROPERTY_TEXT_MAP, .required = true, .names_outputs = true,
             .help = "An output for each type, with its code and then its fields: PRD, Sku 8, Name 30; with a "
                     "delimiter, PRD, Sku, Name"),
    PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_COLUMN_TYPES, .columns_from = WEIR_FROM_OTHER_SIDE,
             .help = "Types for the fields, by name; the others are text"),
    PROPERTY(.key = "delimiter", .kind = WEIR_PROPERTY_TEXT, .choices = delimiter_names,
             .help = "What stands between fields; if not set, each has a fixed width"),
    PROPERTY(.key = "header", .kind = WEIR_PROPERTY_TEXT,
             .help = "The output of the record that must come first, and only there"),
    PROPERTY(.key = "trailer", .kind = WEIR_PROPERTY_TEXT,
             .help = "The output of the record that must come last, and only there"),
    PROPERTY(.key = "count_column", .kind = WEIR_PROPERTY_COLUMN, .columns_from = WEIR_FROM_OTHER_SIDE,
             .help = "The trailer's field that must equal the number of records"),
    PROPERTY(.key = "counted", .kind = WEIR_PROPERTY_TEXTS, .advanced = true,
             .help = "The outputs whose records the trailer counts; if not set, all but the header and the trailer"),
    PROPERTY(.key = "carry", .kind = WEIR_PROPERTY_COLUMNS, .columns_from = WEIR_FROM_OTHER_SIDE,
             .help = "Fields that the types listed after their own get too, from the nearest record above"),
    &source_encoding_property,
    &null_values_property,
    &decimal_mark_property,
    &date_order_property,
    &on_error_property,
    PROPERTY(.key = "fields_before_code", .kind = WEIR_PROPERTY_INT, .advanced = true, .default_value = "0",
             .help = "How many of each record's fields stand before its code"),
    PROPERTY(.key = "quote", .kind = WEIR_PROPERTY_TEXT, .default_value = "\"", .advanced = true,
             .choices = CHOICES("\"", "'", "none"),
             .help = "The character around a field that holds the delimiter or a line end, or none"),
    PROPERTY(.key = "trim", .kind = WEIR_PROPERTY_BOOL, .advanced = true,
             .help = "Drops the spaces around a field; if not set, that is done where fields have widths"),
    &fill_missing_fields_property,
    &first_year_property,
    &strict_types_property,
    &null_values_in_text_property,
    &file_name_column_property,
    &if_missing_property,
    NULL,
};

const struct component_def record_source_component = {
    .type = {.name = "record_source",
             .title = "Record Source",
             .summary = "Reads text files that mix several types of record",
             .synonyms = "multi record, header and trailer",
             .manual =
                 "A code on each line gives its type, and each type has an output. A line of an unknown type is a "
                 "row error. A missing trailer or a wrong count fails the run. "
                 "[Files](files.md#several-record-types) has the rules in full.\n\n"
                 "```yaml\n"
                 "catalog:\n"
                 "  type: record_source\n"
                 "  path: catalog.txt\n"
                 "  records:\n"
                 "    start: HDR, Day 8\n"
                 "    items: ITM, Sku 8, Name 30\n"
                 "    end: TRL, Count 9\n"
                 "  columns: {Day: date}\n"
                 "  carry: [Day]\n"
                 "  header: start\n"
                 "  trailer: end\n"
                 "  count_column: Count\n"
                 "```\n",
             .order_rule = "Each output's rows come in the order of the file.",
             .group = WEIR_SOURCE,
             .blocking = WEIR_STREAMING,
             .properties = properties,
             .outputs = OUTPUTS(ERROR_OUTPUT)},
    .check = record_source_check,
    .propose = propose_records,
    .recognizes_file = is_record_file,
    .state_size = sizeof(struct record_reader),
    .work_size = sizeof(struct feed_block),
    .open = feed_source_open,
    FEED_SOURCE_HOOKS,
};
