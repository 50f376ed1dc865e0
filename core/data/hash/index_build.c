#include "base/host.h"
#include "data/hash/index_layout.h"

enum {
    WORK_PER_BYTE = 3, /* building a segment takes its runs' bytes, its own, and about as many to sort them */
    MIN_DISK_BUCKET = 512,
    BLOCK_OVERHEAD = 2 * WEIR_BLOCK_SLACK
};

#define MIN_SEGMENT_LIMIT (64 * KILOBYTE)
#define MAX_SEGMENT_LIMIT (1024 * MEGABYTE)

/* One thread's share of building. */
struct index_builder {
    struct row_index *index;
    size_t resident_limit, segment_limit, disk_bucket;
    struct weir_error *error;
    /* Fresh memory is slow, so these serve one partition after another. */
    char *read_block, *spare_block;
};

/* Goes through one partition of a list of runs, a segment's worth at a time. */
struct run_reader {
    const struct run_list *list;
    uint32_t partition;
    size_t next_run;
    struct entry_spans entries;
};

static size_t size_in_run(const struct run_reader *reader, size_t number)
{
    const struct index_run *run = reader->list->runs[number];
    return run ? run->starts[reader->partition + 1] - run->starts[reader->partition] : 0;
}

static void forget_entries(struct run_reader *reader)
{
    weir_free(reader->entries.spans);
    reader->entries = (struct entry_spans){0};
}

/* What it held is lost. */
static char *fit_block(const struct index_builder *builder, char **block, size_t size)
{
    const struct row_index *index = builder->index;
    if (!*block || memory_block_size(*block) < size + BLOCK_OVERHEAD) {
        weir_free(*block);
        *block = weir_alloc(index->options.memory, index->has_runs_on_disk ? size + size / 16 : size);
    }
    return *block;
}

/* Gives no entries at the end. */
static bool read_entries(struct index_builder *builder, struct run_reader *reader)
{
    const struct row_index *index = builder->index;
    struct entry_spans *entries = &reader->entries;
    forget_entries(reader);
    if (*index->options.stopping)
        return weir_fail(builder->error, "stopped");
    size_t first = reader->next_run, on_disk = 0;
    for (; reader->next_run < reader->list->count && entries->size < builder->segment_limit; reader->next_run++) {
        size_t size = size_in_run(reader, reader->next_run);
        entries->size += size;
        on_disk += size && !reader->list->runs[reader->next_run]->bytes ? size : 0;
    }
    if (!entries->size)
        return true;
    entries->spans = weir_alloc(index->options.memory, (reader->next_run - first) * sizeof *entries->spans);
    char *free_space = fit_block(builder, &builder->read_block, on_disk);
    bool ok = entries->spans && free_space;
    for (size_t number = first; ok && number < reader->next_run; number++) {
        const struct index_run *run = reader->list->runs[number];
        size_t size = size_in_run(reader, number);
        if (size && run->bytes) {
            entries->spans[entries->count++] = (struct span){run->bytes + run->starts[reader->partition], size};
        } else if (size) {
            uint32_t quarter = quarter_of(reader->list, reader->partition);
            uint64_t offset = run->quarters[quarter].offset + run->starts[reader->partition] -
                              run->starts[quarter_start(reader->list, quarter)];
            ok = file_read_at(run->quarters[quarter].file, free_space, size, offset, builder->error);
            entries->spans[entries->count++] = (struct span){free_space, size};
            free_space += size;
        }
    }
    return ok;
}

/* Leaves a segment that was just built in memory, or moves it to disk. */
static bool place_segment(struct index_builder *builder, struct index_segment *segment, size_t used)
{
    struct row_index *index = builder->index;
    struct weir_memory *memory = index->options.memory;
    if (used <
        memory_block_size(segment->entries.bytes) / 2) { /* most rows were repeats, or the block was a larger one's */
        char *bytes = weir_alloc(memory, used);
        if (!bytes)
            return false;
        memcpy(bytes, segment->entries.bytes, used);
        builder->spare_block = segment->entries.bytes;
        segment->entries.bytes = bytes;
        if (!segment_coarsen(segment, memory, used, sizeof(struct entry_header)))
            return false;
    }
    size_t footprint = memory_block_size(segment->entries.bytes) + memory_block_size(segment->directory);
    /* Where most of the index will be on disk, memory is better spent on sweeping it. */
    bool is_worth_keeping = used * (index->partition_mask + 1) / 2 <= builder->resident_limit;
    if (is_worth_keeping && index_find_room(index, footprint, builder->resident_limit))
        return true;
    index->is_plain = false;
    if (!segment_coarsen(segment, memory, used, builder->disk_bucket))
        return false;
    index->resident += segment_directory_size(segment);
    index->segment_bytes_on_disk += used;
    weir_free(builder->spare_block);
    builder->spare_block = segment->entries.bytes;
    segment->entries.bytes = NULL;
    return spill_file_append(&index->segment_file, builder->spare_block, used, &segment->entries, builder->error);
}

static bool build_segment(struct index_builder *builder, const struct entry_spans *entries,
                          struct index_segment *segment)
{
    size_t used = 0;
    segment->entries.bytes = fit_block(builder, &builder->spare_block, entries->size);
    builder->spare_block = NULL;
    return segment->entries.bytes && segment_build(builder->index, segment, entries, &used) &&
           place_segment(builder, segment, used);
}

