#include "components/sort/partitioner.h"

#include "base/counting_sort.h"

/* Searches run side by side, since each step of one must wait for the step before. */
enum { LANES = 8, PREFETCH_AHEAD = 16 };

/* Skipping a common start means reading every row, which pays only if it would take up most of a digit. */
enum { DEPTH_WORTH_SKIPPING = 6 };

bool deal_add(struct deal *deal, struct pile pile)
{
    if (!pile.count)
        return true;
    if (!WEIR_RESERVE(deal->memory, deal->piles, deal->pile_capacity, deal->pile_count + 1))
        return false;
    deal->piles[deal->pile_count++] = pile;
    return true;
}

static size_t common_start(const char *first, const char *last)
{
    size_t depth = 0, most = MIN(row_header(first).key_length, row_header(last).key_length);
    while (depth < most && row_key(first)[depth] == row_key(last)[depth])
        depth++;
    return depth < DEPTH_WORTH_SKIPPING ? 0 : depth;
}

bool deal_choose_splitters(struct deal *deal)
{
    size_t sample_count = 0;
    for (size_t pile = 0; pile < deal->pile_count; pile++)
        sample_count += deal->piles[pile].sample_count;
    size_t buckets = deal->bucket_count = sample_count / SAMPLES_PER_BUCKET + 1;
    for (deal->padded_count = 1; deal->padded_count < buckets;)
        deal->padded_count *= 2;
    struct sort_entry *samples = deal->splitters = weir_alloc(deal->memory, sample_count * sizeof *samples);
    deal->digits = weir_alloc(deal->memory, deal->padded_count * sizeof *deal->digits);
    deal->starts = weir_alloc(deal->memory, deal->pile_count * (buckets + 1) * sizeof *deal->starts);
    if (!samples || !deal->digits || !deal->starts)
        return false;
    for (size_t pile = 0, copied = 0; pile < deal->pile_count; copied += deal->piles[pile++].sample_count)
        memcpy(samples + copied, deal->piles[pile].samples, deal->piles[pile].sample_count * sizeof *samples);
    samples_sort(samples, sample_count);
    for (size_t splitter = 0; splitter + 1 < buckets; splitter++)
        deal->splitters[splitter] = samples[(splitter + 1) * sample_count / buckets];
    deal->depth = buckets > 1 ? common_start(deal->splitters[0].row, deal->splitters[buckets - 2].row) : 0;
    for (size_t splitter = 0; splitter < deal->padded_count; splitter++)
        deal->digits[splitter] =
            splitter + 1 < buckets ? row_digit(deal->splitters[splitter].row, deal->depth) : UINT64_MAX;
    return true;
}

/* A row that does not start as the splitters do is before them all, or after. */
static void load_deep_digits(const struct deal *deal, const struct sort_entry *entries, size_t count, uint64_t *digits)
{
    const char *start = row_key(deal->splitters[0].row);
    for (size_t index = 0; index < count; index++) {
        const char *row = entries[index].row;
        __builtin_prefetch(entries[MIN(index + PREFETCH_AHEAD, count - 1)].row);
        int order = memcmp(row_key(row), start, MIN(deal->depth, row_header(row).key_length));
        digits[index] = order < 0 ? 0 : order > 0 ? UINT64_MAX : row_digit(row, deal->depth);
    }
}

/* Finds the first splitter whose digit is not below each of `digits`, which may be read past their end. */
static void search_digits(const struct deal *deal, const uint64_t *digits, size_t count, uint32_t *buckets)
{
    const uint64_t *splitters = deal->digits;
    for (size_t first = 0; first < count; first += LANES) {
        size_t found[LANES] = {0};
        for (size_t half = deal->padded_count / 2; half; half /= 2)
            for (size_t lane = 0; lane < LANES; lane++)
                found[lane] += half & -(size_t)(splitters[found[lane] + half - 1] < digits[first + lane]);
        for (size_t lane = 0; lane < LANES; lane++)
            buckets[first + lane] = (uint32_t)found[lane];
    }
}

/* For a row with the same digit as splitter `low`. */
static uint32_t settle_tie(const struct deal *deal, const char *row, size_t low)
{
    uint64_t digit = deal->digits[low];
    size_t high = low + 1, last = deal->bucket_count - 1;
    for (size_t step = 1; high < last && deal->digits[high] == digit; step *= 2)
        high += step;
    for (high = MIN(high, last); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (deal->digits[middle] == digit && rows_compare(deal->splitters[middle].row, row) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

static void find_buckets(const struct deal *deal, const struct sort_entry *entries, size_t count, uint64_t *digits,
                         uint32_t *buckets)
{
    if (deal->depth)
        load_deep_digits(deal, entries, count, digits);
    else
        for (size_t index = 0; index < count; index++)
            digits[index] = entries[index].digit;
    search_digits(deal, digits, count, buckets);
    /* The digits are done with, one by one, so their room can list the ties. */
    size_t ties = 0;
    for (size_t index = 0; index < count; index++) {
        bool ties_with_splitter = deal->digits[buckets[index]] == digits[index];
        digits[ties] = index;
        ties += ties_with_splitter;
    }
    for (size_t tie = 0; tie < ties; tie++) {
        __builtin_prefetch(entries[digits[MIN(tie + PREFETCH_AHEAD, ties - 1)]].row);
        buckets[digits[tie]] = settle_tie(deal, entries[digits[tie]].row, buckets[digits[tie]]);
    }
}

bool deal_pile(const struct deal *deal, size_t pile)
{
    struct sort_entry *entries = deal->piles[pile].entries;
    size_t count = deal->piles[pile].count;
    struct sort_entry *copy = weir_alloc(deal->memory, count * (sizeof *copy + sizeof(uint32_t)));
    if (!copy)
        return false;
    uint32_t *buckets = (uint32_t *)(copy + count), *starts = deal->starts + pile * (deal->bucket_count + 1);
    find_buckets(deal, entries, count, (uint64_t *)copy, buckets);
    memcpy(copy, entries, count * sizeof *copy);
    memset(starts, 0, (deal->bucket_count + 1) * sizeof *starts);
    uint32_t *next = starts + 1;
    for (size_t index = 0; index < count; index++)
        next[buckets[index]]++;
    counts_to_starts(next, deal->bucket_count);
    for (size_t index = 0; index < count; index++)
        entries[next[buckets[index]]++] = copy[index];
    weir_free(copy);
    return true;
}

struct sort_entry *deal_collect(const struct deal *deal, size_t bucket, size_t *count)
{
    size_t row_length = deal->bucket_count + 1;
    *count = 0;
    for (size_t pile = 0; pile < deal->pile_count; pile++) {
        const uint32_t *start = deal->starts + pile * row_length + bucket;
        __builtin_prefetch(deal->piles[pile].entries + start[0]);
        *count += start[1] - start[0];
    }
    struct sort_entry *entries = weir_alloc(deal->memory, *count * sizeof *entries), *end = entries;
    for (size_t pile = 0; entries && pile < deal->pile_count; pile++) {
        const uint32_t *start = deal->starts + pile * row_length + bucket;
        end = mempcpy(end, deal->piles[pile].entries + start[0], (start[1] - start[0]) * sizeof *entries);
    }
    return entries;
}

void deal_clear(struct deal *deal)
{
    weir_free(deal->piles);
    weir_free(deal->splitters);
    weir_free(deal->digits);
    weir_free(deal->starts);
    *deal = (struct deal){.memory = deal->memory};
}
