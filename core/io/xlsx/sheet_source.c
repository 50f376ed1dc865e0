#include "io/xlsx/sheet_source.h"

#include "data/columns/gather.h"
#include "exec/row_errors.h"
#include "io/table/footer.h"

static bool bind_columns(struct flow_operator *op, struct weir_error *error)
{
    const struct sheet_source *source = op->config;
    struct sheet_source_state *state = op->state;
    size_t width = state->width = state->table.columns.count + 1;
    if (!bind_file_columns(op, &source->format.header, &state->table.columns, &source->base.columns, &state->arena,
                           &state->cells, error))
        return fail_on_sheet(error, &state->workbook, state->table.sheet, 0, "");
    state->parsers = WEIR_ARENA_NEW(&state->arena, struct column_parser, width);
    state->fields = WEIR_ARENA_NEW(&state->arena, struct table_field, width);
    state->sums = WEIR_ARENA_NEW(&state->arena, struct running_sum, width);
    state->rooms = weir_arena_alloc(&state->arena, width, FORMAT_ROOM);
    for (size_t column = 0; state->parsers && column < source->base.columns.count; column++) {
        state->cells[column] = MIN(state->cells[column], width - 1);
        state->parsers[state->cells[column]] = column_parser_start(
            source->base.columns.fields[column].type, &source->format.cells.style, &state->sightings, column);
    }
    return !state->arena.exhausted;
}

static bool fail_not_calculated(const struct sheet_reader *reader, const struct sheet_cell *cell,
                                struct weir_error *error)
{
    return weir_fail(
        error, "the formula in %s was saved without its result; recalculate the workbook in a spreadsheet and save it",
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
    state->is_open = true;
    state->arena.memory = state->sightings.memory = state->spellings.memory = op->memory;
    state->unmarked_totals = state->footer_rows = state->sum_rows = 0;
    state->lacks_labels = false;
    if (!workbook_read(&state->workbook, op->memory, op, source->base.files.paths[state->next_file++], error) ||
        !sheet_table_find(&state->table, &state->workbook, &source->format, &state->arena, error) ||
        !bind_columns(op, error) ||
        !sheet_reader_open(&state->reader, &state->workbook, state->table.sheet,
                           sheet_format_reading(&source->format, false), error))
        return false;
    state->title_rows += state->table.header_row;
    state->next_row = state->table.first_row;
    return pass_header(state, source->format.header.has_header, error);
}

static void close_file(struct sheet_source_state *state)
{
    sheet_reader_close(&state->reader);
    if (state->is_open)
        workbook_release(&state->workbook);
    weir_arena_clear(&state->arena);
    state->is_open = false;
}

/* Such a number may be a date that lost its format, but also 31 January 2006 as 60131. */
static bool looks_like_serial(const struct sheet_cell *cell, enum weir_kind kind, struct span text)
{
    enum { SERIAL_DIGITS = 5 };
    return (kind == WEIR_DATE || kind == WEIR_TIMESTAMP) && cell->kind == CELL_OF_NUMBER && !cell->style.shows_date &&
           !cell->style.shows_time && text.length >= SERIAL_DIGITS &&
           (text.length == SERIAL_DIGITS || text.bytes[SERIAL_DIGITS] == '.' || text.bytes[SERIAL_DIGITS] == ',');
}

/* Only a text cell has a spelling, and the grid does not tell it from a number. So spellings are noted here. */
static void note_spelling(struct column_parser *parser, const struct cell_rules *rules, struct span text)
{
    struct weir_error ignored;
    struct value value;
    if (storage_of(parser->type) != STORE_BYTES && !cell_is_null_value(rules, span_trim(text)))
        column_parse(parser, text, 0, 0, &value, &ignored);
}

/* Fills the cell's field. False for a fault that parsing the field would miss, or explain badly. */
static bool place_cell(struct sheet_source_state *state, const struct sheet_cell *cell, const struct cell_rules *rules,
                       struct weir_error *fault)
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
    if (cell->kind == CELL_OF_TEXT)
        note_spelling(&state->parsers[field], rules, text);
    return !looks_like_serial(cell, type.kind, text) ||
           weir_fail(fault, "%s holds the plain number %.*s; if that is a date, give the column a date format in Excel",
                     sheet_cell_name(reader, cell->column).text, (int)text.length, text.bytes);
}

