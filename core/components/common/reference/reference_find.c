#include "components/common/reference/key_probe.h"
#include "components/common/reference/lru_cache.h"

/* However little is left of the budget, a batch may copy this much for each of its rows. */
enum { MIN_BYTES_PER_ROW = 128 };

static bool number_keys(struct key_probe *probe)
{
    struct matches *matches = probe->matches;
    uint32_t rows = probe->extracted->rows;
    matches->key_of_row = key_probe_array(probe, rows, sizeof(uint32_t));
    struct key_table distinct = key_table_start(matches->heap.memory, sizeof(struct hash_key));
    bool numbered = matches->key_of_row && key_list_create(&probe->keys, matches->heap.memory, probe->extracted) &&
                    key_table_reserve(&distinct, rows) &&
                    key_table_add(&distinct, &probe->keys, NULL, rows, matches->key_of_row);
    uint32_t count = distinct.count;
    key_table_clear(&distinct);
    if (!numbered)
        return false;
    matches->pieces = key_probe_array(probe, count, sizeof(struct piece *));
    probe->numbers = key_probe_array(probe, count, sizeof(uint32_t));
    probe->first_rows = key_probe_array(probe, count + 1, sizeof(uint32_t));
    probe->is_known = key_probe_array(probe, count, sizeof(bool));
    if (!probe->is_known || !matches->pieces || !probe->numbers || !probe->first_rows)
        return false;
    for (uint32_t row = 0, next = 0; row < rows; row++) {
        probe->first_rows[next] = row;
        next += matches->key_of_row[row] == next;
    }
    for (uint32_t number = 0; number < count; number++) {
        probe->numbers[number] = number;
        matches->pieces[number] = NULL;
    }
    key_list_keep(&probe->keys, probe->first_rows, count);
    matches->key_count = count;
    memset(probe->is_known, false, count);
    if (!probe->reference->filter)
        return true;
    if (!key_list_reserve(&matches->keys, matches->heap.memory, count))
        return false;
    memcpy(matches->keys.keys, probe->keys.keys, count * sizeof *probe->keys.keys);
    memcpy(matches->keys.hashes, probe->keys.hashes, count * sizeof *probe->keys.hashes);
    matches->keys.long_bytes = column_share(&probe->keys.long_bytes);
    return true;
}

void reference_set_filter(struct reference *reference, reference_filter *filter, void *context)
{
    reference->filter = filter;
    reference->filter_context = context;
}

static void keep_unknown(struct key_probe *probe)
{
    const struct reference *reference = probe->reference;
    if (reference->filter)
        reference->filter(reference->filter_context, &probe->keys, probe->is_known);
    uint32_t unknown = 0;
    for (uint32_t number = 0; number < probe->matches->key_count; number++) {
        probe->numbers[unknown] = number;
        unknown += !probe->is_known[number];
    }
    key_list_keep(&probe->keys, probe->numbers, unknown);
}

