/* Steps on the previewed rows. A dialog's subject.entry is the column. */
#pragma once

#include "designer/features/preview/preview.h"

/* About the column that the cursor is in. */
struct subject column_subject(const struct designer *designer);
const char *spelt_name(struct weir_arena *arena, const char *column);
/* That `name` has the value of this cell, or has not. */
const char *value_condition(struct weir_arena *arena, const char *name, const struct weir_rows *rows, size_t row,
                            size_t column, bool has);
/* The row's value is the condition. */
bool take_filter(struct designer *designer, const struct subject *subject, const struct row *row);

void show_frequencies(struct designer *designer);
void show_histogram(struct designer *designer);
