/* What a Sort does next. Every change of stage happens with no work item under way. */
#include "components/sort/sorter.h"

#include "components/sort/key_codec.h"
#include "exec/row_errors.h"

#define CLAMP(value, min, max) MAX(min, MIN(value, max))

#define ROUND_BYTES_PER_THREAD (8 * MEGABYTE)

/* The first runs are kept small, in the hope that most of the rows can stay in memory. */
enum { SMALL_RUNS = 12, SMALL_RUN_PARTS = 4 };
/* Slabs grow with what is held, since the partitioner keeps a number for each slab and bucket. */
enum { SLABS_PER_DOUBLING = 256 };

bool sorter_open(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    struct sorter *sorter = op->state;
    struct packed_layout *layout = &sorter->layout;
    layout->schema = operator_input_schema(op, 0);
    layout->spec = &((const struct sort_config *)op->config)->spec;
    layout->columns = weir_alloc(op->memory, layout->schema->count * sizeof *layout->columns);
    sorter->filling = weir_alloc_zeroed(op->memory, op->threads, sizeof(struct slab *));
    if (!layout->columns || !sorter->filling)
        return false;
    /* A key does not tell a preview's failed cells from NULLs. */
    size_t key_count = operator_error_cell(op) == CELL_NULL ? layout->spec->count : 0;
    WEIR_EACH (part, layout->spec->parts, key_count) {
        if (!key_part_keeps_values(part) || layout_decodes(layout, part->key.column))
            break;
        layout->decoded_keys++;
    }
    for (size_t column = 0; column < layout->schema->count; column++)
        if (operator_column_is_read(op, 0, column) && !layout_decodes(layout, column))
            layout->columns[layout->column_count++] = column;
    size_t allowance = operator_allowance(op);
    sorter->slab_bytes = CLAMP(allowance / 12 / op->threads, 4 * KILOBYTE, HUGE_PAGE);
    sorter->bucket_bytes = CLAMP(allowance / 24 / op->threads, 4 * KILOBYTE, MEGABYTE);
    sorter->block_bytes = CLAMP(allowance / 512, KILOBYTE, sorter->bucket_bytes / 4);
    return true;
}

/* Some of the allowance is left for what the work items themselves need. */
static size_t room_for_rows(const struct flow_operator *op)
{
    const struct sorter *sorter = op->state;
    size_t allowance = operator_allowance(op);
    return allowance - MIN(allowance / 4, op->threads * (sorter->slab_bytes + sorter->bucket_bytes) + allowance / 64);
}

/* Two blocks, and a quarter more for how the allocator rounds their sizes. */
static size_t merging_cost(const struct sorted_run *runs, size_t count)
{
    size_t cost = 0;
    for (size_t run = 0; run < count; run++)
        cost += runs[run].largest * 5 / 2;
    return cost;
}

/* Takes slabs of at least `bytes` in all, or every one. */
static struct slab *take_slabs(struct flow_operator *op, size_t bytes)
{
    struct sorter *sorter = op->state;
    struct slab *taken = NULL;
    for (unsigned worker = 0; worker < op->threads; worker++) {
        while (sorter->filling[worker]) {
            struct slab *slab = sorter->filling[worker];
            sorter->filling[worker] = slab->next;
            slab->next = sorter->slabs;
            sorter->slabs = slab;
        }
    }
    for (size_t total = 0; sorter->slabs && total < bytes; total += memory_block_size(taken)) {
        struct slab *slab = sorter->slabs;
        sorter->slabs = slab->next;
        slab->next = taken;
        taken = slab;
    }
    return taken;
}

static bool holds_slabs(const struct flow_operator *op)
{
    const struct sorter *sorter = op->state;
    for (unsigned worker = 0; worker < op->threads; worker++)
        if (sorter->filling[worker])
            return true;
    return sorter->slabs != NULL;
}

static void begin_pass(struct flow_operator *op, struct slab *slabs, size_t run_count, bool to_disk)
{
    struct sorter *sorter = op->state;
    size_t room = room_for_rows(op), spare = room - MIN(room, operator_bytes(op));
    sorter->stage = ORDERING;
    sorter->pass = (struct sort_pass){
        .slabs = slabs,
        .run_count = run_count,
        .to_disk = to_disk,
        .run_quota = MIN(spare / 4 * 3, op->threads * ROUND_BYTES_PER_THREAD) / MAX(run_count, 1),
        .partitioner.memory = op->memory,
        .next_slab = run_count ? slabs : NULL,
    };
}

