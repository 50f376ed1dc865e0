/* Handing values to the driver, in forms that it cannot misread. */
#include "base/characters.h"
#include "data/sql_text/sql_tokens.h"
#include "data/values/calendar.h"
#include "data/values/parse.h"
#include "io/db/odbc/odbc.h"
#include "io/db/sqlite/markers.h"

enum { MAX_SHORT_UNITS = 4000 /* SQL Server's longest nvarchar(n) */, NANOSECONDS_PER_TICK = 100 };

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

/* A cell of a date or timestamp. */
static int64_t ticks_of(struct cell cell)
{
    struct value value = {0};
    struct weir_error ignored;
    value_parse(TYPE_OF(WEIR_TIMESTAMP), cell.span, &(struct text_style){0}, &value, &ignored);
    return (int64_t)value.integer;
}

bool is_early_date(struct cell cell)
{
    return strncmp(cell.span.bytes, "1753", strlen("1753")) < 0;
}

static SQL_TIMESTAMP_STRUCT timestamp_of(struct cell cell)
{
    int64_t ticks = ticks_of(cell), day = day_of_timestamp(ticks), time = ticks - day * TICKS_PER_DAY;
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

/* Drivers take an early year in text for an abbreviation, so a date goes as its fields. PostgreSQL's leaves text to
 * the server. SQL Server gets text that it reads itself, if the date is early, since FreeTDS miscounts those days, or
 * is for a datetime, which does not equal the datetime2 that the fields become. */
static void describe_datetime(struct parameter_form *form, enum product product, const struct database_column *column,
                              const struct cell *cells, size_t count)
{
    bool are_datetimes = column->native == NATIVE_OLD_DATETIME, has_early = false;
    for (size_t i = 0; product == PRODUCT_SQL_SERVER && i < count; i++) {
        has_early |= cells[i].tag != TAG_NULL && is_early_date(cells[i]);
        are_datetimes = are_datetimes && (cells[i].tag == TAG_NULL || old_datetime_holds(ticks_of(cells[i])));
    }
    form->is_in_utc = column->native == NATIVE_ZONED && product == PRODUCT_POSTGRES;
    form->has_t = are_datetimes || has_early;
    if (form->is_in_utc || form->has_t)
        return;
    bool is_date = column->type.kind == WEIR_DATE;
    form->sql_type = is_date ? SQL_TYPE_DATE : SQL_TYPE_TIMESTAMP;
    form->size = strlen(is_date ? "2026-01-31" : "2026-01-31 08:00:00.1234567");
    form->digits = is_date ? 0 : 7;
    if (product != PRODUCT_POSTGRES) {
        form->c_type = is_date ? SQL_C_TYPE_DATE : SQL_C_TYPE_TIMESTAMP;
        form->width = is_date ? sizeof(SQL_DATE_STRUCT) : sizeof(SQL_TIMESTAMP_STRUCT);
    }
}

static bool are_ascii(const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cells[i].tag == TAG_TEXT &&
            character_count(cells[i].span.bytes, cells[i].span.length) != cells[i].span.length)
            return false;
    return true;
}

static void describe_text(struct parameter_form *form, enum product product, const struct database_column *column,
                          const struct cell *cells, size_t count)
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
    } else if (product != PRODUCT_SQLITE && (column->type.kind == WEIR_DATE || column->type.kind == WEIR_TIMESTAMP)) {
        describe_datetime(form, product, column, cells, count);
    }
}

