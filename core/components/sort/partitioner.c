#include "components/sort/partitioner.h"

#include "base/counting_sort.h"

/* Searches run side by side, since each step of one must wait for the step before. */
enum { LANES = 8, PREFETCH_AHEAD = 16 };

/* Skipping a common start means reading every row, which pays only if it would take up most of a digit. */
enum { DEPTH_WORTH_SKIPPING = 6 };

bool partitioner_add(struct partitioner *partitioner, struct entry_slice slice)
{
    if (!slice.count)
        return true;
    if (!WEIR_RESERVE(partitioner->memory, partitioner->slices, partitioner->slice_capacity,
                      partitioner->slice_count + 1))
        return false;
    partitioner->slices[partitioner->slice_count++] = slice;
    return true;
}

static size_t common_start(const char *first, const char *last)
{
    size_t depth = 0, max = MIN(row_header(first).key_length, row_header(last).key_length);
    while (depth < max && row_key(first)[depth] == row_key(last)[depth])
        depth++;
    return depth < DEPTH_WORTH_SKIPPING ? 0 : depth;
}

bool partitioner_choose_splitters(struct partitioner *partitioner)
{
    size_t sample_count = 0;
    for (size_t slice = 0; slice < partitioner->slice_count; slice++)
        sample_count += partitioner->slices[slice].sample_count;
    size_t buckets = partitioner->bucket_count = sample_count / SAMPLES_PER_BUCKET + 1;
    for (partitioner->padded_count = 1; partitioner->padded_count < buckets;)
        partitioner->padded_count *= 2;
    struct sort_entry *samples = partitioner->splitters =
        weir_alloc(partitioner->memory, sample_count * sizeof *samples);
    partitioner->digits = weir_alloc(partitioner->memory, partitioner->padded_count * sizeof *partitioner->digits);
    partitioner->starts =
        weir_alloc(partitioner->memory, partitioner->slice_count * (buckets + 1) * sizeof *partitioner->starts);
    if (!samples || !partitioner->digits || !partitioner->starts)
        return false;
    for (size_t slice = 0, copied = 0; slice < partitioner->slice_count;
         copied += partitioner->slices[slice++].sample_count)
        memcpy(samples + copied, partitioner->slices[slice].samples,
               partitioner->slices[slice].sample_count * sizeof *samples);
    samples_sort(samples, sample_count);
    for (size_t splitter = 0; splitter + 1 < buckets; splitter++)
        partitioner->splitters[splitter] = samples[(splitter + 1) * sample_count / buckets];
    partitioner->depth =
        buckets > 1 ? common_start(partitioner->splitters[0].row, partitioner->splitters[buckets - 2].row) : 0;
    for (size_t splitter = 0; splitter < partitioner->padded_count; splitter++)
        partitioner->digits[splitter] =
            splitter + 1 < buckets ? row_digit(partitioner->splitters[splitter].row, partitioner->depth) : UINT64_MAX;
    return true;
}

/* A row that does not start as the splitters do is before them all, or after. */
static void load_deep_digits(const struct partitioner *partitioner, const struct sort_entry *entries, size_t count,
                             uint64_t *digits)
{
    const char *start = row_key(partitioner->splitters[0].row);
    for (size_t index = 0; index < count; index++) {
        const char *row = entries[index].row;
        __builtin_prefetch(entries[MIN(index + PREFETCH_AHEAD, count - 1)].row);
        int order = memcmp(row_key(row), start, MIN(partitioner->depth, row_header(row).key_length));
        digits[index] = order < 0 ? 0 : order > 0 ? UINT64_MAX : row_digit(row, partitioner->depth);
    }
}

/* Finds the first splitter whose digit is not below each of `digits`, which may be read past their end. */
static void search_digits(const struct partitioner *partitioner, const uint64_t *digits, size_t count,
                          uint32_t *buckets)
{
    const uint64_t *splitters = partitioner->digits;
    for (size_t first = 0; first < count; first += LANES) {
        size_t found[LANES] = {0};
        for (size_t half = partitioner->padded_count / 2; half; half /= 2)
            for (size_t lane = 0; lane < LANES; lane++)
                found[lane] += half & -(size_t)(splitters[found[lane] + half - 1] < digits[first + lane]);
        for (size_t lane = 0; lane < LANES; lane++)
            buckets[first + lane] = (uint32_t)found[lane];
    }
}

