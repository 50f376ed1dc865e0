/* Keys of several columns as strings of bytes, kept tight so that most fit in a hash_key. Equal keys give equal bytes.
 *
 * A field is a tag and then that many bytes: a text, or those of a number that are not leading zeros, with its sign
 * moved to the lowest bit. One tag stands for NULL, and one says that a length of 4 bytes follows. A wide number is two
 * fields. */
#pragma once

#include "data/hash/packed_rows.h"

/* Key `row` is the bytes of `room` from its offset up to ends[row]. */
bool compound_keys_pack(struct column *room, uint32_t *ends, struct weir_memory *memory, const struct batch *extracted);
/* Moves each of `keys` on to its end, after which WEIR_BLOCK_SLACK bytes must be readable. */
struct batch *compound_keys_unpack(struct weir_memory *memory, const struct row_shape *shape, const char **keys,
                                   uint32_t count);
