/* The two fixes for an input that lacks the order it needs. */
#pragma once

#include "designer/model/background.h"
#include "designer/model/entries.h"

bool lacks_order(const struct weir_input *input);
size_t unordered_input_count(const struct weir_component *component);

/* Puts a Sort before one input of `reader`. */
bool insert_sort(const struct edit_context *edit, const struct weir_component *reader, size_t input);

/* The source whose rows would reach the input in their own order, if it can claim one; or NULL. */
const struct weir_component *source_to_claim(const struct weir_input *input);
/* Sets IsSorted and SortKeyPosition; with no keys it clears both. */
bool claim_order(const struct edit_context *edit, const struct weir_component *source, const struct entries *keys);
/* Claims the order that the input lacks, on source_to_claim. */
bool claim_wanted_order(const struct edit_context *edit, const struct weir_input *input);
/* Reads all the rows of the source that the work names, which proves or refutes its claim. It writes nothing. */
bool verify_source(struct background_work *work);
