#include "io/xlsx/sheet_table.h"

#include "io/table/table_settings.h"
#include "io/xlsx/defined_names.h"

#include <ctype.h>
#include <fnmatch.h>

#define MAX_SAMPLE_BYTES (2 * MEGABYTE)
#define MAX_SCANNED_BYTES (16 * MEGABYTE)
enum { HEAD_ROWS = 200, MAX_SAMPLE_CELLS = 100000 };

bool sheet_format_from_settings(struct sheet_format *format, const struct settings *settings, struct weir_arena *arena)
{
    *format = (struct sheet_format){.sheet = setting_text(settings, "sheet"),
                                    .range = setting_text(settings, "range"),
                                    .skipped_rows = (uint64_t)setting_int(settings, skip_rows_property.key),
                                    .keeps_empty_rows = setting_bool(settings, keep_empty_rows_property.key),
                                    .totals = setting_choice(settings, "totals_rows"),
                                    .skipped_last_rows = (size_t)setting_int(settings, skip_last_rows_property.key),
                                    .keeps_footer = setting_bool(settings, keep_footer_property.key) ||
                                                    setting_choice(settings, "totals_rows") == TOTALS_KEEP,
                                    .header = header_rules_from_settings(settings)};
    format->sheets = setting_items(settings, "sheets", &format->sheet_count);
    return cell_rules_from_settings(&format->cells, settings, arena);
}

