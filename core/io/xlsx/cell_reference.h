/* Cells and ranges as a workbook names them: B7, $A$1:C9. */
#pragma once

#include "data/values/value.h"

enum { SHEET_MAX_ROWS = 1048576, SHEET_MAX_COLUMNS = 16384, COLUMN_LETTERS_ROOM = 3 };

/* Both count from 1; 0 is a part that was not given. */
struct cell_place {
    uint32_t column, row;
};

struct cell_range {
    struct cell_place first, last;
};

/* Returns the end of what it read. The place may lie beyond the sheet. */
const char *cell_place_parse(const char *text, struct cell_place *place);
/* One cell is a range too. False for what is no range of a sheet. */
bool cell_range_parse(const char *text, struct cell_range *range);
/* Returns the end of the letters, with no NUL after them. */
char *column_letters(char *out, uint32_t column);
struct weir_label cell_place_label(struct cell_place place);
