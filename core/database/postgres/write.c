/* Rows go in by COPY, and an upsert's by way of a temporary table. While any refused row fails the flow, one COPY
 * stays open from batch to batch. Otherwise each group of rows has a savepoint, as a command's always has. */
#include "database/postgres/postgres.h"

/* The server's verdict comes only when a COPY ends, so a long load ends one now and then. */
#define MOST_UNCONFIRMED_BYTES (64 * MEGABYTE)

static bool is_streamed(const struct database_writer *writer)
{
    return writer->write->table && step_on_error(writer->step) == ON_ERROR_FAIL;
}

/* Undoes what followed the savepoint, and leaves `error` as it is unless that fails. */
static bool take_back(struct postgres_channel *channel, struct weir_error *error)
{
    return channel_run(channel, "ROLLBACK TO weir_rows; RELEASE weir_rows", error);
}

static bool prepare_with(struct database_writer *writer, const char *sql, const Oid *types, struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    struct postgres_channel *channel = &postgres_link_of(writer->database)->main;
    int count = types ? (int)writer->target_count : 0;
    PGresult *result = channel_finish(
        channel, channel->pq->PQsendPrepare(channel->connection, inserter->name, sql, count, types), error);
    channel->pq->PQclear(result);
    return result != NULL;
}

/* Text takes the type that its place calls for. If the other types do not suit the statement, as a bigint does not
 * suit a function of an integer, they all do. */
static bool prepare_command(struct database_writer *writer, struct weir_error *error)
{
    const char *sql = postgres_number_markers(&writer->statement, &writer->arena);
    Oid *types = WEIR_ARENA_NEW(&writer->arena, Oid, writer->target_count);
    struct postgres_channel *channel = sql && types ? postgres_main(writer->database, error) : NULL;
    if (!channel || !channel_run(channel, "SAVEPOINT weir_rows", error))
        return false;
    for (size_t i = 0; i < writer->target_count; i++)
        types[i] = writer->targets[i].column.native == PG_TEXT ? 0 : (Oid)writer->targets[i].column.native;
    struct weir_error first_try;
    if (prepare_with(writer, sql, types, &first_try))
        return channel_run(channel, "RELEASE weir_rows", error);
    return take_back(channel, error) && prepare_with(writer, sql, NULL, error);
}

static size_t first_key(const struct database_writer *writer)
{
    return writer->target_count - writer->write->keys.count;
}

/* Appends `prefix"a" = weir_new."a"` for some of the targets. */
static void add_pairs(struct weir_text *sql, const struct database_writer *writer, size_t first, size_t end,
                      const char *prefix, const char *between)
{
    for (size_t i = first; i < end; i++) {
        weir_text_format(sql, "%s%s", i > first ? between : "", prefix);
        weir_text_add_quoted(sql, writer->targets[i].column.name, '"');
        weir_text_add(sql, " = weir_new.");
        weir_text_add_quoted(sql, writer->targets[i].column.name, '"');
    }
}

/* Unlike ON CONFLICT, this needs no unique index, and an update needs no value for other NOT NULL columns. */
static const char *write_merge(struct database_writer *writer, const char *stage)
{
    struct weir_text sql = {.memory = writer->arena.memory};
    size_t keys = first_key(writer), end = writer->target_count;
    weir_text_format(&sql, "ANALYZE %s (", stage);
    writer_add_names(&sql, writer, keys);
    weir_text_add(&sql, "); WITH weir_new AS (SELECT DISTINCT ON (");
    writer_add_names(&sql, writer, keys);
    weir_text_format(&sql, ") * FROM %s ORDER BY ", stage);
    writer_add_names(&sql, writer, keys);
    weir_text_add(&sql, ", weir_row DESC)");
    if (keys) {
        weir_text_format(&sql, ", weir_updates AS (UPDATE %s AS weir_old SET ", writer->sql_name);
        add_pairs(&sql, writer, 0, keys, "", ", ");
        weir_text_add(&sql, " FROM weir_new WHERE ");
        add_pairs(&sql, writer, keys, end, "weir_old.", " AND ");
        weir_text_add(&sql, ")");
    }
    weir_text_format(&sql, " INSERT INTO %s (", writer->sql_name);
    writer_add_names(&sql, writer, 0);
    weir_text_add(&sql, ") OVERRIDING SYSTEM VALUE SELECT ");
    writer_add_names(&sql, writer, 0);
    weir_text_format(&sql, " FROM weir_new WHERE NOT EXISTS (SELECT FROM %s AS weir_old WHERE ", writer->sql_name);
    add_pairs(&sql, writer, keys, end, "weir_old.", " AND ");
    weir_text_format(&sql, ") ORDER BY weir_row; TRUNCATE %s", stage);
    return weir_text_finish(&sql, &writer->arena);
}

