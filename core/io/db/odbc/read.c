#include "base/characters.h"
#include "data/values/format.h"
#include "io/db/odbc/odbc.h"

/* With DATABASE_PROBE_KEYS, this keeps a probe within SQL Server's 2,100 parameters. */
enum { MAX_PROBE_COLUMNS = 3, PSQLODBC_USE_DECLARE_FETCH = 65539 };

void odbc_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key)
{
    enum product product = odbc_link_of(reader->database)->product;
    if (product == PRODUCT_POSTGRES) {
        postgres_add_order_key(sql, reader, key);
        return;
    }
    bool is_text = reader->read->schema.fields[key->column].type.kind == WEIR_TEXT;
    bool as_bytes = is_text && product == PRODUCT_MYSQL;
    weir_text_add(sql, as_bytes ? "CAST(CONVERT(" : "");
    weir_text_add(sql, is_text && key->nocase ? "LOWER(" : "(");
    weir_text_add(sql, is_text && key->nopad ? "RTRIM(" : "(");
    reader_add_name(sql, reader, key->column);
    weir_text_add(sql, as_bytes ? ")) USING utf8mb4) AS BINARY)" : "))");
    if (is_text && product != PRODUCT_OTHER && product != PRODUCT_MYSQL)
        weir_text_add(sql, product == PRODUCT_SQLITE ? " COLLATE BINARY" : " COLLATE Latin1_General_100_BIN2");
    weir_text_add(sql, key->descending ? " DESC" : "");
}

static bool flow_writes(const struct database *database)
{
    return database->ran_sql || database->writers;
}

bool odbc_is_isolated(struct database_reader *reader)
{
    return !flow_writes(reader->database) || reader_can_share_connection(reader);
}

static bool can_compare_text(struct database_reader *reader, const struct database_column *column)
{
    struct database_answer utf8 = {0};
    if (!strcasestr(column->type_name, "char") && !strstr(column->type_name, "text"))
        return false;
    if (odbc_product(reader->database) == PRODUCT_SQL_SERVER) /* it has no = for text and ntext */
        return !strstr(column->type_name, "text");
    /* In another encoding, PostgreSQL fails on a key that it has no characters for. */
    return odbc_product(reader->database) != PRODUCT_POSTGRES ||
           (odbc_ask(reader->database, "SELECT 1 WHERE current_setting('server_encoding') = 'UTF8'", &reader->arena,
                     &utf8, &(struct weir_error){0}) &&
            utf8.count);
}

/* SQLite's columns may hold anything, and other types than these are rounded or refused on their way to a server. */
bool odbc_can_probe(struct database_reader *reader)
{
    for (size_t i = 0; i < reader->keys->count; i++) {
        const struct database_column *column = reader_column(reader, reader->keys->parts[i].key.column);
        enum weir_kind kind = column->type.kind;
        if (kind == WEIR_TEXT ? !can_compare_text(reader, column) : kind != WEIR_INT && kind != WEIR_DATE)
            return false;
    }
    enum product product = odbc_product(reader->database);
    const char *query = reader->query.text;
    /* A probe wraps the query, and SQL Server allows neither of these in a subquery. */
    if (product == PRODUCT_SQL_SERVER && query && (strcasestr(query, "ORDER BY") || strcasestr(query, "WITH")))
        return false;
    return reader->keys->count <= MAX_PROBE_COLUMNS && product != PRODUCT_SQLITE;
}

/* PostgreSQL's driver gives a key its column's type, and fails if that cannot hold it. As NULL it finds nothing. */
static bool is_beyond(const struct database_reader *reader, const struct database_column *column, struct cell key)
{
    if (key.tag == TAG_TEXT) /* and one that is too long goes as a type that SQL Server cannot compare */
        return column->max_characters && character_count(key.span.bytes, key.span.length) > column->max_characters;
    return odbc_product(reader->database) == PRODUCT_POSTGRES &&
           ((column->native == SQL_INTEGER && key.integer != (int32_t)key.integer) ||
            (column->native == SQL_SMALLINT && key.integer != (int16_t)key.integer));
}

static bool bind_keys(struct database_reader *reader, const struct batch *keys, struct weir_text *condition,
                      struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    for (uint32_t row = 0; row < keys->rows; row++) {
        for (size_t i = 0; i < keys->column_count; i++) {
            size_t field = reader->keys->parts[i].key.column;
            const struct database_column *column = reader_column(reader, field);
            char room[FORMAT_ROOM];
            struct value value = column_get(&keys->columns[i], row);
            struct cell cell = cell_from_value(column->type, &value, room);
            if (is_beyond(reader, column, cell))
                cell.tag = TAG_NULL;
            if (!statement_bind(&cursor->select, column, &cell, 1, error))
                return false;
            weir_text_add(condition, i ? " AND " : row ? " OR " : "");
            reader_add_name(condition, reader, field);
            /* MySQL fails on a key that the column's character set lacks, unless it is told to compare in another. */
            bool is_foreign = odbc_product(reader->database) == PRODUCT_MYSQL && cell.tag == TAG_TEXT &&
                              character_count(cell.span.bytes, cell.span.length) != cell.span.length;
            weir_text_add(condition, is_foreign ? " = CONVERT(? USING utf8mb4) COLLATE utf8mb4_bin" : " = ?");
        }
    }
    return !condition->failed;
}

