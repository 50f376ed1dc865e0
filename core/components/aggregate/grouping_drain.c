/* First every local table is FLUSHed into the partitions. If nothing has spilled, their tables are then handed out in
 * SLICEs. Otherwise all are EVICTed, which leaves the whole allowance to REBUILD the spilled parts a few at a time. */
#include "components/aggregate/grouping_state.h"

#define MIN_REBUILD_BYTES (768 * KILOBYTE)

/* Whole groups, which go out a slice at a time. */
struct finished_table {
    struct finished_table *next;
    struct key_table table;
    uint32_t sliced;
    atomic_uint owners; /* the grouping's list, and work items */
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

static bool list_part(struct grouping *grouping, struct spilled_part *own)
{
    struct spilled_part *part = weir_alloc(grouping->op->memory, sizeof *part);
    if (!part)
        return false;
    *part = *own;
    part->next = grouping->parts;
    part->hash_bits = GROUP_PARTITION_BITS;
    *own = (struct spilled_part){0};
    grouping->parts = part;
    return true;
}

static bool finish_partitions(struct grouping *grouping)
{
    for (size_t i = 0; grouping->uses_partitions && i < GROUP_PARTITIONS; i++) {
        struct group_partition *partition = &grouping->partitions[i];
        if (!(grouping->spill ? list_part(grouping, &partition->part) : finish_table(grouping, &partition->table)))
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

static enum dispatch dispatch_flush(struct grouping *grouping, struct grouping_work *item)
{
    struct key_table *sole = grouping->next == 0 ? sole_table(grouping) : NULL;
    if (sole && !finish_table(grouping, sole))
        return DISPATCH_FAILED;
    while (grouping->next < grouping->op->threads) {
        *item = (struct grouping_work){.kind = GROUPING_FLUSH, .first = grouping->next++};
        if (grouping->locals[item->first].table.count)
            return DISPATCH_WORK;
    }
    return grouping->under_way ? DISPATCH_WAIT : DISPATCH_DONE;
}

static enum dispatch dispatch_eviction(struct grouping *grouping, struct grouping_work *item)
{
    if (grouping->spill && grouping->next < GROUP_PARTITIONS) {
        *item = (struct grouping_work){.kind = GROUPING_EVICT, .first = grouping->next++};
        return DISPATCH_WORK;
    }
    if (grouping->under_way)
        return DISPATCH_WAIT;
    return finish_partitions(grouping) ? DISPATCH_DONE : DISPATCH_FAILED;
}

static enum dispatch dispatch_slice(struct grouping *grouping, struct grouping_work *item)
{
    const struct flow_operator *op = grouping->op;
    struct finished_table *finished = grouping->finished;
    const struct key_table *table = &finished->table;
    size_t fitting = op->buffer_bytes / (table->record_size + table->heap.size / table->count) + 1;
    uint32_t count = (uint32_t)MIN(MIN(fitting, op->buffer_rows), table->count - finished->sliced);
    *item =
        (struct grouping_work){.kind = GROUPING_SLICE, .first = finished->sliced, .count = count, .table = finished};
    finished->sliced += count;
    if (finished->sliced == table->count)
        grouping->finished = finished->next;
    else
        finished->owners++;
    return DISPATCH_WORK;
}

static enum dispatch dispatch_table(struct grouping *grouping, struct grouping_work *item)
{
    if (grouping->finished)
        return dispatch_slice(grouping, item);
    if (!grouping->parts || grouping->open_tables >= grouping->op->threads)
        return grouping->under_way ? DISPATCH_WAIT : DISPATCH_DONE;
    *item = (struct grouping_work){.kind = GROUPING_REBUILD, .table = open_table(grouping), .parts = grouping->parts};
    grouping->parts = item->parts->next;
    item->parts->next = NULL;
    return item->table ? DISPATCH_WORK : DISPATCH_FAILED;
}

enum dispatch grouping_dispatch(struct grouping *grouping, struct grouping_work *item)
{
    static enum dispatch (*const stages[])(struct grouping *, struct grouping_work *) = {
        [DRAIN_FLUSH] = dispatch_flush, [DRAIN_EVICT] = dispatch_eviction, [DRAIN_TABLES] = dispatch_table};
    enum dispatch dispatch;
    while ((dispatch = stages[grouping->stage](grouping, item)) == DISPATCH_DONE) {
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

static bool list_slice(struct grouping *grouping, struct grouping_work *item)
{
    item->records = weir_alloc(grouping->op->buffers, item->count * sizeof *item->records);
    for (uint32_t i = 0; item->records && i < item->count; i++)
        item->records[i] = key_table_record(&item->table->table, item->first + i);
    operator_hold(grouping->op, -(int64_t)item->count, 0);
    return item->records;
}

bool grouping_process(struct grouping *grouping, struct grouping_work *item, struct weir_error *error)
{
    if (item->kind == GROUPING_FLUSH)
        return grouping_flush(grouping, item->first, error);
    if (item->kind == GROUPING_EVICT) {
        struct group_partition *partition = &grouping->partitions[item->first];
        return grouping_evict(grouping, &partition->table, &partition->part, 0, 0, error);
    }
    if (item->kind == GROUPING_SLICE)
        return list_slice(grouping, item);
    size_t room = MAX(operator_allowance(grouping->op) / grouping->op->threads, MIN_REBUILD_BYTES);
    return grouping_rebuild(grouping, item->parts, room, &item->table->table, &item->parts->next, error);
}

void grouping_deliver(struct grouping *grouping, struct grouping_work *item)
{
    grouping->under_way--;
    if (item->kind == GROUPING_REBUILD) {
        while (item->parts->next) {
            struct spilled_part *smaller = item->parts->next;
            item->parts->next = smaller->next;
            smaller->next = grouping->parts;
            grouping->parts = smaller;
        }
    }
    if (item->kind == GROUPING_REBUILD && item->table->table.count) {
        item->table->next = grouping->finished;
        grouping->finished = item->table;
    } else {
        grouping->open_tables -= let_go(item->table);
    }
    item->table = NULL;
}

void grouping_work_free(struct grouping_work *item)
{
    let_go(item->table);
    parts_free(item->parts);
    weir_free(item->records);
    *item = (struct grouping_work){0};
}

bool grouping_count(struct grouping *grouping, uint64_t *count, struct weir_error *error)
{
    *count = 0;
    for (;;) {
        struct grouping_work item = {0};
        enum dispatch dispatch = grouping_dispatch(grouping, &item);
        bool worked = dispatch == DISPATCH_WORK && grouping_process(grouping, &item, error);
        if (worked)
            grouping_deliver(grouping, &item);
        *count += item.count;
        grouping_work_free(&item);
        if (!worked)
            return dispatch == DISPATCH_DONE;
    }
}
