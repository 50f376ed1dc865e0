#include "io/xlsx/sheet_reader.h"

#include "data/values/parse.h"
#include "io/xlsx/formula.h"

#include <stdlib.h>

#define SAMPLE_ROW_BYTES MEGABYTE
#define QUICKLY_UNPACKED_BYTES (8 * MEGABYTE)
/* What is kept of each cell once a row is too long. */
enum { MIN_CELL_BYTES = 128 };
/* A cell's type is known by the first letter of its `t`, but for two that share theirs. */
enum {
    NUMBER_TYPE = 'n',
    BOOL_TYPE = 'b',
    SHARED_TYPE = 's',
    FORMULA_TEXT_TYPE = 'f',
    INLINE_TYPE = 'i',
    DATE_TYPE = 'd'
};

bool fail_on_sheet(struct weir_error *error, const struct workbook *workbook, const struct worksheet *sheet, size_t row,
                   const char *column)
{
    return error->message[0] &&
           weir_fail_within(error, "%s, sheet %s%s%s%s", file_name(workbook->archive.file),
                            weir_excerpt(sheet->name, strlen(sheet->name)).text,
                            row ? weir_label_format(", row %zu", row).text : "", column[0] ? ", column " : "", column);
}

static bool fail_misplaced(const struct sheet_reader *reader, const char *what, const char *reference)
{
    return archive_fail(reader->part.archive, reader->part.error, "sheet %s has a %s out of place: %s",
                        reader->sheet->name, what, weir_excerpt(reference, strlen(reference)).text);
}

static bool enter_row(struct sheet_reader *reader, uint32_t number)
{
    reader->row_number = number;
    reader->next_column = 0;
    reader->cell_count = 0;
    reader->part.dropped_bytes = 0;
    weir_text_truncate(&reader->text, 0);
    return sheet_ranges_reach_row(&reader->ranges, reader->row_number);
}

/* A row or cell that does not say where it is follows the one before. */
static bool start_row(struct sheet_reader *reader, const char **attributes)
{
    const char *reference = attribute_value(attributes, "r");
    unsigned long number = reference[0] ? strtoul(reference, NULL, 10) : reader->row_number + 1UL;
    if (number <= reader->row_number || number > SHEET_MAX_ROWS)
        return fail_misplaced(reader, "row", reference);
    return enter_row(reader, (uint32_t)number);
}

static bool start_cell(struct sheet_reader *reader, const char **attributes)
{
    const char *reference = attribute_value(attributes, "r"), *type = attribute_value(attributes, "t");
    struct cell_place named = {.column = reader->next_column + 1};
    if (reference[0])
        cell_place_parse(reference, &named);
    uint32_t place = named.column;
    if (place <= reader->next_column || place > SHEET_MAX_COLUMNS)
        return fail_misplaced(reader, "cell", reference);
    unsigned long style = strtoul(attribute_value(attributes, "s"), NULL, 10);
    reader->cell = (struct sheet_cell){.column = place - 1, .start = reader->text.length};
    if (style < reader->workbook->style_count)
        reader->cell.style = reader->workbook->styles[style];
    reader->cell_type = (char)(!type[0] ? NUMBER_TYPE : strcmp(type, "str") == 0 ? FORMULA_TEXT_TYPE : type[0]);
    reader->next_column = place;
    reader->in_cell = true;
    reader->has_value = false;
    reader->part.max_text = MAX(reader->max_row_text, reader->text.length + MIN_CELL_BYTES);
    return true;
}

static void start_formula(struct sheet_reader *reader, const char **attributes)
{
    reader->cell.is_result = true;
    reader->part.text = &reader->formula;
    weir_text_truncate(&reader->formula, 0);
    if (strcmp(attribute_value(attributes, "t"), "array") != 0 ||
        !cell_range_parse(attribute_value(attributes, "ref"), &reader->array))
        reader->array = (struct cell_range){0};
}

