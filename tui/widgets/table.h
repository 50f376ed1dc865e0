/* Columns that share a pane's width: the less important give way first. */
#pragma once

#include "widgets/scroll.h"

struct table_column {
    const char *heading;
    int width;      /* its minimum; 0 leaves it out */
    int max_width;  /* it takes up spare room to this width */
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

/* A list whose rows are all text, under a line of headings. */
struct table_list {
    struct table_column *columns; /* no cell is wider than its column's `max_width`, if that is given */
    size_t column_count;
    void *owner;
    /* The text need last only until the next call. */
    const char *(*cell)(void *owner, int row, int column, enum style *style);
};

/* Narrows each column to its text in the rows from `first` to before `end`, and leaves out the empty ones. */
void table_list_measure(const struct table_list *list, int first, int end);
/* The rows in view, with `selected` (or -1) highlighted. */
void table_list_draw(const struct table_list *list, struct surface *surface, struct area area,
                     const struct scroll *scroll, int selected);
