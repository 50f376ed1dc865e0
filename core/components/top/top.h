/* A Top is up to four stages: a sieve, a Sort of the rows that pass it, a ranking, and then the choice. */
#pragma once

#include "plan/stages.h"

enum { TOP_OUTPUT, REST_OUTPUT };

struct top_config {
    struct key_spec partition, order;
    int64_t rows;
    bool ties, gives_rank;
};

/* Drops rows that cannot be among the first, unless the rest are read. Its config is the Top's. */
extern const struct component_def top_sieve;
