#include "base/characters.h"
#include "data/values/format.h"
#include "io/db/odbc/odbc.h"

/* With DATABASE_PROBE_KEYS, this keeps a probe within SQL Server's 2,100 parameters. */
enum { MAX_PROBE_COLUMNS = 3, MAX_SHORT_CHARACTERS = 255 };

void odbc_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key)
{
    const struct odbc_product *product = odbc_product(reader->database);
    if (product->add_order_key) {
        product->add_order_key(sql, reader, key);
        return;
    }
    bool is_text = reader->read->schema.fields[key->column].type.kind == WEIR_TEXT;
    weir_text_add(sql, is_text && product->before_text_key ? product->before_text_key : "");
    weir_text_add(sql, is_text && key->nocase ? "LOWER(" : "(");
    weir_text_add(sql, is_text && key->nopad ? "RTRIM(" : "(");
    reader_add_name(sql, reader, key->column);
    weir_text_format(sql, "))%s%s", is_text && product->after_text_key ? product->after_text_key : "",
                     key->descending ? " DESC" : "");
}

static bool flow_writes(const struct database *database)
{
    return database->ran_sql || database->writers;
}

bool odbc_is_isolated(struct database_reader *reader)
{
    return !flow_writes(reader->database) || reader_can_share_connection(reader);
}

/* Other types than these are rounded or refused on their way to a server. */
bool odbc_can_probe(struct database_reader *reader)
{
    for (size_t i = 0; i < reader->keys->count; i++) {
        const struct database_column *column = reader_column(reader, reader->keys->parts[i].key.column);
        enum weir_kind kind = column->type.kind;
        bool is_string = strcasestr(column->type_name, "char") || strstr(column->type_name, "text");
        if (kind == WEIR_TEXT ? !is_string : kind != WEIR_INT && kind != WEIR_DATE)
            return false;
    }
    const struct odbc_product *product = odbc_product(reader->database);
    return reader->keys->count <= MAX_PROBE_COLUMNS && !product->cannot_probe &&
           (!product->can_probe || product->can_probe(reader));
}

bool odbc_may_be_long(const struct database_column *column)
{
    return storage_of(column->type) == STORE_BYTES && !column->is_guid &&
           (!column->max_characters || column->max_characters > MAX_SHORT_CHARACTERS);
}

static bool bind_keys(struct database_reader *reader, const struct batch *keys, struct weir_text *condition,
                      struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    const struct odbc_product *product = odbc_product(reader->database);
    for (uint32_t row = 0; row < keys->rows; row++) {
        for (size_t i = 0; i < keys->column_count; i++) {
            size_t field = reader->keys->parts[i].key.column;
            const struct database_column *column = reader_column(reader, field);
            char room[FORMAT_ROOM];
            struct value value = column_get(&keys->columns[i], row);
            struct cell cell = cell_from_value(column->type, &value, room);
            /* One that is too long would go as a type that SQL Server cannot compare. As NULL it finds nothing. */
            if (cell.tag == TAG_TEXT && column->max_characters &&
                character_count(cell.span.bytes, cell.span.length) > column->max_characters)
                cell.tag = TAG_NULL;
            const char *marker = product->key_marker ? product->key_marker(column, &cell) : "?";
            if (!statement_bind(&cursor->select, column, &cell, 1, error))
                return false;
            weir_text_add(condition, i ? " AND " : row ? " OR " : "");
            reader_add_name(condition, reader, field);
            weir_text_format(condition, " = %s", marker);
        }
    }
    return !condition->failed;
}

static bool set_reading(struct database_reader *reader, bool is_reading, struct weir_error *error)
{
    const struct odbc_product *product = odbc_product(reader->database);
    return !product->set_reading || product->set_reading(reader, is_reading, error);
}

void odbc_begin_metering(struct database_reader *reader)
{
    enum { WORKING_MEGABYTES = 12, ROW_COPIES = 10 };
    struct odbc_cursor *cursor = reader->cursor;
    size_t max = MIN(odbc_max_row_bytes(reader->database), UINT32_MAX);
    cursor->meter.room = (int64_t)(WORKING_MEGABYTES * MEGABYTE + ROW_COPIES * max);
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

static bool open_cursor(struct database_reader *reader, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    struct database *database = reader->database;
    const struct odbc_product *product = odbc_product(database);
    bool needs_own = !flow_writes(database) && database->readers->next;
    cursor->own = needs_own ? odbc_connect(database, error) : NULL;
    return (!needs_own || cursor->own) && statement_open(&cursor->select, database, cursor->own, error) &&
           (reader->query_kind == QUERY_SELECT || odbc_check_undoable(database, reader->query.text, error)) &&
           (!product->open_cursor || product->open_cursor(reader, error));
}

/* A script's columns may differ from those that were foreseen. */
static bool find_result(struct database_reader *reader, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    struct database_shape shape = {0};
    bool found;
    return statement_find_rows(&cursor->select, &found, error) &&
           (found || weir_fail(error, "the query ran, but no statement of it gave a result")) &&
           statement_describe(&cursor->select, &reader->arena, &shape, error) &&
           reader_take_shape(reader, &shape, error);
}

bool odbc_start(struct database_reader *reader, const struct batch *keys, struct weir_error *error)
{
    struct odbc_cursor *cursor = reader->cursor;
    if (!cursor->select.handle && !open_cursor(reader, error))
        return false;
    statement_unbind(&cursor->select);
    cursor->fetched = cursor->next = cursor->packed.length = 0;
    struct weir_text select = {.memory = reader->op->memory}, condition = select, sql = select;
    bool done = statement_bind_parameters(&cursor->select, &reader->query, error) &&
                (!keys || bind_keys(reader, keys, &condition, error));
    reader_add_select(&select, reader, "", reader->query.text, condition.bytes);
    if (odbc_product(reader->database)->add_select)
        odbc_product(reader->database)->add_select(&sql, reader, weir_text_string(&select));
    else
        weir_text_add(&sql, weir_text_string(&select));
    odbc_begin_metering(reader);
    done = done && !select.failed && !sql.failed && set_reading(reader, true, error) &&
           statement_run(&cursor->select, sql.bytes, error) &&
           (reader->query_kind == QUERY_SELECT || find_result(reader, error)) &&
           (cursor->bindings || odbc_bind_results(reader, error));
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
    database_chunk_free(&cursor->pack);
    if (cursor->is_reading) /* it stopped early, and sql_after may follow */
        set_reading(reader, false, &(struct weir_error){0});
    odbc_close_connection(reader->database, cursor->own);
    *cursor = (struct odbc_cursor){0};
}
