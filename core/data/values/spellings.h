/* The parts of value_parse. */
#pragma once

#include "data/values/parse.h"

type_parser number_parse, bool_parse, datetime_parse;

/* Takes a currency off either end, and gives a number for it, the same for € as for EUR; else 0. */
uint64_t take_currency(struct span *text);

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}
