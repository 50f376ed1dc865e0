/* The OVER clauses of rows in partitions. */
#pragma once

#include "sql/translation.h"

struct sql_window {
    const struct relation *rows; /* with terms that give the order of the component's output */
    const char *partition;       /* PARTITION BY ..., or "" */
    const char *tie_order;       /* to follow that: ORDER BY the keys that make rows tie */
    const char *order;           /* or ORDER BY what tells every row from the others */
};

/* For a component whose output's order begins with the partition's keys, and goes on with those of ties. */
struct sql_window sql_window(struct translation *translation, const struct relation *input, size_t partition_count,
                             size_t tie_count);
