#include "io/db/driver.h"

void database_chunk_free(struct database_chunk *chunk)
{
    weir_free(chunk->bytes);
    *chunk = (struct database_chunk){0};
}

/* A query runs unwrapped if it can, to keep its ORDER BY. Its cells are then all of the shape's columns. */
static bool reader_runs_as_written(const struct database_reader *reader)
{
    return reader->read->query && !reader->read->order.count && !reader->keys;
}

void reader_add_name(struct weir_text *sql, const struct database_reader *reader, size_t field)
{
    weir_text_add_quoted(sql, reader_column(reader, field)->name, reader->database->quote);
}

void reader_add_select(struct weir_text *sql, const struct database_reader *reader, const char *joined,
                       const char *query, const char *condition)
{
    const struct database_read *read = reader->read;
    if (reader_runs_as_written(reader)) {
        weir_text_add(sql, query);
        return;
    }
    const char *select = query ? sql_final_select(reader->database->driver->syntax, query) : NULL;
    if (select)
        weir_text_append(sql, query, (size_t)(select - query));
    for (size_t i = 0; i < read->schema.count; i++) {
        weir_text_add(sql, i ? ", " : "SELECT ");
        reader_add_name(sql, reader, i);
    }
    if (read->table)
        weir_text_format(sql, " FROM %s%s", joined, reader->shape.sql_name);
    else
        weir_text_format(sql, " FROM %s(%s) weir_query", joined, select);
    if (condition)
        weir_text_format(sql, " WHERE %s", condition);
    for (size_t i = 0; i < read->order.count; i++) {
        weir_text_add(sql, i ? ", " : " ORDER BY ");
        reader->database->driver->add_order_key(sql, reader, &read->order.keys[i]);
    }
    /* Or else the order would change with the indexes. */
    if (reader->shape.stored_order && !(reader->keys && reader->takes_any_order))
        weir_text_format(sql, "%s%s", read->order.count ? ", " : " ORDER BY ", reader->shape.stored_order);
}

bool fail_columns_changed(struct weir_error *error)
{
    return weir_fail(error, "the columns changed as the flow began; run it again");
}

bool reader_fail_large_row(const struct database_reader *reader, size_t bytes, struct weir_error *error)
{
    const char *table = reader->read->table;
    return fail_large_row(reader->op->memory, bytes,
                          table ? weir_label_format("a row of table %s", table).text : "a row of the query", error);
}

static bool make_state(struct database_reader *reader)
{
    reader->cursor = weir_arena_alloc(&reader->arena, 1, reader->database->driver->cursor_size);
    struct database_spellings *spellings = WEIR_ARENA_NEW(&reader->arena, struct database_spellings, 1);
    if (reader->arena.exhausted)
        return false;
    *spellings = (struct database_spellings){PTHREAD_MUTEX_INITIALIZER, {.memory = reader->op->memory}};
    reader->spellings = spellings;
    return true;
}

static bool pick_columns(struct database_reader *reader, struct weir_error *error)
{
    const struct database_read *read = reader->read;
    reader->picks = WEIR_ARENA_NEW(&reader->arena, size_t, read->schema.count);
    reader->fields = WEIR_ARENA_NEW(&reader->arena, size_t, MAX(read->schema.count, reader->shape.count));
    if (reader->arena.exhausted)
        return false;
    for (size_t i = 0; i < read->schema.count; i++)
        if (!shape_find(&reader->shape, read->table, read->schema.fields[i].name, &reader->picks[i], error))
            return false;
    return true;
}

/* Hidden columns are taken to be as they were declared. A procedure may write, so it runs in the flow's transaction. */
static bool admit_script(struct database_reader *reader, struct weir_error *error)
{
    struct database *database = reader->database;
    const struct database_read *read = reader->read;
    reader->query_kind = read->query ? sql_query_kind(database->driver->syntax, read->query) : QUERY_SELECT;
    if (reader->shape.is_hidden) {
        reader->shape.count = read->schema.count;
        if (!(reader->shape.columns = WEIR_ARENA_NEW(&reader->arena, struct database_column, read->schema.count)))
            return false;
        for (size_t i = 0; i < read->schema.count; i++)
            reader->shape.columns[i] = (struct database_column){
                .name = read->schema.fields[i].name, .type_name = "", .type = read->schema.fields[i].type};
    }
    if (reader->query_kind != QUERY_CALL)
        return true;
    if (read->order.count)
        return weir_fail(error, "the database cannot sort a procedure's rows; use a Sort, or claim their order");
    if (reader->op->mode == WEIR_INSPECT)
        return weir_fail(error, "a procedure may write, so only a run or a dry run calls it");
    database->ran_sql = true;
    return database->driver->begin_writing(database, error);
}

