#include "io/db/tsql/tsql.h"

/* In a literal, a backslash and a line end stand for nothing, so it is cut between them. */
void tsql_add_literal(struct weir_text *sql, const char *text)
{
    weir_text_add(sql, strchr(text, '\\') ? "CAST(N'' AS nvarchar(max)) + N'" : "N'");
    for (; *text; text++) {
        weir_text_append(sql, text, 1);
        weir_text_add(sql, *text == '\'' ? "'" : *text == '\\' && (text[1] == '\n' || text[1] == '\r') ? "' + N'" : "");
    }
    weir_text_add(sql, "'");
}

bool tsql_meets_datetime(struct database *database, const char *sql, const struct sql_marker *marker,
                         struct weir_arena *arena, bool *meets, struct weir_error *error)
{
    struct database_answer types = {0};
    if (marker->columns[0] &&
        !tsql_ask_about_column(database, "type_name(system_type_id)", marker->columns[0], sql, arena, &types, error))
        return false;
    *meets = types.count == 1 && strcmp(types.cells[0], "datetime") == 0;
    return true;
}

static bool add_declaration(struct weir_text *sql, struct database *database, const struct sql_statement *statement,
                            size_t index, struct weir_arena *arena, struct weir_error *error)
{
    const struct weir_parameter *parameter = statement->markers[index].parameter;
    struct weir_type type = parameter->type;
    bool is_datetime = false;
    if (type.kind == WEIR_TIMESTAMP && !parameter->is_null &&
        tsql_datetime_holds((int64_t)parameter_value(parameter).integer) &&
        !tsql_meets_datetime(database, statement->text, &statement->markers[index], arena, &is_datetime, error))
        return false;
    bool is_short = type.kind == WEIR_TEXT && strlen(parameter->value) <= TSQL_MAX_SHORT_BYTES / 2;
    const char *name = is_datetime ? "datetime" : is_short ? "nvarchar(4000)" : tsql_type_name(type, arena);
    weir_text_format(sql, "DECLARE @weir%zu %s = ", index, name ? name : "");
    if (parameter->is_null)
        weir_text_add(sql, "NULL");
    else if (type.kind == WEIR_BYTES)
        weir_text_format(sql, "0x%s", parameter->value);
    else if (is_datetime) /* with a T, it is read alike in every language */
        weir_text_format(sql, "'%.10sT%s'", parameter->value, parameter->value + strlen("2026-01-31 "));
    else
        tsql_add_literal(sql, parameter->value);
    weir_text_add(sql, "; ");
    return name != NULL;
}

const char *tsql_with_variables(struct database *database, const struct sql_statement *statement,
                                struct weir_arena *arena, struct weir_error *error)
{
    struct weir_text sql = {.memory = arena->memory};
    for (size_t i = 0; !sql.failed && i < statement->marker_count; i++)
        sql.failed |= !add_declaration(&sql, database, statement, i, arena, error);
    for (size_t i = 0; i < statement->marker_count; i++) {
        sql_add_text_before(&sql, statement, i);
        weir_text_format(&sql, "@weir%zu", i);
    }
    sql_add_text_before(&sql, statement, statement->marker_count);
    return weir_text_finish(&sql, arena);
}

/* Blanks out the likes of SET NOCOUNT ON, which change no column. */
static const char *without_options(const struct database *database, const char *sql, struct weir_arena *arena)
{
    struct scanner scanner = {database->driver->syntax, sql, sql};
    struct token token = sql_next_token(&scanner);
    if (!IS_WORD(token, "SET"))
        return sql;
    while (token.kind != TOKEN_END && !strchr("@#?(", *token.start) &&
           !IS_WORD(token, "SELECT", "WITH", "EXEC", "EXECUTE", "DECLARE", "IF", "BEGIN", "CREATE", "DROP", "INSERT"))
        token = sql_next_token(&scanner);
    char *rest = weir_arena_text(arena, sql);
    return rest && IS_WORD(token, "SELECT", "WITH") ? memset(rest, ' ', (size_t)(token.start - sql)) : rest;
}

bool tsql_select_like(struct database *database, struct sql_statement *script, struct weir_arena *arena,
                      struct weir_error *error)
{
    enum { NAME, TYPE, FIELDS };
    if (!(script->text = without_options(database, script->text, arena)))
        return false;
    if (sql_query_kind(database->driver->syntax, script->text) == QUERY_SELECT)
        return true;
    struct database_answer columns = {0};
    const char *batch = tsql_with_variables(database, script, arena, error);
    if (!batch || !database_query(database, arena, &columns, error,
                                  "IF object_id('sys.dm_exec_describe_first_result_set') IS NOT NULL "
                                  "SELECT name, system_type_name FROM sys.dm_exec_describe_first_result_set(N%s, NULL, "
                                  "0) ORDER BY column_ordinal ELSE SELECT 1 WHERE 0 = 1",
                                  quote_string(arena, batch)))
        return false;
    struct weir_text sql = {.memory = arena->memory};
    bool is_known = columns.count > 0;
    for (size_t i = 0; i < columns.count; i += FIELDS) {
        const char *const *row = &columns.cells[i];
        is_known = is_known && *row[NAME] && *row[TYPE];
        weir_text_format(&sql, "%s CAST(NULL AS %s) AS ", i ? "," : "SELECT", row[TYPE]);
        weir_text_add_quoted(&sql, row[NAME], database->quote);
    }
    const char *select = weir_text_finish(&sql, arena);
    *script = (struct sql_statement){.text = is_known ? select : NULL};
    return select != NULL;
}

void tsql_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key)
{
    const struct database_column *column = reader_column(reader, key->column);
    struct weir_type type = reader->read->schema.fields[key->column].type;
    const char *direction = key->descending ? " DESC" : "";
    bool is_text = type.kind == WEIR_TEXT;
    /* A varchar would be in the order of its code page. */
    bool as_stored = is_text ? weir_starts_with(column->type_name, "nvarchar") : column->type.kind != WEIR_TEXT;
    struct weir_arena arena = {.memory = sql->memory};
    const char *name = database_quote(reader->database, &arena, column->name);
    if (name && !as_stored)
        name = weir_format(&arena, "CONVERT(%s, %s%s)", tsql_type_name(type, &arena), name,
                           type_def_of(column->type)->is_datetime ? ", 121" : "");
    if (!name || arena.exhausted)
        sql->failed = true;
    else if (!is_text)
        weir_text_format(sql, "%s%s", name, direction);
    else
        weir_text_format(sql, "%s(%s)" TSQL_BINARY_COLLATION "%s", key->nocase ? "LOWER" : "", name, direction);
    if (name && is_text && !key->nopad) /* every collation overlooks trailing spaces */
        weir_text_format(sql, ", DATALENGTH(%s)%s", name, direction);
    weir_arena_clear(&arena);
}
