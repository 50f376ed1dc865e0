/* Text that a spreadsheet would calculate if it came in a CSV file. */
#pragma once

#include "data/values/value.h"

enum formula_rule { FORMULAS_KEPT, FORMULAS_REFUSED, FORMULAS_ESCAPED };

/* What makes a spreadsheet take the rest of a field as text. */
#define FORMULA_ESCAPE '\''

bool looks_like_formula(struct span text);
bool fail_formula(struct span text, struct weir_error *error);
