/* Fetching rows by key. */
#include "database/driver.h"

void database_propose_keys(struct database_reader *reader, const struct key_spec *keys, bool keep_order)
{
    bool may_ask = reader->read->order.count || reader->shape.stored_order || !keep_order;
    for (size_t i = 0; i < keys->count; i++)
        may_ask = may_ask && reader_key_is_plain(reader, &keys->parts[i]);
    reader->keys = may_ask ? keys : NULL;
}

bool database_accepts_keys(struct database_reader *reader, bool *accepts, struct weir_error *error)
{
    pthread_mutex_lock(&reader->database->lock);
    bool settled = database_settle(reader->database, error);
    *accepts = reader->keys;
    pthread_mutex_unlock(&reader->database->lock);
    return settled;
}

bool database_probe(struct database_reader *reader, const struct batch *keys, database_take *take, void *context,
                    struct weir_error *error)
{
    const struct database_driver *driver = reader->database->driver;
    struct database_chunk chunk = {0};
    pthread_mutex_lock(&reader->database->lock);
    reader->ended = false;
    bool done = driver->start(reader, keys, error);
    while (done && !reader->ended) {
        chunk.size = chunk.rows = 0;
        done = driver->fetch(reader, &chunk, error);
        if (done && chunk.rows) {
            struct batch *rows = database_decode(reader, &chunk, NULL, error);
            done = rows && take(context, rows, error);
        }
    }
    if (!done)
        driver->close_cursor(reader);
    pthread_mutex_unlock(&reader->database->lock);
    database_chunk_free(&chunk);
    return done;
}
