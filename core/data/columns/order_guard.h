/* Verifies that rows come in a stated order: inside each batch in parallel, then from one batch to the next. */
#pragma once

#include "data/columns/keys.h"

/* Start one as {.spec, .schema, .memory}. With no keys it accepts everything. */
struct order_guard {
    const struct key_spec *spec;
    const struct weir_schema *schema;
    struct weir_memory *memory;
    struct batch *last_row;
};

/* For any thread. Sets `*disorder` to the first row that is out of order, or NO_ROW. False when out of memory. */
bool order_guard_scan(const struct order_guard *guard, const struct batch *batch, uint32_t *disorder);
/* For batches in sequence, with what the scan found. On a false order it fails with both keys in the message and
 * leaves the row in `*disorder`, for the caller to add the place. */
bool order_guard_admit(struct order_guard *guard, const struct batch *batch, uint32_t *disorder,
                       struct weir_error *error);
void order_guard_free(struct order_guard *guard);
/* Adds the fix to the failure of an order that a source claimed. Returns false. */
bool fail_false_claim(struct weir_error *error);
