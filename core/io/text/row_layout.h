/* How one file lays out its rows, and the cutting of a block of it into a grid. */
#pragma once

#include "io/table/cell_grid.h"
#include "io/text/csv_row.h"

enum surplus_rule { SURPLUS_UNSET = -1, SURPLUS_IS_ERROR, SURPLUS_DROP_EMPTY, SURPLUS_IN_LAST_COLUMN };
enum repeat_rule { REPEAT_UNSET = -1, REPEAT_IS_ERROR, REPEAT_SKIP, REPEAT_KEEP };

struct row_layout {
    struct csv_dialect dialect;
    size_t columns;
    size_t row_bytes;                /* of a usual row, its line end included; at least 1 */
    size_t usual_fields, max_fields; /* more than `columns` where rows end with empty fields that are no columns */
    enum surplus_rule surplus;
    size_t header_fields;
    struct span header;                       /* without its quotes, if rows that repeat it are to be noticed */
    uint64_t header_start, header_start_mask; /* the first bytes of its first name, as a word */
    enum repeat_rule repeats;

    const size_t *widths; /* in characters, for fixed-width text; NULL for CSV */
    size_t row_width;     /* their sum, without a ragged last one */
    bool is_ragged;       /* the last column runs to the line end */
    bool lacks_line_ends;

    bool keeps_empty_rows, fills_missing;
    bool reads_null_rows; /* "" and then bare delimiters, which is how weir writes a row of NULLs */
    bool skips_spaces;   /* a row of nothing but spaces and delimiters is empty, even with the right number of fields */
    bool stops_at_fault; /* the first bad row is the last that matters */
    bool blanks_bad_rows; /* a row whose fields may have slipped gets empty cells rather than its text */
};

/* A block begins at the start of a row, and is the grid's text. */
struct block_split {
    bool is_last;                   /* given: nothing follows the block */
    enum row_state first_row_fault; /* given: how its open quote goes wrong further on, if that is known */
    size_t room;                    /* given: about how many bytes its rows may come to */
    bool is_full;                   /* they did, so whole rows may follow those that were taken */
    size_t taken;                   /* the bytes of whole rows; the rest begin one that goes on in the next block */
    size_t empty_rows, repeated_headers; /* skipped */
};

/* Whether a row may be kept though it lacks fields, and so take far more room in a batch than in the file. */
static inline bool rows_may_swell(const struct row_layout *layout)
{
    return !layout->stops_at_fault || layout->fills_missing || layout->keeps_empty_rows;
}

static inline bool split_note_if_full(struct block_split *split, const struct cell_grid *grid, size_t columns)
{
    enum { BYTES_PER_FAULT = 256 };
    split->is_full = grid->row_count * columns * sizeof(int64_t) + grid->faults->count * BYTES_PER_FAULT > split->room;
    return split->is_full;
}

/* Bad rows are added to the grid, and to its faults. False when out of memory. */
bool csv_split_block(const struct row_layout *layout, struct cell_grid *grid, struct block_split *split);
bool fixed_split_block(const struct row_layout *layout, struct cell_grid *grid, struct block_split *split);

/* As csv_find_row. */
struct found_row fixed_find_row(const struct row_layout *layout, struct span text, bool is_last);
