/* Cutting each file in turn into blocks. */
#include "io/text/source/text_source.h"

#define MIN_WINDOW (2 * KILOBYTE)
#define MAX_WINDOW MEGABYTE

/* A block is up to three windows long, so a small budget keeps the window narrower. */
enum { BUFFERS_PER_WINDOW = 4 };

/* The window is halved this often, so that one long row does not keep all later blocks large. */
enum { BLOCKS_TO_NARROWING = 64 };

/* Each column of a block has a cost of its own, which a wide table spreads over larger blocks. */
enum { BUFFER_BYTES_PER_COLUMN = 2048, MAX_BUFFER_GROWTH = 4 };

bool text_source_open(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    const struct text_source *source = op->config;
    *(struct text_reader *)op->state =
        (struct text_reader){.window = MIN_WINDOW,
                             .max_window = MIN(BUFFERS_PER_WINDOW * op->buffer_bytes, MAX_WINDOW),
                             .probe.memory = op->memory,
                             .unfinished.memory = op->buffers,
                             .base = file_reader_start(op)};
    operator_count_at_least(op, WEIR_SOURCE_TOTAL, source->base.files.bytes);
    return true;
}

static void set_window(struct text_reader *reader, size_t window)
{
    reader->window = MAX(MIN(window, reader->max_window), MIN_WINDOW);
}

static void widen_window(struct text_reader *reader)
{
    set_window(reader, 2 * reader->window);
}

void text_reader_note_cut_row(struct text_reader *reader, size_t length)
{
    /* No window would show the end of so long a row, and a wide one makes every block large. */
    if (length > reader->max_window)
        set_window(reader, MIN_WINDOW);
    else
        widen_window(reader);
}

static size_t batch_bytes(const struct flow_operator *op, const struct row_layout *layout)
{
    return MIN(MAX(op->buffer_bytes, layout->columns * BUFFER_BYTES_PER_COLUMN), MAX_BUFFER_GROWTH * op->buffer_bytes);
}

size_t text_block_room(const struct flow_operator *op, const struct row_layout *layout)
{
    enum { MAX_SWELLING = 3 };
    return rows_may_swell(layout) ? MAX_SWELLING * batch_bytes(op, layout) : SIZE_MAX;
}

static size_t block_bytes(const struct flow_operator *op, const struct row_layout *layout, size_t window)
{
    /* Short cells take more room in a column than in the file. */
    size_t rows = batch_bytes(op, layout) / MAX(layout->row_bytes, layout->columns * sizeof(int64_t));
    size_t bytes = MAX(MIN(rows, op->buffer_rows), 1) * layout->row_bytes;
    return window > MIN_WINDOW ? MAX(bytes, 2 * window) : bytes;
}

/* Blocks of long rows outgrow their share of the budget, so fewer of them are read at once. */
static bool has_enough_under_way(const struct flow_operator *op)
{
    enum { BUFFERS_PER_THREAD = 8 };
    const struct text_reader *reader = op->state;
    size_t bytes = block_bytes(op, &reader->file->table->layout, reader->window);
    return operator_work_under_way(op) * bytes > op->buffer_bytes * op->threads * BUFFERS_PER_THREAD + MEGABYTE;
}

/* Shows what follows the block so far. Less than `wanted` means that the file ends there. */
static bool peek_window(struct text_reader *reader, const struct text_block *block, size_t wanted, struct span *window,
                        struct weir_error *error)
{
    const struct text_input *input = &block->file->table->input;
    if (!text_input_is_direct(input))
        return stream_peek(input->text, wanted, window, error);
    uint64_t offset = block->offset + block->length;
    size_t length = MIN(wanted, file_size(input->file) - offset);
    if (!WEIR_RESERVE(reader->probe.memory, reader->probe.bytes, reader->probe.capacity, wanted))
        return false;
    *window = (struct span){reader->probe.bytes, length};
    return file_read_at(input->file, reader->probe.bytes, length, offset, error);
}

/* How many more bytes make the block end where a row does, as far as can be told. */
static bool find_cut(struct text_reader *reader, struct text_block *block, size_t *more, struct weir_error *error)
{
    const struct row_layout *layout = &block->file->table->layout;
    block->follows_blind_cut = reader->has_cut_blindly;
    reader->has_cut_blindly = false;
    for (;; widen_window(reader)) {
        size_t wanted = reader->window;
        struct span window;
        if (!peek_window(reader, block, wanted, &window, error))
            return false;
        *more = layout->lacks_line_ends ? 0 : csv_guess_row_start(&layout->dialect, window);
        if (*more > 0)
            return true;
        block->is_last = window.length < wanted;
        if (block->is_last || wanted == reader->max_window || layout->lacks_line_ends) {
            reader->has_cut_blindly = !block->is_last && !layout->lacks_line_ends;
            /* Even a blind cut must not part a CR from its LF. */
            *more = block->is_last ? window.length : window.bytes[0] == '\n';
            return true;
        }
    }
}

