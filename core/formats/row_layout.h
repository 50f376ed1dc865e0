/* How one file lays out its rows, and the cutting of a block of it into a grid. */
#pragma once

#include "formats/cell_grid.h"

struct row_layout {
    struct csv_dialect dialect;
    size_t columns;
    size_t usual_fields, most_fields; /* more than `columns` where rows end with empty fields that are no columns */

    const size_t *widths; /* in characters, for fixed-width text; NULL for CSV */
    size_t row_width;     /* their sum, without a ragged last one */
    bool is_ragged;       /* the last column runs to the line end */
    bool lacks_line_ends;

    bool keeps_empty_rows, fills_missing;
    bool keeps_surplus;   /* in the last column, rather than as an error */
    bool stops_at_fault;  /* the first bad row is the last that matters */
    bool blanks_bad_rows; /* a row whose fields may have slipped gets empty cells rather than its text */
};

/* A block begins at the start of a row, and is the grid's text. */
struct block_split {
    bool is_last;      /* given: nothing follows the block */
    size_t taken;      /* the bytes of whole rows; the rest begin one that goes on in the next block */
    size_t empty_rows; /* skipped */
};

/* Bad rows are added to the grid, and to its faults. False when out of memory. */
bool csv_split_block(const struct row_layout *layout, struct cell_grid *grid, struct block_split *split);
bool fixed_split_block(const struct row_layout *layout, struct cell_grid *grid, struct block_split *split);

/* As csv_find_row. */
struct found_row fixed_find_row(const struct row_layout *layout, struct span text, bool is_last);
