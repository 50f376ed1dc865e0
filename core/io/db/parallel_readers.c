/* One connection works for one thread at a time. So where the driver can give more that see the very same rows, a
 * reader has subreaders: copies of itself, each on a connection of its own.
 *
 * For probes, each worker has one. To read a whole table, they are given ranges of row ids in rotation:
 *
 *   ids        | 1 to 900 | to 1,800 | to 2,700 | to 3,600 | ...
 *   subreader       0          1          0          1
 *
 * Each holds the next chunk of its range. Fetching takes these in order, and the work item that gets a chunk then has
 * that subreader fetch another, in its process phase. A range is sized to make one chunk. If it makes more, they are
 * all taken before the next range's, so uneven ids or rows cost only speed. */
#include "base/file.h"
#include "io/db/driver.h"

/* A connection has its own copy of the schema, and of some pages. */
#define MIN_SUBREADER_BYTES (512 * KILOBYTE)

enum { MIN_BUFFERS_TO_DIVIDE = 4, FIRST_RANGES_PER_BUFFER = 8 };

struct subreader {
    struct database_reader reader;

    /* Under its database's lock: */
    struct row_id_range range;
    bool has_range, is_filled, has_failed;
    struct database_chunk chunk;
    struct weir_error failure;
};

static void disconnect_subreader(struct subreader *sub)
{
    struct database *database = sub->reader.database;
    database->driver->close_cursor(&sub->reader);
    database->driver->disconnect(database);
}

static void close_subreader(struct subreader *sub)
{
    if (!sub)
        return;
    if (sub->reader.database && sub->reader.cursor)
        disconnect_subreader(sub);
    database_chunk_free(&sub->chunk);
    weir_arena_clear(&sub->reader.arena);
    weir_free(sub);
}

void subreaders_close(struct database_reader *reader)
{
    for (unsigned i = 0; i < MAX_SUBREADERS; i++) {
        close_subreader(reader->subreaders.list[i]);
        reader->subreaders.list[i] = NULL;
    }
}

static size_t room_for_subreader(const struct database_reader *reader)
{
    return operator_allowance(reader->op) / 4 / subreaders_wanted(reader);
}

static bool may_have_subreaders(const struct database_reader *reader)
{
    return reader->database->driver->connect_parallel && !reader->subreaders.are_refused &&
           !reader->database->ran_sql && reader->op->threads > 1 && room_for_subreader(reader) >= MIN_SUBREADER_BYTES &&
           descriptors_are_plentiful();
}

/* With the database locked. The reader does without those that cannot be had, whatever the reason. */
static bool open_subreader(struct database_reader *reader, unsigned place)
{
    struct database *first = reader->database;
    struct subreader *sub = may_have_subreaders(reader) ? weir_alloc(reader->op->memory, sizeof *sub) : NULL;
    if (!sub)
        return false;
    *sub = (struct subreader){.reader = *reader};
    struct database_reader *copy = &sub->reader;
    copy->arena = (struct weir_arena){.memory = reader->op->memory};
    copy->database = database_create(first->session, first->address, &copy->arena);
    copy->cursor = weir_arena_alloc(&copy->arena, 1, first->driver->cursor_size);
    copy->has_own_connection = true;
    if (copy->arena.exhausted || !first->driver->connect_parallel(copy->database, first, room_for_subreader(reader))) {
        close_subreader(sub);
        reader->subreaders.are_refused = true;
        return false;
    }
    reader->subreaders.list[place] = sub;
    return true;
}

struct database_reader *subreader_for(struct database_reader *reader, unsigned worker)
{
    unsigned place = worker % MAX_SUBREADERS;
    pthread_mutex_lock(&reader->database->lock);
    bool has_subreader = reader->subreaders.list[place] || open_subreader(reader, place);
    pthread_mutex_unlock(&reader->database->lock);
    return has_subreader ? &reader->subreaders.list[place]->reader : reader;
}

/* ---- Reading a table in ranges */

/* One less than how many ids it has, which may be too many to count. */
static uint64_t width_of(struct row_id_range range)
{
    return (uint64_t)range.last - (uint64_t)range.first;
}

