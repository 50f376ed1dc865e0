#include "components/common/fuzzy/fuzzy_index.h"

#include "data/values/spans.h"

#include <stdlib.h>

/* Trigrams that start this far apart have a character between them, so that no swap spoils both. */
enum { GRAM_SPACING = 4 };
/* Past so many edits, trigrams are taken at even steps and not by how rare they are. */
enum { MAX_CHOSEN_GRAMS = 16 };
/* So few entries are not worth choosing trigrams for. */
enum { FEW_ENTRIES = 64 };

/* One step of the search, in one shard: it looks for the rows that are from `nearest` to `farthest` edits away. */
struct step {
    struct fuzzy_search *search;
    const struct fuzzy_plan *plan;
    uint32_t nearest, farthest;
    bool finds_first_copy;
    const struct fuzzy_shard *shard;
    const char *bytes; /* the shard's */

    uint32_t *candidates; /* entries, for one text */
    size_t count, capacity;
    /* In a grouping where most candidates turn out to lead no group: the shard's entries that do. */
    uint32_t *leaders;
    size_t leader_count, followers_met;
    uint32_t grams[MAX_GRAMS], sizes[MAX_GRAMS]; /* and of their lists */
    uint32_t costs[MAX_CHOSEN_GRAMS + 1][MAX_GRAMS + GRAM_SPACING];
};

#define SHARD_PART(step, type, part) ((const type *)((step)->bytes + (step)->shard->part))

/* How similar a row must be to count. */
static double bar_of(const struct fuzzy_plan *plan, const struct fuzzy_result *result)
{
    return result->count == plan->max_matches ? result->matches[result->count - 1].similarity : plan->threshold;
}

static uint32_t first_entry_from(const struct step *step, uint64_t key)
{
    const struct fuzzy_class *first = SHARD_PART(step, struct fuzzy_class, classes);
    for (size_t count = step->shard->class_count + 1; count > 1; count -= count / 2)
        first += first[count / 2 - 1].key < key ? count / 2 : 0;
    return first->first_entry;
}

static const uint32_t *first_posting_from(const uint32_t *first, const uint32_t *end, uint32_t entry)
{
    for (size_t count = (size_t)(end - first) + 1; count > 1; count -= count / 2)
        first += first[count / 2 - 1] < entry ? count / 2 : 0;
    return first;
}

/* Moves to the front of step->grams so many that do not touch, and whose lists are the shortest together. */
static void choose_grams(struct step *step, uint32_t gram_count, uint32_t wanted)
{
    const uint32_t *starts = SHARD_PART(step, uint32_t, gram_starts);
    uint32_t *grams = step->grams, *sizes = step->sizes;
    for (uint32_t i = 0; i < gram_count; i++) {
        grams[i] >>= step->shard->gram_shift;
        sizes[i] = starts[grams[i] + 1] - starts[grams[i]];
    }
    /* costs[n][i] is the least for n of the grams from i on. */
    for (uint32_t taken = 1; wanted <= MAX_CHOSEN_GRAMS && taken <= wanted; taken++) {
        uint32_t *costs = step->costs[taken], end = gram_count - (taken - 1) * GRAM_SPACING;
        costs[end] = UINT32_MAX;
        for (uint32_t i = end; i--;)
            costs[i] = MIN(costs[i + 1], sizes[i] + (taken > 1 ? step->costs[taken - 1][i + GRAM_SPACING] : 0));
    }
    for (uint32_t left = wanted, i = 0; left; left--, i += GRAM_SPACING) {
        while (wanted <= MAX_CHOSEN_GRAMS && step->costs[left][i] == step->costs[left][i + 1])
            i++;
        grams[wanted - left] = grams[i];
    }
}

/* Adds those whose signatures are near enough, of the listed entries, or if that is NULL of those from `first` on. */
ALWAYS_INLINE void sift_with(struct step *step, const uint32_t *listed, uint32_t first, size_t count,
                             uint64_t signature, uint32_t distance)
{
    const uint64_t *signatures = SHARD_PART(step, uint64_t, signatures);
    uint32_t *restrict out = step->candidates + step->count;
    for (size_t i = 0; i < count; i++) {
        uint32_t entry = *out = listed ? listed[i] : first + (uint32_t)i;
        out += signature_distance(signature, signatures[entry]) <= distance;
    }
    step->count = (size_t)(out - step->candidates);
}

AVX2_CODE static void sift_quickly(struct step *step, const uint32_t *listed, uint32_t first, size_t count,
                                   uint64_t signature, uint32_t distance)
{
    sift_with(step, listed, first, count, signature, distance);
}

static bool sift(struct step *step, const uint32_t *listed, uint32_t first, size_t count, uint64_t signature,
                 uint32_t distance)
{
    if (!WEIR_RESERVE(step->search->heap.memory, step->candidates, step->capacity, step->count + count + 1))
        return false;
    if (cpu_has_avx2())
        sift_quickly(step, listed, first, count, signature, distance);
    else
        sift_with(step, listed, first, count, signature, distance);
    return true;
}

