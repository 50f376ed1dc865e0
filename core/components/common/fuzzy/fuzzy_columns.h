/* The settings and the output columns that Fuzzy Lookup and Fuzzy Grouping share. */
#pragma once

#include "components/common/fuzzy/fuzzy_index.h"

extern const struct weir_property threshold_property, similarity_column_property, key_similarities_property,
    any_word_order_property;

struct fuzzy_config {
    struct fuzzy_plan plan;
    size_t added_count;    /* the first of the stored columns; then come the keys for `key_similarities` */
    struct picks measured; /* the input's side of those */
    const char *null_row;
};

/* Once the plan has its input, its keys, and as its stored columns those to add. Gives the input's columns, then
 * those, and then the similarities. */
bool check_fuzzy(struct check *check, struct fuzzy_config *config, struct weir_schema *schema);

/* Those columns for `rows` of the input, each with its match, and `spare` more for the caller to create. A miss has no
 * stored row. Takes `rows`. */
struct batch *join_matches(struct flow_operator *op, const struct fuzzy_config *config, struct batch *rows,
                           const struct similar_row *matches, size_t spare);
