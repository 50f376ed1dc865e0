/* Fetching rows by key. */
#include "io/db/driver.h"

/* Both sides have the column's own type and compare as they are, so an extracted key is a value of that type. */
static bool reader_key_is_plain(const struct database_reader *reader, const struct key_part *part)
{
    const struct database_column *column = reader_column(reader, part->key.column);
    return !part->key.nocase && (!part->key.nopad || column->is_padded) && part->type.kind != WEIR_FLOAT &&
           part->type.kind != WEIR_TIMESTAMPTZ && weir_types_equal(part->type, part->peer) &&
           weir_types_equal(part->type, column->type);
}

void database_propose_keys(struct database_reader *reader, const struct key_spec *keys, bool keep_order,
                           size_t page_bytes)
{
    bool may_ask = reader->read->order.count || reader->shape.stored_order || !keep_order;
    for (size_t i = 0; i < keys->count; i++)
        may_ask = may_ask && reader_key_is_plain(reader, &keys->parts[i]);
    reader->keys = may_ask ? keys : NULL;
    reader->takes_any_order = !keep_order;
    reader->page_bytes = page_bytes;
}

bool database_accepts_keys(struct database_reader *reader, bool *accepts, struct weir_error *error)
{
    pthread_mutex_lock(&reader->database->lock);
    bool flow_started = database_start_flow(reader->database, error);
    *accepts = reader->keys;
    pthread_mutex_unlock(&reader->database->lock);
    return flow_started;
}

static bool hand_over(const struct database_reader *reader, struct database_chunk *chunk, database_take *take,
                      void *context, struct weir_error *error)
{
    if (!chunk->rows)
        return true;
    struct batch *rows = database_decode(reader, chunk, error);
    chunk->size = chunk->rows = 0;
    return rows && take(context, rows);
}

bool database_probe(struct database_reader *reader, struct work *work, const struct batch *keys, database_take *take,
                    void *context)
{
    struct weir_error *error = &work->error;
    const struct database_driver *driver = reader->database->driver;
    struct database_chunk chunk = {0};
    reader = subreader_for(reader, work->worker);
    pthread_mutex_lock(&reader->database->lock);
    reader->ended = false;
    bool done = chunk_reserve(&chunk, reader->op->buffers, reader->expected_size) && driver->start(reader, keys, error);
    while (done && !reader->ended)
        done = hand_over(reader, &chunk, take, context, error) && driver->fetch(reader, &chunk, error);
    if (!done)
        driver->close_cursor(reader);
    reader_expect_like(reader, &chunk);
    pthread_mutex_unlock(&reader->database->lock);
    /* Mostly these are all the rows, and the connection is free meanwhile. */
    done = done && hand_over(reader, &chunk, take, context, error);
    database_chunk_free(&chunk);
    return done;
}
