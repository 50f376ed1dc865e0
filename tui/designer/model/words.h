/* Text for the screen, kept in an arena. It is never NULL: out of memory, it is empty. */
#pragma once

#include "weir/plan.h"

/* A copy, where NULL stays NULL. */
const char *words_copy(struct weir_arena *arena, const char *text);
const char *type_words(struct weir_arena *arena, struct weir_type type);

/* Either may be NULL, which equals nothing. */
bool same_text(const char *left, const char *right);
const char *text_or(const char *text, const char *otherwise);
