/* weir_propose, for a text file. */
#pragma once

#include "io/table/proposer.h"

bool propose_text(struct proposer *common, const char *path, struct weir_error *error);
/* `head` is the start of a file, read as UTF-8. False if a question must be answered first. */
bool propose_encoding(struct proposer *proposer, struct span head, bool is_whole_file);
