#include "data/values/format.h"
#include "io/db/postgres/postgres.h"

#include <stdio.h>
#include <stdlib.h>

#define BEGIN_READING "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "
#define LARGE_ROW "weir_row_bytes "

bool postgres_is_isolated(struct database_reader *reader)
{
    return !reader->database->ran_sql || reader_can_share_connection(reader);
}

bool postgres_can_probe(struct database_reader *reader)
{
    for (size_t i = 0; i < reader->keys->count; i++) {
        const struct database_column *column = reader_column(reader, reader->keys->parts[i].key.column);
        int native = column->native;
        if (column->type.kind == WEIR_TEXT && native != PG_TEXT && native != PG_VARCHAR && native != PG_CHAR &&
            native != PG_UUID)
            return false;
    }
    return true;
}

/* A key that the column could not hold would be an error to the server. As NULL it finds nothing, which is right.
 * One that is a UUID comes as its bare digits. */
static void add_key_value(struct weir_text *sql, const struct database_column *column, const struct value *value)
{
    char room[FORMAT_ROOM];
    struct cell cell = cell_from_value(column->type, value, room);
    if (column->type.kind == WEIR_INT) {
        cell_append(sql, cell);
        return;
    }
    if (column->type.kind == WEIR_TEXT && (memchr(cell.span.bytes, '\0', cell.span.length) ||
                                           (column->is_guid && !guid_digits(cell.span, (char[GUID_DIGITS]){0}))))
        cell.tag = TAG_NULL;
    postgres_add_literal(sql, cell);
}

/* A bare `char` would cut a key to one character, and a uuid is text only to weir. */
static const char *key_type_name(const struct database_column *column)
{
    return column->native == PG_CHAR ? "bpchar" : column->native == PG_UUID ? "uuid" : column->type_name;
}

static void add_key_condition(struct weir_text *sql, const struct database_reader *reader, const struct batch *keys)
{
    const struct key_part *parts = reader->keys->parts;
    for (size_t i = 0; i < keys->column_count; i++) {
        weir_text_add(sql, i ? ", " : "(");
        reader_add_name(sql, reader, parts[i].key.column);
    }
    /* A plain list of rows would be planned as that many conditions. VALUES needs types, which its first row gives. */
    bool as_values = keys->column_count > 1;
    for (uint32_t row = 0; row < keys->rows; row++) {
        weir_text_add(sql, row ? "), (" : as_values ? ") IN (VALUES (" : ") IN ((");
        for (size_t i = 0; i < keys->column_count; i++) {
            struct value value = column_get(&keys->columns[i], row);
            const struct database_column *column = reader_column(reader, parts[i].key.column);
            weir_text_add(sql, i ? ", " : "");
            add_key_value(sql, column, &value);
            if (as_values && !row && column->type.kind != WEIR_INT)
                weir_text_format(sql, "::%s", key_type_name(column));
        }
    }
    weir_text_add(sql, "))");
}

/* The first reader's snapshot lasts as long as its connection, which is until the flow's operators are done. */
static bool open_own_channel(struct database_reader *reader, struct weir_error *error)
{
    struct postgres_cursor *cursor = reader->cursor;
    struct postgres_link *link = postgres_link_of(reader->database);
    struct database_answer exported = {0};
    const char *begin =
        link->snapshot[0]
            ? weir_arena_format(&reader->arena, BEGIN_READING "SET TRANSACTION SNAPSHOT E'%s'", link->snapshot)
            : BEGIN_READING "SELECT pg_export_snapshot()";
    if (!channel_open(&cursor->own, reader->database, error) ||
        !channel_ask(&cursor->own, begin, &reader->arena, &exported, error))
        return false;
    if (exported.count)
        snprintf(link->snapshot, sizeof link->snapshot, "%s", exported.cells[0]);
    reader->has_own_connection = true;
    return true;
}

static struct postgres_channel *open_channel(struct database_reader *reader, struct weir_error *error)
{
    struct postgres_cursor *cursor = reader->cursor;
    cursor->query = reader->read->query ? postgres_replace_markers(&reader->query, true, &reader->arena) : "";
    if (!cursor->query)
        return NULL;
    if (reader->database->ran_sql)
        return postgres_main(reader->database, error);
    return open_own_channel(reader, error) ? &cursor->own : NULL;
}

/* libpq takes in a whole row, however large. So the server measures each, and fails with the size of one that is past
 * the budget. */