static bool on_start(struct xml_part *part, const char *name, const char **attributes)
{
    struct sheet_reader *reader = part->context;
    if (!reader->in_sheet_data) {
        reader->in_sheet_data = strcmp(name, "sheetData") == 0;
        if (strcmp(name, "dimension") == 0 && !cell_range_parse(attribute_value(attributes, "ref"), &reader->dimension))
            reader->dimension = (struct cell_range){0};
    } else if (!reader->in_cell) {
        return strcmp(name, "c") == 0 ? start_cell(reader, attributes)
                                      : strcmp(name, "row") != 0 || start_row(reader, attributes);
    } else if (strcmp(name, "v") == 0) {
        part->text = reader->has_value ? NULL : &reader->text;
        reader->has_value = true;
    } else if (strcmp(name, "f") == 0) {
        start_formula(reader, attributes);
    } else if (strcmp(name, "is") == 0) {
        /* Some programs write a value as well. The text is what is shown. */
        weir_text_truncate(&reader->text, reader->cell.start);
        reader->cell_type = INLINE_TYPE;
        reader->has_value = true;
    } else {
        string_element_start(&reader->string, part, name, &reader->text);
    }
    return true;
}

static void on_comment(struct xml_part *part, const char *text)
{
    struct sheet_reader *reader = part->context;
    reader->is_exact |= !reader->reading.range.last.row && strcmp(text, EXACT_SHEET_COMMENT) == 0;
}

static bool look_up_string(struct sheet_reader *reader)
{
    const char *digits = reader->text.bytes + reader->cell.start;
    char *end;
    unsigned long long index = strtoull(digits, &end, 10);
    if (end == digits)
        return fail_misplaced(reader, "text", digits);
    weir_text_truncate(&reader->text, reader->cell.start);
    return shared_strings_get(&reader->workbook->strings, index, &reader->part, &reader->text);
}

static bool lacks_result(const struct sheet_reader *reader, struct span value)
{
    if (reader->cell_type == NUMBER_TYPE && value.length == 1 && value.bytes[0] == '0')
        return reader->workbook->has_zero_placeholders;
    bool is_text = reader->cell_type == FORMULA_TEXT_TYPE || reader->cell_type == INLINE_TYPE;
    return !reader->has_value || (!value.length && !is_text);
}

static bool decode_value(struct sheet_reader *reader)
{
    struct sheet_cell *cell = &reader->cell;
    struct weir_text *text = &reader->text;
    if (reader->cell_type == NUMBER_TYPE || reader->cell_type == DATE_TYPE) {
        cell->kind = reader->cell_type == NUMBER_TYPE ? CELL_OF_NUMBER : CELL_OF_DATE;
    } else if (reader->cell_type == BOOL_TYPE) {
        bool is_true = text->bytes[cell->start] == '1' || text->bytes[cell->start] == 't';
        weir_text_truncate(text, cell->start);
        weir_text_add(text, is_true ? "true" : "false");
    } else if (reader->cell_type == FORMULA_TEXT_TYPE) {
        xml_unescape(text, cell->start);
    } else if (reader->cell_type == SHARED_TYPE) {
        return (cell->column >= reader->skips_strings_from && cell->column < reader->skips_strings_to) ||
               look_up_string(reader);
    }
    return true;
}

static bool is_left_out(const struct sheet_reader *reader, struct cell_place place)
{
    const struct cell_range *range = &reader->reading.range;
    return (range->last.row &&
            (place.row > range->last.row || place.column < range->first.column || place.column > range->last.column)) ||
           sheet_ranges_cover(&reader->ranges, RANGE_MERGED, place);
}

static bool end_cell(struct sheet_reader *reader)
{
    struct sheet_cell *cell = &reader->cell;
    struct weir_text *text = &reader->text;
    struct cell_place place = {cell->column + 1, reader->row_number};
    struct span value = {weir_text_string(text) + cell->start, text->length - cell->start};
    bool is_pending = cell->is_result ? lacks_result(reader, value)
                                      : sheet_ranges_cover(&reader->ranges, RANGE_NOT_CALCULATED, place);
    reader->in_cell = false;
    if (is_pending && cell->is_result && reader->array.first.row &&
        !sheet_ranges_enter(&reader->ranges, RANGE_NOT_CALCULATED, reader->array))
        return false;
    if (is_left_out(reader, place) || (!value.length && !is_pending && !reader->is_exact))
        return true;
    if (is_pending) {
        cell->kind = CELL_NOT_CALCULATED;
        weir_text_truncate(text, cell->start);
    } else if (value.length && !decode_value(reader)) {
        return false;
    }
    cell->is_total = cell->is_result && formula_is_total(weir_text_string(&reader->formula), place);
    cell->length = text->length - cell->start;
    if (text->failed || !WEIR_RESERVE(text->memory, reader->cells, reader->cell_capacity, reader->cell_count + 1))
        return false;
    reader->cells[reader->cell_count++] = *cell;
    return true;
}

