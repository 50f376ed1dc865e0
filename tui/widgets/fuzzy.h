/* Matching what was typed against a list's labels. */
#pragma once

#include <stdint.h>

struct fuzzy_match {
    int score;      /* 0 is no match; higher is better */
    uint64_t bytes; /* a bit for each of the label's first 64 bytes that matched */
};

/* Each word of `typed` must occur in `label`, in any case: whole, or failing that with its letters in order. */
struct fuzzy_match fuzzy_match(const char *typed, const char *label);
/* Scores the best of `phrases`, which ", " separates, and points at it. Each typed word must begin one of its words.
 * An earlier phrase scores higher. What a phrase has in brackets is not matched. */
int synonym_match(const char *typed, const char *phrases, const char **best);
