/* What only a whole file shows: that it ends with a footer, or does not quote everything as its first rows did. */
#include "exec/row_errors.h"
#include "io/table/footer.h"
#include "io/text/source/text_source.h"

#include <math.h>

/* A table may hold nothing but first cells, and must not be searched through for that. */
enum { MAX_FOOTER_ROWS = 32 };

static struct span fixed_line_at(const void *context, size_t origin)
{
    const struct text_block *block = context;
    struct span rest = {block->text.bytes + origin, block->length - origin};
    return fixed_find_row(&block->file->table->layout, rest, true).text;
}

static void find_largest_amount(const struct text_table *table, const struct table_row *cells,
                                struct file_findings *findings)
{
    for (size_t cell = 1; cell < cells->count; cell++) {
        double amount = amount_in(cells->fields[cell].text, &table->cells.style);
        if (fabs(amount) > fabs(findings->total)) {
            findings->total = amount;
            findings->total_cell = cell;
        }
    }
}

static uint64_t line_of_row(struct text_block *block, const struct cell_grid *grid, size_t row)
{
    return block->file->table->layout.lacks_line_ends ? row : text_block_count_lines(block, 0, grid->rows[row].origin);
}

static void find_footer(const struct flow_operator *op, struct text_block *block, struct footer_search *search)
{
    struct file_findings *findings = &block->findings;
    footer_find(search, MAX_FOOTER_ROWS, operator_on_error(op) == ON_ERROR_REDIRECT);
    size_t row = search->first_row;
    findings->has_data = search->data_end > 0;
    if (row == findings->rows && findings->has_data && findings->rows - search->data_end < MAX_FOOTER_ROWS &&
        row_may_be_total(&search->cells)) {
        find_largest_amount(block->file->table, &search->cells, findings);
        row = findings->total != 0 ? search->data_end - 1 : row;
    }
    findings->footer_rows = findings->rows - row;
    if (findings->footer_rows > 0)
        findings->footer_line = line_of_row(block, search->grid, row);
    const struct text_source *source = op->config;
    for (row = 0; source->base.files.is_pipe && row < findings->rows; row++)
        findings->unlabelled_rows += grid_cell(search->grid, row, 0).text.length == 0;
    if (source->format.skipped_last_rows > 0 && (row = footer_find_subtotal(search)) != SIZE_MAX) {
        findings->has_subtotal = true;
        findings->subtotal_line = line_of_row(block, search->grid, row);
    }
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
    struct file_findings *findings = &block->findings;
    const char *text = grid->text->bytes, quote = grid->quote;
    for (size_t row = 0, fault = 0; row < grid->row_count && !findings->has_bare_field; row++) {
        const uint32_t *edge = grid->edges + grid->rows[row].first_edge, *end = edge + table->columns.count;
        while (edge < end && text[*edge] == quote)
            edge++;
        if (edge == end)
            continue;
        while (fault < grid->faults->count && grid->faults->items[fault].row < row)
            fault++;
        bool is_bad = fault < grid->faults->count && grid->faults->items[fault].row == row;
        findings->has_bare_field = !is_bad && has_bare_field(table, grid, row);
    }
    for (size_t cell = 0; cell < table->columns.count && !findings->has_quoted_null; cell++)
        findings->has_quoted_null =
            table->columns.fields[cell].type.kind == WEIR_TEXT && has_quoted_null(table, grid, cell);
}

bool text_block_inspect(const struct flow_operator *op, struct text_block *block, const struct cell_grid *grid)
{
    const struct text_source *source = op->config;
    const struct text_table *table = block->file->table;
    size_t width = table->columns.count;
    struct footer_search search = {.grid = grid,
                                   .cells = {weir_alloc(op->buffers, width * sizeof(struct table_field)), width},
                                   .line_at = table->layout.widths ? fixed_line_at : NULL,
                                   .context = block};
    if (!search.cells.fields)
        return false;
    block->findings = (struct file_findings){.rows = grid->row_count};
    if (!source->format.keeps_footer)
        find_footer(op, block, &search);
    if (table->seems_all_quoted)
        find_quoting(block, grid);
    bool fails_at_cell =
        grid->faults->count > 0 && operator_on_error(op) == ON_ERROR_FAIL && grid->faults->items->column[0];
    bool fine = !fails_at_cell || footer_explain_fault(&search);
    weir_free(search.cells.fields);
    return fine;
}

