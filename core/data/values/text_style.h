/* What the settings say of how numbers and dates are written. Text keeps that in its type, for casts downstream. */
#pragma once

#include "data/values/type_def.h"

enum date_order {
    DATE_ORDER_UNKNOWN,
    DAY_FIRST,
    MONTH_FIRST,
    DATE_ORDER_AMBIGUOUS /* the month may be first even between dots */
};

/* All zero suits text of which nothing is known. */
struct text_style {
    char decimal_mark;     /* '.' or ','; 0 if the user has not said */
    bool comma_is_likely;  /* as in a semicolon file, so that 1.234 is ambiguous */
    enum date_order dates; /* for 03/04/2021 */
    unsigned first_year;   /* of the hundred that a year of two digits falls in; 0 if the user has not said */
    bool is_lenient;       /* as a cast is, which rounds a decimal, and cuts a timestamp to a date or time */
};

/* From the settings decimal_mark and date_order, each NULL if it is not set, and first_year. */
struct text_style text_style_named(const char *decimal_mark, const char *date_order, unsigned first_year);
/* The type of text that is written in this style. It is equal to plain text. */
struct weir_type text_type_of(const struct text_style *style);
/* `given`, with what it leaves open taken from the type of the text. */
struct text_style text_style_within(struct text_style given, struct weir_type text);
/* The type of text that comes from both. Where they differ, a value that either would read another way is refused. */
struct weir_type text_type_common(struct weir_type left, struct weir_type right);
