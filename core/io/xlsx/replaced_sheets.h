/* What must go from the rest of a workbook when sheets are replaced. */
#pragma once

#include "io/xlsx/workbook_edit.h"

/* Drops the results of formulas that rest on them, the texts that only they had, and their charts, tables and comments.
 * A sheet that is extended gets its rows on the way. Call it before the sheets are put in the archive. */
bool clear_replaced_sheets(struct workbook_edit *edit, struct flow_operator *op, struct weir_error *error);
