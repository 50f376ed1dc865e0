/* Makes cells of the values as they were fetched. Many threads do this at once. */
#include "data/values/calendar.h"
#include "data/values/format.h"
#include "data/values/parse.h"
#include "io/db/odbc/odbc.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

static struct cell restore_tagged(char *text, size_t length)
{
    struct span rest = {text + 1, length - 1};
    struct weir_error ignored;
    struct value value;
    if (*text == 'r' &&
        value_parse(TYPE_OF(WEIR_FLOAT), rest, &(struct text_style){.decimal_mark = '.'}, &value, &ignored))
        return (struct cell){.tag = TAG_REAL, .real = value.real};
    if (*text == 'b' && hex_parse(rest, text, &length, &ignored))
        return (struct cell){.tag = TAG_BLOB, .span = {text, length}};
    return (struct cell){.tag = TAG_TEXT, .span = rest};
}

/* The number with the fewest digits that is stored as this single: 0.1, and not 0.100000001. */
static double shortest_single(double real)
{
    char text[FORMAT_ROOM];
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (strtof(text, NULL) == (float)real)
            return strtod(text, NULL);
    }
    return real;
}

static struct cell restore_timestamp(struct cell cell, char *room)
{
    SQL_TIMESTAMP_STRUCT fields;
    memcpy(&fields, cell.span.bytes, sizeof fields);
    int64_t day = days_from_civil((struct civil_date){(unsigned)fields.year, fields.month, fields.day});
    int64_t seconds = (fields.hour * 60 + fields.minute) * 60 + fields.second;
    struct value value = {.integer = day * TICKS_PER_DAY + seconds * TICKS_PER_SECOND +
                                     fields.fraction / NANOSECONDS_PER_TICK};
    return cell_from_value(TYPE_OF(WEIR_TIMESTAMP), &value, room);
}

/* `room` has twice the bytes of the cell, and FORMAT_ROOM more. */
static struct cell restore_cell(const struct database_reader *reader, iconv_t converter, size_t index, struct cell cell,
                                char *room)
{
    enum { YEAR_DIGITS = 4 };
    const struct odbc_link *link = odbc_link_of(reader->database);
    const struct database_column *column = reader_cell_column(reader, index);
    if (cell.tag == TAG_REAL && column->single_precision)
        cell.real = shortest_single(cell.real);
    if (cell.tag == TAG_BLOB && column->type.kind == WEIR_TIMESTAMP)
        return restore_timestamp(cell, room);
    if (cell.tag != TAG_TEXT)
        return cell;
    char *text = room + YEAR_DIGITS;
    cell.span = odbc_text_to_utf8(converter, text, link->text_type, cell.span);
    if (odbc_product(reader->database)->tags_values && cell.span.length)
        return restore_tagged(text, cell.span.length);
    if (column->type.kind == WEIR_BOOL && cell.span.length == 1 && (unsigned char)*text <= 1) /* MySQL's BIT(1) */
        return (struct cell){.tag = TAG_INTEGER, .integer = *text};
    const char *dash =
        type_def_of(column->type)->has_day ? memchr(text, '-', MIN(cell.span.length, YEAR_DIGITS)) : NULL;
    if (dash && dash > text) { /* FreeTDS writes an early year without its zeros */
        size_t zeros = YEAR_DIGITS - (size_t)(dash - text);
        cell.span = (struct span){memset(text - zeros, '0', zeros), cell.span.length + zeros};
    }
    return cell;
}

static bool unpack_row(const struct database_reader *reader, iconv_t converter, const char *at, char *room,
                       struct database_chunk *cells)
{
    size_t start = cells->size;
    if (!chunk_begin_row(cells, reader->op->buffers))
        return false;
    at += ROW_HEADER;
    for (size_t i = 0; i < reader->cell_count; i++)
        if (!chunk_add_cell(cells, reader->op->buffers, restore_cell(reader, converter, i, cell_read(&at), room)))
            return false;
    chunk_end_row(cells, start);
    return true;
}

bool odbc_unpack(const struct database_reader *reader, struct database_chunk *chunk)
{
    struct database_chunk cells = {0}, room = {0};
    const char *at = chunk->bytes;
    iconv_t converter = wide_open(false);
    bool done = converter && chunk_reserve(&cells, reader->op->buffers, chunk->size);
    for (uint32_t row = 0; done && row < chunk->rows; row++, at += row_size(at))
        done = chunk_reserve(&room, reader->op->buffers, 2 * (size_t)row_size(at) + FORMAT_ROOM) &&
               unpack_row(reader, converter, at, room.bytes, &cells);
    if (converter)
        iconv_close(converter);
    database_chunk_free(&room);
    database_chunk_free(chunk);
    *chunk = cells;
    return done;
}
