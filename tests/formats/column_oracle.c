#include "formats/oracles.h"

#include "data/values/format.h"
#include "io/table/cell_parse.h"
#include "io/text/destination/csv_write.h"

static bool same_value(struct weir_type type, const struct value *one, const struct value *other)
{
    return strcmp(value_label(type, one).text, value_label(type, other).text) == 0 &&
           (type.kind == WEIR_FLOAT || one->integer == other->integer);
}

static const char *check_cell(const struct cell_grid *grid, const struct column *column, uint32_t row,
                              struct weir_type type, const struct text_style *style, struct weir_text *expected)
{
    struct weir_error error;
    struct value read = column_get(column, row), plain, again;
    bool is_readable = value_parse(type, grid_cell(grid, row, 0).text, style, &plain, &error);
    if (is_readable == (column_is_null(column, row) && column->nulls[row] == CELL_ERROR))
        return "only one of the two reads a cell";
    if (is_readable && !same_value(type, &read, &plain))
        return "a cell is read differently";
    size_t start = expected->length;
    if (read.is_null)
        weir_text_add(expected, "\"\"");
    else
        value_append(expected, type, &read);
    struct span written = {expected->bytes + start, expected->length - start};
    if (!read.is_null &&
        !(value_parse(type, written, &(struct text_style){0}, &again, &error) && same_value(type, &read, &again)))
        return "a written value does not read back";
    weir_text_add(expected, "\n");
    return NULL;
}

static const char *check_grid(const struct cell_grid *grid, struct weir_type type, struct text_style style)
{
    struct weir_memory *memory = grid->text->memory;
    struct weir_field field = {"a", type};
    struct batch *batch = batch_create(memory, 1, (uint32_t)grid->row_count);
    cells_parse(&batch->columns[0], grid, 0, &field, &(struct cell_rules){style, .error_cell = CELL_ERROR}, true);
    struct weir_text expected = {.memory = memory}, written = {.memory = memory};
    const char *difference = NULL;
    for (uint32_t row = 0; !difference && row < batch->rows; row++)
        difference = check_cell(grid, &batch->columns[0], row, type, &style, &expected);

    struct csv_style csv = {.dialect = {",", 1, '"', false}, .line_end = span_of("\n")};
    struct weir_error unwritable = {0};
    csv_write_rows(&written, batch, &(struct weir_schema){.fields = &field, .count = 1}, &csv, &unwritable);
    if (!difference && (written.length != expected.length ||
                        memcmp(weir_text_string(&written), weir_text_string(&expected), written.length) != 0))
        difference = "the column is written differently";
    weir_text_free(&expected);
    weir_text_free(&written);
    batch_free(batch);
    return difference;
}

const char *check_typed_column(struct weir_host *host, struct span cells, struct weir_type type,
                               struct text_style style)
{
    struct weir_text text = {.memory = weir_host_memory(host)};
    struct row_faults faults = {.messages.memory = text.memory};
    struct cell_grid grid = {.text = &text, .quote = '"', .faults = &faults};
    for (const char *at = cells.bytes, *end = at + cells.length; at <= end;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        struct table_field field = {.text = {at, (size_t)((stop ? stop : end) - at)}};
        grid_add_row(&grid, &(struct table_row){&field, .count = 1}, 1, 0);
        at += field.text.length + 1;
    }
    host->portable = false;
    const char *difference = check_grid(&grid, type, style);
    host->portable = true;
    difference = difference ? difference : check_grid(&grid, type, style);
    grid_free(&grid);
    row_faults_free(&faults);
    weir_text_free(&text);
    return difference;
}