/* For the entries of a list, which rise, from `first` to before `end`. */
static bool sift_list(struct step *step, const uint32_t *list, size_t count, uint32_t first, uint32_t end,
                      const struct fuzzy_text *own, uint32_t distance)
{
    const uint32_t *from = first_posting_from(list, list + count, first);
    return sift(step, from, 0, (size_t)(first_posting_from(from, list + count, end) - from), own->signature, distance);
}

static bool list_candidates(struct step *step, const struct fuzzy_text *own, double bar)
{
    uint32_t distance = MIN(step->farthest, max_distance(own->length, bar));
    /* Only a longer text can be more edits away than this, and still be similar enough. */
    uint32_t if_shorter = (uint32_t)(own->length * (1 - bar) + 1e-6),
             shortest = own->length - MIN(distance, if_shorter);
    if (step->nearest > if_shorter)
        shortest = (uint32_t)(step->nearest / (1 - bar) + 1 - 1e-6);
    uint32_t first = first_entry_from(step, class_of(own) + MAX(shortest, 1));
    uint32_t end = MAX(first, first_entry_from(step, class_of(own) + own->length + distance + 1));
    uint32_t gram_count = own->length + GRAM_PADDING;
    step->count = 0;
    const uint32_t *starts = SHARD_PART(step, uint32_t, gram_starts), *postings = SHARD_PART(step, uint32_t, postings);
    size_t grams = end - first > FEW_ENTRIES && distance * GRAM_SPACING < gram_count ? distance + 1 : 0;
    size_t cost = grams ? 0 : end - first;
    if (grams) {
        list_grams(own->text, step->grams);
        choose_grams(step, gram_count, distance + 1);
    }
    WEIR_EACH (gram, step->grams, grams)
        cost += starts[*gram + 1] - starts[*gram];
    if (step->leaders && step->leader_count < cost)
        return sift_list(step, step->leaders, step->leader_count, first, end, own, distance);
    WEIR_EACH (gram, step->grams, grams)
        if (!sift_list(step, postings + starts[*gram], starts[*gram + 1] - starts[*gram], first, end, own, distance))
            return false;
    return grams || sift(step, NULL, first, end - first, own->signature, distance);
}

/* Puts a row of the shard in its place among the matches, if it has one. */
static bool offer_row(struct step *step, struct fuzzy_result *result, uint32_t row, double similarity)
{
    const uint32_t *starts = SHARD_PART(step, uint32_t, stored_starts);
    struct similar_row match = {similarity, step->shard->first_row + row, SHARD_PART(step, char, stored) + starts[row]};
    struct similar_row *matches = result->matches;
    uint32_t place = result->count, max = step->plan->max_matches;
    while (place && (matches[place - 1].similarity < similarity ||
                     (matches[place - 1].similarity == similarity && matches[place - 1].row > match.row)))
        place--;
    double left_out = place == max ? similarity : result->count == max ? matches[max - 1].similarity : -1;
    if (place < max) {
        if (!step->shard->extent.bytes) {
            char *copy = byte_heap_alloc(&step->search->heap, starts[row + 1] - starts[row]);
            if (!copy)
                return false;
            match.stored = memcpy(copy, match.stored, starts[row + 1] - starts[row]);
        }
        result->count += result->count < max;
        memmove(&matches[place + 1], &matches[place], (result->count - 1 - place) * sizeof *matches);
        matches[place] = match;
    }
    if (left_out == matches[result->count - 1].similarity)
        result->ties++;
    else if (place < max)
        result->ties = 0;
    return true;
}

static bool offer_entry(struct step *step, struct fuzzy_result *result, const struct fuzzy_entry *entry,
                        double similarity)
{
    const uint32_t *rows = SHARD_PART(step, uint32_t, rows) + entry->rows;
    if (step->finds_first_copy) {
        result->last_row = MIN(result->last_row, step->shard->first_row + rows[0]);
        return true;
    }
    uint32_t count = entry[1].rows - entry->rows, offered = MIN(count, step->plan->max_matches);
    for (uint32_t i = 0; i < offered; i++)
        if (!offer_row(step, result, rows[i], similarity))
            return false;
    result->ties += similarity == result->matches[result->count - 1].similarity ? count - offered : 0;
    return true;
}

static bool is_leader(const struct step *step, const struct fuzzy_entry *entry, uint64_t last_row)
{
    uint64_t row = step->shard->first_row + SHARD_PART(step, uint32_t, rows)[entry->rows];
    return row < step->search->known_rows && row <= last_row && step->search->leaders[row / 8] >> row % 8 & 1;
}

/* Once that costs less than what has been wasted without it. */
static bool list_leaders(struct step *step)
{
    uint32_t count = SHARD_PART(step, struct fuzzy_class, classes)[step->shard->class_count].first_entry;
    if (step->leaders || step->followers_met < count)
        return true;
    step->leaders = weir_alloc(step->search->heap.memory, count * sizeof *step->leaders);
    for (uint32_t i = 0; step->leaders && i < count; i++)
        if (is_leader(step, &SHARD_PART(step, struct fuzzy_entry, entries)[i], UINT64_MAX))
            step->leaders[step->leader_count++] = i;
    return step->leaders;
}

