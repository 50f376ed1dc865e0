#pragma once

#include "support/testing.h"

/* Appends a well-typed expression over i and j (int), d (decimal), f (float), t (text), b (bool) and s (timestamp).
 * It may fail on some values, and if a part with no columns fails, it does not compile. */
void random_expression(struct weir_text *text, uint64_t *seed, unsigned depth);
