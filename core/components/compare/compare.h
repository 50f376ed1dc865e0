/* A Compare sorts each input that is not in order, numbers the rows of each key, and then goes through both. */
#pragma once

#include "components/common/alignment.h"
#include "plan/component.h"

enum compared_side { OLD_SIDE, NEW_SIDE, COMPARED_SIDES };
enum { ADDED_OUTPUT, CHANGED_OUTPUT, REMOVED_OUTPUT, UNCHANGED_OUTPUT, COMPARE_OUTPUTS };

struct compare_config {
    struct alignment alignments[COMPARED_SIDES]; /* to the output's columns, and then the row number */
    struct weir_order order;
    struct key_spec keys, values; /* over the output */
};

extern const struct component_def compare_matcher;

void compare_to_sql(struct translation *translation);
