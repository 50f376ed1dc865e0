/* Rows go in by COPY, some by way of a staging table. While any refused row fails the flow, one COPY stays open from
 * batch to batch. Otherwise each group of rows has a savepoint, as a command's always has. So do those that might be
 * refused only after their COPY, so that the row can be named. */
#include "io/db/postgres/postgres.h"

/* The server reports a bad row only when a COPY ends, so a long load ends one now and then. */
#define MAX_UNCONFIRMED_BYTES (64 * MEGABYTE)

/* Undoes what followed the savepoint, and leaves `error` as it is unless that fails. */
static bool roll_back_rows(struct postgres_channel *channel, struct weir_error *error)
{
    return channel_run(channel, "ROLLBACK TO weir_rows; RELEASE weir_rows", error);
}

static bool prepare_with(struct database_writer *writer, const char *sql, const Oid *types, struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    struct postgres_channel *channel = &postgres_link_of(writer->database)->main;
    int count = types ? (int)writer->target_count : 0;
    int sent = channel->pq->PQsendPrepare(channel->connection, inserter->name, sql, count, types);
    return channel_complete(channel, sent, error);
}

/* Text takes the type that its place calls for. If the other types do not suit the statement, as a bigint does not
 * suit a function of an integer, they all do. */
static bool prepare_command(struct database_writer *writer, struct weir_error *error)
{
    const char *sql = postgres_replace_markers(&writer->statement, false, &writer->arena);
    Oid *types = WEIR_ARENA_NEW(&writer->arena, Oid, writer->target_count);
    struct postgres_channel *channel = sql && types ? postgres_main(writer->database, error) : NULL;
    if (!channel || !channel_run(channel, "SAVEPOINT weir_rows", error))
        return false;
    for (size_t i = 0; i < writer->target_count; i++)
        types[i] = writer->targets[i].column.native == PG_TEXT ? 0 : (Oid)writer->targets[i].column.native;
    struct weir_error first_try;
    if (prepare_with(writer, sql, types, &first_try))
        return channel_run(channel, "RELEASE weir_rows", error);
    return roll_back_rows(channel, error) && prepare_with(writer, sql, NULL, error);
}

static bool choose_route(struct database_writer *writer, struct weir_error *error)
{
    struct postgres_inserter *inserter = writer->inserter;
    if (!postgres_find_traits(writer->database, writer->sql_name, &writer->arena, &inserter->traits, error) ||
        !(inserter->losses = postgres_find_losses(writer, error)))
        return false;
    bool upserts = writer->write->mode == DATABASE_UPSERT;
    inserter->is_staged = upserts || inserter->traits.needs_insert;
    for (size_t i = 0; i < writer->target_count; i++)
        inserter->is_staged |= inserter->losses[i].condition != NULL;
    bool is_checked_in_copy = !postgres_counts_rows(writer) && (upserts || !inserter->is_staged);
    bool needs_one_statement = inserter->traits.is_own_parent && !inserter->traits.has_heirs;
    inserter->is_streamed =
        operator_on_error(writer->op) == ON_ERROR_FAIL && (is_checked_in_copy || needs_one_statement);
    return true;
}

bool postgres_open_inserter(struct database_writer *writer, struct weir_error *error)
{
    struct postgres_inserter *inserter = writer->inserter;
    inserter->name = weir_arena_format(&writer->arena, "weir_%u", postgres_link_of(writer->database)->writer_count++);
    if (!inserter->name)
        return false;
    if (!writer->write->table)
        return prepare_command(writer, error) &&
               postgres_check_clock_defaults(writer->database, writer->statement.text, error);
    if (!postgres_find_fixed_targets(writer, error) || !choose_route(writer, error) ||
        !postgres_plan_sequences(writer, NULL, error))
        return false;
    struct weir_text sql = {.memory = writer->arena.memory};
    weir_text_format(&sql, IN_DATABASES_ZONE "COPY %s (", inserter->is_staged ? inserter->name : writer->sql_name);
    writer_add_each(&sql, writer, ALL_TARGETS, "@", ", ");
    weir_text_add(&sql, ") FROM STDIN");
    inserter->copy = weir_text_finish(&sql, &writer->arena);
    return inserter->copy && (!inserter->is_staged || postgres_create_stage(writer, error));
}

