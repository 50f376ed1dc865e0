#include "workbooks/sheet_reader.h"

#include "formats/table_sample.h"
#include "values/parse.h"
#include "workbooks/serial_dates.h"

#include <stdlib.h>

enum { LETTERS = 26 };
/* A cell's type is known by the first letter of its `t`, but for two that share theirs. */
enum { NUMBER_TYPE = 'n', BOOL_TYPE = 'b', SHARED_TYPE = 's', FORMULA_TEXT_TYPE = 'f' };

static bool fail_misplaced(const struct sheet_reader *reader, const char *what, const char *reference)
{
    return archive_fail(reader->part.archive, reader->part.error, "sheet %s has a %s out of place: %s",
                        reader->sheet->name, what, weir_excerpt(reference, strlen(reference)).text);
}

/* A row or cell that does not say where it is follows the one before. */
static bool start_row(struct sheet_reader *reader, const char **attributes)
{
    const char *reference = attribute_value(attributes, "r");
    unsigned long number = reference[0] ? strtoul(reference, NULL, 10) : reader->row_number + 1UL;
    if (number <= reader->row_number || number > SHEET_MOST_ROWS)
        return fail_misplaced(reader, "row", reference);
    reader->row_number = (uint32_t)number;
    reader->next_column = 0;
    reader->cell_count = 0;
    weir_text_truncate(&reader->text, 0);
    return true;
}

static bool start_cell(struct sheet_reader *reader, const char **attributes)
{
    const char *reference = attribute_value(attributes, "r"), *type = attribute_value(attributes, "t");
    uint32_t place = reference[0] ? 0 : reader->next_column + 1;
    for (const char *letter = reference; *letter >= 'A' && *letter <= 'Z' && place <= SHEET_MOST_COLUMNS; letter++)
        place = place * LETTERS + (uint32_t)(*letter - 'A' + 1);
    if (place <= reader->next_column || place > SHEET_MOST_COLUMNS)
        return fail_misplaced(reader, "cell", reference);
    unsigned long style = strtoul(attribute_value(attributes, "s"), NULL, 10);
    reader->cell = (struct sheet_cell){.column = place - 1, .start = reader->text.length};
    if (style < reader->workbook->style_count)
        reader->cell.style = reader->workbook->styles[style];
    reader->cell_type = (char)(!type[0] ? NUMBER_TYPE : strcmp(type, "str") == 0 ? FORMULA_TEXT_TYPE : type[0]);
    reader->next_column = place;
    reader->in_cell = true;
    reader->has_formula = false;
    return true;
}

static bool on_start(struct xml_part *part, const char *name, const char **attributes)
{
    struct sheet_reader *reader = part->context;
    if (!reader->in_cell) {
        reader->in_sheet_data |= strcmp(name, "sheetData") == 0;
        if (reader->in_sheet_data && strcmp(name, "c") == 0)
            return start_cell(reader, attributes);
        return !reader->in_sheet_data || strcmp(name, "row") != 0 || start_row(reader, attributes);
    }
    if (strcmp(name, "v") == 0)
        part->text = &reader->text;
    else if (strcmp(name, "f") == 0)
        reader->has_formula = true;
    else
        string_element_start(&reader->string, part, name, &reader->text);
    return true;
}

static bool look_up_string(struct sheet_reader *reader)
{
    const char *digits = reader->text.bytes + reader->cell.start;
    char *end;
    unsigned long long index = strtoull(digits, &end, 10);
    if (end == digits)
        return fail_misplaced(reader, "text", digits);
    weir_text_truncate(&reader->text, reader->cell.start);
    return shared_strings_get(&reader->workbook->strings, index, &reader->text, reader->part.error) &&
           (reader->text.length <= ROW_MOST_BYTES ||
            weir_fail(reader->part.error, "%s has a row of more than the limit of %s",
                      file_name(reader->part.archive->file), weir_size_label(ROW_MOST_BYTES).text));
}

