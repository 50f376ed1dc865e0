/* The operator of a source whose text must be gone through in order to tell where its rows are: JSON, XML, and files of
 * several record types. The format does that in dispatch. Cells get their types on all threads. */
#pragma once

#include "io/files/text_input.h"
#include "io/table/file_reader.h"
#include "plan/component.h"

/* Two edges of a grid. A row has one such cell for each slot, so its cells may lie anywhere in the text. */
struct feed_cell {
    uint32_t start, after;
};

#define NULL_FEED_CELL ((struct feed_cell){0, 1})

struct feed_block {
    size_t file;
    uint64_t first_line;
    struct weir_text text;
    struct cell_grid grid; /* a row's origin counts lines after the first; with `split`, it is an offset in the text */
    struct row_block parsed;
    size_t swelling; /* what cells that several rows share will take once each has its copy */
    bool ends_file;
    struct weir_error stop; /* what ends the reading after these rows, whatever on_error says */
    uint32_t stop_origin;
};

/* All but `read` are optional. */
struct feed_format {
    bool (*begin_file)(struct flow_operator *op, struct weir_error *error);
    /* Fills the block's grid, or only its text. The block begins its work item's data. */
    bool (*read)(struct flow_operator *op, struct feed_block *block, struct weir_error *error);
    /* On any thread: lays out the text as the grid. False when out of memory. */
    bool (*split)(const struct flow_operator *op, struct feed_block *block);
    /* Likewise: takes the block's parsed rows for other outputs than the first. */
    bool (*emit)(const struct flow_operator *op, struct work *work);
    /* Once all files are read. */
    bool (*finish)(struct flow_operator *op, struct weir_error *error);
    /* After each file, and at the close. */
    void (*end_file)(struct flow_operator *op);
};

/* The first member of such a source's config. */
struct feed_source {
    struct file_source base;
    const struct feed_format *format;
    const char *encoding;
    struct cell_rules rules;
    size_t slot_count;
    size_t *cells;       /* for each column, twice its slot */
    const char **places; /* for each column, its path for messages; or NULL */
};

/* The first member of its state. */
struct feed_reader {
    /* For dispatch. */
    struct text_input input;
    size_t next_file;
    uint64_t line, bytes_of_earlier_files;
    struct weir_arena arena;

    atomic_bool has_stopped;
    atomic_size_t text_bytes; /* how much text makes about a buffer of rows, going by the last block */

    /* For deliver. */
    struct file_reader base;
    uint64_t rows;
    bool has_reported_stop;
};

/* Gives the config, of `size` bytes, with the settings that all such sources have; NULL if that fails. */
void *feed_source_begin_check(struct check *check, size_t size, const struct feed_format *format);
/* For a file_format's read_schema, where the columns do not depend on the file: sees that it can be read. */
bool feed_read_schema(struct check *check, struct file_source *source, const struct weir_schema *declared,
                      struct file_schema *schema);

/* These give false when out of memory. */
static inline bool feed_add_row(struct cell_grid *grid, const struct feed_cell *cells, size_t slots, size_t origin)
{
    struct weir_memory *memory = grid->text->memory;
    if ((grid->edge_count + 2 * slots > grid->edge_capacity &&
         !WEIR_RESERVE(memory, grid->edges, grid->edge_capacity, grid->edge_count + 2 * slots)) ||
        (grid->row_count == grid->row_capacity &&
         !WEIR_RESERVE(memory, grid->rows, grid->row_capacity, grid->row_count + 1)))
        return false;
    grid->rows[grid->row_count++] = (struct grid_row){(uint32_t)grid->edge_count, (uint32_t)origin};
    memcpy(grid->edges + grid->edge_count, cells, slots * sizeof *cells);
    grid->edge_count += 2 * slots;
    return true;
}

/* Appends a field to `text`, which will stand at the offset `base` of the grid's. Empty and not quoted, it is NULL. */
struct feed_cell feed_add_cell(struct weir_text *text, size_t base, struct table_field field);
/* For a format that fills the grid in dispatch. */
bool feed_block_is_full(const struct flow_operator *op, const struct feed_block *block);
/* The most that one row may take of a file, and the refusal of more. `what` is "the row". */
size_t feed_row_limit(const struct flow_operator *op);
bool fail_long_feed_row(const struct flow_operator *op, const char *what, struct weir_error *error);

bool feed_source_open(struct flow_operator *op, struct weir_error *error);
enum dispatch feed_source_dispatch(struct flow_operator *op, struct work *work);
bool feed_source_process(struct flow_operator *op, struct work *work);
bool feed_source_deliver(struct flow_operator *op, struct work *work);
void feed_source_release(struct flow_operator *op, struct work *work);
void feed_source_close(struct flow_operator *op);

#define FEED_SOURCE_HOOKS                                                                                              \
    .dispatch = feed_source_dispatch, .process = feed_source_process, .deliver = feed_source_deliver,                  \
    .dispatches_beside_deliver = true, .release = feed_source_release, .close = feed_source_close
