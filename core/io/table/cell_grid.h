/* A block of text, cut into rows of cells that are still text. It stands between splitting, which knows the format,
 * and parsing, which knows the types.
 *
 * A cell runs from one edge to just before the next, so that a scan has only to note what follows each separator.
 * Cells that are not in the block as they stand are written after it. A cell that begins with the quote is quoted. */
#pragma once

#include "data/columns/batch.h"
#include "io/table/table_sample.h"

struct grid_row {
    uint32_t first_edge;
    uint32_t origin; /* where the row is, in the format's own terms: an offset in the block, or a row's number */
};

struct row_fault {
    uint32_t row;
    uint32_t origin;
    uint32_t sequence;  /* of a row's faults, the first found is the one reported */
    const char *column; /* "" for the whole row */
    const char *message, *property;
    bool is_fatal; /* whatever on_error says */
};

/* Start one as {.messages.memory = account}. */
struct row_faults {
    struct row_fault *items;
    size_t count, capacity;
    struct weir_arena messages;
};

/* Start one as {.text, .quote, .faults}. */
struct cell_grid {
    struct weir_text *text; /* borrowed; it grows by the cells that are added */
    char quote;             /* or NO_QUOTE */
    bool has_doubled_quotes;
    bool has_bad_text;     /* some of it is not UTF-8 */
    bool has_null_escapes; /* it may hold \N, and no setting says what that means */
    uint32_t *edges;
    size_t edge_count, edge_capacity;
    struct grid_row *rows;
    size_t row_count, row_capacity;
    struct row_faults *faults;
};

/* Adds a row of `width` cells, from the first of `fields` and then empty ones. The fields must not lie in the grid's
 * own text. These give false when out of memory. */
bool grid_add_row(struct cell_grid *grid, const struct table_row *fields, size_t width, size_t origin);
/* `column` is borrowed. */
bool grid_add_fault(const struct cell_grid *grid, size_t row, const char *column, const struct weir_error *cause);
/* Adds an empty row whose fault ends the reading, whatever on_error says. */
bool grid_add_fatal_row(struct cell_grid *grid, size_t width, size_t origin, const struct weir_error *cause);
/* Leaves the text and the faults. */
void grid_free(struct cell_grid *grid);

/* Puts them in row order, and keeps each row's first. */
void row_faults_sort(struct row_faults *faults);
void row_faults_free(struct row_faults *faults);

/* Without its quotes, though any inside are still doubled. */
static inline struct table_field grid_cell(const struct cell_grid *grid, size_t row, size_t cell)
{
    const uint32_t *edge = grid->edges + grid->rows[row].first_edge + cell;
    const char *start = grid->text->bytes + edge[0];
    size_t length = edge[1] - edge[0] - 1;
    bool is_quoted = (*start == grid->quote) & (length > 0);
    return (struct table_field){{start + is_quoted, length - 2 * (size_t)is_quoted}, is_quoted};
}

/* Fills in as many fields as `cells` has. */
static inline void grid_read_row(const struct cell_grid *grid, size_t row, struct table_row *cells)
{
    for (size_t cell = 0; cell < cells->count; cell++)
        cells->fields[cell] = grid_cell(grid, row, cell);
}

/* Takes `rows`, which were parsed from the grid, and drops those with a fault from both. The faults are sorted. */
struct batch *grid_drop_faulty_rows(struct cell_grid *grid, const struct row_faults *faults, struct batch *rows,
                                    struct weir_memory *memory);