static bool build_chain(struct index_builder *builder, struct run_reader reader, struct index_segment *segment)
{
    struct row_index *index = builder->index;
    bool ok;
    while ((ok = read_entries(builder, &reader)) && reader.entries.size) {
        if (segment->directory) {
            index->is_plain = false;
            segment = segment->next = weir_alloc_zeroed(index->options.memory, 1, sizeof *segment);
        }
        ok = segment && build_segment(builder, &reader.entries, segment);
        if (!ok)
            break;
    }
    forget_entries(&reader);
    return ok;
}

static bool split_runs(struct index_builder *builder, struct run_reader reader, struct run_list *runs)
{
    struct row_index *index = builder->index;
    bool ok;
    while ((ok = read_entries(builder, &reader)) && reader.entries.size) {
        struct index_run *run = run_list_add(runs, index->options.memory, runs->count);
        ok = run && run_fill_from_entries(run, index->options.memory, &reader.entries, runs->mask) &&
             run_move_to_disk(index, runs, run, builder->error);
        if (!ok)
            break;
    }
    forget_entries(&reader);
    return ok;
}

static bool build_partition(struct index_builder *builder, uint32_t partition)
{
    struct row_index *index = builder->index;
    struct index_segment *segment = &index->partitions[partition];
    struct run_reader reader = {.list = &index->runs, .partition = partition};
    uint64_t size = 0;
    for (size_t number = 0; number < index->runs.count; number++)
        size += size_in_run(&reader, number);
    if (size <= builder->segment_limit || !index->has_runs_on_disk)
        return build_chain(builder, reader, segment);

    uint32_t parts = 2;
    while (parts < PARTITIONS && size / parts > builder->segment_limit / 4 * 3)
        parts *= 2;
    segment->next = weir_alloc_zeroed(index->options.memory, parts, sizeof *segment);
    if (!segment->next)
        return false;
    segment->part_mask = parts - 1;
    struct run_list runs;
    run_list_start(&runs, &index->options, segment->part_mask);
    weir_free(builder->spare_block);
    builder->spare_block = NULL;
    bool ok = split_runs(builder, reader, &runs);
    for (uint32_t part = 0; ok && part < parts; part++)
        ok = build_chain(builder, (struct run_reader){.list = &runs, .partition = part}, &segment->next[part]);
    run_list_free(&runs);
    return ok;
}

/* Once some runs are on disk, memory is better spent on segments than on the other runs. */
static bool move_runs_to_disk(struct row_index *index, struct weir_error *error)
{
    for (size_t i = 0; index->has_runs_on_disk && i < index->runs.count; i++) {
        struct index_run *run = index->runs.runs[i];
        if (!run || !run->bytes)
            continue;
        if (!run_move_to_disk(index, &index->runs, run, error))
            return false;
        index->resident -= run->starts[index->partition_mask + 1];
    }
    return true;
}

static void count_built(struct row_index *index, uint32_t partition)
{
    struct run_list *runs = &index->runs;
    uint32_t quarter = quarter_of(runs, partition);
    if (++index->built_in_quarter[quarter] == quarter_start(runs, quarter + 1) - quarter_start(runs, quarter))
        spill_file_clear(&runs->files[quarter]);
}

/* Called and returns with the lock held. */
static bool build_partitions(struct index_builder *builder)
{
    struct row_index *index = builder->index;
    bool ok = index->builders++ > 0 || move_runs_to_disk(index, builder->error);
    while (ok && index->next_partition <= index->partition_mask) {
        uint32_t partition = index->next_partition++;
        pthread_mutex_unlock(&index->lock);
        ok = build_partition(builder, partition);
        count_built(index, partition);
        pthread_mutex_lock(&index->lock);
    }
    index->next_partition = index->partition_mask + 1;
    if (--index->builders == 0)
        run_list_free(&index->runs);
    return ok;
}

bool row_index_build(struct row_index *index, struct index_limits limits, struct weir_error *error)
{
    size_t usual_size = MAX(index->added_bytes / (index->partition_mask + 1) * 5 / 4, MIN_SEGMENT_LIMIT);
    /* An index that is far too large lends its own memory to building. */
    size_t wanted = usual_size * WORK_PER_BYTE * limits.threads;
    bool lends = wanted > limits.working && index->added_bytes / 4 > limits.resident;
    size_t lent = lends ? MIN(wanted - limits.working, limits.resident / 4 * 3) : 0;
    /* Fewer threads build, if that saves splitting the partitions. */
    size_t room = MAX((limits.working + lent) / WORK_PER_BYTE, MIN_SEGMENT_LIMIT);
    size_t max_builders = MAX(MIN(room / usual_size, limits.threads), 1);
    /* The directories of what is on disk take no more than building does. */
    size_t disk_bucket = MAX(index->added_bytes * sizeof(uint32_t) / room, (size_t)MIN_DISK_BUCKET);
    struct index_builder builder = {index, limits.resident - lent, MIN(room / max_builders, MAX_SEGMENT_LIMIT),
                                    disk_bucket, .error = error};

    pthread_mutex_lock(&index->lock);
    bool ok =
        index->builders >= max_builders || index->next_partition > index->partition_mask || build_partitions(&builder);
    pthread_mutex_unlock(&index->lock);
    weir_free(builder.read_block);
    weir_free(builder.spare_block);
    return ok;
}
