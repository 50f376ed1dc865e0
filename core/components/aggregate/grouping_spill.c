#include "components/aggregate/grouping_state.h"

#define BLOCK_SIZE (128 * KILOBYTE)

/* Past this, the bits belong to a table's slots. */
enum { MAX_HASH_BITS = 32 };

void parts_free(struct spilled_part *first)
{
    for (struct spilled_part *part = first, *next; part; part = next) {
        next = part->next;
        weir_free(part->blocks);
        weir_free(part);
    }
}

static struct spill *spill_of(struct grouping *grouping)
{
    pthread_mutex_lock(&grouping->spill_lock);
    if (!grouping->spill)
        grouping->spill = spill_create(grouping->op);
    struct spill *spill = grouping->spill;
    pthread_mutex_unlock(&grouping->spill_lock);
    return spill;
}

/* A block is a count of 8 bytes, and then that many stored records. NULL `numbers` are 0, 1, 2... */
static bool write_part(struct grouping *grouping, struct spilled_part *part, const struct key_table *table,
                       const uint32_t *numbers, uint32_t count, struct weir_error *error)
{
    struct flow_operator *op = grouping->op;
    struct spill *spill = spill_of(grouping);
    bool ok = spill;
    for (uint32_t first = 0, end = 0; ok && first < count; first = end) {
        size_t size = sizeof(uint64_t);
        for (; end < count && size < BLOCK_SIZE; end++)
            size += record_stored_size(grouping->accumulators, key_table_record(table, numbers ? numbers[end] : end));
        part->records += end - first;
        part->bytes += size;
        char *block = weir_alloc(op->buffers, size);
        ok = block && WEIR_RESERVE(op->memory, part->blocks, part->capacity, part->count + 1);
        if (ok) {
            char *out = mempcpy(block, &(uint64_t){end - first}, sizeof(uint64_t));
            for (uint32_t i = first; i < end; i++)
                out = record_store(grouping->accumulators, key_table_record(table, numbers ? numbers[i] : i), out);
            ok = spill_write(spill, block, size, &part->blocks[part->count++], error);
        }
        weir_free(block);
    }
    return ok;
}

static bool write_parts(struct grouping *grouping, const struct key_table *table, struct spilled_part *parts,
                        unsigned shift, uint32_t mask, struct weir_error *error)
{
    struct record_list list;
    uint32_t starts[SPLITS + 1], *numbers = weir_alloc(grouping->op->buffers, table->count * sizeof *numbers);
    bool ok = record_list_of_table(&list, grouping->op->buffers, table) && numbers;
    if (ok)
        hashes_partition(list.keys.hashes, table->count, shift, mask, starts, numbers);
    record_list_free(&list);
    for (uint32_t i = 0; ok && i <= mask; i++, parts = parts->next)
        ok = write_part(grouping, parts, table, numbers + starts[i], starts[i + 1] - starts[i], error);
    weir_free(numbers);
    return ok;
}

bool grouping_evict(struct grouping *grouping, struct key_table *table, struct spilled_part *parts, unsigned shift,
                    uint32_t mask, struct weir_error *error)
{
    bool ok = mask ? write_parts(grouping, table, parts, shift, mask, error)
                   : write_part(grouping, parts, table, NULL, table->count, error);
    key_table_clear(table);
    return ok;
}

static bool absorb_block(struct grouping *grouping, const struct spill_block *block, struct key_table *table,
                         struct weir_error *error)
{
    struct weir_memory *memory = grouping->op->buffers;
    if (*grouping->op->stopping)
        return weir_fail(error, "stopped");
    struct record_list list = {0};
    char *bytes = weir_alloc(memory, block->size);
    bool ok = bytes && spill_read(grouping->spill, block, bytes, error) &&
              record_list_create(&list, memory, load_uint32(bytes));
    if (ok) {
        char *next = bytes + sizeof(uint64_t);
        for (uint32_t i = 0; i < list.keys.count; i++) {
            char *record = next;
            next = record_load(grouping->accumulators, record);
            record_list_set(&list, i, record);
        }
        struct contribution contribution = {&list.keys, grouping->accumulators, NULL, list.records, 0};
        ok = grouping_absorb(grouping, table, &contribution, NULL, 0, list.keys.count);
        spill_discard(grouping->spill, block);
    }
    record_list_free(&list);
    weir_free(bytes);
    return ok;
}

static bool split(struct grouping *grouping, const struct spilled_part *part, struct key_table *table,
                  struct spilled_part **smaller, struct weir_error *error)
{
    for (size_t missing = *smaller ? 0 : SPLITS; missing; missing--) {
        struct spilled_part *child = weir_alloc(grouping->op->memory, sizeof *child);
        if (!child)
            return false;
        *child = (struct spilled_part){.next = *smaller, .hash_bits = part->hash_bits + SPLIT_BITS};
        *smaller = child;
    }
    return grouping_evict(grouping, table, *smaller, part->hash_bits, SPLITS - 1, error);
}

/* Even if no key recurs. The margin is for the block that is being read. */
static bool surely_fits(const struct spilled_part *part, const struct key_table *table, size_t room)
{
    size_t heap_bytes = part->bytes - part->records * table->record_size;
    return key_table_bytes_for(table, part->records) + heap_bytes <= room / 8 * 7;
}

bool grouping_rebuild(struct grouping *grouping, const struct spilled_part *part, size_t room, struct key_table *table,
                      struct spilled_part **smaller, struct weir_error *error)
{
    bool fits = surely_fits(part, table, room), may_split = !fits && part->hash_bits + SPLIT_BITS <= MAX_HASH_BITS;
    if (fits && !key_table_reserve(table, part->records))
        return false;
    size_t limit = room / 3; /* a table is found too large only once it has doubled */
    for (size_t i = 0; i < part->count; i++) {
        if (!absorb_block(grouping, &part->blocks[i], table, error))
            return false;
        bool is_too_large = may_split && table->count > 1 && key_table_bytes(table) > limit;
        bool is_last = i + 1 == part->count;
        if ((is_last ? *smaller != NULL : is_too_large) && !split(grouping, part, table, smaller, error))
            return false;
    }
    return true;
}
