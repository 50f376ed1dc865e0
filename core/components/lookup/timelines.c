#include "components/lookup/lookup.h"

#include <stdlib.h>

/* A key with more versions than this gets a timeline; once those take much memory, only a key with very many does. */
enum { FEW_VERSIONS = 32, MANY_VERSIONS = 2048 };
enum { ROWS_IN_MEMORY_BLOCK = 8, DISK_BLOCK_SIZE = 1024, MAX_PIECE_SIZE = 16 * 1024 };

#define MIN_ROOM (64 * KILOBYTE)

struct timeline_record {
    struct hash_key key;
    struct timeline *timeline;
};

void timelines_start(struct timelines *timelines, struct flow_operator *op)
{
    const struct lookup_config *config = op->config;
    bool is_full = config->reference.mode == CACHE_FULL;
    *timelines = (struct timelines){
        .op = op,
        .config = config,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .table = key_table_start(op->memory, sizeof(struct timeline_record)),
        .file = spill_file_start(is_full ? operator_spill_target(op) : operator_temporary_target(op))};
}

/* For sorting, and again for keeping track of what is on disk. */
static size_t working_room(const struct timelines *timelines)
{
    return MAX(operator_allowance(timelines->op) / 8, MIN_ROOM);
}

static struct timeline **timeline_slot(const struct timelines *timelines, uint32_t number)
{
    return &((struct timeline_record *)key_table_record(&timelines->table, number))->timeline;
}

static void timeline_clear(struct timeline *timeline)
{
    weir_free(timeline->blocks);
    byte_heap_clear(&timeline->heap);
}

void timelines_free(struct timelines *timelines)
{
    for (uint32_t number = 0; number < timelines->table.count; number++)
        if (*timeline_slot(timelines, number))
            timeline_clear(*timeline_slot(timelines, number));
    key_table_clear(&timelines->table);
    spill_file_clear(&timelines->file);
}

/* ---- Writing versions that come in order */

struct timeline_writer {
    struct timeline *timeline;
    struct spill_file *file; /* NULL to stay in memory */
    size_t block_size;       /* on disk */
    struct weir_text rows;   /* of the last piece */
    struct piece *piece;
    const struct lookup_config *config;
    moment last;
    size_t last_start; /* in `rows` */
    struct weir_error *error;
};

static bool end_piece(struct timeline_writer *writer)
{
    struct piece *piece = writer->piece;
    struct spill_extent extent = {0};
    if (!piece || writer->rows.failed)
        return !writer->rows.failed;
    piece->size = (uint32_t)writer->rows.length;
    if (writer->file ? !spill_file_append(writer->file, writer->rows.bytes, piece->size, &extent, writer->error)
                     : !(extent.bytes = byte_heap_alloc(&writer->timeline->heap, piece->size)))
        return false;
    piece->rows = extent.bytes ? memcpy(extent.bytes, writer->rows.bytes, piece->size) : NULL;
    piece->file = extent.file;
    piece->offset = extent.offset;
    weir_text_truncate(&writer->rows, 0);
    return true;
}

/* Whether it can make no difference beside the last one, which begins with it. Left in, a great many such would be
 * looked through for every row. */
static bool is_redundant(const struct timeline_writer *writer, const char *row)
{
    const struct lookup_config *config = writer->config;
    const char *last = writer->rows.bytes + writer->last_start;
    return config->duplicates != DUPLICATES_ALL && !writer->rows.failed &&
           version_at(config->as_of, row).until <= version_at(config->as_of, last).until &&
           (config->duplicates == DUPLICATES_FIRST || !rows_differ(config->as_of->shape, config->is_added, last, row));
}

static bool write_version(struct timeline_writer *writer, const struct version *version)
{
    struct timeline *timeline = writer->timeline;
    struct piece *piece = writer->piece;
    if (piece && version->since == writer->last) {
        if (is_redundant(writer, version->row.bytes))
            return true;
        if (writer->rows.length >= MAX_PIECE_SIZE) {
            if (!end_piece(writer) || !(piece->next = byte_heap_alloc(&timeline->heap, sizeof *piece)))
                return false;
            *(writer->piece = piece->next) = (struct piece){0};
        }
    } else if (!piece || piece != &timeline->blocks[timeline->count - 1].piece ||
               (writer->file ? writer->rows.length >= writer->block_size : piece->count >= ROWS_IN_MEMORY_BLOCK)) {
        if (!end_piece(writer) ||
            !WEIR_RESERVE(timeline->heap.memory, timeline->blocks, timeline->capacity, timeline->count + 1))
            return false;
        timeline->blocks[timeline->count] = (struct timeline_block){.first = version->since};
        writer->piece = &timeline->blocks[timeline->count++].piece;
    }
    writer->last = version->since;
    writer->last_start = writer->rows.length;
    writer->piece->count++;
    weir_text_append(&writer->rows, version->row.bytes, version->row.length);
    return true;
}

