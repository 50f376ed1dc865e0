/* One connection works for one thread at a time. So where the driver can give more that see the very same rows, a
 * reader has twins: copies of itself, each on a connection of its own.
 *
 * For probes, each worker has its twin. A whole table is dealt out to them in stretches of row ids, round and round:
 *
 *   ids     | 1 to 900 | to 1,800 | to 2,700 | to 3,600 | ...
 *   twin         0          1          0          1
 *
 * Each twin holds the next chunk of its stretch. Fetching takes them in turn, and the work item that gets a chunk then
 * fills that twin again, in its process phase. Stretches are sized to make one chunk. One that makes more keeps the
 * turn until it ends, so uneven ids or rows cost speed at worst. */
#include "base/file.h"
#include "io/db/driver.h"

/* A connection has its own copy of the schema, and of some pages. */
#define MIN_TWIN_BYTES (512 * KILOBYTE)

enum { MIN_BUFFERS_TO_DIVIDE = 4, FIRST_STRETCHES_PER_BUFFER = 8 };

struct database_twin {
    struct database_reader reader;

    /* Under its database's lock: */
    struct row_id_range stretch;
    bool has_stretch, is_filled, has_failed;
    struct database_chunk chunk;
    struct weir_error failure;
};

static void disconnect_twin(struct database_twin *twin)
{
    struct database *database = twin->reader.database;
    database->driver->close_cursor(&twin->reader);
    database->driver->disconnect(database);
}

static void close_twin(struct database_twin *twin)
{
    if (!twin)
        return;
    if (twin->reader.database && twin->reader.cursor)
        disconnect_twin(twin);
    database_chunk_free(&twin->chunk);
    weir_arena_clear(&twin->reader.arena);
    weir_free(twin);
}

void twins_close(struct database_reader *reader)
{
    for (unsigned i = 0; i < MAX_TWINS; i++) {
        close_twin(reader->twins.list[i]);
        reader->twins.list[i] = NULL;
    }
}

static size_t room_for_twin(const struct database_reader *reader)
{
    return operator_allowance(reader->op) / 4 / twins_wanted(reader);
}

static bool may_have_twins(const struct database_reader *reader)
{
    return reader->database->driver->connect_twin && !reader->twins.are_refused && !reader->database->ran_sql &&
           reader->op->threads > 1 && room_for_twin(reader) >= MIN_TWIN_BYTES && descriptors_are_plentiful();
}

/* With the database locked. The reader does without those that cannot be had, whatever the reason. */
static bool open_twin(struct database_reader *reader, unsigned place)
{
    struct database *first = reader->database;
    struct database_twin *twin = may_have_twins(reader) ? weir_alloc(reader->op->memory, sizeof *twin) : NULL;
    if (!twin)
        return false;
    *twin = (struct database_twin){.reader = *reader};
    struct database_reader *copy = &twin->reader;
    copy->arena = (struct weir_arena){.memory = reader->op->memory};
    copy->database = database_create(first->session, first->address, &copy->arena);
    copy->cursor = weir_arena_alloc(&copy->arena, 1, first->driver->cursor_size);
    copy->stands_alone = true;
    if (copy->arena.exhausted || !first->driver->connect_twin(copy->database, first, room_for_twin(reader))) {
        close_twin(twin);
        reader->twins.are_refused = true;
        return false;
    }
    reader->twins.list[place] = twin;
    return true;
}

struct database_reader *twins_reader_for(struct database_reader *reader, unsigned worker)
{
    unsigned place = worker % MAX_TWINS;
    pthread_mutex_lock(&reader->database->lock);
    bool has_twin = reader->twins.list[place] || open_twin(reader, place);
    pthread_mutex_unlock(&reader->database->lock);
    return has_twin ? &reader->twins.list[place]->reader : reader;
}

/* ---- Reading a table in stretches */

/* One less than how many ids it has, which may be too many to count. */
static uint64_t width_of(struct row_id_range range)
{
    return (uint64_t)range.last - (uint64_t)range.first;
}

