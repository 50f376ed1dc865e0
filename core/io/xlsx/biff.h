/* An old .xls workbook, of Excel 5 to 2003: a stream of BIFF records ([MS-XLS]).
 *
 * FreeXL, the library that Debian has for this, misreads with no sign of it: a formula is empty, an error is the number
 * 1, and 1904 dates are a day late. So the records are read here, into the cells that an .xlsx sheet would give. */
#pragma once

#include "io/xlsx/defined_names.h"
#include "io/xlsx/sheet_ranges.h"

/* In the workbook's arena. */
struct biff_book {
    const uint8_t *bytes;
    size_t size;
    bool is_unicode;             /* Excel 97 or later */
    bool has_empty_placeholders; /* its writer calculates nothing, and saves empty text for each result */
    bool has_zero_for_text;      /* its writer saves 0 for a formula that gives text */
    unsigned code_page;
    struct biff_string *strings;
    size_t string_count;
    struct defined_name *names;
    size_t name_count;
};

/* Fills in the sheets, styles and date system of a workbook whose archive is an old one. */
bool biff_read_workbook(struct workbook *workbook, struct weir_error *error);

/* The cells of a sheet, in order. A file may hold them in any. Free `cells`. */
struct biff_sheet {
    struct biff_place *cells;
    size_t count, capacity;
};

enum biff_value { BIFF_NUMBER, BIFF_TEXT, BIFF_NO_RESULT };

struct biff_cell {
    enum biff_value value;
    size_t style;
    bool is_result;
};

/* Lists the merged cells too. */
bool biff_list_cells(struct biff_sheet *list, struct sheet_ranges *ranges, const struct workbook *workbook,
                     const struct worksheet *sheet, struct weir_error *error);
struct cell_place biff_cell_place(const struct biff_sheet *list, size_t index);
/* Appends its value to `text`. Of a formula, `formula` gets as much as formula_is_total looks at. */
bool biff_read_cell(const struct biff_sheet *list, size_t index, const struct workbook *workbook,
                    struct biff_cell *cell, struct weir_text *text, struct weir_text *formula,
                    struct weir_error *error);