static bool create_stage(struct database_writer *writer, struct weir_error *error)
{
    struct postgres_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->arena.memory};
    weir_text_format(&sql, "CREATE TEMP TABLE %s ON COMMIT DROP AS SELECT ", inserter->name);
    writer_add_names(&sql, writer, 0);
    weir_text_format(
        &sql, " FROM %s WITH NO DATA; ALTER TABLE %s ADD weir_row bigint GENERATED ALWAYS AS IDENTITY (CACHE 10000)",
        writer->sql_name, inserter->name);
    if (!is_streamed(writer)) { /* a repeated key splits the group, so that each of its rows is judged */
        weir_text_add(&sql, ", ADD UNIQUE (");
        writer_add_names(&sql, writer, first_key(writer));
        weir_text_add(&sql, ")");
    }
    inserter->merge = write_merge(writer, inserter->name);
    return database_run(writer->database, &sql, error) && inserter->merge;
}

bool postgres_open_inserter(struct database_writer *writer, struct weir_error *error)
{
    struct postgres_inserter *inserter = writer->inserter;
    bool upserts = writer->write->mode == DATABASE_UPSERT;
    inserter->name = weir_arena_format(&writer->arena, "weir_%zu", writer->step->component->index);
    if (!inserter->name)
        return false;
    if (!writer->write->table)
        return prepare_command(writer, error);
    struct weir_text sql = {.memory = writer->arena.memory};
    weir_text_format(&sql, "COPY %s (", upserts ? inserter->name : writer->sql_name);
    writer_add_names(&sql, writer, 0);
    weir_text_add(&sql, ") FROM STDIN");
    inserter->copy = weir_text_finish(&sql, &writer->arena);
    return inserter->copy && (!upserts || create_stage(writer, error));
}

/* DELETE, since TRUNCATE would shut readers out, and then show an empty table to those with an older snapshot. */
static bool empty_table(struct database_writer *writer, struct weir_error *error)
{
    static const char sql[] =
        "SELECT conrelid::regclass FROM pg_constraint WHERE confrelid = $1 AND confdeltype IN ('c', 'n', 'd')";
    struct database_answer children = {0};
    if (!postgres_ask_about(writer->database, sql, writer->sql_name, &writer->arena, &children, error))
        return false;
    for (size_t i = 0; i < children.count; i++)
        if (!database_replaces(writer->database, children.cells[i]))
            return fail_replace_cascades(writer->write->table, children.cells[i], error);
    const char *empty =
        weir_arena_format(&writer->arena, "SET CONSTRAINTS ALL DEFERRED; DELETE FROM %s", writer->sql_name);
    return postgres_ask(writer->database, empty, NULL, NULL, error);
}

/* The lock lets others read, and makes another run that would write the table wait for this one. */
bool postgres_start_inserter(struct database_writer *writer, struct weir_error *error)
{
    enum database_mode mode = writer->write->mode;
    if (mode != DATABASE_REPLACE && mode != DATABASE_UPSERT)
        return true;
    const char *lock = weir_arena_format(&writer->arena, "LOCK %s IN SHARE ROW EXCLUSIVE MODE", writer->sql_name);
    return postgres_ask(writer->database, lock, NULL, NULL, error) &&
           (mode != DATABASE_REPLACE || empty_table(writer, error));
}

