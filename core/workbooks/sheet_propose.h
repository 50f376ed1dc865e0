#pragma once

#include "formats/propose_columns.h"

/* weir_propose, for a workbook. */
bool propose_sheet(struct proposer proposer, const char *path, struct weir_error *error);
