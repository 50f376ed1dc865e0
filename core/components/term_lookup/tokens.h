/* Splitting text for a Term Lookup. A token is a word, or any one other character but white space. */
#pragma once

#include "data/values/value.h"

/* Takes the next token off the front of valid UTF-8. It is empty at the end. */
struct span next_token(struct span *text);

enum { LONGEST_PLURAL = 64, MAX_SINGULARS = 3 };

struct singular {
    char letters[LONGEST_PLURAL];
    size_t length;
};

/* The words of which this could be the English plural. Returns how many. */
size_t singulars_of(struct span word, struct singular singulars[MAX_SINGULARS]);
