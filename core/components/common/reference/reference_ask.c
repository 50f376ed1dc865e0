/* Asking a database for a batch's keys. Mostly a key has one modest row, which goes straight into the matches. Its
 * further rows, and all that come once the heap is full, go into an index for the batch, which can spill. */
#include "components/common/reference/key_probe.h"
#include "components/common/reference/rough_order.h"
#include "data/columns/gather.h"

struct asking {
    struct key_probe *probe;
    struct key_table asked;                /* the keys in the query under way, */
    uint32_t numbers[DATABASE_PROBE_KEYS]; /* and the number that each has in the matches */
    size_t offers;
};

static struct index_limits overflow_limits(const struct key_probe *probe)
{
    return (struct index_limits){probe->max_bytes, probe->max_bytes, 1};
}

static bool add_overflow(struct asking *asking, const struct batch *offer, const uint32_t *rows, uint32_t count)
{
    const struct key_probe *probe = asking->probe;
    const struct reference *reference = probe->reference;
    struct row_index **index = &probe->matches->overflow;
    if (!*index)
        *index = reference_create_index(reference, true);
    struct batch *chosen = *index ? batch_filter(reference->op->buffers, offer, rows, count) : NULL;
    bool ok = chosen && index_add_rows(*index, &reference->plan->recipe, reference->op->buffers, overflow_limits(probe),
                                       asking->offers++, chosen, &probe->work->error);
    batch_free(chosen);
    return ok;
}

/* The database may offer a row that belongs to another query's keys, or to none. */
static bool place_rows(struct asking *asking, const struct batch *offer, const struct key_list *keys,
                       const struct column *packed)
{
    const struct key_probe *probe = asking->probe;
    struct matches *matches = probe->matches;
    bool keeps_first = probe->reference->plan->recipe.kept == KEEP_FIRST;
    uint32_t *others = weir_alloc(matches->heap.memory, keys->count * sizeof *others), other_count = 0;
    bool ok = others;
    for (uint32_t row = 0; ok && row < keys->count; row++) {
        uint32_t asked = key_table_find(&asking->asked, &keys->keys[row], keys->hashes[row]);
        if (asked == NO_ROW)
            continue;
        struct piece **first = &matches->pieces[asking->numbers[asked]];
        if (!*first && matches->heap.size < probe->max_bytes)
            ok = (*first = piece_copy(&matches->heap, 1, column_span(packed, row))) != NULL;
        else if (!*first || !keeps_first)
            others[other_count++] = row;
    }
    ok = ok && (!other_count || add_overflow(asking, offer, others, other_count));
    weir_free(others);
    return ok;
}

static bool take_offer(void *context, struct batch *offer)
{
    struct asking *asking = context;
    struct flow_operator *op = asking->probe->reference->op;
    const struct index_recipe *recipe = &asking->probe->reference->plan->recipe;
    operator_count(op, WEIR_REFERENCE_ROWS, offer->rows);
    struct batch *extracted = keys_extract(op->buffers, &recipe->keys, offer);
    struct batch *stored = batch_project(op->buffers, offer, recipe->stored, recipe->shape.count);
    struct key_list keys = {0};
    struct column packed = {0};
    bool ok = extracted && stored && key_list_create(&keys, op->buffers, extracted) &&
              batch_pack_rows(&packed, op->buffers, stored) && place_rows(asking, offer, &keys, &packed);
    column_release(&packed);
    key_list_free(&keys);
    batch_free(stored);
    batch_free(extracted);
    batch_free(offer);
    return ok;
}

/* For the keys of these rows of the batch. */
static bool query(struct asking *asking, const uint32_t *rows, uint32_t count)
{
    const struct key_probe *probe = asking->probe;
    const struct reference *reference = probe->reference;
    operator_count(reference->op, WEIR_QUERIES, 1);
    struct batch *keys = batch_gather(reference->op->buffers, probe->extracted, rows, count);
    struct key_list list = {0};
    bool ok = keys && key_list_create(&list, reference->op->buffers, keys) &&
              key_table_reserve(&asking->asked, count) &&
              key_table_add(&asking->asked, &list, NULL, count, asking->numbers);
    for (uint32_t i = 0; i < count; i++) {
        asking->numbers[i] = probe->matches->key_of_row[rows[i]];
        __builtin_prefetch(&probe->matches->pieces[asking->numbers[i]]);
    }
    ok = ok && database_probe(reference->reader, probe->work, keys, take_offer, asking);
    key_table_clear(&asking->asked);
    key_list_free(&list);
    batch_free(keys);
    return ok;
}

static bool link_overflow(struct key_probe *probe)
{
    struct row_index *index = probe->matches->overflow;
    return row_index_build(index, overflow_limits(probe), &probe->work->error) && key_probe_ask_index(probe, index);
}

bool key_probe_ask_database(struct key_probe *probe)
{
    struct reference *reference = probe->reference;
    struct asking asking = {probe, .asked = key_table_start(reference->op->buffers, sizeof(struct hash_key))};
    uint32_t *rows = key_probe_array(probe, probe->keys.count, sizeof *rows), count = 0;
    if (!rows)
        return false;
    for (uint32_t i = 0; i < probe->keys.count; i++) {
        rows[count] = probe->first_rows[probe->numbers[i]];
        count += !keys_have_null(probe->extracted, rows[count]);
    }
    probe->matches->asked_count = count;
    /* Up and down by turns, so that each batch starts among the pages that the last one left in the cache. */
    bool *descends = &reference->descends[probe->work->worker];
    *descends = !*descends;
    bool ok = rows_order_roughly(rows, count, &probe->extracted->columns[0], *descends, reference->op->buffers);
    for (uint32_t first = 0; ok && first < count; first += DATABASE_PROBE_KEYS)
        ok = query(&asking, rows + first, MIN(count - first, (uint32_t)DATABASE_PROBE_KEYS));
    return ok && (!probe->matches->overflow || link_overflow(probe));
}
