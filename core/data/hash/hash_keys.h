/* Keys of any type and number of columns, in the one form that hash tables work on.
 *
 * A key is a string of bytes: those of its only column, or else see compound_keys.h. Up to 15 bytes lie in the key
 * itself, so that most keys compare as two words. */
#pragma once

#include "data/hash/packed_rows.h"

struct hash_key {
    union {
        uint64_t head;
        const char *bytes; /* of a long key; borrowed */
    };
    /* The top byte is a short key's length, or a flag below. A long key's length is in the low half; all of its
     * tail is compared, so the bits between may tell keys with the same bytes apart. */
    uint64_t tail;
};

#define SHORT_KEY_SIZE 15
#define KEY_LENGTH_SHIFT 56
#define KEY_IS_LONG (UINT64_C(1) << 63)
#define KEY_IS_NULL (UINT64_C(1) << 62) /* a NULL in the only column */

/* The keys of a batch. All zero is an empty list. */
struct key_list {
    uint32_t count;
    struct hash_key *keys;
    uint64_t *hashes;
    struct column long_bytes;
};

/* From extracted keys (see data/columns/keys.h), which may then be freed. NULL equals NULL here. */
bool key_list_create(struct key_list *list, struct weir_memory *memory, const struct batch *extracted);
/* Room for the caller to fill. */
bool key_list_reserve(struct key_list *list, struct weir_memory *memory, uint32_t count);
/* Keeps only these rows, which rise. */
void key_list_keep(struct key_list *list, const uint32_t *rows, uint32_t count);
void key_list_free(struct key_list *list);

/* The way back: extracted keys of this shape, from the records of a key_table. */
struct batch *hash_keys_unpack(struct weir_memory *memory, const struct row_shape *shape, char *const *records,
                               uint32_t count);

uint64_t hash_key_hash(const struct hash_key *key);

/* How many bytes lie outside the key. */
static inline uint32_t hash_key_long_size(const struct hash_key *key)
{
    return key->tail & KEY_IS_LONG ? (uint32_t)key->tail : 0;
}

static inline bool hash_keys_equal(const struct hash_key *left, const struct hash_key *right)
{
    if (left->tail != right->tail)
        return false;
    if (__builtin_expect(!(left->tail & KEY_IS_LONG), 1))
        return left->head == right->head;
    return memcmp(left->bytes, right->bytes, (uint32_t)left->tail) == 0;
}

/* Lists the rows by partition, in their order, where a row's partition is `mask` of its hash after `shift`. Those of
 * partition p are from starts[p] to starts[p + 1]. */
void hashes_partition(const uint64_t *hashes, uint32_t count, unsigned shift, uint32_t mask, uint32_t *starts,
                      uint32_t *rows);
