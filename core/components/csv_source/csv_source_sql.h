/* A CSV source as Spark SQL. */
#pragma once

#include "io/text/text_table.h"
#include "sql/translation.h"

void csv_source_to_sql(struct translation *translation);
/* Fails on what the end of a file shows, and Spark would not notice: a quote that is never closed, or a footer. May use
 * up the table. */
bool csv_check_tail(const struct text_table *table, bool keeps_footer, struct weir_error *error);