/* ---- Sorting */

struct numbered_version {
    moment since;
    const char *row;
    uint32_t size, number;
};

static int compare_versions(const void *left, const void *right)
{
    const struct numbered_version *one = left, *other = right;
    return one->since != other->since ? COMPARE(one->since, other->since) : COMPARE(one->number, other->number);
}

/* Some of a list of pieces. */
struct piece_range {
    const struct piece *first;
    size_t count, rows, size;
};

static struct piece_range take_pieces(const struct piece **next, size_t max)
{
    struct piece_range range = {.first = *next};
    for (; *next && range.count < max; *next = (*next)->next, range.count++) {
        range.rows += (*next)->count;
        range.size += (*next)->size;
    }
    return range;
}

static bool sort_in_memory(const struct timelines *timelines, struct piece_range range, struct timeline_writer *writer)
{
    struct byte_heap heap = {.memory = timelines->op->buffers};
    struct numbered_version *versions = weir_alloc(heap.memory, range.rows * sizeof *versions);
    uint32_t count = 0;
    bool ok = versions;
    for (const struct piece *piece = range.first; ok && range.count--; piece = piece->next) {
        const char *row = piece_rows(piece, &heap, writer->error);
        ok = row;
        for (uint32_t i = 0; ok && i < piece->count; i++) {
            struct version version = version_at(timelines->config->as_of, row);
            versions[count] = (struct numbered_version){version.since, row, (uint32_t)version.row.length, count};
            count += version.since != NO_MOMENT;
            row += version.row.length;
        }
    }
    if (ok)
        qsort(versions, count, sizeof *versions, compare_versions);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = write_version(writer,
                           &(struct version){.since = versions[i].since, .row = {versions[i].row, versions[i].size}});
    weir_free(versions);
    byte_heap_clear(&heap);
    return ok;
}

struct timeline_reader {
    struct timeline timeline;
    size_t next_block;
    const struct piece *piece;
    uint32_t rows_left; /* in it, after `version` */
    struct byte_heap heap;
    struct version version; /* at the end, its row is NULL */
};

static bool read_version(const struct as_of *as_of, struct timeline_reader *reader, struct weir_error *error)
{
    const char *row = reader->rows_left ? reader->version.row.bytes + reader->version.row.length : NULL;
    reader->version.row.bytes = NULL;
    if (!row) {
        reader->piece = reader->piece ? reader->piece->next : NULL;
        if (!reader->piece && reader->next_block == reader->timeline.count)
            return true;
        reader->piece = reader->piece ? reader->piece : &reader->timeline.blocks[reader->next_block++].piece;
        reader->rows_left = reader->piece->count;
        byte_heap_clear(&reader->heap);
        if (!(row = piece_rows(reader->piece, &reader->heap, error)))
            return false;
    }
    reader->rows_left--;
    reader->version = version_at(as_of, row);
    return true;
}

static bool sort_versions(const struct timelines *timelines, struct piece_range range, struct timeline_writer writer);

static bool merge_halves(const struct timelines *timelines, struct piece_range range, struct timeline_writer *writer)
{
    struct flow_operator *op = timelines->op;
    struct spill_file file = spill_file_start(operator_spill_target(op));
    struct timeline_reader halves[2];
    bool ok = true;
    for (size_t i = 0; i < 2; i++) {
        halves[i] = (struct timeline_reader){.timeline.heap.memory = op->memory, .heap.memory = op->buffers};
        struct timeline_writer half = {&halves[i].timeline, &file, MAX_PIECE_SIZE, .error = writer->error};
        ok = ok && sort_versions(timelines, take_pieces(&range.first, (range.count + i) / 2), half) &&
             read_version(timelines->config->as_of, &halves[i], writer->error);
    }
    for (const struct version *left = &halves[0].version, *right = &halves[1].version;
         ok && (left->row.bytes || right->row.bytes);) {
        struct timeline_reader *next = &halves[!left->row.bytes || (right->row.bytes && right->since < left->since)];
        ok = write_version(writer, &next->version) && read_version(timelines->config->as_of, next, writer->error);
    }
    for (size_t i = 0; i < 2; i++) {
        timeline_clear(&halves[i].timeline);
        byte_heap_clear(&halves[i].heap);
    }
    spill_file_clear(&file);
    return ok;
}

