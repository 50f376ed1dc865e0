#include "components/aggregate/grouping_state.h"

enum {
    CHUNK_ROWS = 512, /* rows that are accumulated together, so that their records stay in the nearest cache */
    MIN_SAVING = 8,   /* rows for each group, below which a local table is not worth its while */
    SKIP_FACTOR = 64  /* so it is tried again only this seldom */
};

#define MAX_LOCAL_BYTES (2 * MEGABYTE)
#define MIN_EVICTED_BYTES (16 * KILOBYTE)

struct grouping *grouping_create(struct flow_operator *op, const struct accumulator_list *accumulators)
{
    struct grouping *grouping =
        weir_alloc_zeroed(op->memory, 1, sizeof *grouping + op->threads * sizeof *grouping->locals);
    if (!grouping)
        return NULL;
    grouping->op = op;
    grouping->accumulators = accumulators;
    pthread_mutex_init(&grouping->spill_lock, NULL);
    for (size_t i = 0; i < GROUP_PARTITIONS; i++) {
        pthread_mutex_init(&grouping->partitions[i].lock, NULL);
        grouping->partitions[i].table = key_table_start(op->memory, accumulators->record_size);
    }
    for (size_t i = 0; i < op->threads; i++)
        grouping->locals[i].table = key_table_start(op->memory, accumulators->record_size);
    return grouping;
}

void grouping_free(struct grouping *grouping)
{
    if (!grouping)
        return;
    for (size_t i = 0; i < GROUP_PARTITIONS; i++) {
        pthread_mutex_destroy(&grouping->partitions[i].lock);
        key_table_clear(&grouping->partitions[i].table);
        weir_free(grouping->partitions[i].part.blocks);
    }
    for (size_t i = 0; i < grouping->op->threads; i++)
        key_table_clear(&grouping->locals[i].table);
    finished_tables_free(grouping->finished);
    parts_free(grouping->parts);
    spill_free(grouping->spill);
    pthread_mutex_destroy(&grouping->spill_lock);
    weir_free(grouping);
}

bool record_list_create(struct record_list *list, struct weir_memory *memory, uint32_t count)
{
    *list = (struct record_list){.records = weir_alloc(memory, count * sizeof *list->records)};
    return list->records && key_list_reserve(&list->keys, memory, count);
}

void record_list_set(struct record_list *list, uint32_t index, char *record)
{
    list->records[index] = record;
    list->keys.keys[index] = *(const struct hash_key *)record;
    list->keys.hashes[index] = hash_key_hash(&list->keys.keys[index]);
}

bool record_list_of_table(struct record_list *list, struct weir_memory *memory, const struct key_table *table)
{
    if (!record_list_create(list, memory, table->count))
        return false;
    for (uint32_t number = 0; number < table->count; number++)
        record_list_set(list, number, key_table_record(table, number));
    return true;
}

void record_list_free(struct record_list *list)
{
    key_list_free(&list->keys);
    weir_free(list->records);
}

static bool absorb_chunk(struct key_table *table, const struct contribution *contribution, const uint32_t *rows,
                         uint32_t count)
{
    uint32_t numbers[CHUNK_ROWS];
    char *records[CHUNK_ROWS];
    if (!key_table_add(table, contribution->keys, rows, count, numbers))
        return false;
    for (uint32_t i = 0; i < count; i++)
        records[i] = key_table_record(table, numbers[i]);
    if (contribution->records)
        return accumulators_combine(contribution->accumulators, contribution->records, rows, records, count,
                                    &table->heap);
    return accumulators_apply(contribution->accumulators, contribution->batch, contribution->first_row, rows, records,
                              count, &table->heap);
}

bool grouping_absorb(struct grouping *grouping, struct key_table *table, const struct contribution *contribution,
                     const uint32_t *rows, uint32_t first, uint32_t count)
{
    uint32_t consecutive[CHUNK_ROWS], groups_before = table->count;
    for (uint32_t done = 0; done < count; done += CHUNK_ROWS) {
        uint32_t size = MIN(count - done, (uint32_t)CHUNK_ROWS);
        for (uint32_t i = 0; !rows && i < size; i++)
            consecutive[i] = first + done + i;
        if (!absorb_chunk(table, contribution, rows ? rows + done : consecutive, size))
            return false;
    }
    int64_t held = (int64_t)(table->count - groups_before) - (contribution->records ? count : 0);
    if (held)
        operator_hold(grouping->op, held, 0);
    return true;
}

