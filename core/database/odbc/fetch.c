/* Rows come in arrays, and a value too long for its slot is asked for again by itself. A driver that cannot do that
 * gives one row at a time instead, if any column may be long. Every value comes as text or bytes, so that no driver
 * rounds or guesses, and text stays UTF-16 until unpack. */
#include "database/odbc/odbc.h"

enum { MOST_ARRAY_ROWS = 1024, PLAIN_UNITS = 64, USUAL_UNITS = 255, MOST_SLOT_UNITS = 8000, PIECE_BYTES = 8192 };

struct odbc_binding {
    SQLSMALLINT c_type;
    size_t width;
    char *values;
    SQLLEN *lengths;
};

static size_t terminator_size(const struct odbc_binding *binding)
{
    return binding->c_type == SQL_C_WCHAR ? sizeof(SQLWCHAR) : 0;
}

/* Sets the type and width, or a width of 0 if the column may be longer than any slot. */
static bool size_binding(struct database_reader *reader, size_t cell, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    struct odbc_binding *binding = &cursor->bindings[cell];
    size_t field = reader->fields[cell];
    const struct database_column *column =
        field == SIZE_MAX ? &reader->shape.columns[cell] : reader_column(reader, field);
    SQLLEN size = 0;
    SQLRETURN status = cursor->select.api->SQLColAttributeW(cursor->select.handle, (SQLUSMALLINT)(cell + 1),
                                                            SQL_DESC_DISPLAY_SIZE, NULL, 0, NULL, &size);
    bool is_long = size <= 0 || size > MOST_SLOT_UNITS || column->native == SQL_LONGVARCHAR ||
                   column->native == SQL_WLONGVARCHAR || column->native == SQL_LONGVARBINARY;
    size_t units = MAX((size_t)size, PLAIN_UNITS);
    if (odbc_link_of(reader->database)->rereads_in_blocks)
        units = MIN(units, USUAL_UNITS);
    else if (is_long)
        units = 0;
    binding->c_type = column->type.kind == WEIR_BYTES ? SQL_C_BINARY : SQL_C_WCHAR;
    binding->width = units ? 2 * (units + 1) * sizeof(SQLWCHAR) : 0; /* a character may take two units */
    return statement_check(&cursor->select, status, error);
}

static bool bind_arrays(struct database_reader *reader, size_t rows, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    const struct odbc_statement *select = &cursor->select;
    const struct odbc_library *api = select->api;
    for (size_t i = 0; i < reader->cell_count; i++) {
        struct odbc_binding *binding = &cursor->bindings[i];
        binding->values = weir_arena_alloc(&reader->arena, rows, binding->width);
        binding->lengths = WEIR_ARENA_NEW(&reader->arena, SQLLEN, rows);
        if (!binding->values || !binding->lengths ||
            !statement_check(select,
                             api->SQLBindCol(select->handle, (SQLUSMALLINT)(i + 1), binding->c_type, binding->values,
                                             (SQLLEN)binding->width, binding->lengths),
                             error))
            return false;
    }
    cursor->statuses = WEIR_ARENA_NEW(&reader->arena, SQLUSMALLINT, rows);
    return cursor->statuses &&
           statement_check(select, api->SQLSetStmtAttrW(select->handle, SQL_ATTR_ROW_ARRAY_SIZE, odbc_number(rows), 0),
                           error) &&
           statement_check(select, api->SQLSetStmtAttrW(select->handle, SQL_ATTR_ROW_STATUS_PTR, cursor->statuses, 0),
                           error) &&
           statement_check(select, api->SQLSetStmtAttrW(select->handle, SQL_ATTR_ROWS_FETCHED_PTR, &cursor->fetched, 0),
                           error);
}

bool odbc_bind_results(struct database_reader *reader, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    SQLSMALLINT count = 0;
    cursor->select.api->SQLNumResultCols(cursor->select.handle, &count);
    if ((size_t)count != reader->cell_count)
        return fail_columns_changed(error);
    cursor->bindings = WEIR_ARENA_NEW(&reader->arena, struct odbc_binding, reader->cell_count);
    size_t row_width = 1;
    cursor->is_bound = true;
    for (size_t i = 0; i < reader->cell_count; i++) {
        if (!cursor->bindings || !size_binding(reader, i, error))
            return false;
        row_width += cursor->bindings[i].width;
        cursor->is_bound &= cursor->bindings[i].width != 0;
    }
    return !cursor->is_bound || bind_arrays(reader, MIN(MEGABYTE / row_width + 1, MOST_ARRAY_ROWS), error);
}

static struct cell cell_of(const struct odbc_binding *binding, const char *bytes, SQLLEN length)
{
    enum cell_tag tag = length == SQL_NULL_DATA ? TAG_NULL : binding->c_type == SQL_C_WCHAR ? TAG_TEXT : TAG_BLOB;
    return (struct cell){.tag = tag, .span = {bytes, (size_t)length}};
}

