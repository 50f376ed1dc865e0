/* From a block's text to its rows. Nothing here is told to anyone, since the block may have been cut wrongly. */
#include "data/columns/gather.h"
#include "exec/row_errors.h"
#include "io/table/byte_masks.h"
#include "io/text/csv_escape.h"
#include "io/text/csv_scan.h"
#include "io/text/source/text_source.h"

static size_t lines_between(const struct cell_grid *grid, size_t from, size_t to)
{
    return count_line_ends((struct span){grid->text->bytes + from, to - from}, uses_vectors(grid->text->memory));
}

/* Makes the batch, with the file's name in its last column if that is wanted. */
static struct batch *begin_batch(const struct flow_operator *op, const struct text_block *block, size_t rows)
{
    const struct text_source *source = op->config;
    struct batch *batch =
        batch_create(op->buffers, source->base.columns.count + source->base.names_files, (uint32_t)rows);
    if (batch && source->base.names_files &&
        !column_create_constant(&batch->columns[source->base.columns.count], op->buffers, STORE_BYTES, batch->rows,
                                &(struct value){.span = span_of(block->file->name)}))
        return batch_abandon(batch);
    return batch;
}

static bool is_order_key(const struct text_source *source, size_t column)
{
    for (size_t part = 0; part < source->base.order.count; part++)
        if (source->base.order.parts[part].key.column == column)
            return true;
    return false;
}

static bool parse_columns(const struct flow_operator *op, struct text_block *block, const struct cell_grid *grid)
{
    const struct text_source *source = op->config;
    struct batch *batch = block->parsed.rows = begin_batch(op, block, grid->row_count);
    struct cell_rules rules = block->file->table->cells;
    rules.sightings = &block->parsed.sightings;
    for (size_t column = 0; batch && column < source->base.columns.count; column++) {
        const struct weir_field *field = &source->base.columns.fields[column];
        struct column *out = &batch->columns[column];
        size_t cell = block->file->cells[column];
        rules.column = column;
        bool is_read = operator_column_is_read(op, 0, column) || is_order_key(source, column) || grid->has_null_marks;
        if (cell == NO_COLUMN ? !column_create_null(out, op->buffers, storage_of(field->type), batch->rows)
                              : !cells_parse(out, grid, cell, field, &rules, is_read))
            return false;
    }
    return batch != NULL;
}

/* Moves the rows that have faults to bad_rows, and out of the grid. */
static bool set_bad_rows_aside(const struct flow_operator *op, struct text_block *block, struct cell_grid *grid)
{
    const struct text_source *source = op->config;
    struct parsed_block *parsed = &block->parsed;
    if (!(parsed->bad_rows = begin_batch(op, block, parsed->faults.count)))
        return false;
    for (size_t column = 0; column < source->base.columns.count; column++) {
        struct column *out = &parsed->bad_rows->columns[column];
        size_t cell = block->file->cells[column];
        if (cell == NO_COLUMN ? !column_create_null(out, op->buffers, STORE_BYTES, parsed->bad_rows->rows)
                              : !cells_of_faults(out, grid, cell))
            return false;
    }
    parsed->rows = grid_drop_faulty_rows(grid, &parsed->faults, parsed->rows, op->buffers);
    return parsed->rows != NULL;
}

/* A row whose fields could not be told apart shows as errors in a preview. */
static void mark_bad_rows(const struct parsed_block *parsed, uint8_t error_cell)
{
    WEIR_EACH (fault, parsed->faults.items, parsed->faults.count)
        for (size_t column = 0; !fault->column[0] && column < parsed->rows->column_count; column++)
            if (column_is_null(&parsed->rows->columns[column], fault->row))
                parsed->rows->columns[column].nulls[fault->row] = error_cell;
}

static bool handle_faults(const struct flow_operator *op, struct text_block *block, struct cell_grid *grid)
{
    struct parsed_block *parsed = &block->parsed;
    if (!(parsed->fault_lines = weir_alloc(op->buffers, parsed->faults.count * sizeof *parsed->fault_lines)))
        return false;
    for (size_t index = 0, line = 0, offset = 0; index < parsed->faults.count; index++) {
        parsed->fault_lines[index] = line += lines_between(grid, offset, parsed->faults.items[index].origin);
        offset = parsed->faults.items[index].origin;
    }
    const struct row_fault *last = &parsed->faults.items[parsed->faults.count - 1];
    if (operator_on_error(op) == ON_ERROR_REDIRECT)
        return set_bad_rows_aside(op, block, grid);
    mark_bad_rows(parsed, operator_error_cell(op));
    if (operator_on_error(op) == ON_ERROR_FAIL || last->is_fatal)
        batch_truncate(parsed->rows, operator_on_error(op) == ON_ERROR_FAIL ? parsed->faults.items[0].row : last->row);
    return true;
}

static bool scan_order(const struct flow_operator *op, struct parsed_block *parsed, const struct cell_grid *grid)
{
    const struct text_source *source = op->config;
    struct order_guard guard = {.spec = &source->base.order, .memory = op->buffers};
    if (!order_guard_scan(&guard, parsed->rows, &parsed->disorder))
        return false;
    if (parsed->rows->rows > 0)
        parsed->first_row_line = lines_between(grid, 0, grid->rows[0].origin);
    if (parsed->disorder != NO_ROW)
        parsed->disorder_line = lines_between(grid, 0, grid->rows[parsed->disorder].origin);
    return true;
}

bool text_block_parse(const struct flow_operator *op, struct text_block *block)
{
    const struct row_layout *layout = &block->file->table->layout;
    struct parsed_block *parsed = &block->parsed;
    *parsed = (struct parsed_block){.faults.messages.memory = op->buffers,
                                    .sightings.memory = op->buffers,
                                    .split = {.is_last = block->is_last,
                                              .first_row_fault = block->first_row_fault,
                                              .room = text_block_room(op, layout)}};
    struct cell_grid grid = {.text = &block->text, .quote = layout->dialect.quote, .faults = &parsed->faults};
    bool fine = (layout->widths ? fixed_split_block : csv_split_block)(layout, &grid, &parsed->split);
    if (fine) {
        grid.has_bad_text = !utf8_is_valid(block->text.bytes, parsed->split.taken);
        parsed->lines = lines_between(&grid, 0, parsed->split.taken);
        grid.has_null_marks = !layout->widths && layout->dialect.escape == ESCAPE_UNSET &&
                              text_may_have_null_mark((struct span){block->text.bytes, parsed->split.taken});
        fine = parse_columns(op, block, &grid);
        row_faults_sort(&parsed->faults);
        fine = fine && text_block_find_signs(op, block, &grid) &&
               (parsed->faults.count == 0 || handle_faults(op, block, &grid)) && scan_order(op, parsed, &grid);
    }
    block->text.length = block->length;
    grid_free(&grid);
    return fine;
}

void parsed_block_free(struct parsed_block *parsed)
{
    batch_free(parsed->rows);
    batch_free(parsed->bad_rows);
    row_faults_free(&parsed->faults);
    weir_free(parsed->fault_lines);
    sightings_free(&parsed->sightings);
    *parsed = (struct parsed_block){0};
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
