#include "exec/batch_store.h"

#include "plan/operator.h"

struct shelf_entry {
    struct batch *batch; /* NULL if it is on disk, or was taken */
    struct spill_block block;
    size_t bytes;
    uint32_t rows;
};

static bool put_on_disk(struct shelf *shelf, struct shelf_entry *entry, struct weir_error *error)
{
    if (!shelf->spill)
        shelf->spill = spill_create(shelf->step, error);
    bool written = shelf->spill && spill_write_batch(shelf->spill, entry->batch, &entry->block, error);
    entry->batch = batch_abandon(entry->batch);
    entry->bytes = 0;
    return written;
}

bool shelf_add(struct shelf *shelf, struct batch *batch, struct weir_error *error)
{
    struct step *step = shelf->step;
    if (!batch || !WEIR_RESERVE(step->memory, shelf->entries, shelf->capacity, shelf->count + 1)) {
        batch_free(batch);
        return false;
    }
    struct shelf_entry entry = {.batch = batch, .bytes = batch_footprint(batch), .rows = batch->rows};
    if (step_bytes(step) + entry.bytes > step_allowance(step) && !put_on_disk(shelf, &entry, error))
        return false;
    shelf->entries[shelf->count++] = entry;
    shelf->rows += entry.rows;
    step_hold(step, entry.rows, (int64_t)entry.bytes);
    return true;
}

struct batch *shelf_get(const struct shelf *shelf, size_t index, struct weir_error *error)
{
    const struct shelf_entry *entry = &shelf->entries[index];
    return entry->batch ? batch_share(shelf->step->buffers, entry->batch)
                        : spill_read_batch(shelf->spill, &entry->block, error);
}

static void let_go(struct shelf *shelf, struct shelf_entry *entry)
{
    step_hold(shelf->step, -(int64_t)entry->rows, -(int64_t)entry->bytes);
    batch_free(entry->batch);
    *entry = (struct shelf_entry){0};
}

struct batch *shelf_take(struct shelf *shelf, size_t index, struct weir_error *error)
{
    struct shelf_entry *entry = &shelf->entries[index];
    struct batch *batch = shelf_get(shelf, index, error);
    if (!entry->batch)
        spill_discard(shelf->spill, &entry->block);
    let_go(shelf, entry);
    return batch;
}

void shelf_clear(struct shelf *shelf)
{
    for (size_t i = 0; i < shelf->count; i++)
        let_go(shelf, &shelf->entries[i]);
    weir_free(shelf->entries);
    spill_free(shelf->spill);
    *shelf = (struct shelf){.step = shelf->step};
}
