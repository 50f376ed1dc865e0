/* Pairing the columns of several inputs by name, for Merge, Union All and Compare. */
#pragma once

#include "plan/check.h"

/* How one input's columns become the output's. */
struct alignment {
    const struct weir_schema *from, *to;
    int *sources; /* for each output column, the input's; -1 where it has none */
};

extern const struct weir_property inputs_property, fill_missing_property;

/* Works out the output's columns, and gives one alignment for each input. */
const struct alignment *check_alignments(struct check *check);
/* Takes the batch. Its watermark, if it has one, becomes one of `order`, with which the input's order starts. */
struct batch *align_batch(struct weir_memory *memory, const struct alignment *alignment, const struct weir_order *order,
                          struct batch *batch);
