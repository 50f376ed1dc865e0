#include "components/parquet_source/parquet_source.h"

#include "data/values/format.h"
#include "exec/row_errors.h"
#include "io/table/proposed_spellings.h"

/* How much larger a footer is in memory than in its file. */
enum { FOOTER_SWELLING = 10 };

static bool name_columns(struct parquet_file *file, struct header_rules rules, struct weir_error *error)
{
    size_t count = file->root.child_count;
    struct table_row names = {WEIR_ARENA_NEW(&file->arena, struct table_field, count), .count = count};
    if (!names.fields || count == 0)
        return names.fields && weir_fail(error, "it has no columns");
    for (size_t column = 0; column < count; column++)
        names.fields[column].text = span_of(file->root.children[column].name);
    rules = (struct header_rules){
        .has_header = true, .is_placed = true, .numbers_repeats = rules.numbers_repeats, .min_columns = count};
    if (!header_columns(&(struct table_sample){&names, 1}, 0, &rules, &file->arena, &file->columns, error))
        return false;
    for (size_t column = 0; column < count; column++)
        file->columns.fields[column].type = file->root.children[column].type;
    return true;
}

bool parquet_file_open(struct parquet_file *file, struct weir_memory *memory, const char *path,
                       struct header_rules rules, struct weir_error *error)
{
    *file = (struct parquet_file){.arena.memory = memory};
    if (!parquet_load(error) || !(file->file = file_open(memory->host, path, error)))
        return false;
    struct library_port port = library_port_start(memory, file->file, "it cannot be read as Parquet");
    struct ArrowSchema schema = {0};
    size_t size;
    file->footer = parquet->read_footer(&port.calls, &schema, &file->group_count, &size);
    bool fine = file->footer ? (stored_type_read(&file->root, &schema, file->footer, &file->arena, error) &&
                                name_columns(file, rules, error)) ||
                                   (error->message[0] && weir_fail_within(error, "%s", path))
                             : fail_at_port(&port, path, error);
    if (schema.release)
        schema.release(&schema);
    if (!fine || !memory_reserve(memory, size * FOOTER_SWELLING, "the footer of the Parquet file", error))
        return false;
    file->reserved = size * FOOTER_SWELLING;
    return true;
}

void parquet_file_close(struct parquet_file *file)
{
    if (file->footer)
        parquet->close(file->footer);
    memory_unreserve(file->arena.memory, file->reserved);
    file_close(file->file);
    weir_arena_clear(&file->arena);
}

static bool column_is_checked(const struct flow_operator *op, size_t column)
{
    return operator_on_error(op) == ON_ERROR_REDIRECT || operator_column_is_used(op, 0, column);
}

bool column_is_decoded(const struct flow_operator *op, size_t column)
{
    return column_is_checked(op, column) || operator_column_is_read(op, 0, column);
}

static bool open_cursor(struct group_reader *reader, bool is_for_int96)
{
    const struct parquet_file *file = reader->file;
    int *leaves = weir_alloc(reader->port.memory, file->root.end_leaf * sizeof *leaves);
    size_t count = 0;
    for (size_t cell = 0; leaves && cell < file->root.child_count; cell++) {
        const struct stored_type *type = &file->root.children[cell];
        for (int leaf = type->first_leaf; leaf < type->end_leaf; leaf++)
            if (file->is_read[cell] && (!is_for_int96 || type->has_int96))
                leaves[count++] = leaf;
    }
    if (count)
        reader->cursors[is_for_int96] =
            parquet->open_group(&reader->port.calls, file->footer, reader->group, leaves, count, is_for_int96);
    bool fine = leaves && (!count || reader->cursors[is_for_int96]);
    weir_free(leaves);
    return fine;
}

/* A slice on its way to being a block of rows. */
struct slice {
    const struct flow_operator *op;
    const struct parquet_file *file;
    struct stored_values *cells; /* for each of the file's columns */
    struct row_block *block;
    struct cell_grid grid; /* its rows have no cells, unless they are redirected */
};

/* A type that is not declared is only the first file's, so it may not change a value. */
static bool parse_value(struct column_parser *parser, const struct stored_type *stored, bool is_declared, uint32_t row,
                        struct value *value, struct weir_error *cause)
{
    struct span text = value->span;
    if (parser->type.kind == WEIR_BYTES)
        return true;
    if (!utf8_is_valid(text.bytes, text.length))
        return weir_fail_setting(cause, "columns", "%s is not UTF-8 text; declare the column as bytes",
                                 weir_excerpt(text.bytes, text.length).text);
    if (parser->type.kind == WEIR_TEXT)
        return true;
    if (column_parse(parser, text, row, row, value, cause))
        return is_declared || weir_types_equal(parser->type, stored->type) ||
               spelling_is_kept(parser->type, text, parser->style, value, cause) ||
               weir_fail_setting(cause, "columns", "%s would change as %s, the first file's type; declare the column",
                                 weir_excerpt(text.bytes, text.length).text, weir_type_label(parser->type).text);
    return weir_types_equal(parser->type, stored->type) &&
           weir_fail_setting(cause, "columns", "a %s cannot hold %s; declare the column as text to read it",
                             weir_type_label(parser->type).text, weir_excerpt(text.bytes, text.length).text);
}

