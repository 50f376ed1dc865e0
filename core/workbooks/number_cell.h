/* What a number in a cell means depends on the cell's format. */
#pragma once

#include "values/format.h"

struct number_style {
    bool shows_date, shows_time, is_elapsed;
    uint8_t least_digits; /* of a format such as 00000 */
};

struct number_style style_of_builtin_format(unsigned long id);
struct number_style style_of_format_code(const char *code);

struct number_reading {
    bool counts_from_1904;
    enum weir_kind column_kind;
    char decimal_mark; /* 0 is a point */
};

/* A stored number as a text file would have it: a date or time in weir's written form, or else plain digits.
 * The result lies in `room`, or is `stored` itself. */
struct span number_cell_text(struct span stored, struct number_style style, struct number_reading reading,
                             char room[FORMAT_ROOM]);
