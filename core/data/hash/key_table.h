/* A hash table in memory that numbers distinct keys from 0, as they first come, and keeps a record for each.
 * A record is the key, and then the caller's bytes, zero at first. Records move when keys are added.
 * For one thread at a time. */
#pragma once

#include "data/hash/byte_heap.h"
#include "data/hash/hash_keys.h"

/* Start one with key_table_start. */
struct key_table {
    struct byte_heap heap; /* long keys, and whatever the records point to */
    uint64_t *slots;       /* the top half of a hash, over a number plus one; 0 is empty */
    unsigned slot_bits;
    char *records;
    size_t record_size;
    uint32_t count, capacity;
};

/* `record_size` includes the key, and is a multiple of 8. */
struct key_table key_table_start(struct weir_memory *memory, size_t record_size);
/* Empties it and frees all it has. It can be used again. */
void key_table_clear(struct key_table *table);
size_t key_table_bytes(const struct key_table *table);
/* Makes room for this many keys in all, so that it need not grow on the way there. */
bool key_table_reserve(struct key_table *table, size_t keys);
/* What that would take, beside the heap. */
size_t key_table_bytes_for(const struct key_table *table, size_t keys);

/* Gives the number of each of these rows of the list, adding the keys that are new. NULL `rows` are 0, 1, 2... */
bool key_table_add(struct key_table *table, const struct key_list *list, const uint32_t *rows, uint32_t count,
                   uint32_t *numbers);
/* The key's number, or NO_ROW. */
uint32_t key_table_find(const struct key_table *table, const struct hash_key *key, uint64_t hash);

static inline char *key_table_record(const struct key_table *table, uint32_t number)
{
    return table->records + number * table->record_size;
}
