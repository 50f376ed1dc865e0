/* For components that make any number of rows from each row of their first input, repeating some of its columns.
 * One work item computes what a batch gives, and further ones write that, about a buffer each. */
#pragma once

#include "plan/component.h"

/* Starts the output's schema with the carried (repeated) columns, and works out what is left of the input's order. */
bool check_carried_columns(struct check *check, const struct picks *carried, struct weir_schema *schema,
                           struct weir_order *order);

/* The start of the component's state. */
struct expander {
    size_t expanding;
    struct expansion *first, *last;
    uint32_t next_row;
};

/* The component's work item. */
struct expander_work {
    struct expansion *expansion;
    uint32_t first, rows;
    bool is_last;
};

/* Sets `*added` to the new columns, and `*rows` to a block with the input row of each of their rows. Whatever it
 * has set is freed, even if it fails. */
typedef bool expand_function(struct flow_operator *op, const struct batch *input, uint32_t **rows,
                             struct batch **added);

enum dispatch expander_dispatch(struct flow_operator *op, struct work *work);
/* The first new column comes after `place` of the carried ones, and the others last. */
bool expander_process(struct flow_operator *op, struct work *work, const struct picks *carried, size_t place,
                      expand_function *expand);
bool expander_deliver(struct flow_operator *op, struct work *work);
void expander_release(struct flow_operator *op, struct work *work);
void expander_close(struct flow_operator *op);
