/* The terms of a Term Lookup, as a tree with a token on each branch, kept in one hash table. */
#pragma once

#include "data/hash/key_table.h"

#define NO_TERM UINT32_MAX

/* Terms are numbered in the order they were added. */
struct term_tree {
    struct key_table nodes;
    uint32_t term_count;
};

/* Clearing its table frees it. */
struct term_tree term_tree_start(struct weir_memory *memory);
/* `*is_new` is false for a term that is blank, or already there. False when out of memory. */
bool term_tree_add(struct term_tree *tree, struct span term, bool *is_new);

/* Goes through one text. Start one with all but `opens_sentence` set as wanted, and that true. */
struct term_search {
    const struct term_tree *tree;
    struct span text;
    bool lowers_first_words; /* a sentence's first word also counts as its lower-case form */
    bool prefers_longest;
    bool opens_sentence;
};

/* The next term in the text, or NO_TERM. The terms that it finds never overlap. */
uint32_t term_search_next(struct term_search *search);
