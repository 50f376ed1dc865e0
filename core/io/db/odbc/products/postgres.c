/* PostgreSQL, through psqlODBC. */
#include "io/db/odbc/odbc.h"
#include "io/db/postgres_tables.h"

#include <stdlib.h>

enum { PSQLODBC_USE_DECLARE_FETCH = 65539, BYTES_PER_FETCHED_ROW = 4096, LONG_INSERT_MARKERS = 1024 };

#define SET_UTC "SET TIME ZONE 'UTC'"

static bool set_up_session(struct database *database, SQLHDBC connection, int lock_milliseconds,
                           struct weir_error *error)
{
    struct weir_label limit = weir_label_format("SET lock_timeout = %d", lock_milliseconds);
    odbc_run_on(database, connection, weir_label_format(POSTGRES_LOCK_RUN_ID, database->run_id).text,
                &(struct weir_error){0});
    struct database_answer other = {0};
    bool done = odbc_run_on(database, connection, SET_UTC, error) &&
                (!lock_milliseconds || odbc_run_on(database, connection, limit.text, error)) &&
                odbc_ask_on(database, connection, "SELECT 1 WHERE current_setting('server_encoding') <> 'UTF8'",
                            &odbc_link_of(database)->arena, &other, error);
    database->lacks_utf8 = other.count > 0;
    return done;
}

static bool prepare(struct database *database, struct weir_error *error)
{
    return database_run(database, "SET CONSTRAINTS ALL IMMEDIATE", error);
}

static void refine_column(struct database_column *column, size_t size)
{
    (void)size;
    if (strcmp(column->type_name, "money") == 0) /* it is no float, and has a sign */
        column->type = TYPE_OF(WEIR_TEXT);
    column->max_characters = 0; /* the driver makes sizes up */
    if (column->type.kind == WEIR_TEXT && !column->is_guid)
        column->holds = holds_all_but_nul;
    else if (column->type.kind == WEIR_FLOAT)
        column->holds = NULL;
    else if (column->type.kind == WEIR_TIMESTAMP && strcmp(column->type_name, "timestamptz") == 0)
        column->native = NATIVE_ZONED;
}

static bool refine_table(struct database *database, const struct sql_table_name *name, struct weir_arena *arena,
                         struct database_shape *shape, struct weir_error *error)
{
    enum { NAME, TYPE, CHARACTERS, FIELDS };
    (void)name;
    struct database_answer rows = {0};
    if (!database_query(database, arena, &rows, error,
                        "SELECT attname, format_type(base, size), "
                        "information_schema._pg_char_max_length(base, size) FROM pg_attribute a "
                        "JOIN pg_type t ON t.oid = atttypid, information_schema._pg_truetypid(a, t) base, "
                        "information_schema._pg_truetypmod(a, t) size "
                        "WHERE attrelid = to_regclass(%s) AND attnum > 0 ORDER BY attnum",
                        quote_string(arena, shape->sql_name)))
        return false;
    for (size_t i = 0; i < shape->count; i++) {
        const char *const *row = catalog_row_for(&rows, FIELDS, shape, i);
        if (row && strcmp(row[TYPE], "numeric") == 0) /* the driver gives it six decimals */
            shape->columns[i].max_decimals = SIZE_MAX;
        if (row && shape->columns[i].type.kind == WEIR_TEXT) {
            shape->columns[i].type_name = row[TYPE];
            shape->columns[i].max_characters = (uint32_t)strtoul(row[CHARACTERS], NULL, 10);
        }
    }
    return true;
}

/* In another encoding, the server fails on a key that it has no characters for. */
static bool can_probe(struct database_reader *reader)
{
    WEIR_EACH (part, reader->keys->parts, reader->keys->count)
        if (reader_column(reader, part->key.column)->type.kind == WEIR_TEXT)
            return !reader->database->lacks_utf8;
    return true;
}

/* The driver gives a key its column's type, and fails if that cannot hold it. */
static const char *key_marker(const struct database_column *column, struct cell *key)
{
    if ((column->native == SQL_INTEGER && key->integer != (int32_t)key->integer) ||
        (column->native == SQL_SMALLINT && key->integer != (int16_t)key->integer))
        key->tag = TAG_NULL;
    return "?";
}

/* The driver turns infinity, BC and the year 10000 into ordinary dates, and respells a uuid. It fetches a fixed number
 * of rows at a time, so a long row is followed by empty ones, which have no size and keep that number's worth small. */