static bool is_table_total(const struct sheet_reader *reader, const struct sheet_cell *cell)
{
    return sheet_ranges_cover(&reader->ranges, RANGE_TOTALS, (struct cell_place){cell->column + 1, reader->row_number});
}

/* A table's totals may stand beside the data of another. They are then taken out of the row. */
static enum row_kind sort_out_totals(struct sheet_reader *reader)
{
    bool has_other_cells = false, has_total = false, has_own_number = false;
    WEIR_EACH (cell, reader->cells, reader->cell_count) {
        if (is_table_total(reader, cell))
            continue;
        has_other_cells = has_other_cells || !sheet_cell_is_blank(reader, cell);
        has_total |= cell->is_total;
        has_own_number |= !cell->is_result && cell->kind != CELL_OF_TEXT;
    }
    if (!has_other_cells)
        return ROW_OF_TABLE_TOTALS;
    size_t kept = 0;
    WEIR_EACH (cell, reader->cells, reader->cell_count)
        if (!is_table_total(reader, cell))
            reader->cells[kept++] = *cell;
    reader->cell_count = kept;
    return !has_total ? ROW_OF_DATA : has_own_number ? ROW_WITH_A_TOTAL : ROW_OF_TOTALS;
}

static bool end_row(struct sheet_reader *reader)
{
    size_t bytes = reader->text.length + reader->part.dropped_bytes;
    if (!reader->reading.is_sample && bytes > reader->max_row_text)
        return fail_long_text(reader->text.memory, bytes, "the row", reader->part.error) ||
               fail_on_sheet(reader->part.error, reader->workbook, reader->sheet, reader->row_number, "");
    reader->has_row = reader->is_exact;
    for (size_t index = 0; !reader->has_row && index < reader->cell_count; index++)
        reader->has_row = !sheet_cell_is_blank(reader, &reader->cells[index]);
    if (!reader->has_row)
        return true;
    reader->row_kind = reader->reading.keeps_totals || reader->is_exact ? ROW_OF_DATA : sort_out_totals(reader);
    if (!reader->workbook->old)
        xml_part_pause(&reader->part);
    return true;
}

static bool on_end(struct xml_part *part, const char *name)
{
    struct sheet_reader *reader = part->context;
    if (reader->in_cell) {
        string_element_end(&reader->string, part, name);
        return strcmp(name, "c") != 0 || end_cell(reader);
    }
    reader->in_sheet_data &= strcmp(name, "sheetData") != 0;
    return !reader->in_sheet_data || strcmp(name, "row") != 0 || end_row(reader);
}

static bool open_reader(struct sheet_reader *reader, struct workbook *workbook, const struct worksheet *sheet,
                        struct sheet_reading reading, struct weir_error *error)
{
    struct weir_memory *memory = workbook->arena.memory;
    *reader = (struct sheet_reader){.text.memory = memory,
                                    .workbook = workbook,
                                    .sheet = sheet,
                                    .reading = reading,
                                    .part = {on_start, on_end, reader, .comment = on_comment},
                                    .ranges = {memory, memory_reservable(memory)},
                                    .formula.memory = memory,
                                    .max_row_text = reading.is_sample ? SAMPLE_ROW_BYTES : row_max_text(memory)};
    if (workbook->old)
        return biff_list_cells(&reader->old, &reader->ranges, workbook, sheet, error);
    return xml_part_open(&reader->part, &workbook->archive, sheet->part, error) &&
           sheet_ranges_read_totals(&reader->ranges, workbook, sheet, error) &&
           ((reading.is_sample && reader->part.size > QUICKLY_UNPACKED_BYTES) ||
            sheet_ranges_read_merged(&reader->ranges, workbook, sheet, error));
}

