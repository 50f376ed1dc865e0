/* Rows come in arrays, or one at a time if any column may be long. Values come as text or bytes, so that no driver
 * rounds or guesses, but for floats, whose text some drivers cut. A client's own library is trusted with more. Text
 * stays as it came until unpack. */
#include "data/values/format.h"
#include "data/values/parse.h"
#include "io/db/odbc/odbc.h"

#include <stdlib.h>

enum { PLAIN_UNITS = 64, USUAL_UNITS = 255, MAX_SLOT_UNITS = 8000 };

/* One for each column of the result. */
struct odbc_binding {
    SQLSMALLINT c_type;
    size_t width;
    char *values;
    SQLLEN *lengths;
};

static size_t column_count(const struct database_reader *reader)
{
    const struct odbc_cursor *cursor = reader->cursor;
    return cursor->tells_sizes + reader->cell_count;
}

/* Sets the type and width, or a width of 0 if the column may be longer than any slot. */
static bool size_binding(struct database_reader *reader, size_t index, struct weir_error *error)
{
    static const struct database_column size_column = {.type.kind = WEIR_INT};
    const struct odbc_link *link = odbc_link_of(reader->database);
    struct odbc_cursor *cursor = reader->cursor;
    struct odbc_binding *binding = &cursor->bindings[index];
    const struct database_column *column =
        index < cursor->tells_sizes ? &size_column : reader_cell_column(reader, index - cursor->tells_sizes);
    const struct odbc_product *product = odbc_product(reader->database);
    binding->c_type = column->type.kind == WEIR_BYTES && !product->tags_values ? SQL_C_BINARY : link->text_type;
    if (column->type.kind == WEIR_FLOAT && !product->tags_values && !product->reads_floats_as_text)
        binding->c_type = SQL_C_DOUBLE;
    size_t field = reader->database->driver->odbc_client ? reader->fields[index] : SIZE_MAX;
    enum weir_kind kind = field == SIZE_MAX ? WEIR_TEXT : reader->read->schema.fields[field].type.kind;
    if (kind == column->type.kind && (kind == WEIR_INT || kind == WEIR_TIMESTAMP))
        binding->c_type = kind == WEIR_INT ? SQL_C_SBIGINT : SQL_C_TYPE_TIMESTAMP;
    if (product->fetching == FETCH_SINGLY)
        return true;
    SQLLEN size = 0;
    SQLRETURN status = link->api.SQLColAttributeW(cursor->select.handle, (SQLUSMALLINT)(index + 1),
                                                  SQL_DESC_DISPLAY_SIZE, NULL, 0, NULL, &size);
    bool is_long = size <= 0 || size > MAX_SLOT_UNITS || column->native == SQL_LONGVARCHAR ||
                   column->native == SQL_WLONGVARCHAR || column->native == SQL_LONGVARBINARY;
    size_t units = is_long ? 0 : MAX((size_t)size, PLAIN_UNITS);
    if (product->fetching == FETCH_LONG_AGAIN)
        units = storage_of(column->type) == STORE_BYTES ? USUAL_UNITS : PLAIN_UNITS / 2;
    binding->width = units ? 2 * (units + 1) * sizeof(SQLWCHAR) : 0; /* a character may take two units */
    if (odbc_fixed_size(binding->c_type))
        binding->width = odbc_fixed_size(binding->c_type);
    return statement_check(&cursor->select, status, error);
}

