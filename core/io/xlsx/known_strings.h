/* The texts that a host remembers, for weir/workbooks.h. These do nothing in a run, or on a host that remembers none.
 */
#pragma once

#include "data/values/value.h"
#include "io/xlsx/shared_strings.h"

/* Appends the text to `text`, if it is known. */
bool known_strings_find(const struct shared_strings *table, uint64_t index, struct weir_text *text);
void known_strings_add(const struct shared_strings *table, uint64_t index, struct span text);
bool known_strings_stop_reading(const struct shared_strings *table);