/* With the partition's lock held. */
static bool add_to_partition(struct grouping *grouping, struct group_partition *partition,
                             const struct contribution *contribution, const uint32_t *rows, uint32_t count,
                             struct weir_error *error)
{
    size_t before = key_table_bytes(&partition->table);
    if (!grouping_absorb(grouping, &partition->table, contribution, rows, 0, count))
        return false;
    size_t after = key_table_bytes(&partition->table);
    if (after == before || after < MIN_EVICTED_BYTES ||
        operator_bytes(grouping->op) <= operator_allowance(grouping->op) / 4 * 3)
        return true;
    return grouping_evict(grouping, &partition->table, &partition->part, 0, 0, error);
}

/* Workers start far apart, and at first pass over a partition that another has. */
static bool visit_partitions(struct grouping *grouping, unsigned worker, const struct contribution *contribution,
                             const uint32_t *starts, const uint32_t *rows, struct weir_error *error)
{
    bool done[GROUP_PARTITIONS] = {0};
    for (unsigned visit = 0; visit < 2 * GROUP_PARTITIONS; visit++) {
        unsigned index = (visit + worker * GROUP_PARTITIONS / grouping->op->threads) % GROUP_PARTITIONS;
        struct group_partition *partition = &grouping->partitions[index];
        uint32_t count = starts[index + 1] - starts[index];
        if (done[index] || !count ||
            (visit < GROUP_PARTITIONS ? pthread_mutex_trylock : pthread_mutex_lock)(&partition->lock))
            continue;
        done[index] = add_to_partition(grouping, partition, contribution, rows + starts[index], count, error);
        pthread_mutex_unlock(&partition->lock);
        if (!done[index])
            return false;
    }
    return true;
}

static bool distribute(struct grouping *grouping, unsigned worker, const struct contribution *contribution,
                       uint32_t first, struct weir_error *error)
{
    uint32_t count = contribution->keys->count - first, starts[GROUP_PARTITIONS + 1];
    uint32_t *rows = weir_alloc(grouping->op->buffers, count * sizeof *rows);
    if (!rows)
        return false;
    hashes_partition(contribution->keys->hashes + first, count, 0, GROUP_PARTITIONS - 1, starts, rows);
    for (uint32_t i = 0; first && i < count; i++)
        rows[i] += first;
    grouping->uses_partitions = true;
    bool ok = visit_partitions(grouping, worker, contribution, starts, rows, error);
    weir_free(rows);
    return ok;
}

bool grouping_flush(struct grouping *grouping, unsigned worker, struct weir_error *error)
{
    struct local_table *local = &grouping->locals[worker];
    struct record_list list;
    bool ok = record_list_of_table(&list, grouping->op->buffers, &local->table) &&
              distribute(grouping, worker,
                         &(struct contribution){&list.keys, grouping->accumulators, NULL, list.records, 0}, 0, error);
    record_list_free(&list);
    key_table_clear(&local->table);
    local->rows = 0;
    return ok;
}

bool grouping_add(struct grouping *grouping, unsigned worker, const struct contribution *contribution,
                  struct weir_error *error)
{
    struct local_table *local = &grouping->locals[worker];
    size_t limit = MIN(operator_allowance(grouping->op) / 8 / grouping->op->threads, MAX_LOCAL_BYTES);
    uint32_t done = 0, count = contribution->keys->count;
    while (done < count && !local->rows_to_skip) {
        uint32_t size = MIN(count - done, (uint32_t)CHUNK_ROWS);
        if (!grouping_absorb(grouping, &local->table, contribution, NULL, done, size))
            return false;
        done += size;
        local->rows += size;
        if (key_table_bytes(&local->table) <= limit)
            continue;
        if (local->rows < (uint64_t)MIN_SAVING * local->table.count)
            local->rows_to_skip = SKIP_FACTOR * local->rows;
        if (!grouping_flush(grouping, worker, error))
            return false;
    }
    local->rows_to_skip -= MIN(local->rows_to_skip, count - done);
    return done == count || distribute(grouping, worker, contribution, done, error);
}