static int compare_entries(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Below 0 if the entry is not for this step. */
static double measure(struct step *step, const struct fuzzy_text *own, const struct fuzzy_entry *entry)
{
    struct span text = {SHARD_PART(step, char, texts) + entry->text, entry[1].text - entry->text};
    if (text.length < own->exact.length || !spans_match(span_before(text, own->exact.length), own->exact))
        return -1;
    text = span_after(text, own->exact.length);
    uint32_t distance = edit_distance(step->search->pattern, own, text);
    return distance < step->nearest || distance > step->farthest
               ? -1
               : similarity_of(distance, own->length, (uint32_t)count_characters(text));
}

/* An entry may be on several lists. Few are near enough, so only those are sorted to leave out the repeats. */
static bool search_shard(struct step *step, const struct fuzzy_text *own, struct fuzzy_result *result)
{
    const struct fuzzy_entry *entries = SHARD_PART(step, struct fuzzy_entry, entries);
    bool needs_leader = step->search->leaders && !step->finds_first_copy;
    double bar = bar_of(step->plan, result);
    size_t count = 0;
    if (!list_leaders(step) || !list_candidates(step, own, bar))
        return false;
    for (size_t i = 0; i < step->count; i++) {
        const struct fuzzy_entry *entry = &entries[step->candidates[count] = step->candidates[i]];
        if (needs_leader && !is_leader(step, entry, result->last_row))
            step->followers_met++;
        else
            count += measure(step, own, entry) >= bar;
    }
    if (count > 1)
        qsort(step->candidates, count, sizeof *step->candidates, compare_entries);
    for (size_t i = 0; i < count; i++) {
        const struct fuzzy_entry *entry = &entries[step->candidates[i]];
        if ((!i || step->candidates[i] != step->candidates[i - 1]) &&
            !offer_entry(step, result, entry, measure(step, own, entry)))
            return false;
    }
    return true;
}

/* `*is_over` tells that no text could gain from this step, and so from none after it. */
static bool take_step(struct step *step, const struct fuzzy_index *index, struct work *work, bool *is_over)
{
    const struct fuzzy_search *search = step->search;
    char *buffer = NULL;
    size_t capacity = 0;
    bool ok = true;
    *is_over = true;
    WEIR_EACH (shard, index->shards, index->count) {
        step->shard = shard;
        step->bytes = shard->extent.bytes;
        for (uint32_t row = 0; ok && row < work->input->rows; row++) {
            const struct fuzzy_text *own = &search->texts.items[row];
            struct fuzzy_result *result = &search->results[row];
            if (!own->length || max_distance(own->length, bar_of(step->plan, result)) < step->nearest ||
                shard->first_row > result->last_row)
                continue;
            *is_over = false;
            if (!step->bytes) {
                ok = WEIR_RESERVE(search->heap.memory, buffer, capacity, shard->size) &&
                     file_read_at(shard->extent.file, buffer, shard->size, shard->extent.offset, &work->error);
                step->bytes = buffer;
            }
            ok = ok && (!*index->op->stopping || weir_fail(&work->error, "stopped")) && search_shard(step, own, result);
        }
        weir_free(step->leaders);
        step->leaders = NULL;
        step->leader_count = step->followers_met = 0;
    }
    weir_free(buffer);
    return ok;
}

bool fuzzy_search_run(struct fuzzy_search *search, const struct fuzzy_index *index, struct work *work)
{
    const struct fuzzy_plan *plan = index->plan;
    struct weir_memory *memory = search->heap.memory = index->op->buffers;
    size_t rows = work->input->rows;
    struct similar_row *matches = byte_heap_alloc(&search->heap, rows * plan->max_matches * sizeof *matches);
    search->results = byte_heap_alloc(&search->heap, rows * sizeof *search->results);
    search->pattern = pattern_create(memory);
    if (!matches || !search->results || !search->pattern ||
        !fuzzy_texts_create(&search->texts, memory, &plan->own, work->input, work->first_row, &work->error))
        return false;
    for (size_t row = 0; row < rows; row++)
        search->results[row] = (struct fuzzy_result){.matches = matches + row * plan->max_matches,
                                                     .last_row = search->leaders ? work->first_row + row : UINT64_MAX};
    struct step *step = weir_alloc(memory, sizeof *step);
    if (!step)
        return false;
    memset(step, 0, offsetof(struct step, grams));
    step->search = search;
    step->plan = plan;
    step->finds_first_copy = search->leaders;
    bool is_over, ok = !search->leaders || take_step(step, index, work, &is_over);
    step->finds_first_copy = is_over = false;
    for (; ok && !is_over; step->nearest = step->farthest + 1) {
        step->farthest += 1 + step->farthest / 3;
        ok = take_step(step, index, work, &is_over);
    }
    weir_free(step->candidates);
    weir_free(step);
    return ok;
}

void fuzzy_search_free(struct fuzzy_search *search)
{
    fuzzy_texts_free(&search->texts);
    weir_free(search->pattern);
    byte_heap_clear(&search->heap);
    *search = (struct fuzzy_search){0};
}