static bool ask_lru_cache(struct key_probe *probe)
{
    struct matches *matches = probe->matches;
    if (!lru_cache_find(probe->reference->lru, &probe->keys, &matches->heap, probe->max_bytes, probe->is_known,
                        matches->pieces))
        return false;
    keep_unknown(probe);
    count_add(&probe->reference->hits, probe->extracted->rows - probe->keys.count);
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

static bool remember(struct key_probe *probe)
{
    struct reference *reference = probe->reference;
    if (!is_worth_remembering(reference))
        return true;
    struct piece **found = key_probe_array(probe, probe->keys.count, sizeof *found);
    if (!found)
        return false;
    for (uint32_t i = 0; i < probe->keys.count; i++)
        found[i] = probe->matches->pieces[probe->numbers[i]];
    uint64_t evictions = 0;
    bool ok = lru_cache_add(reference->lru, &probe->keys, found, reference_lru_limit(reference), &evictions,
                            &probe->work->error);
    count_add(&reference->evictions, evictions);
    operator_count(reference->op, WEIR_CACHE_EVICTIONS, evictions);
    return ok;
}

/* As row_index_find, for keys that are enough for a sweep of their own. */
static bool sweep_index(struct key_probe *probe, const struct row_index *index, struct piece **found)
{
    struct byte_heap *heap = &probe->matches->heap;
    struct weir_error *error = &probe->work->error;
    const struct key_list *keys = &probe->keys;
    struct flow_operator *op = probe->reference->op;
    struct spill_target uncounted = {.host = op->host, .folder = op->temp_dir};
    struct index_sweep *sweep = index_sweep_create(index, heap->memory, uncounted, probe->max_bytes, 1);
    bool *is_known = key_probe_array(probe, keys->count, sizeof *is_known);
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
bool key_probe_ask_index(struct key_probe *probe, const struct row_index *index)
{
    struct matches *matches = probe->matches;
    struct piece **found = key_probe_array(probe, probe->keys.count, sizeof *found);
    uint64_t threshold = index_sweep_threshold(index);
    bool sweeps = probe->keys.count >= threshold;
    if (threshold < UINT64_MAX)
        matches->asked_count = probe->keys.count;
    if (!found || !(sweeps ? sweep_index(probe, index, found)
                           : row_index_find(index, &probe->keys, &matches->heap, found, &probe->work->error)))
        return false;
    for (uint32_t i = 0; i < probe->keys.count; i++) {
        struct piece **first = &matches->pieces[probe->numbers[i]];
        *(*first ? &(*first)->next : first) = found[i];
    }
    return true;
}

static bool ask_reference(struct key_probe *probe)
{
    const struct reference *reference = probe->reference;
    return (reference->index ? key_probe_ask_index(probe, reference->index) : key_probe_ask_database(probe)) &&
           (!reference->lru || remember(probe));
}

static struct key_probe start_probe(struct reference *reference, struct work *work, const struct batch *keys,
                                    struct matches *matches)
{
    const struct flow_operator *op = reference->op;
    *matches = (struct matches){.heap.memory = op->buffers};
    size_t share = operator_allowance(op) / 8 / op->threads;
    return (struct key_probe){reference, work, keys, matches,
                              .max_bytes = MAX(share, (size_t)keys->rows * MIN_BYTES_PER_ROW)};
}

/* Answers the keys that are left, unless it has failed already. */
static bool finish_probe(struct key_probe *probe, bool ok)
{
    const struct reference *reference = probe->reference;
    ok = ok && (!probe->keys.count || ask_reference(probe));
    if (ok) {
        uint32_t rows = probe->extracted->rows;
        uint32_t misses = reference->plan->mode == CACHE_NONE ? rows : reference->lru ? probe->keys.count : 0;
        operator_count(reference->op, WEIR_CACHE_MISSES, misses);
        operator_count(reference->op, WEIR_CACHE_HITS, rows - misses);
    }
    key_list_free(&probe->keys);
    return ok;
}

bool reference_find(struct reference *reference, struct work *work, const struct batch *keys, struct matches *matches)
{
    struct key_probe probe = start_probe(reference, work, keys, matches);
    bool ok = number_keys(&probe) && (!reference->lru || ask_lru_cache(&probe));
    if (ok && !reference->lru && reference->filter)
        keep_unknown(&probe);
    return finish_probe(&probe, ok);
}

const struct row_index *reference_full_index(const struct reference *reference)
{
    return reference->plan->mode == CACHE_FULL ? reference->index : NULL;
}

bool reference_add_to_sweep(struct reference *reference, struct work *work, const struct batch *keys,
                            struct index_sweep *sweep, size_t place)
{
    struct matches matches;
    struct key_probe probe = start_probe(reference, work, keys, &matches);
    bool ok = number_keys(&probe) && index_sweep_add(sweep, place, &probe.keys, &work->error);
    key_list_free(&probe.keys);
    matches_free(&matches);
    return ok;
}

bool reference_find_swept(struct reference *reference, struct work *work, const struct batch *keys,
                          const struct index_sweep *sweep, size_t place, struct matches *matches)
{
    struct key_probe probe = start_probe(reference, work, keys, matches);
    bool ok = number_keys(&probe) &&
              index_sweep_collect(sweep, place, &matches->heap, probe.is_known, matches->pieces, &work->error);
    if (ok)
        keep_unknown(&probe);
    return finish_probe(&probe, ok);
}

void matches_free(struct matches *matches)
{
    row_index_free(matches->overflow);
    key_list_free(&matches->keys);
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
