/* How one generated column is made: "random 1 to 1000 but 0 every 5000".
 * A value depends only on the recipe, its seed and the row's number, so any thread can make any rows. */
#pragma once

#include "data/columns/column.h"

enum recipe_kind { RECIPE_RANDOM, RECIPE_SKEWED, RECIPE_CYCLE, RECIPE_WORDS, RECIPE_ONE_OF };

struct recipe {
    enum recipe_kind kind;
    struct weir_type type;
    uint64_t seed;
    int64_t min;
    uint64_t choices;   /* how many values there are, from `min` up */
    struct span *texts; /* for RECIPE_ONE_OF */
    size_t longest;     /* the most bytes that a text value takes */
    uint64_t odd_every; /* every row whose number is a multiple of this holds `odd`; 0 for none */
    struct value odd;
};

/* `rows` is how many the source gives in all. What the recipe points to lives in the arena. */
bool recipe_parse(struct recipe *recipe, struct weir_arena *arena, const char *text, uint64_t rows,
                  struct weir_error *error);
/* Makes the values of `rows` rows, after the first `skipped`. */
bool recipe_fill(const struct recipe *recipe, struct column *column, struct weir_memory *memory, uint64_t skipped,
                 uint32_t rows);

/* No word of RECIPE_WORDS is longer, with the space after it. */
enum { LONGEST_WORD = 8 };
