/* The rows of a worksheet that hold anything, one at a time. It must not move while it is open. */
#pragma once

#include "workbooks/workbook.h"

enum cell_kind {
    CELL_OF_TEXT, /* errors such as #N/A too */
    CELL_OF_NUMBER,
    CELL_NOT_CALCULATED /* a formula that was saved without its result */
};

struct sheet_cell {
    uint32_t column; /* from 0 */
    enum cell_kind kind;
    struct number_style style;
    size_t start, length; /* in the row's text */
};

struct sheet_reader {
    /* The row that was read. */
    uint32_t row_number; /* from 1 */
    struct sheet_cell *cells;
    size_t cell_count, cell_capacity;
    struct weir_text text;

    bool skips_strings; /* a shared string is left as its number, for a caller that needs only the shape of a row */

    struct workbook *workbook;
    const struct worksheet *sheet;
    struct xml_part part;
    struct string_reader string;
    struct sheet_cell cell;
    uint32_t next_column;
    char cell_type;
    bool in_sheet_data, in_cell, has_formula, has_row;
};

/* Close it even if this fails. */
bool sheet_reader_open(struct sheet_reader *reader, struct workbook *workbook, const struct worksheet *sheet,
                       struct weir_error *error);
/* Leaves has_row false at the end. */
bool sheet_reader_next(struct sheet_reader *reader, struct weir_error *error);
void sheet_reader_close(struct sheet_reader *reader);

/* A cell as a text file would have it. It lies in `room` or in the row. */
struct span sheet_cell_text(const struct sheet_reader *reader, const struct sheet_cell *cell,
                            enum weir_kind column_kind, char decimal_mark, char room[FORMAT_ROOM]);
/* B7, for the row that was read. */
struct weir_label sheet_cell_name(const struct sheet_reader *reader, uint32_t column);
