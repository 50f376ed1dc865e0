#include "database/odbc/odbc.h"
#include "values/format.h"

/* With DATABASE_PROBE_KEYS, this keeps a probe within SQL Server's 2,100 parameters. */
enum { MOST_PROBE_COLUMNS = 3 };

void odbc_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key)
{
    enum product product = odbc_link_of(reader->database)->product;
    if (product == PRODUCT_POSTGRES) {
        postgres_add_order_key(sql, reader, key);
        return;
    }
    bool is_text = reader->read->schema.fields[key->column].type.kind == WEIR_TEXT;
    weir_text_add(sql, is_text && key->nocase ? "LOWER(" : "(");
    weir_text_add(sql, is_text && key->nopad ? "RTRIM(" : "(");
    reader_add_name(sql, reader, key->column);
    weir_text_add(sql, "))");
    if (is_text && product != PRODUCT_OTHER)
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

/* SQLite's columns may hold anything, and other types than these are rounded or refused on their way to a server. */
bool odbc_can_probe(struct database_reader *reader)
{
    for (size_t i = 0; i < reader->keys->count; i++) {
        const struct database_column *column = reader_column(reader, reader->keys->parts[i].key.column);
        bool is_text = column->type.kind == WEIR_TEXT &&
                       (strcasestr(column->type_name, "char") || strcmp(column->type_name, "text") == 0);
        if (column->type.kind != WEIR_INT && column->type.kind != WEIR_DATE && !is_text)
            return false;
    }
    enum product product = odbc_link_of(reader->database)->product;
    const char *query = reader->query.text;
    /* A probe wraps the query, and SQL Server allows neither of these in a subquery. */
    if (product == PRODUCT_SQL_SERVER && query && (strcasestr(query, "ORDER BY") || strcasestr(query, "WITH")))
        return false;
    return reader->keys->count <= MOST_PROBE_COLUMNS && product != PRODUCT_SQLITE;
}

/* PostgreSQL's driver gives a key its column's type, and fails if that cannot hold it. As NULL it finds nothing. */
static bool is_beyond(const struct database_reader *reader, const struct database_column *column, struct cell key)
{
    return odbc_link_of(reader->database)->product == PRODUCT_POSTGRES &&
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
            weir_text_add(condition, " = ?");
        }
    }
    return !condition->failed;
}

bool odbc_forbid_writes(struct database_reader *reader, bool forbids, struct weir_error *error)
{
    const struct odbc_cursor *cursor = reader->cursor;
    const char *sql = forbids ? "SAVEPOINT weir_read; SET LOCAL transaction_read_only = on"
                              : "ROLLBACK TO weir_read; RELEASE weir_read";
    if (!reader->read->query || odbc_link_of(reader->database)->product != PRODUCT_POSTGRES)
        return true;
    struct odbc_statement statement;
    bool done =
        statement_open(&statement, reader->database, cursor->own, error) && statement_run(&statement, sql, error);
    statement_close(&statement);
    return done;
}

bool odbc_start(struct database_reader *reader, const struct batch *keys, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    struct database *database = reader->database;
    if (!cursor->select.handle) {
        bool needs_own = !flow_writes(database) && database->readers->next;
        cursor->own = needs_own ? odbc_connect(database, error) : NULL;
        if ((needs_own && !cursor->own) || !statement_open(&cursor->select, database, cursor->own, error))
            return false;
    }
    statement_unbind(&cursor->select);
    cursor->fetched = cursor->next = 0;
    struct weir_text sql = {.memory = reader->step->memory}, condition = sql;
    bool done = statement_bind_parameters(&cursor->select, &reader->query, error) &&
                (!keys || bind_keys(reader, keys, &condition, error));
    reader_add_select(&sql, reader, "", reader->query.text, condition.bytes);
    done = done && !sql.failed && odbc_forbid_writes(reader, true, error) &&
           statement_run(&cursor->select, sql.bytes, error) && (cursor->bindings || odbc_bind_results(reader, error));
    weir_text_free(&sql);
    weir_text_free(&condition);
    return done;
}

void odbc_close_cursor(struct database_reader *reader)
{
    struct odbc_cursor *cursor = reader->cursor;
    statement_close(&cursor->select);
    odbc_close_connection(reader->database, cursor->own);
    *cursor = (struct odbc_cursor){0};
}
