/* Blocks in the order of the file: mending a wrong cut, numbering lines, and reporting what was found. */
#include "io/text/source/text_source.h"

#include <string.h>

#define MIN_SLICE (64 * KILOBYTE)
#define MIN_TO_LOOK_AHEAD MEGABYTE

static bool copy_slice(struct text_reader *reader, struct text_block *block, size_t length)
{
    const char *start = reader->unfinished.bytes + reader->unfinished_start;
    weir_text_append(&block->text, start, length - (start[length - 1] == '\r' && start[length] == '\n'));
    return !block->text.failed;
}

static void move_unfinished(struct text_reader *reader, struct text_block *block, size_t length)
{
    block->text = reader->unfinished;
    memmove(block->text.bytes, block->text.bytes + reader->unfinished_start, length);
    weir_text_truncate(&block->text, length);
    reader->unfinished = (struct weir_text){.memory = block->text.memory};
    reader->unfinished_start = 0;
}

/* A long row that is inside quotes may be only a quote that is never closed. A plain file can tell without all of it
 * being held. */
static bool look_past_open_quote(const struct text_reader *reader, struct text_block *block, struct weir_error *error)
{
    const struct text_table *table = block->file->table;
    struct span text = {reader->unfinished.bytes + reader->unfinished_start,
                        reader->unfinished.length - reader->unfinished_start};
    if (text.length < MIN_TO_LOOK_AHEAD || reader->has_backlog || block->is_for_backlog || table->layout.widths ||
        dialect_has_escapes(&table->layout.dialect) || !text_input_is_direct(&table->input))
        return true;
    struct found_row row = csv_find_row(&table->layout.dialect, text, true);
    uint64_t end = block->offset + block->length;
    return row.shape != ROW_QUOTE_UNCLOSED || row.length == text.length ||
           csv_follow_quote(&table->layout.dialect, table->input.file, end, end - text.length + ROW_MAX_BYTES,
                            reader->unfinished.memory, &block->first_row_fault, error);
}

/* The block follows text that is not yet parsed. Leaves its rows NULL if there is not yet enough to try again. */
static bool join_unfinished(struct flow_operator *op, struct text_block *block, struct weir_error *error)
{
    struct text_reader *reader = op->state;
    row_block_free(&block->parsed);
    if (block->length > 0)
        weir_text_append(&reader->unfinished, block->text.bytes, block->length);
    if (reader->unfinished.failed)
        return false;
    size_t left = reader->unfinished.length - reader->unfinished_start;
    if (!reader->has_last_block && left < reader->retry_length) {
        reader->has_backlog = false;
        return true;
    }
    weir_text_free(&block->text);
    if (!look_past_open_quote(reader, block, error))
        return false;
    size_t slice = MAX(reader->retry_length + 1, MIN_SLICE);
    block->is_slice = reader->has_backlog && slice < left;
    block->is_last = reader->has_last_block && !block->is_slice;
    if (!block->is_slice)
        move_unfinished(reader, block, left);
    else if (!copy_slice(reader, block, slice))
        return false;
    block->length = block->text.length;
    return text_block_parse(op, block);
}

static void keep_unfinished(const struct flow_operator *op, struct text_block *block)
{
    struct text_reader *reader = op->state;
    const struct block_split *split = &block->split;
    size_t left = block->length - split->taken;
    reader->has_backlog = block->is_slice || (split->is_full && left > 0);
    reader->retry_length =
        split->is_full ? 0 : MIN(left + MAX(left / 4, MIN(left, MEGABYTE)), MIN(ROW_MAX_BYTES, op->max_row_bytes) + 1);
    if (block->is_slice) {
        reader->unfinished_start += split->taken;
    } else if (left > 0) {
        if (!split->is_full && !block->file->table->layout.lacks_line_ends)
            text_reader_note_cut_row(reader, left);
        weir_text_free(&reader->unfinished);
        reader->unfinished = block->text;
        reader->unfinished_start = split->taken;
        block->text = (struct weir_text){.memory = block->text.memory};
    }
}

