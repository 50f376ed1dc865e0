#include "components/csv_source/csv_source_sql.h"
#include "io/text/source/propose_text.h"
#include "io/text/source/text_source.h"

static bool check_csv_source(struct check *check)
{
    struct text_source *source = text_source_begin_check(check);
    return source && text_source_finish_check(check, source);
}

const struct component_def csv_source_component = {
    .type = {.name = "csv_source",
             .title = "CSV Source",
             .summary = "Reads delimited text files",
             .synonyms = "flat file source, read_csv, import, text file, tsv",
             .manual = "Columns are found by name in the header, which also gives the delimiter. Those that `columns` "
                       "does not list are text, so `007` stays `007`. An empty field is NULL. A row with too many or "
                       "too few fields, a bad quote, or a value that does not fit its type is a row error.\n\n"
                       "[Files](files.md) has the rules in full, and [Types](types.md) the spellings of values.\n\n"
                       "```yaml\n"
                       "orders:\n"
                       "  type: csv_source\n"
                       "  path: in/orders-*.csv.gz\n"
                       "  columns: {OrderId: int, Ordered: date, Total: \"decimal(9,2)\"}\n"
                       "  date_order: day_first\n"
                       "  null_values: [NA]\n"
                       "  file_name_column: File\n"
                       "```\n",
             .order_rule = "Rows come in the order of the file; an order claimed with is_sorted is verified.",
             .group = WEIR_SOURCE,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &source_path_property, &source_columns_property,
                 PROPERTY(.key = "delimiter", .kind = WEIR_PROPERTY_TEXT, .describes_table = true,
                          .choices = delimiter_names,
                          .help = "A name or the text itself; if not set, the header shows whether it is a comma, "
                                  "semicolon, tab or bar"),
                 &source_encoding_property,
                 PROPERTY(.key = "header", .kind = WEIR_PROPERTY_BOOL, .describes_table = true, .default_value = "true",
                          .help = "Whether a row of names comes first; if not, columns names every field in order"),
                 &skip_rows_property, &skip_last_rows_property, &null_values_property, &decimal_mark_property,
                 &date_order_property, &is_sorted_property, &sort_key_position_property, &on_error_property,
                 PROPERTY(.key = "quote", .kind = WEIR_PROPERTY_TEXT, .describes_table = true, .default_value = "\"",
                          .advanced = true, .choices = CHOICES("\"", "'", "none"),
                          .help = "The character around a field that holds a delimiter or a line end, or none"),
                 PROPERTY(.key = "escape", .kind = WEIR_PROPERTY_CHOICE, .describes_table = true, .advanced = true,
                          .choices = CHOICES("none", "backslash", "in_quotes"),
                          .help = "What a backslash escapes: anything, as in MySQL's and PostgreSQL's dumps, or only "
                                  "quotes and itself in_quotes, as in Spark's files"),
                 PROPERTY(.key = "quoted_nulls", .kind = WEIR_PROPERTY_BOOL, .advanced = true,
                          .help = "Whether a field can be NULL even in quotes; if not set, it can only in a file that "
                                  "quotes every field, in the header too"),
                 PROPERTY(.key = "trim", .kind = WEIR_PROPERTY_BOOL, .describes_table = true, .advanced = true,
                          .help = "Drops the spaces around a text field, outside its quotes; if not set, that is done "
                                  "only where a space follows every delimiter, in the header too"),
                 &keep_footer_property, &keep_empty_rows_property, &fill_missing_fields_property,
                 PROPERTY(.key = "surplus_fields", .kind = WEIR_PROPERTY_CHOICE, .advanced = true,
                          .choices = CHOICES([SURPLUS_IS_ERROR] = "error", [SURPLUS_DROP_EMPTY] = "drop_empty",
                                             [SURPLUS_IN_LAST_COLUMN] = "last_column"),
                          .help = "For a row with more fields than the header: drop_empty allows empty ones, and "
                                  "last_column keeps the rest of the line there, as SSIS does"),
                 PROPERTY(.key = "repeated_header", .kind = WEIR_PROPERTY_CHOICE, .advanced = true,
                          .choices =
                              CHOICES([REPEAT_IS_ERROR] = "error", [REPEAT_SKIP] = "skip", [REPEAT_KEEP] = "keep"),
                          .help = "For a row that is the same as the header, as in files joined end to end; if not "
                                  "set, it is an error where there are three columns or more"),
                 &repeated_names_property, &extra_columns_property, &missing_columns_property, &retain_nulls_property,
                 &first_year_property, &strict_types_property, &lenient_types_property, &max_lengths_property,
                 &null_values_in_text_property, &file_name_column_property, &strict_columns_property,
                 &if_missing_property),
             .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .check = check_csv_source,
    .propose = propose_text,
    .to_sql = csv_source_to_sql,
    TEXT_SOURCE_HOOKS,
};
