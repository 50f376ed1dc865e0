/* SQL Server, through Microsoft's driver or FreeTDS. What is about the server itself is in io/db/tsql. */
#include "io/db/odbc/odbc.h"
#include "io/db/tsql/tsql.h"

static bool set_up_session(struct database *database, SQLHDBC connection, int lock_milliseconds,
                           struct weir_error *error)
{
    return !lock_milliseconds ||
           odbc_run_on(database, connection, weir_label_format("SET LOCK_TIMEOUT %d", lock_milliseconds).text, error);
}

static void limit_range(struct database_column *column, int64_t least, int64_t most)
{
    column->limits.least = least;
    column->limits.most = most;
    column->holds = holds_range;
}

static void refine_column(struct database_column *column, size_t size)
{
    bool is_money = strstr(column->type_name, "money");
    bool is_old = column->type.kind == WEIR_TIMESTAMP && !weir_starts_with(column->type_name, "datetime2");
    if (is_old && size == strlen("2026-01-31 08:00")) { /* FreeTDS calls both of them datetime */
        column->type_name = "smalldatetime";
        column->holds = holds_smalldatetime;
    } else if (is_old) {
        column->native = NATIVE_OLD_DATETIME;
        column->holds = holds_old_datetime;
    } else if (column->native == NATIVE_DATETIMEOFFSET) {
        column->holds = holds_datetimeoffset;
    } else if (strcmp(column->type_name, "sql_variant") == 0) { /* it takes no (max) type */
        column->limits.size = TSQL_MAX_SHORT_BYTES / 2;
    } else if (column->max_characters) {
        column->limits.size = column->max_characters;
    } else if (column->native == SQL_VARBINARY && size && size <= TSQL_MAX_SHORT_BYTES) {
        column->limits.size = size;
        column->holds = holds_size;
    } else if (column->native == SQL_TINYINT) {
        limit_range(column, 0, UINT8_MAX);
    } else if (column->native == SQL_SMALLINT) {
        limit_range(column, INT16_MIN, INT16_MAX);
    } else if (column->native == SQL_INTEGER || (is_money && size == strlen("2147483647"))) {
        column->type_name = is_money ? "smallmoney" : column->type_name; /* FreeTDS calls both of them money */
        limit_range(column, INT32_MIN, INT32_MAX);
    } else if (is_money) {
        limit_range(column, INT64_MIN, INT64_MAX);
    }
}

static bool has_code_page(const struct database_column *column)
{
    return column->native == SQL_CHAR || column->native == SQL_VARCHAR || column->native == SQL_LONGVARCHAR;
}

static bool refine_table(struct database *database, const struct sql_table_name *name, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error)
{
    (void)name;
    return shape->is_only_read || tsql_limit_table(database, shape->sql_name, arena, shape, has_code_page, error);
}

static bool find_view(struct database_writer *writer, struct database_answer *found, struct weir_error *error)
{
    return database_query(writer->database, &writer->arena, found, error,
                          "SELECT 1 WHERE objectproperty(object_id(N%s), 'IsView') = 1",
                          quote_string(&writer->arena, writer->sql_name));
}

/* From before the type datetime begins. */
static bool is_early_date(struct cell cell)
{
    return strncmp(cell.span.bytes, "1753", strlen("1753")) < 0;
}

/* FreeTDS miscounts the days of an early date, and a datetime does not equal the datetime2 that fields become. */
static bool needs_iso_text(const struct database_column *column, const struct cell *cells, size_t count)
{
    bool are_datetimes = column->native == NATIVE_OLD_DATETIME, has_early = false;
    for (size_t i = 0; i < count; i++) {
        has_early |= cells[i].tag != TAG_NULL && is_early_date(cells[i]);
        are_datetimes = are_datetimes && (cells[i].tag == TAG_NULL || tsql_datetime_holds(cell_ticks(cells[i])));
    }
    return are_datetimes || has_early;
}

/* Has a timestamp bound as a datetime if its marker is compared with a column of that type. */
static bool fit_parameter(struct database *database, const char *sql, const struct sql_marker *marker,
                          struct weir_arena *arena, struct database_column *column, struct cell *cell,
                          struct weir_error *error)
{
    (void)cell;
    bool meets = false;
    if (column->type.kind == WEIR_TIMESTAMP && !tsql_meets_datetime(database, sql, marker, arena, &meets, error))
        return false;
    column->native = meets ? NATIVE_OLD_DATETIME : column->native;
    return true;
}

/* An early date goes as text, which the server would make a datetime. The arguments of EXEC cannot be cast. */
static struct weir_label cast_for(const char *sql, struct weir_type type, const struct weir_parameter *parameter)
{
    bool is_early = parameter && !parameter->is_null && (type.kind == WEIR_DATE || type.kind == WEIR_TIMESTAMP) &&
                    is_early_date(parameter_cell(parameter)) && !strcasestr(sql, "EXEC") && !strchr(sql, '{');
    return weir_label_format("%s", !is_early ? "" : type.kind == WEIR_DATE ? "date" : "datetime2");
}

