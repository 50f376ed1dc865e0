/* The one comparison rule: NULL is lowest, numbers compare by value, text by code point.
 *
 * Keys are first extracted into a batch of their own, which normalizes types, case and padding: there every column
 * holds signed integers or bytes, and two keys are equal exactly when those are. Only direction is left to apply.
 * Extraction shares the column when there is nothing to change. */
#pragma once

#include "data/columns/batch.h"

struct key_part {
    struct weir_key key;
    struct weir_type type; /* of the column */
    struct weir_type peer; /* of the column it is compared with; the same, unless key_parts_pair changed it */
    /* For comparing with what a database has stored: */
    bool is_guid;   /* case, braces and hyphens do not count in text that is one */
    bool is_single; /* floats count to single precision */
};

struct key_spec {
    struct key_part *parts;
    size_t count;
};

bool key_spec_create(struct key_spec *spec, struct weir_arena *arena, const struct weir_schema *schema,
                     const struct weir_key *keys, size_t count);
/* Writes a GUID's 32 digits in lower case. False if the text is not one, with or without braces and hyphens. */
enum { GUID_DIGITS = 32 };
bool guid_digits(struct span text, char digits[GUID_DIGITS]);
/* Makes two sides' keys comparable with each other. False if their types cannot be, such as text and int. */
bool key_parts_pair(struct key_part *left, struct key_part *right);
/* How an extracted column is stored: never STORE_DOUBLE. */
enum storage key_part_storage(const struct key_part *part);

struct batch *keys_extract(struct weir_memory *memory, const struct key_spec *spec, const struct batch *batch);
/* The same from a watermark, when `spec` is a prefix of the path's order. */
struct batch *keys_extract_watermark(struct weir_memory *memory, const struct key_spec *spec,
                                     const struct batch *watermark);
/* A watermark at one row: a small copy of its key columns. */
struct batch *watermark_at_row(struct weir_memory *memory, const struct weir_order *order, const struct batch *batch,
                               uint32_t row);
/* A lower bound for the rows after a batch: its watermark, or else the key of its last row. It must have one or the
 * other. `order` may be a prefix of the batch's own. */
struct batch *watermark_after_batch(struct weir_memory *memory, const struct weir_order *order,
                                    const struct batch *batch);

/* These take extracted keys. NULL equals NULL here. */
int keys_compare(const struct key_spec *spec, const struct batch *left, uint32_t left_row, const struct batch *right,
                 uint32_t right_row);
bool keys_have_null(const struct batch *keys, uint32_t row);
/* The first row that comes before its predecessor, or the number of rows. */
uint32_t keys_first_disorder(const struct key_spec *spec, const struct batch *keys);

/* For messages: the keys of a row of the original batch, as `id = 7, name = "x"`. */
struct weir_label keys_label(const struct key_spec *spec, const struct weir_schema *schema, const struct batch *batch,
                             uint32_t row);
