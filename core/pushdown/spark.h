#pragma once

#include "pushdown/placement.h"

/* A statement, and what to tell the user while it runs. */
struct spark_statement {
    const char *doing, *sql;
};

/* Translates the whole flow, or fails, naming each component that Spark cannot take. */
bool spark_translate(struct translation *translation, struct weir_error *error);
/* The statements for a translated flow. Each destination's rows go to its part's folder, as CSV files with no header.
 */
struct spark_statement *spark_statements(struct translation *translation, size_t *count);
/* Whether it is a destination for rows from Spark. */
bool spark_feeds(const struct translation *translation, const struct weir_component *component);
