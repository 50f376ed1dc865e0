#pragma once

#include "io/table/file_source.h"
#include "plan/operator.h"

bool bind_file_columns(const struct flow_operator *op, const struct header_rules *rules,
                       const struct weir_schema *found, const struct weir_schema *wanted, struct weir_arena *arena,
                       size_t **places, struct weir_error *error);

void note_skipped_rows(struct flow_operator *op, uint64_t titles, uint64_t empty, uint64_t ignored,
                       const struct weir_error *first_ignored);