/* Makes the read a query that has its condition in it. */
static bool apply_condition(struct database_reader *reader, struct weir_error *error)
{
    const struct database_read *read = reader->read;
    struct database_read *filtered = WEIR_ARENA_NEW(&reader->arena, struct database_read, 1);
    const struct sql_syntax *syntax = reader->database->driver->syntax;
    const char *from = reader->shape.sql_name, *query = read->query ? read->query : "";
    const char *select = sql_final_select(syntax, query);
    if (read->query)
        from = weir_arena_format(&reader->arena, "(%.*s\n) weir_rows",
                                 (int)(sql_statement_end(syntax, select) - select), select);
    if (!filtered || !from)
        return false;
    *filtered = (struct database_read){.connection = read->connection,
                                       .query = weir_arena_format(&reader->arena, "%.*sSELECT * FROM %s WHERE %s",
                                                                  (int)(select - query), query, from, read->where),
                                       .schema = read->schema,
                                       .order = read->order};
    reader->read = filtered;
    return filtered->query &&
           (database_describe(reader->database, filtered, &reader->arena, &reader->query, &reader->shape, error) ||
            weir_fail_within(error, "in the condition %s", read->where));
}

static void map_cells(struct database_reader *reader)
{
    bool as_written = reader_runs_as_written(reader);
    reader->cell_count = as_written ? reader->shape.count : reader->read->schema.count;
    for (size_t i = 0; i < reader->cell_count; i++)
        reader->fields[i] = SIZE_MAX;
    for (size_t i = 0; i < reader->read->schema.count; i++)
        reader->fields[as_written ? reader->picks[i] : i] = i;
}

bool reader_take_shape(struct database_reader *reader, const struct database_shape *shape, struct weir_error *error)
{
    reader->shape = *shape;
    if (!pick_columns(reader, error))
        return false;
    map_cells(reader);
    return true;
}

struct database_reader *database_reader_open(struct flow_operator *op, const struct database_read *read,
                                             struct weir_error *error)
{
    struct database *database = database_get(op->sessions, read->connection, error);
    struct database_reader *reader = database ? weir_alloc(op->memory, sizeof *reader) : NULL;
    if (!reader)
        return NULL;
    pthread_mutex_lock(&database->lock);
    *reader = (struct database_reader){
        .database = database, .op = op, .read = read, .arena = {.memory = op->memory}, .next = database->readers};
    database->readers = reader;
    bool opened = database_describe(database, read, &reader->arena, &reader->query, &reader->shape, error) &&
                  (!read->where || apply_condition(reader, error)) && admit_script(reader, error) &&
                  pick_columns(reader, error) && make_state(reader) &&
                  (!reader->query.marker_count || !database->driver->fit_query ||
                   database->driver->fit_query(database, &reader->query, &reader->arena, error));
    pthread_mutex_unlock(&database->lock);
    if (opened)
        return reader;
    database_reader_close(reader);
    return NULL;
}

void database_reader_close(struct database_reader *reader)
{
    if (!reader)
        return;
    struct database *database = reader->database;
    pthread_mutex_lock(&database->lock);
    subreaders_close(reader);
    if (reader->cursor)
        database->driver->close_cursor(reader);
    struct database_reader **place = &database->readers;
    while (*place != reader)
        place = &(*place)->next;
    *place = reader->next;
    pthread_mutex_unlock(&database->lock);
    database_chunk_free(&reader->first);
    spill_file_clear(&reader->spill);
    if (reader->spellings)
        notation_guard_free(&reader->spellings->guard);
    weir_arena_clear(&reader->arena);
    weir_free(reader);
}

