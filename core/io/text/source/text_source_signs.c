/* What only a whole file shows: that it ends with a footer, or does not quote everything as its first rows did. */
#include "exec/row_errors.h"
#include "io/table/footer.h"
#include "io/text/csv_scan.h"
#include "io/text/source/text_source.h"

#include <math.h>

/* A table may hold nothing but first cells, and must not be searched through for that. */
enum { MAX_FOOTER_ROWS = 32 };

/* `cells` has room for a row, and is left holding it. */
static bool is_footer(const struct text_block *block, const struct cell_grid *grid, size_t row, struct table_row *cells)
{
    const struct row_layout *layout = &block->file->table->layout;
    for (size_t cell = 0; cell < cells->count; cell++)
        cells->fields[cell] = grid_cell(grid, row, cell);
    if (!layout->widths)
        return row_is_footer(cells);
    /* A note takes no heed of the widths. */
    size_t origin = grid->rows[row].origin;
    struct span rest = {block->text.bytes + origin, block->length - origin};
    struct table_field line = {fixed_find_row(layout, rest, true).text, false};
    return row_is_footer(cells) || row_is_footer(&(struct table_row){&line, 1});
}

static void find_largest_amount(const struct text_table *table, const struct table_row *cells, struct file_signs *signs)
{
    for (size_t cell = 1; cell < cells->count; cell++) {
        double amount = amount_in(cells->fields[cell].text, &table->cells.style);
        if (fabs(amount) > fabs(signs->total)) {
            signs->total = amount;
            signs->total_cell = cell;
        }
    }
}

/* A redirected row is not taken for data, so it stops nothing. */
static void find_footer(const struct flow_operator *op, struct text_block *block, const struct cell_grid *grid,
                        struct table_row *cells)
{
    struct file_signs *signs = &block->parsed.signs;
    size_t faults = operator_on_error(op) == ON_ERROR_REDIRECT ? grid->faults->count : 0;
    for (size_t row = grid->row_count; !signs->has_data && row-- > 0;) {
        if (grid->row_count - row > MAX_FOOTER_ROWS) {
            signs->has_data = true;
            break;
        }
        if (faults > 0 && grid->faults->items[faults - 1].row == row)
            faults--;
        else if (is_footer(block, grid, row, cells))
            signs->footer_rows = grid->row_count - row;
        else
            signs->has_data = !row_is_remark(cells) && !row_is_empty(cells);
        if (signs->has_data && signs->footer_rows == 0 && row_may_be_total(cells)) {
            find_largest_amount(block->file->table, cells, signs);
            signs->footer_rows = signs->total != 0 ? grid->row_count - row : 0;
        }
    }
    if (signs->footer_rows == 0)
        return;
    size_t row = grid->row_count - signs->footer_rows;
    signs->footer_line = block->file->table->layout.lacks_line_ends
                             ? row
                             : count_line_ends((struct span){block->text.bytes, grid->rows[row].origin}, false);
}

static bool explain_fault(const struct text_block *block, const struct cell_grid *grid, struct table_row *cells)
{
    struct row_fault *fault = grid->faults->items;
    if (!fault->column[0] || !is_footer(block, grid, fault->row, cells))
        return true;
    fault->property = skip_last_rows_property.key;
    fault->message = weir_arena_format(&grid->faults->messages, "%s; if the row is a total or a footer, set %s",
                                       fault->message, fault->property);
    return fault->message != NULL;
}

/* An empty row, and the fields that a short row lacks, are not written without quotes: they are not written at all. */
static bool has_bare_field(const struct text_table *table, const struct cell_grid *grid, size_t row)
{
    size_t quoted = 0;
    for (size_t cell = 0; cell < table->columns.count; cell++) {
        struct table_field field = grid_cell(grid, row, cell);
        if (!field.is_quoted && field.text.length > 0)
            return true;
        quoted += field.is_quoted;
    }
    return quoted > 0 && quoted < table->columns.count && !table->layout.fills_missing;
}

static bool has_quoted_null(const struct text_table *table, const struct cell_grid *grid, size_t cell)
{
    for (size_t row = 0; row < grid->row_count; row++) {
        struct table_field field = grid_cell(grid, row, cell);
        if ((field.text.length == 0 ||
             (table->cells.null_value_count > 0 && cell_is_null_value(&table->cells, field.text))) &&
            field.is_quoted)
            return true;
    }
    return false;
}

static void find_quoting(struct text_block *block, const struct cell_grid *grid)
{
    const struct text_table *table = block->file->table;
    struct file_signs *signs = &block->parsed.signs;
    const char *text = grid->text->bytes, quote = grid->quote;
    for (size_t row = 0, fault = 0; row < grid->row_count && !signs->has_bare_field; row++) {
        const uint32_t *edge = grid->edges + grid->rows[row].first_edge, *end = edge + table->columns.count;
        while (edge < end && text[*edge] == quote)
            edge++;
        if (edge == end)
            continue;
        while (fault < grid->faults->count && grid->faults->items[fault].row < row)
            fault++;
        bool is_bad = fault < grid->faults->count && grid->faults->items[fault].row == row;
        signs->has_bare_field = !is_bad && has_bare_field(table, grid, row);
    }
    for (size_t cell = 0; cell < table->columns.count && !signs->has_quoted_null; cell++)
        signs->has_quoted_null =
            table->columns.fields[cell].type.kind == WEIR_TEXT && has_quoted_null(table, grid, cell);
}

