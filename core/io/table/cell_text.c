/* Columns of text and of bytes. */
#include "io/table/byte_masks.h"
#include "io/table/cell_parse.h"

#include "base/characters.h"
bool cell_is_null_value(const struct cell_rules *rules, struct span text)
{
    for (size_t index = 0; index < rules->null_value_count; index++)
        if (spans_match(rules->null_values[index], text))
            return true;
    return false;
}

bool fail_bad_text(const struct cell_rules *rules, struct span text, struct weir_error *error)
{
    return weir_fail_setting(error, "encoding", "%s is not %s text; set encoding to the file's own%s",
                             weir_excerpt(text.bytes, text.length).text, rules->encoding ? rules->encoding : "UTF-8",
                             rules->encoding ? "" : ", such as windows-1252");
}

/* Copies the inside of a quoted cell, where each quote is doubled, and returns the new length. */
ALWAYS_INLINE size_t copy_undoubled(char *out, struct span text, char quote, bool vectors)
{
    size_t length = 0;
    for (size_t at = 0; at < text.length;) {
        uint64_t quotes = masks_at(text.bytes + at, quote, quote, vectors).quotes & low_bits(text.length - at);
        size_t run = quotes ? lowest_bit(quotes, vectors) + 1 : MIN(text.length - at, 64);
        copy_in_lines(out + length, text.bytes + at, 0);
        length += run;
        at += run + (quotes != 0);
    }
    return length;
}

ALWAYS_INLINE size_t copy_cell(char *out, const struct cell_grid *grid, struct table_field field, bool vectors)
{
    if (grid->has_doubled_quotes && field.is_quoted)
        return copy_undoubled(out, field.text, grid->quote, vectors);
    copy_in_lines(out, field.text.bytes, field.text.length);
    return field.text.length;
}

/* For text that needs no more than copying. Returns whether there is a NULL. */
ALWAYS_INLINE bool copy_cells(const struct column *column, const struct cell_grid *shared, size_t cell,
                              const struct cell_rules *rules, bool vectors)
{
    /* Local copies, which the stores of bytes cannot be taken to change. */
    struct weir_text text = *shared->text;
    struct cell_grid grid = *shared;
    struct column out = *column;
    grid.text = &text;
    bool may_be_null = !rules->fills_empty, quotes_count = !rules->quotes_mean_nothing, has_null = false;
    size_t used = 0;
    for (size_t row = 0; row < grid.row_count; row++) {
        struct table_field field = grid_cell(&grid, row, cell);
        bool is_null = may_be_null & (field.text.length == 0) & !(field.is_quoted & quotes_count);
        used += copy_cell(out.bytes + used, &grid, field, vectors);
        out.offsets[row + 1] = (uint32_t)used;
        out.nulls[row] = is_null;
        has_null |= is_null;
    }
    return has_null;
}

AVX2_CODE static bool copy_cells_avx2(const struct column *column, const struct cell_grid *grid, size_t cell,
                                      const struct cell_rules *rules)
{
    return copy_cells(column, grid, cell, rules, true);
}

/* The same for cells of up to SHORT_TEXT bytes, for as long as none is quoted. Returns how many rows it did. */
static size_t copy_short_cells(const struct column *column, const struct cell_grid *grid, size_t cell)
{
    const struct column out = *column;
    const char *text = grid->text->bytes, quote = grid->quote;
    const uint32_t *edges = grid->edges + cell;
    const struct grid_row *rows = grid->rows;
    size_t row = 0;
    for (size_t count = grid->row_count, used = 0; row < count; row++) {
        const uint32_t *edge = edges + rows[row].first_edge;
        uint32_t start = edge[0], length = edge[1] - start - 1;
        if (UNLIKELY(text[start] == quote && length > 0))
            break;
        copy_short_text(out.bytes + used, text + start);
        used += length;
        out.offsets[row + 1] = (uint32_t)used;
        out.nulls[row] = length == 0;
    }
    return row;
}

