#include "io/xlsx/extended_sheet.h"

#include "io/xlsx/sheet_reader.h"
#include "plan/operator.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TITLE_ROWS = 200 };

/* Gives how many of the columns the row names. */
static size_t match_header(struct extended_sheet *sheet, const struct sheet_reader *reader,
                           const struct weir_schema *schema, struct weir_text *name)
{
    size_t count = 0;
    memset(sheet->places, UINT8_MAX, schema->count * sizeof *sheet->places);
    WEIR_EACH (cell, reader->cells, reader->cell_count) {
        char room[FORMAT_ROOM];
        struct span text = sheet_cell_text(reader, cell, TYPE_OF(WEIR_TEXT), '.', room);
        weir_text_truncate(name, 0);
        weir_text_append(name, text.bytes, text.length);
        int column = weir_schema_find(schema, weir_text_string(name));
        if (column >= 0 && sheet->places[column] == UINT32_MAX) {
            sheet->columns[count++] = (size_t)column;
            sheet->places[column] = cell->column;
        }
    }
    return count;
}

static bool survey_rows(struct extended_sheet *sheet, struct sheet_reader *reader, const struct weir_schema *schema,
                        bool has_header, struct weir_error *error)
{
    struct weir_text name = {.memory = reader->text.memory};
    size_t matched = has_header ? 0 : schema->count, lacking = 0;
    bool fine;
    for (size_t row = 0; (fine = sheet_reader_next(reader, error)) && reader->has_row; row++) {
        size_t count = matched < schema->count && row < MAX_TITLE_ROWS ? match_header(sheet, reader, schema, &name) : 0;
        for (size_t column = schema->count; count > matched && column--;)
            lacking = sheet->places[column] == UINT32_MAX ? column : lacking;
        matched = MAX(matched, count);
        reader->skips_strings_to = matched == schema->count ? SHEET_MAX_COLUMNS : 0;
        sheet->rows = sheet->old_rows = reader->row_number;
        sheet->width = MAX(sheet->width, reader->cell_count ? reader->cells[reader->cell_count - 1].column + 1 : 0);
    }
    fine &= !name.failed;
    weir_text_free(&name);
    sheet->is_exact = reader->is_exact;
    sheet->width = MAX(sheet->width, (uint32_t)schema->count);
    if (!fine || !sheet->old_rows || matched == schema->count)
        return fine;
    weir_fail_setting(error, "append", "its header has no column %s; rename or drop that in a Select",
                      schema->fields[lacking].name);
    return fail_on_sheet(error, reader->workbook, reader->sheet, 0, "");
}

bool extended_sheet_find(struct workbook *workbook, struct flow_operator *op, const char *name, bool has_header,
                         struct extended_sheet **extended, struct weir_error *error)
{
    const struct weir_schema *schema = operator_input_schema(op, 0);
    const struct worksheet *old = workbook_find_sheet(workbook, name);
    *extended = NULL;
    if (!old)
        return true;
    struct extended_sheet *sheet = WEIR_ARENA_NEW(&workbook->arena, struct extended_sheet, 1);
    if (!sheet || !(sheet->columns = WEIR_ARENA_NEW(&workbook->arena, size_t, schema->count + 1)) ||
        !(sheet->places = WEIR_ARENA_NEW(&workbook->arena, uint32_t, schema->count + 1)))
        return false;
    for (uint32_t column = 0; column < schema->count; column++)
        sheet->columns[column] = sheet->places[column] = column;
    /* The workbook that is being edited has not read its texts. */
    struct workbook whole;
    struct sheet_reader reader = {0};
    bool fine = workbook_read(&whole, op->memory, op, workbook->archive.path, error) &&
                sheet_reader_open(&reader, &whole, old, (struct sheet_reading){.keeps_totals = true}, error) &&
                survey_rows(sheet, &reader, schema, has_header, error) &&
                defined_names_find(workbook, NULL, old, &sheet->names, &sheet->name_count, error);
    sheet_reader_close(&reader);
    workbook_release(&whole);
    *extended = sheet->old_rows ? sheet : NULL;
    return fine;
}

void extended_sheet_start(struct extended_sheet *sheet, struct xml_edit *xml, const char *space, const char *name,
                          const char **attributes)
{
    if (strcmp(name, "dimension") == 0) {
        xml_edit_add(xml, sheet->is_exact ? "<!--" EXACT_SHEET_COMMENT "-->" : "");
        xml->attribute = "ref";
        xml->value = weir_label_format("A1:%s", cell_place_label((struct cell_place){sheet->width, sheet->rows}).text);
    } else if (strcmp(name, "sheetData") == 0) {
        /* The new rows have no prefix, whatever the old ones have. */
        xml->attribute = "xmlns";
        xml->value = weir_label_format("%s", space);
    } else if (strcmp(name, "row") == 0 && xml->part.depth == 3) {
        const char *number = attribute_value(attributes, "r");
        sheet->copied_row = *number ? (uint32_t)strtoul(number, NULL, 10) : sheet->copied_row + 1;
        xml->drops = sheet->copied_row > sheet->old_rows && sheet->copied_row <= sheet->rows;
        if (sheet->copied_row > sheet->rows)
            extended_sheet_end(sheet, xml, "sheetData");
    }
}

void extended_sheet_end(struct extended_sheet *sheet, struct xml_edit *xml, const char *name)
{
    struct xml_draft *rows = strcmp(name, "sheetData") == 0 ? sheet->draft : NULL;
    char block[16 * KILOBYTE];
    for (size_t size; rows && !xml->draft->xml.failed && (size = MIN(rows->written - rows->put, sizeof block));
         rows->put += size) {
        xml_edit_add(xml, "");
        bool is_read = file_read_at(rows->file, block, size, rows->put, xml->part.error);
        weir_text_append(&xml->draft->xml, block, is_read ? size : 0);
        xml->draft->xml.failed |= !is_read || !xml_draft_drain(xml->draft, xml->part.error);
    }
}

static int compare_index(const void *index, const void *name)
{
    return COMPARE(*(const size_t *)index, ((const struct defined_name *)name)->index);
}

void extended_sheet_name(const struct extended_sheet *sheet, struct xml_edit *xml, size_t index,
                         const char **attributes)
{
    const struct defined_name *name =
        sheet->name_count ? bsearch(&index, sheet->names, sheet->name_count, sizeof *name, compare_index) : NULL;
    /* One that begins there too is a single row or cell, such as a total, unless that is the header. */
    if (!name || name->range.last.row != sheet->old_rows ||
        (name->range.first.row == sheet->old_rows && sheet->old_rows > 1))
        return;
    struct weir_text element = {.memory = xml->draft->xml.memory}, formula = element;
    char first[COLUMN_LETTERS_ROOM + 1] = {0}, last[COLUMN_LETTERS_ROOM + 1] = {0};
    column_letters(first, name->range.first.column);
    column_letters(last, name->range.last.column);
    weir_text_add_quoted(&formula, name->sheet->name, '\'');
    weir_text_format(&formula, "!$%s$%u:$%s$%u", first, name->range.first.row, last, sheet->rows);
    weir_text_add(&element, "<definedName");
    for (; *attributes; attributes += 2)
        xml_add_attribute(&element, attributes[0], attributes[1]);
    weir_text_add(&element, ">");
    xml_add_escaped(&element, span_of(weir_text_string(&formula)), false);
    weir_text_add(&element, "</definedName>");
    xml_edit_add(xml, weir_text_string(&element));
    xml->drops = true;
    xml->draft->xml.failed |= element.failed || formula.failed;
    weir_text_free(&element);
    weir_text_free(&formula);
}
