/* The parts of value_parse. Each takes text that is trimmed and not empty. */
#pragma once

#include "values/parse.h"

bool number_parse(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                  struct weir_error *error);
/* Dates, times and timestamps. */
bool moment_parse(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                  struct weir_error *error);

/* `word` is in lower case. */
bool span_is_word(struct span text, const char *word);

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}
