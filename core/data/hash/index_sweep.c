/* Each batch's keys are ordered by partition, as a run's entries are. A partition is then read once, whole, and answers
 * its slice of every batch. At last each batch collects its answers from every partition:
 *
 *   batch 0  | p0 | p1 |         p0  | batch 0 | batch 1 |
 *   batch 1  | p0 | p1 |   ->    p1  | batch 0 | batch 1 |
 *
 * Keys and answers stay in memory while there is room. */
#include "data/hash/index_sweep.h"

#include "data/hash/index_layout.h"

/* Reading this much more of a file costs about as much as another read. */
enum { BYTES_PER_READ = 4096 };

#define ANSWER_BLOCK_SIZE (128 * KILOBYTE)

/* Not aligned. Its rows follow it. A miss has no answer, and a count of 0 leaves the key unknown. */
struct sweep_answer {
    uint32_t key, count, size;
};

/* Keys, and later in their place the answers. A key is an entry with no rows, whose count is its number. */
struct sweep_slice {
    struct spill_extent extent;
    size_t size;
};

struct swept_batch {
    uint32_t key_count;
    struct sweep_slice slices[PARTITIONS];
};

struct index_sweep {
    const struct row_index *index;
    struct weir_memory *memory;
    size_t capacity, resident_limit, segment_limit;
    struct swept_batch **batches;
    atomic_uint next_partition;
    atomic_int free_sweepers;
    struct spill_file scratch;

    pthread_mutex_t lock;
    struct byte_heap kept; /* under the lock: the slices that are in memory */
};

uint64_t index_sweep_threshold(const struct row_index *index)
{
    uint64_t on_disk = index->segment_bytes_on_disk;
    bool has_small_rows = index->added_bytes < index->added_rows * (SMALL_PIECE_SIZE / 2);
    return on_disk > index->resident && has_small_rows && !index->options.small ? on_disk / BYTES_PER_READ + 1
                                                                                : UINT64_MAX;
}

/* Half of the memory is for the partitions being swept, three eighths for slices, and the rest for lists of those. */
struct index_sweep *index_sweep_create(const struct row_index *index, struct weir_memory *memory,
                                       struct spill_target target, size_t max_bytes, size_t max_batches)
{
    size_t capacity = MIN(max_bytes / 8 / sizeof(struct swept_batch) + 1, max_batches);
    struct index_sweep *sweep = weir_alloc(memory, sizeof *sweep);
    struct swept_batch **batches = weir_alloc_zeroed(memory, capacity, sizeof *batches);
    if (!sweep || !batches) {
        weir_free(sweep);
        weir_free(batches);
        return NULL;
    }
    size_t usual_size = index->segment_bytes_on_disk / PARTITIONS * 5 / 4 + ANSWER_BLOCK_SIZE;
    size_t sweepers = MIN(MAX(max_bytes / 2 / usual_size, 1), (size_t)PARTITIONS);
    *sweep = (struct index_sweep){.index = index,
                                  .memory = memory,
                                  .capacity = capacity,
                                  .resident_limit = max_bytes / 8 * 3,
                                  .segment_limit = max_bytes / 2 / sweepers,
                                  .batches = batches,
                                  .free_sweepers = (int)sweepers,
                                  .scratch = spill_file_start(target),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .kept.memory = memory};
    return sweep;
}

void index_sweep_clear(struct index_sweep *sweep)
{
    for (size_t place = 0; place < sweep->capacity; place++) {
        weir_free(sweep->batches[place]);
        sweep->batches[place] = NULL;
    }
    byte_heap_clear(&sweep->kept);
    sweep->next_partition = 0;
    spill_file_rewind(&sweep->scratch);
}

void index_sweep_free(struct index_sweep *sweep)
{
    if (!sweep)
        return;
    index_sweep_clear(sweep);
    spill_file_clear(&sweep->scratch);
    weir_free(sweep->batches);
    weir_free(sweep);
}

size_t index_sweep_capacity(const struct index_sweep *sweep)
{
    return sweep->capacity;
}

/* Copies the bytes to where they will wait. */
static bool store_bytes(struct index_sweep *sweep, struct span bytes, struct spill_extent *extent,
                        struct weir_error *error)
{
    pthread_mutex_lock(&sweep->lock);
    bool has_room = sweep->kept.size + bytes.length <= sweep->resident_limit;
    *extent = (struct spill_extent){.bytes = has_room ? byte_heap_alloc(&sweep->kept, bytes.length) : NULL};
    pthread_mutex_unlock(&sweep->lock);
    if (has_room)
        return extent->bytes && memcpy(extent->bytes, bytes.bytes, bytes.length);
    return spill_file_append(&sweep->scratch, bytes.bytes, bytes.length, extent, error);
}

