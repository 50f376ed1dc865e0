/* Rows below a table that are no part of it: totals, and the notes of the program that wrote it. */
#pragma once

#include "data/values/text_style.h"
#include "io/table/table_sample.h"

/* Whether a row reads as a total (Total,,30) or as a program's closing note ("(3 rows affected)"). */
bool row_is_footer(const struct table_row *row);
/* Whether it would be a total if its amount proved to be the sum of the column: ,,30 or Total,Paris,30. */
bool row_may_be_total(const struct table_row *row);
/* 0 for anything but a number. */
double amount_in(struct span text, const struct text_style *style);
/* Whether they are the same, but for rounding. */
bool is_sum_of(double amount, double sum);
/* Whether it could stand below a footer: it has nothing but a first cell, or gives an average or the like. */
bool row_is_remark(const struct table_row *row);
/* How many of a table's last rows are a footer and the remarks below it. Blank rows do not count. */
size_t count_footer_rows(const struct table_sample *last_rows);
/* For a table that ends with such rows, after `skipped` others were dropped. The error does not name the place. */
bool fail_footer(size_t rows, size_t skipped, struct weir_error *error);
