/* `on_error` for one batch: note each row that goes wrong, then apply the policy to them together. */
#pragma once

#include "plan/component.h"

struct row_error {
    uint32_t row;
    const char *column; /* "" for the whole row */
    const char *message;
};

/* Start one as {.op = op}. */
struct row_errors {
    struct flow_operator *op;
    struct row_error *items;
    size_t count, capacity, first;
    struct weir_arena messages;
    char property[32]; /* the setting that would cure the first */
};

/* The component's `on_error`; in a preview, fail becomes ignore. */
enum on_error operator_on_error(const struct flow_operator *op);
/* The null flag for a cell that went wrong: CELL_NULL, or CELL_ERROR in a preview. */
uint8_t operator_error_cell(const struct flow_operator *op);

/* In any order; a row's first error is the one reported. `column` is borrowed. False when out of memory. */
bool row_errors_add(struct row_errors *errors, uint32_t row, const char *column, const struct weir_error *cause);
/* The error with the lowest row, or NULL. */
const struct row_error *row_errors_first(const struct row_errors *errors);

/* Applies `on_error`, and frees the errors. `*result` (which may be NULL, or point to NULL) is the outcome row for
 * row, with NULL in the cells that went wrong.
 *   fail      fails with the first error, as "row N, column C: cause", counting from work->first_row. A source that
 *             knows a better place looks at row_errors_first beforehand.
 *   redirect  emits those rows of `original`, with ErrorColumn and ErrorMessage, and drops them from `*result`.
 *   ignore    leaves `*result` as it is. */
bool row_errors_apply(struct row_errors *errors, struct work *work, const struct batch *original,
                      struct batch **result);
void row_errors_free(struct row_errors *errors);
