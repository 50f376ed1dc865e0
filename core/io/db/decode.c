/* Cells to columns, a column at a time: each row has a cursor, which every column moves on by one cell. */
#include "base/characters.h"
#include "data/columns/gather.h"
#include "data/values/format.h"
#include "data/values/parse_written.h"
#include "io/db/exact.h"

struct cell_decoder {
    const struct database_reader *reader;
    const char **cursors, **ends; /* the second is scratch, for the ends of a column's cells */
    uint32_t rows;
    struct row_errors *errors;
    struct weir_error *error;
    struct sightings *sightings;
    struct column_parser parser; /* of the column at hand */
};

typedef bool column_decoder(struct cell_decoder *decoder, const struct weir_field *field, struct column *column);

/* The error advises a setting that only a file's source has, so say where it can be set. */
static bool advise_conversion(struct weir_error *error)
{
    struct weir_error cause = *error;
    return cause.property[0] &&
           weir_fail_setting(error, "", "%s, in a data_conversion after reading the column as text", cause.message);
}

static bool read_cell(struct cell_decoder *decoder, struct cell cell, uint32_t row, char *room, struct value *value)
{
    struct column_parser *parser = &decoder->parser;
    if (cell.tag != TAG_TEXT || storage_of(parser->type) == STORE_BYTES)
        return cell_to_value(cell, parser->type, room, value, decoder->error);
    return column_parse(parser, cell.span, row, 0, value, decoder->error) || advise_conversion(decoder->error);
}

/* The slow way, for any cell. One that does not fit becomes NULL. */
static bool convert_cell(struct cell_decoder *decoder, const struct weir_field *field, struct column *column,
                         uint32_t row, const char *cell)
{
    char room[FORMAT_ROOM];
    struct value value;
    if (read_cell(decoder, cell_read(&cell), row, room, &value))
        return column_set(column, row, &value);
    if (!decoder->errors)
        return weir_fail_within(decoder->error, "column %s", field->name);
    struct weir_error cause = *decoder->error;
    *decoder->error = (struct weir_error){0};
    if (!column_set(column, row, &(struct value){.is_null = true}))
        return false;
    column_nulls(column)[row] = operator_error_cell(decoder->reader->op);
    return row_errors_add(decoder->errors, row, field->name, &cause);
}

/* The fast way, for a cell that is a number already. */
ALWAYS_INLINE bool take_number(enum weir_kind kind, struct weir_type type, struct cell cell, int64_t *slot)
{
    if (kind == WEIR_DECIMAL)
        return real_is_near_decimal(cell.tag == TAG_REAL ? cell.real : (double)cell.integer, type, slot);
    memcpy(slot, &cell.integer, sizeof *slot); /* or the bits of a float */
    return cell.tag == TAG_REAL ? kind == WEIR_FLOAT
                                : kind == WEIR_INT || (kind == WEIR_BOOL && (uint64_t)cell.integer <= 1);
}

ALWAYS_INLINE bool decode_kind(struct cell_decoder *decoder, const struct weir_field *field, struct column *column,
                               enum weir_kind kind)
{
    const char **cursors = decoder->cursors;
    int64_t *slots = column->integers;
    uint8_t *nulls = NULL;
    const struct weir_type type = field->type;
    struct fraction_style fractions = decoder->parser.fractions;
    for (uint32_t row = 0, rows = decoder->rows; row < rows; row++) {
        const char *start = cursors[row];
        struct cell cell = cell_read(&cursors[row]);
        if (cell.tag == TAG_NULL) {
            nulls = nulls ? nulls : column_nulls(column);
            nulls[row] = CELL_NULL;
            slots[row] = 0;
            continue;
        }
        bool taken = cell.tag == TAG_TEXT ? parse_written(kind, type, cell.span, fractions, &slots[row])
                                          : cell.tag != TAG_BLOB && take_number(kind, type, cell, &slots[row]);
        if (taken)
            continue;
        if (!convert_cell(decoder, field, column, row, start))
            return false;
        fractions = decoder->parser.fractions;
    }
    return true;
}