static bool admit_spellings(struct sheet_source_state *state, const struct sheet_source *source,
                            struct weir_error *error)
{
    const struct sighting *clash;
    if (!spelling_guard_admit(&state->spellings, &state->sightings, &clash, error))
        return false;
    state->sightings.count = 0;
    return !clash || fail_on_sheet(error, &state->workbook, state->table.sheet, state->reader.row_number,
                                   source->base.columns.fields[clash->column].name);
}

/* Adds the row's numbers to their columns' sums, and gives whether one of them was that sum. */
static bool add_to_sums(struct sheet_source_state *state, const struct text_style *style)
{
    const struct sheet_reader *reader = &state->reader;
    bool is_sum = false;
    WEIR_EACH (cell, reader->cells, reader->cell_count) {
        size_t field = (size_t)cell->column - state->table.first_column;
        if (cell->kind != CELL_OF_NUMBER || field == 0 || field >= state->table.columns.count)
            continue;
        struct running_sum *above = &state->sums[field];
        double amount = amount_in(state->fields[field].text, style);
        is_sum |= amount != 0 && above->amounts > 1 && is_sum_of(amount, above->sum);
        above->sum += amount;
        above->amounts += amount != 0;
    }
    return is_sum;
}

static void watch_sums(struct sheet_source_state *state, const struct table_row *row, const struct text_style *style)
{
    if (add_to_sums(state, style) && !state->lacks_labels && row_may_be_total(row)) {
        state->sum_row = state->reader.row_number;
        state->sum_rows = 1;
    } else if (state->sum_rows) {
        state->sum_rows = row_is_remark(row) ? state->sum_rows + 1 : 0;
    }
    state->lacks_labels |= row->fields[0].text.length == 0;
}

static bool lay_out_row(struct sheet_source_state *state, const struct sheet_source *source, struct cell_grid *grid,
                        struct weir_error *error)
{
    const struct sheet_reader *reader = &state->reader;
    struct table_row row = {.fields = state->fields, .count = state->table.columns.count};
    struct weir_error fault;
    bool is_sound = true;
    memset(row.fields, 0, row.count * sizeof *row.fields);
    /* Backwards, so that the first fault is the one that is left. */
    for (size_t index = reader->cell_count; index--;)
        is_sound &= place_cell(state, &reader->cells[index], &source->format.cells, &fault);
    if (!source->format.keeps_footer && !reader->is_exact)
        watch_sums(state, &row, &source->format.cells.style);
    return admit_spellings(state, source, error) && grid_add_row(grid, &row, state->width, reader->row_number) &&
           (is_sound || grid_add_fault(grid, grid->row_count - 1, "", &fault));
}

/* Totals that no table marks are plainly such only where they end the sheet and hold nothing else. */
static bool settle_totals(struct sheet_source_state *state, enum totals_rule rule, struct weir_error *error)
{
    enum row_kind kind = state->reader.row_kind;
    if (rule != TOTALS_UNSET || kind == ROW_OF_MARKED_TOTALS || (kind == ROW_OF_DATA && !state->unmarked_totals))
        return true;
    if (!state->unmarked_totals)
        state->unmarked_totals = state->reader.row_number;
    return kind == ROW_OF_TOTALS ||
           weir_fail_setting(
               error, "totals_rows",
               "the row adds up rows above it; set totals_rows to skip such rows, or to keep them as data") ||
           fail_on_sheet(error, &state->workbook, state->table.sheet, state->unmarked_totals, "");
}

static bool lay_out_rows(struct flow_operator *op, struct cell_grid *grid, struct weir_error *error)
{
    const struct sheet_source *source = op->config;
    struct sheet_source_state *state = op->state;
    while (state->reader.has_row && grid->row_count < op->buffer_rows &&
           grid->text->length + grid->edge_count * sizeof(int64_t) < op->buffer_bytes) {
        bool is_data = state->reader.row_kind == ROW_OF_DATA;
        if (!settle_totals(state, source->format.totals, error))
            return false;
        if (is_data && state->next_row < state->reader.row_number && source->format.keeps_empty_rows) {
            if (!grid_add_row(grid, &(struct table_row){0}, state->width, state->next_row++))
                return false;
            continue;
        }
        state->empty_rows += is_data ? state->reader.row_number - state->next_row : 0;
        state->totals_rows += !is_data;
        state->next_row = state->reader.row_number + 1;
        if ((is_data && !lay_out_row(state, source, grid, error)) || !sheet_reader_next(&state->reader, error))
            return false;
    }
    return true;
}

