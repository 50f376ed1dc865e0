/* What only a whole file shows: that it ends with a footer, or does not quote everything as its first rows did. */
#include "engine/row_errors.h"
#include "formats/csv_scan.h"
#include "formats/footer.h"
#include "formats/text_source.h"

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

/* A redirected row is not taken for data, so it stops nothing. */
static void find_footer(const struct step *step, struct text_block *block, const struct cell_grid *grid,
                        struct table_row *cells)
{
    struct file_signs *signs = &block->parsed.signs;
    size_t faults = step_on_error(step) == ON_ERROR_REDIRECT ? grid->faults->count : 0;
    for (size_t row = grid->row_count; !signs->has_data && row-- > 0;) {
        if (faults > 0 && grid->faults->items[faults - 1].row == row)
            faults--;
        else if (is_footer(block, grid, row, cells))
            signs->footer_rows = grid->row_count - row;
        else
            signs->has_data = !row_is_remark(cells) && !row_is_empty(cells);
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

static void find_quoting(struct text_block *block, const struct cell_grid *grid)
{
    const struct text_table *table = block->file->table;
    struct file_signs *signs = &block->parsed.signs;
    for (size_t row = 0, fault = 0; row < grid->row_count; row++) {
        if (fault < grid->faults->count && grid->faults->items[fault].row == row) {
            fault++;
            continue;
        }
        size_t quoted = 0, bare_bytes = 0;
        for (size_t cell = 0; cell < table->columns.count; cell++) {
            struct table_field field = grid_cell(grid, row, cell);
            quoted += field.is_quoted;
            bare_bytes += field.is_quoted ? 0 : field.text.length;
            signs->has_quoted_null =
                signs->has_quoted_null || (field.is_quoted && table->columns.fields[cell].type.kind == WEIR_TEXT &&
                                           (field.text.length == 0 || cell_is_null_value(&table->cells, field.text)));
        }
        signs->has_bare_field |=
            bare_bytes > 0 || (quoted > 0 && quoted < table->columns.count && !table->layout.fills_missing);
    }
}

bool text_block_find_signs(const struct step *step, struct text_block *block, const struct cell_grid *grid)
{
    const struct text_source *source = step->config;
    const struct text_table *table = block->file->table;
    struct table_row cells = {weir_alloc(step->buffers, table->columns.count * sizeof *cells.fields),
                              table->columns.count};
    if (!cells.fields)
        return false;
    block->parsed.signs.rows = grid->row_count;
    if (!source->format.keeps_footer)
        find_footer(step, block, grid, &cells);
    if (table->seems_all_quoted)
        find_quoting(block, grid);
    bool fine = grid->faults->count == 0 || step_on_error(step) != ON_ERROR_FAIL || explain_fault(block, grid, &cells);
    weir_free(cells.fields);
    return fine;
}

static bool judge_file(const struct step *step, const struct text_table *table, const struct file_signs *signs,
                       struct weir_error *error)
{
    const struct text_source *source = step->config;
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

bool text_reader_judge_signs(struct step *step, const struct text_block *block, bool ends_file,
                             struct weir_error *error)
{
    struct text_reader *reader = step->state;
    struct file_signs *file = &reader->signs;
    const struct file_signs *next = &block->parsed.signs;
    if (next->has_data || file->footer_rows == 0) {
        file->footer_rows = next->footer_rows;
        file->footer_line = reader->line + next->footer_line;
    } else {
        file->footer_rows += next->rows;
    }
    file->has_bare_field |= next->has_bare_field;
    file->has_quoted_null |= next->has_quoted_null;
    if (!ends_file)
        return true;
    struct weir_error cause;
    bool is_fine = judge_file(step, block->file->table, file, &cause);
    *file = (struct file_signs){0};
    if (is_fine)
        return true;
    if (step_error_cell(step) != CELL_ERROR) {
        *error = cause;
        return false;
    }
    step_note(step, "a run would fail at %s", cause.message);
    return true;
}