/* A place in a block. Bad rows come in order, so the lines are counted on from the last one. */
struct line_cursor {
    const struct text_block *block;
    uint64_t first_line;
    size_t origin, lines;
};

static bool fail_at_row(void *context, uint32_t row, uint32_t origin, const char *column, struct weir_error *error)
{
    struct line_cursor *cursor = context;
    const struct text_table *table = cursor->block->file->table;
    if (origin < cursor->origin)
        cursor->origin = cursor->lines = 0;
    cursor->lines += text_block_count_lines(cursor->block, cursor->origin, origin);
    cursor->origin = origin;
    /* Text with no line ends has only rows to go by. */
    return text_table_fail_at(table, cursor->first_line + (table->layout.lacks_line_ends ? row : cursor->lines), column,
                              error);
}

static bool fail_past_budget(const struct flow_operator *op, const struct text_block *block, struct weir_error *error)
{
    const struct text_table *table = block->file->table;
    size_t max_bytes =
        MIN(ROW_MAX_BYTES, text_input_is_direct(&table->input) ? file_size(table->input.file) : SIZE_MAX);
    fail_large_row(op->memory, max_bytes,
                   weir_label_format("the row is longer than %s%s; at most it", weir_size_label(op->max_row_bytes).text,
                                     table->layout.widths ? "" : ", or its quote is left open")
                       .text,
                   error);
    struct line_cursor cursor = {.block = block, .first_line = ((const struct text_reader *)op->state)->line};
    return fail_at_row(&cursor, block->parsed.rows->rows, (uint32_t)block->split.taken, "", error);
}

static bool check_rows(struct flow_operator *op, struct work *work)
{
    struct text_reader *reader = op->state;
    const struct text_block *block = work->data;
    struct line_cursor cursor = {.block = block, .first_line = reader->line};
    bool fine = file_reader_admit(&reader->base, op, work, &block->parsed, (struct row_locator){fail_at_row, &cursor});
    /* A file that is being rewritten explains any bad row in it. */
    bool is_suspect = !fine || block->parsed.faults.count > 0;
    return (!(block->is_last || is_suspect) || file_check_unchanged(block->file->table->input.file, &work->error)) &&
           fine;
}

bool text_source_deliver(struct flow_operator *op, struct work *work)
{
    struct text_reader *reader = op->state;
    struct text_block *block = work->data;
    struct row_block *parsed = &block->parsed;
    if (block->only_opens_file)
        return true;
    const struct text_table *table = block->file->table;
    if (block->is_first) {
        reader->line = table->first_line;
        reader->base.title_rows += table->title_rows;
        reader->has_trimmed |= table->is_spaced;
    }
    reader->has_last_block = block->is_last || (reader->has_last_block && !block->is_first);
    bool is_joined = reader->unfinished.length > 0;
    if (is_joined && !join_unfinished(op, block, &work->error))
        return false;
    if (!is_joined && block->follows_blind_cut && !text_block_parse(op, block))
        return false;
    if (!parsed->rows)
        return true;
    if (!check_rows(op, work) || !work_emit(work, 0, batch_share(op->buffers, parsed->rows)))
        return false;
    if (!block->split.is_full && block->length - block->split.taken > op->max_row_bytes)
        return fail_past_budget(op, block, &work->error);
    keep_unfinished(op, block);
    if (!text_reader_check_file(op, block, block->is_last && !reader->has_backlog, &work->error))
        return false;
    size_t bad_rows = parsed->bad_rows ? parsed->bad_rows->rows : 0;
    reader->line += table->layout.lacks_line_ends ? parsed->rows->rows + bad_rows : block->lines;
    reader->base.empty_rows += block->split.empty_rows;
    reader->repeated_headers += block->split.repeated_headers;
    parsed->rows = batch_abandon(parsed->rows);
    return true;
}