/* A3:F90, or with no end to its rows, A3:F or A:F. */
static bool read_open_range(const char *written, struct cell_range *range)
{
    struct weir_label text = weir_label_format("%s", written);
    for (char *letter = text.text; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    const char *colon = cell_place_parse(text.text, &range->first);
    if (*colon != ':' || *cell_place_parse(colon + 1, &range->last))
        return false;
    range->first.row = MAX(range->first.row, 1);
    range->last.row = range->last.row ? range->last.row : SHEET_MAX_ROWS;
    return range->first.column && range->first.column <= range->last.column &&
           range->last.column <= SHEET_MAX_COLUMNS && range->first.row <= range->last.row;
}

bool sheet_format_place(struct sheet_format *format, struct workbook *workbook, struct weir_error *error)
{
    struct defined_name *names = NULL;
    size_t count = 0;
    if (!format->range)
        return true;
    if (!strchr(format->range, ':') && !defined_names_find(workbook, format->range, NULL, &names, &count, error))
        return false;
    const struct defined_name *named = NULL;
    WEIR_EACH (name, names, count) {
        if (format->sheet && workbook_find_sheet(workbook, format->sheet) != name->sheet)
            continue;
        if (named)
            return weir_fail_setting(error, "sheet", "several sheets of %s have a range %s; set sheet to one",
                                     workbook->archive.path, format->range);
        named = name;
    }
    if (named) {
        format->sheet = named->sheet->name;
        format->cells_read = named->range;
    } else if (!format->sheet && workbook_find_sheet(workbook, format->range)) {
        format->sheet = format->range;
        return true;
    } else if (!read_open_range(format->range, &format->cells_read)) {
        return weir_fail_setting(error, "range", "%s is not a range such as A3:F90, nor the name of one in %s",
                                 format->range, workbook->archive.path);
    }
    format->skipped_rows += format->cells_read.first.row - 1;
    format->header.is_placed = true;
    return true;
}

struct sheet_reading sheet_format_reading(const struct sheet_format *format, bool is_sample)
{
    return (struct sheet_reading){is_sample, format->totals == TOTALS_KEEP, format->skipped_last_rows,
                                  format->cells_read};
}

static struct weir_label with_name(struct weir_label names, const struct worksheet *sheet)
{
    return weir_label_format("%s%s%s", names.text, names.text[0] ? ", " : "",
                             weir_excerpt(sheet->name, strlen(sheet->name)).text);
}

static bool find_named_sheet(const struct workbook *workbook, const char *name, const struct worksheet **found,
                             struct weir_error *error)
{
    struct weir_spelling spelling = {.wanted = name};
    struct weir_label names = {0};
    *found = workbook_find_sheet(workbook, name);
    WEIR_EACH (sheet, workbook->sheets, workbook->sheet_count) {
        weir_spelling_offer(&spelling, sheet->name);
        names = with_name(names, sheet);
    }
    return *found ||
           weir_fail_setting(error, "sheet", "%s has no sheet %s among %s%s", file_name(workbook->archive.file), name,
                             names.text, weir_spelling_hint(&spelling).text);
}

/* No sheet's name has a character that makes a pattern. */
static bool is_pattern(const char *name)
{
    return strpbrk(name, "*?[");
}

static bool is_wanted(const struct sheet_format *format, const struct worksheet *sheet)
{
    WEIR_EACH (item, format->sheets, format->sheet_count)
        if (is_pattern(item->text) ? !sheet->is_hidden && fnmatch(item->text, sheet->name, FNM_CASEFOLD) == 0
                                   : weir_names_match(item->text, sheet->name))
            return true;
    return !format->sheet_count && !sheet->is_hidden;
}

bool sheets_to_consider(struct workbook *workbook, const struct sheet_format *format, struct weir_arena *arena,
                        const struct worksheet ***sheets, size_t *count, struct weir_error *error)
{
    const struct worksheet **found = *sheets = WEIR_ARENA_NEW(arena, const struct worksheet *, workbook->sheet_count);
    *count = 1;
    if (!found || format->sheet)
        return found && find_named_sheet(workbook, format->sheet, found, error);
    WEIR_EACH (item, format->sheets, format->sheet_count)
        if (!is_pattern(item->text) && !find_named_sheet(workbook, item->text, found, error))
            return strcpy(error->property, "sheets"), false;
    found[0] = workbook->sheets;
    size_t filled = 0;
    bool has_choice = workbook->sheet_count > 1 || format->sheet_count;
    for (size_t index = 0; has_choice && index < workbook->sheet_count; index++) {
        struct sheet_reader reader;
        if (!is_wanted(format, &workbook->sheets[index]))
            continue;
        bool read = sheet_reader_open(&reader, workbook, &workbook->sheets[index],
                                      (struct sheet_reading){.is_sample = true}, error) &&
                    sheet_reader_next(&reader, error);
        if (reader.has_row)
            found[filled++] = reader.sheet;
        sheet_reader_close(&reader);
        if (!read)
            return false;
    }
    *count = MAX(filled, 1);
    return filled || !format->sheet_count ||
           weir_fail_setting(error, "sheets", "%s has no sheet with rows among those that sheets names",
                             workbook->archive.path);
}

static size_t row_width(const struct sheet_reader *reader)
{
    size_t filled = reader->cell_count ? reader->cells[reader->cell_count - 1].column + 1 : 1;
    return reader->is_exact ? MAX(filled, reader->dimension.last.column) : filled;
}

static bool sample_row(struct table_sample *sample, const struct sheet_reader *reader, char decimal_mark,
                       struct weir_arena *arena)
{
    struct table_row row = {.count = row_width(reader), .offset = reader->row_number};
    row.fields = WEIR_ARENA_NEW(arena, struct table_field, row.count);
    if (!row.fields || !WEIR_ARENA_EXTEND(arena, sample->rows, sample->count))
        return false;
    WEIR_EACH (cell, reader->cells, reader->cell_count) {
        char room[FORMAT_ROOM];
        struct span text = sheet_cell_text(reader, cell, TYPE_OF(WEIR_TEXT), decimal_mark, room);
        row.fields[cell->column].text = (struct span){weir_arena_copy(arena, text.bytes, text.length), text.length};
        row.fields[cell->column].is_quoted = cell->kind == CELL_OF_TEXT && !sheet_cell_is_blank(reader, cell);
    }
    sample->rows[sample->count++] = row;
    return !arena->exhausted;
}

/* As a spreadsheet saves CSV, every row gets as many fields as the widest. */
static bool square_off(struct table_sample *sample, size_t width, struct weir_arena *arena)
{
    WEIR_EACH (row, sample->rows, sample->count) {
        struct table_field *fields =
            row->count < width ? WEIR_ARENA_NEW(arena, struct table_field, width) : row->fields;
        if (!fields)
            return false;
        for (size_t field = 0; field < width; field++)
            fields[field] = field < row->count && row->fields[field].text.bytes
                                ? row->fields[field]
                                : (struct table_field){.text = span_of("")};
        row->fields = fields;
        row->count = width;
    }
    return true;
}

bool sheet_table_sample(struct sheet_table *table, struct workbook *workbook, const struct sheet_format *format,
                        size_t max_rows, size_t rows_with_text, struct weir_arena *arena, struct weir_error *error)
{
    struct table_sample *sample = &table->sample;
    struct sheet_reader reader;
    size_t width = 0, bytes = 0;
    bool fine = sheet_reader_open(&reader, workbook, table->sheet, sheet_format_reading(format, true), error);
    while (fine && sample->count < max_rows && bytes < MAX_SAMPLE_BYTES) {
        reader.skips_strings_to = sample->count >= rows_with_text ? SHEET_MAX_COLUMNS : 0;
        fine = sheet_reader_next(&reader, error);
        if (!fine || !reader.has_row)
            break;
        if (reader.row_number <= format->skipped_rows || reader.row_kind != ROW_OF_DATA)
            continue;
        size_t new_width = MAX(width, row_width(&reader));
        if (new_width * (sample->count + 1) > MAX_SAMPLE_CELLS)
            break;
        width = new_width;
        bytes += reader.text.length;
        fine = sample_row(sample, &reader, format->cells.style.decimal_mark, arena);
    }
    table->has_more_rows = reader.has_row;
    table->dimension = reader.dimension;
    table->is_exact = reader.is_exact;
    sheet_reader_close(&reader);
    return fine && square_off(sample, width, arena);
}

/* Columns of a sheet, from 0. `end` is past the last. */
struct column_extent {
    uint32_t first, end;
};

static struct column_extent sampled_extent(const struct sheet_table *table)
{
    const struct table_sample *sample = &table->sample;
    struct column_extent extent = {(uint32_t)sample->rows->count - 1, 0};
    if (table->is_exact)
        return (struct column_extent){0, (uint32_t)sample->rows->count};
    for (size_t row = table->header_row; row < sample->count; row++) {
        extent.end = MAX(extent.end, (uint32_t)row_filled_width(&sample->rows[row]));
        for (uint32_t field = 0; field < extent.first; field++)
            if (span_trim(sample->rows[row].fields[field].text).length)
                extent.first = field;
    }
    return extent;
}

/* A column with no name may have its first value below the sample. Most sheets state their width, which saves
 * looking; but some writers always state A1. */
static bool take_in_late_columns(const struct sheet_table *table, struct workbook *workbook,
                                 const struct sheet_format *format, struct column_extent *extent,
                                 struct weir_error *error)
{
    struct cell_range said = table->dimension;
    if (!table->has_more_rows ||
        (said.last.row > 1 && said.first.column > extent->first && said.last.column <= extent->end))
        return true;
    struct sheet_reader reader;
    bool fine = sheet_reader_open(&reader, workbook, table->sheet, sheet_format_reading(format, true), error);
    size_t sampled = table->sample.rows[table->sample.count - 1].offset;
    while (fine && reader.part.bytes_read < MAX_SCANNED_BYTES) {
        reader.skips_strings_from = extent->first;
        reader.skips_strings_to = extent->end;
        fine = sheet_reader_next(&reader, error);
        if (!reader.has_row)
            break;
        WEIR_EACH (cell, reader.cells, reader.cell_count)
            if (reader.row_number > sampled && reader.row_kind == ROW_OF_DATA && !sheet_cell_is_blank(&reader, cell))
                *extent = (struct column_extent){MIN(extent->first, cell->column), MAX(extent->end, cell->column + 1)};
    }
    sheet_reader_close(&reader);
    return fine;
}

bool sheet_table_name_columns(struct sheet_table *table, struct workbook *workbook, const struct sheet_format *format,
                              struct weir_arena *arena, struct weir_error *error)
{
    struct table_sample *sample = &table->sample;
    struct header_rules rules = format->header;
    size_t number = table->header_row < sample->count ? sample->rows[table->header_row].offset : 0;
    table->first_row = (uint32_t)(rules.has_header ? number : MIN(format->skipped_rows, UINT32_MAX - 1)) + 1;
    if (number) {
        struct column_extent extent = sampled_extent(table);
        /* With no header, columns go by their place, and the first may just happen to be empty. */
        extent.first = rules.has_header ? extent.first : MAX(format->cells_read.first.column, 1) - 1;
        if (!take_in_late_columns(table, workbook, format, &extent, error))
            return false;
        /* Unlike a line of text, a row does not show how many empty cells end it. */
        size_t width =
            MAX(MAX(sample->rows->count, extent.end), rules.has_header ? 0 : extent.first + rules.declared.count);
        width = MAX(width, MIN(extent.first + last_declared_place(&rules.declared), SHEET_MAX_COLUMNS));
        sample->count = MIN(sample->count, MAX(table->header_row + 2, 2 * MAX_SAMPLE_CELLS / (width + 1)));
        if (!square_off(sample, width, arena))
            return false;
        /* A table need not begin in column A. */
        table->first_column = extent.first;
        for (size_t row = table->header_row; row < sample->count; row++) {
            sample->rows[row].fields += extent.first;
            sample->rows[row].count -= extent.first;
        }
        rules.min_columns = extent.end - MIN(extent.first, extent.end);
    }
    return header_columns(sample, table->header_row, &rules, arena, &table->columns, error) ||
           fail_on_sheet(error, workbook, table->sheet, number, "");
}

/* A first row that has all the declared names and spans the table is its header, whatever the rows below it say. */
static bool first_row_is_header(const struct table_sample *sample, const struct sheet_format *format,
                                struct header_place place)
{
    return place.row == 0 && place.matches == format->header.declared.count &&
           row_filled_width(sample->rows) == sample->rows->count && span_trim(sample->rows->fields[0].text).length;
}

/* In a workbook that was written a column at a time, the texts of the second row lie all over the table of strings.
 * Reading that would hold up every check, so it is first tried without them. */
static bool find_header(struct sheet_table *table, struct workbook *workbook, const struct sheet_format *format,
                        struct weir_arena *arena, struct header_place *place, struct weir_error *error)
{
    size_t rows_with_text = format->header.has_header && format->header.declared.count ? 1 : HEAD_ROWS;
    for (;; rows_with_text = HEAD_ROWS) {
        table->sample = (struct table_sample){0};
        if (!sheet_table_sample(table, workbook, format, HEAD_ROWS, rows_with_text, arena, error) ||
            !header_locate(&table->sample, &format->header, arena, place))
            return false;
        table->header_row = place->row;
        if (rows_with_text == HEAD_ROWS || first_row_is_header(&table->sample, format, *place))
            return true;
    }
}

/* Leaves first the one sheet that has the most of the declared columns, if there is one. */
static bool choose_sheet(struct workbook *workbook, const struct sheet_format *format, const struct worksheet **sheets,
                         size_t count, struct weir_error *error)
{
    struct weir_label names = {0};
    size_t max_matches = 0, rivals = 0;
    for (size_t index = 0; index < count; index++) {
        struct weir_arena scratch = {.memory = workbook->arena.memory};
        struct header_place place;
        bool found =
            find_header(&(struct sheet_table){.sheet = sheets[index]}, workbook, format, &scratch, &place, error);
        weir_arena_clear(&scratch);
        if (!found)
            return false;
        if (place.matches < max_matches)
            continue;
        rivals = place.matches > max_matches ? 1 : rivals + 1;
        names = with_name(rivals > 1 ? names : (struct weir_label){0}, sheets[index]);
        max_matches = place.matches;
        sheets[0] = sheets[index];
    }
    return rivals == 1 || weir_fail_setting(error, "sheet", "%s has several sheets that would do: %s; set sheet to one",
                                            file_name(workbook->archive.file), names.text);
}

bool sheet_table_find(struct sheet_table *table, struct workbook *workbook, const struct sheet_format *format,
                      struct weir_arena *arena, struct weir_error *error)
{
    const struct worksheet **sheets;
    size_t count;
    struct header_place place;
    if (!sheets_to_consider(workbook, format, arena, &sheets, &count, error) ||
        (count > 1 && !format->sheet_count && !choose_sheet(workbook, format, sheets, count, error)))
        return false;
    *table = (struct sheet_table){.sheet = sheets[0]};
    return find_header(table, workbook, format, arena, &place, error) &&
           sheet_table_name_columns(table, workbook, format, arena, error);
}
