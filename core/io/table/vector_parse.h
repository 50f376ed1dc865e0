/* The written forms of ints, decimals, dates and timestamps, read four cells at a time with AVX2. */
#pragma once

#include "data/values/parse_written.h"

enum { TILE_GROUPS = 64, GROUP_CELLS = 4, TILE_CELLS = TILE_GROUPS * GROUP_CELLS };

/* Where the cells of one column lie. A last group that is not full is made up with empty cells. */
struct cell_places {
    const char *text; /* followed by WEIR_BLOCK_SLACK */
    uint32_t starts[TILE_CELLS], lengths[TILE_CELLS];
    size_t groups;
};

/* Writes a value for every cell, and 0 for an empty one. Returns a bit for each group that it could not read, which
 * for some types is all of them. Only for a processor with AVX2. */
uint64_t vector_parse(const struct cell_places *places, struct weir_type type, struct fraction_style fractions,
                      int64_t *values);
