/* Fixed-width and ragged-right text. Widths count characters. */
#include "data/values/spans.h"
#include "io/text/row_layout.h"

struct fixed_splitter {
    const struct row_layout *layout;
    struct cell_grid *grid;
    struct block_split *split;
    struct weir_text line; /* a copy, since the grid's text moves as it grows */
    struct table_row fields;
};

/* Moves past up to `*count` characters, and leaves there how many were lacking. */
static inline const char *pass_characters(const char *at, const char *end, size_t *count)
{
    struct span rest = {at, (size_t)(end - at)};
    size_t length = skip_characters(rest, *count);
    *count = length < rest.length ? 0 : *count - count_characters(rest);
    return at + length;
}

struct found_row fixed_find_row(const struct row_layout *layout, struct span text, bool is_last)
{
    if (!layout->lacks_line_ends)
        return find_line(text, is_last);
    size_t lacking = layout->row_width;
    size_t length = (size_t)(pass_characters(text.bytes, text.bytes + text.length, &lacking) - text.bytes);
    if (length > ROW_MAX_BYTES)
        return (struct found_row){.shape = ROW_TOO_LONG};
    struct found_row row = {
        length == text.length && !is_last ? ROW_UNFINISHED : ROW_WHOLE, {text.bytes, length}, .length = length};
    /* An editor may have ended the file with a line end all the same. */
    if (lacking > 0 && find_line(row.text, true).length == length)
        row.text = find_line(row.text, true).text;
    return row;
}

/* Any surplus stays in the last field. False if the line has the wrong length. */
static bool cut_fields(struct fixed_splitter *splitter, bool *is_long, struct weir_error *error)
{
    const struct row_layout *layout = splitter->layout;
    const char *at = splitter->line.bytes, *end = at + splitter->line.length;
    size_t lacking = 0;
    for (size_t column = 0; column < layout->columns; column++) {
        bool is_last = column + 1 == layout->columns, is_free = is_last && layout->is_ragged;
        size_t count = is_free ? 0 : layout->widths[column];
        const char *stop = pass_characters(at, end, &count);
        lacking += count;
        *is_long = is_last && !is_free && without_padding((struct span){stop, (size_t)(end - stop)}).length > 0;
        struct span text = {at, (size_t)((is_free || *is_long ? end : stop) - at)};
        splitter->fields.fields[column].text = layout->dialect.trims ? without_padding(text) : text;
        at = stop;
    }
    if (*is_long)
        return weir_fail_setting(
            error, "widths",
            "the row is longer than the %zu characters of widths; add a column, or set "
            "ragged_right: true if the last runs to the line end, or skip_last_rows if it is a footer",
            layout->row_width);
    return lacking == 0 || layout->fills_missing ||
           weir_fail_setting(error, "fill_missing",
                             "the row lacks %zu of the characters that widths asks for; set fill_missing: true if "
                             "lines may stop early, or skip_last_rows if it is a footer",
                             lacking);
}

static bool take_row(struct fixed_splitter *splitter, struct span text, size_t origin)
{
    const struct row_layout *layout = splitter->layout;
    struct cell_grid *grid = splitter->grid;
    const struct table_row nothing = {0};
    if (without_padding(text).length == 0 || (text.length == 1 && text.bytes[0] == '\x1a')) {
        /* A row of NULLs is written as spaces of the full width. */
        bool is_kept = layout->keeps_empty_rows || (text.length > 0 && text.length == layout->row_width);
        splitter->split->empty_rows += !is_kept;
        return !is_kept || grid_add_row(grid, &nothing, layout->columns, origin);
    }
    weir_text_truncate(&splitter->line, 0);
    weir_text_append(&splitter->line, text.bytes, text.length);
    if (splitter->line.failed)
        return false;
    struct weir_error cause;
    bool is_long = false, fits = cut_fields(splitter, &is_long, &cause);
    return grid_add_row(grid, is_long && layout->blanks_bad_rows ? &nothing : &splitter->fields, layout->columns,
                        origin) &&
           (fits || grid_add_fault(grid, grid->row_count - 1, "", &cause));
}

bool fixed_split_block(const struct row_layout *layout, struct cell_grid *grid, struct block_split *split)
{
    struct weir_memory *memory = grid->text->memory;
    struct fixed_splitter splitter = {layout, grid, split, .line.memory = memory, .fields.count = layout->columns};
    splitter.fields.fields = weir_alloc_zeroed(memory, layout->columns, sizeof(struct table_field));
    bool fine = splitter.fields.fields != NULL;
    for (size_t length = grid->text->length;
         fine && split->taken < length && !split_note_if_full(split, grid, layout->columns);) {
        size_t origin = split->taken;
        struct found_row row =
            fixed_find_row(layout, (struct span){grid->text->bytes + origin, length - origin}, split->is_last);
        if (row.shape == ROW_TOO_LONG) {
            struct weir_error cause;
            fail_row_state(row.shape, &cause);
            fine = grid_add_fatal_row(grid, layout->columns, origin, &cause);
        }
        if (row.shape != ROW_WHOLE || (layout->stops_at_fault && grid->faults->count > 0))
            break;
        split->taken += row.length;
        fine = take_row(&splitter, row.text, origin);
    }
    weir_text_free(&splitter.line);
    weir_free(splitter.fields.fields);
    return fine;
}
