/* What the grid works out about a column when it first shows it. */
#pragma once

#include "views/grid.h"

struct grid_column {
    int width; /* 0 until it is measured */
    bool is_frozen, is_profiled;
    struct weir_profile profile;
};

/* As grid_cell_text. */
enum style grid_value(const struct grid *grid, int row, int column, struct weir_text *text);
/* The profile view, above the status line. */
void grid_draw_profiles(struct grid *grid, struct surface *surface, struct area area);
/* NULL when out of memory. */
const struct weir_profile *grid_profile(struct grid *grid, int column);
/* "sorted ↑", or "" */
const char *trend_words(const struct weir_profile *profile);