static bool decode_slowly(struct cell_decoder *decoder, const struct weir_field *field, struct column *column)
{
    for (uint32_t row = 0; row < decoder->rows; row++) {
        if (!convert_cell(decoder, field, column, row, decoder->cursors[row]))
            return false;
        cell_read(&decoder->cursors[row]);
    }
    return true;
}

static bool decode_fixed(struct cell_decoder *decoder, const struct weir_field *field, struct column *column)
{
    if (!column_create(column, decoder->reader->op->buffers, storage_of(field->type), decoder->rows, 0))
        return false;
    if (column->storage == STORE_INT128)
        return decode_slowly(decoder, field, column);
    /* The commonest kinds get a loop of their own. */
    if (field->type.kind == WEIR_INT)
        return decode_kind(decoder, field, column, WEIR_INT);
    if (field->type.kind == WEIR_TIMESTAMP)
        return decode_kind(decoder, field, column, WEIR_TIMESTAMP);
    return decode_kind(decoder, field, column, field->type.kind);
}

/* Copies without looking, and then checks all the text at once. False means only "take the slow way". */
static bool copy_bytes(struct cell_decoder *decoder, bool is_text, struct column *column)
{
    uint32_t size = 0;
    bool whole_characters = true;
    for (uint32_t row = 0; row < decoder->rows; row++) {
        const char *at = decoder->cursors[row];
        struct cell cell = cell_read(&at);
        if (cell.tag == TAG_NULL) {
            column_nulls(column)[row] = CELL_NULL;
        } else if (cell.tag < TAG_TEXT) {
            return false;
        } else {
            copy_with_slack(column->bytes + size, cell.span.bytes, cell.span.length);
            whole_characters &= !cell.span.length || !is_continuation(cell.span.bytes[0]);
            size += (uint32_t)cell.span.length;
        }
        column->offsets[row + 1] = size;
    }
    return !is_text || (whole_characters && utf8_is_valid(column->bytes, size));
}

static bool decode_bytes(struct cell_decoder *decoder, const struct weir_field *field, struct column *column)
{
    size_t capacity = 0;
    for (uint32_t row = 0; row < decoder->rows; row++) {
        const char *at = decoder->cursors[row];
        struct cell cell = cell_read(&at);
        capacity += cell.tag >= TAG_TEXT ? cell.span.length : 0;
        decoder->ends[row] = at;
    }
    if (!column_create(column, decoder->reader->op->buffers, STORE_BYTES, decoder->rows, capacity))
        return false;
    if (!copy_bytes(decoder, field->type.kind == WEIR_TEXT, column))
        return decode_slowly(decoder, field, column);
    memcpy(decoder->cursors, decoder->ends, decoder->rows * sizeof *decoder->ends);
    return true;
}

static bool decode_typed(struct cell_decoder *decoder, const struct weir_field *field, struct column *column)
{
    static const struct text_style any_style;
    size_t place = (size_t)(field - decoder->reader->read->schema.fields);
    decoder->parser = column_parser_start(field->type, &any_style, decoder->sightings, place);
    return storage_of(field->type) == STORE_BYTES ? decode_bytes(decoder, field, column)
                                                  : decode_fixed(decoder, field, column);
}

void cell_append(struct weir_text *text, struct cell cell)
{
    if (cell.tag == TAG_INTEGER)
        value_append(text, TYPE_OF(WEIR_INT), &(struct value){.integer = cell.integer});
    else if (cell.tag == TAG_REAL)
        value_append(text, TYPE_OF(WEIR_FLOAT), &(struct value){.real = cell.real});
    else if (cell.tag == TAG_TEXT && utf8_is_valid(cell.span.bytes, cell.span.length))
        weir_text_append(text, cell.span.bytes, cell.span.length);
    else if (cell.tag != TAG_NULL)
        value_append(text, TYPE_OF(WEIR_BYTES), &(struct value){.span = cell.span});
}