static bool end_cell(struct sheet_reader *reader)
{
    struct sheet_cell *cell = &reader->cell;
    struct weir_text *text = &reader->text;
    bool is_empty = text->length == cell->start;
    reader->in_cell = false;
    if (is_empty && (!reader->has_formula || reader->cell_type != NUMBER_TYPE))
        return true;
    if (reader->cell_type == NUMBER_TYPE) {
        cell->kind = is_empty ? CELL_NOT_CALCULATED : CELL_OF_NUMBER;
    } else if (reader->cell_type == BOOL_TYPE) {
        bool is_true = text->bytes[cell->start] == '1' || text->bytes[cell->start] == 't';
        weir_text_truncate(text, cell->start);
        weir_text_add(text, is_true ? "true" : "false");
    } else if (reader->cell_type == FORMULA_TEXT_TYPE) {
        xml_unescape(text, cell->start);
    } else if (reader->cell_type == SHARED_TYPE && !reader->skips_strings && !look_up_string(reader)) {
        return false;
    }
    cell->length = text->length - cell->start;
    if (text->failed || !WEIR_RESERVE(text->memory, reader->cells, reader->cell_capacity, reader->cell_count + 1))
        return false;
    reader->cells[reader->cell_count++] = *cell;
    return true;
}

static bool holds_anything(const struct sheet_reader *reader)
{
    for (size_t index = 0; index < reader->cell_count; index++)
        if (reader->cells[index].kind != CELL_OF_TEXT)
            return true;
    return span_trim((struct span){weir_text_string(&reader->text), reader->text.length}).length > 0;
}

static bool on_end(struct xml_part *part, const char *name)
{
    struct sheet_reader *reader = part->context;
    if (reader->in_cell) {
        string_element_end(&reader->string, part, name);
        return strcmp(name, "c") != 0 || end_cell(reader);
    }
    reader->in_sheet_data &= strcmp(name, "sheetData") != 0;
    if (reader->in_sheet_data && strcmp(name, "row") == 0 && holds_anything(reader)) {
        reader->has_row = true;
        xml_part_pause(part);
    }
    return true;
}

bool sheet_reader_open(struct sheet_reader *reader, struct workbook *workbook, const struct worksheet *sheet,
                       struct weir_error *error)
{
    *reader = (struct sheet_reader){.text.memory = workbook->arena.memory,
                                    .workbook = workbook,
                                    .sheet = sheet,
                                    .part = {on_start, on_end, reader}};
    return xml_part_open(&reader->part, &workbook->archive, sheet->part, error);
}

bool sheet_reader_next(struct sheet_reader *reader, struct weir_error *error)
{
    for (reader->has_row = false; !reader->has_row && !reader->part.has_ended;)
        if (!xml_part_advance(&reader->part, error))
            return false;
    return true;
}

void sheet_reader_close(struct sheet_reader *reader)
{
    xml_part_close(&reader->part);
    weir_free(reader->cells);
    weir_text_free(&reader->text);
    *reader = (struct sheet_reader){0};
}

struct span sheet_cell_text(const struct sheet_reader *reader, const struct sheet_cell *cell,
                            enum weir_kind column_kind, char decimal_mark, char room[FORMAT_ROOM])
{
    struct span stored = {weir_text_string(&reader->text) + cell->start, cell->length};
    if (cell->kind != CELL_OF_NUMBER)
        return stored;
    struct number_reading reading = {reader->workbook->counts_from_1904, column_kind, decimal_mark};
    return number_cell_text(span_trim(stored), cell->style, reading, room);
}

struct weir_label sheet_cell_name(const struct sheet_reader *reader, uint32_t column)
{
    char letters[8] = {0}, *first = letters + sizeof letters - 1;
    for (uint32_t place = column + 1; place; place = (place - 1) / LETTERS)
        *--first = (char)('A' + (place - 1) % LETTERS);
    return weir_label_format("%s%u", first, reader->row_number);
}