static bool sort_versions(const struct timelines *timelines, struct piece_range range, struct timeline_writer writer)
{
    struct flow_operator *op = timelines->op;
    if (*op->stopping)
        return weir_fail(writer.error, "stopped");
    /* qsort takes as much again. */
    size_t bytes = range.size + 2 * range.rows * sizeof(struct numbered_version);
    bool fits = range.count == 1 || bytes <= MAX(working_room(timelines) / op->threads, MIN_ROOM);
    writer.rows.memory = op->buffers;
    writer.config = timelines->config;
    bool ok = (fits ? sort_in_memory : merge_halves)(timelines, range, &writer) && end_piece(&writer);
    weir_text_free(&writer.rows);
    return ok;
}

static bool build_timeline(struct timelines *timelines, struct timeline *timeline, struct piece_range range,
                           struct weir_error *error)
{
    struct flow_operator *op = timelines->op;
    size_t bytes = range.size + 2 * range.rows / ROWS_IN_MEMORY_BLOCK * sizeof *timeline->blocks;
    bool spills =
        timelines->config->reference.mode != CACHE_FULL || operator_bytes(op) + bytes > operator_allowance(op) / 4 * 3;
    size_t max_blocks = working_room(timelines) / 4 / sizeof *timeline->blocks;
    struct timeline_writer writer = {timeline, spills ? &timelines->file : NULL,
                                     MAX(range.size / max_blocks, (size_t)DISK_BLOCK_SIZE), .error = error};
    timeline_clear(timeline); /* of what a failed try has left */
    timeline->blocks = NULL;
    timeline->count = timeline->capacity = 0;
    timeline->is_built = sort_versions(timelines, range, writer);
    if (spills)
        count_add(&timelines->disk_overhead, sizeof *timeline + timeline->capacity * sizeof *timeline->blocks);
    return timeline->is_built;
}

/* ---- Finding */

/* With the lock held. */
static const struct timeline *built_timeline(const struct timelines *timelines, const struct key_list *keys, uint32_t i)
{
    uint32_t number = key_table_find(&timelines->table, &keys->keys[i], keys->hashes[i]);
    const struct timeline *timeline = number == NO_ROW ? NULL : *timeline_slot(timelines, number);
    return timeline && timeline->is_built ? timeline : NULL;
}

void timelines_skip(void *context, const struct key_list *keys, bool *is_known)
{
    struct timelines *timelines = context;
    pthread_mutex_lock(&timelines->lock);
    for (uint32_t i = 0; timelines->table.count && i < keys->count; i++)
        is_known[i] |= built_timeline(timelines, keys, i) != NULL;
    pthread_mutex_unlock(&timelines->lock);
}

static struct timeline *add_timeline(struct timelines *timelines, const struct key_list *keys, uint32_t key)
{
    uint32_t number;
    struct timeline *timeline = NULL;
    pthread_mutex_lock(&timelines->lock);
    if (key_table_add(&timelines->table, keys, &key, 1, &number) && !(timeline = *timeline_slot(timelines, number)) &&
        (timeline = *timeline_slot(timelines, number) = byte_heap_alloc(&timelines->table.heap, sizeof *timeline)))
        *timeline = (struct timeline){.lock = PTHREAD_MUTEX_INITIALIZER, .heap.memory = timelines->op->memory};
    pthread_mutex_unlock(&timelines->lock);
    return timeline;
}

bool timelines_find(struct timelines *timelines, const struct matches *matches, const struct timeline **found,
                    struct weir_error *error)
{
    pthread_mutex_lock(&timelines->lock);
    for (uint32_t key = 0; key < matches->key_count; key++)
        found[key] =
            timelines->table.count && !matches->pieces[key] ? built_timeline(timelines, &matches->keys, key) : NULL;
    pthread_mutex_unlock(&timelines->lock);
    for (uint32_t key = 0; key < matches->key_count; key++) {
        const struct piece *next = matches->pieces[key];
        struct piece_range range = take_pieces(&next, SIZE_MAX);
        if (range.rows <= FEW_VERSIONS ||
            (range.rows <= MANY_VERSIONS && count_read(&timelines->disk_overhead) > working_room(timelines)))
            continue;
        struct timeline *timeline = add_timeline(timelines, &matches->keys, key);
        if (!(found[key] = timeline))
            return false;
        pthread_mutex_lock(&timeline->lock);
        bool is_built = timeline->is_built || build_timeline(timelines, timeline, range, error);
        pthread_mutex_unlock(&timeline->lock);
        if (!is_built)
            return false;
    }
    return true;
}
