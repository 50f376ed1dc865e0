/* A Pivot makes one row of each set: the input rows that share their set keys. */
#pragma once

#include "exec/row_errors.h"

/* Slot 0 is a set's first row. Each declared pivot value has one of the others, for the row that holds it. */
struct pivot_column {
    size_t source; /* the input column */
    uint32_t slot;
};

struct pivot {
    struct key_spec set_keys, pivot_key;
    struct pivot_column *columns; /* for each output column */
    struct value *values;         /* the pivot value of each slot after the first, rising */
    uint32_t slot_count;
    bool skips_unmatched;
};

bool check_pivot(struct check *check);

/* What one batch gives. Its first and last sets may go on in the batches around it. */
struct pivoted {
    struct batch *sets; /* a row for each */
    struct batch *keys; /* extracted set keys, for each input row */
    uint32_t *rows;     /* for each slot, for each set: the input row, or NO_ROW */
    struct row_errors errors;
};

static inline const uint32_t *rows_of_slot(const struct pivoted *pivoted, uint32_t slot)
{
    return pivoted->rows + (size_t)slot * pivoted->sets->rows;
}

/* These fail only when out of memory. `declared` has the extracted keys of the pivot's values. */
bool pivot_batch(struct pivoted *pivoted, struct flow_operator *op, const struct batch *input,
                 const struct batch *declared);
bool pivot_note_repeat(struct pivoted *pivoted, const struct batch *input, uint32_t row);
void pivoted_free(struct pivoted *pivoted);
