/* Columns to cells. */
#include "data/values/format.h"
#include "io/db/exact.h"

/* How a target's cells are made. */
enum cell_route { ROUTE_PARAMETER, ROUTE_INTEGER, ROUTE_TEXT, ROUTE_UNCHECKED, ROUTE_CHECKED };

struct cell_source {
    enum cell_route route;
    const struct database_target *target;
    const struct weir_field *field;
    const struct column *column;
};

struct cell_encoder {
    struct database_writer *writer;
    struct cell_source *sources;
    struct database_chunk *chunk;
    struct row_errors *errors;
    bool ignores_errors;
    bool row_is_lost;
};

void database_load_free(struct database_load *load)
{
    database_chunk_free(&load->chunk);
    weir_free(load->starts);
    weir_free(load->origins);
    *load = (struct database_load){0};
}

static struct cell_source choose_source(const struct database_writer *writer, const struct database_target *target,
                                        const struct batch *batch)
{
    if (target->parameter)
        return (struct cell_source){.route = ROUTE_PARAMETER, .target = target};
    const struct weir_field *field = &writer->write->schema.fields[target->field];
    struct cell_source source = {ROUTE_UNCHECKED, target, field, &batch->columns[target->field]};
    if (!column_holds_all(&target->column, field->type))
        source.route = ROUTE_CHECKED;
    else if (field->type.kind == WEIR_INT)
        source.route = ROUTE_INTEGER;
    else if (field->type.kind == WEIR_TEXT)
        source.route = ROUTE_TEXT;
    return source;
}

/* The slow way, for any value. False when out of memory. */
static bool make_checked_cell(struct cell_encoder *encoder, const struct cell_source *source, uint32_t row, char *room,
                              struct cell *cell)
{
    struct weir_error cause;
    struct value value = column_get(source->column, row);
    *cell = (struct cell){.tag = TAG_NULL};
    bool fits =
        value.is_null || value_to_cell(source->field->type, &value, &source->target->column, room, cell, &cause);
    if (fits && cell->tag == TAG_NULL && source->target->is_key)
        fits = weir_fail(&cause, "a key cannot be NULL");
    if (fits)
        return true;
    *cell = (struct cell){.tag = TAG_NULL};
    encoder->row_is_lost |= !encoder->ignores_errors || source->target->is_key;
    return row_errors_add(encoder->errors, row, source->field->name, &cause);
}

static bool encode_row(struct cell_encoder *encoder, uint32_t row)
{
    struct weir_memory *memory = encoder->writer->op->buffers;
    const struct cell_source *end = encoder->sources + encoder->writer->target_count;
    for (const struct cell_source *source = encoder->sources; source < end; source++) {
        char room[FORMAT_ROOM];
        struct cell cell = {.tag = TAG_NULL};
        if (source->route == ROUTE_PARAMETER) {
            cell = source->target->constant;
        } else if (column_is_null(source->column, row)) {
            if (source->target->is_key && !make_checked_cell(encoder, source, row, room, &cell))
                return false;
        } else if (source->route == ROUTE_INTEGER) {
            cell = (struct cell){.tag = TAG_INTEGER, .integer = source->column->integers[row]};
        } else if (source->route == ROUTE_TEXT) {
            cell = (struct cell){.tag = TAG_TEXT, .span = column_span(source->column, row)};
        } else if (source->route == ROUTE_UNCHECKED) {
            struct value value = column_get(source->column, row);
            cell = cell_from_value(source->field->type, &value, room);
        } else if (!make_checked_cell(encoder, source, row, room, &cell)) {
            return false;
        }
        if (!chunk_add_cell(encoder->chunk, memory, cell))
            return false;
    }
    return true;
}

static bool encode_rows(struct cell_encoder *encoder, uint32_t rows, struct database_load *load)
{
    struct database_chunk *chunk = &load->chunk;
    for (uint32_t row = 0; row < rows; row++) {
        size_t start = chunk->size;
        encoder->row_is_lost = false;
        if (!chunk_begin_row(chunk, encoder->writer->op->buffers) || !encode_row(encoder, row))
            return false;
        if (encoder->row_is_lost) {
            chunk->size = start;
            encoder->writer->refused_rows++;
            continue;
        }
        load->starts[chunk->rows] = start;
        load->origins[chunk->rows] = row;
        chunk_end_row(chunk, start);
    }
    load->starts[chunk->rows] = chunk->size;
    return true;
}

bool database_encode(struct database_writer *writer, const struct batch *batch, struct database_load *load,
                     struct row_errors *errors)
{
    struct weir_memory *memory = writer->op->buffers;
    const struct database_driver *driver = writer->database->driver;
    struct cell_encoder encoder = {.writer = writer,
                                   .sources = weir_alloc(memory, writer->target_count * sizeof(struct cell_source)),
                                   .chunk = &load->chunk,
                                   .errors = errors,
                                   .ignores_errors = operator_on_error(writer->op) == ON_ERROR_IGNORE};
    size_t size = batch_size(batch);
    load->starts = weir_alloc(memory, ((size_t)batch->rows + 1) * sizeof *load->starts);
    load->origins = weir_alloc(memory, batch->rows * sizeof *load->origins);
    bool done =
        encoder.sources && load->starts && load->origins &&
        chunk_reserve(&load->chunk, memory,
                      MIN(size * 3 / 2, size + batch->rows * (ROW_HEADER + writer->target_count * FORMAT_ROOM)));
    for (size_t i = 0; done && i < writer->target_count; i++)
        encoder.sources[i] = choose_source(writer, &writer->targets[i], batch);
    done = done && encode_rows(&encoder, batch->rows, load) && (!driver->pack || driver->pack(writer, load));
    weir_free(encoder.sources);
    return done;
}
