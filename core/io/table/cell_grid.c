#include "io/table/cell_grid.h"

#include "data/columns/gather.h"

#include <stdlib.h>
#include <string.h>

static char *write_cell(char *out, struct table_field field, char quote)
{
    bool begins_with_quote = field.text.length > 0 && field.text.bytes[0] == quote;
    if (!field.is_quoted && !begins_with_quote)
        return field.text.length > 0 ? mempcpy(out, field.text.bytes, field.text.length) : out;
    *out++ = quote;
    for (size_t index = 0; index < field.text.length; index++) {
        *out++ = field.text.bytes[index];
        if (field.text.bytes[index] == quote)
            *out++ = quote;
    }
    *out++ = quote;
    return out;
}

bool grid_add_row(struct cell_grid *grid, const struct table_row *fields, size_t width, size_t origin)
{
    struct weir_text *text = grid->text;
    size_t given = MIN(fields->count, width), room = width;
    for (size_t cell = 0; cell < given; cell++)
        room += 2 * fields->fields[cell].text.length + 2;
    if (text->length + room > UINT32_MAX ||
        !WEIR_RESERVE(text->memory, text->bytes, text->capacity, text->length + room) ||
        !WEIR_RESERVE(text->memory, grid->edges, grid->edge_capacity, grid->edge_count + width + 1) ||
        !WEIR_RESERVE(text->memory, grid->rows, grid->row_capacity, grid->row_count + 1))
        return false;
    grid->rows[grid->row_count++] = (struct grid_row){(uint32_t)grid->edge_count, (uint32_t)origin};
    grid->edges[grid->edge_count++] = (uint32_t)text->length;
    for (size_t cell = 0; cell < width; cell++) {
        struct table_field field = cell < given ? fields->fields[cell] : (struct table_field){0};
        char *start = text->bytes + text->length, *end = write_cell(start, field, grid->quote);
        grid->has_doubled_quotes |= (size_t)(end - start) > field.text.length + 2;
        *end++ = '\n';
        text->length = (size_t)(end - text->bytes);
        grid->edges[grid->edge_count++] = (uint32_t)text->length;
    }
    return true;
}

bool grid_add_fault(const struct cell_grid *grid, size_t row, const char *column, const struct weir_error *cause)
{
    struct row_faults *faults = grid->faults;
    struct row_fault fault = {.row = (uint32_t)row,
                              .origin = grid->rows[row].origin,
                              .sequence = (uint32_t)faults->count,
                              .column = column,
                              .message = weir_arena_text(&faults->messages, cause->message),
                              .property = weir_arena_text(&faults->messages, cause->property)};
    if (faults->messages.exhausted ||
        !WEIR_RESERVE(faults->messages.memory, faults->items, faults->capacity, faults->count + 1))
        return false;
    faults->items[faults->count++] = fault;
    return true;
}

bool grid_add_fatal_row(struct cell_grid *grid, size_t width, size_t origin, const struct weir_error *cause)
{
    if (!grid_add_row(grid, &(struct table_row){0}, width, origin) ||
        !grid_add_fault(grid, grid->row_count - 1, "", cause))
        return false;
    grid->faults->items[grid->faults->count - 1].is_fatal = true;
    return true;
}

void grid_free(struct cell_grid *grid)
{
    weir_free(grid->edges);
    weir_free(grid->rows);
}

static int compare_faults(const void *left_fault, const void *right_fault)
{
    const struct row_fault *left = left_fault, *right = right_fault;
    if (left->row != right->row)
        return left->row < right->row ? -1 : 1;
    return left->sequence < right->sequence ? -1 : 1;
}

void row_faults_sort(struct row_faults *faults)
{
    if (faults->count == 0)
        return;
    qsort(faults->items, faults->count, sizeof *faults->items, compare_faults);
    size_t kept = 1;
    for (size_t index = 1; index < faults->count; index++)
        if (faults->items[index].row != faults->items[kept - 1].row)
            faults->items[kept++] = faults->items[index];
    faults->count = kept;
}

void row_faults_free(struct row_faults *faults)
{
    weir_free(faults->items);
    weir_arena_clear(&faults->messages);
    *faults = (struct row_faults){.messages.memory = faults->messages.memory};
}

struct batch *grid_drop_faulty_rows(struct cell_grid *grid, const struct row_faults *faults, struct batch *rows,
                                    struct weir_memory *memory)
{
    uint32_t *good = weir_alloc(memory, rows->rows * sizeof *good), count = 0;
    for (uint32_t row = 0, fault = 0; good && row < rows->rows; row++) {
        if (fault < faults->count && faults->items[fault].row == row) {
            fault++;
        } else {
            grid->rows[count] = grid->rows[row];
            good[count++] = row;
        }
    }
    struct batch *kept = good ? batch_gather(memory, rows, good, count) : NULL;
    weir_free(good);
    batch_free(rows);
    return kept;
}
