#pragma once

#include "io/table/proposer.h"

/* weir_propose, for a workbook. */
bool propose_sheet(struct proposer *proposer, const char *path, struct weir_error *error);
