/* Handing values to the driver, in forms that it cannot misread. */
#include "base/characters.h"
#include "data/values/calendar.h"
#include "data/values/parse.h"
#include "io/db/odbc/odbc.h"

enum { MAX_SHORT_UNITS = 4000 /* SQL Server's longest nvarchar(n) */ };

static const char utc[] = "+00";

/* How an array of cells is handed to the driver. */
struct parameter_form {
    enum cell_tag tag;
    SQLSMALLINT c_type, sql_type, digits;
    SQLULEN size;
    size_t width;
    bool is_in_utc; /* its text ends in that offset */
    bool has_t;     /* between its date and time, which makes SQL Server read it in any language */
};

int64_t cell_ticks(struct cell cell)
{
    struct value value = {0};
    struct weir_error ignored;
    value_parse(TYPE_OF(WEIR_TIMESTAMP), cell.span, &(struct text_style){0}, &value, &ignored);
    return (int64_t)value.integer;
}

static SQL_TIMESTAMP_STRUCT timestamp_of(struct cell cell)
{
    int64_t ticks = cell_ticks(cell), day = day_of_timestamp(ticks), time = ticks - day * TICKS_PER_DAY;
    struct civil_date date = civil_from_days(day);
    unsigned seconds = (unsigned)(time / TICKS_PER_SECOND);
    return (SQL_TIMESTAMP_STRUCT){(SQLSMALLINT)date.year,
                                  (SQLUSMALLINT)date.month,
                                  (SQLUSMALLINT)date.day,
                                  (SQLUSMALLINT)(seconds / 3600),
                                  (SQLUSMALLINT)(seconds / 60 % 60),
                                  (SQLUSMALLINT)(seconds % 60),
                                  (SQLUINTEGER)(time % TICKS_PER_SECOND * NANOSECONDS_PER_TICK)};
}

/* Drivers take an early year in text for an abbreviation, so a date goes as its fields, unless the server reads it. */
static void describe_datetime(struct parameter_form *form, const struct odbc_product *product,
                              const struct database_column *column, const struct cell *cells, size_t count)
{
    form->is_in_utc = column->native == NATIVE_ZONED && product->datetime_binding == BIND_AS_TYPED_TEXT;
    form->has_t = product->needs_iso_text && product->needs_iso_text(column, cells, count);
    if (form->is_in_utc || form->has_t)
        return;
    bool is_date = column->type.kind == WEIR_DATE;
    form->sql_type = is_date ? SQL_TYPE_DATE : SQL_TYPE_TIMESTAMP;
    form->size = strlen(is_date ? "2026-01-31" : "2026-01-31 08:00:00.1234567");
    form->digits = is_date ? 0 : 7;
    if (product->datetime_binding == BIND_AS_FIELDS) {
        form->c_type = is_date ? SQL_C_TYPE_DATE : SQL_C_TYPE_TIMESTAMP;
        form->width = is_date ? sizeof(SQL_DATE_STRUCT) : sizeof(SQL_TIMESTAMP_STRUCT);
    }
}

static bool are_ascii(const struct cell *cells, size_t count)
{
    WEIR_EACH (cell, cells, count)
        if (cell->tag == TAG_TEXT && character_count(cell->span.bytes, cell->span.length) != cell->span.length)
            return false;
    return true;
}

static void describe_text(struct parameter_form *form, const struct odbc_product *product,
                          const struct database_column *column, const struct cell *cells, size_t count)
{
    bool is_long = form->size > MAX_SHORT_UNITS;
    form->c_type = SQL_C_WCHAR;
    form->sql_type = is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
    form->width = (form->size + sizeof utc) * sizeof(SQLWCHAR);
    form->size = MAX(form->size, MAX_SHORT_UNITS);
    /* An nvarchar would keep a varchar's index from being used, but a varchar has only the database's code page. */
    if ((column->native == SQL_VARCHAR || column->native == SQL_CHAR) && are_ascii(cells, count)) {
        form->sql_type = is_long ? SQL_LONGVARCHAR : SQL_VARCHAR;
    } else if (column->native == SQL_DECIMAL && column->type.kind == WEIR_DECIMAL) {
        form->sql_type = SQL_DECIMAL;
        form->size = column->type.precision;
        form->digits = column->type.scale;
    } else if (product->datetime_binding != BIND_AS_TEXT && type_def_of(type_travelling(column->type))->has_day) {
        describe_datetime(form, product, column, cells, count);
    }
}

static struct parameter_form choose_form(const struct odbc_product *product, const struct database_column *column,
                                         const struct cell *cells, size_t count)
{
    enum weir_kind kind = column->type.kind;
    struct parameter_form form = {.tag = kind == WEIR_BYTES ? TAG_BLOB : TAG_TEXT, .width = sizeof(int64_t)};
    size_t longest = 1;
    for (size_t i = 0; i < count; i++) {
        form.tag = cells[i].tag == TAG_NULL ? form.tag : cells[i].tag;
        longest = cells[i].tag >= TAG_TEXT ? MAX(longest, cells[i].span.length) : longest;
    }
    if (form.tag == TAG_INTEGER) {
        form.c_type = kind == WEIR_BOOL ? SQL_C_BIT : SQL_C_SBIGINT;
        form.sql_type = kind == WEIR_BOOL ? SQL_BIT : SQL_BIGINT;
        form.width = kind == WEIR_BOOL ? 1 : sizeof(int64_t);
    } else if (form.tag == TAG_REAL) {
        form.c_type = SQL_C_DOUBLE;
        form.sql_type = SQL_DOUBLE;
    } else if (form.tag == TAG_BLOB) {
        form.c_type = SQL_C_BINARY;
        form.sql_type = longest > MAX_SHORT_UNITS ? SQL_LONGVARBINARY : SQL_VARBINARY;
        form.size = form.width = longest;
    } else {
        form.size = longest;
        describe_text(&form, product, column, cells, count);
    }
    return form;
}

