/* First every local table is FLUSHed into the partitions. If nothing has spilled, their tables are then handed out in
 * SLICEs. Otherwise all are EVICTed, which leaves the whole allowance to REBUILD the piles a few at a time. */
#include "components/aggregate/grouping_state.h"

#define MIN_REBUILD_BYTES (768 * KILOBYTE)

/* Whole groups, which go out a slice at a time. */
struct finished_table {
    struct finished_table *next;
    struct key_table table;
    uint32_t sliced;
    atomic_uint owners; /* the grouping's list, and jobs */
};

/* Returns whether that was the last owner. */
static bool let_go(struct finished_table *finished)
{
    if (!finished || --finished->owners)
        return false;
    key_table_clear(&finished->table);
    weir_free(finished);
    return true;
}

void finished_tables_free(struct finished_table *first)
{
    for (struct finished_table *finished = first, *next; finished; finished = next) {
        next = finished->next;
        let_go(finished);
    }
}

static struct finished_table *open_table(struct grouping *grouping)
{
    struct finished_table *finished = weir_alloc(grouping->op->memory, sizeof *finished);
    if (!finished)
        return NULL;
    *finished = (struct finished_table){
        .table = key_table_start(grouping->op->memory, grouping->accumulators->record_size), .owners = 1};
    grouping->open_tables++;
    return finished;
}

static bool finish_table(struct grouping *grouping, struct key_table *table)
{
    struct finished_table *finished = table->count ? open_table(grouping) : NULL;
    if (!finished)
        return !table->count;
    struct key_table empty = finished->table;
    finished->table = *table;
    *table = empty;
    finished->next = grouping->finished;
    grouping->finished = finished;
    return true;
}

static bool list_pile(struct grouping *grouping, struct spilled_part *own)
{
    struct spilled_part *pile = weir_alloc(grouping->op->memory, sizeof *pile);
    if (!pile)
        return false;
    *pile = *own;
    pile->next = grouping->piles;
    pile->hash_bits = GROUP_PARTITION_BITS;
    *own = (struct spilled_part){0};
    grouping->piles = pile;
    return true;
}

static bool finish_partitions(struct grouping *grouping)
{
    for (size_t i = 0; grouping->uses_partitions && i < GROUP_PARTITIONS; i++) {
        struct partition *partition = &grouping->partitions[i];
        if (!(grouping->spill ? list_pile(grouping, &partition->pile) : finish_table(grouping, &partition->table)))
            return false;
    }
    return true;
}

/* The only table in use, if it is a local one: then it holds whole groups. */
static struct key_table *sole_table(struct grouping *grouping)
{
    struct key_table *sole = NULL;
    for (size_t i = 0; !grouping->uses_partitions && i < grouping->op->threads; i++) {
        if (sole && grouping->locals[i].table.count)
            return NULL;
        if (grouping->locals[i].table.count)
            sole = &grouping->locals[i].table;
    }
    return sole;
}

static enum dispatch dispatch_flush(struct grouping *grouping, struct grouping_job *job)
{
    struct key_table *sole = grouping->next == 0 ? sole_table(grouping) : NULL;
    if (sole && !finish_table(grouping, sole))
        return DISPATCH_FAILED;
    while (grouping->next < grouping->op->threads) {
        *job = (struct grouping_job){.kind = GROUPING_FLUSH, .first = grouping->next++};
        if (grouping->locals[job->first].table.count)
            return DISPATCH_WORK;
    }
    return grouping->under_way ? DISPATCH_WAIT : DISPATCH_DONE;
}

static enum dispatch dispatch_eviction(struct grouping *grouping, struct grouping_job *job)
{
    if (grouping->spill && grouping->next < GROUP_PARTITIONS) {
        *job = (struct grouping_job){.kind = GROUPING_EVICT, .first = grouping->next++};
        return DISPATCH_WORK;
    }
    if (grouping->under_way)
        return DISPATCH_WAIT;
    return finish_partitions(grouping) ? DISPATCH_DONE : DISPATCH_FAILED;
}

static enum dispatch dispatch_slice(struct grouping *grouping, struct grouping_job *job)
{
    const struct flow_operator *op = grouping->op;
    struct finished_table *finished = grouping->finished;
    const struct key_table *table = &finished->table;
    size_t fitting = op->buffer_bytes / (table->record_size + table->heap.size / table->count) + 1;
    uint32_t count = (uint32_t)MIN(MIN(fitting, op->buffer_rows), table->count - finished->sliced);
    *job = (struct grouping_job){.kind = GROUPING_SLICE, .first = finished->sliced, .count = count, .table = finished};
    finished->sliced += count;
    if (finished->sliced == table->count)
        grouping->finished = finished->next;
    else
        finished->owners++;
    return DISPATCH_WORK;
}

