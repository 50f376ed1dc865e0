/* The parts of a proposal that suit any table: where its header is, and the types and settings of its columns.
 * Running out of memory shows in the two arenas. */
#pragma once

#include "io/table/table_settings.h"
#include "weir/propose.h"

struct proposer {
    struct weir_proposal *proposal;
    struct settings given;                    /* its node may be NULL */
    const struct weir_check_options *options; /* likewise */
    struct weir_arena *scratch;
    struct cell_rules rules;
    bool has_number_cells; /* the fields that are not quoted were stored as values, and so have one reading */
};

/* ---- proposer.c. These add nothing for a setting that was given. Lists end with NULL. */

void propose_setting(struct proposer *proposer, const char *key, const char *value, const char *reason);
void propose_list(struct proposer *proposer, const char *key, const char *const *items, const char *reason);
/* This one replaces what was given, so it must hold that too. */
void propose_map(struct proposer *proposer, const char *key, const char *const *names, const char *const *values,
                 const char *reason);
/* `examples` may be NULL. Gives whether the question was added. */
bool propose_question(struct proposer *proposer, const char *key, const char *const *choices,
                      const char *const *examples, const char *reason);
/* For an example, in the scratch arena. */
const char *row_example(struct proposer *proposer, const struct table_row *row);
/* Trimmed; empty if the row is malformed or too short. */
struct span sample_value(const struct table_sample *sample, size_t row, size_t column);

/* ---- propose_header.c */

/* `*row` is where the table seems to begin, with `lines_above` it; it becomes the first row of the table, and `rules`
 * say whether that is a header. False if a question must be answered first. */
bool propose_header(struct proposer *proposer, const struct table_sample *sample, uint64_t lines_above, size_t *row,
                    struct header_rules *rules);

/* For a sample that reaches the end of its file, and that then lacks the footer. */
void propose_footer(struct proposer *proposer, struct table_sample *sample, size_t first_row);

/* ---- propose_columns.c */

/* Sets the proposal's columns from `names`, with types that suit the rows from `first_row` on, and proposes the
 * settings that those types need. */
void propose_columns(struct proposer *proposer, const struct weir_schema *names, const struct table_sample *sample,
                     size_t first_row);