static void add_select(struct weir_text *sql, struct database_reader *reader, const char *select)
{
    struct odbc_cursor *cursor = reader->cursor;
    size_t max = MIN(odbc_max_row_bytes(reader->database), (size_t)INT64_MAX);
    for (size_t i = 0; i < reader->cell_count; i++)
        cursor->tells_sizes |= odbc_may_be_long(reader_cell_column(reader, i));
    if (cursor->tells_sizes) {
        weir_text_add(sql, "SELECT CASE WHEN part = 0 THEN size END");
        for (size_t i = 0; i < reader->cell_count; i++)
            weir_text_format(sql, ", CASE WHEN part = 0 AND size <= %zu THEN c%zu END", max, i);
        weir_text_format(sql, " FROM (SELECT *, generate_series(0, least(size, %zu) / %d) part FROM (SELECT *, 0::int8",
                         max, BYTES_PER_FETCHED_ROW);
        for (size_t i = 0; i < reader->cell_count; i++) {
            const struct database_column *column = reader_cell_column(reader, i);
            if (odbc_may_be_long(column))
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

/* For as long as rows come, the driver fetches them through a cursor, and a function in a query cannot
 * write. At other times a cursor would leave a SELECT in sql_before unfinished. */
static bool set_reading(struct database_reader *reader, bool is_reading, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    const struct odbc_link *link = odbc_link_of(reader->database);
    const char *sql = is_reading ? "SAVEPOINT weir_read; SET LOCAL transaction_read_only = on"
                                 : "ROLLBACK TO weir_read; RELEASE weir_read";
    cursor->is_reading = is_reading;
    link->api.SQLSetConnectAttrW(cursor->own ? cursor->own : link->main, PSQLODBC_USE_DECLARE_FETCH,
                                 odbc_number(is_reading), 0);
    return !reader->read->query || odbc_ask_on(reader->database, cursor->own, sql, NULL, NULL, error);
}

/* Defaults and triggers get the server's own time zone. The driver runs a statement for each row of an array, so one
 * INSERT with many rows is far faster. */
static bool open_table(struct database_writer *writer, struct weir_error *error)
{
    struct odbc_inserter *inserter = writer->inserter;
    writer->insert_options = " OVERRIDING SYSTEM VALUE";
    inserter->settings_sql = "SET TIME ZONE DEFAULT";
    inserter->reset_sql = SET_UTC;
    inserter->counts_rows = !writer->write->allows_skips;
    if (writer->write->mode != DATABASE_UPSERT)
        inserter->long_rows = (uint32_t)(LONG_INSERT_MARKERS / MAX(writer->target_count, 1) + 1);
    inserter->losses = postgres_find_losses(writer, error);
    return inserter->losses && postgres_find_fixed_targets(writer, error);
}

static bool check_loss(struct database_writer *writer, size_t target, const char *row, uint32_t count,
                       struct weir_error *error)
{
    const struct postgres_loss *loss = &((struct odbc_inserter *)writer->inserter)->losses[target];
    const struct database_column *column = &writer->targets[target].column;
    struct odbc_statement statement;
    struct database_answer changed = {0};
    struct weir_text sql = {.memory = writer->arena.memory};
    bool done = statement_open(&statement, writer->database, NULL, error);
    weir_text_add(&sql, "SELECT * FROM (VALUES ");
    for (uint32_t i = 0; done && i < count; i++, row += row_size(row)) {
        const char *at = row + ROW_HEADER;
        struct cell cell = cell_read(&at);
        for (size_t skipped = 0; skipped < target; skipped++)
            cell = cell_read(&at);
        weir_text_add(&sql, i ? ", (?::text)" : "(?::text)");
        done = statement_bind(&statement, column, &cell, 1, error);
    }
    weir_text_add(&sql, ") weir_values(");
    weir_text_add_quoted(&sql, column->name, '"');
    weir_text_format(&sql, ") WHERE NOT (%s) LIMIT 1", loss->condition);
    done = done && !sql.failed && statement_run(&statement, sql.bytes, error) &&
           statement_answer(&statement, NULL, 1, &statement.arena, &changed, error);
    if (done && changed.count) {
        weir_fail(error, "%s, of type %s, would not hold %s unchanged; convert the value first, or alter the column",
                  column->name, loss->type, weir_excerpt(*changed.cells, strlen(*changed.cells)).text);
        done = odbc_blame_row(writer->database);
    }
    weir_text_free(&sql);
    statement_close(&statement);
    return done;
}

/* Has the server try the values that only it can judge, and refuses the rows if a column would change one. */
static bool check_rows(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error)
{
    const struct odbc_inserter *inserter = writer->inserter;
    for (size_t i = 0; inserter->losses && i < writer->target_count; i++)
        if (inserter->losses[i].condition && !check_loss(writer, i, rows, count, error))
            return false;
    return true;
}

static bool finish_inserter(struct database_writer *writer, struct weir_error *error)
{
    return postgres_plan_sequences(writer, &odbc_link_of(writer->database)->before_commit, error);
}

const struct odbc_product odbc_postgres = {
    .name = "PostgreSQL",
    .connection_type = "postgres",
    .set_up_session = set_up_session,
    .notices_have_any_sqlstate = true,
    /* The driver can be set to roll back at an error, and go on. */
    .begin_sql = "SELECT set_config('weir.flow', 'on', true)",
    .is_lost_sql = "SELECT 1 WHERE current_setting('weir.flow', true) IS DISTINCT FROM 'on'",
    .syntax = &postgres_syntax,
    .prepare = prepare,
    .check_table_name = postgres_check_name,
    .refine_column = refine_column,
    .refine_table = refine_table,
    .check_replace = postgres_check_replace,
    .type_name = postgres_type_name,
    .datetime_binding = BIND_AS_TYPED_TEXT,
    .fetching = FETCH_LONG_AGAIN,
    .reads_floats_as_text = true,
    .add_order_key = postgres_add_order_key,
    .can_probe = can_probe,
    .key_marker = key_marker,
    .add_select = add_select,
    .set_reading = set_reading,
    .open_table = open_table,
    .check_rows = check_rows,
    .finish_inserter = finish_inserter,
};