/* For as long as PostgreSQL's rows come, its driver fetches them through a cursor, and a function in a query cannot
 * write. At other times a cursor would leave a SELECT in sql_before unfinished. */
static bool set_reading(struct database_reader *reader, bool is_reading, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    const struct odbc_link *link = odbc_link_of(reader->database);
    const char *sql = is_reading ? "SAVEPOINT weir_read; SET LOCAL transaction_read_only = on"
                                 : "ROLLBACK TO weir_read; RELEASE weir_read";
    if (link->product != PRODUCT_POSTGRES)
        return true;
    cursor->is_reading = is_reading;
    link->api.SQLSetConnectAttrW(cursor->own ? cursor->own : link->main, PSQLODBC_USE_DECLARE_FETCH,
                                 odbc_number(is_reading), 0);
    return !reader->read->query || odbc_ask_on(reader->database, cursor->own, sql, NULL, NULL, error);
}

void odbc_begin_metering(struct database_reader *reader)
{
    enum { WORKING_MEGABYTES = 12, ROW_COPIES = 10 };
    struct odbc_cursor *cursor = reader->cursor;
    size_t most = MIN(odbc_max_row_bytes(reader->database), UINT32_MAX);
    cursor->meter.room = (int64_t)(WORKING_MEGABYTES * MEGABYTE + ROW_COPIES * most);
    sqlite_use_meter(&cursor->meter);
}

bool odbc_end_metering(struct database_reader *reader, bool done, struct weir_error *error)
{
    const struct odbc_cursor *cursor = reader->cursor;
    sqlite_use_meter(NULL);
    /* The driver gives NULL for a value that it had no memory for. */
    return cursor->meter.refused ? odbc_fail_large_row(reader->database, (size_t)cursor->meter.refused, error) : done;
}

bool odbc_end_rows(struct database_reader *reader, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    reader->ended = true;
    statement_unbind(&cursor->select);
    return set_reading(reader, false, error);
}

/* SQL Server cuts each value to TEXTSIZE. It is set so that a value which it cuts is still one that weir refuses. */
static bool open_cursor(struct database_reader *reader, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    struct database *database = reader->database;
    size_t most = MAX(odbc_max_row_bytes(database), MEGABYTE);
    struct weir_label limit = weir_label_format("SET TEXTSIZE %zu", most < INT32_MAX / 4 ? 4 * most : INT32_MAX);
    if (odbc_product(database) == PRODUCT_MYSQL && reader->query.text &&
        !mysql_check_engines(database, reader->query.text, error)) /* a function that it calls could write */
        return false;
    bool needs_own = !flow_writes(database) && database->readers->next;
    cursor->own = needs_own ? odbc_connect(database, error) : NULL;
    return (!needs_own || cursor->own) && statement_open(&cursor->select, database, cursor->own, error) &&
           (odbc_product(database) != PRODUCT_SQL_SERVER ||
            odbc_ask_on(database, cursor->own, limit.text, NULL, NULL, error));
}

bool odbc_start(struct database_reader *reader, const struct batch *keys, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    if (!cursor->select.handle && !open_cursor(reader, error))
        return false;
    statement_unbind(&cursor->select);
    cursor->fetched = cursor->next = 0;
    struct weir_text select = {.memory = reader->op->memory}, condition = select, sql = select;
    bool done = statement_bind_parameters(&cursor->select, &reader->query, error) &&
                (!keys || bind_keys(reader, keys, &condition, error));
    reader_add_select(&select, reader, "", reader->query.text, condition.bytes);
    odbc_add_reading(&sql, reader, weir_text_string(&select));
    odbc_begin_metering(reader);
    done = done && !select.failed && !sql.failed && set_reading(reader, true, error) &&
           statement_run(&cursor->select, sql.bytes, error) && (cursor->bindings || odbc_bind_results(reader, error));
    done = odbc_end_metering(reader, done, error);
    weir_text_free(&sql);
    weir_text_free(&select);
    weir_text_free(&condition);
    return done;
}

void odbc_close_cursor(struct database_reader *reader)
{
    struct odbc_cursor *cursor = reader->cursor;
    statement_close(&cursor->select);
    if (cursor->is_reading) /* it stopped early, and sql_after may follow */
        set_reading(reader, false, &(struct weir_error){0});
    odbc_close_connection(reader->database, cursor->own);
    *cursor = (struct odbc_cursor){0};
}
