#include "io/table/file_source.h"
#include "io/table/table_settings.h"
#include "io/xlsx/sheet_source.h"
#include "plan/component.h"

static bool read_columns(struct check *check, const struct sheet_format *format, const char *path,
                         struct weir_schema *columns, struct weir_error *error)
{
    struct weir_arena scratch = {.memory = check->arena->memory};
    struct workbook workbook;
    struct sheet_table table;
    bool found = workbook_read(&workbook, scratch.memory, NULL, path, error);
    workbook.strings.temp_dir = check->temp_dir;
    found = found && sheet_table_find(&table, &workbook, format, &scratch, error) &&
            schema_copy(check->arena, columns, &table.columns);
    for (size_t column = 0; found && column < columns->count; column++)
        columns->fields[column].name = weir_arena_text(check->arena, table.columns.fields[column].name);
    workbook_release(&workbook);
    weir_arena_clear(&scratch);
    return found && !check->arena->exhausted;
}

static bool find_columns(struct check *check, struct sheet_source *source)
{
    const char *path = source->files.paths[0];
    struct weir_error error = {0}, ignored = {0};
    source->columns = source->format.header.declared;
    if (source->files.is_pipe)
        return check_problem(check, "path", "a workbook cannot be read from a pipe; save it to a file first");
    if (source->files.is_missing)
        return check_files_missing(check, &source->files, source->columns.count > 0);
    if (read_columns(check, &source->format, path, &source->columns, &error))
        return true;
    /* So that the designer can offer the sheet's names in place of a declared one that it lacks. */
    struct sheet_format undeclared = source->format;
    struct weir_schema found;
    undeclared.header.declared = (struct weir_schema){0};
    if (strcmp(error.property, "columns") == 0 && read_columns(check, &undeclared, path, &found, &ignored))
        check->component->other_side = found;
    return check_error(check, "path", &error);
}

static bool check_xlsx_source(struct check *check)
{
    struct sheet_source *source = check_config(check, sizeof *source);
    if (!source || !sheet_format_from_settings(&source->format, &check->settings, check->arena) ||
        !check_column_types(check, "columns", &source->format.header.declared) ||
        !check_source_files(check, &source->files) || !find_columns(check, source) ||
        !check_file_outputs(check, &source->columns, &source->names_files, &source->order))
        return false;
    check_text_style(check, &source->format.cells.style);
    return true;
}

static const struct weir_property *const properties[] = {
    PROPERTY(.key = "path", .kind = WEIR_PROPERTY_READ_PATH, .required = true,
             .help = "The .xlsx or .xlsm file to read, or a pattern such as in/*.xlsx for many"),
    PROPERTY(.key = "sheet", .kind = WEIR_PROPERTY_TEXT,
             .help = "The sheet's name; needed only if several have rows, and columns does not tell them apart"),
    &source_columns_property,
    PROPERTY(.key = "header", .kind = WEIR_PROPERTY_BOOL, .default_value = "true",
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
    &file_name_column_property,
    &strict_types_property,
    &null_values_in_text_property,
    &keep_footer_property,
    &repeated_names_property,
    &extra_columns_property,
    &missing_columns_property,
    NULL,
};

const struct component_def xlsx_source_component = {
    .type = {.name = "xlsx_source",
             .title = "Excel Source",
             .summary = "Reads a sheet of an Excel workbook",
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
    .state_size = sizeof(struct sheet_source_state),
    .holds_rows = true,
    .dispatch = sheet_source_dispatch,
    .close = sheet_source_close,
};
