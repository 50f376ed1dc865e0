/* Parameters, where the database would compare them wrongly and not fail. */
#include "io/db/sqlite/markers.h"

#include "data/sql_text/sql_tokens.h"
#include "data/values/format.h"
#include "io/db/exact.h"
#include "io/db/odbc/odbc.h"

#include <strings.h>

bool odbc_check_sqlite_spelling(struct database *database, const char *sql_name, const struct database_column *column,
                                struct weir_arena *arena, struct weir_error *error)
{
    enum weir_kind kind = column->type.kind;
    if (kind != WEIR_DATE && kind != WEIR_TIME && kind != WEIR_TIMESTAMP)
        return true;
    const char *pattern = kind == WEIR_DATE ? "____-__-__" : kind == WEIR_TIME ? "__:__:__" : "____-__-__ __:__:__";
    const char *name = database_quote(database, arena, column->name);
    struct database_answer odd = {0};
    return name &&
           odbc_ask(database,
                    weir_arena_format(arena,
                                      "SELECT c || '' FROM (SELECT %s AS c FROM %s) WHERE NOT (c LIKE '%s' OR "
                                      "c LIKE '%s._%%' AND c NOT GLOB '*.*[^0-9]*' AND c NOT LIKE '%%0') LIMIT 1",
                                      name, sql_name, pattern, pattern),
                    arena, &odd, error) &&
           (!odd.count ||
            weir_fail(error,
                      "column %s of %s has %s, a spelling that weir cannot compare by value through ODBC; give %s "
                      "type: sqlite",
                      column->name, sql_name, weir_excerpt(odd.cells[0], strlen(odd.cells[0])).text,
                      database->session->name));
}

static bool fit_datetime(struct database *database, const char *table, const struct database_column *declared,
                         const struct sql_marker *marker, struct cell *cell, struct weir_arena *arena,
                         struct weir_error *error)
{
    bool is_datetime = sqlite_marker_is_datetime(marker);
    bool has_time = marker->dated_column
                        ? marker->is_in_datetime
                        : is_datetime && cell->span.length > strlen("2026-01-31") && cell->span.bytes[4] == '-';
    struct database_column column = *declared;
    if (column.type.kind == WEIR_TEXT && has_time)
        column = sqlite_column_declared_as("TIMESTAMP");
    column.name = declared->name;
    enum weir_kind kind = column.type.kind;
    if (!(is_datetime || marker->dated_column) || (kind != WEIR_DATE && kind != WEIR_TIME && kind != WEIR_TIMESTAMP))
        return true;
    char *room = WEIR_ARENA_NEW(arena, char, FORMAT_ROOM);
    const char *sql_name = database_quote(database, arena, table);
    struct cell respelt;
    /* One that is no value of the column's type, such as noon of a date, is in its right place as it is. */
    if (room && is_datetime &&
        value_to_cell(TYPE_OF(WEIR_TEXT), &(struct value){.span = cell->span}, &column, room, &respelt,
                      &(struct weir_error){0}))
        *cell = respelt;
    return room && sql_name && odbc_check_sqlite_spelling(database, sql_name, &column, arena, error);
}

/* The name may stand for a column of any table or view that the SQL mentions, so all must suit. */
static bool suits_column(struct database *database, const char *sql, const struct sql_marker *marker, const char *name,
                         struct cell *cell, struct weir_arena *arena, struct weir_error *error)
{
    struct database_answer found = {0};
    bool needs_columns = sqlite_marker_needs_columns(marker) && !marker->dated_column;
    const char *column_name = odbc_literal(database, arena, name);
    if (!column_name || !odbc_ask(database,
                                  "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') UNION "
                                  "SELECT name FROM sqlite_temp_master WHERE type IN ('table', 'view')",
                                  arena, &found, error))
        return false;
    bool is_known = false;
    struct scanner scanner = {&sqlite_syntax, sql, sql};
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        const char *word = sql_token_name(arena, token), *table = NULL;
        for (size_t i = 0; word && i < found.count; i++)
            table = strcasecmp(found.cells[i], word) == 0 ? odbc_literal(database, arena, word) : table;
        struct database_answer types = {0};
        if (arena->exhausted ||
            (table && !odbc_ask(database,
                                weir_arena_format(
                                    arena, "SELECT type FROM pragma_table_xinfo(%s) WHERE name = %s COLLATE NOCASE",
                                    table, column_name),
                                arena, &types, error)))
            return false;
        if (!types.count)
            continue;
        struct database_column column = sqlite_column_declared_as(types.cells[0]);
        column.name = name;
        is_known = true;
        if ((needs_columns && !sqlite_marker_suits(marker, &column, error)) ||
            !fit_datetime(database, word, &column, marker, cell, arena, error))
            return false;
    }
    return is_known || !needs_columns || sqlite_marker_suits(marker, NULL, error);
}

