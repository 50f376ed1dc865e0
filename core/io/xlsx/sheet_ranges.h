/* The ranges of a sheet that change what their cells mean. They are listed after the rows, or in other parts. */
#pragma once

#include "io/xlsx/cell_reference.h"
#include "io/xlsx/workbook.h"

enum range_kind {
    RANGE_MERGED,
    RANGE_TOTALS,         /* a table's totals row */
    RANGE_NOT_CALCULATED, /* of an array formula */
    RANGE_KIND_COUNT
};

/* Start one as {account, memory_reservable(account)}. */
struct sheet_ranges {
    struct weir_memory *memory;
    size_t max_bytes;
    struct listed_range *listed; /* by first row */
    size_t count, capacity, entered;
    struct column_coverage *coverage; /* NULL until a range is entered */
};

bool sheet_ranges_read_totals(struct sheet_ranges *ranges, struct workbook *workbook, const struct worksheet *sheet,
                              struct weir_error *error);
/* This unpacks the whole sheet. */
bool sheet_ranges_read_merged(struct sheet_ranges *ranges, struct workbook *workbook, const struct worksheet *sheet,
                              struct weir_error *error);
/* For ranges that are found some other way: list each, and then sort. */
bool sheet_ranges_list(struct sheet_ranges *ranges, enum range_kind kind, struct cell_range cells);
bool sheet_ranges_sort(struct sheet_ranges *ranges, const struct workbook *workbook, struct weir_error *error);
/* Call it for each row in turn, before asking about its cells. These two give false when out of memory. */
bool sheet_ranges_reach_row(struct sheet_ranges *ranges, uint32_t row);
/* For a range that begins in the row that was reached. */
bool sheet_ranges_enter(struct sheet_ranges *ranges, enum range_kind kind, struct cell_range range);
/* The first cell of a merged range does not count. */
bool sheet_ranges_cover(const struct sheet_ranges *ranges, enum range_kind kind, struct cell_place place);
void sheet_ranges_free(struct sheet_ranges *ranges);
