/* Tests for a column's `holds`. A server refuses most values that do not fit; these find the ones that it would round,
 * cut, pad or replace instead. */
#pragma once

#include "io/db/driver.h"

bool holds_text(const struct database_column *column, const struct value *value);
bool holds_all_but_nul(const struct database_column *column, const struct value *value);
bool holds_guid(const struct database_column *column, const struct value *value);
bool holds_exact_size(const struct database_column *column, const struct value *value);
bool holds_size(const struct database_column *column, const struct value *value);
bool holds_range(const struct database_column *column, const struct value *value);
bool holds_finite(const struct database_column *column, const struct value *value);
/* Whether text for a char(n) has trailing spaces, but not just those that fill it. */
bool is_partly_padded(const struct database_column *column, struct span text);
/* The catalog's row for a column, or NULL. Each row begins with a name, and is likeliest in the column's own place. */
const char *const *catalog_row_for(const struct database_answer *rows, size_t fields,
                                   const struct database_shape *shape, size_t column);
