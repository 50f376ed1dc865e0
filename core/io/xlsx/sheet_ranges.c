#include "io/xlsx/sheet_ranges.h"

#include <stdlib.h>
#include <string.h>

struct listed_range {
    struct cell_range cells;
    enum range_kind kind;
};

struct column_coverage {
    uint32_t last_row[RANGE_KIND_COUNT];
    uint32_t merge_begins_in_row;
};

/* The list may come to have room for as much again, and sorting takes a copy. */
static size_t bytes_needed(const struct sheet_ranges *ranges)
{
    return 3 * ranges->count * sizeof *ranges->listed;
}

/* Past what the budget bears they are only counted, so that the refusal can say what is needed. */
bool sheet_ranges_list(struct sheet_ranges *ranges, enum range_kind kind, struct cell_range cells)
{
    ranges->count++;
    if (bytes_needed(ranges) > ranges->max_bytes)
        return true;
    if (!WEIR_RESERVE(ranges->memory, ranges->listed, ranges->capacity, ranges->count))
        return false;
    ranges->listed[ranges->count - 1] = (struct listed_range){cells, kind};
    return true;
}

static bool start_in_table(struct xml_part *part, const char *name, const char **attributes)
{
    struct cell_range cells;
    unsigned long rows = strtoul(attribute_value(attributes, "totalsRowCount"), NULL, 10);
    if (strcmp(name, "table") != 0 || !rows || !cell_range_parse(attribute_value(attributes, "ref"), &cells) ||
        rows > cells.last.row - cells.first.row)
        return true;
    cells.first.row = cells.last.row + 1 - (uint32_t)rows;
    return sheet_ranges_list(part->context, RANGE_TOTALS, cells);
}

static bool start_in_sheet(struct xml_part *part, const char *name, const char **attributes)
{
    struct cell_range cells;
    return strcmp(name, "mergeCell") != 0 || !cell_range_parse(attribute_value(attributes, "ref"), &cells) ||
           sheet_ranges_list(part->context, RANGE_MERGED, cells);
}

static int compare_first_rows(const void *left, const void *right)
{
    return (int)((const struct listed_range *)left)->cells.first.row -
           (int)((const struct listed_range *)right)->cells.first.row;
}

bool sheet_ranges_sort(struct sheet_ranges *ranges, const struct workbook *workbook, struct weir_error *error)
{
    if (bytes_needed(ranges) > ranges->max_bytes)
        return fail_lacking_memory(ranges->memory, bytes_needed(ranges), "its list of merged cells", error) ||
               weir_fail_within(error, "%s", workbook->archive.path);
    if (ranges->count)
        qsort(ranges->listed, ranges->count, sizeof *ranges->listed, compare_first_rows);
    return true;
}

bool sheet_ranges_read_totals(struct sheet_ranges *ranges, struct workbook *workbook, const struct worksheet *sheet,
                              struct weir_error *error)
{
    struct weir_arena scratch = {.memory = ranges->memory};
    struct relations relations;
    bool fine = relations_read(&relations, &workbook->archive, sheet->part, &scratch, error);
    WEIR_EACH (relation, relations.items, relations.count)
        if (fine && strcmp(relation->type, "table") == 0 && archive_find(&workbook->archive, relation->part) >= 0)
            fine = xml_part_read(&(struct xml_part){start_in_table, .context = ranges}, &workbook->archive,
                                 relation->part, error);
    weir_arena_clear(&scratch);
    return fine && sheet_ranges_sort(ranges, workbook, error);
}

bool sheet_ranges_read_merged(struct sheet_ranges *ranges, struct workbook *workbook, const struct worksheet *sheet,
                              struct weir_error *error)
{
    struct xml_part part = {start_in_sheet, .context = ranges, .only_element = "mergeCells"};
    return xml_part_read(&part, &workbook->archive, sheet->part, error) && sheet_ranges_sort(ranges, workbook, error);
}

bool sheet_ranges_enter(struct sheet_ranges *ranges, enum range_kind kind, struct cell_range range)
{
    if (!ranges->coverage)
        ranges->coverage = weir_alloc_zeroed(ranges->memory, SHEET_MAX_COLUMNS + 1, sizeof *ranges->coverage);
    if (!ranges->coverage)
        return false;
    for (uint32_t column = range.first.column; column <= range.last.column; column++)
        ranges->coverage[column].last_row[kind] = range.last.row;
    if (kind == RANGE_MERGED)
        ranges->coverage[range.first.column].merge_begins_in_row = range.first.row;
    return true;
}

bool sheet_ranges_reach_row(struct sheet_ranges *ranges, uint32_t row)
{
    for (; ranges->entered < ranges->count && ranges->listed[ranges->entered].cells.first.row <= row; ranges->entered++)
        if (!sheet_ranges_enter(ranges, ranges->listed[ranges->entered].kind, ranges->listed[ranges->entered].cells))
            return false;
    return true;
}

bool sheet_ranges_cover(const struct sheet_ranges *ranges, enum range_kind kind, struct cell_place place)
{
    return ranges->coverage && ranges->coverage[place.column].last_row[kind] >= place.row &&
           (kind != RANGE_MERGED || ranges->coverage[place.column].merge_begins_in_row != place.row);
}

void sheet_ranges_free(struct sheet_ranges *ranges)
{
    weir_free(ranges->listed);
    weir_free(ranges->coverage);
}