/* A MERGE must end with a semicolon. */
static const char *wrap_statement(const char *sql, bool has_markers, struct weir_arena *arena)
{
    (void)has_markers;
    return strcasestr(sql, "MERGE") && !strchr(sql, '{') ? weir_arena_format(arena, "%s\n;", sql) : sql;
}

/* There is no = for text and ntext. A probe wraps the query, and a subquery may have no ORDER BY. */
static bool can_probe(struct database_reader *reader)
{
    WEIR_EACH (part, reader->keys->parts, reader->keys->count)
        if (strstr(reader_column(reader, part->key.column)->type_name, "text"))
            return false;
    const char *query = reader->query.text;
    return !query || !strcasestr(query, "ORDER BY");
}

/* A script runs as a procedure, so that its SET ROWCOUNT or #tables end with it. One with markers does so anyway. */
static void add_select(struct weir_text *sql, struct database_reader *reader, const char *select)
{
    bool needs_scope = reader->query_kind != QUERY_SELECT && !reader->query.marker_count;
    weir_text_add(sql, needs_scope ? "DECLARE @script nvarchar(max) = " : select);
    if (needs_scope) {
        tsql_add_literal(sql, select);
        weir_text_add(sql, "; EXEC sp_executesql @script");
    }
}

/* The server cuts each value to TEXTSIZE. It is set so that a value which it cuts is still one that weir refuses. */
static bool open_cursor(struct database_reader *reader, struct weir_error *error)
{
    const struct odbc_cursor *cursor = reader->cursor;
    size_t max = MAX(odbc_max_row_bytes(reader->database), MEGABYTE);
    struct weir_label limit = weir_label_format("SET TEXTSIZE %zu", max < INT32_MAX / 4 ? 4 * max : INT32_MAX);
    return odbc_run_on(reader->database, cursor->own, limit.text, error);
}

/* Ids are stored as they are given. */
static bool open_table(struct database_writer *writer, struct weir_error *error)
{
    (void)error;
    struct odbc_inserter *inserter = writer->inserter;
    struct weir_arena *arena = &odbc_link_of(writer->database)->arena; /* the reset may come after the writer closes */
    WEIR_EACH (target, writer->targets, writer->target_count) {
        if (target->column.limits.is_identity) {
            inserter->settings_sql = weir_arena_format(arena, "SET IDENTITY_INSERT %s ON", writer->sql_name);
            inserter->reset_sql = weir_arena_format(&odbc_link_of(writer->database)->arena,
                                                    "SET IDENTITY_INSERT %s OFF", writer->sql_name);
            return inserter->settings_sql && inserter->reset_sql;
        }
    }
    return true;
}

static bool open_command(struct database_writer *writer, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    const struct sql_statement *sql = &writer->statement;
    bool done = tsql_limit_stored_text(writer, error);
    for (size_t i = 0; done && i < writer->target_count; i++) {
        struct database_column *column = &writer->targets[i].column;
        done = fit_parameter(writer->database, sql->text, &sql->markers[i], &writer->arena, column, NULL, error);
        inserter->one_by_one |= column->native == NATIVE_OLD_DATETIME; /* its form depends on the value */
    }
    return done;
}

const struct odbc_product odbc_sql_server = {
    .name = "SQL Server",
    .connection_type = "sqlserver",
    .set_up_session = set_up_session,
    .errors = tsql_errors,
    .lock_timeout_error = TSQL_LOCK_TIMEOUT,
    .takes_batches = true,
    .nests_transactions = true,
    .begin_sql = TSQL_BEGIN,
    .before_commit_sql = TSQL_BEFORE_COMMIT,
    .is_lost_sql = TSQL_IS_LOST,
    .savepoints = tsql_savepoints,
    .check_undoable = tsql_check_undoable,
    .find_missing = tsql_find_missing,
    .select_like = tsql_select_like,
    .refine_column = refine_column,
    .refine_table = refine_table,
    .find_view = find_view,
    .type_name = tsql_type_name,
    .keeps_offsets = true,
    .text_key_type = TSQL_TEXT_KEY_TYPE,
    .bytes_key_type = TSQL_BYTES_KEY_TYPE,
    .needs_iso_text = needs_iso_text,
    .fit_parameter = fit_parameter,
    .cast_for = cast_for,
    .with_variables = tsql_with_variables,
    .wrap_statement = wrap_statement,
    .add_order_key = tsql_add_order_key,
    .can_probe = can_probe,
    .open_cursor = open_cursor,
    .add_select = add_select,
    .open_table = open_table,
    .open_command = open_command,
};