static bool read_old_cell(struct sheet_reader *reader, size_t index, struct weir_error *error)
{
    const struct workbook *workbook = reader->workbook;
    struct biff_cell cell;
    reader->cell = (struct sheet_cell){biff_cell_place(&reader->old, index).column - 1, .start = reader->text.length};
    weir_text_truncate(&reader->formula, 0);
    if (!biff_read_cell(&reader->old, index, workbook, &cell, &reader->text, &reader->formula, error))
        return false;
    if (cell.style < workbook->style_count)
        reader->cell.style = workbook->styles[cell.style];
    reader->cell.is_result = cell.is_result;
    reader->cell_type = cell.value == BIFF_NUMBER ? NUMBER_TYPE : INLINE_TYPE;
    reader->has_value = cell.value != BIFF_NO_RESULT;
    return end_cell(reader);
}

static bool read_old_row(struct sheet_reader *reader, struct weir_error *error)
{
    struct xml_part *part = &reader->part;
    part->error = error;
    part->size = reader->old.count;
    if ((part->has_ended = part->bytes_read == part->size))
        return true;
    bool fine = enter_row(reader, biff_cell_place(&reader->old, part->bytes_read).row);
    while (fine && part->bytes_read < part->size &&
           biff_cell_place(&reader->old, part->bytes_read).row == reader->row_number)
        fine = read_old_cell(reader, part->bytes_read++, error);
    return fine && end_row(reader);
}

static bool read_row(struct sheet_reader *reader, struct weir_error *error)
{
    for (reader->has_row = false; !reader->has_row && !reader->part.has_ended;)
        if (!(reader->workbook->old ? read_old_row(reader, error) : xml_part_advance(&reader->part, error)))
            return false;
    return true;
}

bool sheet_reader_open(struct sheet_reader *reader, struct workbook *workbook, const struct worksheet *sheet,
                       struct sheet_reading reading, struct weir_error *error)
{
    bool fine = open_reader(reader, workbook, sheet, reading, error);
    if (!fine || !reading.skipped_last_rows)
        return fine;
    reader->ahead = weir_alloc(workbook->arena.memory, sizeof *reader->ahead);
    fine = reader->ahead && open_reader(reader->ahead, workbook, sheet, reading, error);
    for (size_t row = 0; fine && row < reading.skipped_last_rows && !reader->ahead->part.has_ended; row++)
        fine = read_row(reader->ahead, error);
    return fine;
}

bool sheet_reader_next(struct sheet_reader *reader, struct weir_error *error)
{
    reader->has_row = false;
    if (reader->ahead && !read_row(reader->ahead, error))
        return false;
    return (reader->ahead && !reader->ahead->has_row) || read_row(reader, error);
}

void sheet_reader_close(struct sheet_reader *reader)
{
    if (reader->ahead)
        sheet_reader_close(reader->ahead);
    weir_free(reader->ahead);
    xml_part_close(&reader->part);
    sheet_ranges_free(&reader->ranges);
    weir_free(reader->old.cells);
    weir_free(reader->cells);
    weir_text_free(&reader->formula);
    weir_text_free(&reader->text);
    *reader = (struct sheet_reader){0};
}

static struct span stored_text(const struct sheet_reader *reader, const struct sheet_cell *cell)
{
    return (struct span){weir_text_string(&reader->text) + cell->start, cell->length};
}

struct span sheet_cell_text(const struct sheet_reader *reader, const struct sheet_cell *cell,
                            struct weir_type column_type, char decimal_mark, char room[FORMAT_ROOM])
{
    struct span stored = stored_text(reader, cell);
    if (cell->kind != CELL_OF_NUMBER && cell->kind != CELL_OF_DATE)
        return stored;
    struct number_reading reading = {reader->workbook->dates, column_type, cell->is_result, decimal_mark};
    return (cell->kind == CELL_OF_DATE ? date_cell_text : number_cell_text)(span_trim(stored), cell->style, reading,
                                                                            room);
}

bool sheet_cell_is_blank(const struct sheet_reader *reader, const struct sheet_cell *cell)
{
    return cell->kind == CELL_OF_TEXT && !span_trim(stored_text(reader, cell)).length;
}

struct weir_label sheet_cell_name(const struct sheet_reader *reader, uint32_t column)
{
    return cell_place_label((struct cell_place){column + 1, reader->row_number});
}