/* For a row with the same digit as splitter `low`. */
static uint32_t break_tie(const struct partitioner *partitioner, const char *row, size_t low)
{
    uint64_t digit = partitioner->digits[low];
    size_t high = low + 1, last = partitioner->bucket_count - 1;
    for (size_t step = 1; high < last && partitioner->digits[high] == digit; step *= 2)
        high += step;
    for (high = MIN(high, last); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (partitioner->digits[middle] == digit && rows_compare(partitioner->splitters[middle].row, row) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

static void find_buckets(const struct partitioner *partitioner, const struct sort_entry *entries, size_t count,
                         uint64_t *digits, uint32_t *buckets)
{
    if (partitioner->depth)
        load_deep_digits(partitioner, entries, count, digits);
    else
        for (size_t index = 0; index < count; index++)
            digits[index] = entries[index].digit;
    search_digits(partitioner, digits, count, buckets);
    /* The list of ties is written over the digits that have been read. */
    size_t ties = 0;
    for (size_t index = 0; index < count; index++) {
        bool ties_with_splitter = partitioner->digits[buckets[index]] == digits[index];
        digits[ties] = index;
        ties += ties_with_splitter;
    }
    for (size_t tie = 0; tie < ties; tie++) {
        __builtin_prefetch(entries[digits[MIN(tie + PREFETCH_AHEAD, ties - 1)]].row);
        buckets[digits[tie]] = break_tie(partitioner, entries[digits[tie]].row, buckets[digits[tie]]);
    }
}

bool partitioner_partition(const struct partitioner *partitioner, size_t slice)
{
    struct sort_entry *entries = partitioner->slices[slice].entries;
    size_t count = partitioner->slices[slice].count;
    struct sort_entry *copy = weir_alloc(partitioner->memory, count * (sizeof *copy + sizeof(uint32_t)));
    if (!copy)
        return false;
    uint32_t *buckets = (uint32_t *)(copy + count),
             *starts = partitioner->starts + slice * (partitioner->bucket_count + 1);
    find_buckets(partitioner, entries, count, (uint64_t *)copy, buckets);
    memcpy(copy, entries, count * sizeof *copy);
    memset(starts, 0, (partitioner->bucket_count + 1) * sizeof *starts);
    uint32_t *next = starts + 1;
    for (size_t index = 0; index < count; index++)
        next[buckets[index]]++;
    counts_to_starts(next, partitioner->bucket_count);
    for (size_t index = 0; index < count; index++)
        entries[next[buckets[index]]++] = copy[index];
    weir_free(copy);
    return true;
}

struct sort_entry *partitioner_collect(const struct partitioner *partitioner, size_t bucket, size_t *count)
{
    size_t row_length = partitioner->bucket_count + 1;
    *count = 0;
    for (size_t slice = 0; slice < partitioner->slice_count; slice++) {
        const uint32_t *start = partitioner->starts + slice * row_length + bucket;
        __builtin_prefetch(partitioner->slices[slice].entries + start[0]);
        *count += start[1] - start[0];
    }
    struct sort_entry *entries = weir_alloc(partitioner->memory, *count * sizeof *entries), *end = entries;
    for (size_t slice = 0; entries && slice < partitioner->slice_count; slice++) {
        const uint32_t *start = partitioner->starts + slice * row_length + bucket;
        end = mempcpy(end, partitioner->slices[slice].entries + start[0], (start[1] - start[0]) * sizeof *entries);
    }
    return entries;
}

void partitioner_clear(struct partitioner *partitioner)
{
    weir_free(partitioner->slices);
    weir_free(partitioner->splitters);
    weir_free(partitioner->digits);
    weir_free(partitioner->starts);
    *partitioner = (struct partitioner){.memory = partitioner->memory};
}
