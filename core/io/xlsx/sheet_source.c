#include "io/xlsx/sheet_source.h"

#include "exec/row_errors.h"

static bool bind_columns(struct flow_operator *op, struct weir_error *error)
{
    const struct sheet_source *source = op->config;
    struct sheet_source_state *state = op->state;
    size_t width = state->table.columns.count;
    if (!bind_file_columns(op, state->next_file - 1, &source->format.header, &state->table.columns, &state->arena,
                           &state->binding, error))
        return fail_on_sheet(error, &state->workbook, state->table.sheet, 0, "");
    state->parsers = WEIR_ARENA_NEW(&state->arena, struct column_parser, width);
    state->fields = WEIR_ARENA_NEW(&state->arena, struct table_field, width);
    state->sums = WEIR_ARENA_NEW(&state->arena, struct running_sum, width);
    state->rooms = weir_arena_alloc(&state->arena, width, FORMAT_ROOM);
    for (size_t column = 0; state->parsers && column < source->base.columns.count; column++)
        if (state->binding.cells[column] != NO_COLUMN)
            state->parsers[state->binding.cells[column]] = column_parser_start(
                source->base.columns.fields[column].type, &source->format.cells.style, &state->block.sightings, column);
    return !state->arena.exhausted;
}

static bool fail_not_calculated(const struct sheet_reader *reader, const struct sheet_cell *cell,
                                struct weir_error *error)
{
    return weir_fail(error,
                     "the formula in %s was saved without its result; recalculate the workbook in a spreadsheet and "
                     "save it as .xlsx",
                     sheet_cell_name(reader, cell->column).text);
}

static bool pass_header(struct sheet_source_state *state, bool has_header, struct weir_error *error)
{
    struct sheet_reader *reader = &state->reader;
    while (sheet_reader_next(reader, error)) {
        if (!reader->has_row || reader->row_number >= state->next_row)
            return true;
        WEIR_EACH (cell, reader->cells, reader->cell_count)
            if (has_header && reader->row_number + 1 == state->next_row && cell->kind == CELL_NOT_CALCULATED)
                return fail_not_calculated(reader, cell, error) ||
                       fail_on_sheet(error, &state->workbook, state->table.sheet, reader->row_number, "");
    }
    return false;
}

static bool open_next_file(struct flow_operator *op, struct weir_error *error)
{
    const struct sheet_source *source = op->config;
    struct sheet_source_state *state = op->state;
    state->next_sheet = state->sheet_count = 0;
    return check_file_name(op, state->next_file, error) &&
           workbook_read(&state->workbook, op->memory, op, source->base.files.paths[state->next_file++], error) &&
           (!source->format.sheet_count || sheets_to_consider(&state->workbook, &source->format, &state->workbook.arena,
                                                              &state->sheets, &state->sheet_count, error));
}

static bool open_next_sheet(struct flow_operator *op, struct weir_error *error)
{
    const struct sheet_source *source = op->config;
    struct sheet_source_state *state = op->state;
    state->inferred_totals_row = state->footer_rows = state->sum_rows = state->subtotal_row = 0;
    state->lacks_labels = false;
    struct sheet_format format = source->format;
    if (state->sheet_count)
        format.sheet = state->sheets[state->next_sheet++]->name;
    if (!sheet_format_place(&format, &state->workbook, error) ||
        !sheet_table_find(&state->table, &state->workbook, &format, &state->arena, error) || !bind_columns(op, error) ||
        !sheet_reader_open(&state->reader, &state->workbook, state->table.sheet, sheet_format_reading(&format, false),
                           error))
        return false;
    state->base.title_rows += state->table.header_row;
    state->binding.sheet = state->table.sheet->name;
    state->next_row = state->table.first_row;
    return pass_header(state, source->format.header.has_header, error);
}

static void close_sheet(struct sheet_source_state *state, bool is_last)
{
    sheet_reader_close(&state->reader);
    if (is_last)
        workbook_release(&state->workbook);
    weir_arena_clear(&state->arena);
}

