/* The one rule for ignoring case: Unicode's simple mapping to upper case and back, a character at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A character's folded form may be half as long again. */
#define FOLDED_ROOM(length) ((length) + (length) / 2)

/* Returns the end of what it wrote. Bytes that are not UTF-8 are copied. */
char *fold_case(char *out, const char *bytes, size_t length);
/* Equal for names that weir_names_match. */
uint32_t name_hash(const char *name);