struct column_sum {
    size_t cell;
    double total; /* that is to be proved */
    struct running_sum above;
    double magnitude;
    size_t unlabelled;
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
        bool is_total = running_sum_add(&sum->above, amount);
        if (amount == sum->total)
            sum->adds_up = is_total && sum->unlabelled == 0;
        sum->magnitude += fabs(amount);
        sum->unlabelled += amount != 0 && grid_cell(&grid, row, 0).text.length == 0;
    }
    stream_skip(table->input.text, *taken = split.taken);
    grid_free(&grid);
    row_faults_free(&faults);
    weir_text_free(&text);
    return fine;
}

/* Reads the file again, which is cheaper than summing every file. It soon gives up if the row is no total.
 * A pipe cannot be read again, so there the doubt stands, unless it is usual for a row to lack a label. */
static bool verify_total(const struct flow_operator *op, size_t file, struct file_findings *findings,
                         struct weir_error *error)
{
    enum { MAX_CANCELLING = 1000 };
    const struct text_source *source = op->config;
    struct column_sum sum = {.cell = findings->total_cell, .total = findings->total};
    bool fine = true;
    if (source->base.files.is_pipe) {
        sum.adds_up = findings->unlabelled_rows <= 1;
    } else {
        struct text_table *table =
            text_table_open(op->memory, source->base.files.paths[file], &source->format, op->stopping, error);
        fine = table != NULL;
        size_t taken = fine && sum.cell < table->columns.count;
        while (fine && taken > 0 && sum.unlabelled == 0 && sum.magnitude < MAX_CANCELLING * fabs(sum.total))
            fine = add_block(table, &sum, &taken, error);
        text_table_close(table);
    }
    if (!sum.adds_up)
        findings->footer_rows = 0;
    return fine;
}

static bool check_findings(const struct flow_operator *op, const struct text_table *table,
                           const struct file_findings *findings, struct weir_error *error)
{
    const struct text_source *source = op->config;
    if (findings->footer_rows > 0) {
        fail_footer(findings->footer_rows, source->format.skipped_last_rows, error);
        return text_table_fail_at(table, findings->footer_line, "", error);
    }
    if (findings->has_subtotal)
        return fail_subtotal(error) || text_table_fail_at(table, findings->subtotal_line, "", error);
    return !findings->has_bare_field || !findings->has_quoted_null ||
           weir_fail_setting(error, "quoted_nulls",
                             "%s quotes every field at first but not later, so \"\" may be NULL or empty text; set "
                             "quoted_nulls to true for NULL, or to false",
                             file_name(table->input.file));
}

bool text_reader_check_file(struct flow_operator *op, const struct text_block *block, bool ends_file,
                            struct weir_error *error)
{
    struct text_reader *reader = op->state;
    struct file_findings *file = &reader->findings;
    const struct file_findings *next = &block->findings;
    if (next->has_data || file->footer_rows == 0 || file->footer_rows + next->rows > MAX_FOOTER_ROWS ||
        (file->total != 0 && next->footer_rows > 0)) {
        file->total = next->total;
        file->total_cell = next->total_cell;
        file->footer_rows = next->footer_rows;
        file->footer_line = reader->line + next->footer_line;
    } else {
        file->footer_rows += next->rows;
    }
    if (!file->has_subtotal)
        file->subtotal_line = reader->line + next->subtotal_line;
    file->has_subtotal |= next->has_subtotal;
    file->unlabelled_rows += next->unlabelled_rows;
    file->has_bare_field |= next->has_bare_field;
    file->has_quoted_null |= next->has_quoted_null;
    if (!ends_file)
        return true;
    if (file->total != 0 && !verify_total(op, block->file->index, file, error))
        return false;
    struct weir_error cause;
    bool is_fine = check_findings(op, block->file->table, file, &cause);
    *file = (struct file_findings){0};
    return is_fine || fail_unless_preview(op, &cause, error);
}
