/* A grid's cells to typed columns, a column at a time. */
#pragma once

#include "data/columns/column.h"
#include "data/values/notation_guard.h"
#include "io/table/cell_grid.h"

struct cell_rules {
    struct text_style style;
    const struct span *null_values;
    size_t null_value_count;
    bool quotes_mean_nothing; /* the file quotes everything, so "" and "NA" are NULL as the bare ones are */
    bool trims;
    bool is_strict;              /* a value that its type would change is an error */
    bool keeps_null_texts;       /* the names for NULL do not apply to text columns */
    bool fills_empty;            /* an empty cell is empty text, zero or false rather than NULL */
    bool stops_at_fault;         /* a column's first fault is the last that matters */
    uint8_t error_cell;          /* the null flag for a cell that went wrong */
    const char *encoding;        /* for messages; NULL for UTF-8 */
    struct sightings *sightings; /* where spellings are noted, if anywhere, with each row's origin */
    size_t column;               /* that they are noted under */
    size_t max_length;           /* of its text, in characters; 0 for any */
};

/* Whether the text is one of the rules' names for NULL. */
bool cell_is_null_value(const struct cell_rules *rules, struct span text);
/* Whether it is a name that files often give NULL, such as NA. */
bool looks_like_null(struct span text);

/* Parses cell number `cell` of every row, adding to the grid's faults. A text column that nothing reads is checked
 * and left NULL. These give false when out of memory; release `out` all the same. */
bool cells_parse(struct column *out, const struct cell_grid *grid, size_t cell, const struct weir_field *field,
                 const struct cell_rules *rules, bool is_read);
/* The same cell of the rows that have faults, as it was written. */
bool cells_of_faults(struct column *out, const struct cell_grid *grid, size_t cell);

/* The parts of cells_parse. */
bool cells_parse_text(struct column *out, const struct cell_grid *grid, size_t cell, const struct weir_field *field,
                      const struct cell_rules *rules);
bool fail_bad_text(const struct cell_rules *rules, struct span text, struct weir_error *error);
