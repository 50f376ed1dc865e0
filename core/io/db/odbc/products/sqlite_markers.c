/* Parameters that SQLite would compare wrongly, and not fail. */
#include "data/values/format.h"
#include "io/db/exact.h"
#include "io/db/odbc/products/products.h"
#include "io/db/sqlite/markers.h"

#include <strings.h>

bool odbc_check_sqlite_spelling(struct database *database, const char *sql_name, const struct database_column *column,
                                struct weir_arena *arena, struct weir_error *error)
{
    enum weir_kind kind = column->type.kind;
    if (!type_def_of(column->type)->is_datetime)
        return true;
    const char *pattern = kind == WEIR_DATE ? "____-__-__" : kind == WEIR_TIME ? "__:__:__" : "____-__-__ __:__:__";
    struct database_answer odd = {0};
    return database_query(database, arena, &odd, error,
                          "SELECT c || '' FROM (SELECT %s AS c FROM %s) WHERE NOT (c LIKE '%s' OR "
                          "c LIKE '%s._%%' AND c NOT GLOB '*.*[^0-9]*' AND c NOT LIKE '%%0') LIMIT 1",
                          database_quote(database, arena, column->name), sql_name, pattern, pattern) &&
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
    if (!(is_datetime || marker->dated_column) || !type_def_of(column.type)->is_datetime)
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
    if (!odbc_ask(database,
                  "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') UNION "
                  "SELECT name FROM sqlite_temp_master WHERE type IN ('table', 'view')",
                  arena, &found, error))
        return false;
    bool is_known = false;
    struct scanner scanner = {&sqlite_syntax, sql, sql};
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        const char *word = sql_token_name(arena, token), *table = NULL;
        for (size_t i = 0; word && i < found.count; i++)
            table = strcasecmp(found.cells[i], word) == 0 ? word : table;
        struct database_answer types = {0};
        if (arena->exhausted ||
            (table && !database_query(database, arena, &types, error,
                                      "SELECT type FROM pragma_table_xinfo(%s) WHERE name = %s COLLATE NOCASE",
                                      quote_string(arena, table), quote_string(arena, name))))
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

bool odbc_fill_in_sqlite_query(struct database *database, struct sql_statement *query, struct weir_arena *arena,
                               struct weir_error *error)
{
    struct weir_text sql = {.memory = arena->memory};
    for (size_t i = 0; !sql.failed && i < query->marker_count; i++) {
        const struct sql_marker *marker = &query->markers[i];
        struct cell cell = {0};
        sql.failed = !sqlite_parameter_cell(marker, &cell, error) ||
                     !odbc_fit_sqlite_marker(database, query->text, marker, &cell, arena, error);
        sql_add_text_before(&sql, query, i);
        weir_text_add(&sql, "(");
        const char *text = cell.tag == TAG_TEXT ? weir_arena_copy(arena, cell.span.bytes, cell.span.length) : NULL;
        if (text)
            weir_text_add_quoted(&sql, text, '\'');
        else
            cell_append(&sql, cell);
        weir_text_add(&sql, text ? ")" : cell.tag == TAG_REAL ? " + 0.0)" : " + 0)");
        sql.failed |= arena->exhausted;
    }
    sql_add_text_before(&sql, query, query->marker_count);
    *query = (struct sql_statement){.text = weir_text_finish(&sql, arena)};
    return query->text != NULL;
}