/* Puts the slice at `start`, which moves on past it. */
static void place_slice(struct sweep_slice *slice, struct spill_extent *start)
{
    slice->extent = *start;
    start->bytes = start->bytes ? start->bytes + slice->size : NULL;
    start->offset += slice->size;
}

/* Always a copy, since pieces outlast the sweep. */
static const char *copy_slice(const struct sweep_slice *slice, struct byte_heap *heap, struct weir_error *error)
{
    char *copy = byte_heap_alloc(heap, slice->size);
    if (copy && slice->extent.bytes)
        return memcpy(copy, slice->extent.bytes, slice->size);
    return copy && file_read_at(slice->extent.file, copy, slice->size, slice->extent.offset, error) ? copy : NULL;
}

bool index_sweep_add(struct index_sweep *sweep, size_t place, const struct key_list *keys, struct weir_error *error)
{
    size_t size = keys->count * sizeof(struct entry_header);
    for (uint32_t key = 0; key < keys->count; key++)
        size += hash_key_long_size(&keys->keys[key]);
    struct swept_batch *batch = sweep->batches[place] = weir_alloc(sweep->memory, sizeof *batch);
    uint32_t starts[PARTITIONS + 1], *order = weir_alloc(sweep->memory, keys->count * sizeof *order + size);
    if (!batch || !order) {
        weir_free(order);
        return false;
    }
    char *entries = (char *)(order + keys->count), *out = entries;
    batch->key_count = keys->count;
    hashes_partition(keys->hashes, keys->count, 0, PARTITIONS - 1, starts, order);
    for (uint32_t partition = 0; partition < PARTITIONS; partition++) {
        const char *start = out;
        for (uint32_t i = starts[partition]; i < starts[partition + 1]; i++)
            out = entry_begin(out, (struct entry_header){.key = keys->keys[order[i]], .count = order[i]});
        batch->slices[partition].size = (size_t)(out - start);
    }
    struct spill_extent start;
    bool ok = store_bytes(sweep, (struct span){entries, size}, &start, error);
    for (uint32_t partition = 0; ok && partition < PARTITIONS; partition++)
        place_slice(&batch->slices[partition], &start);
    weir_free(order);
    return ok;
}

/* ---- Sweeping */

/* One thread's share. */
struct sweeper {
    struct index_sweep *sweep;
    struct weir_error *error;
    uint32_t partition;
    struct index_segment segment; /* the partition's, with its entries in `loaded` where they can be */
    char *loaded;
    size_t loaded_capacity;
    struct weir_text answers; /* to the batches from `first_unstored` on */
    size_t first_unstored;
};

static struct sweep_slice *slice_at(const struct sweeper *sweeper, size_t place)
{
    const struct index_sweep *sweep = sweeper->sweep;
    return place < sweep->capacity && sweep->batches[place] ? &sweep->batches[place]->slices[sweeper->partition] : NULL;
}

/* One that is too large, or that few keys ask for, is searched where it lies. Its reads are at least close together. */
static bool load_partition(struct sweeper *sweeper)
{
    const struct index_sweep *sweep = sweeper->sweep;
    struct index_segment *segment = &sweeper->segment;
    *segment = sweep->index->partitions[sweeper->partition];
    if (!segment->directory || segment->entries.bytes)
        return true;
    size_t size = segment->directory[(size_t)1 << (64 - segment->shift)], keys = 0;
    for (size_t place = 0; slice_at(sweeper, place); place++)
        keys += slice_at(sweeper, place)->size / sizeof(struct entry_header);
    if (size > sweep->segment_limit || keys * BYTES_PER_READ < size)
        return true;
    if (size > sweeper->loaded_capacity) {
        weir_free(sweeper->loaded);
        sweeper->loaded_capacity = MIN(size + size / 8, sweep->segment_limit);
        sweeper->loaded = weir_alloc(sweep->memory, sweeper->loaded_capacity);
    }
    segment->entries.bytes = sweeper->loaded;
    return sweeper->loaded &&
           file_read_at(segment->entries.file, sweeper->loaded, size, segment->entries.offset, sweeper->error);
}

static void add_answer(struct weir_text *answers, uint32_t key, const struct piece *piece)
{
    bool is_small = piece->rows && !piece->next && piece->size <= SMALL_PIECE_SIZE;
    struct sweep_answer answer = {key, is_small ? piece->count : 0, is_small ? piece->size : 0};
    weir_text_append(answers, (const char *)&answer, sizeof answer);
    if (is_small)
        weir_text_append(answers, piece->rows, piece->size);
}