static void add_bounded_select(struct weir_text *sql, const struct database_reader *reader, const char *condition)
{
    const struct postgres_cursor *cursor = reader->cursor;
    struct weir_text size = {.memory = sql->memory};
    size_t guard = SIZE_MAX;
    for (size_t i = 0; i < reader->cell_count; i++) {
        if (!reader_cell_column(reader, i)->may_be_long)
            continue;
        guard = i;
        weir_text_format(&size, " + coalesce(octet_length(c%zu%s, 0)", i,
                         reader_cell_column(reader, i)->native == PG_BYTEA ? ") * 2" : "::text)");
    }
    for (size_t i = 0; size.length && i < reader->cell_count; i++) {
        weir_text_add(sql, i ? ", " : "SELECT ");
        if (i == guard)
            weir_text_format(sql,
                             "CASE WHEN 0::bigint%s <= %zu THEN c%zu "
                             "WHEN CAST('" LARGE_ROW "' || 0::bigint%s AS int) = 0 THEN NULL END",
                             size.bytes, reader->op->max_row_bytes, i, size.bytes);
        else
            weir_text_format(sql, "c%zu", i);
    }
    weir_text_add(sql, size.length ? " FROM (" : "");
    reader_add_select(sql, reader, "", cursor->query, condition);
    for (size_t i = 0; size.length && i < reader->cell_count; i++)
        weir_text_format(sql, "%sc%zu%s", i ? ", " : ") weir_row(", i, i + 1 < reader->cell_count ? "" : ")");
    sql->failed |= size.failed;
    weir_text_free(&size);
}

/* Returns false. */
static bool explain_failure(const struct database_reader *reader, struct weir_error *error)
{
    const char *size = strstr(error->message, LARGE_ROW);
    return size && reader_fail_large_row(reader, strtoull(size + strlen(LARGE_ROW), NULL, 10), error);
}

bool postgres_start(struct database_reader *reader, const struct batch *keys, struct weir_error *error)
{
    struct postgres_cursor *cursor = reader->cursor;
    if (!cursor->channel)
        cursor->channel = open_channel(reader, error);
    if (!cursor->channel)
        return false;
    struct weir_text sql = {.memory = reader->op->memory}, condition = sql;
    if (keys)
        add_key_condition(&condition, reader, keys);
    if (!reader->has_own_connection)
        weir_text_add(&sql, "SAVEPOINT weir_read; SET LOCAL transaction_read_only = on; " IN_UTC);
    weir_text_add(&sql, "COPY (");
    add_bounded_select(&sql, reader, condition.bytes);
    weir_text_add(&sql, ") TO STDOUT");
    /* The answer is left for fetch, which does not keep the other readers waiting while the server sorts. */
    bool sent = !sql.failed && !condition.failed &&
                (cursor->channel->pq->PQsendQuery(cursor->channel->connection, sql.bytes) ||
                 channel_fail(cursor->channel, error));
    weir_text_free(&sql);
    weir_text_free(&condition);
    cursor->copying = false;
    return sent;
}

static bool begin_copy(struct database_reader *reader, struct weir_error *error)
{
    struct postgres_cursor *cursor = reader->cursor;
    const struct libpq *pq = cursor->channel->pq;
    PGresult *result = channel_finish(cursor->channel, 1, error);
    cursor->copying = result && ((size_t)pq->PQnfields(result) == reader->cell_count || fail_columns_changed(error));
    pq->PQclear(result);
    return cursor->copying || explain_failure(reader, error);
}

static bool end_copy(struct database_reader *reader, struct weir_error *error)
{
    struct postgres_channel *channel = ((struct postgres_cursor *)reader->cursor)->channel;
    reader->ended = true;
    if (!channel_complete(channel, 1, error))
        return explain_failure(reader, error);
    return reader->has_own_connection || channel_run(channel, "ROLLBACK TO weir_read; RELEASE weir_read", error);
}

bool postgres_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct postgres_cursor *cursor = reader->cursor;
    struct postgres_channel *channel = cursor->channel;
    if (!cursor->copying && !begin_copy(reader, error))
        return false;
    while (!reader_chunk_is_full(reader, chunk)) {
        char *row;
        int size = channel->pq->PQgetCopyData(channel->connection, &row, 1);
        if (size < 0)
            return size == -1 ? end_copy(reader, error) : channel_fail(channel, error);
        if (size == 0) {
            if (!channel_receive(channel, error))
                return false;
            continue;
        }
        bool kept = chunk_append(chunk, reader->op->buffers, row, (size_t)size);
        channel->pq->PQfreemem(row);
        if (!kept)
            return false;
        chunk->rows++;
    }
    return true;
}

void postgres_close_cursor(struct database_reader *reader)
{
    struct postgres_cursor *cursor = reader->cursor;
    channel_close(&cursor->own);
    cursor->channel = NULL;
}
