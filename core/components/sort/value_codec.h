/* Writing a column's values into packed rows, and reading them back. Each call takes at most STRIP_ROWS rows. */
#pragma once

#include "data/columns/column.h"

/* Adds each value's packed size to `sizes`. Returns the width that it went by, for values_encode. */
uint8_t values_measure(const struct column *column, uint32_t first, uint32_t rows, size_t *sizes);
/* Writes each value at its cursor, which moves on. Up to 8 bytes after the value are scribbled on. */
void values_encode(const struct column *column, uint32_t first, uint32_t rows, uint8_t width, char **cursors);
/* Fills the next rows of a column. False when out of memory. */
bool values_decode(struct column *column, uint32_t first, uint32_t rows, const char **cursors);