static void assign_range(struct subreaders *subreaders, struct subreader *sub)
{
    sub->has_range = !subreaders->is_all_assigned;
    if (!sub->has_range) {
        disconnect_subreader(sub);
        return;
    }
    sub->range = subreaders->left;
    sub->reader.range = &sub->range;
    sub->reader.started = sub->reader.ended = false;
    subreaders->is_all_assigned = width_of(subreaders->left) < subreaders->range_size;
    if (!subreaders->is_all_assigned) {
        subreaders->left.first = (int64_t)((uint64_t)subreaders->left.first + subreaders->range_size);
        sub->range.last = subreaders->left.first - 1;
    }
}

void subreaders_divide_table(struct database_reader *reader)
{
    const struct database_driver *driver = reader->database->driver;
    const struct flow_operator *op = reader->op;
    struct subreaders *subreaders = &reader->subreaders;
    if (!may_have_subreaders(reader) || !driver->find_row_ids || !driver->find_row_ids(reader, &subreaders->left))
        return;
    uint64_t buffers = width_of(subreaders->left) / op->buffer_rows;
    subreaders->range_size = op->buffer_rows / FIRST_RANGES_PER_BUFFER + 1;
    while (buffers >= MIN_BUFFERS_TO_DIVIDE && subreaders->readers < MIN(subreaders_wanted(reader), buffers) &&
           open_subreader(reader, subreaders->readers))
        assign_range(subreaders, subreaders->list[subreaders->readers++]);
    reader->started = subreaders->readers > 0;
}

/* With the subreader's database locked. A failure is kept, to be reported in row order. */
static void fetch_next(struct subreader *sub)
{
    struct database_reader *reader = &sub->reader;
    const struct database_driver *driver = reader->database->driver;
    if (sub->is_filled || !sub->has_range)
        return;
    sub->has_failed = !chunk_reserve(&sub->chunk, reader->op->buffers, reader->expected_size) ||
                      (!reader->started && !driver->start(reader, NULL, &sub->failure)) ||
                      !driver->fetch(reader, &sub->chunk, &sub->failure);
    reader_expect_like(reader, &sub->chunk);
    sub->is_filled = reader->started = true;
}

void database_read_ahead(const struct database_chunk *chunk)
{
    struct subreader *sub = chunk->sub;
    if (!sub)
        return;
    pthread_mutex_lock(&sub->reader.database->lock);
    fetch_next(sub);
    pthread_mutex_unlock(&sub->reader.database->lock);
}

/* Aims a little below a full chunk, going by the one that was just taken. */
static void resize_ranges(struct subreaders *subreaders, const struct subreader *sub)
{
    const struct flow_operator *op = sub->reader.op;
    double fullness =
        MAX((double)sub->chunk.rows / op->buffer_rows, (double)sub->chunk.size / (double)op->buffer_bytes);
    double ids = sub->reader.ended ? ((double)width_of(sub->range) + 1) * 0.85 / MAX(fullness, 0.25)
                                   : (double)subreaders->range_size / 2;
    subreaders->range_size = (uint64_t)MIN(ids, (double)INT64_MAX) + 1;
}

/* Gives false after a failure, or when the table has ended. */
static bool take_chunk(struct subreaders *subreaders, struct subreader *sub, struct database_chunk *chunk)
{
    fetch_next(sub);
    if (!sub->has_range || sub->has_failed)
        return false;
    resize_ranges(subreaders, sub);
    database_chunk_free(chunk);
    *chunk = sub->chunk;
    chunk->sub = sub;
    sub->chunk = (struct database_chunk){0};
    sub->is_filled = false;
    if (sub->reader.ended) {
        assign_range(subreaders, sub);
        subreaders->current = (subreaders->current + 1) % subreaders->readers;
    }
    return true;
}

bool subreaders_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error)
{
    struct subreaders *subreaders = &reader->subreaders;
    bool goes_on = true, has_failed = false;
    while (goes_on && !chunk->rows) {
        struct subreader *sub = subreaders->list[subreaders->current];
        pthread_mutex_lock(&sub->reader.database->lock);
        goes_on = take_chunk(subreaders, sub, chunk);
        has_failed = sub->has_failed;
        if (has_failed)
            *error = sub->failure;
        pthread_mutex_unlock(&sub->reader.database->lock);
    }
    return !has_failed;
}
