#include "base/host.h"
#include "columns/gather.h"
#include "hashing/index_layout.h"

enum {
    PARTITIONS = 256,
    WORK_PER_BYTE = 3 /* building a segment takes its runs' bytes, its own, and about as many to sort them */
};

#define LEAST_SEGMENT_LIMIT (64 * KILOBYTE)
#define MOST_SEGMENT_LIMIT (1024 * MEGABYTE)

struct row_index *row_index_create(const struct row_index_options *options)
{
    size_t partitions = options->small ? 1 : PARTITIONS;
    struct row_index *index =
        weir_alloc_zeroed(options->memory, 1, sizeof *index + partitions * sizeof(struct segment));
    if (!index)
        return NULL;
    index->options = *options;
    index->partition_mask = (uint32_t)partitions - 1;
    index->is_plain = true;
    pthread_mutex_init(&index->lock, NULL);
    return index;
}

static size_t run_size(const struct row_index *index, const struct run *run)
{
    return run->starts[index->partition_mask + 1];
}

static void free_runs(struct row_index *index)
{
    for (size_t i = 0; i < index->run_count; i++) {
        if (index->runs[i])
            weir_free(index->runs[i]->entries.bytes);
        weir_free(index->runs[i]);
    }
    weir_free(index->runs);
    file_close(index->run_file.file);
    index->runs = NULL;
    index->run_count = index->run_capacity = 0;
    index->run_file.file = NULL;
}

void row_index_free(struct row_index *index)
{
    if (!index)
        return;
    free_runs(index);
    for (uint32_t partition = 0; partition <= index->partition_mask; partition++) {
        for (struct segment *first = &index->partitions[partition], *segment = first, *next; segment; segment = next) {
            next = segment->next;
            weir_free(segment->entries.bytes);
            weir_free(segment->directory);
            if (segment != first)
                weir_free(segment);
        }
    }
    file_close(index->segment_file.file);
    pthread_mutex_destroy(&index->lock);
    weir_free(index);
}

uint64_t row_index_take_spilled(struct row_index *index)
{
    return atomic_exchange(&index->spilled, 0);
}

/* Counts the bytes as resident, if there is room for them. */
static bool find_room(struct row_index *index, size_t size, size_t limit)
{
    if (atomic_fetch_add(&index->resident, size) + size <= limit)
        return true;
    index->resident -= size;
    return false;
}

/* With the lock held. */
static bool reserve_on_disk(struct row_index *index, struct scratch_file *scratch, struct extent *extent, size_t size,
                            struct weir_error *error)
{
    if (!scratch->file)
        scratch->file = file_create_spill(index->options.host, index->options.temp_dir, error);
    extent->offset = scratch->size;
    scratch->size += size;
    index->spilled += size;
    return scratch->file;
}

static bool write_reserved(const struct scratch_file *scratch, struct extent *extent, size_t size,
                           struct weir_error *error)
{
    if (!file_write_at(scratch->file, extent->bytes, size, extent->offset, error))
        return false;
    weir_free(extent->bytes);
    extent->bytes = NULL;
    return true;
}

static bool move_to_disk(struct row_index *index, struct scratch_file *scratch, struct extent *extent, size_t size,
                         struct weir_error *error)
{
    pthread_mutex_lock(&index->lock);
    bool ok = reserve_on_disk(index, scratch, extent, size, error);
    pthread_mutex_unlock(&index->lock);
    return ok && write_reserved(scratch, extent, size, error);
}

/* ---- Adding */

static bool fill_run(const struct row_index *index, struct run *run, const struct key_list *keys,
                     const struct column *packed)
{
    size_t size = keys->count * sizeof(struct entry_header) + packed->offsets[keys->count];
    for (uint32_t row = 0; row < keys->count; row++)
        size += hash_key_long_size(&keys->keys[row]);
    uint32_t *order = weir_alloc(index->options.memory, keys->count * sizeof *order);
    if (order && size <= COLUMN_MAX_BYTES)
        run->entries.bytes = weir_alloc(index->options.memory, size);
    char *out = run->entries.bytes;
    if (out)
        hashes_partition(keys->hashes, keys->count, 0, index->partition_mask, run->starts, order);
    for (uint32_t partition = 0, next = 0; out && partition <= index->partition_mask; partition++) {
        for (uint32_t end = run->starts[partition + 1]; next < end; next++) {
            struct span row = column_span(packed, order[next]);
            out = entry_begin(out, (struct entry_header){keys->keys[order[next]], 1, (uint32_t)row.length});
            copy_with_slack(out, row.bytes, row.length);
            out += row.length;
        }
        run->starts[partition + 1] = (uint32_t)(out - run->entries.bytes);
    }
    weir_free(order);
    return out;
}

/* An empty run, which the index owns. */
static struct run *append_run(struct row_index *index, size_t sequence)
{
    struct run *run = NULL;
    pthread_mutex_lock(&index->lock);
    if (WEIR_RESERVE(index->options.memory, index->runs, index->run_capacity, sequence + 1)) {
        while (index->run_count <= sequence)
            index->runs[index->run_count++] = NULL;
        size_t size = sizeof *run + (index->partition_mask + 2) * sizeof *run->starts;
        run = index->runs[sequence] = weir_alloc_zeroed(index->options.memory, 1, size);
    }
    pthread_mutex_unlock(&index->lock);
    return run;
}

