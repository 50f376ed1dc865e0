/* Rows below a table that are no part of it: totals, and the notes of the program that wrote it. */
#pragma once

#include "data/values/text_style.h"
#include "io/table/cell_grid.h"

/* Whether a row would be a total if its amount proved to be the sum of the column: ,,30 or Total,Paris,30. */
bool row_may_be_total(const struct table_row *row);
/* 0 for anything but a number. */
double amount_in(struct span text, const struct text_style *style);
/* Whether it could stand below a footer: it has nothing but a first cell, or gives an average or the like. */
bool row_is_remark(const struct table_row *row);
/* How many of a table's last rows are a footer and the remarks below it. Blank rows do not count. */
size_t count_footer_rows(const struct table_sample *last_rows);
/* For a table that ends with such rows, after `skipped` others were dropped. The error does not name the place. */
bool fail_footer(size_t rows, size_t skipped, struct weir_error *error);
bool fail_subtotal(struct weir_error *error);

struct running_sum {
    double sum;
    size_t amounts; /* that were not 0 */
};

/* Adds the amount, and gives whether it was the total of those before. */
bool running_sum_add(struct running_sum *sum, double amount);

/* A look at the last rows of a grid, whose faults are sorted. Set the first group of members. */
struct footer_search {
    const struct cell_grid *grid;
    struct table_row cells; /* room for a row; it is left holding the last that was looked at */
    /* Optional: a row's whole text, where a note may run across the edges of cells. */
    struct span (*line_at)(const void *context, size_t origin);
    const void *context;

    size_t first_row; /* of the footer, which runs to the end; the grid's row count if there is none */
    size_t data_end;  /* past the last row that is no footer or remark; 0 if there is none */
};

/* Any row above the last `max_rows` counts as data. One that is redirected does not, and is no footer either. */
void footer_find(struct footer_search *search, size_t max_rows, bool redirects_faults);
/* The first row that is labelled as a total, or SIZE_MAX. Only a table whose last rows are skipped needs this slow
 * search, since one with subtotals ends with a total too. */
size_t footer_find_subtotal(struct footer_search *search);
/* Adds a hint to the grid's first fault, if its row is a footer. False when out of memory. */
bool footer_explain_fault(struct footer_search *search);
