/* What a number in a cell means depends on the cell's format. */
#pragma once

#include "data/values/format.h"
#include "io/xlsx/serial_dates.h"

struct number_style {
    bool shows_date, shows_time, is_elapsed;
    const char *mask; /* a format that may show leading zeros, such as 00000-0000; or NULL */
};

struct number_style style_of_builtin_format(unsigned long id);
/* Running out of memory shows in the arena. */
struct number_style style_of_format_code(const char *code, struct weir_arena *arena);

struct number_reading {
    enum date_system dates;
    struct weir_type column_type;
    bool is_result;    /* of a formula */
    char decimal_mark; /* 0 is a point */
};

/* A stored number as a text file would have it: a date or time in weir's written form, or else plain digits.
 * The result lies in `room`, or is `stored` itself. */
struct span number_cell_text(struct span stored, struct number_style style, struct number_reading reading,
                             char room[FORMAT_ROOM]);
/* The same for a date or time that is stored as ISO 8601 text. */
struct span date_cell_text(struct span stored, struct number_style style, struct number_reading reading,
                           char room[FORMAT_ROOM]);
