#include "columns/gather.h"
#include "lookup/index_feed.h"
#include "lookup/recent_keys.h"
#include "lookup/reference_state.h"

/* One batch's distinct keys, on their way to an answer. */
struct inquiry {
    struct reference *reference;
    const struct batch *extracted;
    struct matches *matches;
    struct weir_error *error;

    struct key_table distinct;
    struct key_list keys; /* those that are still to be answered, */
    uint32_t *numbers;    /* with their numbers, which rise */
    uint32_t *first_rows; /* by number */

    struct index_feed feed; /* for the rows that the database offers */
    size_t offers;
    uint32_t least_asked, most_asked; /* the numbers in the query under way */
};

static void *take_array(struct matches *matches, size_t count, size_t item_size)
{
    return byte_heap_alloc(&matches->heap, count * item_size);
}

static bool number_keys(struct inquiry *inquiry)
{
    struct matches *matches = inquiry->matches;
    uint32_t rows = inquiry->extracted->rows;
    matches->key_of_row = take_array(matches, rows, sizeof(uint32_t));
    if (!matches->key_of_row || !key_list_create(&inquiry->keys, matches->heap.memory, inquiry->extracted) ||
        !key_table_add(&inquiry->distinct, &inquiry->keys, NULL, rows, matches->key_of_row))
        return false;
    uint32_t count = inquiry->distinct.count;
    matches->pieces = take_array(matches, count, sizeof(struct piece *));
    inquiry->numbers = take_array(matches, count, sizeof(uint32_t));
    inquiry->first_rows = take_array(matches, count + 1, sizeof(uint32_t));
    if (!matches->pieces || !inquiry->numbers || !inquiry->first_rows)
        return false;
    for (uint32_t row = 0, next = 0; row < rows; row++) {
        inquiry->first_rows[next] = row;
        next += matches->key_of_row[row] == next;
    }
    for (uint32_t number = 0; number < count; number++)
        inquiry->numbers[number] = number;
    key_list_keep(&inquiry->keys, inquiry->first_rows, count);
    matches->key_count = count;
    return true;
}

static bool recall_recent(struct inquiry *inquiry)
{
    struct matches *matches = inquiry->matches;
    struct recent_key **pinned = take_array(matches, matches->key_count, sizeof *pinned);
    struct piece *pieces = take_array(matches, matches->key_count, sizeof *pieces);
    if (!pinned || !pieces)
        return false;
    matches->recent = inquiry->reference->recent;
    matches->pinned = pinned;
    recent_keys_pin(matches->recent, &inquiry->keys, pinned, pieces);
    uint32_t unknown = 0;
    for (uint32_t number = 0; number < matches->key_count; number++) {
        if (pinned[number])
            matches->pieces[number] = pieces[number].count ? &pieces[number] : NULL;
        else
            inquiry->numbers[unknown++] = number;
    }
    key_list_keep(&inquiry->keys, inquiry->numbers, unknown);
    return true;
}

/* The database may offer a row that belongs to another query's keys, or to none. */
static bool was_asked_for(const void *context, const struct hash_key *key, uint64_t hash)
{
    const struct inquiry *inquiry = context;
    uint32_t number = key_table_find(&inquiry->distinct, key, hash);
    return number >= inquiry->least_asked && number <= inquiry->most_asked;
}

static bool take_offer(void *context, struct batch *rows, struct weir_error *error)
{
    struct inquiry *inquiry = context;
    step_count(inquiry->reference->step, WEIR_REFERENCE_ROWS, rows->rows);
    bool ok = index_feed_add(&inquiry->feed, inquiry->offers++, rows, error);
    batch_free(rows);
    return ok;
}

static bool query_database(struct inquiry *inquiry, const uint32_t *numbers, uint32_t count)
{
    uint32_t rows[DATABASE_PROBE_KEYS], asked = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!keys_have_null(inquiry->extracted, inquiry->first_rows[numbers[i]]))
            rows[asked++] = inquiry->first_rows[numbers[i]];
    }
    if (!asked)
        return true;
    inquiry->least_asked = numbers[0];
    inquiry->most_asked = numbers[count - 1];
    step_count(inquiry->reference->step, WEIR_QUERIES, 1);
    struct batch *keys = batch_gather(inquiry->feed.memory, inquiry->extracted, rows, asked);
    bool ok = keys && database_probe(inquiry->reference->reader, keys, take_offer, inquiry, inquiry->error);
    batch_free(keys);
    return ok;
}

