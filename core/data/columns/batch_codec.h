/* A batch as bytes, for spill files. The form is this build's own and is trusted when read. */
#pragma once

#include "data/columns/batch.h"

size_t batch_encoded_size(const struct batch *batch);
void batch_encode(const struct batch *batch, char *out);
struct batch *batch_decode(struct weir_memory *memory, const char *bytes);
