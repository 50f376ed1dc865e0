#include "io/xlsx/sheet_source.h"
#include "plan/component.h"

static bool read_sheet_schema(struct check *check, struct file_source *source, const struct weir_schema *declared,
                              struct file_schema *schema)
{
    struct sheet_format format = ((struct sheet_source *)source)->format;
    struct weir_arena scratch = {.memory = check->arena->memory};
    struct workbook workbook;
    struct sheet_table table;
    format.header.declared = *declared;
    bool found = workbook_read(&workbook, scratch.memory, NULL, source->files.paths[0], &schema->error);
    workbook.strings.temp_dir = check->temp_dir;
    workbook.strings.options = check->options;
    found = found && sheet_format_place(&format, &workbook, &schema->error) &&
            sheet_table_find(&table, &workbook, &format, &scratch, &schema->error) &&
            schema_clone(check->arena, &schema->columns, &table.columns);
    workbook_release(&workbook);
    weir_arena_clear(&scratch);
    return found;
}

static bool check_xlsx_source(struct check *check)
{
    static const struct file_format workbooks = {.read_schema = read_sheet_schema,
                                                 .pipe_refusal =
                                                     "a workbook cannot be read from a pipe; save it to a file first"};
    struct sheet_source *source = check_config(check, sizeof *source);
    if (!source || !sheet_format_from_settings(&source->format, &check->settings, check->arena))
        return false;
    if (source->format.sheet && source->format.sheet_count)
        return check_problem(check, "sheets", "set sheet or sheets, not both");
    return check_column_types(check, "columns", &source->format.header.declared) &&
           check_file_source(check, &source->base, &workbooks, &source->format.header.declared,
                             source->format.cells.style);
}

static const struct weir_property *const properties[] = {
    PROPERTY(.key = "path", .kind = WEIR_PROPERTY_READ_PATH, .required = true,
             .help = "The .xlsx, .xlsm or .xls file to read, or a pattern such as in/*.xlsx for many"),
    PROPERTY(.key = "sheet", .kind = WEIR_PROPERTY_TEXT, .describes_table = true,
             .help = "The sheet's name; needed only if several have rows, and columns does not tell them apart"),
    &source_columns_property,
    PROPERTY(.key = "sheets", .kind = WEIR_PROPERTY_TEXTS, .describes_table = true,
             .help = "In place of sheet, reads several as one table: their names, or patterns such as 2026-* or *"),
    PROPERTY(.key = "range", .kind = WEIR_PROPERTY_TEXT, .describes_table = true, .advanced = true,
             .help = "The cells to read, with any header: A3:F90, A3:F for all rows from there, or a range's name"),
    PROPERTY(.key = "header", .kind = WEIR_PROPERTY_BOOL, .describes_table = true, .default_value = "true",
             .help = "Whether a row of names comes first; if not, columns names every one in order, from column A"),
    &skip_rows_property,
    &skip_last_rows_property,
    PROPERTY(.key = "totals_rows", .kind = WEIR_PROPERTY_CHOICE,
             .choices = CHOICES([TOTALS_SKIP] = "skip", [TOTALS_KEEP] = "keep"),
             .help = "Settles rows whose formulas add up those above them; a table's totals row, or a last row of "
                     "sums, is skipped unless this is keep"),
    &null_values_property,
    &decimal_mark_property,
    &date_order_property,
    &is_sorted_property,
    &sort_key_position_property,
    &on_error_property,
    &keep_empty_rows_property,
    &first_year_property,
    PROPERTY(.key = "sheet_name_column", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
             .help = "Adds a column of this name that holds the name of the sheet each row came from"),
    &file_name_column_property,
    &strict_types_property,
    &lenient_types_property,
    &max_lengths_property,
    &null_values_in_text_property,
    &keep_footer_property,
    &repeated_names_property,
    &extra_columns_property,
    &missing_columns_property,
    &strict_columns_property,
    &if_missing_property,
    NULL,
};

const struct component_def xlsx_source_component = {
    .type = {.name = "xlsx_source",
             .title = "Excel Source",
             .summary = "Reads a sheet of an Excel workbook",
             .synonyms = "xlsx, read_excel, workbook, spreadsheet",
             .manual = "Columns are found by name in the header, as in a CSV file, and those that `columns` does not "
                       "list are text. A cell with a date format is a date, a formula gives its saved result, and an "
                       "empty cell is NULL.\n\n"
                       "[Excel](excel.md) has the rules and the limits.\n\n"
                       "```yaml\n"
                       "budget:\n"
                       "  type: xlsx_source\n"
                       "  path: budget.xlsx\n"
                       "  sheet: Plan 2026\n"
                       "  columns: {Month: date, Amount: \"decimal(12,2)\"}\n"
                       "```\n",
             .order_rule = "Rows come in the order of the sheet; an order claimed with is_sorted is verified.",
             .group = WEIR_SOURCE,
             .blocking = WEIR_STREAMING,
             .properties = properties,
             .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .check = check_xlsx_source,
    .propose = propose_sheet,
    .recognizes_file = starts_like_workbook,
    .state_size = sizeof(struct sheet_source_state),
    .holds_rows = true,
    .open = sheet_source_open,
    .dispatch = sheet_source_dispatch,
    .close = sheet_source_close,
};
