#include "workbooks/sheet_propose.h"

#include "formats/text_format.h"
#include "plan/component.h"
#include "workbooks/sheet_table.h"

enum { SAMPLE_ROWS = 2000 };

static bool propose_which_sheet(struct proposer *proposer, struct workbook *workbook, const struct sheet_format *format,
                                struct sheet_table *table, struct weir_error *error)
{
    const struct worksheet **sheets;
    size_t count;
    if (!sheets_to_consider(workbook, format, proposer->scratch, &sheets, &count, error))
        return false;
    const char **names = WEIR_ARENA_NEW(proposer->scratch, const char *, count + 1);
    for (size_t index = 0; names && index < count; index++)
        names[index] = sheets[index]->name;
    if (names && count > 1)
        propose_setting(proposer, "sheet", names, false, "several sheets have rows");
    table->sheet = sheets[0];
    return names != NULL;
}

static void propose_header(struct proposer *proposer, struct sheet_format *format, struct sheet_table *table)
{
    size_t titles = table->header_row = format->header.is_placed ? 0 : header_guess(&table->sample);
    format->header.is_placed = true;
    if (titles == table->sample.count)
        return;
    const struct table_row *header = &table->sample.rows[titles];
    if (titles || 2 * row_filled_width(header) <= header->count)
        propose_setting(
            proposer, skip_rows_property.key, CHOICES(weir_label_format("%zu", header->offset - 1).text), false,
            weir_label_format("%zu title row%s above the table", titles, titles == 1 ? " stands" : "s stand").text);
    if (!weir_node_get(proposer->given, "header") && row_looks_like_data(&table->sample, titles, &proposer->rules)) {
        propose_setting(proposer, "header", CHOICES("false"), false, "the first row holds values, not names");
        format->header.has_header = false;
    }
}

bool propose_sheet(struct proposer proposer, const char *path, struct weir_error *error)
{
    proposer.proposal->component_type = "xlsx_source";
    struct settings settings = {proposer.given, weir_component_type_find(proposer.proposal->component_type)->properties,
                                NULL};
    struct sheet_format format;
    struct workbook workbook;
    struct sheet_table table = {0};
    if (!sheet_format_from_settings(&format, &settings, proposer.scratch))
        return false;
    proposer.rules = format.cells;
    bool fine = workbook_read(&workbook, proposer.scratch->memory, NULL, path, error) &&
                propose_which_sheet(&proposer, &workbook, &format, &table, error) &&
                sheet_table_sample(&table, &workbook, &format, SAMPLE_ROWS, proposer.scratch, error);
    if (fine) {
        propose_header(&proposer, &format, &table);
        fine = sheet_table_name_columns(&table, &workbook, &format, proposer.scratch, error) &&
               propose_columns(&proposer, &table.columns, &table.sample, table.header_row + format.header.has_header);
    }
    workbook_release(&workbook);
    return fine;
}
