/* What a formula refers to. Nothing is calculated. */
#pragma once

#include "io/xlsx/cell_reference.h"

/* Moves past the next name, function, cell or number, or the next sheet's name with its quotes.
 * Texts and what is in square brackets are passed over. False at the end. */
bool formula_next_word(const char **rest, struct span *word);
/* Whether the formula at `place` is a sum of cells above it in its own column. */
bool formula_is_total(const char *formula, struct cell_place place);