static struct parameter_form choose_form(enum product product, const struct database_column *column,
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
static size_t write_value(const struct parameter_form *form, struct cell cell, void *value)
{
    if (form->c_type == SQL_C_WCHAR) {
        SQLWCHAR *wide = value;
        size_t units = wide_from_utf8(wide, cell.span), date_units = strlen("2026-01-31");
        if (form->is_in_utc)
            units += wide_from_utf8(wide + units, text_cell(utc).span);
        if (form->has_t && units > date_units)
            wide[date_units] = 'T';
        return units * sizeof *wide;
    }
    if (cell.tag == TAG_TEXT) {
        SQL_TIMESTAMP_STRUCT fields = timestamp_of(cell); /* a date's are the first of them */
        memcpy(value, &fields, form->width);
        return form->width;
    }
    size_t length = cell.tag == TAG_BLOB ? cell.span.length : form->width;
    memcpy(value, cell.tag == TAG_BLOB ? (const void *)cell.span.bytes : &cell.integer, length);
    return length;
}

bool statement_bind(struct odbc_statement *statement, const struct database_column *column, const struct cell *cells,
                    size_t count, struct weir_error *error)
{
    struct parameter_form form = choose_form(odbc_product(statement->database), column, cells, count);
    char *values = weir_arena_alloc(&statement->arena, count, form.width);
    SQLLEN *lengths = WEIR_ARENA_NEW(&statement->arena, SQLLEN, count);
    if (!values || !lengths)
        return false;
    for (size_t i = 0; i < count; i++)
        lengths[i] =
            cells[i].tag == TAG_NULL ? SQL_NULL_DATA : (SQLLEN)write_value(&form, cells[i], values + i * form.width);
    SQLRETURN status =
        statement->api->SQLBindParameter(statement->handle, ++statement->bound, SQL_PARAM_INPUT, form.c_type,
                                         form.sql_type, form.size, form.digits, values, (SQLLEN)form.width, lengths);
    return statement_check(statement, status, error);
}

bool odbc_ask_about_column(struct database *database, const char *fact, const char *name, const char *sql,
                           struct weir_arena *arena, struct database_answer *answer, struct weir_error *error)
{
    struct weir_text words = {.memory = arena->memory};
    struct scanner scanner = {database->driver->syntax, sql, sql};
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        const char *word = sql_token_name(arena, token);
        words.failed |= !word;
        weir_text_format(&words, "/%s/", word ? word : "");
    }
    const char *literal = odbc_literal(database, arena, name);
    const char *text = odbc_literal(database, arena, weir_text_finish(&words, arena));
    return literal && text &&
           odbc_ask(database,
                    weir_arena_format(arena,
                                      "SELECT DISTINCT %s FROM sys.columns WHERE lower(name) = lower(%s) AND "
                                      "charindex('/' + lower(object_name(object_id)) + '/', lower(%s)) > 0",
                                      fact, literal, text),
                    arena, answer, error);
}

bool odbc_match_datetime(struct database *database, const char *sql, const struct sql_marker *marker,
                         struct weir_arena *arena, struct database_column *column, struct weir_error *error)
{
    if (odbc_product(database) != PRODUCT_SQL_SERVER || column->type.kind != WEIR_TIMESTAMP || !marker->columns[0])
        return true;
    struct database_answer types = {0};
    if (!odbc_ask_about_column(database, "type_name(system_type_id)", marker->columns[0], sql, arena, &types, error))
        return false;
    if (types.count == 1 && strcmp(types.cells[0], "datetime") == 0)
        column->native = NATIVE_OLD_DATETIME;
    return true;
}

bool statement_bind_parameters(struct odbc_statement *statement, const struct sql_statement *sql,
                               struct weir_error *error)
{
    struct database *database = statement->database;
    bool is_sqlite = odbc_product(database) == PRODUCT_SQLITE;
    WEIR_EACH (marker, sql->markers, sql->marker_count) {
        struct weir_type type = marker->parameter->type;
        struct cell value = parameter_cell(marker->parameter);
        struct database_column column = {0};
        bool fits = is_sqlite
                        ? sqlite_parameter_cell(marker, &value, error) &&
                              odbc_fit_sqlite_marker(database, sql->text, marker, &value, &statement->arena, error)
                        : type.kind == WEIR_TEXT ||
                              (odbc_column_for(database, type, false, &statement->arena, &column) &&
                               odbc_match_datetime(database, sql->text, marker, &statement->arena, &column, error));
        if (!fits || !statement_bind(statement, &column, &value, 1, error))
            return false;
    }
    return true;
}
