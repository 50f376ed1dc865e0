/* Slowly Changing Dimension. It loads the dimension's current rows as a Lookup's full cache does. Each batch is then
 * compared with them and divided in parallel. A key that comes twice is caught at delivery, in order. */
#pragma once

#include "components/common/reference/reference.h"
#include "components/common/seen_keys.h"
#include "data/columns/pieces.h"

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

/* Attributes go by the route that a difference takes, and valid_from follows them. */
enum { VALID_FROM = ROUTE_FIXED + 1, ATTRIBUTE_SETS };

/* Columns of the input and of the dimension that are compared with each other. */
struct attributes {
    struct key_spec input, stored;
};

struct dimension_config {
    struct reference_plan reference;
    struct key_spec keys;
    struct attributes attributes[ATTRIBUTE_SETS];
    size_t inferred; /* the stored column that marks a placeholder, or SIZE_MAX */
    bool fixed_change_fails, has_versions;
    const char *null_row;
};

struct dimension_state {
    struct reference *reference;
    struct seen_keys seen;
    struct pieces held;      /* with versions: the rows of the last key so far, */
    struct batch *last_keys; /* and the keys of the last batch */
    uint64_t rows_taken, rows_left_out;
};

struct dimension_work {
    struct reference_work loading;
    struct key_list keys;
    uint8_t *routes;
    struct batch *dated;               /* with versions: the input as it leaves */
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

/* These make a row error; `cause` follows the row's key. False when out of memory. */
bool dimension_refuse(const struct flow_operator *op, struct work *work, uint32_t row, const char *column,
                      const char *cause);
bool dimension_refuse_fixed(struct flow_operator *op, struct work *work, uint32_t row, size_t attribute,
                            struct weir_type type, struct value before);

/* ---- dimension_versions.c */

/* As operator_take, into work->input. */
enum dispatch take_whole_keys(struct flow_operator *op, struct work *work);
/* Compares each row with the one before it, and gives the rows with their ends. */
struct batch *route_versions(struct flow_operator *op, struct work *work, const struct batch *stored);