static bool pack_command(const struct database_writer *writer, struct database_load *load)
{
    const struct postgres_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->step->buffers};
    const char *at = load->chunk.bytes;
    uint32_t rows = load->chunk.rows;
    for (uint32_t row = 0; row < rows; row++) {
        load->starts[row] = sql.length;
        at += ROW_HEADER;
        weir_text_add(&sql, "EXECUTE ");
        weir_text_add(&sql, inserter->name);
        for (size_t i = 0; i < writer->target_count; i++) {
            weir_text_add(&sql, i ? ", " : "(");
            postgres_add_literal(&sql, cell_read(&at));
        }
        weir_text_add(&sql, writer->target_count ? ");" : ";");
    }
    load->starts[rows] = sql.length;
    database_chunk_free(&load->chunk);
    load->chunk =
        (struct database_chunk){.bytes = sql.bytes, .size = sql.length, .capacity = sql.capacity, .rows = rows};
    return !sql.failed;
}

bool postgres_pack(const struct database_writer *writer, struct database_load *load)
{
    return writer->write->table ? postgres_pack_copy(writer, load) : pack_command(writer, load);
}

bool postgres_end_stream(struct database *database, struct weir_error *error)
{
    struct postgres_link *link = postgres_link_of(database);
    struct database_writer *writer = link->streaming;
    if (!writer)
        return true;
    struct postgres_inserter *inserter = writer->inserter;
    link->streaming = NULL;
    link->main.line = 0;
    if (channel_end_rows(&link->main, error)) {
        inserter->rows_confirmed = inserter->rows_sent;
        inserter->bytes_unconfirmed = 0;
        return true;
    }
    if (link->main.line)
        weir_fail_within(error, "row %s", weir_count_label(inserter->rows_confirmed + link->main.line).text);
    weir_fail_within(error, "loading %s", writer->write->table);
    return database_break(database, error);
}

static bool stream_rows(struct database_writer *writer, struct span rows, uint32_t count, struct weir_error *error)
{
    struct postgres_inserter *inserter = writer->inserter;
    struct postgres_link *link = postgres_link_of(writer->database);
    if (link->streaming != writer && !postgres_ask(writer->database, inserter->copy, NULL, NULL, error))
        return false;
    link->streaming = writer;
    inserter->rows_sent += count;
    inserter->bytes_unconfirmed += rows.length;
    return channel_put_rows(&link->main, rows.bytes, rows.length, error) &&
           (inserter->bytes_unconfirmed < MOST_UNCONFIRMED_BYTES || postgres_end_stream(writer->database, error));
}

static bool try_rows(struct database_writer *writer, struct postgres_channel *channel, struct span rows,
                     struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    struct weir_arena arena = {.memory = writer->step->buffers};
    struct span first = inserter->copy ? text_cell(inserter->copy).span : rows;
    const char *begin = weir_arena_format(&arena, "SAVEPOINT weir_rows; %.*s", (int)first.length, first.bytes);
    const char *end = weir_arena_format(&arena, "%s; RELEASE weir_rows", inserter->merge ? inserter->merge : "");
    bool done = channel_run(channel, begin, error) &&
                (!inserter->copy ||
                 (channel_put_rows(channel, rows.bytes, rows.length, error) && channel_end_rows(channel, error))) &&
                channel_run(channel, end, error);
    weir_arena_clear(&arena);
    return done;
}

enum store_result postgres_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                                 uint32_t *count, struct weir_error *error)
{
    struct span rows = {load->chunk.bytes + load->starts[first], load->starts[first + *count] - load->starts[first]};
    if (is_streamed(writer))
        return stream_rows(writer, rows, *count, error) ? ROWS_STORED : ROWS_FAILED;
    struct postgres_channel *channel = postgres_main(writer->database, error);
    if (!channel)
        return ROWS_FAILED;
    if (try_rows(writer, channel, rows, error))
        return ROWS_STORED;
    return channel->rows_at_fault && take_back(channel, error) ? ROWS_REFUSED : ROWS_FAILED;
}

bool postgres_finish_inserter(struct database_writer *writer, struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    if (!postgres_end_stream(writer->database, error))
        return false;
    return !inserter->merge || !is_streamed(writer) ||
           postgres_ask(writer->database, inserter->merge, NULL, NULL, error) ||
           weir_fail_within(error, "loading %s", writer->write->table);
}

void postgres_close_inserter(struct database_writer *writer)
{
    struct postgres_link *link = postgres_link_of(writer->database);
    if (link->streaming == writer)
        link->streaming = NULL;
}
