/* How a value becomes a cell. */
#pragma once

#include "workbooks/sheet_writer.h"

/* The library writes 16 digits of a number, and some floats need 17. Such a one is handed over as this stand-in, with
 * its true digits and a space added to writer->long_floats, to be put in the stand-in's place. */
#define STAND_IN_NUMBER (-987654321098765.0)
#define STAND_IN_XML "<v>-987654321098765</v>"

/* Sets each column's width and formats. False when out of memory. */
bool sheet_format_columns(struct sheet_writer *writer);
/* Fails, with the cause, for a value that is too long for a cell. */
bool sheet_holds_value(struct weir_type type, const struct value *value, struct weir_error *error);
/* These write to row writer->rows. */
bool sheet_write_text(struct sheet_writer *writer, size_t column, struct span text, lxw_format *format,
                      struct weir_error *error);
bool sheet_write_value(struct sheet_writer *writer, size_t column, const struct value *value, struct weir_error *error);
