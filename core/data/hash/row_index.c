#include "base/host.h"
#include "data/columns/gather.h"
#include "data/hash/index_layout.h"

struct row_index *row_index_create(const struct row_index_options *options)
{
    size_t partitions = options->small ? 1 : PARTITIONS;
    struct row_index *index =
        weir_alloc_zeroed(options->memory, 1, sizeof *index + partitions * sizeof(struct index_segment));
    if (!index)
        return NULL;
    index->options = *options;
    index->partition_mask = (uint32_t)partitions - 1;
    index->is_plain = true;
    pthread_mutex_init(&index->lock, NULL);
    run_list_start(&index->runs, options, index->partition_mask);
    index->segment_file = spill_file_start(options->spill);
    return index;
}

static void free_chain(struct index_segment *first)
{
    for (struct index_segment *segment = first, *next; segment; segment = next) {
        next = segment->next;
        weir_free(segment->entries.bytes);
        weir_free(segment->directory);
        if (segment != first)
            weir_free(segment);
    }
}

static void free_partition(struct index_segment *partition)
{
    if (!partition->part_mask) {
        free_chain(partition);
        return;
    }
    for (uint32_t part = 0; part <= partition->part_mask; part++)
        free_chain(&partition->next[part]);
    weir_free(partition->next);
}

void row_index_free(struct row_index *index)
{
    if (!index)
        return;
    run_list_free(&index->runs);
    for (uint32_t partition = 0; partition <= index->partition_mask; partition++)
        free_partition(&index->partitions[partition]);
    spill_file_clear(&index->segment_file);
    pthread_mutex_destroy(&index->lock);
    weir_free(index);
}

bool index_find_room(struct row_index *index, size_t size, size_t limit)
{
    if (atomic_fetch_add(&index->resident, size) + size <= limit)
        return true;
    index->resident -= size;
    return false;
}

void run_list_start(struct run_list *list, const struct row_index_options *options, uint32_t mask)
{
    *list = (struct run_list){.mask = mask};
    for (size_t quarter = 0; quarter < RUN_QUARTERS; quarter++)
        list->files[quarter] = spill_file_start(options->spill);
}

struct index_run *run_list_add(struct run_list *list, struct weir_memory *memory, size_t place)
{
    if (!WEIR_RESERVE(memory, list->runs, list->capacity, place + 1))
        return NULL;
    while (list->count <= place)
        list->runs[list->count++] = NULL;
    return list->runs[place] =
               weir_alloc_zeroed(memory, 1, sizeof(struct index_run) + (list->mask + 2) * sizeof(uint32_t));
}

bool run_move_to_disk(struct row_index *index, struct run_list *list, struct index_run *run, struct weir_error *error)
{
    for (uint32_t quarter = 0; quarter < RUN_QUARTERS; quarter++) {
        uint32_t start = run->starts[quarter_start(list, quarter)], end = run->starts[quarter_start(list, quarter + 1)];
        if (start < end &&
            !spill_file_append(&list->files[quarter], run->bytes + start, end - start, &run->quarters[quarter], error))
            return false;
    }
    index->has_runs_on_disk = true;
    weir_free(run->bytes);
    run->bytes = NULL;
    return true;
}

void run_list_free(struct run_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->runs[i])
            weir_free(list->runs[i]->bytes);
        weir_free(list->runs[i]);
    }
    weir_free(list->runs);
    list->runs = NULL;
    list->count = list->capacity = 0;
    for (size_t quarter = 0; quarter < RUN_QUARTERS; quarter++)
        spill_file_clear(&list->files[quarter]);
}

static bool fill_run(const struct row_index *index, struct index_run *run, const struct key_list *keys,
                     const struct column *packed)
{
    size_t size = keys->count * sizeof(struct entry_header) + packed->offsets[keys->count];
    for (uint32_t row = 0; row < keys->count; row++)
        size += hash_key_long_size(&keys->keys[row]);
    uint32_t *order = weir_alloc(index->options.memory, keys->count * sizeof *order);
    char *out = run->bytes = order && size <= COLUMN_MAX_BYTES ? weir_alloc(index->options.memory, size) : NULL;
    if (!out) {
        weir_free(order);
        return false;
    }
    hashes_partition(keys->hashes, keys->count, 0, index->partition_mask, run->starts, order);
    for (uint32_t partition = 0, next = 0; partition <= index->partition_mask; partition++) {
        for (uint32_t end = run->starts[partition + 1]; next < end; next++) {
            struct span row = column_span(packed, order[next]);
            out = entry_begin(out, (struct entry_header){keys->keys[order[next]], 1, (uint32_t)row.length});
            copy_with_slack(out, row.bytes, row.length);
            out += row.length;
        }
        run->starts[partition + 1] = (uint32_t)(out - run->bytes);
    }
    weir_free(order);
    return true;
}

bool row_index_add(struct row_index *index, size_t sequence, const struct key_list *keys, const struct batch *rows,
                   struct index_limits limits, struct weir_error *error)
{
    if (!keys->count)
        return true;
    pthread_mutex_lock(&index->lock);
    struct index_run *run = run_list_add(&index->runs, index->options.memory, sequence);
    pthread_mutex_unlock(&index->lock);
    struct column packed = {0};
    bool ok = run && batch_pack_rows(&packed, index->options.memory, rows) && fill_run(index, run, keys, &packed);
    column_release(&packed);
    if (!ok)
        return false;
    /* Runs leave room for the segments that are made from them, which are a little larger. */
    size_t size = run->starts[index->partition_mask + 1];
    index->added_rows += keys->count;
    index->added_bytes += size;
    return index_find_room(index, size, limits.resident / 5 * 2) || run_move_to_disk(index, &index->runs, run, error);
}
