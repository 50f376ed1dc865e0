/* Small helpers for strings that may be NULL. Out of memory, a copy is empty. */
#pragma once

#include "weir/plan.h"

/* A copy, where NULL stays NULL. */
const char *copy_or_null(struct weir_arena *arena, const char *text);
const char *type_text_of(struct weir_arena *arena, struct weir_type type);

/* Either may be NULL, which equals nothing. */
bool same_text(const char *left, const char *right);
const char *text_or(const char *text, const char *otherwise);
/* As a setting is read: true, yes or on. */
bool reads_as_true(const char *text);