static bool answer_slice(struct sweeper *sweeper, struct sweep_slice *slice, struct byte_heap *heap)
{
    size_t max = slice->size / sizeof(struct entry_header), before = sweeper->answers.length;
    const char *next = copy_slice(slice, heap, sweeper->error);
    struct key_list keys = {.keys = byte_heap_alloc(heap, max * sizeof *keys.keys),
                            .hashes = byte_heap_alloc(heap, max * sizeof *keys.hashes)};
    uint32_t *numbers = byte_heap_alloc(heap, max * sizeof *numbers);
    struct piece **found = byte_heap_alloc(heap, max * sizeof *found);
    if (!next || !keys.keys || !keys.hashes || !numbers || !found)
        return false;
    for (const char *end = next + slice->size; next < end; keys.count++) {
        struct index_entry entry = entry_at(next);
        keys.keys[keys.count] = entry.key;
        keys.hashes[keys.count] = hash_key_hash(&entry.key);
        numbers[keys.count] = entry.count;
        next = entry.rows;
    }
    struct partitions only = {&sweeper->segment, 0};
    if (!partitions_find(only, &keys, heap, found, sweeper->error))
        return false;
    for (uint32_t i = 0; i < keys.count; i++)
        if (found[i])
            add_answer(&sweeper->answers, numbers[i], found[i]);
    slice->size = sweeper->answers.length - before;
    return !sweeper->answers.failed;
}

static bool store_answers(struct sweeper *sweeper, size_t end)
{
    struct spill_extent start;
    struct span answers = {weir_text_string(&sweeper->answers), sweeper->answers.length};
    if (!store_bytes(sweeper->sweep, answers, &start, sweeper->error))
        return false;
    while (sweeper->first_unstored < end)
        place_slice(slice_at(sweeper, sweeper->first_unstored++), &start);
    weir_text_truncate(&sweeper->answers, 0);
    return true;
}

static bool sweep_partition(struct sweeper *sweeper)
{
    if (*sweeper->sweep->index->options.stopping)
        return weir_fail(sweeper->error, "stopped");
    struct byte_heap heap = {.memory = sweeper->sweep->memory};
    bool ok = load_partition(sweeper);
    sweeper->first_unstored = 0;
    for (size_t place = 0; ok && slice_at(sweeper, place); place++) {
        struct sweep_slice *slice = slice_at(sweeper, place);
        ok = !slice->size || answer_slice(sweeper, slice, &heap);
        if (ok && (sweeper->answers.length >= ANSWER_BLOCK_SIZE || !slice_at(sweeper, place + 1)))
            ok = store_answers(sweeper, place + 1);
        if (heap.size >= ANSWER_BLOCK_SIZE)
            byte_heap_clear(&heap);
    }
    byte_heap_clear(&heap);
    return ok;
}

bool index_sweep_run(struct index_sweep *sweep, struct weir_error *error)
{
    struct sweeper sweeper = {.sweep = sweep, .error = error, .answers.memory = sweep->memory};
    bool ok = true, has_room = sweep->free_sweepers-- > 0;
    while (ok && has_room && (sweeper.partition = sweep->next_partition++) < PARTITIONS)
        ok = sweep_partition(&sweeper);
    weir_free(sweeper.loaded);
    weir_text_free(&sweeper.answers);
    sweep->free_sweepers++;
    return ok;
}

/* ---- Collecting answers */

bool index_sweep_collect(const struct index_sweep *sweep, size_t place, struct byte_heap *heap, bool *is_known,
                         struct piece **found, struct weir_error *error)
{
    const struct swept_batch *batch = sweep->batches[place];
    struct piece *pieces = byte_heap_alloc(heap, batch->key_count * sizeof *pieces);
    memset(is_known, true, batch->key_count);
    memset(found, 0, batch->key_count * sizeof *found);
    for (const struct sweep_slice *slice = batch->slices; pieces && slice < batch->slices + PARTITIONS; slice++) {
        if (!slice->size)
            continue;
        const char *next = copy_slice(slice, heap, error);
        if (!next)
            return false;
        for (const char *end = next + slice->size; next < end;) {
            struct sweep_answer answer;
            memcpy(&answer, next, sizeof answer);
            pieces[answer.key] =
                (struct piece){.count = answer.count, .size = answer.size, .rows = next + sizeof answer};
            is_known[answer.key] = answer.count;
            found[answer.key] = answer.count ? &pieces[answer.key] : NULL;
            next += sizeof answer + answer.size;
        }
    }
    return pieces;
}
