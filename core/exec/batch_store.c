#include "exec/batch_store.h"

#include "plan/operator.h"

struct stored_batch {
    struct batch *batch; /* NULL if it is on disk, or was taken */
    struct spill_block block;
    size_t bytes;
    uint32_t rows;
};

static bool put_on_disk(struct batch_store *store, struct stored_batch *entry, struct weir_error *error)
{
    if (!store->spill)
        store->spill = spill_create(store->op);
    bool written = store->spill && spill_write_batch(store->spill, entry->batch, &entry->block, error);
    entry->batch = batch_abandon(entry->batch);
    entry->bytes = 0;
    return written;
}

bool batch_store_add(struct batch_store *store, struct batch *batch, struct weir_error *error)
{
    struct flow_operator *op = store->op;
    if (!batch || !WEIR_RESERVE(op->memory, store->entries, store->capacity, store->count + 1)) {
        batch_free(batch);
        return false;
    }
    struct stored_batch entry = {.batch = batch, .bytes = batch_footprint(batch), .rows = batch->rows};
    if (operator_bytes(op) + entry.bytes > operator_allowance(op) && !put_on_disk(store, &entry, error))
        return false;
    store->entries[store->count++] = entry;
    store->rows += entry.rows;
    operator_hold(op, entry.rows, (int64_t)entry.bytes);
    return true;
}

struct batch *batch_store_get(const struct batch_store *store, size_t index, struct weir_error *error)
{
    const struct stored_batch *entry = &store->entries[index];
    return entry->batch ? batch_share(store->op->buffers, entry->batch)
                        : spill_read_batch(store->spill, &entry->block, error);
}

static void let_go(struct batch_store *store, struct stored_batch *entry)
{
    operator_hold(store->op, -(int64_t)entry->rows, -(int64_t)entry->bytes);
    batch_free(entry->batch);
    *entry = (struct stored_batch){0};
}

void batch_store_drop(struct batch_store *store, size_t index)
{
    struct stored_batch *entry = &store->entries[index];
    if (!entry->batch)
        spill_discard(store->spill, &entry->block);
    let_go(store, entry);
}

struct batch *batch_store_take(struct batch_store *store, size_t index, struct weir_error *error)
{
    struct batch *batch = batch_store_get(store, index, error);
    batch_store_drop(store, index);
    return batch;
}

void batch_store_shift(struct batch_store *store, size_t count)
{
    store->count -= count;
    memmove(store->entries, store->entries + count, store->count * sizeof *store->entries);
}

void batch_store_clear(struct batch_store *store)
{
    for (size_t i = 0; i < store->count; i++)
        let_go(store, &store->entries[i]);
    weir_free(store->entries);
    spill_free(store->spill);
    *store = (struct batch_store){.op = store->op};
}