static bool copy_in_pieces(struct database_reader *reader, size_t cell, struct database_chunk *chunk,
                           struct weir_error *error)
{
    const struct odbc_cursor *cursor = reader->cursor;
    const struct odbc_statement *select = &cursor->select;
    const struct odbc_binding *binding = &cursor->bindings[cell];
    struct weir_text whole = {.memory = reader->step->buffers};
    SQLWCHAR piece[PIECE_BYTES / sizeof(SQLWCHAR)];
    const SQLLEN room = (SQLLEN)(sizeof piece - terminator_size(binding));
    SQLLEN length;
    bool done;
    do {
        length = 0;
        SQLRETURN status = select->api->SQLGetData(select->handle, (SQLUSMALLINT)(cell + 1), binding->c_type, piece,
                                                   sizeof piece, &length);
        done = statement_check(select, status, error);
        if (done && length != SQL_NULL_DATA)
            weir_text_append(&whole, (const char *)piece, (size_t)(length == SQL_NO_TOTAL ? room : MIN(length, room)));
    } while (done && !whole.failed && (length == SQL_NO_TOTAL || length > room));
    done = done && !whole.failed &&
           chunk_add_cell(chunk, whole.memory,
                          cell_of(binding, whole.bytes, length == SQL_NULL_DATA ? length : (SQLLEN)whole.length));
    weir_text_free(&whole);
    return done;
}

static bool copy_cell(struct database_reader *reader, size_t cell, struct database_chunk *chunk,
                      struct weir_error *error)
{
    const struct odbc_cursor *cursor = reader->cursor;
    const struct odbc_statement *select = &cursor->select;
    const struct odbc_binding *binding = &cursor->bindings[cell];
    if (!cursor->is_bound)
        return copy_in_pieces(reader, cell, chunk, error);
    SQLLEN length = binding->lengths[cursor->next];
    if (length != SQL_NO_TOTAL && length <= (SQLLEN)(binding->width - terminator_size(binding)))
        return chunk_add_cell(chunk, reader->step->buffers,
                              cell_of(binding, binding->values + cursor->next * binding->width, length));
    if (!odbc_link_of(reader->database)->rereads_in_blocks)
        return weir_fail(
            error,
            "a value in column %zu is longer than the driver said it could be; cast it to a longer type in a query",
            cell + 1);
    return statement_check(select,
                           select->api->SQLSetPos(select->handle, cursor->next + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE),
                           error) &&
           copy_in_pieces(reader, cell, chunk, error);
}

static bool fetch_array(struct database_reader *reader, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    struct odbc_statement *select = &cursor->select;
    cursor->next = 0;
    cursor->fetched = 1;
    odbc_watch(reader->database, select->handle);
    SQLRETURN status = select->api->SQLFetch(select->handle);
    odbc_watch(reader->database, NULL);
    for (size_t i = 0; status == SQL_SUCCESS_WITH_INFO && cursor->is_bound && i < cursor->fetched; i++)
        if (cursor->statuses[i] == SQL_ROW_ERROR)
            status = SQL_ERROR;
    reader->ended = status == SQL_NO_DATA;
    if (!reader->ended)
        return statement_check(select, status, error);
    statement_unbind(select);
    return odbc_forbid_writes(reader, false, error);
}

bool odbc_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    for (; !reader_chunk_is_full(reader, chunk); cursor->next++) {
        if (cursor->next == cursor->fetched && !fetch_array(reader, error))
            return false;
        if (reader->ended)
            break;
        size_t start = chunk->size;
        if (!chunk_begin_row(chunk, reader->step->buffers))
            return false;
        for (size_t cell = 0; cell < reader->cell_count; cell++)
            if (!copy_cell(reader, cell, chunk, error))
                return false;
        chunk_end_row(chunk, start);
    }
    return true;
}

static bool unpack_row(const struct database_reader *reader, const char *at, char *room, struct database_chunk *cells)
{
    size_t start = cells->size;
    if (!chunk_begin_row(cells, reader->step->buffers))
        return false;
    at += ROW_HEADER;
    for (size_t i = 0; i < reader->cell_count; i++) {
        struct cell cell = cell_read(&at);
        if (cell.tag == TAG_TEXT)
            cell.span = (struct span){room, wide_to_utf8(room, cell.span.bytes, cell.span.length / sizeof(SQLWCHAR))};
        if (!chunk_add_cell(cells, reader->step->buffers, cell))
            return false;
    }
    chunk_end_row(cells, start);
    return true;
}

bool odbc_unpack(const struct database_reader *reader, struct database_chunk *chunk)
{
    struct database_chunk cells = {0}, room = {0};
    const char *at = chunk->bytes;
    bool done = chunk_reserve(&cells, reader->step->buffers, chunk->size);
    for (uint32_t row = 0; done && row < chunk->rows; row++, at += row_size(at))
        done = chunk_reserve(&room, reader->step->buffers, 2 * (size_t)row_size(at)) &&
               unpack_row(reader, at, room.bytes, &cells);
    database_chunk_free(&room);
    database_chunk_free(chunk);
    *chunk = cells;
    return done;
}