static bool start_once(struct database_reader *reader, struct weir_error *error)
{
    reader->started = reader->started || reader->database->driver->start(reader, NULL, error);
    return reader->started;
}

static bool fetch_from_database(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    return reader->ended || reader->database->driver->fetch(reader, chunk, error);
}

#define NOTEWORTHY_BYTES MEGABYTE

struct chunk_header {
    uint64_t size, rows;
};

static bool spill_chunk(struct database_reader *reader, const struct database_chunk *chunk, struct weir_error *error)
{
    struct chunk_header header = {chunk->size, chunk->rows};
    return spill_file_append(&reader->spill, &header, sizeof header, NULL, error) &&
           spill_file_append(&reader->spill, chunk->bytes, chunk->size, NULL, error);
}

static bool fetch_from_spill(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct chunk_header header;
    uint64_t offset = reader->spill_position;
    if (reader->first.rows) {
        database_chunk_free(chunk);
        *chunk = reader->first;
        reader->first = (struct database_chunk){0};
        return true;
    }
    if (offset == spill_file_size(&reader->spill))
        return true;
    if (!spill_file_read(&reader->spill, &header, sizeof header, offset, error) ||
        !chunk_reserve(chunk, reader->op->buffers, header.size) ||
        !spill_file_read(&reader->spill, chunk->bytes, header.size, offset + sizeof header, error))
        return false;
    chunk->size = header.size;
    chunk->rows = (uint32_t)header.rows;
    reader->spill_position += sizeof header + header.size;
    return true;
}

static bool fetch_all_ahead(struct database_reader *reader, struct weir_error *error)
{
    struct database_chunk chunk = {0};
    reader->is_ahead = true;
    reader->spill = spill_file_start(operator_temporary_target(reader->op));
    bool done = start_once(reader, error) && fetch_from_database(reader, &reader->first, error);
    while (done && !reader->ended) {
        chunk.size = chunk.rows = 0;
        if (database_is_stopping(reader->database))
            done = weir_fail(error, "cancelled");
        else
            done = fetch_from_database(reader, &chunk, error) && (!chunk.rows || spill_chunk(reader, &chunk, error));
    }
    database_chunk_free(&chunk);
    uint64_t size = spill_file_size(&reader->spill);
    if (done && size >= NOTEWORTHY_BYTES)
        operator_note(reader->op, "fetched %s ahead into %s, to read the database as it stood when the flow began",
                      weir_size_label(size).text, reader->op->temp_dir);
    return done;
}

bool reader_start_flow(struct database_reader *reader, struct weir_error *error)
{
    const struct database_driver *driver = reader->database->driver;
    bool may_stream = reader->query_kind != QUERY_CALL; /* a procedure runs to its end, however few rows are wanted */
    if (reader->keys &&
        !(reader->query_kind == QUERY_SELECT && driver->is_isolated(reader) && driver->can_probe(reader)))
        reader->keys = NULL;
    map_cells(reader);
    if (reader->keys || (may_stream && driver->is_isolated(reader)) || fetch_all_ahead(reader, error))
        return true;
    return weir_fail_within(error, "reading for %s", reader->op->component->name);
}

bool database_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct database *database = reader->database;
    if (!reader->subreaders.readers && !chunk_reserve(chunk, reader->op->buffers, reader->expected_size))
        return false;
    pthread_mutex_lock(&database->lock);
    bool done = database_start_flow(database, error);
    if (done && !reader->started)
        subreaders_divide_table(reader);
    if (done && reader->subreaders.readers) {
        pthread_mutex_unlock(&database->lock);
        return subreaders_fetch(reader, chunk, error);
    }
    done = done && start_once(reader, error);
    bool needs_lock = !reader->is_ahead && !reader->has_own_connection;
    if (!needs_lock)
        pthread_mutex_unlock(&database->lock);
    done =
        done && (reader->is_ahead ? fetch_from_spill(reader, chunk, error) : fetch_from_database(reader, chunk, error));
    if (needs_lock)
        pthread_mutex_unlock(&database->lock);
    reader_expect_like(reader, chunk);
    return done;
}