static bool begin_spill(struct flow_operator *op, size_t excess)
{
    struct sorter *sorter = op->state;
    if (!sorter->spill)
        sorter->spill = spill_create(op);
    if (!sorter->spill)
        return false;
    if (!sorter->input_ended)
        excess = sorter->run_count < SMALL_RUNS ? MAX(excess, operator_bytes(op) / SMALL_RUN_PARTS) : SIZE_MAX;
    begin_pass(op, take_slabs(op, excess), 0, true);
    return true;
}

/* As many as fit in `room`, but only so many that the last pass can then merge all that are left. */
static size_t runs_to_merge_early(const struct sorter *sorter, size_t room)
{
    size_t count = 2, total = merging_cost(sorter->runs, sorter->run_count);
    for (size_t taken = merging_cost(sorter->runs, count); count < sorter->run_count; count++) {
        size_t one_more = merging_cost(&sorter->runs[count], 1);
        if (taken + one_more > room || total - taken + one_more <= room)
            break;
        taken += one_more;
    }
    return count;
}

static bool plan_last_passes(struct flow_operator *op)
{
    struct sorter *sorter = op->state;
    size_t room = room_for_rows(op), cost = merging_cost(sorter->runs, sorter->run_count);
    /* Rounds that are too short would keep the threads waiting. */
    size_t wanted = operator_bytes(op) + (cost ? MAX(cost, MIN(room / 8, op->threads * ROUND_BYTES_PER_THREAD)) : 0);
    if (wanted > room && holds_slabs(op))
        return begin_spill(op, wanted - room + merging_cost(sorter->runs, cost > 0));
    if (cost > room && sorter->run_count > 2)
        begin_pass(op, NULL, runs_to_merge_early(sorter, room), true);
    else
        begin_pass(op, take_slabs(op, SIZE_MAX), sorter->run_count, false);
    return true;
}

static bool add_slices(struct sort_pass *pass, struct slab *slabs)
{
    for (struct slab *slab = slabs; slab; slab = slab->next)
        if (!partitioner_add(&pass->partitioner, slice_cut(&slab->slice, pass->frontier)))
            return false;
    return true;
}

static bool begin_round(struct flow_operator *op)
{
    struct sorter *sorter = op->state;
    struct sort_pass *pass = &sorter->pass;
    const char *lowest = NULL;
    WEIR_EACH (run, sorter->runs, pass->run_count) {
        if (run->next == run->count)
            continue;
        const char *last = run->newest->slice.entries[run->newest->slice.count - 1].row;
        if (!lowest || rows_compare(last, lowest) < 0)
            lowest = last;
    }
    if ((lowest && !row_copy_key(&pass->frontier, op->memory, lowest)) || !add_slices(pass, pass->slabs))
        return false;
    for (size_t index = 0; index < pass->run_count; index++)
        if (!add_slices(pass, sorter->runs[index].loaded))
            return false;
    sorter->stage = PARTITIONING;
    return partitioner_choose_splitters(&pass->partitioner);
}

static void free_pass(struct sort_pass *pass)
{
    slabs_free(pass->slabs);
    slabs_free(pass->spares);
    run_free(&pass->written);
    weir_free(pass->previous_frontier);
    weir_free(pass->frontier);
    partitioner_clear(&pass->partitioner);
    *pass = (struct sort_pass){0};
}

static bool end_pass(struct flow_operator *op)
{
    struct sorter *sorter = op->state;
    struct sort_pass *pass = &sorter->pass;
    for (size_t index = 0; index < sorter->run_count; index++) {
        if (index < pass->run_count)
            run_free(&sorter->runs[index]);
        else
            sorter->runs[index - pass->run_count] = sorter->runs[index];
    }
    sorter->run_count -= pass->run_count;
    sorter->stage = pass->to_disk ? READING : SORTED;
    if (pass->to_disk) {
        if (!WEIR_RESERVE(op->memory, sorter->runs, sorter->run_capacity, sorter->run_count + 1))
            return false;
        sorter->runs[sorter->run_count++] = pass->written;
        pass->written = (struct sorted_run){0};
    }
    free_pass(pass);
    return true;
}

static bool end_round(struct flow_operator *op)
{
    struct sorter *sorter = op->state;
    struct sort_pass *pass = &sorter->pass;
    if (!pass->frontier)
        return end_pass(op);
    partitioner_clear(&pass->partitioner);
    for (size_t index = 0; index < pass->run_count; index++)
        run_drop_used(&sorter->runs[index], &pass->spares);
    weir_free(pass->previous_frontier);
    pass->previous_frontier = pass->frontier;
    pass->frontier = NULL;
    sorter->stage = LOADING;
    return true;
}