/* All of the grid's rows with their types, or those with faults as text. */
static struct batch *parse_grid(struct flow_operator *op, const struct cell_grid *grid, bool faults_only)
{
    const struct sheet_source *source = op->config;
    const struct sheet_source_state *state = op->state;
    struct cell_rules rules = source->format.cells;
    rules.error_cell = operator_error_cell(op);
    size_t count = source->base.columns.count;
    struct batch *batch = batch_create(op->buffers, count + source->base.names_files,
                                       (uint32_t)(faults_only ? grid->faults->count : grid->row_count));
    for (size_t column = 0; batch && column < count; column++) {
        struct column *out = &batch->columns[column];
        if (faults_only
                ? !cells_of_faults(out, grid, state->cells[column])
                : !cells_parse(out, grid, state->cells[column], &source->base.columns.fields[column], &rules, true))
            return batch_abandon(batch);
    }
    struct value name = {
        .span = span_of(source->base.files.paths[state->next_file - 1] + source->base.files.folder_length)};
    if (batch && source->base.names_files &&
        !column_create_constant(&batch->columns[count], op->buffers, STORE_BYTES, batch->rows, &name))
        return batch_abandon(batch);
    return batch;
}

static bool fail_with_fault(const struct sheet_source_state *state, const struct row_fault *fault,
                            struct weir_error *error)
{
    weir_fail_setting(error, fault->property, "%s", fault->message);
    return fail_on_sheet(error, &state->workbook, state->table.sheet, fault->origin, fault->column);
}

static bool redirect_faults(struct flow_operator *op, struct work *work, const struct cell_grid *grid)
{
    struct row_errors errors = {.op = op};
    for (uint32_t index = 0; index < grid->faults->count; index++) {
        struct weir_error cause;
        fail_with_fault(op->state, &grid->faults->items[index], &cause);
        if (!row_errors_add(&errors, index, grid->faults->items[index].column, &cause))
            return false;
    }
    struct batch *bad_rows = parse_grid(op, grid, true);
    bool redirected = bad_rows && row_errors_apply(&errors, work, bad_rows, NULL);
    row_errors_free(&errors);
    batch_free(bad_rows);
    return redirected;
}

static void ignore_faults(struct flow_operator *op, const struct row_faults *faults)
{
    struct sheet_source_state *state = op->state;
    if (!state->ignored_rows) {
        fail_with_fault(state, faults->items, &state->first_ignored);
        if (operator_error_cell(op) == CELL_ERROR)
            operator_note(op, "a run would fail at %s", state->first_ignored.message);
    }
    state->ignored_rows += faults->count;
    operator_count(op, WEIR_ERROR_ROWS, faults->count);
}

static bool check_order(struct flow_operator *op, const struct batch *rows, const struct cell_grid *grid,
                        struct weir_error *error)
{
    struct sheet_source_state *state = op->state;
    uint32_t row;
    if (!order_guard_scan(&state->guard, rows, &row))
        return false;
    if (order_guard_admit(&state->guard, rows, &row, error))
        return true;
    if (!error->message[0])
        return false;
    fail_false_claim(error);
    return fail_on_sheet(error, &state->workbook, state->table.sheet, grid->rows[row].origin, "");
}

/* It lasts until the next row is laid out. */
static struct table_row cells_of_row(struct sheet_source_state *state, const struct cell_grid *grid, size_t row)
{
    for (size_t cell = 0; cell < state->table.columns.count; cell++)
        state->fields[cell] = grid_cell(grid, row, cell);
    return (struct table_row){state->fields, state->table.columns.count};
}

/* A redirected row is not taken for data, so it stops nothing. */
static void find_footer(struct flow_operator *op, const struct cell_grid *grid)
{
    struct sheet_source_state *state = op->state;
    size_t faults = operator_on_error(op) == ON_ERROR_REDIRECT ? grid->faults->count : 0;
    uint32_t passed = 0, footer_rows = 0, footer_row = 0;
    bool has_data = false;
    for (size_t row = grid->row_count; !has_data && row-- > 0;) {
        struct table_row cells = cells_of_row(state, grid, row);
        passed += !row_is_empty(&cells);
        if (faults > 0 && grid->faults->items[faults - 1].row == row) {
            faults--;
            state->sum_rows = grid->rows[row].origin == state->sum_row ? 0 : state->sum_rows;
        } else if (row_is_footer(&cells)) {
            footer_rows = passed;
            footer_row = grid->rows[row].origin;
        } else {
            has_data = !row_is_remark(&cells) && !row_is_empty(&cells);
        }
    }
    bool goes_on = !has_data && state->footer_rows;
    state->footer_row = goes_on ? state->footer_row : footer_row;
    state->footer_rows = goes_on ? state->footer_rows + passed : footer_rows;
}