bool odbc_fit_sqlite_marker(struct database *database, const char *sql, const struct sql_marker *marker,
                            struct cell *cell, struct weir_arena *arena, struct weir_error *error)
{
    if (marker->dated_column)
        return suits_column(database, sql, marker, marker->dated_column, cell, arena, error);
    if (!sqlite_marker_needs_columns(marker) && !sqlite_marker_is_datetime(marker))
        return true;
    WEIR_EACH (name, marker->columns, WEIR_COUNT(marker->columns))
        if (*name && !suits_column(database, sql, marker, *name, cell, arena, error))
            return false;
    return true;
}

/* SQLite's driver holds the whole result of a query that has markers, so their values are written out. */
static bool fill_in(struct database *database, struct sql_statement *query, struct weir_arena *arena,
                    struct weir_error *error)
{
    struct weir_text sql = {.memory = arena->memory};
    size_t copied = 0;
    for (size_t i = 0; !sql.failed && i < query->marker_count; i++) {
        const struct sql_marker *marker = &query->markers[i];
        struct cell cell = {0};
        sql.failed = !sqlite_parameter_cell(marker, &cell, error) ||
                     !odbc_fit_sqlite_marker(database, query->text, marker, &cell, arena, error);
        weir_text_format(&sql, "%.*s(", (int)(marker->offset - copied), query->text + copied);
        copied = marker->offset + 1;
        const char *text = cell.tag == TAG_TEXT ? weir_arena_copy(arena, cell.span.bytes, cell.span.length) : NULL;
        if (text)
            weir_text_add_quoted(&sql, text, '\'');
        else
            cell_append(&sql, cell);
        weir_text_add(&sql, text ? ")" : cell.tag == TAG_REAL ? " + 0.0)" : " + 0)");
        sql.failed |= arena->exhausted;
    }
    weir_text_add(&sql, query->text + copied);
    *query = (struct sql_statement){.text = weir_text_finish(&sql, arena)};
    return query->text != NULL;
}

/* For a value that reaches the server as text: MySQL would reckon with a decimal as a float, and SQL Server would make
 * an early date a datetime. The arguments of EXEC cannot be cast. */
static struct weir_label cast_for(enum product product, const char *sql, struct weir_type type,
                                  const struct weir_parameter *parameter)
{
    if (product == PRODUCT_MYSQL && type.kind == WEIR_DECIMAL)
        return weir_type_label(type);
    bool is_early = product == PRODUCT_SQL_SERVER && parameter &&
                    (type.kind == WEIR_DATE || type.kind == WEIR_TIMESTAMP) &&
                    is_early_date(parameter_cell(parameter)) && !strcasestr(sql, "EXEC") && !strchr(sql, '{');
    return weir_label_format("%s", !is_early ? "" : type.kind == WEIR_DATE ? "date" : "datetime2");
}

const char *odbc_cast_markers(const struct database *database, const struct sql_statement *statement,
                              const struct database_writer *writer, struct weir_arena *arena)
{
    struct weir_text sql = {.memory = arena->memory};
    size_t copied = 0;
    for (size_t i = 0; i < statement->marker_count; i++) {
        const struct sql_marker *marker = &statement->markers[i];
        struct weir_type type = writer ? writer->targets[i].column.type : marker->parameter->type;
        struct weir_label cast = cast_for(odbc_product(database), statement->text, type, marker->parameter);
        if (!*cast.text)
            continue;
        weir_text_format(&sql, "%.*sCAST(? AS %s)", (int)(marker->offset - copied), statement->text + copied,
                         cast.text);
        copied = marker->offset + 1;
    }
    weir_text_add(&sql, statement->text + copied);
    return weir_text_finish(&sql, arena);
}

bool odbc_fit_query(struct database *database, struct sql_statement *query, struct weir_arena *arena,
                    struct weir_error *error)
{
    if (odbc_product(database) == PRODUCT_SQLITE)
        return fill_in(database, query, arena, error);
    query->text = odbc_cast_markers(database, query, NULL, arena);
    return query->text != NULL;
}

const char *odbc_strict_statement(const struct database *database, const struct sql_statement *sql,
                                  const struct database_writer *writer, struct weir_arena *arena)
{
    struct scanner scanner = {database->driver->syntax, sql->text, sql->text};
    const char *text = odbc_cast_markers(database, sql, writer, arena);
    if (text && odbc_product(database) == PRODUCT_SQL_SERVER && strcasestr(text, "MERGE") && !strchr(text, '{'))
        return weir_arena_format(arena, "%s\n;", text); /* a MERGE must end with one */
    /* Strict mode does as much for INSERT and UPDATE. */
    if (!text || !odbc_link_of(database)->is_mariadb || !sql->marker_count ||
        !IS_WORD(sql_next_token(&scanner), "DELETE"))
        return text;
    return weir_arena_format(arena, "BEGIN NOT ATOMIC " MARIADB_STRICT_COMPARING "%s\n; END", text);
}
