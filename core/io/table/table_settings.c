#include "io/table/table_settings.h"

#include "plan/component.h"

const struct weir_property if_missing_property = {
    .key = "if_missing",
    .kind = WEIR_PROPERTY_CHOICE,
    .choices = CHOICES("error", "empty"),
    .default_value = "error",
    .advanced = true,
    .help = "For a file that is not there, or a pattern with no match: empty gives the declared columns and no rows"};

const struct weir_property file_name_column_property = {
    .key = "file_name_column",
    .kind = WEIR_PROPERTY_TEXT,
    .advanced = true,
    .help = "Adds a column of this name that holds the path of the file each row came from"};

const struct weir_property skip_rows_property = {.key = "skip_rows",
                                                 .kind = WEIR_PROPERTY_INT,
                                                 .describes_table = true,
                                                 .help = "How many lines of titles stand above the table"};

const struct weir_property skip_last_rows_property = {
    .key = "skip_last_rows",
    .kind = WEIR_PROPERTY_INT,
    .describes_table = true,
    .max = 10000,
    .help = "How many rows of totals and notes stand below the table, not counting empty ones"};

const struct weir_property keep_footer_property = {
    .key = "keep_footer",
    .kind = WEIR_PROPERTY_BOOL,
    .describes_table = true,
    .default_value = "false",
    .advanced = true,
    .help = "Reads a last row that looks like a total or a footer as data, rather than stopping"};

const struct weir_property repeated_names_property = {
    .key = "repeated_names",
    .kind = WEIR_PROPERTY_CHOICE,
    .choices = CHOICES("error", "number"),
    .default_value = "error",
    .advanced = true,
    .help = "For a name that the header has twice: number calls the second fee fee_2"};

const struct weir_property extra_columns_property = {
    .key = "extra_columns",
    .kind = WEIR_PROPERTY_CHOICE,
    .choices = CHOICES([DRIFT_IS_ERROR] = "error", [DRIFT_IS_ALLOWED] = "ignore"),
    .advanced = true,
    .help = "For a column that a later file has and the first lacks; if not set, it is ignored only where the next "
            "components pick their columns"};

const struct weir_property missing_columns_property = {
    .key = "missing_columns",
    .kind = WEIR_PROPERTY_CHOICE,
    .choices = CHOICES([DRIFT_IS_ERROR] = "error", [DRIFT_IS_ALLOWED] = "fill"),
    .advanced = true,
    .help = "For a column that the first file has and a later one lacks: fill reads it as NULL; if not set, that is "
            "done only where the next components do not use it"};

const struct weir_property keep_empty_rows_property = {
    .key = "keep_empty_rows",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .advanced = true,
    .help = "Reads an empty row as a row of NULLs, rather than skipping it"};

const struct weir_property null_values_property = {.key = "null_values",
                                                   .kind = WEIR_PROPERTY_TEXTS,
                                                   .describes_table = true,
                                                   .help = "Texts that mean NULL, such as NA, beside the empty field"};

const struct weir_property decimal_mark_property = {
    .key = "decimal_mark",
    .kind = WEIR_PROPERTY_CHOICE,
    .describes_table = true,
    .choices = CHOICES("point", "comma"),
    .help = "Settles numbers such as 1,234, which can be read two ways; the other mark then separates thousands"};

const struct weir_property date_order_property = {.key = "date_order",
                                                  .kind = WEIR_PROPERTY_CHOICE,
                                                  .describes_table = true,
                                                  .choices = CHOICES("day_first", "month_first"),
                                                  .help = "Settles dates such as 03/04/2021"};

const struct weir_property first_year_property = {
    .key = "first_year",
    .kind = WEIR_PROPERTY_INT,
    .describes_table = true,
    .min = 1,
    .max = 9900,
    .advanced = true,
    .help = "The earliest year that two digits can mean: with 1950, 50 is 1950 and 49 is 2049"};

const struct weir_property strict_types_property = {
    .key = "strict_types",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .advanced = true,
    .help =
        "Makes a row error of a value that its type would change, such as 02134 as an int, or a time with an offset"};

const struct weir_property lenient_types_property = {
    .key = "lenient_types",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .advanced = true,
    .help = "Reads values as casts do, which round a decimal to its scale and drop the time from a date"};

const struct weir_property max_lengths_property = {
    .key = "max_lengths",
    .kind = WEIR_PROPERTY_TEXT_MAP,
    .columns_from = WEIR_FROM_OTHER_SIDE,
    .advanced = true,
    .help = "The most characters that each of these text columns may have; more is a row error"};

const struct weir_property null_values_in_text_property = {
    .key = "null_values_in_text",
    .kind = WEIR_PROPERTY_BOOL,
    .describes_table = true,
    .default_value = "true",
    .advanced = true,
    .help = "With false, null_values applies only to typed columns, so NA stays NA in a text column"};

const struct weir_property destination_path_property = {
    .key = "path",
    .kind = WEIR_PROPERTY_WRITE_PATH,
    .required = true,
    .help = "The file to write, put in place once the whole flow has succeeded; or - for standard output"};

struct header_rules header_rules_from_settings(const struct settings *settings)
{
    return (struct header_rules){.has_header = setting_bool(settings, "header"),
                                 .is_placed = setting_node(settings, skip_rows_property.key) != NULL,
                                 .is_confirmed = setting_node(settings, "header") != NULL,
                                 .numbers_repeats = setting_is(settings, repeated_names_property.key, "number"),
                                 .extra_columns = setting_choice(settings, extra_columns_property.key),
                                 .missing_columns = setting_choice(settings, missing_columns_property.key)};
}

bool cell_rules_from_settings(struct cell_rules *rules, const struct settings *settings, struct weir_arena *arena)
{
    *rules = (struct cell_rules){.style = text_style_named(setting_text(settings, decimal_mark_property.key),
                                                           setting_text(settings, date_order_property.key),
                                                           (unsigned)setting_int(settings, first_year_property.key)),
                                 .is_strict = setting_bool(settings, strict_types_property.key),
                                 .keeps_null_texts = setting_node(settings, null_values_in_text_property.key) &&
                                                     !setting_bool(settings, null_values_in_text_property.key),
                                 .error_cell = CELL_NULL};
    rules->style.is_lenient = setting_bool(settings, lenient_types_property.key);
    /* YAML would take a bare NULL for no value at all, but here it can only be the text. */
    const struct weir_node *node = weir_node_get(settings->node, null_values_property.key);
    size_t count = !node ? 0 : node->kind == WEIR_SCALAR ? 1 : node->count;
    struct span *names = WEIR_ARENA_NEW(arena, struct span, count + 1);
    for (size_t index = 0; names && index < count; index++) {
        const char *name = node->kind == WEIR_SCALAR ? node->text : node->items[index].text;
        if (name && name[0])
            names[rules->null_value_count++] = span_of(name);
    }
    rules->null_values = names;
    return names != NULL;
}
