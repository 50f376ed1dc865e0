/* Changing a value's type on its way to or from a database, only where nothing is lost. */
#pragma once

#include "data/values/digits.h"
#include "data/values/type_def.h"
#include "io/db/driver.h"

#include <math.h>

/* `room` has FORMAT_ROOM bytes, for a number that becomes text. */
bool cell_to_value(struct cell cell, struct weir_type type, char *room, struct value *value, struct weir_error *error);
/* Fails, with the cause, if the column would not give the value back. The value is not NULL. */
bool value_to_cell(struct weir_type type, const struct value *value, const struct database_column *column, char *room,
                   struct cell *cell, struct weir_error *error);
/* Whether value_to_cell does no more than cell_from_value, for every value of the type. */
bool column_holds_all(const struct database_column *column, struct weir_type type);

/* Whether a database would take the text for a number: " +007.50e1 ". */
bool looks_like_number(struct span text);
/* As an integer or a float, if one of them holds it. */
bool numeral_to_cell(struct span numeral, struct cell *cell);

/* A float that is a rounding error away from a short decimal, as a sum of prices is, stands for that decimal. */
static inline bool real_is_near_decimal(double real, struct weir_type type, int64_t *digits)
{
    if (type.scale > FLOAT_DIGITS)
        return false;
    double scaled = real * (double)small_powers_of_ten[type.scale];
    if (!(fabs(scaled) < 1e13))
        return false;
    *digits = (int64_t)(scaled + copysign(0.5, scaled));
    return fabs(scaled - (double)*digits) <= fabs(scaled) * 4e-15 &&
           fabs((double)*digits) < (double)small_powers_of_ten[MIN(type.precision, FLOAT_DIGITS)];
}