const char *postgres_insert_obstacle(struct database *database, const struct database_write *write,
                                     const char *sql_name, struct weir_arena *arena)
{
    struct postgres_table_traits traits = {0};
    if (!postgres_find_traits(database, sql_name, arena, &traits, &(struct weir_error){0}))
        return "the table could not be looked at";
    struct database_writer dry_writer = {
        .database = database, .write = write, .sql_name = sql_name, .arena = {.memory = arena->memory}};
    bool cascades = write->mode == DATABASE_REPLACE && !postgres_check_replace(&dry_writer, &(struct weir_error){0});
    weir_arena_clear(&dry_writer.arena);
    if (cascades)
        return CASCADE_OBSTACLE;
    if (traits.may_skip && !write->allows_skips)
        return "the table has a trigger or rule, and the engine must see that no row is dropped";
    return traits.may_use_clock && postgres_link_of(database)->zone.text[0]
               ? "the table's defaults or triggers must see the database's own time zone"
               : NULL;
}

/* DELETE, since TRUNCATE would shut readers out, and then show an empty table to those with an older snapshot. */
static bool empty_table(struct database_writer *writer, struct weir_error *error)
{
    const char *empty = weir_arena_format(
        &writer->arena, IN_DATABASES_ZONE "SET CONSTRAINTS ALL DEFERRED; DELETE FROM %s", writer->sql_name);
    return postgres_check_replace(writer, error) && database_run(writer->database, empty, error) &&
           (!postgres_counts_rows(writer) || writer_check_emptied(writer, error));
}

/* The lock lets others read, and makes another run that would write the table wait for this one. */
bool postgres_start_inserter(struct database_writer *writer, struct weir_error *error)
{
    enum database_mode mode = writer->write->mode;
    if (mode != DATABASE_REPLACE && mode != DATABASE_UPSERT)
        return true;
    const char *lock = weir_arena_format(&writer->arena, "LOCK %s IN SHARE ROW EXCLUSIVE MODE", writer->sql_name);
    return database_run(writer->database, lock, error) && (mode != DATABASE_REPLACE || empty_table(writer, error));
}

/* A command's rows become EXECUTE statements. */
bool postgres_pack(const struct database_writer *writer, struct database_load *load)
{
    if (writer->write->table)
        return postgres_pack_copy(writer, load);
    const struct postgres_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->op->buffers};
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

static bool check_stored(const struct database_writer *writer, uint64_t rows, struct weir_error *error)
{
    return !postgres_counts_rows(writer) || postgres_link_of(writer->database)->main.changed >= rows ||
           fail_row_skipped(error);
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
    if (channel_end_rows(&link->main, error) &&
        check_stored(writer, inserter->rows_sent - inserter->rows_confirmed, error)) {
        inserter->rows_confirmed = inserter->rows_sent;
        inserter->bytes_unconfirmed = 0;
        return true;
    }
    postgres_explain_loss(writer, error);
    if (link->main.line)
        weir_fail_within(error, "row %s", weir_count_label(inserter->rows_confirmed + link->main.line).text);
    weir_fail_within(error, "loading %s", writer->write->table);
    return database_fail_flow(database, error);
}

static bool stream_rows(struct database_writer *writer, struct span rows, uint32_t count, struct weir_error *error)
{
    struct postgres_inserter *inserter = writer->inserter;
    struct postgres_link *link = postgres_link_of(writer->database);
    if (link->streaming != writer && !database_run(writer->database, inserter->copy, error))
        return false;
    link->streaming = writer;
    inserter->rows_sent += count;
    inserter->bytes_unconfirmed += rows.length;
    return channel_put_rows(&link->main, rows.bytes, rows.length, error) &&
           (inserter->bytes_unconfirmed < MAX_UNCONFIRMED_BYTES || postgres_end_stream(writer->database, error));
}

