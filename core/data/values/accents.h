/* The one rule for taking accents off. */
#pragma once

#include <utf8proc.h>

/* Of decomposed characters. The marks of other scripts are vowels and the like, and a mark on a symbol changes its
 * meaning, as in ≠. Returns how many are left. */
utf8proc_ssize_t drop_accents(int32_t *characters, utf8proc_ssize_t count);
