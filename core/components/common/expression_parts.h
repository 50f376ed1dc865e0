/* What the components that evaluate expressions share. */
#pragma once

#include "data/expr/expression.h"
#include "exec/row_errors.h"
#include "plan/check.h"

/* With first_year, the settings for casts from text. */
extern const struct weir_property cast_decimal_mark_property, cast_date_order_property;

/* An expression of a component, and the name that its row errors go by. */
struct named_expr {
    const char *name;
    const struct expr *expr;
    size_t column; /* where its result goes, if anywhere */
};

/* The config of derived_column, data_conversion and conditional_split. */
struct expression_config {
    struct named_expr *items;
    size_t count, conversion_count;
    bool null_is_error; /* conditional_split only */
};

bool check_expression_scope(struct check *check, struct expression_config *config, struct expr_scope *scope);
/* Compiles `written`, which is all or part of an entry of the property. */
const struct expr *check_expression(struct check *check, const char *key, const struct weir_node *entry,
                                    const struct expr_scope *scope, const char *written);
/* Rows that the expressions make much wider go fewer to a buffer. */
void check_expression_widths(struct check *check, const struct expression_config *config);
/* Makes the config: compiles an EXPRESSIONS property against the first input, and reports every wrong entry. */
struct expression_config *check_expressions(struct check *check, const char *key);
/* Sets the outputs of a component whose expressions each replace the column of their name, or add one. */
bool check_computed_columns(struct check *check, struct expression_config *config);
/* Links the column of this name to all that the expression reads. */
bool check_link_expression(struct check *check, const char *name, const struct expr *expr);
/* The first few names, for the component's box. NULL when out of memory. */
const char *expression_names(struct weir_arena *arena, const struct expression_config *config);

/* The operator's state. */
struct expression_state {
    struct evaluator *evaluators; /* one for each thread */
    struct notation_guard spellings;
};

/* What process leaves for deliver, which knows whether a column contradicts itself before a row fails. */
struct expression_work {
    struct sightings sightings; /* with the number of the config's item as origin */
    uint64_t first_row;
    uint32_t failed_row; /* if work->error has a message */
};

#define EXPRESSION_HOOKS                                                                                               \
    .state_size = sizeof(struct expression_state), .work_size = sizeof(struct expression_work),                        \
    .open = expression_operator_open, .deliver = expression_operator_deliver, .dispatches_beside_deliver = true,       \
    .release = expression_operator_release, .close = expression_operator_close

bool expression_operator_open(struct flow_operator *op, struct weir_error *error);
bool expression_operator_deliver(struct flow_operator *op, struct work *work);
void expression_operator_release(struct flow_operator *op, struct work *work);
void expression_operator_close(struct flow_operator *op);
/* How much text the work item may compute. */
size_t expression_operator_room(const struct flow_operator *op, const struct work *work);
/* See expr_evaluate. Rows that go wrong are added to `errors`. Once `*room` is used up, it asks for fewer rows. */
bool expression_operator_evaluate(struct work *work, struct row_errors *errors, const struct named_expr *item,
                                  const uint32_t *rows, uint32_t count, size_t *room, struct column *result);
/* As row_errors_apply, but a row that fails the run does so in deliver. */
bool expression_operator_apply_errors(struct row_errors *errors, struct work *work, struct batch **result);
/* The process hook of a component that check_computed_columns describes. */
bool computed_columns_process(struct flow_operator *op, struct work *work);

struct translation;
/* The first input with the config's columns worked out, which gives it this schema. */
const struct relation *sql_computed(struct translation *translation, const struct expression_config *config,
                                    const struct weir_schema *schema, const char *role);
void computed_columns_to_sql(struct translation *translation);
void split_to_sql(struct translation *translation);
