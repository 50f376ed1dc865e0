/* A Sort's work items. */
#include "components/sort/sorter.h"

#include "components/sort/key_codec.h"
#include "components/sort/radix.h"

enum { PREFETCH_AHEAD = 16 };

/* `before` is the row that precedes them all, or NULL. Returns how many are left. */
static size_t keep_first_of_each_key(struct sort_entry *entries, size_t count, const char *before)
{
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        __builtin_prefetch(entries[MIN(index + PREFETCH_AHEAD, count - 1)].row);
        if (before && rows_have_same_key(before, entries[index].row))
            continue;
        before = entries[index].row;
        entries[kept++] = entries[index];
    }
    return kept;
}

static bool emit_rows(struct flow_operator *op, struct work *work, const struct sort_entry *entries, size_t count)
{
    const struct sorter *sorter = op->state;
    if (!count)
        return true;
    size_t usual_row_bytes = sorter->bytes_read / sorter->rows_read + 1;
    size_t max_rows = MIN(MAX(op->buffer_rows, STRIP_ROWS), op->buffer_bytes / usual_row_bytes + 1);
    for (size_t batches = (count + max_rows - 1) / max_rows; batches; batches--) {
        uint32_t rows = (uint32_t)(count / batches);
        if (!work_emit(work, 0, rows_unpack(&sorter->layout, op->buffers, entries, rows)))
            return false;
        entries += rows;
        count -= rows;
    }
    return true;
}

static bool drain_bucket(struct flow_operator *op, struct work *work)
{
    const struct sorter *sorter = op->state;
    const struct sort_pass *pass = &sorter->pass;
    struct sort_work *item = work->data;
    size_t collected;
    struct sort_entry *entries = partitioner_collect(&pass->partitioner, item->index, &collected);
    bool drained = entries && radix_sort(entries, collected, op->memory);
    if (drained) {
        size_t count = collected;
        if (((const struct sort_config *)op->config)->unique)
            count = keep_first_of_each_key(entries, count,
                                           item->index ? pass->partitioner.splitters[item->index - 1].row
                                                       : pass->previous_frontier);
        item->rows_gone = pass->to_disk ? collected - count : collected;
        drained = pass->to_disk ? run_write(&item->written, op->memory, sorter->spill, entries, count,
                                            sorter->block_bytes, &work->error)
                                : emit_rows(op, work, entries, count);
    }
    weir_free(entries);
    return drained;
}

bool sorter_process(struct flow_operator *op, struct work *work)
{
    const struct sorter *sorter = op->state;
    struct sort_work *item = work->data;
    switch (item->stage) {
    case READING:
        item->packing.slabs = &sorter->filling[work->worker];
        return rows_pack(&item->packing, work->input, &work->error);
    case ORDERING:
        return slab_sort(item->slab, op->memory);
    case LOADING:
        item->slab =
            run_read_block(&item->block, op->memory, sorter->spill, sample_stride(sorter), item->slab, &work->error);
        return item->slab != NULL;
    case PARTITIONING:
        return partitioner_partition(&sorter->pass.partitioner, item->index);
    default:
        return drain_bucket(op, work);
    }
}

static bool count_disorder(struct flow_operator *op, const struct packing *packing)
{
    struct sorter *sorter = op->state;
    bool first_falls = sorter->last_key && rows_compare(packing->first_row, sorter->last_key) < 0;
    operator_count(op, WEIR_ROWS_OUT_OF_ORDER, packing->out_of_order + first_falls);
    return row_copy_key(&sorter->last_key, op->memory, packing->last_row);
}

bool sorter_deliver(struct flow_operator *op, struct work *work)
{
    struct sorter *sorter = op->state;
    struct sort_work *item = work->data;
    if (item->stage == READING)
        return count_disorder(op, &item->packing);
    if (item->stage == LOADING) {
        run_add_loaded(&sorter->runs[item->index], item->slab);
        item->slab = NULL;
    }
    operator_hold(op, -(int64_t)item->rows_gone, 0);
    return run_append(&sorter->pass.written, op->memory, &item->written);
}

void sorter_release(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct sort_work *item = work->data;
    if (item->stage == LOADING)
        slabs_free(item->slab);
    run_free(&item->written);
}
