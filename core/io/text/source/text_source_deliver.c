/* Blocks in the order of the file: mending a wrong cut, numbering lines, and reporting what was found. */
#include "exec/row_errors.h"
#include "io/text/csv_scan.h"
#include "io/text/source/text_source.h"

#include <inttypes.h>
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
    parsed_block_free(&block->parsed);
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
    const struct block_split *split = &block->parsed.split;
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

/* Text with no line ends has only rows to go by. */
static size_t place_of(const struct text_block *block, size_t line, size_t row)
{
    return block->file->table->layout.lacks_line_ends ? row : line;
}

bool text_reader_fail_at(const struct text_table *table, uint64_t place, const char *column, struct weir_error *error)
{
    return weir_fail_within(error, "%s, %s %" PRIu64 "%s%s", file_name(table->input.file),
                            table->layout.lacks_line_ends ? "row" : "line", place, column[0] ? ", column " : "",
                            column);
}

static bool fail_at_row(const struct text_reader *reader, const struct text_block *block, size_t line, size_t row,
                        const char *column, struct weir_error *error)
{
    return text_reader_fail_at(block->file->table, reader->line + place_of(block, line, row), column, error);
}

static bool fail_with_fault(const struct text_reader *reader, const struct text_block *block, size_t index,
                            struct weir_error *error)
{
    const struct row_fault *fault = &block->parsed.faults.items[index];
    weir_fail_setting(error, fault->property, "%s", fault->message);
    return fail_at_row(reader, block, block->parsed.fault_lines[index], fault->row, fault->column, error);
}

static bool fail_past_budget(const struct flow_operator *op, const struct text_block *block, struct weir_error *error)
{
    const struct text_table *table = block->file->table;
    size_t most = MIN(ROW_MAX_BYTES, text_input_is_direct(&table->input) ? file_size(table->input.file) : SIZE_MAX);
    fail_large_row(op->memory, most,
                   weir_label_format("the row is longer than %s%s; at most it", weir_size_label(op->max_row_bytes).text,
                                     table->layout.widths ? "" : ", or its quote is left open")
                       .text,
                   error);
    return fail_at_row(op->state, block, block->parsed.lines, block->parsed.rows->rows, "", error);
}

static bool redirect_faults(struct flow_operator *op, struct work *work)
{
    struct text_block *block = work->data;
    struct row_errors errors = {.op = op};
    for (uint32_t index = 0; index < block->parsed.faults.count; index++) {
        struct weir_error cause;
        fail_with_fault(op->state, block, index, &cause);
        if (!row_errors_add(&errors, index, block->parsed.faults.items[index].column, &cause))
            return false;
    }
    return row_errors_apply(&errors, work, block->parsed.bad_rows, NULL);
}

static bool report_faults(struct flow_operator *op, struct work *work)
{
    struct text_reader *reader = op->state;
    const struct text_block *block = work->data;
    size_t count = block->parsed.faults.count;
    if (count == 0)
        return true;
    if (operator_on_error(op) == ON_ERROR_FAIL)
        return fail_with_fault(reader, block, 0, &work->error);
    if (block->parsed.faults.items[count - 1].is_fatal)
        return fail_with_fault(reader, block, count - 1, &work->error);
    if (operator_on_error(op) == ON_ERROR_REDIRECT)
        return redirect_faults(op, work);
    if (reader->ignored_rows == 0) {
        fail_with_fault(reader, block, 0, &reader->first_ignored);
        if (operator_error_cell(op) == CELL_ERROR)
            operator_note(op, "a run would fail at %s", reader->first_ignored.message);
    }
    reader->ignored_rows += count;
    operator_count(op, WEIR_ERROR_ROWS, count);
    return true;
}

/* Rows from the place `before` on do not count. */
static bool check_order(struct text_reader *reader, const struct text_block *block, size_t before,
                        struct weir_error *error)
{
    const struct parsed_block *parsed = &block->parsed;
    uint32_t row = parsed->disorder;
    if (order_guard_admit(&reader->guard, parsed->rows, &row, error))
        return true;
    if (!error->message[0])
        return false;
    size_t line = row == 0 ? parsed->first_row_line : parsed->disorder_line;
    if (place_of(block, line, row) >= before)
        return true;
    fail_false_claim(error);
    return fail_at_row(reader, block, line, row, "", error);
}

/* Of a false order, a bad row and a column that contradicts itself, the earliest is the one reported. */
static bool check_rows(struct flow_operator *op, struct work *work)
{
    const struct text_source *source = op->config;
    struct text_reader *reader = op->state;
    const struct text_block *block = work->data;
    const struct parsed_block *parsed = &block->parsed;
    const struct sighting *clash;
    struct weir_error cause;
    if (!spelling_guard_admit(&reader->spellings, &parsed->sightings, &clash, &cause))
        return false;
    /* A file that is being rewritten explains any bad row in it. */
    bool may_fail = parsed->faults.count > 0 || parsed->disorder != NO_ROW || clash;
    if ((block->is_last || may_fail) && !file_check_unchanged(block->file->table->input.file, &work->error))
        return false;
    bool stops_at_fault = parsed->faults.count > 0 && operator_on_error(op) == ON_ERROR_FAIL;
    if (!clash || (stops_at_fault && parsed->faults.items[0].row < clash->row))
        return check_order(reader, block, SIZE_MAX, &work->error) && report_faults(op, work);
    size_t line = count_line_ends((struct span){block->text.bytes, clash->origin}, false);
    if (!check_order(reader, block, place_of(block, line, clash->row), &work->error))
        return false;
    work->error = cause;
    return fail_at_row(reader, block, line, clash->row, source->base.columns.fields[clash->column].name, &work->error);
}

bool text_source_deliver(struct flow_operator *op, struct work *work)
{
    struct text_reader *reader = op->state;
    struct text_block *block = work->data;
    struct parsed_block *parsed = &block->parsed;
    if (block->only_opens_file)
        return true;
    const struct text_table *table = block->file->table;
    if (block->is_first) {
        reader->line = table->first_line;
        reader->title_rows += table->title_rows;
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
    if (!check_rows(op, work))
        return false;
    if (!parsed->split.is_full && block->length - parsed->split.taken > op->max_row_bytes)
        return fail_past_budget(op, block, &work->error);
    keep_unfinished(op, block);
    if (!text_reader_judge_signs(op, block, block->is_last && !reader->has_backlog, &work->error))
        return false;
    size_t bad_rows = parsed->bad_rows ? parsed->bad_rows->rows : 0;
    reader->line += table->layout.lacks_line_ends ? parsed->rows->rows + bad_rows : parsed->lines;
    reader->empty_rows += parsed->split.empty_rows;
    reader->repeated_headers += parsed->split.repeated_headers;
    struct batch *rows = parsed->rows;
    parsed->rows = NULL;
    return work_emit(work, 0, rows);
}
