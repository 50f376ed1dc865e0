/* How a value becomes a cell. */
#pragma once

#include "io/xlsx/sheet_writer.h"

/* Sees that the workbook has the styles for a column of that type. */
void sheet_need_styles(struct cell_styles *styles, struct weir_type type);
/* Fails, with the cause, for a value that is too long for a cell. */
bool sheet_holds_value(struct weir_type type, const struct value *value, struct weir_error *error);
/* These write to the last of writer->rows. */
bool sheet_write_text(struct sheet_writer *writer, size_t column, struct span text, enum cell_look look,
                      struct weir_error *error);
bool sheet_write_value(struct sheet_writer *writer, size_t column, const struct value *value, struct weir_error *error);
