/* A Sort's tasks. */
#include "components/sort/sorter.h"

#include "components/sort/key_codec.h"
#include "components/sort/radix.h"

enum { PREFETCH_AHEAD = 16 };

/* `before` is the row that precedes them all, or NULL. Returns how many are left. */
static size_t keep_first_of_each_key(struct entry *entries, size_t count, const char *before)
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

static bool emit_rows(struct step *step, struct task *task, const struct entry *entries, size_t count)
{
    const struct sorter *sorter = step->state;
    if (!count)
        return true;
    size_t usual_row_bytes = sorter->bytes_read / sorter->rows_read + 1;
    size_t most_rows = MIN(MAX(step->buffer_rows, STRIP_ROWS), step->buffer_bytes / usual_row_bytes + 1);
    for (size_t batches = (count + most_rows - 1) / most_rows; batches; batches--) {
        uint32_t rows = (uint32_t)(count / batches);
        if (!task_emit(task, 0, rows_unpack(&sorter->layout, step->buffers, entries, rows)))
            return false;
        entries += rows;
        count -= rows;
    }
    return true;
}

static bool drain_bucket(struct step *step, struct task *task)
{
    const struct sorter *sorter = step->state;
    const struct sort_pass *pass = &sorter->pass;
    struct sort_task *job = task->data;
    size_t collected;
    struct entry *entries = deal_collect(&pass->deal, job->index, &collected);
    bool drained = entries && radix_sort(entries, collected, step->memory);
    if (drained) {
        size_t count = collected;
        if (((const struct sort_config *)step->config)->unique)
            count = keep_first_of_each_key(entries, count,
                                           job->index ? pass->deal.splitters[job->index - 1].row : pass->floor);
        job->rows_gone = pass->to_disk ? collected - count : collected;
        drained = pass->to_disk ? run_write(&job->written, step->memory, sorter->spill, entries, count,
                                            sorter->block_bytes, &task->error)
                                : emit_rows(step, task, entries, count);
    }
    weir_free(entries);
    return drained;
}

bool sorter_work(struct step *step, struct task *task)
{
    const struct sorter *sorter = step->state;
    struct sort_task *job = task->data;
    switch (job->stage) {
    case READING:
        job->packing.slabs = &sorter->filling[task->worker];
        return rows_pack(&job->packing, task->input, &task->error);
    case ORDERING:
        return slab_sort(job->slab, step->memory);
    case LOADING:
        job->slab =
            run_read_block(&job->block, step->memory, sorter->spill, sample_stride(sorter), job->slab, &task->error);
        return job->slab != NULL;
    case DEALING:
        return deal_pile(&sorter->pass.deal, job->index);
    default:
        return drain_bucket(step, task);
    }
}

static bool count_disorder(struct step *step, const struct packing *packing)
{
    struct sorter *sorter = step->state;
    bool first_falls = sorter->last_key && rows_compare(packing->first_row, sorter->last_key) < 0;
    step_count(step, WEIR_ROWS_OUT_OF_ORDER, packing->out_of_order + first_falls);
    return row_copy_key(&sorter->last_key, step->memory, packing->last_row);
}

bool sorter_deliver(struct step *step, struct task *task)
{
    struct sorter *sorter = step->state;
    struct sort_task *job = task->data;
    if (job->stage == READING)
        return count_disorder(step, &job->packing);
    if (job->stage == LOADING) {
        run_add_loaded(&sorter->runs[job->index], job->slab);
        job->slab = NULL;
    }
    step_hold(step, -(int64_t)job->rows_gone, 0);
    return run_append(&sorter->pass.written, step->memory, &job->written);
}

void sorter_release(struct step *step, struct task *task)
{
    (void)step;
    struct sort_task *job = task->data;
    if (job->stage == LOADING)
        slabs_free(job->slab);
    run_free(&job->written);
}
