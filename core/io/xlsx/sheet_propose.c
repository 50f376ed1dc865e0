/* weir_propose, for a workbook. */
#include "io/xlsx/sheet_source.h"

enum { SAMPLE_ROWS = 2000, MAX_SHEETS_SHOWN = 12 };

/* Leaves the table with no sheet if the user must choose one. */
static bool propose_which_sheet(struct proposer *proposer, struct workbook *workbook, const struct sheet_format *format,
                                struct sheet_table *table, struct weir_error *error)
{
    const struct worksheet **sheets;
    size_t count;
    if (!sheets_to_consider(workbook, format, proposer->scratch, &sheets, &count, error))
        return false;
    if (count == 1 || format->sheet_count) {
        table->sheet = sheets[0];
        return true;
    }
    const char **names = WEIR_ARENA_NEW(proposer->scratch, const char *, count + 1);
    const char **examples = WEIR_ARENA_NEW(proposer->scratch, const char *, count);
    if (!names || !examples)
        return false;
    for (size_t index = 0; index < count; index++) {
        struct sheet_table top = {.sheet = sheets[index]};
        names[index] = sheets[index]->name;
        if (index < MAX_SHEETS_SHOWN &&
            sheet_table_sample(&top, workbook, format, 1, 1, proposer->scratch, &(struct weir_error){0}) &&
            top.sample.count)
            examples[index] = row_example(proposer, top.sample.rows);
    }
    propose_question(proposer, "sheet", names, examples, "several sheets have rows");
    return true;
}

static bool propose_table(struct proposer *proposer, struct workbook *workbook, struct sheet_format *format,
                          struct sheet_table *table, struct weir_error *error)
{
    struct table_sample *sample = &table->sample;
    if (!sheet_table_sample(table, workbook, format, SAMPLE_ROWS, SAMPLE_ROWS, proposer->scratch, error))
        return false;
    table->header_row = format->header.is_placed ? 0 : header_guess(sample);
    uint64_t above = table->header_row < sample->count ? sample->rows[table->header_row].offset - 1 : 0;
    if (!propose_header(proposer, sample, above, &table->header_row, &format->header))
        return true;
    if (!table->has_more_rows)
        propose_footer(proposer, sample, table->header_row + format->header.has_header);
    if (!sheet_table_name_columns(table, workbook, format, proposer->scratch, error))
        return false;
    propose_columns(proposer, &table->columns, sample, table->header_row + format->header.has_header);
    return true;
}

bool propose_sheet(struct proposer *proposer, const char *path, struct weir_error *error)
{
    struct sheet_format format;
    struct workbook workbook;
    struct sheet_table table = {0};
    if (!sheet_format_from_settings(&format, &proposer->given, proposer->scratch))
        return false;
    proposer->rules = format.cells;
    proposer->has_number_cells = true;
    bool fine = workbook_read(&workbook, proposer->scratch->memory, NULL, path, error);
    workbook.strings.options = proposer->options;
    fine = fine && sheet_format_place(&format, &workbook, error) &&
           propose_which_sheet(proposer, &workbook, &format, &table, error) &&
           (!table.sheet || propose_table(proposer, &workbook, &format, &table, error));
    workbook_release(&workbook);
    return fine;
}