static void deal_stretch(struct database_twins *twins, struct database_twin *twin)
{
    twin->has_stretch = !twins->is_dealt;
    if (!twin->has_stretch) {
        disconnect_twin(twin);
        return;
    }
    twin->stretch = twins->left;
    twin->reader.range = &twin->stretch;
    twin->reader.started = twin->reader.ended = false;
    twins->is_dealt = width_of(twins->left) < twins->stretch;
    if (!twins->is_dealt) {
        twins->left.first = (int64_t)((uint64_t)twins->left.first + twins->stretch);
        twin->stretch.last = twins->left.first - 1;
    }
}

void twins_divide_table(struct database_reader *reader)
{
    const struct database_driver *driver = reader->database->driver;
    const struct flow_operator *op = reader->op;
    struct database_twins *twins = &reader->twins;
    if (!may_have_twins(reader) || !driver->find_row_ids || !driver->find_row_ids(reader, &twins->left))
        return;
    uint64_t buffers = width_of(twins->left) / op->buffer_rows;
    twins->stretch = op->buffer_rows / FIRST_STRETCHES_PER_BUFFER + 1;
    while (buffers >= MIN_BUFFERS_TO_DIVIDE && twins->readers < MIN(twins_wanted(reader), buffers) &&
           open_twin(reader, twins->readers))
        deal_stretch(twins, twins->list[twins->readers++]);
    reader->started = twins->readers > 0;
}

/* With the twin's database locked. A failure waits for its turn, as rows do. */
static void fill(struct database_twin *twin)
{
    struct database_reader *reader = &twin->reader;
    const struct database_driver *driver = reader->database->driver;
    if (twin->is_filled || !twin->has_stretch)
        return;
    twin->has_failed = !chunk_reserve(&twin->chunk, reader->op->buffers, reader->expected_size) ||
                       (!reader->started && !driver->start(reader, NULL, &twin->failure)) ||
                       !driver->fetch(reader, &twin->chunk, &twin->failure);
    reader_expect_like(reader, &twin->chunk);
    twin->is_filled = reader->started = true;
}

void database_read_ahead(const struct database_chunk *chunk)
{
    struct database_twin *twin = chunk->twin;
    if (!twin)
        return;
    pthread_mutex_lock(&twin->reader.database->lock);
    fill(twin);
    pthread_mutex_unlock(&twin->reader.database->lock);
}

/* Aims a little below a full chunk, going by the one that was just taken. */
static void resize_stretches(struct database_twins *twins, const struct database_twin *twin)
{
    const struct flow_operator *op = twin->reader.op;
    double fullness =
        MAX((double)twin->chunk.rows / op->buffer_rows, (double)twin->chunk.size / (double)op->buffer_bytes);
    double ids = twin->reader.ended ? ((double)width_of(twin->stretch) + 1) * 0.85 / MAX(fullness, 0.25)
                                    : (double)twins->stretch / 2;
    twins->stretch = (uint64_t)MIN(ids, (double)INT64_MAX) + 1;
}

/* Gives false after a failure, or when the table has ended. */
static bool take_chunk(struct database_twins *twins, struct database_twin *twin, struct database_chunk *chunk)
{
    fill(twin);
    if (!twin->has_stretch || twin->has_failed)
        return false;
    resize_stretches(twins, twin);
    database_chunk_free(chunk);
    *chunk = twin->chunk;
    chunk->twin = twin;
    twin->chunk = (struct database_chunk){0};
    twin->is_filled = false;
    if (twin->reader.ended) {
        deal_stretch(twins, twin);
        twins->turn = (twins->turn + 1) % twins->readers;
    }
    return true;
}

bool twins_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct database_twins *twins = &reader->twins;
    bool goes_on = true, has_failed = false;
    while (goes_on && !chunk->rows) {
        struct database_twin *twin = twins->list[twins->turn];
        pthread_mutex_lock(&twin->reader.database->lock);
        goes_on = take_chunk(twins, twin, chunk);
        has_failed = twin->has_failed;
        if (has_failed)
            *error = twin->failure;
        pthread_mutex_unlock(&twin->reader.database->lock);
    }
    return !has_failed;
}