static const struct row_index *fetch_from_database(struct inquiry *inquiry)
{
    struct step *step = inquiry->reference->step;
    struct row_index *index = inquiry->matches->fetched = reference_create_index(inquiry->reference, true);
    size_t share = step_allowance(step) / 8 / step->threads;
    inquiry->feed = (struct index_feed){
        index, &inquiry->reference->plan->recipe, step->buffers, {share, share, 1}, was_asked_for, inquiry};
    bool ok = index;
    for (uint32_t first = 0; ok && first < inquiry->keys.count; first += DATABASE_PROBE_KEYS)
        ok = query_database(inquiry, inquiry->numbers + first,
                            MIN(inquiry->keys.count - first, (uint32_t)DATABASE_PROBE_KEYS));
    if (!ok || !row_index_build(index, inquiry->feed.limits, inquiry->error))
        return NULL;
    step_count_spilled(step, row_index_take_spilled(index));
    return index;
}

static bool ask_reference(struct inquiry *inquiry)
{
    const struct reference *reference = inquiry->reference;
    struct matches *matches = inquiry->matches;
    const struct row_index *index = reference->index ? reference->index : fetch_from_database(inquiry);
    struct piece **found = take_array(matches, inquiry->keys.count, sizeof *found);
    if (!index || !found || !row_index_find(index, &inquiry->keys, &matches->heap, found, inquiry->error))
        return false;
    for (uint32_t i = 0; i < inquiry->keys.count; i++)
        matches->pieces[inquiry->numbers[i]] = found[i];
    if (!reference->recent)
        return true;
    size_t limit = MIN(reference->plan->max_memory, step_allowance(reference->step) / 2);
    uint64_t evictions = 0;
    bool ok = recent_keys_add(reference->recent, &inquiry->keys, found, limit, &evictions, inquiry->error);
    step_count(reference->step, WEIR_CACHE_EVICTIONS, evictions);
    return ok;
}

bool reference_find(struct reference *reference, const struct batch *keys, struct matches *matches,
                    struct weir_error *error)
{
    struct step *step = reference->step;
    *matches = (struct matches){.heap.memory = step->buffers};
    struct inquiry inquiry = {.reference = reference,
                              .extracted = keys,
                              .matches = matches,
                              .error = error,
                              .distinct = key_table_start(step->buffers, sizeof(struct hash_key))};
    bool ok = number_keys(&inquiry) && (!reference->recent || recall_recent(&inquiry)) &&
              (!inquiry.keys.count || ask_reference(&inquiry));
    if (ok) {
        uint32_t misses = reference->plan->mode == CACHE_NONE ? keys->rows : reference->recent ? inquiry.keys.count : 0;
        step_count(step, WEIR_CACHE_MISSES, misses);
        step_count(step, WEIR_CACHE_HITS, keys->rows - misses);
    }
    key_list_free(&inquiry.keys);
    key_table_clear(&inquiry.distinct);
    return ok;
}

void matches_free(struct matches *matches)
{
    if (matches->pinned)
        recent_keys_unpin(matches->recent, matches->pinned, matches->key_count);
    row_index_free(matches->fetched);
    byte_heap_clear(&matches->heap);
    *matches = (struct matches){0};
}

bool reference_is_plain(const struct reference *reference, size_t widest_row)
{
    return reference->plan->mode == CACHE_FULL && row_index_is_plain(reference->index, widest_row);
}

bool reference_find_plain(const struct reference *reference, const struct batch *keys, const char **found)
{
    struct key_list list;
    if (!key_list_create(&list, reference->step->buffers, keys))
        return false;
    row_index_find_plain(reference->index, &list, found);
    key_list_free(&list);
    step_count(reference->step, WEIR_CACHE_HITS, keys->rows);
    return true;
}
