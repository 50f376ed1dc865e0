/* Writing extracted keys as bytes that compare as the keys do. */
#pragma once

#include "data/columns/keys.h"
#include "data/hash/zigzag.h"

/* Rows are packed and unpacked a column at a time, in strips short enough to stay in the nearest cache. */
enum { STRIP_ROWS = 128 };

/* Adds the encoded length of each of `rows` keys to `lengths`. */
void keys_measure(const struct batch *keys, uint32_t first, uint32_t rows, size_t *lengths);
/* Writes each key at its cursor, which moves on. Up to 8 bytes after the key are scribbled on. */
void keys_encode(const struct key_spec *spec, const struct batch *keys, uint32_t first, uint32_t rows, char **cursors);

/* Whether a column's values can be read back from this part of a key, and so need not be kept beside it. */
bool key_part_keeps_values(const struct key_part *part);
/* Fills the next rows of such a column from the keys at the cursors, which move on. False when out of memory. */
bool keys_decode(const struct key_part *part, struct column *column, uint32_t first, uint32_t rows,
                 const char **cursors);
