/* Columns that share a pane's width: those that matter least give way first. */
#pragma once

#include "terminal/surface.h"

struct table_column {
    const char *heading;
    int width;      /* the least it can do with; 0 leaves it out */
    int most;       /* it takes up spare room to this width */
    int importance; /* from 0, the first to go */
    bool at_right;
    int x; /* set by table_fit */
};

/* Columns that do not fit get a width of 0. */
void table_fit(struct table_column *columns, size_t count, int left, int right);
void table_draw_headings(struct surface *surface, struct area area, int y, const struct table_column *columns,
                         size_t count);
/* The cell's place on the surface; it has no width if the column or the line is out of view. */
struct area table_cell(struct area area, int y, const struct table_column *column);
void table_put(struct surface *surface, struct area area, int y, const struct table_column *column, enum style style,
               const char *text);