bool text_block_find_signs(const struct flow_operator *op, struct text_block *block, const struct cell_grid *grid)
{
    const struct text_source *source = op->config;
    const struct text_table *table = block->file->table;
    struct table_row cells = {weir_alloc(op->buffers, table->columns.count * sizeof *cells.fields),
                              table->columns.count};
    if (!cells.fields)
        return false;
    block->parsed.signs.rows = grid->row_count;
    if (!source->format.keeps_footer)
        find_footer(op, block, grid, &cells);
    if (table->seems_all_quoted)
        find_quoting(block, grid);
    bool fine =
        grid->faults->count == 0 || operator_on_error(op) != ON_ERROR_FAIL || explain_fault(block, grid, &cells);
    weir_free(cells.fields);
    return fine;
}

struct column_sum {
    size_t cell;
    double total; /* that is to be proved */
    double sum, magnitude;
    size_t amounts, unlabelled;
    bool adds_up;
};

/* Adds the rows that begin the table's text, and passes them. `*taken` is 0 at the end. */
static bool add_block(struct text_table *table, struct column_sum *sum, size_t *taken, struct weir_error *error)
{
    struct weir_text text = {.memory = table->arena.memory};
    struct span ahead;
    if (!stream_peek(table->input.text, STREAM_STEP, &ahead, error))
        return false;
    weir_text_append(&text, ahead.bytes, ahead.length);
    struct row_faults faults = {.messages.memory = text.memory};
    struct cell_grid grid = {.text = &text, .quote = table->layout.dialect.quote, .faults = &faults};
    struct block_split split = {.is_last = ahead.length < STREAM_STEP, .room = MEGABYTE};
    bool fine =
        !text.failed && (table->layout.widths ? fixed_split_block : csv_split_block)(&table->layout, &grid, &split);
    for (size_t row = 0; fine && row < grid.row_count; row++) {
        double amount = amount_in(grid_cell(&grid, row, sum->cell).text, &table->cells.style);
        /* The total of a single row could as well be its twin. */
        if (amount == sum->total)
            sum->adds_up = sum->amounts > 1 && sum->unlabelled == 0 && is_sum_of(amount, sum->sum);
        sum->sum += amount;
        sum->magnitude += fabs(amount);
        sum->amounts += amount != 0;
        sum->unlabelled += amount != 0 && grid_cell(&grid, row, 0).text.length == 0;
    }
    stream_skip(table->input.text, *taken = split.taken);
    grid_free(&grid);
    row_faults_free(&faults);
    weir_text_free(&text);
    return fine;
}

/* Reads the file again, which is cheaper than adding up every file. For an ordinary row it soon gives up. */
static bool prove_total(const struct flow_operator *op, const char *path, struct file_signs *signs,
                        struct weir_error *error)
{
    enum { MAX_CANCELLING = 1000 };
    const struct text_source *source = op->config;
    struct column_sum sum = {signs->total_cell, signs->total};
    bool fine = true;
    if (!source->base.files.is_pipe) {
        struct text_table *table = text_table_open(op->memory, path, &source->format, op->stopping, error);
        fine = table != NULL;
        size_t taken = fine && sum.cell < table->columns.count;
        while (fine && taken > 0 && sum.unlabelled == 0 && sum.magnitude < MAX_CANCELLING * fabs(sum.total))
            fine = add_block(table, &sum, &taken, error);
        text_table_close(table);
    }
    if (!sum.adds_up)
        signs->footer_rows = 0;
    return fine;
}

static bool judge_file(const struct flow_operator *op, const struct text_table *table, const struct file_signs *signs,
                       struct weir_error *error)
{
    const struct text_source *source = op->config;
    if (signs->footer_rows > 0) {
        fail_footer(signs->footer_rows, source->format.skipped_last_rows, error);
        return text_reader_fail_at(table, signs->footer_line, "", error);
    }
    return !signs->has_bare_field || !signs->has_quoted_null ||
           weir_fail_setting(error, "quoted_nulls",
                             "%s quotes every field at first but not later, so \"\" may be NULL or empty text; set "
                             "quoted_nulls to true for NULL, or to false",
                             file_name(table->input.file));
}

bool text_reader_judge_signs(struct flow_operator *op, const struct text_block *block, bool ends_file,
                             struct weir_error *error)
{
    struct text_reader *reader = op->state;
    struct file_signs *file = &reader->signs;
    const struct file_signs *next = &block->parsed.signs;
    if (next->has_data || file->footer_rows == 0 || file->footer_rows + next->rows > MAX_FOOTER_ROWS ||
        (file->total != 0 && next->footer_rows > 0)) {
        file->total = next->total;
        file->total_cell = next->total_cell;
        file->footer_rows = next->footer_rows;
        file->footer_line = reader->line + next->footer_line;
    } else {
        file->footer_rows += next->rows;
    }
    file->has_bare_field |= next->has_bare_field;
    file->has_quoted_null |= next->has_quoted_null;
    if (!ends_file)
        return true;
    if (file->total != 0 && !prove_total(op, block->file->path, file, error))
        return false;
    struct weir_error cause;
    bool is_fine = judge_file(op, block->file->table, file, &cause);
    *file = (struct file_signs){0};
    if (is_fine)
        return true;
    if (operator_error_cell(op) != CELL_ERROR) {
        *error = cause;
        return false;
    }
    operator_note(op, "a run would fail at %s", cause.message);
    return true;
}