/* The slow way, by each value's text: for another type than the stored one, and for values that may not fit. */
static bool convert_values(struct slice *slice, size_t column, struct stored_values values)
{
    const struct flow_operator *op = slice->op;
    const struct parquet_source *source = op->config;
    const struct weir_field *field = &source->base.columns.fields[column];
    struct column *out = &slice->block->rows->columns[column];
    bool is_written = values.type->shape == STORED_TEXT || values.type->shape == STORED_BYTES;
    bool is_checked = column_is_checked(op, column);
    bool is_declared = weir_schema_find(&source->header.declared, field->name) >= 0;
    struct text_style exact = {.decimal_mark = '.'};
    struct column_parser parser =
        column_parser_start(field->type, is_written ? &source->style : &exact,
                            is_written && is_checked ? &slice->block->sightings : NULL, column);
    struct weir_text *text = slice->grid.text;
    bool fine = column_create(out, op->buffers, storage_of(field->type), slice->block->rows->rows, 0);
    for (uint32_t row = 0; fine && row < out->rows; row++) {
        weir_text_truncate(text, 0);
        struct value value = {.is_null = !stored_to_text(text, values, row)};
        struct weir_error cause;
        value.span = (struct span){weir_text_string(text), text->length};
        bool is_sound = value.is_null || parse_value(&parser, values.type, is_declared, row, &value, &cause);
        fine = !text->failed && column_set(out, row, is_sound ? &value : &(struct value){.is_null = true}) &&
               (is_sound || !is_checked || grid_add_fault(&slice->grid, row, field->name, &cause));
        if (fine && !is_sound)
            out->nulls[row] = operator_error_cell(op);
    }
    return fine;
}

/* Gives cells to the rows that have faults, for the error output. */
static bool lay_out_bad_rows(struct slice *slice)
{
    struct weir_arena arena = {.memory = slice->op->buffers};
    struct weir_text text = {.memory = arena.memory};
    size_t width = slice->file->root.child_count;
    struct table_row cells = {WEIR_ARENA_NEW(&arena, struct table_field, width), .count = width};
    const struct row_faults *faults = &slice->block->faults;
    bool fine = cells.fields != NULL;
    slice->grid.row_count = 0;
    for (size_t row = 0, fault = 0; fine && row < slice->block->rows->rows; row++) {
        bool is_bad = fault < faults->count && faults->items[fault].row == row;
        fault += is_bad;
        for (size_t cell = 0; is_bad && cell < width; cell++) {
            weir_text_truncate(&text, 0);
            cells.fields[cell].is_quoted =
                slice->cells[cell].array && stored_to_text(&text, slice->cells[cell], (int64_t)row);
            cells.fields[cell].text =
                (struct span){weir_arena_copy(&arena, weir_text_string(&text), text.length), text.length};
        }
        fine = !text.failed && !arena.exhausted && grid_add_row(&slice->grid, &cells, is_bad ? width : 0, row);
    }
    weir_text_free(&text);
    weir_arena_clear(&arena);
    return fine;
}

static bool fill_block(struct slice *slice, uint32_t rows)
{
    const struct flow_operator *op = slice->op;
    const struct weir_schema *columns = &((const struct file_source *)op->config)->columns;
    const struct file_binding *binding = &slice->file->binding;
    struct row_block *block = slice->block;
    struct cell_grid *grid = &slice->grid;
    if (!(block->rows = file_batch_create(op, binding, rows)) ||
        !WEIR_RESERVE(op->buffers, grid->rows, grid->row_capacity, rows))
        return false;
    for (uint32_t row = 0; row < rows; row++)
        grid->rows[row] = (struct grid_row){.origin = row};
    grid->row_count = rows;
    for (size_t column = 0; column < columns->count; column++) {
        struct column *out = &block->rows->columns[column];
        struct weir_type type = columns->fields[column].type;
        size_t cell = binding->cells[column];
        if (cell == NO_COLUMN || !slice->cells[cell].array
                ? !column_create_null(out, op->buffers, storage_of(type), rows)
                : !stored_to_column(out, op->buffers, slice->cells[cell], type) ||
                      (!out->store && !convert_values(slice, column, slice->cells[cell])))
            return false;
    }
    row_faults_sort(&block->faults);
    return (block->faults.count == 0 || operator_on_error(op) != ON_ERROR_REDIRECT || lay_out_bad_rows(slice)) &&
           row_block_finish(block, op, binding, grid);
}

bool group_reader_next(struct group_reader *reader, const struct flow_operator *op, uint32_t rows,
                       struct row_block *block, struct weir_error *error)
{
    const struct parquet_file *file = reader->file;
    struct ArrowArray batches[2] = {0};
    struct weir_text text = {.memory = op->buffers};
    struct slice slice = {op, file, weir_alloc_zeroed(op->buffers, file->root.child_count, sizeof *slice.cells), block,
                          .grid = {.text = &text, .quote = '"', .faults = &block->faults}};
    bool fine = slice.cells && (reader->is_open || (open_cursor(reader, false) && open_cursor(reader, true)));
    reader->is_open = true;
    for (size_t i = 0; fine && i < WEIR_COUNT(batches); i++)
        fine = !reader->cursors[i] || parquet->read_rows(reader->cursors[i], rows, &batches[i]);
    for (size_t cell = 0, next = 0, next_int96 = 0; fine && batches[0].children && cell < file->root.child_count;
         cell++) {
        const struct stored_type *type = &file->root.children[cell];
        if (file->is_read[cell])
            slice.cells[cell] = (struct stored_values){
                type, batches[0].children[next++],
                type->has_int96 && batches[1].children ? batches[1].children[next_int96++] : NULL};
    }
    fine = fine ? fill_block(&slice, rows) : fail_at_port(&reader->port, file_name(file->file), error);
    WEIR_EACH (batch, batches, WEIR_COUNT(batches))
        if (batch->release)
            batch->release(batch);
    grid_free(&slice.grid);
    weir_text_free(&text);
    weir_free(slice.cells);
    return fine;
}

void group_reader_close(struct group_reader *reader)
{
    WEIR_EACH (cursor, reader->cursors, WEIR_COUNT(reader->cursors)) {
        parquet->close(*cursor);
        *cursor = NULL;
    }
}