/* Writes one cell at `out`, with every rule applied. False if it is bad. */
static bool convert_cell(char *out, const struct cell_grid *grid, struct table_field field, enum weir_kind kind,
                         const struct cell_rules *rules, struct value *value, struct weir_error *error)
{
    if (rules->trims && !field.is_quoted)
        field.text = without_padding(field.text);
    bool is_bare = !field.is_quoted || rules->quotes_mean_nothing;
    value->span.length = 0;
    bool has_names = !rules->keeps_null_texts || kind != WEIR_TEXT;
    value->is_null =
        is_bare && (field.text.length == 0 ? !rules->fills_empty : has_names && cell_is_null_value(rules, field.text));
    if (value->is_null)
        return true;
    if (grid->has_null_escapes && field_is_null_escape(field) && !cell_is_null_value(rules, field.text))
        return weir_fail_setting(error, "escape",
                                 "\\N is how database dumps write NULL; set escape: backslash for such a file, add it "
                                 "to null_values, or set escape: none if it is text");
    if (grid->has_bad_text && !utf8_is_valid(field.text.bytes, field.text.length))
        return fail_bad_text(rules, field.text, error);
    if (kind == WEIR_BYTES)
        return hex_parse(field.text, out, &value->span.length, error);
    value->span.length = copy_cell(out, grid, field, false);
    return !rules->max_length || character_count(out, value->span.length) <= rules->max_length ||
           weir_fail_setting(error, "max_lengths", "%s is longer than the %zu characters that max_lengths allows",
                             weir_excerpt(out, value->span.length).text, rules->max_length);
}

static bool convert_cells(struct column *out, const struct cell_grid *grid, size_t cell, const struct weir_field *field,
                          const struct cell_rules *rules, bool *has_null)
{
    bool has_fault = false;
    for (size_t row = 0, used = 0; row < grid->row_count; row++) {
        struct weir_error cause;
        struct value value;
        if (convert_cell(out->bytes + used, grid, grid_cell(grid, row, cell), field->type.kind, rules, &value,
                         &cause)) {
            out->nulls[row] = value.is_null;
            used += value.span.length;
        } else {
            if (!(has_fault && rules->stops_at_fault) && !grid_add_fault(grid, row, field->name, &cause))
                return false;
            out->nulls[row] = rules->error_cell;
            has_fault = true;
        }
        out->offsets[row + 1] = (uint32_t)used;
        *has_null |= out->nulls[row] != 0;
    }
    return true;
}

bool cells_parse_text(struct column *out, const struct cell_grid *grid, size_t cell, const struct weir_field *field,
                      const struct cell_rules *rules)
{
    struct weir_memory *memory = grid->text->memory;
    size_t bytes = 0, longest = 0;
    for (size_t row = 0; row < grid->row_count; row++) {
        const uint32_t *edge = grid->edges + grid->rows[row].first_edge + cell;
        bytes += edge[1] - edge[0] - 1;
        longest = MAX(longest, edge[1] - edge[0] - 1);
    }
    if (!column_create(out, memory, STORE_BYTES, (uint32_t)grid->row_count, bytes))
        return false;
    column_nulls(out);
    bool has_null = false;
    if (field->type.kind == WEIR_BYTES || rules->trims || rules->null_value_count > 0 || grid->has_bad_text ||
        grid->has_null_escapes || (rules->max_length && longest > rules->max_length)) {
        if (!convert_cells(out, grid, cell, field, rules, &has_null))
            return false;
    } else if (longest <= SHORT_TEXT && !rules->fills_empty && copy_short_cells(out, grid, cell) == grid->row_count) {
        has_null = memchr(out->nulls, CELL_NULL, grid->row_count) != NULL;
    } else {
        has_null =
            uses_vectors(memory) ? copy_cells_avx2(out, grid, cell, rules) : copy_cells(out, grid, cell, rules, false);
    }
    if (!has_null)
        out->nulls = NULL;
    return true;
}

bool cells_of_faults(struct column *out, const struct cell_grid *grid, size_t cell)
{
    struct weir_memory *memory = grid->text->memory;
    struct weir_text written = {.memory = memory}, printable = {.memory = memory};
    bool fine = column_create(out, memory, STORE_BYTES, (uint32_t)grid->faults->count, 0);
    for (uint32_t index = 0; fine && index < grid->faults->count; index++) {
        struct table_field field = grid_cell(grid, grid->faults->items[index].row, cell);
        if (!(fine = WEIR_RESERVE(memory, written.bytes, written.capacity, field.text.length + 1)))
            break;
        struct value value = {.is_null = field.text.length == 0 && !field.is_quoted,
                              .span = {written.bytes, copy_cell(written.bytes, grid, field, false)}};
        if (!utf8_is_valid(value.span.bytes, value.span.length)) {
            weir_text_truncate(&printable, 0);
            weir_text_add_printable(&printable, value.span.bytes, value.span.length);
            value.span = (struct span){printable.bytes, printable.length};
        }
        fine = !printable.failed && column_set(out, index, &value);
    }
    weir_text_free(&written);
    weir_text_free(&printable);
    return fine;
}