static enum dispatch dispatch_table(struct grouping *grouping, struct grouping_job *job)
{
    if (grouping->finished)
        return dispatch_slice(grouping, job);
    if (!grouping->piles || grouping->open_tables >= grouping->op->threads)
        return grouping->under_way ? DISPATCH_WAIT : DISPATCH_DONE;
    *job = (struct grouping_job){.kind = GROUPING_REBUILD, .table = open_table(grouping), .piles = grouping->piles};
    grouping->piles = job->piles->next;
    job->piles->next = NULL;
    return job->table ? DISPATCH_WORK : DISPATCH_FAILED;
}

enum dispatch grouping_dispatch(struct grouping *grouping, struct grouping_job *job)
{
    static enum dispatch (*const stages[])(struct grouping *, struct grouping_job *) = {
        [DRAIN_FLUSH] = dispatch_flush, [DRAIN_EVICT] = dispatch_eviction, [DRAIN_TABLES] = dispatch_table};
    enum dispatch dispatch;
    while ((dispatch = stages[grouping->stage](grouping, job)) == DISPATCH_DONE) {
        grouping->next = 0;
        if (grouping->stage++ == DRAIN_TABLES) {
            spill_free(grouping->spill);
            grouping->spill = NULL;
            grouping->uses_partitions = false;
            grouping->stage = DRAIN_FLUSH;
            for (size_t i = 0; i < grouping->op->threads; i++)
                grouping->locals[i].rows = grouping->locals[i].rows_to_skip = 0;
            break;
        }
    }
    grouping->under_way += dispatch == DISPATCH_WORK;
    return dispatch;
}

static bool list_slice(struct grouping *grouping, struct grouping_job *job)
{
    job->records = weir_alloc(grouping->op->buffers, job->count * sizeof *job->records);
    for (uint32_t i = 0; job->records && i < job->count; i++)
        job->records[i] = key_table_record(&job->table->table, job->first + i);
    operator_hold(grouping->op, -(int64_t)job->count, 0);
    return job->records;
}

bool grouping_process(struct grouping *grouping, struct grouping_job *job, struct weir_error *error)
{
    if (job->kind == GROUPING_FLUSH)
        return grouping_flush(grouping, job->first, error);
    if (job->kind == GROUPING_EVICT) {
        struct partition *partition = &grouping->partitions[job->first];
        return grouping_evict(grouping, &partition->table, &partition->pile, 0, 0, error);
    }
    if (job->kind == GROUPING_SLICE)
        return list_slice(grouping, job);
    size_t room = MAX(operator_allowance(grouping->op) / grouping->op->threads, MIN_REBUILD_BYTES);
    return grouping_rebuild(grouping, job->piles, room, &job->table->table, &job->piles->next, error);
}

void grouping_deliver(struct grouping *grouping, struct grouping_job *job)
{
    grouping->under_way--;
    if (job->kind == GROUPING_REBUILD) {
        while (job->piles->next) {
            struct spilled_part *smaller = job->piles->next;
            job->piles->next = smaller->next;
            smaller->next = grouping->piles;
            grouping->piles = smaller;
        }
    }
    if (job->kind == GROUPING_REBUILD && job->table->table.count) {
        job->table->next = grouping->finished;
        grouping->finished = job->table;
    } else {
        grouping->open_tables -= let_go(job->table);
    }
    job->table = NULL;
}

void grouping_job_free(struct grouping_job *job)
{
    let_go(job->table);
    piles_free(job->piles);
    weir_free(job->records);
    *job = (struct grouping_job){0};
}

bool grouping_count(struct grouping *grouping, uint64_t *count, struct weir_error *error)
{
    *count = 0;
    for (;;) {
        struct grouping_job job = {0};
        enum dispatch dispatch = grouping_dispatch(grouping, &job);
        bool worked = dispatch == DISPATCH_WORK && grouping_process(grouping, &job, error);
        if (worked)
            grouping_deliver(grouping, &job);
        *count += job.count;
        grouping_job_free(&job);
        if (!worked)
            return dispatch == DISPATCH_DONE;
    }
}