static bool bind_arrays(struct database_reader *reader, size_t rows, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    const struct odbc_statement *select = &cursor->select;
    const struct odbc_library *api = select->api;
    for (size_t i = 0; i < column_count(reader); i++) {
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
    if ((size_t)count != column_count(reader) && !cursor->has_result_per_row)
        return fail_columns_changed(error);
    cursor->bindings = WEIR_ARENA_NEW(&reader->arena, struct odbc_binding, column_count(reader));
    size_t row_width = 1;
    cursor->is_bound = true;
    for (size_t i = 0; i < column_count(reader); i++) {
        if (!cursor->bindings || !size_binding(reader, i, error))
            return false;
        row_width += cursor->bindings[i].width;
        cursor->is_bound &= cursor->bindings[i].width != 0;
    }
    return !cursor->is_bound || bind_arrays(reader, MIN(MEGABYTE / row_width + 1, MAX_ARRAY_ROWS), error);
}

static bool copy_cell(struct database_reader *reader, size_t index, struct database_chunk *chunk,
                      struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    struct odbc_statement *select = &cursor->select;
    const struct odbc_binding *binding = &cursor->bindings[index];
    if (cursor->is_bound) {
        size_t terminator = binding->c_type == SQL_C_BINARY ? 0 : sizeof(SQLWCHAR);
        SQLLEN length = binding->lengths[cursor->next];
        if (odbc_fixed_size(binding->c_type) ||
            (length != SQL_NO_TOTAL && length <= (SQLLEN)(binding->width - terminator)))
            return chunk_add_cell(chunk, reader->op->buffers,
                                  odbc_cell(binding->c_type, binding->values + cursor->next * binding->width, length));
        if (odbc_product(reader->database)->fetching != FETCH_LONG_AGAIN)
            return weir_fail(
                error,
                "a value in column %zu is longer than the driver said it could be; cast it to a longer type in a query",
                index + 1);
        SQLRETURN status = select->api->SQLSetPos(select->handle, cursor->next + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE);
        if (!statement_check(select, status, error))
            return false;
    }
    return statement_get(select, index + 1, binding->c_type, reader->op->buffers, chunk, error);
}

static bool take_pack(struct database_reader *reader, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    cursor->pack.size = 0;
    if (!statement_get(&cursor->select, 2, SQL_C_BINARY, reader->op->memory, &cursor->pack, error))
        return false;
    struct cell pack = cell_read(&(const char *){cursor->pack.bytes});
    cursor->packed = pack.span;
    return pack.tag != TAG_NULL || weir_fail(error, "the server's max_allowed_packet is too small");
}

static bool copy_packed_row(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    size_t start = chunk->size;
    if (!chunk_begin_row(chunk, reader->op->buffers))
        return false;
    for (size_t index = 1; index < column_count(reader); index++) {
        char *text = (char *)cursor->packed.bytes, *end = memchr(text, PACKED_END, cursor->packed.length);
        if (!end)
            return weir_fail(error, "the server sent text that is not UTF-8");
        struct cell cell = {.tag = TAG_TEXT, .span = {text, (size_t)(end - text)}};
        cursor->packed = (struct span){end + 1, cursor->packed.length - cell.span.length - 1};
        SQLSMALLINT c_type = cursor->bindings[index].c_type;
        struct value real;
        if ((uint8_t)*text == PACKED_NULL)
            cell.tag = TAG_NULL;
        else if (c_type == SQL_C_BINARY && hex_parse(cell.span, text, &cell.span.length, error))
            cell.tag = TAG_BLOB;
        else if (c_type == SQL_C_DOUBLE &&
                 value_parse(TYPE_OF(WEIR_FLOAT), cell.span, &(struct text_style){.decimal_mark = '.'}, &real, error))
            cell = (struct cell){.tag = TAG_REAL, .real = real.real};
        if (!chunk_add_cell(chunk, reader->op->buffers, cell))
            return false;
    }
    chunk_end_row(chunk, start);
    return true;
}

/* A row with no size is only there to keep a fetch small. */
static bool check_size(struct database_reader *reader, struct database_chunk *chunk, bool *is_row,
                       struct weir_error *error)
{
    size_t start = chunk->size;
    const struct odbc_link *link = odbc_link_of(reader->database);
    char digits[2 * FORMAT_ROOM + 1] = "";
    if (!copy_cell(reader, 0, chunk, error))
        return false;
    struct cell cell = cell_read(&(const char *){chunk->bytes + start});
    chunk->size = start;
    *is_row = cell.tag != TAG_NULL;
    if (*is_row)
        odbc_text_to_utf8(link->to_utf8, digits, link->text_type,
                          (struct span){cell.span.bytes, MIN(cell.span.length, FORMAT_ROOM)});
    size_t size = strtoull(digits, NULL, 10);
    if (*is_row && !size && ((const struct odbc_cursor *)reader->cursor)->has_result_per_row) {
        *is_row = false;
        return take_pack(reader, error);
    }
    return size <= odbc_max_row_bytes(reader->database) || odbc_fail_large_row(reader->database, size, error);
}

static bool copy_row(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    const struct odbc_cursor *cursor = reader->cursor;
    size_t start = chunk->size;
    bool is_row = true;
    if (cursor->tells_sizes && !check_size(reader, chunk, &is_row, error))
        return false;
    if (!is_row)
        return true;
    if (!chunk_begin_row(chunk, reader->op->buffers))
        return false;
    for (size_t index = cursor->tells_sizes; index < column_count(reader); index++)
        if (!copy_cell(reader, index, chunk, error))
            return false;
    chunk_end_row(chunk, start);
    return true;
}

/* A result with one column is no row. */
static bool fetch_from_results(struct odbc_cursor *cursor, bool *found, struct weir_error *error)
{
    struct odbc_statement *select = &cursor->select;
    SQLSMALLINT count = 0;
    if (!cursor->fetched)
        select->api->SQLNumResultCols(select->handle, &count);
    while (count <= 1) {
        odbc_watch(select->database, select->handle);
        SQLRETURN status = select->api->SQLMoreResults(select->handle);
        odbc_watch(select->database, NULL);
        *found = false;
        if (!SQL_SUCCEEDED(status))
            return statement_check(select, status, error);
        select->api->SQLNumResultCols(select->handle, &count);
    }
    cursor->fetched = 1;
    return statement_fetch(select, found, error) &&
           (*found || weir_fail(error, "the driver withholds rows; take FORWARDONLY out of the connection's options"));
}

static bool fetch_array(struct database_reader *reader, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    struct odbc_statement *select = &cursor->select;
    bool found;
    cursor->next = 0;
    if (!cursor->has_result_per_row)
        cursor->fetched = 1;
    if (cursor->has_result_per_row ? !fetch_from_results(cursor, &found, error)
                                   : !statement_fetch(select, &found, error))
        return false;
    if (!found) /* an error may yet follow the last row */
        return (cursor->has_result_per_row || statement_drain(select, error)) && odbc_end_rows(reader, error);
    for (size_t i = 0; cursor->is_bound && i < cursor->fetched; i++)
        if (cursor->statuses[i] == SQL_ROW_ERROR)
            return statement_check(select, SQL_ERROR, error);
    return true;
}

static bool fetch_rows(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    while (!reader_chunk_is_full(reader, chunk)) {
        if (cursor->packed.length) {
            if (!copy_packed_row(reader, chunk, error))
                return false;
            continue;
        }
        if (cursor->next == cursor->fetched && !fetch_array(reader, error))
            return false;
        if (reader->ended)
            break;
        if (!copy_row(reader, chunk, error))
            return false;
        cursor->next++;
    }
    return true;
}

bool odbc_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    odbc_begin_metering(reader);
    return odbc_end_metering(reader, fetch_rows(reader, chunk, error), error);
}
