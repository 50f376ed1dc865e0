/* The parts of value_parse. Each takes text that is trimmed and not empty. */
#pragma once

#include "data/values/parse.h"

bool number_parse(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                  struct spelling *spelling, struct weir_error *error);
/* Dates, times and timestamps. */
bool datetime_parse(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                    struct spelling *spelling, struct weir_error *error);

/* Takes a currency off either end, and gives a number for it, the same for € as for EUR; else 0. */
uint64_t take_currency(struct span *text);

/* `word` is in lower case. */
bool span_is_word(struct span text, const char *word);

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}