/* Such a number may be a date that lost its format, but also 31 January 2006 as 60131. */
static bool looks_like_serial(const struct sheet_cell *cell, enum weir_kind kind, struct span text)
{
    enum { SERIAL_DIGITS = 5 };
    return (kind == WEIR_DATE || kind == WEIR_TIMESTAMP) && cell->kind == CELL_OF_NUMBER && !cell->style.shows_date &&
           !cell->style.shows_time && text.length >= SERIAL_DIGITS &&
           (text.length == SERIAL_DIGITS || text.bytes[SERIAL_DIGITS] == '.' || text.bytes[SERIAL_DIGITS] == ',');
}

/* Fills the cell's field. False for a fault that parsing the field would miss, or explain badly. */
static bool place_cell(struct sheet_source_state *state, const struct sheet_cell *cell, const struct cell_rules *rules,
                       uint32_t row, struct weir_error *fault)
{
    const struct sheet_reader *reader = &state->reader;
    size_t field = (size_t)cell->column - state->table.first_column;
    if (field >= state->table.columns.count)
        return sheet_cell_is_blank(reader, cell) ||
               weir_fail(fault, "%s has a value outside the table; declare its column in columns, or clear it",
                         sheet_cell_name(reader, cell->column).text);
    if (cell->kind == CELL_NOT_CALCULATED)
        return fail_not_calculated(reader, cell, fault);
    struct weir_type type = state->parsers[field].type;
    /* A strict column must see the leading zeros that it would lose. */
    struct span text = sheet_cell_text(reader, cell, rules->is_strict && cell->style.mask ? TYPE_OF(WEIR_TEXT) : type,
                                       rules->style.decimal_mark, state->rooms[field]);
    state->fields[field] = (struct table_field){text, .is_quoted = reader->is_exact && !text.length};
    /* Only a text cell has a spelling, and the grid does not tell it from a number. So spellings are noted here. */
    struct weir_error ignored;
    struct value value;
    if (cell->kind == CELL_OF_TEXT && storage_of(type) != STORE_BYTES && !cell_is_null_value(rules, span_trim(text)))
        column_parse(&state->parsers[field], text, row, reader->row_number, &value, &ignored);
    return !looks_like_serial(cell, type.kind, text) ||
           weir_fail(fault, "%s holds the plain number %.*s; if that is a date, give the column a date format in Excel",
                     sheet_cell_name(reader, cell->column).text, (int)text.length, text.bytes);
}

/* Adds the row's numbers to their columns' sums, and notes a row in which one of them was that sum. */
static void watch_sums(struct sheet_source_state *state, const struct table_row *row, const struct text_style *style)
{
    bool is_sum = false;
    WEIR_EACH (cell, state->reader.cells, state->reader.cell_count) {
        size_t field = (size_t)cell->column - state->table.first_column;
        if (cell->kind == CELL_OF_NUMBER && field > 0 && field < state->table.columns.count)
            is_sum |= running_sum_add(&state->sums[field], amount_in(state->fields[field].text, style));
    }
    if (is_sum && !state->lacks_labels && row_may_be_total(row)) {
        state->sum_row = state->reader.row_number;
        state->sum_rows = 1;
    } else if (state->sum_rows) {
        state->sum_rows = row_is_remark(row) ? state->sum_rows + 1 : 0;
    }
    state->lacks_labels |= row->fields[0].text.length == 0;
}

static bool lay_out_row(struct sheet_source_state *state, const struct sheet_source *source, struct cell_grid *grid)
{
    const struct sheet_reader *reader = &state->reader;
    struct table_row row = {.fields = state->fields, .count = state->table.columns.count};
    struct weir_error fault;
    bool is_sound = true;
    memset(row.fields, 0, row.count * sizeof *row.fields);
    /* Backwards, so that the first fault is the one that is left. */
    for (size_t index = reader->cell_count; index--;)
        is_sound &= place_cell(state, &reader->cells[index], &source->format.cells, (uint32_t)grid->row_count, &fault);
    if (!source->format.keeps_footer && !reader->is_exact)
        watch_sums(state, &row, &source->format.cells.style);
    return grid_add_row(grid, &row, state->table.columns.count, reader->row_number) &&
           (is_sound || grid_add_fault(grid, grid->row_count - 1, "", &fault));
}

