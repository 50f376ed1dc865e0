/* Some drivers change values as they read them, or hold a whole result in memory. For those, weir puts SQL of its own
 * around the query. Where a row may be of any size, the server sends that size first, and not a row that is too big. */
#include "data/values/format.h"
#include "data/values/parse.h"
#include "io/db/odbc/odbc.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_SHORT_CHARACTERS = 255, BYTES_PER_FETCHED_ROW = 4096 };

static bool may_be_long(const struct database_column *column)
{
    return storage_of(column->type) == STORE_BYTES && !column->is_guid &&
           (!column->max_characters || column->max_characters > MAX_SHORT_CHARACTERS);
}

/* Its driver turns infinity, BC and the year 10000 into ordinary dates, and respells a uuid. It fetches a fixed number
 * of rows at a time, so a long row is followed by empty ones, which have no size and keep that number's worth small. */
static void add_for_postgres(struct weir_text *sql, const struct database_reader *reader, const char *select)
{
    const struct odbc_cursor *cursor = reader->cursor;
    size_t most = MIN(odbc_max_row_bytes(reader->database), (size_t)INT64_MAX);
    if (cursor->tells_sizes) {
        weir_text_add(sql, "SELECT CASE WHEN part = 0 THEN size END");
        for (size_t i = 0; i < reader->cell_count; i++)
            weir_text_format(sql, ", CASE WHEN part = 0 AND size <= %zu THEN c%zu END", most, i);
        weir_text_format(sql, " FROM (SELECT *, generate_series(0, least(size, %zu) / %d) part FROM (SELECT *, 0::int8",
                         most, BYTES_PER_FETCHED_ROW);
        for (size_t i = 0; i < reader->cell_count; i++) {
            const struct database_column *column = reader_cell_column(reader, i);
            if (may_be_long(column))
                weir_text_format(sql, " + coalesce(octet_length(c%zu%s), 0)", i,
                                 column->type.kind == WEIR_TEXT ? "::text" : "");
        }
        weir_text_add(sql, " size FROM (");
    }
    for (size_t i = 0; i < reader->cell_count; i++) {
        const struct database_column *column = reader_cell_column(reader, i);
        bool as_text = column->type.kind == WEIR_DATE || column->type.kind == WEIR_TIMESTAMP || column->is_guid;
        weir_text_format(sql, "%s(c%zu%s)%s c%zu", i ? ", " : "SELECT ", i,
                         column->native == NATIVE_ZONED ? " AT TIME ZONE 'UTC'" : "", as_text ? "::text" : "", i);
    }
    weir_text_format(sql, " FROM (%s\n) weir_rows(", select);
    sql_add_numbered(sql, "c", reader->cell_count);
    weir_text_add(sql, cursor->tells_sizes ? ") OFFSET 0) weir_rows) weir_rows) weir_rows" : ")");
}

static void add_field(struct weir_text *sql, const struct database_reader *reader, const char *before, size_t cell)
{
    weir_text_format(sql, "%sweir_row.", before);
    weir_text_add_quoted(sql, reader_cell_column(reader, cell)->name, '`');
}

/* Its driver holds each result whole, so each row is made a result of its own. It frees them only as it leaves one
 * that is unread, so such a result, of one column, comes now and then. */
static void add_for_mariadb(struct weir_text *sql, const struct database_reader *reader, const char *select)
{
    weir_text_format(sql,
                     "BEGIN NOT ATOMIC DECLARE weir_size, weir_held bigint DEFAULT 0; %s"
                     "weir_rows: FOR weir_row IN (%s\n) DO SET weir_size = %zu",
                     reader->query.marker_count ? MARIADB_STRICT_COMPARING : "", select,
                     (reader->cell_count + 1) * FORMAT_ROOM);
    for (size_t i = 0; i < reader->cell_count; i++) {
        if (may_be_long(reader_cell_column(reader, i))) {
            add_field(sql, reader, " + coalesce(length(", i);
            weir_text_add(sql, "), 0)");
        }
    }
    weir_text_format(sql,
                     ", weir_held = weir_held + weir_size; IF weir_held > %zu THEN "
                     "IF weir_size > %zu THEN SELECT weir_size, NULL; LEAVE weir_rows; END IF; "
                     "SELECT NULL; SET weir_held = weir_size; END IF; SELECT weir_size",
                     (size_t)MEGABYTE / 4, odbc_max_row_bytes(reader->database));
    for (size_t i = 0; i < reader->cell_count; i++)
        add_field(sql, reader, ", ", i);
    weir_text_add(sql, "; END FOR; END");
}