/* Returns its length. */
static size_t write_value(iconv_t converter, const struct parameter_form *form, struct cell cell, void *value)
{
    if (form->c_type == SQL_C_WCHAR) {
        SQLWCHAR *wide = value;
        size_t units = wide_from_utf8(converter, wide, cell.span), date_units = strlen("2026-01-31");
        if (form->is_in_utc)
            units += wide_from_utf8(converter, wide + units, text_cell(utc).span);
        if (form->has_t && units > date_units)
            wide[date_units] = 'T';
        return units * sizeof *wide;
    }
    if (cell.tag == TAG_TEXT && form->c_type != SQL_C_CHAR) {
        SQL_TIMESTAMP_STRUCT fields = timestamp_of(cell); /* a date's are the first of them */
        memcpy(value, &fields, form->width);
        return form->width;
    }
    size_t length = cell.tag >= TAG_TEXT ? cell.span.length : form->width;
    memcpy(value, cell.tag >= TAG_TEXT ? (const void *)cell.span.bytes : &cell.integer, length);
    return length;
}

bool statement_bind(struct odbc_statement *statement, const struct database_column *column, const struct cell *cells,
                    size_t count, struct weir_error *error)
{
    /* MariaDB's driver takes UTF-8, and loses memory on each timestamp of an array that goes as its fields. */
    static const struct odbc_product all_as_text = {.datetime_binding = BIND_AS_TEXT};
    bool takes_utf8 = odbc_link_of(statement->database)->text_type == SQL_C_CHAR;
    struct parameter_form form =
        choose_form(takes_utf8 && count > 1 ? &all_as_text : odbc_product(statement->database), column, cells, count);
    iconv_t converter = odbc_link_of(statement->database)->to_wide;
    if (form.c_type == SQL_C_WCHAR && takes_utf8) {
        form.c_type = SQL_C_CHAR;
        form.width /= sizeof(SQLWCHAR);
    }
    char *values = weir_arena_alloc(&statement->arena, count, form.width);
    SQLLEN *lengths = WEIR_ARENA_NEW(&statement->arena, SQLLEN, count);
    if (!values || !lengths)
        return false;
    for (size_t i = 0; i < count; i++)
        lengths[i] = cells[i].tag == TAG_NULL
                         ? SQL_NULL_DATA
                         : (SQLLEN)write_value(converter, &form, cells[i], values + i * form.width);
    SQLRETURN status =
        statement->api->SQLBindParameter(statement->handle, ++statement->bound, SQL_PARAM_INPUT, form.c_type,
                                         form.sql_type, form.size, form.digits, values, (SQLLEN)form.width, lengths);
    return statement_check(statement, status, error);
}

bool statement_bind_parameters(struct odbc_statement *statement, const struct sql_statement *sql,
                               struct weir_error *error)
{
    struct database *database = statement->database;
    const struct odbc_product *product = odbc_product(database);
    struct weir_arena *arena = &statement->arena;
    WEIR_EACH (marker, sql->markers, sql->marker_count) {
        struct weir_type type = type_travelling(marker->parameter->type);
        struct cell value = parameter_cell(marker->parameter);
        struct database_column column = {0};
        if ((type.kind != WEIR_TEXT && !odbc_column_for(database, type, false, arena, &column)) ||
            (product->fit_parameter &&
             !product->fit_parameter(database, sql->text, marker, arena, &column, &value, error)) ||
            !statement_bind(statement, &column, &value, 1, error))
            return false;
    }
    return true;
}

const char *odbc_cast_markers(const struct database *database, const struct sql_statement *statement,
                              const struct database_writer *writer, struct weir_arena *arena)
{
    const struct odbc_product *product = odbc_product(database);
    if (!product->cast_for)
        return statement->text;
    struct weir_text sql = {.memory = arena->memory};
    for (size_t i = 0; i < statement->marker_count; i++) {
        const struct weir_parameter *parameter = statement->markers[i].parameter;
        struct weir_type type = writer ? writer->targets[i].column.type : parameter->type;
        struct weir_label cast = product->cast_for(statement->text, type, parameter);
        sql_add_text_before(&sql, statement, i);
        weir_text_add(&sql, *cast.text ? weir_label_format("CAST(? AS %s)", cast.text).text : "?");
    }
    sql_add_text_before(&sql, statement, statement->marker_count);
    return weir_text_finish(&sql, arena);
}

const char *odbc_users_statement(const struct database *database, const struct sql_statement *sql,
                                 const struct database_writer *writer, struct weir_arena *arena)
{
    const struct odbc_product *product = odbc_product(database);
    const char *text = odbc_cast_markers(database, sql, writer, arena);
    return text && product->wrap_statement ? product->wrap_statement(text, sql->marker_count > 0, arena) : text;
}