/* A row of sums outside a table's totals is skipped only if it ends the sheet and holds nothing else. */
static bool check_totals_row(struct sheet_source_state *state, enum totals_rule rule, struct weir_error *error)
{
    enum row_kind kind = state->reader.row_kind;
    if (rule != TOTALS_UNSET || kind == ROW_OF_TABLE_TOTALS || (kind == ROW_OF_DATA && !state->inferred_totals_row))
        return true;
    if (!state->inferred_totals_row)
        state->inferred_totals_row = state->reader.row_number;
    return kind == ROW_OF_TOTALS ||
           weir_fail_setting(
               error, "totals_rows",
               "the row adds up rows above it; set totals_rows to skip such rows, or to keep them as data") ||
           fail_on_sheet(error, &state->workbook, state->table.sheet, state->inferred_totals_row, "");
}

static bool lay_out_rows(struct flow_operator *op, struct cell_grid *grid, struct weir_error *error)
{
    const struct sheet_source *source = op->config;
    struct sheet_source_state *state = op->state;
    while (state->reader.has_row && grid->row_count < op->buffer_rows &&
           grid->text->length + grid->edge_count * sizeof(int64_t) < op->buffer_bytes) {
        bool is_data = state->reader.row_kind == ROW_OF_DATA;
        if (!check_totals_row(state, source->format.totals, error))
            return false;
        if (is_data && state->next_row < state->reader.row_number && source->format.keeps_empty_rows) {
            if (!grid_add_row(grid, &(struct table_row){0}, state->table.columns.count, state->next_row++))
                return false;
            continue;
        }
        state->base.empty_rows += is_data ? state->reader.row_number - state->next_row : 0;
        state->totals_rows += !is_data;
        state->next_row = state->reader.row_number + 1;
        if ((is_data && !lay_out_row(state, source, grid)) || !sheet_reader_next(&state->reader, error))
            return false;
    }
    return true;
}

/* Empty rows do not count, as they do not in skip_last_rows. */
static uint32_t count_filled_rows(const struct cell_grid *grid, size_t first, struct table_row cells)
{
    uint32_t count = 0;
    for (size_t row = first; row < grid->row_count; row++) {
        grid_read_row(grid, row, &cells);
        count += !row_is_empty(&cells);
    }
    return count;
}

static void find_footer(struct sheet_source_state *state, struct footer_search *search, bool redirects)
{
    const struct cell_grid *grid = search->grid;
    footer_find(search, SIZE_MAX, redirects);
    WEIR_EACH (fault, grid->faults->items, grid->faults->count)
        if (redirects && fault->origin == state->sum_row)
            state->sum_rows = 0;
    if (search->data_end == 0 && state->footer_rows) {
        state->footer_rows += count_filled_rows(grid, 0, search->cells);
    } else {
        state->footer_rows = count_filled_rows(grid, search->first_row, search->cells);
        state->footer_row = state->footer_rows ? grid->rows[search->first_row].origin : 0;
    }
    size_t row;
    if (state->reader.reading.skipped_last_rows && !state->subtotal_row &&
        (row = footer_find_subtotal(search)) != SIZE_MAX)
        state->subtotal_row = grid->rows[row].origin;
}

static bool end_sheet(struct flow_operator *op, struct weir_error *error)
{
    struct sheet_source_state *state = op->state;
    if (!file_check_unchanged(state->workbook.archive.file, error))
        return false;
    if (!state->footer_rows) {
        state->footer_row = state->sum_row;
        state->footer_rows = state->sum_rows;
    }
    if (!state->footer_rows && !state->subtotal_row)
        return true;
    struct weir_error cause;
    if (state->footer_rows)
        fail_footer(state->footer_rows, state->reader.reading.skipped_last_rows, &cause);
    else
        fail_subtotal(&cause);
    fail_on_sheet(&cause, &state->workbook, state->table.sheet,
                  state->footer_rows ? state->footer_row : state->subtotal_row, "");
    return fail_unless_preview(op, &cause, error);
}

