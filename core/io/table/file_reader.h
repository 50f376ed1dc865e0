/* The run of a source that reads files, whatever their format; op->config begins with a file_source. The format
 * supplies the reading, which is to lay rows out as a grid of cells. For each grid it then calls:
 *
 *   row_block_parse      in any phase: gives the cells their types
 *   row_block_finish     likewise: sets the bad rows aside, and scans the order
 *   file_reader_admit    in the order of the rows: reports bad rows, a false order, and contradictory spellings */
#pragma once

#include "data/columns/order_guard.h"
#include "io/table/file_source.h"
#include "plan/operator.h"

/* How one file's cells map to the source's columns. */
struct file_binding {
    const char *name;  /* for file_name_column */
    const char *sheet; /* for sheet_name_column */
    size_t *cells;     /* for each column; NO_COLUMN if the file lacks it */
};

/* For file number `file`: that file_name_column can hold its name. */
bool check_file_name(const struct flow_operator *op, size_t file, struct weir_error *error);
/* Likewise; its own columns are `found`. The error does not name the file. */
bool bind_file_columns(const struct flow_operator *op, size_t file, const struct header_rules *rules,
                       const struct weir_schema *found, struct weir_arena *arena, struct file_binding *binding,
                       struct weir_error *error);

/* For a format that fills the columns itself. The last have the sheet's name and the file's, if those are wanted. */
struct batch *file_batch_create(const struct flow_operator *op, const struct file_binding *binding, size_t rows);

/* What came of one grid. */
struct row_block {
    struct batch *rows;       /* without those that are redirected or come after one that fails the run */
    struct batch *bad_rows;   /* as text, one for each fault, if they are redirected */
    struct row_faults faults; /* the grid's */
    struct sightings sightings;
    uint32_t disorder; /* the first row that is out of order, or NO_ROW */
    uint32_t first_origin, disorder_origin;
};

struct row_block row_block_start(const struct flow_operator *op);
/* These two fail only when out of memory. The first sorts the faults; the second drops redirected rows from the grid.
 */
bool row_block_parse(struct row_block *block, const struct flow_operator *op, const struct file_binding *binding,
                     const struct cell_grid *grid, struct cell_rules rules);
bool row_block_finish(struct row_block *block, const struct flow_operator *op, const struct file_binding *binding,
                      struct cell_grid *grid);
void row_block_free(struct row_block *block);

/* What lasts through all of a source's files, which make one table. */
struct file_reader {
    struct order_guard order;
    struct notation_guard spellings;
    uint64_t title_rows, empty_rows; /* that were skipped, as the format counts them */
    uint64_t ignored_rows;
    struct weir_error first_ignored;
};

/* Names a row as its format does: `fail` puts the file, the row and any column before the message, and gives false. */
struct row_locator {
    bool (*fail)(void *context, uint32_t row, uint32_t origin, const char *column, struct weir_error *error);
    void *context;
};

struct file_reader file_reader_start(const struct flow_operator *op);
/* Emits the bad rows, but leaves the good ones in the block. */
bool file_reader_admit(struct file_reader *reader, struct flow_operator *op, struct work *work,
                       const struct row_block *block, struct row_locator locator);
/* At the end: notes what was skipped or ignored. */
void file_reader_note_skipped(const struct file_reader *reader, struct flow_operator *op);
void file_reader_free(struct file_reader *reader);

/* Fails with `cause`, but in a preview only notes that a run would. */
bool fail_unless_preview(struct flow_operator *op, const struct weir_error *cause, struct weir_error *error);
