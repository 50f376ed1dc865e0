#include "components/sort/slab.h"

#include "components/sort/radix.h"
#include "data/values/random.h"

#include <stdlib.h>

/* Left for the allocator's own use, so that a slab of whole huge pages takes no more than those. */
enum { BLOCK_OVERHEAD = 2 * WEIR_BLOCK_SLACK };

/* Samples are at least half a stride apart. */
static size_t sample_room(size_t bytes, size_t stride)
{
    return (2 * bytes / stride + 2) * sizeof(struct sort_entry);
}

size_t slab_size_for(size_t rows, size_t bytes, size_t stride)
{
    size_t size = BLOCK_OVERHEAD + sizeof(struct slab) + bytes + (rows + 2) * sizeof(struct sort_entry);
    return size + 2 * sample_room(size, stride);
}

struct slab *slab_create(struct weir_memory *memory, size_t size, size_t stride, struct slab *spare)
{
    bool reuses = spare && memory_block_size(spare) >= size;
    if (!reuses)
        weir_free(spare);
    size = (size - BLOCK_OVERHEAD) / sizeof(struct sort_entry) * sizeof(struct sort_entry);
    struct slab *slab = reuses ? spare : weir_alloc(memory, size);
    if (!slab)
        return NULL;
    struct sort_entry *samples = (struct sort_entry *)((char *)slab + size - sample_room(size, stride));
    *slab = (struct slab){.slice = {.entries = samples, .samples = samples},
                          .free = (char *)(slab + 1),
                          .stride = stride,
                          .until_sample = (int64_t)stride / 2};
    return slab;
}

void slabs_free(struct slab *slab)
{
    while (slab) {
        struct slab *next = slab->next;
        weir_free(slab);
        slab = next;
    }
}

/* The gaps vary, so that keys which repeat with some period cannot hide between the samples. */
static void take_samples(struct slab *slab, struct sort_entry entry)
{
    struct entry_slice *slice = &slab->slice;
    for (size_t taken = 0; slab->until_sample <= 0; taken++) {
        if (taken < SAMPLES_PER_BUCKET)
            slice->samples[slice->sample_count++] = entry;
        uint64_t roll = random_at(entry.digit, slice->sample_count + taken);
        slab->until_sample += (int64_t)(slab->stride / 2 + 1 + random_scaled(roll, slab->stride));
    }
}

void slab_accept(struct slab *slab, size_t rows)
{
    struct sort_entry *entries = slab->slice.entries -= rows;
    slab->slice.count += rows;
    char *row = slab->free;
    for (size_t index = 0; index < rows; index++) {
        uint32_t size = row_header(row).size;
        entries[index] = (struct sort_entry){row_digit(row, 0), row};
        slab->until_sample -= size;
        if (slab->until_sample <= 0)
            take_samples(slab, entries[index]);
        row += size;
    }
    slab->free = row;
}

static int compare_samples(const void *left, const void *right)
{
    return entries_compare(left, right);
}

void samples_sort(struct sort_entry *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare_samples);
}

bool slab_sort(struct slab *slab, struct weir_memory *memory)
{
    samples_sort(slab->slice.samples, slab->slice.sample_count);
    if (!radix_sort(slab->slice.entries, slab->slice.count, memory))
        return false;
    entries_load_digits(slab->slice.entries, slab->slice.count, 0);
    return true;
}

static size_t count_through(const struct sort_entry *entries, size_t count, const char *last)
{
    if (!last)
        return count;
    struct sort_entry limit = {row_digit(last, 0), last};
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries_compare(&entries[middle], &limit) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct entry_slice slice_cut(struct entry_slice *slice, const char *last)
{
    struct entry_slice cut = {slice->entries, slice->samples, count_through(slice->entries, slice->count, last),
                              count_through(slice->samples, slice->sample_count, last)};
    slice->entries += cut.count;
    slice->count -= cut.count;
    slice->samples += cut.sample_count;
    slice->sample_count -= cut.sample_count;
    return cut;
}
