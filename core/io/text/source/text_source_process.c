/* From a block's text to its rows. Nothing here is told to anyone, since the block may have been cut wrongly. */
#include "exec/row_errors.h"
#include "io/table/byte_masks.h"
#include "io/text/csv_escape.h"
#include "io/text/csv_scan.h"
#include "io/text/source/text_source.h"

size_t text_block_count_lines(const struct text_block *block, size_t from, size_t to)
{
    return count_line_ends((struct span){block->text.bytes + from, to - from}, uses_vectors(block->text.memory));
}

/* A row whose fields could not be told apart shows as errors in a preview. */
static void flag_bad_rows(const struct row_block *parsed, uint8_t error_cell)
{
    WEIR_EACH (fault, parsed->faults.items, parsed->faults.count)
        for (size_t column = 0; !fault->column[0] && column < parsed->rows->column_count; column++)
            if (column_is_null(&parsed->rows->columns[column], fault->row))
                parsed->rows->columns[column].nulls[fault->row] = error_cell;
}

bool text_block_parse(const struct flow_operator *op, struct text_block *block)
{
    const struct reading_file *file = block->file;
    const struct row_layout *layout = &file->table->layout;
    struct row_block *parsed = &block->parsed;
    *parsed = row_block_start(op);
    block->split = (struct block_split){
        .is_last = block->is_last, .first_row_fault = block->first_row_fault, .room = text_block_room(op, layout)};
    struct cell_grid grid = {.text = &block->text, .quote = layout->dialect.quote, .faults = &parsed->faults};
    bool fine = (layout->widths ? fixed_split_block : csv_split_block)(layout, &grid, &block->split);
    if (fine) {
        struct span taken = {block->text.bytes, block->split.taken};
        struct cell_rules rules = file->table->cells;
        rules.sightings = &parsed->sightings;
        grid.has_bad_text = !utf8_is_valid(taken.bytes, taken.length);
        block->lines = text_block_count_lines(block, 0, taken.length);
        grid.has_null_escapes =
            !layout->widths && layout->dialect.escape == ESCAPE_UNSET && text_may_have_null_escape(taken);
        fine = row_block_parse(parsed, op, &file->binding, &grid, rules) && text_block_inspect(op, block, &grid);
    }
    if (fine && operator_on_error(op) != ON_ERROR_REDIRECT)
        flag_bad_rows(parsed, operator_error_cell(op));
    fine = fine && row_block_finish(parsed, op, &file->binding, &grid);
    block->text.length = block->length;
    grid_free(&grid);
    return fine;
}

bool text_source_process(struct flow_operator *op, struct work *work)
{
    struct text_block *block = work->data;
    struct weir_text *text = &block->text;
    if (block->only_opens_file) {
        reading_file_open(op, block->file);
        return true;
    }
    const struct text_input *input = &block->file->table->input;
    if (block->is_for_backlog)
        return true;
    if (text_input_is_direct(input)) {
        if (!WEIR_RESERVE(text->memory, text->bytes, text->capacity, block->length + 1) ||
            !file_read_at(input->file, text->bytes, block->length, block->offset, &work->error))
            return false;
        text->length = block->length;
    }
    return block->follows_blind_cut || text_block_parse(op, block);
}
