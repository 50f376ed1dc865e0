/* What the components that evaluate expressions share. */
#pragma once

#include "engine/row_errors.h"
#include "expr/expression.h"
#include "plan/check.h"

/* An expression of a component, and the name that its row errors go by. */
struct named_expr {
    const char *name;
    const struct expr *expr;
    size_t column; /* where its result goes, if anywhere */
};

/* The config of derived_column, data_conversion and conditional_split. */
struct expression_config {
    struct named_expr *items;
    size_t count;
    bool null_is_error; /* conditional_split only */
};

struct expr_scope check_expression_scope(const struct check *check);
/* Compiles an EXPRESSIONS property against the first input, reporting every entry that is wrong, and makes the config.
 */
struct expression_config *check_expressions(struct check *check, const char *key);
/* Sets the outputs of a component whose expressions each replace the column of their name, or add one. */
bool check_computed_columns(struct check *check, struct expression_config *config);
/* The first few names, for the component's box. NULL when out of memory. */
const char *expression_names(struct weir_arena *arena, const struct expression_config *config);

/* The step's state. */
struct expression_state {
    struct evaluator *evaluators; /* one for each thread */
};

bool expression_step_open(struct step *step, struct weir_error *error);
void expression_step_close(struct step *step);
/* How much text the task may compute. */
size_t expression_step_room(const struct step *step, const struct task *task);
/* See expr_evaluate. Rows that go wrong are added to `errors`. Once `*room` is used up, it asks for fewer rows. */
bool expression_step_evaluate(struct task *task, struct row_errors *errors, const struct named_expr *item,
                              const uint32_t *rows, uint32_t count, size_t *room, struct column *result);
/* The work of a component that check_computed_columns describes. */
bool computed_columns_work(struct step *step, struct task *task);