bool row_index_add(struct row_index *index, size_t sequence, const struct key_list *keys, const struct batch *rows,
                   struct index_limits limits, struct weir_error *error)
{
    if (!keys->count)
        return true;
    struct run *run = append_run(index, sequence);
    struct column packed = {0};
    bool ok = run && batch_pack_rows(&packed, index->options.memory, rows) && fill_run(index, run, keys, &packed);
    column_release(&packed);
    if (!ok)
        return false;
    /* Runs leave room for the segments that are made from them, which are a little larger. */
    size_t size = run_size(index, run);
    index->added_bytes += size;
    return find_room(index, size, limits.resident / 5 * 2) ||
           move_to_disk(index, &index->run_file, &run->entries, size, error);
}

/* ---- Building */

/* One thread's share of building. */
struct builder {
    struct row_index *index;
    size_t resident_limit, segment_limit;
    struct span *parts; /* one for each run */
    struct weir_error *error;
};

static bool settle_segment(const struct builder *builder, struct segment *segment, size_t size, size_t used)
{
    struct row_index *index = builder->index;
    struct weir_memory *memory = index->options.memory;
    if (used < size / 2) {
        char *bytes = weir_alloc(memory, used);
        if (!bytes)
            return false;
        memcpy(bytes, segment->entries.bytes, used);
        weir_free(segment->entries.bytes);
        segment->entries.bytes = bytes;
        size = used;
    }
    bool is_sparse = segment_directory_size(segment) > size; /* most rows were repeats */
    if (is_sparse && !segment_coarsen(segment, memory, used))
        return false;
    if (find_room(index, size + segment_directory_size(segment), builder->resident_limit))
        return true;
    index->is_plain = false;
    if (!segment_coarsen(segment, memory, used))
        return false;
    index->resident += segment_directory_size(segment);
    return move_to_disk(index, &index->segment_file, &segment->entries, used, builder->error);
}

static size_t part_size(const struct run *run, uint32_t partition)
{
    return run ? run->starts[partition + 1] - run->starts[partition] : 0;
}

static bool build_segment(const struct builder *builder, struct segment *segment, uint32_t partition, size_t first_run,
                          size_t end_run, size_t size)
{
    struct row_index *index = builder->index;
    char *buffer = weir_alloc(index->options.memory, index->run_file.file ? size : 0), *free_space = buffer;
    size_t part_count = 0, used = 0;
    bool ok = buffer;
    for (size_t i = first_run; ok && i < end_run; i++) {
        const struct run *run = index->runs[i];
        size_t length = part_size(run, partition);
        if (length && run->entries.bytes) {
            builder->parts[part_count++] = (struct span){run->entries.bytes + run->starts[partition], length};
        } else if (length) {
            uint64_t offset = run->entries.offset + run->starts[partition];
            ok = file_read_at(index->run_file.file, free_space, length, offset, builder->error);
            builder->parts[part_count++] = (struct span){free_space, length};
            free_space += length;
        }
    }
    ok = ok && segment_build(index, segment, builder->parts, part_count, size, &used);
    weir_free(buffer);
    return ok && settle_segment(builder, segment, size, used);
}

static bool build_partition(const struct builder *builder, uint32_t partition)
{
    struct row_index *index = builder->index;
    struct segment *segment = &index->partitions[partition];
    for (size_t first = 0, end = 0; first < index->run_count; first = end) {
        if (*index->options.stopping)
            return weir_fail(builder->error, "stopped");
        size_t size = 0;
        while (end < index->run_count && size < builder->segment_limit)
            size += part_size(index->runs[end++], partition);
        if (size && segment->directory) {
            index->is_plain = false;
            segment = segment->next = weir_alloc_zeroed(index->options.memory, 1, sizeof *segment);
        }
        if (size && !(segment && build_segment(builder, segment, partition, first, end, size)))
            return false;
    }
    return true;
}

/* With the lock held. Once some runs are on disk, memory is better spent on segments than on the other runs. */
static bool move_runs_to_disk(struct row_index *index, struct weir_error *error)
{
    for (size_t i = 0; index->run_file.file && i < index->run_count; i++) {
        struct run *run = index->runs[i];
        if (!run || !run->entries.bytes)
            continue;
        size_t size = run_size(index, run);
        if (!reserve_on_disk(index, &index->run_file, &run->entries, size, error) ||
            !write_reserved(&index->run_file, &run->entries, size, error))
            return false;
        index->resident -= size;
    }
    return true;
}

bool row_index_build(struct row_index *index, struct index_limits limits, struct weir_error *error)
{
    /* Fewer threads build, if that lets each partition be one segment. */
    size_t usual_size = MAX(index->added_bytes / (index->partition_mask + 1) * 5 / 4, LEAST_SEGMENT_LIMIT);
    size_t most_builders = MAX(limits.working / WORK_PER_BYTE / usual_size, 1);
    size_t segment_limit = MIN(limits.working / WORK_PER_BYTE / most_builders, MOST_SEGMENT_LIMIT);
    struct builder builder = {index, limits.resident, MAX(segment_limit, LEAST_SEGMENT_LIMIT), NULL, error};

    pthread_mutex_lock(&index->lock);
    bool ok = true;
    if (index->builders < most_builders && index->next_partition <= index->partition_mask) {
        index->builders++;
        builder.parts = weir_alloc(index->options.memory, index->run_count * sizeof *builder.parts);
        ok = builder.parts && move_runs_to_disk(index, error);
        while (ok && index->next_partition <= index->partition_mask) {
            uint32_t partition = index->next_partition++;
            pthread_mutex_unlock(&index->lock);
            ok = build_partition(&builder, partition);
            pthread_mutex_lock(&index->lock);
        }
        index->next_partition = index->partition_mask + 1;
        if (--index->builders == 0)
            free_runs(index);
    }
    pthread_mutex_unlock(&index->lock);
    weir_free(builder.parts);
    return ok;
}