static bool fail_at_row(void *context, uint32_t row, uint32_t origin, const char *column, struct weir_error *error)
{
    (void)row;
    const struct sheet_source_state *state = context;
    return fail_on_sheet(error, &state->workbook, state->table.sheet, origin, column);
}

static bool emit_grid(struct flow_operator *op, struct work *work, struct cell_grid *grid)
{
    const struct sheet_source *source = op->config;
    struct sheet_source_state *state = op->state;
    struct row_block *block = &state->block;
    struct footer_search search = {.grid = grid, .cells = {state->fields, state->table.columns.count}};
    if (!row_block_parse(block, op, &state->binding, grid, source->format.cells))
        return false;
    if (!source->format.keeps_footer && !state->reader.is_exact)
        find_footer(state, &search, operator_on_error(op) == ON_ERROR_REDIRECT);
    if ((block->faults.count > 0 && operator_on_error(op) == ON_ERROR_FAIL && !footer_explain_fault(&search)) ||
        !row_block_finish(block, op, &state->binding, grid) ||
        !file_reader_admit(&state->base, op, work, block, (struct row_locator){fail_at_row, state}))
        return false;
    struct batch *rows = block->rows;
    block->rows = NULL;
    return work_emit(work, 0, rows);
}

static void count_progress(struct flow_operator *op)
{
    enum { PARTS_OF_A_FILE = 1000 };
    const struct sheet_source_state *state = op->state;
    const struct xml_part *part = &state->reader.part;
    operator_count_at_least(op, WEIR_SOURCE_TOTAL,
                            ((const struct file_source *)op->config)->files.count * PARTS_OF_A_FILE);
    operator_count_at_least(op, WEIR_SOURCE_DONE,
                            (state->next_file - 1) * PARTS_OF_A_FILE +
                                MIN(part->bytes_read, part->size) * PARTS_OF_A_FILE / MAX(part->size, 1));
}

bool sheet_source_open(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    struct sheet_source_state *state = op->state;
    state->arena.memory = op->memory;
    state->base = file_reader_start(op);
    return true;
}

enum dispatch sheet_source_dispatch(struct flow_operator *op, struct work *work)
{
    const struct sheet_source *source = op->config;
    struct sheet_source_state *state = op->state;
    while (!state->reader.has_row) {
        if (state->workbook.archive.file && !end_sheet(op, &work->error))
            return DISPATCH_FAILED;
        bool ends_file = state->next_sheet == state->sheet_count;
        close_sheet(state, ends_file);
        if (ends_file && state->next_file == source->base.files.count) {
            file_reader_note_skipped(&state->base, op);
            if (state->totals_rows)
                operator_note(op, "skipped %s; totals_rows: keep reads them as data",
                              weir_counted_label(state->totals_rows, "totals row").text);
            return DISPATCH_DONE;
        }
        if ((ends_file && !open_next_file(op, &work->error)) || !open_next_sheet(op, &work->error))
            return DISPATCH_FAILED;
    }
    struct weir_text text = {.memory = op->buffers};
    state->block = row_block_start(op);
    struct cell_grid grid = {.text = &text, .quote = '"', .faults = &state->block.faults};
    /* What is wrong with an earlier row is reported first, wherever the buffer ends. */
    struct weir_error stop = {0};
    bool is_laid_out = lay_out_rows(op, &grid, &stop);
    bool emitted = (is_laid_out || stop.message[0]) && (!grid.row_count || emit_grid(op, work, &grid));
    if (emitted && !is_laid_out)
        work->error = stop;
    count_progress(op);
    grid_free(&grid);
    row_block_free(&state->block);
    weir_text_free(&text);
    return emitted && is_laid_out ? DISPATCH_WORK : DISPATCH_FAILED;
}

void sheet_source_close(struct flow_operator *op)
{
    struct sheet_source_state *state = op->state;
    close_sheet(state, true);
    file_reader_free(&state->base);
}
