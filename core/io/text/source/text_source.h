/* What csv_source and fixed_width_source share: the check, and the operator.
 *
 * dispatch  cuts off a block at what is probably a row's start. Of a plain file it reads only a window at the cut.
 * process   reads the block, splits and parses it, as if the cut were right.
 * deliver   knows whether it was: the block before ended with a whole row. If not, it parses the two again as one.
 *          It then numbers the lines, checks the order, and reports bad rows.
 *
 * Rows that lack most of their fields swell when they are parsed, so parsing stops once a block is full. The rest is a
 * backlog, which deliver works off a slice at a time, in work items that dispatch makes with no text of their own. */
#pragma once

#include "io/table/file_reader.h"
#include "io/text/source/file_queue.h"
#include "io/text/text_table.h"
#include "plan/component.h"

struct text_source {
    struct file_source base;
    struct text_format format;
    struct text_table **open_pipe; /* the check has read its head, so the run takes it from here */
};

/* Gives the config, with its format read from the properties; NULL if that fails. */
struct text_source *text_source_begin_check(struct check *check);
bool text_source_finish_check(struct check *check, struct text_source *source);

/* What was found in some rows, and can be checked only at the end of their file. */
struct file_findings {
    size_t rows;
    bool has_data;      /* a row that is neither a footer nor a remark */
    size_t footer_rows; /* from the first footer that no data follows, to the end */
    uint64_t footer_line;
    double total; /* unless it is 0, that row is a footer only if the cells above it add up to this */
    size_t total_cell;
    size_t unlabelled_rows; /* in a pipe: those whose first cell is empty */
    bool has_subtotal;
    uint64_t subtotal_line;
    bool has_bare_field, has_quoted_null; /* in a file that seemed to quote everything */
};

struct text_block {
    struct reading_file *file;
    struct weir_text text;
    uint64_t offset; /* in a plain file, from which process reads it */
    size_t length;
    bool only_opens_file; /* and has no text */
    bool is_first, is_last;
    bool follows_blind_cut;         /* it is likely to begin inside a long row, so it is parsed only in deliver */
    bool is_for_backlog, is_slice;  /* a slice is a copy of only part of the backlog */
    enum row_state first_row_fault; /* of a quote that goes wrong beyond the text; else ROW_WHOLE */

    /* What came of parsing it. */
    struct row_block parsed;
    struct block_split split;
    struct file_findings findings;
    size_t lines;
};

struct text_reader {
    /* For dispatch. */
    struct file_queue files;
    struct reading_file *file;
    uint64_t offset, bytes_of_earlier_files;
    bool has_begun_file, has_cut_last_block, has_cut_blindly;
    atomic_size_t window; /* how much is looked at to find a row's start; it grows when that proves too little */
    size_t max_window;
    struct weir_text probe;

    /* For deliver. */
    uint64_t line;
    struct weir_text unfinished; /* from unfinished_start on, what earlier blocks left: part of a row, or a backlog */
    size_t unfinished_start;
    atomic_bool has_backlog;
    bool has_last_block;
    size_t retry_length; /* it is parsed again once it is this long, so a long row costs linear time */
    struct file_reader base;
    struct file_findings findings;
    uint64_t repeated_headers;
    bool has_trimmed;
};

bool text_source_open(struct flow_operator *op, struct weir_error *error);
enum dispatch text_source_dispatch(struct flow_operator *op, struct work *work);
bool text_source_process(struct flow_operator *op, struct work *work);
bool text_source_deliver(struct flow_operator *op, struct work *work);
void text_source_release(struct flow_operator *op, struct work *work);
void text_source_close(struct flow_operator *op);

#define TEXT_SOURCE_HOOKS                                                                                              \
    .state_size = sizeof(struct text_reader), .work_size = sizeof(struct text_block), .open = text_source_open,        \
    .dispatch = text_source_dispatch, .process = text_source_process, .deliver = text_source_deliver,                  \
    .dispatches_beside_deliver = true, .release = text_source_release, .close = text_source_close

/* The rest is for the operator's own files. Parsing leaves the block's text as it was, and fails only when out of
 * memory. */
bool text_block_parse(const struct flow_operator *op, struct text_block *block);
/* Between two places in its text at which rows begin. */
size_t text_block_count_lines(const struct text_block *block, size_t from, size_t to);
size_t text_block_room(const struct flow_operator *op, const struct row_layout *layout);
/* A block ended `length` bytes into a row. */
void text_reader_note_cut_row(struct text_reader *reader, size_t length);

/* While the grid still has its bad rows, and its faults are sorted. False when out of memory. */
bool text_block_inspect(const struct flow_operator *op, struct text_block *block, const struct cell_grid *grid);
/* For each block in turn, before its lines are counted. */
bool text_reader_check_file(struct flow_operator *op, const struct text_block *block, bool ends_file,
                            struct weir_error *error);
