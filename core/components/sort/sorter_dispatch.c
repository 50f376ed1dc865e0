/* What a Sort does next. Every change of stage happens with no task under way. */
#include "components/sort/sorter.h"

#define CLAMP(value, least, most) MAX(least, MIN(value, most))

#define ROUND_BYTES_PER_THREAD (8 * MEGABYTE)

/* The first runs are kept small, in the hope that most of the rows can stay in memory. */
enum { SMALL_RUNS = 12, SMALL_RUN_PARTS = 4 };
/* Slabs grow with what is held, since a deal keeps a number for each slab and bucket. */
enum { SLABS_PER_DOUBLING = 256 };

bool sorter_open(struct step *step, struct weir_error *error)
{
    (void)error;
    struct sorter *sorter = step->state;
    struct packed_layout *layout = &sorter->layout;
    layout->schema = step_input_schema(step, 0);
    layout->spec = &((const struct sort_config *)step->config)->spec;
    layout->columns = weir_alloc(step->memory, layout->schema->count * sizeof *layout->columns);
    sorter->filling = weir_alloc_zeroed(step->memory, step->threads, sizeof(struct slab *));
    if (!layout->columns || !sorter->filling)
        return false;
    for (size_t column = 0; column < layout->schema->count; column++)
        if (step_column_is_read(step, 0, column))
            layout->columns[layout->column_count++] = column;
    size_t allowance = step_allowance(step);
    sorter->slab_bytes = CLAMP(allowance / 12 / step->threads, 4 * KILOBYTE, HUGE_PAGE);
    sorter->bucket_bytes = CLAMP(allowance / 24 / step->threads, 4 * KILOBYTE, MEGABYTE);
    sorter->block_bytes = CLAMP(allowance / 512, KILOBYTE, sorter->bucket_bytes / 4);
    return true;
}

