/* The parts of a proposal that suit any table: where its header is, and the types and settings of its columns. */
#pragma once

#include "formats/cell_parse.h"
#include "formats/table_header.h"
#include "weir/propose.h"

struct proposer {
    struct weir_proposal *proposal;
    const struct weir_node *given; /* may be NULL */
    struct weir_arena *scratch;
    struct cell_rules rules;
};

/* Adds a setting unless it was given. `values` ends with NULL; more than one are choices, or the items of a list.
 * Running out of memory shows in the proposal's arena. */
void propose_setting(struct proposer *proposer, const char *key, const char *const *values, bool is_list,
                     const char *reason);

/* Whether the row is like those below it, and so is no header. */
bool row_looks_like_data(const struct table_sample *sample, size_t row, const struct cell_rules *rules);

/* Sets the proposal's columns from `names`, with types that suit the rows from `first_row` on, and proposes the
 * settings that those types need. False when out of memory. */
bool propose_columns(struct proposer *proposer, const struct weir_schema *names, const struct table_sample *sample,
                     size_t first_row);
