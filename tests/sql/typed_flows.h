/* Flows over two small tables with every type, for comparing the engine with SQL. */
#pragma once

#include "support/testing.h"

/* Their columns, as YAML. The first table suits random_expression. */
extern const char items_columns[], labels_columns[];

/* Writes items.csv and labels.csv. */
void write_typed_tables(void);
/* Replaces items.csv with rows of extremes and odd text. */
void write_odd_items(void);

struct typed_flow {
    /* Components that read `items` and `labels`, a line each. An @ stands for a prefix that keeps their names apart,
     * and the rows to compare are those of the last. */
    const char *components;
    bool in_any_order;
};

/* NULL past the end. */
const struct typed_flow *typed_flow_at(size_t index);
/* Appends the components, indented to stand under `components:`, and a destination that writes PREFIXout.csv. */
void add_typed_flow(struct weir_text *yaml, const struct typed_flow *flow, const char *prefix);