static bool must_spill(const struct flow_operator *op)
{
    return operator_bytes(op) > room_for_rows(op) && (operator_work_under_way(op) || holds_slabs(op));
}

/* False when out of memory. */
static bool next_stage(struct flow_operator *op)
{
    struct sorter *sorter = op->state;
    sorter->pass.next_index = 0;
    switch (sorter->stage) {
    case READING:
        if (sorter->input_ended)
            return plan_last_passes(op);
        size_t held = operator_bytes(op), room = room_for_rows(op);
        return held <= room || begin_spill(op, held - room);
    case LOADING:
        return begin_round(op);
    case DRAINING:
        return end_round(op);
    default:
        sorter->stage++;
        return true;
    }
}

/* Here and below, DISPATCH_DONE means that the stage has no more work items. */
static enum dispatch dispatch_batch(struct flow_operator *op, struct work *work)
{
    struct sorter *sorter = op->state;
    if (sorter->input_ended || must_spill(op))
        return DISPATCH_DONE;
    enum dispatch arrival = operator_take(op, work, 0, &work->input);
    sorter->input_ended = arrival == DISPATCH_DONE;
    if (arrival != DISPATCH_WORK)
        return arrival;
    sorter->bytes_read += batch_size(work->input);
    size_t grown = operator_bytes(op) / SLABS_PER_DOUBLING / HUGE_PAGE * HUGE_PAGE;
    size_t likely = MAX(4 * KILOBYTE, 16 * sorter->bytes_read);
    ((struct sort_work *)work->data)->packing =
        (struct packing){.layout = &sorter->layout,
                         .memory = op->memory,
                         .first_number = sorter->rows_read,
                         .slab_size = MAX(grown, MIN(likely, sorter->slab_bytes)),
                         .stride = sample_stride(sorter)};
    sorter->rows_read += work->input->rows;
    operator_hold(op, work->input->rows, 0);
    return DISPATCH_WORK;
}

static enum dispatch dispatch_block(struct sorter *sorter, struct sort_work *item)
{
    struct sort_pass *pass = &sorter->pass;
    for (; pass->next_index < pass->run_count; pass->next_index++) {
        struct sorted_run *run = &sorter->runs[pass->next_index];
        bool has_enough = run->open_count >= 2 && (run->open_count + 1) * run->largest > pass->run_quota;
        if (run->next == run->count || has_enough)
            continue;
        run->open_count++;
        item->index = pass->next_index;
        item->block = run->blocks[run->next++];
        item->slab = pass->spares;
        if (item->slab) {
            pass->spares = item->slab->next;
            item->slab->next = NULL;
        }
        return DISPATCH_WORK;
    }
    return DISPATCH_DONE;
}

static enum dispatch dispatch_in_stage(struct flow_operator *op, struct work *work)
{
    struct sorter *sorter = op->state;
    struct sort_pass *pass = &sorter->pass;
    struct sort_work *item = work->data;
    item->stage = sorter->stage;
    if (sorter->stage == READING)
        return dispatch_batch(op, work);
    if (sorter->stage == LOADING)
        return dispatch_block(sorter, item);
    if (sorter->stage == ORDERING) {
        item->slab = pass->next_slab;
        pass->next_slab = item->slab ? item->slab->next : NULL;
        return item->slab ? DISPATCH_WORK : DISPATCH_DONE;
    }
    if (pass->next_index ==
        (sorter->stage == PARTITIONING ? pass->partitioner.slice_count : pass->partitioner.bucket_count))
        return DISPATCH_DONE;
    item->index = pass->next_index++;
    return DISPATCH_WORK;
}

enum dispatch sorter_dispatch(struct flow_operator *op, struct work *work)
{
    struct sorter *sorter = op->state;
    while (sorter->stage != SORTED) {
        enum dispatch dispatch = operator_barrier(op, dispatch_in_stage(op, work));
        if (dispatch != DISPATCH_DONE)
            return dispatch;
        if (!next_stage(op))
            return DISPATCH_FAILED;
    }
    spill_free(sorter->spill);
    sorter->spill = NULL;
    return DISPATCH_DONE;
}

void sorter_close(struct flow_operator *op)
{
    struct sorter *sorter = op->state;
    if (sorter->filling)
        slabs_free(take_slabs(op, SIZE_MAX));
    free_pass(&sorter->pass);
    for (size_t index = 0; index < sorter->run_count; index++)
        run_free(&sorter->runs[index]);
    spill_free(sorter->spill);
    weir_free(sorter->runs);
    weir_free(sorter->filling);
    weir_free(sorter->last_key);
    weir_free(sorter->layout.columns);
}