static bool fail_at_first_fault(struct sheet_source_state *state, const struct cell_grid *grid,
                                struct weir_error *error)
{
    const struct row_fault *fault = grid->faults->items;
    struct table_row cells = cells_of_row(state, grid, fault->row);
    fail_with_fault(state, fault, error);
    struct weir_error cause = *error;
    return row_is_footer(&cells) &&
           weir_fail_setting(error, skip_last_rows_property.key, "%s; if the row is a total or a footer, set %s",
                             cause.message, skip_last_rows_property.key);
}

static bool end_file(struct flow_operator *op, struct weir_error *error)
{
    struct sheet_source_state *state = op->state;
    if (!file_check_unchanged(state->workbook.archive.file, error))
        return false;
    if (!state->footer_rows) {
        state->footer_row = state->sum_row;
        state->footer_rows = state->sum_rows;
    }
    if (!state->footer_rows)
        return true;
    struct weir_error cause;
    fail_footer(state->footer_rows, state->reader.reading.skipped_last_rows, &cause);
    fail_on_sheet(&cause, &state->workbook, state->table.sheet, state->footer_row, "");
    if (operator_error_cell(op) == CELL_ERROR)
        operator_note(op, "a run would fail at %s", cause.message);
    else
        *error = cause;
    return operator_error_cell(op) == CELL_ERROR;
}

static bool emit_grid(struct flow_operator *op, struct work *work, struct cell_grid *grid)
{
    struct sheet_source_state *state = op->state;
    struct batch *rows = parse_grid(op, grid, false);
    row_faults_sort(grid->faults);
    if (!((const struct sheet_source *)op->config)->format.keeps_footer && !state->reader.is_exact)
        find_footer(op, grid);
    const struct row_fault *first = rows && grid->faults->count ? grid->faults->items : NULL;
    if (first && operator_on_error(op) == ON_ERROR_REDIRECT) {
        rows = redirect_faults(op, work, grid) ? grid_drop_faulty_rows(grid, grid->faults, rows, op->buffers)
                                               : batch_abandon(rows);
    } else if (first && operator_on_error(op) == ON_ERROR_FAIL) {
        batch_truncate(rows, first->row);
    } else if (first) {
        ignore_faults(op, grid->faults);
    }
    if (!rows || !check_order(op, rows, grid, &work->error) ||
        (first && operator_on_error(op) == ON_ERROR_FAIL && !fail_at_first_fault(state, grid, &work->error))) {
        batch_free(rows);
        return false;
    }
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

enum dispatch sheet_source_dispatch(struct flow_operator *op, struct work *work)
{
    const struct sheet_source *source = op->config;
    struct sheet_source_state *state = op->state;
    if (!state->guard.spec)
        state->guard = (struct order_guard){.spec = &source->base.order, operator_output_schema(op, 0), op->buffers};
    while (!state->reader.has_row) {
        if (state->is_open && !end_file(op, &work->error))
            return DISPATCH_FAILED;
        close_file(state);
        if (state->next_file == source->base.files.count) {
            note_skipped_rows(op, state->title_rows, state->empty_rows, state->ignored_rows, &state->first_ignored);
            if (state->totals_rows)
                operator_note(op, "skipped %s; totals_rows: keep reads them as data",
                              weir_counted_label(state->totals_rows, "totals row").text);
            return DISPATCH_DONE;
        }
        if (!open_next_file(op, &work->error))
            return DISPATCH_FAILED;
    }
    struct weir_text text = {.memory = op->buffers};
    struct row_faults faults = {.messages.memory = op->buffers};
    struct cell_grid grid = {.text = &text, .quote = '"', .faults = &faults};
    /* What is wrong with an earlier row is reported first, wherever the buffer ends. */
    struct weir_error stop = {0};
    bool is_laid_out = lay_out_rows(op, &grid, &stop);
    bool emitted = (is_laid_out || stop.message[0]) && (!grid.row_count || emit_grid(op, work, &grid));
    if (emitted && !is_laid_out)
        work->error = stop;
    count_progress(op);
    grid_free(&grid);
    row_faults_free(&faults);
    weir_text_free(&text);
    return emitted && is_laid_out ? DISPATCH_WORK : DISPATCH_FAILED;
}

void sheet_source_close(struct flow_operator *op)
{
    struct sheet_source_state *state = op->state;
    close_file(state);
    sightings_free(&state->sightings);
    spelling_guard_free(&state->spellings);
    order_guard_free(&state->guard);
}
