#pragma once

#include "weir/types.h"

/* As weir_schema_index, for a copy of `original`; no name is hashed again. */
bool schema_index_like(struct weir_arena *arena, struct weir_schema *copy, const struct weir_schema *original);
