/* Changing a value's type on its way to or from a database, only where nothing is lost. */
#pragma once

#include "database/driver.h"

/* `room` has FORMAT_ROOM bytes, for a number that becomes text. */
bool cell_to_value(struct cell cell, struct weir_type type, char *room, struct value *value, struct weir_error *error);
/* Fails, with the cause, if the column would not give the value back. The value is not NULL. */
bool value_to_cell(struct weir_type type, const struct value *value, const struct database_column *column, char *room,
                   struct cell *cell, struct weir_error *error);
/* Whether value_to_cell does no more than cell_from_value, for every value of the type. */
bool column_holds_all(const struct database_column *column, struct weir_type type);

/* Every decimal of up to this many digits survives as a float. */
enum { FLOAT_DIGITS = 15 };