static bool read_from_stream(struct text_block *block, size_t bytes, struct weir_error *error)
{
    struct weir_text *text = &block->text;
    size_t got;
    if (!WEIR_RESERVE(text->memory, text->bytes, text->capacity,
                      text->length + bytes + (text->bytes ? 0 : MIN_WINDOW)) ||
        !stream_read(block->file->table->input.text, text->bytes + text->length, bytes, &got, error))
        return false;
    block->length = text->length += got;
    return true;
}

static bool cut_block(struct flow_operator *op, struct text_block *block, struct weir_error *error)
{
    struct text_reader *reader = op->state;
    const struct text_table *table = block->file->table;
    size_t bytes = block_bytes(op, &table->layout, reader->window), more;
    if (!text_input_is_direct(&table->input))
        return read_from_stream(block, bytes, error) && find_cut(reader, block, &more, error) &&
               read_from_stream(block, more, error);
    if (reader->offset > file_size(table->input.file))
        return weir_fail(error, "%s holds more than its size says; read it through a pipe", table->input.text->name);
    block->offset = reader->offset;
    block->length = MIN(bytes, file_size(table->input.file) - reader->offset);
    if (!find_cut(reader, block, &more, error))
        return false;
    block->length += more;
    reader->offset += block->length;
    return true;
}

static void tell_of_skipped_rows(struct flow_operator *op)
{
    const struct text_reader *reader = op->state;
    file_reader_note_skipped(&reader->base, op);
    if (reader->repeated_headers > 0)
        operator_note(op, "skipped %s", weir_counted_label(reader->repeated_headers, "repeated header").text);
    if (reader->has_trimmed)
        operator_note(op,
                      "dropped the spaces around fields, since one follows every delimiter; trim: false keeps them");
}

static enum dispatch begin_next_file(struct flow_operator *op, struct weir_error *error)
{
    struct text_reader *reader = op->state;
    enum dispatch dispatch = file_queue_take(op, &reader->files, &reader->file, error);
    if (dispatch == DISPATCH_DONE && operator_work_under_way(op) > 0)
        return DISPATCH_WAIT;
    if (dispatch == DISPATCH_DONE)
        tell_of_skipped_rows(op);
    if (dispatch == DISPATCH_WORK) {
        reader->offset = reader->file->table->input.text->position;
        reader->has_begun_file = false;
    }
    return dispatch;
}

enum dispatch text_source_dispatch(struct flow_operator *op, struct work *work)
{
    struct text_reader *reader = op->state;
    struct text_block *block = work->data;
    if (reader->has_cut_last_block || reader->has_backlog) {
        /* Only once every block is delivered is it known whether a backlog remains. */
        if (rows_may_swell(&reader->file->table->layout) && operator_work_under_way(op) > 0)
            return DISPATCH_WAIT;
        if (reader->has_backlog) {
            *block = (struct text_block){.file = reader->file, .text.memory = op->buffers, .is_for_backlog = true};
            reader->file->users++;
            return DISPATCH_WORK;
        }
    }
    if (reader->has_cut_last_block) {
        reading_file_leave(reader->file);
        reader->file = NULL;
        reader->has_cut_last_block = false;
    }
    if (file_queue_has_room(op, &reader->files)) {
        *block = (struct text_block){.file = file_queue_ask(op, &reader->files), .only_opens_file = true};
        if (!block->file)
            return DISPATCH_FAILED;
        block->file->users++;
        return DISPATCH_WORK;
    }
    enum dispatch dispatch = reader->file ? DISPATCH_WORK : begin_next_file(op, &work->error);
    struct reading_file *file = reader->file;
    if (dispatch != DISPATCH_WORK || !file)
        return dispatch;
    if (has_enough_under_way(op))
        return DISPATCH_WAIT;
    *block = (struct text_block){.file = file, .text.memory = op->buffers, .is_first = !reader->has_begun_file};
    file->users++;
    reader->has_begun_file = true;
    if (work->sequence % BLOCKS_TO_NARROWING == BLOCKS_TO_NARROWING - 1)
        set_window(reader, reader->window / 2);
    if (!cut_block(op, block, &work->error))
        return DISPATCH_FAILED;
    const struct text_input *input = &block->file->table->input;
    uint64_t done = text_input_is_direct(input) ? reader->offset : input->raw->position;
    operator_count_at_least(op, WEIR_SOURCE_DONE, reader->bytes_of_earlier_files + done);
    reader->bytes_of_earlier_files += block->is_last ? done : 0;
    reader->has_cut_last_block = block->is_last;
    return DISPATCH_WORK;
}

void text_source_release(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct text_block *block = work->data;
    row_block_free(&block->parsed);
    weir_text_free(&block->text);
    reading_file_leave(block->file);
}

void text_source_close(struct flow_operator *op)
{
    struct text_reader *reader = op->state;
    reading_file_leave(reader->file);
    file_queue_free(&reader->files);
    weir_text_free(&reader->probe);
    weir_text_free(&reader->unfinished);
    file_reader_free(&reader->base);
}
