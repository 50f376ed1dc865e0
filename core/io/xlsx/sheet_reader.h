/* The rows of a worksheet that hold anything, one at a time. It must not move while it is open. */
#pragma once

#include "io/xlsx/biff.h"

enum cell_kind {
    CELL_OF_TEXT, /* errors such as #N/A too */
    CELL_OF_NUMBER,
    CELL_OF_DATE,
    CELL_NOT_CALCULATED /* a formula that was saved without its result */
};

struct sheet_cell {
    uint32_t column; /* from 0 */
    enum cell_kind kind;
    bool is_result; /* of a formula */
    bool is_total;  /* the formula adds up cells above it */
    struct number_style style;
    size_t start, length; /* in the row's text */
};

enum row_kind {
    ROW_OF_DATA,
    ROW_OF_TABLE_TOTALS, /* a table says so */
    ROW_OF_TOTALS,       /* it adds up rows above it, and every number in it is a formula's */
    ROW_WITH_A_TOTAL     /* it adds up rows above it, but has numbers of its own too */
};

struct sheet_reading {
    /* For a look at the first rows, which must be quick and small: huge texts are cut short, and the merged cells of a
     * large sheet are not looked for. */
    bool is_sample;
    bool keeps_totals; /* every row is one of data */
    size_t skipped_last_rows;
    struct cell_range range; /* cells beside it and below it are left out; all 0 for the whole sheet */
};

struct sheet_reader {
    /* The row that was read. It has no cell only in a sheet that is exact. */
    uint32_t row_number; /* from 1 */
    enum row_kind row_kind;
    struct sheet_cell *cells;
    size_t cell_count, cell_capacity;
    struct weir_text text;

    bool is_exact;               /* see EXACT_SHEET_COMMENT */
    struct cell_range dimension; /* the cells that the sheet says it uses; all 0 if it does not say */
    /* In columns from the first to before the second, a shared string is left as its number, for a caller that needs
     * only the shape of a row. */
    uint32_t skips_strings_from, skips_strings_to;

    struct workbook *workbook;
    const struct worksheet *sheet;
    struct sheet_reading reading;
    struct sheet_reader *ahead; /* by skipped_last_rows, to find where they begin; or NULL */
    struct xml_part part;       /* for an old workbook it is not open, and counts cells in place of bytes */
    struct biff_sheet old;
    struct sheet_ranges ranges;
    struct string_reader string;
    struct sheet_cell cell;
    struct weir_text formula;
    struct cell_range array; /* that the cell's formula fills, if it is an array formula */
    size_t max_row_text;
    uint32_t next_column;
    char cell_type;
    bool in_sheet_data, in_cell, has_value, has_row;
};

/* Close it even if this fails. */
bool sheet_reader_open(struct sheet_reader *reader, struct workbook *workbook, const struct worksheet *sheet,
                       struct sheet_reading reading, struct weir_error *error);
/* Leaves has_row false at the end. */
bool sheet_reader_next(struct sheet_reader *reader, struct weir_error *error);
void sheet_reader_close(struct sheet_reader *reader);

/* A cell as a text file would have it. It lies in `room` or in the row. */
struct span sheet_cell_text(const struct sheet_reader *reader, const struct sheet_cell *cell,
                            struct weir_type column_type, char decimal_mark, char room[FORMAT_ROOM]);
bool sheet_cell_is_blank(const struct sheet_reader *reader, const struct sheet_cell *cell);
/* B7, for the row that was read. */
struct weir_label sheet_cell_name(const struct sheet_reader *reader, uint32_t column);

/* Puts "file, sheet S, row N" before the message; 0 leaves the row out. Returns false. */
bool fail_on_sheet(struct weir_error *error, const struct workbook *workbook, const struct worksheet *sheet, size_t row,
                   const char *column);
