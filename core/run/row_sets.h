/* Rows that a task fetches for a loop: at once, or to be held under a name until the job ends. */
#pragma once

#include "run/item_list.h"
#include "run/runner.h"

/* For a task that has `connection` and `query`, or `flow` and `output`. */
extern const struct weir_property rows_connection_property, rows_query_property, rows_flow_property,
    rows_output_property;
bool check_row_source(struct check *check);
/* In an attempt that has sessions. It fills in the rows' `output`. */
bool attempt_fetch_rows(struct attempt *attempt, struct wanted_rows rows);

/* An item is its values, each as a mark, its text and a NUL. */
void item_add_value(struct weir_text *item, const struct span *text);
bool item_add_cell(struct weir_text *item, const struct weir_field *field, const struct column *column, uint32_t row,
                   struct weir_error *error);
/* Moves past the next value, and gives it, or NULL. */
const char *item_next_value(const char **item);
/* Adds the item to the list, and empties it. */
bool item_end(struct weir_text *item, struct item_list *list, struct weir_error *error);
struct item_list attempt_new_list(struct attempt *attempt);

struct row_set {
    struct weir_arena arena;
    const char *name;
    struct weir_schema schema;
    struct item_list list;
    struct row_set *next;
};

/* Takes the set over, in place of any of that name. */
void attempt_hold_rows(struct attempt *attempt, struct row_set *set);
/* Calls `read` with the set, which nothing else uses meanwhile. */
bool attempt_read_rows(struct attempt *attempt, const char *name,
                       bool (*read)(void *context, struct row_set *set, struct weir_error *error), void *context,
                       struct weir_error *error);
/* With all that follow it. */
void row_sets_free(struct row_set *set);
