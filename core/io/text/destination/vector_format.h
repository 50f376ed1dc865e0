/* The written forms of many values at once, made ready to be put in their rows. */
#pragma once

#include "data/columns/column.h"

enum { FORMAT_TILE_ROWS = 128 };

/* Numbers of up to eight characters, each in a word. */
struct short_numbers {
    uint64_t words[FORMAT_TILE_ROWS], lengths[FORMAT_TILE_ROWS];
};

/* For up to FORMAT_TILE_ROWS ints or narrow decimals; a NULL has no length. False if any is too long.
 * Only for a processor with AVX2. */
bool vector_format_numbers(struct short_numbers *out, const struct column *column, size_t rows, unsigned scale);

/* Dates and whole seconds, in pieces of four characters: 2026, -01-, 31 0, 8:00 and :00. */
struct datetime_pieces {
    uint32_t pieces[5][FORMAT_TILE_ROWS];
};

/* For up to FORMAT_TILE_ROWS dates or timestamps. False if any has a fraction of a second. Likewise only with AVX2. */
bool vector_format_datetimes(struct datetime_pieces *out, const int64_t *values, size_t rows, bool has_time);
