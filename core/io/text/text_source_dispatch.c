/* Cutting each file in turn into blocks. */
#include "io/text/text_source.h"

#define LEAST_WINDOW (2 * KILOBYTE)
#define MOST_WINDOW MEGABYTE

/* A block is up to three windows long, so a small budget keeps the window narrower. */
enum { BUFFERS_PER_WINDOW = 4 };

/* The window is halved this often, so that one long row does not keep all later blocks large. */
enum { BLOCKS_TO_NARROWING = 64 };

/* Each column of a block has a cost of its own, which a wide table spreads over larger blocks. */
enum { BUFFER_BYTES_PER_COLUMN = 2048, MOST_BUFFER_GROWTH = 4 };

bool text_source_open(struct step *step, struct weir_error *error)
{
    (void)error;
    const struct text_source *source = step->config;
    *(struct text_reader *)step->state =
        (struct text_reader){.window = LEAST_WINDOW,
                             .most_window = MIN(BUFFERS_PER_WINDOW * step->buffer_bytes, MOST_WINDOW),
                             .probe.memory = step->memory,
                             .unfinished.memory = step->buffers,
                             .spellings.memory = step->memory,
                             .guard = {&source->order, step_output_schema(step, 0), step->buffers}};
    step_count_at_least(step, WEIR_SOURCE_TOTAL, source->files.bytes);
    return true;
}

static void set_window(struct text_reader *reader, size_t window)
{
    reader->window = MAX(MIN(window, reader->most_window), LEAST_WINDOW);
}

static void widen_window(struct text_reader *reader)
{
    set_window(reader, 2 * reader->window);
}

void text_reader_note_cut_row(struct text_reader *reader, size_t length)
{
    /* No window would show the end of so long a row, and a wide one makes every block large. */
    if (length > reader->most_window)
        set_window(reader, LEAST_WINDOW);
    else
        widen_window(reader);
}

static size_t batch_bytes(const struct step *step, const struct row_layout *layout)
{
    return MIN(MAX(step->buffer_bytes, layout->columns * BUFFER_BYTES_PER_COLUMN),
               MOST_BUFFER_GROWTH * step->buffer_bytes);
}

size_t text_block_room(const struct step *step, const struct row_layout *layout)
{
    enum { MOST_SWELLING = 3 };
    return rows_may_swell(layout) ? MOST_SWELLING * batch_bytes(step, layout) : SIZE_MAX;
}

static size_t block_bytes(const struct step *step, const struct row_layout *layout, size_t window)
{
    /* Short cells take more room in a column than in the file. */
    size_t rows = batch_bytes(step, layout) / MAX(layout->row_bytes, layout->columns * sizeof(int64_t));
    size_t bytes = MAX(MIN(rows, step->buffer_rows), 1) * layout->row_bytes;
    return window > LEAST_WINDOW ? MAX(bytes, 2 * window) : bytes;
}

/* Blocks of long rows outgrow their share of the budget, so fewer of them are read at once. */
static bool has_enough_under_way(const struct step *step)
{
    enum { BUFFERS_PER_THREAD = 8 };
    const struct text_reader *reader = step->state;
    size_t bytes = block_bytes(step, &reader->file->table->layout, reader->window);
    return step_tasks_under_way(step) * bytes > step->buffer_bytes * step->threads * BUFFERS_PER_THREAD + MEGABYTE;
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
        if (block->is_last || wanted == reader->most_window || layout->lacks_line_ends) {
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
                      text->length + bytes + (text->bytes ? 0 : LEAST_WINDOW)) ||
        !stream_read(block->file->table->input.text, text->bytes + text->length, bytes, &got, error))
        return false;
    block->length = text->length += got;
    return true;
}

static bool cut_block(struct step *step, struct text_block *block, struct weir_error *error)
{
    struct text_reader *reader = step->state;
    const struct text_table *table = block->file->table;
    size_t bytes = block_bytes(step, &table->layout, reader->window), more;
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

static void tell_of_skipped_rows(struct step *step)
{
    const struct text_reader *reader = step->state;
    note_skipped_rows(step, reader->title_rows, reader->empty_rows, reader->ignored_rows, &reader->first_ignored);
    if (reader->repeated_headers > 0)
        step_note(step, "skipped %s", weir_counted_label(reader->repeated_headers, "repeated header").text);
    if (reader->has_trimmed)
        step_note(step, "dropped the spaces around fields, since one follows every delimiter; trim: false keeps them");
}

static enum claim begin_next_file(struct step *step, struct weir_error *error)
{
    struct text_reader *reader = step->state;
    enum claim claim = file_queue_take(step, &reader->files, &reader->file, error);
    if (claim == CLAIM_DONE && step_tasks_under_way(step) > 0)
        return CLAIM_WAIT;
    if (claim == CLAIM_DONE)
        tell_of_skipped_rows(step);
    if (claim == CLAIM_TASK) {
        reader->offset = reader->file->table->input.text->position;
        reader->has_begun_file = false;
    }
    return claim;
}

enum claim text_source_claim(struct step *step, struct task *task)
{
    struct text_reader *reader = step->state;
    struct text_block *block = task->data;
    if (reader->has_cut_last_block || reader->has_backlog) {
        /* Only once every block is delivered is it known whether a backlog remains. */
        if (rows_may_swell(&reader->file->table->layout) && step_tasks_under_way(step) > 0)
            return CLAIM_WAIT;
        if (reader->has_backlog) {
            *block = (struct text_block){.file = reader->file, .text.memory = step->buffers, .is_for_backlog = true};
            reader->file->users++;
            return CLAIM_TASK;
        }
    }
    if (reader->has_cut_last_block) {
        reading_file_leave(reader->file);
        reader->file = NULL;
        reader->has_cut_last_block = false;
    }
    if (file_queue_has_room(step, &reader->files)) {
        *block = (struct text_block){.file = file_queue_ask(step, &reader->files), .only_opens_file = true};
        return block->file ? CLAIM_TASK : CLAIM_FAILED;
    }
    enum claim claim = reader->file ? CLAIM_TASK : begin_next_file(step, &task->error);
    struct reading_file *file = reader->file;
    if (claim != CLAIM_TASK || !file)
        return claim;
    if (has_enough_under_way(step))
        return CLAIM_WAIT;
    *block = (struct text_block){.file = file, .text.memory = step->buffers, .is_first = !reader->has_begun_file};
    file->users++;
    reader->has_begun_file = true;
    if (task->sequence % BLOCKS_TO_NARROWING == BLOCKS_TO_NARROWING - 1)
        set_window(reader, reader->window / 2);
    if (!cut_block(step, block, &task->error))
        return CLAIM_FAILED;
    const struct text_input *input = &block->file->table->input;
    uint64_t done = text_input_is_direct(input) ? reader->offset : input->raw->position;
    step_count_at_least(step, WEIR_SOURCE_DONE, reader->bytes_of_earlier_files + done);
    reader->bytes_of_earlier_files += block->is_last ? done : 0;
    reader->has_cut_last_block = block->is_last;
    return CLAIM_TASK;
}

void text_source_release(struct step *step, struct task *task)
{
    (void)step;
    struct text_block *block = task->data;
    parsed_block_free(&block->parsed);
    weir_text_free(&block->text);
    reading_file_leave(block->file);
}

void text_source_close(struct step *step)
{
    struct text_reader *reader = step->state;
    reading_file_leave(reader->file);
    file_queue_free(&reader->files);
    weir_text_free(&reader->probe);
    weir_text_free(&reader->unfinished);
    order_guard_free(&reader->guard);
    spelling_guard_free(&reader->spellings);
}
