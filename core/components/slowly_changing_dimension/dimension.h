/* Slowly Changing Dimension. It loads the dimension's current rows as a Lookup's full cache does. Each batch is then
 * compared with them and divided in parallel. A key that comes twice is caught at delivery, in order. */
#pragma once

#include "components/common/reference/reference.h"
#include "components/slowly_changing_dimension/seen_keys.h"

/* In the order of the outputs. Where a row differs in several ways, the last of them wins. */
enum dimension_route {
    ROUTE_NEW,
    ROUTE_UNCHANGED,
    ROUTE_CHANGING,
    ROUTE_HISTORICAL,
    ROUTE_FIXED,
    ROUTE_INFERRED,
    ROUTE_ERROR
};

/* Columns of the input and of the dimension that are compared with each other. */
struct attributes {
    struct key_spec input, stored;
};

struct dimension_config {
    struct reference_plan reference;
    struct key_spec keys;
    struct attributes attributes[ROUTE_FIXED + 1]; /* by the route that a difference takes */
    size_t inferred;                               /* the stored column that marks a placeholder, or SIZE_MAX */
    bool fixed_change_fails;
    const char *null_row;
};

struct dimension_state {
    struct reference *reference;
    struct seen_keys seen;
    uint64_t rows_taken, rows_left_out;
};

struct dimension_work {
    struct reference_work loading;
    struct key_list keys;
    uint8_t *routes;
    struct batch *routed[ROUTE_ERROR]; /* NULL where there are no rows */
    struct row_errors errors;
};

bool dimension_describe(struct check *check);
bool dimension_check(struct check *check);
bool dimension_open(struct flow_operator *op, struct weir_error *error);
enum dispatch dimension_dispatch(struct flow_operator *op, struct work *work);
bool dimension_process(struct flow_operator *op, struct work *work);
bool dimension_deliver(struct flow_operator *op, struct work *work);
void dimension_release(struct flow_operator *op, struct work *work);
bool dimension_prepare(struct flow_operator *op, struct weir_error *error);
void dimension_close(struct flow_operator *op);
