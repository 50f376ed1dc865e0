/* A stage that numbers ordered rows within their partitions, in columns that it adds at the end. */
#pragma once

#include "plan/stages.h"

/* Each counts from 1. Rows that tie share a rank, and the dense rank leaves no gap after them. */
enum { ROW_NUMBER_COLUMN, RANK_COLUMN, DENSE_RANK_COLUMN, RANKING_COLUMNS };

extern const struct weir_property partition_by_property;

/* Replaces `*rows`. With NULL for `ties`, the keys that make rows tie, it adds only the row number. */
bool stage_ranking(struct check *check, struct weir_input *rows, const struct weir_order *partition,
                   const struct weir_order *ties);
