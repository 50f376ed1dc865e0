#include "components/common/reference/key_probe.h"
#include "components/common/reference/lru_cache.h"

/* However little is left of the budget, a batch may copy this much for each of its rows. */
enum { MIN_BYTES_PER_ROW = 128 };

static bool number_keys(struct inquiry *inquiry)
{
    struct matches *matches = inquiry->matches;
    uint32_t rows = inquiry->extracted->rows;
    matches->key_of_row = inquiry_array(inquiry, rows, sizeof(uint32_t));
    struct key_table distinct = key_table_start(matches->heap.memory, sizeof(struct hash_key));
    bool numbered = matches->key_of_row && key_list_create(&inquiry->keys, matches->heap.memory, inquiry->extracted) &&
                    key_table_reserve(&distinct, rows) &&
                    key_table_add(&distinct, &inquiry->keys, NULL, rows, matches->key_of_row);
    uint32_t count = distinct.count;
    key_table_clear(&distinct);
    if (!numbered)
        return false;
    matches->pieces = inquiry_array(inquiry, count, sizeof(struct piece *));
    inquiry->numbers = inquiry_array(inquiry, count, sizeof(uint32_t));
    inquiry->first_rows = inquiry_array(inquiry, count + 1, sizeof(uint32_t));
    inquiry->is_known = inquiry_array(inquiry, count, sizeof(bool));
    if (!inquiry->is_known || !matches->pieces || !inquiry->numbers || !inquiry->first_rows)
        return false;
    for (uint32_t row = 0, next = 0; row < rows; row++) {
        inquiry->first_rows[next] = row;
        next += matches->key_of_row[row] == next;
    }
    for (uint32_t number = 0; number < count; number++) {
        inquiry->numbers[number] = number;
        matches->pieces[number] = NULL;
    }
    key_list_keep(&inquiry->keys, inquiry->first_rows, count);
    matches->key_count = count;
    return true;
}

static void keep_unknown(struct inquiry *inquiry)
{
    uint32_t unknown = 0;
    for (uint32_t number = 0; number < inquiry->matches->key_count; number++) {
        inquiry->numbers[unknown] = number;
        unknown += !inquiry->is_known[number];
    }
    key_list_keep(&inquiry->keys, inquiry->numbers, unknown);
}

static bool recall_recent(struct inquiry *inquiry)
{
    struct matches *matches = inquiry->matches;
    if (!recent_keys_recall(inquiry->reference->recent, &inquiry->keys, &matches->heap, inquiry->max_bytes,
                            inquiry->is_known, matches->pieces))
        return false;
    keep_unknown(inquiry);
    count_add(&inquiry->reference->hits, inquiry->extracted->rows - inquiry->keys.count);
    return true;
}

/* Replacing a key costs about as much as a hit saves. So a cache that drops more than it answers takes only some of the
 * keys, which is enough for it to find those that do come back. */
static bool is_worth_remembering(struct reference *reference)
{
    enum { OFFERS_FOR_ONE_TAKEN = 8 };
    return count_read(&reference->evictions) <= count_read(&reference->hits) ||
           count_add(&reference->offers, 1) % OFFERS_FOR_ONE_TAKEN == 0;
}

static bool remember(struct inquiry *inquiry)
{
    struct reference *reference = inquiry->reference;
    if (!is_worth_remembering(reference))
        return true;
    struct piece **found = inquiry_array(inquiry, inquiry->keys.count, sizeof *found);
    if (!found)
        return false;
    for (uint32_t i = 0; i < inquiry->keys.count; i++)
        found[i] = inquiry->matches->pieces[inquiry->numbers[i]];
    uint64_t evictions = 0;
    bool ok = recent_keys_add(reference->recent, &inquiry->keys, found, reference_recent_limit(reference), &evictions,
                              &inquiry->work->error);
    count_add(&reference->evictions, evictions);
    operator_count(reference->op, WEIR_CACHE_EVICTIONS, evictions);
    return ok;
}

/* As row_index_find, for keys that are enough for a sweep of their own. */
static bool sweep_index(struct inquiry *inquiry, const struct row_index *index, struct piece **found)
{
    struct byte_heap *heap = &inquiry->matches->heap;
    struct weir_error *error = &inquiry->work->error;
    const struct key_list *keys = &inquiry->keys;
    struct flow_operator *op = inquiry->reference->op;
    struct spill_target uncounted = {.host = op->host, .folder = op->temp_dir};
    struct index_sweep *sweep = index_sweep_create(index, heap->memory, uncounted, inquiry->max_bytes, 1);
    bool *is_known = inquiry_array(inquiry, keys->count, sizeof *is_known);
    bool ok = sweep && is_known && index_sweep_add(sweep, 0, keys, error) && index_sweep_run(sweep, error) &&
              index_sweep_collect(sweep, 0, heap, is_known, found, error);
    index_sweep_free(sweep);
    for (uint32_t i = 0; ok && i < keys->count; i++) {
        struct key_list one = {.count = 1, .keys = &keys->keys[i], .hashes = &keys->hashes[i]};
        ok = is_known[i] || row_index_find(index, &one, heap, &found[i], error);
    }
    return ok;
}

