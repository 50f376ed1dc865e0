/* How alike two texts are: 1 less their edit distance divided by the length of the longer, once both are simplified. */
#pragma once

#include "data/columns/keys.h"

enum { MAX_FUZZY_LENGTH = 1000 };

/* One side's columns. */
struct fuzzy_columns {
    struct key_spec texts, exact;
    const struct weir_schema *schema;
    bool sorts_words;
    bool nulls_equal; /* in `exact`; otherwise a row with one has no text */
};

/* A row as it is compared. */
struct fuzzy_text {
    struct span exact; /* the exact columns, packed */
    struct span text;  /* follows them directly; empty if the row matches nothing */
    uint32_t length;   /* in characters */
    uint64_t signature;
};

/* All zero is an empty list. */
struct fuzzy_texts {
    struct fuzzy_text *items;
    struct column bytes; /* each row's exact columns and text */
};

/* `first_row` is for the message about a text that is too long. Free the list even if this fails. */
bool fuzzy_texts_create(struct fuzzy_texts *texts, struct weir_memory *memory, const struct fuzzy_columns *columns,
                        const struct batch *rows, uint64_t first_row, struct weir_error *error);
void fuzzy_texts_free(struct fuzzy_texts *texts);

/* A signature has a bit for each letter, and another if it comes twice. An edit sets at most one and clears at most
 * one, so this is at most the distance. */
static inline uint32_t signature_distance(uint64_t left, uint64_t right)
{
    int lacking = __builtin_popcountll(left & ~right), extra = __builtin_popcountll(right & ~left);
    return (uint32_t)(lacking > extra ? lacking : extra);
}

static inline double similarity_of(uint32_t distance, uint32_t left_length, uint32_t right_length)
{
    uint32_t longer = left_length > right_length ? left_length : right_length;
    return (double)(longer - distance) / longer;
}

/* The most edits that can leave a text of this length so similar to another. */
uint32_t max_distance(uint32_t length, double similarity);

/* A text, made ready to be compared with many. */
struct fuzzy_pattern;

/* Free it with weir_free. */
struct fuzzy_pattern *pattern_create(struct weir_memory *memory);
/* Insertions, deletions, replacements and swaps of two neighbours. `own` is not empty, and lives as long as the
 * pattern; it is quick to give the same one again. */
uint32_t edit_distance(struct fuzzy_pattern *pattern, const struct fuzzy_text *own, struct span other);
