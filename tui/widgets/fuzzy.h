/* Matching what was typed against a list's labels. */
#pragma once

#include <stdint.h>

struct fuzzy_match {
    int score;      /* 0 is no match; higher is better */
    uint64_t bytes; /* a bit for each of the label's first 64 bytes that matched */
};

/* Each word of `typed` must occur in `label`, in any case: whole, or failing that with its letters in order. */
struct fuzzy_match fuzzy_match(const char *typed, const char *label);
