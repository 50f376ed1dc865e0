/* Blocks in the order of the file: mending a wrong cut, numbering lines, and reporting what was found. */
#include "engine/row_errors.h"
#include "formats/text_source.h"

#include <inttypes.h>

/* The block began in the middle of a row. Leaves its rows NULL if there is not yet enough to try again. */
static bool join_unfinished_row(struct step *step, struct text_block *block)
{
    struct text_reader *reader = step->state;
    parsed_block_free(&block->parsed);
    weir_text_append(&reader->unfinished, block->text.bytes, block->length);
    if (reader->unfinished.failed)
        return false;
    if (!block->is_last && reader->unfinished.length < reader->retry_length)
        return true;
    weir_text_free(&block->text);
    block->text = reader->unfinished;
    block->length = block->text.length;
    reader->unfinished = (struct weir_text){.memory = block->text.memory};
    return text_block_parse(step, block);
}

static bool keep_unfinished_row(struct text_reader *reader, struct text_block *block)
{
    size_t taken = block->parsed.split.taken, left = block->length - taken;
    if (left == 0)
        return true;
    if (!block->file->table->layout.lacks_line_ends)
        text_reader_widen_window(reader);
    reader->retry_length = MIN(2 * left, ROW_MOST_BYTES + 1);
    if (taken > 0) {
        weir_text_append(&reader->unfinished, block->text.bytes + taken, left);
        return !reader->unfinished.failed;
    }
    weir_text_free(&reader->unfinished);
    reader->unfinished = block->text;
    block->text = (struct weir_text){.memory = block->text.memory};
    return true;
}

/* Text with no line ends has only rows to go by. */
static bool fail_at_row(const struct text_reader *reader, const struct text_block *block, size_t line, size_t row,
                        const char *column, struct weir_error *error)
{
    const struct text_table *table = block->file->table;
    bool has_lines = !table->layout.lacks_line_ends;
    return weir_fail_within(error, "%s, %s %" PRIu64 "%s%s", file_name(table->input.file), has_lines ? "line" : "row",
                            reader->line + (has_lines ? line : row), column[0] ? ", column " : "", column);
}

static bool fail_with_fault(const struct text_reader *reader, const struct text_block *block, size_t index,
                            struct weir_error *error)
{
    const struct row_fault *fault = &block->parsed.faults.items[index];
    weir_fail_setting(error, fault->property, "%s", fault->message);
    return fail_at_row(reader, block, block->parsed.fault_lines[index], fault->row, fault->column, error);
}

static bool redirect_faults(struct step *step, struct task *task)
{
    struct text_block *block = task->data;
    struct row_errors errors = {.step = step};
    for (uint32_t index = 0; index < block->parsed.faults.count; index++) {
        struct weir_error cause;
        fail_with_fault(step->state, block, index, &cause);
        if (!row_errors_add(&errors, index, block->parsed.faults.items[index].column, &cause))
            return false;
    }
    return row_errors_settle(&errors, task, block->parsed.bad_rows, NULL);
}

static bool report_faults(struct step *step, struct task *task)
{
    struct text_reader *reader = step->state;
    const struct text_block *block = task->data;
    size_t count = block->parsed.faults.count;
    if (count == 0)
        return true;
    if (step_on_error(step) == ON_ERROR_FAIL)
        return fail_with_fault(reader, block, 0, &task->error);
    if (block->parsed.faults.items[count - 1].is_fatal)
        return fail_with_fault(reader, block, count - 1, &task->error);
    if (step_on_error(step) == ON_ERROR_REDIRECT)
        return redirect_faults(step, task);
    if (reader->ignored_rows == 0) {
        fail_with_fault(reader, block, 0, &reader->first_ignored);
        if (step_error_cell(step) == CELL_ERROR)
            step_note(step, "a run would fail at %s", reader->first_ignored.message);
    }
    reader->ignored_rows += count;
    step_count(step, WEIR_ERROR_ROWS, count);
    return true;
}

static bool check_order(struct text_reader *reader, const struct text_block *block, struct weir_error *error)
{
    const struct parsed_block *parsed = &block->parsed;
    uint32_t row = parsed->disorder;
    if (order_guard_admit(&reader->guard, parsed->rows, &row, error))
        return true;
    if (!error->message[0])
        return false;
    fail_false_claim(error);
    return fail_at_row(reader, block, row == 0 ? parsed->first_row_line : parsed->disorder_line, row, "", error);
}

bool text_source_deliver(struct step *step, struct task *task)
{
    struct text_reader *reader = step->state;
    struct text_block *block = task->data;
    struct parsed_block *parsed = &block->parsed;
    const struct text_table *table = block->file->table;
    if (block->is_first) {
        reader->line = table->first_line;
        reader->title_rows += table->title_rows;
        reader->has_trimmed |= table->is_spaced;
    }
    if (reader->unfinished.length > 0 && !join_unfinished_row(step, block))
        return false;
    if (!parsed->rows)
        return true;
    /* A file that is being rewritten explains any bad row in it. */
    bool may_fail = parsed->faults.count > 0 || parsed->disorder != NO_ROW;
    if (((block->is_last || may_fail) && !file_check_unchanged(table->input.file, &task->error)) ||
        !check_order(reader, block, &task->error) || !report_faults(step, task) || !keep_unfinished_row(reader, block))
        return false;
    size_t bad_rows = parsed->bad_rows ? parsed->bad_rows->rows : 0;
    reader->line += table->layout.lacks_line_ends ? parsed->rows->rows + bad_rows : parsed->lines;
    reader->empty_rows += parsed->split.empty_rows;
    reader->repeated_headers += parsed->split.repeated_headers;
    struct batch *rows = parsed->rows;
    parsed->rows = NULL;
    return task_emit(task, 0, rows);
}