/* Some of the allowance is left for what the tasks themselves need. */
static size_t room_for_rows(const struct step *step)
{
    const struct sorter *sorter = step->state;
    size_t allowance = step_allowance(step);
    return allowance - MIN(allowance / 4, step->threads * (sorter->slab_bytes + sorter->bucket_bytes) + allowance / 64);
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
static struct slab *take_slabs(struct step *step, size_t bytes)
{
    struct sorter *sorter = step->state;
    struct slab *taken = NULL;
    for (unsigned worker = 0; worker < step->threads; worker++) {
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

static bool holds_slabs(const struct step *step)
{
    const struct sorter *sorter = step->state;
    for (unsigned worker = 0; worker < step->threads; worker++)
        if (sorter->filling[worker])
            return true;
    return sorter->slabs != NULL;
}

static void begin_pass(struct step *step, struct slab *slabs, size_t run_count, bool to_disk)
{
    struct sorter *sorter = step->state;
    size_t room = room_for_rows(step), spare = room - MIN(room, step_bytes(step));
    sorter->stage = ORDERING;
    sorter->pass = (struct sort_pass){
        .slabs = slabs,
        .run_count = run_count,
        .to_disk = to_disk,
        .run_quota = MIN(spare / 4 * 3, step->threads * ROUND_BYTES_PER_THREAD) / MAX(run_count, 1),
        .deal.memory = step->memory,
        .next_slab = run_count ? slabs : NULL,
    };
}

static bool begin_spill(struct step *step, size_t excess, struct weir_error *error)
{
    struct sorter *sorter = step->state;
    if (!sorter->spill)
        sorter->spill = spill_create(step, error);
    if (!sorter->spill)
        return false;
    if (!sorter->input_ended)
        excess = sorter->run_count < SMALL_RUNS ? MAX(excess, step_bytes(step) / SMALL_RUN_PARTS) : SIZE_MAX;
    begin_pass(step, take_slabs(step, excess), 0, true);
    return true;
}

/* As many as fit, but no more than leave the rest few enough. */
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

static bool plan_last_passes(struct step *step, struct weir_error *error)
{
    struct sorter *sorter = step->state;
    size_t room = room_for_rows(step), cost = merging_cost(sorter->runs, sorter->run_count);
    /* Rounds that are too short would keep the threads waiting. */
    size_t wanted = step_bytes(step) + (cost ? MAX(cost, MIN(room / 8, step->threads * ROUND_BYTES_PER_THREAD)) : 0);
    if (wanted > room && holds_slabs(step))
        return begin_spill(step, wanted - room + merging_cost(sorter->runs, cost > 0), error);
    if (cost > room && sorter->run_count > 2)
        begin_pass(step, NULL, runs_to_merge_early(sorter, room), true);
    else
        begin_pass(step, take_slabs(step, SIZE_MAX), sorter->run_count, false);
    return true;
}

static bool add_piles(struct sort_pass *pass, struct slab *slabs)
{
    for (struct slab *slab = slabs; slab; slab = slab->next)
        if (!deal_add(&pass->deal, pile_cut(&slab->pile, pass->horizon)))
            return false;
    return true;
}

static bool begin_round(struct step *step)
{
    struct sorter *sorter = step->state;
    struct sort_pass *pass = &sorter->pass;
    const char *lowest = NULL;
    for (size_t index = 0; index < pass->run_count; index++) {
        const struct sorted_run *run = &sorter->runs[index];
        if (run->next == run->count)
            continue;
        const char *last = run->newest->pile.entries[run->newest->pile.count - 1].row;
        if (!lowest || rows_compare(last, lowest) < 0)
            lowest = last;
    }
    if ((lowest && !row_copy_key(&pass->horizon, step->memory, lowest)) || !add_piles(pass, pass->slabs))
        return false;
    for (size_t index = 0; index < pass->run_count; index++)
        if (!add_piles(pass, sorter->runs[index].loaded))
            return false;
    sorter->stage = DEALING;
    return deal_choose_splitters(&pass->deal);
}

static void free_pass(struct sort_pass *pass)
{
    slabs_free(pass->slabs);
    slabs_free(pass->spares);
    run_free(&pass->written);
    weir_free(pass->floor);
    weir_free(pass->horizon);
    deal_clear(&pass->deal);
    *pass = (struct sort_pass){0};
}

static bool end_pass(struct step *step)
{
    struct sorter *sorter = step->state;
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
        if (!WEIR_RESERVE(step->memory, sorter->runs, sorter->run_capacity, sorter->run_count + 1))
            return false;
        sorter->runs[sorter->run_count++] = pass->written;
        pass->written = (struct sorted_run){0};
    }
    free_pass(pass);
    return true;
}

static bool end_round(struct step *step)
{
    struct sorter *sorter = step->state;
    struct sort_pass *pass = &sorter->pass;
    if (!pass->horizon)
        return end_pass(step);
    deal_clear(&pass->deal);
    for (size_t index = 0; index < pass->run_count; index++)
        run_drop_used(&sorter->runs[index], &pass->spares);
    weir_free(pass->floor);
    pass->floor = pass->horizon;
    pass->horizon = NULL;
    sorter->stage = LOADING;
    return true;
}

static bool must_spill(const struct step *step)
{
    return step_bytes(step) > room_for_rows(step) && (step_tasks_under_way(step) || holds_slabs(step));
}

/* False when out of memory, or the spill file cannot be made. */
static bool next_stage(struct step *step, struct weir_error *error)
{
    struct sorter *sorter = step->state;
    sorter->pass.next_job = 0;
    switch (sorter->stage) {
    case READING:
        if (sorter->input_ended)
            return plan_last_passes(step, error);
        size_t held = step_bytes(step), room = room_for_rows(step);
        return held <= room || begin_spill(step, held - room, error);
    case LOADING:
        return begin_round(step);
    case DRAINING:
        return end_round(step);
    default:
        sorter->stage++;
        return true;
    }
}

/* Here and below, CLAIM_DONE means that the stage has no more tasks. */
static enum claim claim_batch(struct step *step, struct task *task)
{
    struct sorter *sorter = step->state;
    if (sorter->input_ended || must_spill(step))
        return CLAIM_DONE;
    enum arrival arrival = step_take(step, task, 0, &task->input);
    sorter->input_ended = arrival == ARRIVAL_END;
    if (arrival != ARRIVAL_BATCH)
        return arrival == ARRIVAL_END ? CLAIM_DONE : arrival == ARRIVAL_NONE ? CLAIM_WAIT : CLAIM_FAILED;
    sorter->bytes_read += batch_size(task->input);
    size_t grown = step_bytes(step) / SLABS_PER_DOUBLING / HUGE_PAGE * HUGE_PAGE;
    size_t likely = MAX(4 * KILOBYTE, 16 * sorter->bytes_read);
    ((struct sort_task *)task->data)->packing =
        (struct packing){.layout = &sorter->layout,
                         .memory = step->memory,
                         .first_number = sorter->rows_read,
                         .slab_size = MAX(grown, MIN(likely, sorter->slab_bytes)),
                         .stride = sample_stride(sorter)};
    sorter->rows_read += task->input->rows;
    step_hold(step, task->input->rows, 0);
    return CLAIM_TASK;
}

static enum claim claim_block(struct sorter *sorter, struct sort_task *job)
{
    struct sort_pass *pass = &sorter->pass;
    for (; pass->next_job < pass->run_count; pass->next_job++) {
        struct sorted_run *run = &sorter->runs[pass->next_job];
        bool has_enough = run->open_count >= 2 && (run->open_count + 1) * run->largest > pass->run_quota;
        if (run->next == run->count || has_enough)
            continue;
        run->open_count++;
        job->index = pass->next_job;
        job->block = run->blocks[run->next++];
        job->slab = pass->spares;
        if (job->slab) {
            pass->spares = job->slab->next;
            job->slab->next = NULL;
        }
        return CLAIM_TASK;
    }
    return CLAIM_DONE;
}

static enum claim claim_in_stage(struct step *step, struct task *task)
{
    struct sorter *sorter = step->state;
    struct sort_pass *pass = &sorter->pass;
    struct sort_task *job = task->data;
    job->stage = sorter->stage;
    if (sorter->stage == READING)
        return claim_batch(step, task);
    if (sorter->stage == LOADING)
        return claim_block(sorter, job);
    if (sorter->stage == ORDERING) {
        job->slab = pass->next_slab;
        pass->next_slab = job->slab ? job->slab->next : NULL;
        return job->slab ? CLAIM_TASK : CLAIM_DONE;
    }
    if (pass->next_job == (sorter->stage == DEALING ? pass->deal.pile_count : pass->deal.bucket_count))
        return CLAIM_DONE;
    job->index = pass->next_job++;
    return CLAIM_TASK;
}

enum claim sorter_claim(struct step *step, struct task *task)
{
    struct sorter *sorter = step->state;
    while (sorter->stage != SORTED) {
        enum claim claim = claim_in_stage(step, task);
        if (claim != CLAIM_DONE)
            return claim;
        if (step_tasks_under_way(step))
            return CLAIM_WAIT;
        if (!next_stage(step, &task->error))
            return CLAIM_FAILED;
    }
    spill_free(sorter->spill);
    sorter->spill = NULL;
    return CLAIM_DONE;
}

void sorter_close(struct step *step)
{
    struct sorter *sorter = step->state;
    if (sorter->filling)
        slabs_free(take_slabs(step, SIZE_MAX));
    free_pass(&sorter->pass);
    for (size_t index = 0; index < sorter->run_count; index++)
        run_free(&sorter->runs[index]);
    spill_free(sorter->spill);
    weir_free(sorter->runs);
    weir_free(sorter->filling);
    weir_free(sorter->last_key);
    weir_free(sorter->layout.columns);
}