static bool run_commands(struct database_writer *writer, struct postgres_channel *channel, struct span rows,
                         struct weir_error *error)
{
    static const char begin[] = "SAVEPOINT weir_rows; " IN_UTC;
    if (rows.length > MEGABYTE && !rows.bytes[rows.length]) /* a copy would strain the budget */
        return channel_run(channel, begin, error) && channel_run(channel, rows.bytes, error);
    struct weir_text sql = {.memory = writer->op->buffers};
    weir_text_add(&sql, begin);
    weir_text_append(&sql, rows.bytes, rows.length);
    bool done = !sql.failed && channel_run(channel, sql.bytes, error);
    weir_text_free(&sql);
    return done;
}

/* A trigger that hands a row to one of the table's heirs also reports that it stored none. */
static bool copy_rows(struct database_writer *writer, struct postgres_channel *channel, struct span rows,
                      uint64_t count, struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    bool counts = postgres_counts_rows(writer), asks_heirs = counts && inserter->traits.has_heirs;
    uint64_t before = 0, after = 0;
    struct weir_text begin = {.memory = writer->op->buffers};
    weir_text_format(&begin, "SAVEPOINT weir_rows; %s", inserter->copy);
    bool done = !begin.failed && (!asks_heirs || postgres_count_inserts(writer, &before, error)) &&
                channel_run(channel, begin.bytes, error) && channel_put_rows(channel, rows.bytes, rows.length, error) &&
                channel_end_rows(channel, error) &&
                (!inserter->is_staged || postgres_empty_stage(writer, &count, error));
    weir_text_free(&begin);
    if (!done || !counts || channel->changed >= count)
        return done;
    if (asks_heirs && !postgres_count_inserts(writer, &after, error))
        return false;
    channel->rows_at_fault = true;
    return after - before >= count || fail_row_skipped(error);
}

enum store_result postgres_store(struct database_writer *writer, const struct database_load *load, uint32_t first,
                                 uint32_t *count, struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    struct span rows = {load->chunk.bytes + load->starts[first], load->starts[first + *count] - load->starts[first]};
    if (inserter->is_streamed)
        return stream_rows(writer, rows, *count, error) ? ROWS_STORED : ROWS_FAILED;
    struct postgres_channel *channel = postgres_main(writer->database, error);
    if (!channel)
        return ROWS_FAILED;
    channel->rows_at_fault = false;
    if (inserter->copy ? copy_rows(writer, channel, rows, *count, error) : run_commands(writer, channel, rows, error))
        return channel_run(channel, "RELEASE weir_rows", error) ? ROWS_STORED : ROWS_FAILED;
    postgres_explain_loss(writer, error);
    return channel->rows_at_fault && roll_back_rows(channel, error) ? ROWS_REFUSED : ROWS_FAILED;
}

bool postgres_finish_inserter(struct database_writer *writer, struct weir_error *error)
{
    const struct postgres_inserter *inserter = writer->inserter;
    if (!postgres_end_stream(writer->database, error))
        return false;
    uint64_t rows = inserter->rows_sent;
    if (inserter->is_staged && inserter->is_streamed &&
        !(postgres_empty_stage(writer, &rows, error) && check_stored(writer, rows, error)))
        return weir_fail_within(error, "loading %s", writer->write->table);
    struct postgres_link *link = postgres_link_of(writer->database);
    link->before_commit.memory = link->after_task.memory = writer->database->session->memory;
    if (inserter->is_staged || !inserter->copy)
        weir_text_format(&link->after_task, "%s %s; ", inserter->copy ? "DROP TABLE" : "DEALLOCATE", inserter->name);
    return !link->after_task.failed && postgres_plan_sequences(writer, &link->before_commit, error);
}

void postgres_close_inserter(struct database_writer *writer)
{
    struct postgres_link *link = postgres_link_of(writer->database);
    if (link->streaming == writer)
        link->streaming = NULL;
}