/* Its driver cuts a float to 15 digits and text at a NUL, and takes text like X'41' for bytes. So each value comes as
 * text, after a letter that says what it is. The OFFSET has each value worked out once. */
static void add_for_sqlite(struct weir_text *sql, const struct database_reader *reader, const char *select)
{
    weir_text_add(sql, "SELECT * FROM (WITH weir_cells(");
    sql_add_numbered(sql, "c", reader->cell_count);
    weir_text_format(sql, ") AS (SELECT * FROM (%s\n) LIMIT -1 OFFSET 0)", select);
    for (size_t i = 0; i < reader->cell_count; i++)
        weir_text_format(sql,
                         "%s CASE typeof(c%zu) WHEN 'real' THEN 'r' || quote(c%zu) WHEN 'blob' THEN 'b' || hex(c%zu) "
                         "ELSE CASE WHEN instr(c%zu, char(0)) THEN 'b' || hex(c%zu) ELSE 't' || c%zu END END",
                         i ? "," : " SELECT", i, i, i, i, i, i);
    weir_text_add(sql, " FROM weir_cells)");
}

void odbc_add_reading(struct weir_text *sql, struct database_reader *reader, const char *select)
{
    const struct odbc_link *link = odbc_link_of(reader->database);
    struct odbc_cursor *cursor = reader->cursor;
    cursor->tells_sizes = link->is_mariadb;
    for (size_t i = 0; link->product == PRODUCT_POSTGRES && i < reader->cell_count; i++)
        cursor->tells_sizes |= may_be_long(reader_cell_column(reader, i));
    if (link->product == PRODUCT_POSTGRES)
        add_for_postgres(sql, reader, select);
    else if (link->is_mariadb)
        add_for_mariadb(sql, reader, select);
    else if (link->product == PRODUCT_SQLITE)
        add_for_sqlite(sql, reader, select);
    else
        weir_text_add(sql, select);
}

static struct cell restore_from_sqlite(char *text, size_t length)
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

struct cell odbc_restore_cell(const struct database_reader *reader, size_t index, struct cell cell, char *room)
{
    enum { YEAR_DIGITS = 4 };
    const struct odbc_link *link = odbc_link_of(reader->database);
    const struct database_column *column = reader_cell_column(reader, index);
    if (cell.tag == TAG_REAL && column->single_precision)
        cell.real = shortest_single(cell.real);
    if (cell.tag != TAG_TEXT)
        return cell;
    char *text = room + YEAR_DIGITS;
    cell.span = odbc_text_to_utf8(text, link->text_type, cell.span);
    if (link->product == PRODUCT_SQLITE && cell.span.length)
        return restore_from_sqlite(text, cell.span.length);
    if (column->type.kind == WEIR_BOOL && cell.span.length == 1 && (unsigned char)*text <= 1) /* MySQL's BIT(1) */
        return (struct cell){.tag = TAG_INTEGER, .integer = *text};
    bool has_year = column->type.kind == WEIR_DATE || column->type.kind == WEIR_TIMESTAMP ||
                    column->native == NATIVE_DATETIMEOFFSET;
    const char *dash = has_year ? memchr(text, '-', MIN(cell.span.length, YEAR_DIGITS)) : NULL;
    if (dash && dash > text) { /* FreeTDS writes an early year without its zeros */
        size_t zeros = YEAR_DIGITS - (size_t)(dash - text);
        cell.span = (struct span){memset(text - zeros, '0', zeros), cell.span.length + zeros};
    }
    return cell;
}