static bool decode_as_text(struct cell_decoder *decoder, const struct weir_field *field, struct column *column)
{
    (void)field;
    struct weir_text text = {.memory = decoder->reader->op->buffers};
    bool done = column_create(column, text.memory, STORE_BYTES, decoder->rows, 0);
    for (uint32_t row = 0; done && row < decoder->rows; row++) {
        struct cell cell = cell_read(&decoder->cursors[row]);
        weir_text_truncate(&text, 0);
        cell_append(&text, cell);
        struct value value = {.is_null = cell.tag == TAG_NULL, .span = {weir_text_string(&text), text.length}};
        done = !text.failed && column_set(column, row, &value);
    }
    weir_text_free(&text);
    return done;
}

static struct batch *decode(struct cell_decoder *decoder, const struct database_chunk *chunk,
                            column_decoder *decode_column)
{
    const struct database_reader *reader = decoder->reader;
    const struct weir_schema *schema = &reader->read->schema;
    struct batch *batch = batch_create(reader->op->buffers, schema->count, chunk->rows);
    const char **cursors = weir_alloc(reader->op->buffers, 2 * (size_t)chunk->rows * sizeof *cursors);
    bool done = batch && cursors;
    const char *at = chunk->bytes;
    for (uint32_t row = 0; done && row < chunk->rows; row++, at += row_size(at))
        cursors[row] = at + ROW_HEADER;
    decoder->cursors = cursors;
    decoder->ends = cursors ? cursors + chunk->rows : NULL;
    decoder->rows = chunk->rows;
    for (size_t cell = 0; done && cell < reader->cell_count; cell++) {
        size_t field = reader->fields[cell];
        if (field != SIZE_MAX)
            done = decode_column(decoder, &schema->fields[field], &batch->columns[field]);
        else
            for (uint32_t row = 0; row < chunk->rows; row++)
                cell_read(&cursors[row]);
    }
    weir_free(cursors);
    if (done)
        return batch;
    batch_free(batch);
    return NULL;
}

bool database_admit(const struct database_reader *reader, const struct sightings *sightings, uint32_t *row,
                    struct weir_error *error)
{
    struct database_spellings *spellings = reader->spellings;
    const struct sighting *clash;
    pthread_mutex_lock(&spellings->lock);
    bool admitted = notation_guard_admit(&spellings->guard, sightings, &clash, error);
    pthread_mutex_unlock(&spellings->lock);
    *row = admitted && clash ? clash->row : 0;
    if (!admitted || !clash)
        return admitted;
    advise_conversion(error);
    return weir_fail_within(error, "column %s", reader->read->schema.fields[clash->column].name);
}

struct batch *database_decode_noting(const struct database_reader *reader, struct database_chunk *chunk,
                                     struct row_errors *errors, struct sightings *sightings, struct weir_error *error)
{
    const struct database_driver *driver = reader->database->driver;
    struct cell_decoder decoder = {.reader = reader, .errors = errors, .error = error, .sightings = sightings};
    return !driver->unpack || driver->unpack(reader, chunk) ? decode(&decoder, chunk, decode_typed) : NULL;
}

struct batch *database_decode(const struct database_reader *reader, struct database_chunk *chunk,
                              struct weir_error *error)
{
    struct sightings sightings = {.memory = reader->op->buffers};
    struct batch *rows = database_decode_noting(reader, chunk, NULL, &sightings, error);
    if (rows && !database_admit(reader, &sightings, &(uint32_t){0}, error)) {
        batch_free(rows);
        rows = NULL;
    }
    sightings_free(&sightings);
    if (!rows && reader->read->table)
        weir_fail_within(error, "table %s", reader->read->table);
    return rows;
}

struct batch *database_decode_as_text(const struct database_reader *reader, const struct database_chunk *chunk)
{
    return decode(&(struct cell_decoder){.reader = reader}, chunk, decode_as_text);
}
