/* Telling a header from a title and from values, among the first rows of a table. */
#pragma once

#include "io/table/table_sample.h"

/* The first row that is not blank; the sample's count if there is none. */
size_t sample_first_filled(const struct table_sample *sample);
/* How far the rows from `row` on that have as many fields as it does hold anything. */
size_t sample_data_width(const struct table_sample *sample, size_t row);

/* Whether a row is more likely a title than the header of the rows below it. */
bool row_is_title(const struct table_sample *sample, size_t row);
/* Whether it has a figure spelt as the one below is, and no word that heads figures. */
bool row_is_like_the_next(const struct table_sample *sample, size_t row);
/* For proposals: the first row that looks as wide as the table, and is no title. */
size_t header_guess(const struct table_sample *sample);