/* What it finds follows the piece that a key may have already. */
bool inquiry_ask_index(struct inquiry *inquiry, const struct row_index *index)
{
    struct matches *matches = inquiry->matches;
    struct piece **found = inquiry_array(inquiry, inquiry->keys.count, sizeof *found);
    uint64_t threshold = index_sweep_threshold(index);
    bool sweeps = inquiry->keys.count >= threshold;
    if (threshold < UINT64_MAX)
        matches->asked_count = inquiry->keys.count;
    if (!found || !(sweeps ? sweep_index(inquiry, index, found)
                           : row_index_find(index, &inquiry->keys, &matches->heap, found, &inquiry->work->error)))
        return false;
    for (uint32_t i = 0; i < inquiry->keys.count; i++) {
        struct piece **first = &matches->pieces[inquiry->numbers[i]];
        *(*first ? &(*first)->next : first) = found[i];
    }
    return true;
}

static bool ask_reference(struct inquiry *inquiry)
{
    const struct reference *reference = inquiry->reference;
    return (reference->index ? inquiry_ask_index(inquiry, reference->index) : inquiry_ask_database(inquiry)) &&
           (!reference->recent || remember(inquiry));
}

static struct inquiry start_inquiry(struct reference *reference, struct work *work, const struct batch *keys,
                                    struct matches *matches)
{
    const struct flow_operator *op = reference->op;
    *matches = (struct matches){.heap.memory = op->buffers};
    size_t share = operator_allowance(op) / 8 / op->threads;
    return (struct inquiry){reference, work, keys, matches,
                            .max_bytes = MAX(share, (size_t)keys->rows * MIN_BYTES_PER_ROW)};
}

/* Answers the keys that are left, unless it has failed already. */
static bool finish_inquiry(struct inquiry *inquiry, bool ok)
{
    const struct reference *reference = inquiry->reference;
    ok = ok && (!inquiry->keys.count || ask_reference(inquiry));
    if (ok) {
        uint32_t rows = inquiry->extracted->rows;
        uint32_t misses = reference->plan->mode == CACHE_NONE ? rows : reference->recent ? inquiry->keys.count : 0;
        operator_count(reference->op, WEIR_CACHE_MISSES, misses);
        operator_count(reference->op, WEIR_CACHE_HITS, rows - misses);
    }
    key_list_free(&inquiry->keys);
    return ok;
}

bool reference_find(struct reference *reference, struct work *work, const struct batch *keys, struct matches *matches)
{
    struct inquiry inquiry = start_inquiry(reference, work, keys, matches);
    return finish_inquiry(&inquiry, number_keys(&inquiry) && (!reference->recent || recall_recent(&inquiry)));
}

const struct row_index *reference_full_index(const struct reference *reference)
{
    return reference->plan->mode == CACHE_FULL ? reference->index : NULL;
}

bool reference_add_to_sweep(struct reference *reference, struct work *work, const struct batch *keys,
                            struct index_sweep *sweep, size_t place)
{
    struct matches matches;
    struct inquiry inquiry = start_inquiry(reference, work, keys, &matches);
    bool ok = number_keys(&inquiry) && index_sweep_add(sweep, place, &inquiry.keys, &work->error);
    key_list_free(&inquiry.keys);
    matches_free(&matches);
    return ok;
}

bool reference_find_swept(struct reference *reference, struct work *work, const struct batch *keys,
                          const struct index_sweep *sweep, size_t place, struct matches *matches)
{
    struct inquiry inquiry = start_inquiry(reference, work, keys, matches);
    bool ok = number_keys(&inquiry) &&
              index_sweep_collect(sweep, place, &matches->heap, inquiry.is_known, matches->pieces, &work->error);
    if (ok)
        keep_unknown(&inquiry);
    return finish_inquiry(&inquiry, ok);
}

void matches_free(struct matches *matches)
{
    row_index_free(matches->overflow);
    byte_heap_clear(&matches->heap);
    *matches = (struct matches){0};
}

bool reference_is_plain(const struct reference *reference, size_t widest_row)
{
    return reference->plan->mode == CACHE_FULL && row_index_is_plain(reference->index, widest_row);
}

void reference_find_plain(const struct reference *reference, const struct key_list *keys, const char **found)
{
    row_index_find_plain(reference->index, keys, found);
    operator_count(reference->op, WEIR_CACHE_HITS, keys->count);
}
