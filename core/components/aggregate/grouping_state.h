/* What the files of a grouping share. */
#pragma once

#include "components/aggregate/grouping.h"
#include "exec/spill.h"

#include <pthread.h>

enum {
    GROUP_PARTITION_BITS = 6,
    GROUP_PARTITIONS = 1 << GROUP_PARTITION_BITS,
    SPLIT_BITS = 4,
    SPLITS = 1 << SPLIT_BITS
};

/* Records on disk, among which a key may recur. */
struct spilled_part {
    struct spilled_part *next;
    unsigned hash_bits; /* how many low bits of the hash its keys have in common */
    struct spill_block *blocks;
    size_t count, capacity;
    size_t records, bytes;
};

/* Padded, here and below, so that neighbours share no cache line. */
struct group_partition {
    pthread_mutex_t lock;
    struct key_table table;
    struct spilled_part part;
    char padding[64];
};

struct local_table {
    struct key_table table;
    uint64_t rows;         /* accumulated since it was last empty */
    uint64_t rows_to_skip; /* that go straight to the partitions */
    char padding[64];
};

enum drain_stage { DRAIN_FLUSH, DRAIN_EVICT, DRAIN_TABLES };

struct grouping {
    struct flow_operator *op;
    const struct accumulator_list *accumulators;
    struct group_partition partitions[GROUP_PARTITIONS];
    atomic_bool uses_partitions;
    pthread_mutex_t spill_lock;
    struct spill *spill;

    enum drain_stage stage;
    uint32_t next;      /* worker or partition */
    unsigned under_way; /* work items */
    unsigned open_tables;
    struct finished_table *finished; /* to be sliced */
    struct spilled_part *parts;      /* to be rebuilt */

    struct local_table locals[];
};

/* Accumulates these rows of the contribution into the table. NULL `rows` are all from `first` on. */
bool grouping_absorb(struct grouping *grouping, struct key_table *table, const struct contribution *contribution,
                     const uint32_t *rows, uint32_t first, uint32_t count);
/* Both leave the table empty. */
bool grouping_flush(struct grouping *grouping, unsigned worker, struct weir_error *error);
/* Each record goes to the part that `mask` of its hash picks, after `shift`. */
bool grouping_evict(struct grouping *grouping, struct key_table *table, struct spilled_part *parts, unsigned shift,
                    uint32_t mask, struct weir_error *error);
/* Combines the part into the table; or, if that needs more than `room` bytes, into a new list of smaller parts. */
bool grouping_rebuild(struct grouping *grouping, const struct spilled_part *part, size_t room, struct key_table *table,
                      struct spilled_part **smaller, struct weir_error *error);

/* Records, as something to accumulate. */
struct record_list {
    struct key_list keys;
    char **records;
};

bool record_list_create(struct record_list *list, struct weir_memory *memory, uint32_t count);
void record_list_set(struct record_list *list, uint32_t index, char *record);
bool record_list_of_table(struct record_list *list, struct weir_memory *memory, const struct key_table *table);
void record_list_free(struct record_list *list);

void parts_free(struct spilled_part *first);
void finished_tables_free(struct finished_table *first);
