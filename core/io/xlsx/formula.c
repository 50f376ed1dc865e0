#include "io/xlsx/formula.h"

#include <ctype.h>
#include <string.h>

static bool is_in_word(char byte)
{
    return (byte & 0x80) || isalnum(byte) || (byte && strchr("_.$\\?", byte));
}

/* A quote inside is doubled. */
static const char *past_quoted(const char *at)
{
    char quote = *at;
    while (*at == quote) {
        at = strchrnul(at + 1, quote);
        at += *at != '\0';
    }
    return at;
}

/* They nest, and an apostrophe inside escapes what follows it. */
static const char *past_brackets(const char *at)
{
    size_t depth = 0;
    do {
        depth += (size_t)(*at == '[') - (size_t)(*at == ']');
        at += *at == '\'' && at[1] ? 2 : 1;
    } while (*at && depth);
    return at;
}

bool formula_next_word(const char **rest, struct span *word)
{
    const char *at = *rest;
    while (*at && *at != '\'' && !is_in_word(*at))
        at = *at == '"' ? past_quoted(at) : *at == '[' ? past_brackets(at) : at + 1;
    const char *end = *at == '\'' ? past_quoted(at) : at;
    while (is_in_word(*end))
        end++;
    *word = (struct span){at, (size_t)(end - at)};
    *rest = end;
    return end > at;
}

bool formula_is_total(const char *formula, struct cell_place place)
{
    static const char *const sum_calls[] = {"SUM(", "SUBTOTAL(9,", "SUBTOTAL(109,", "AGGREGATE(9,",
                                            "_xlfn.AGGREGATE(9,"};
    size_t cells = 0;
    bool sums = false, calls = false;
    struct span word;
    for (const char *rest = formula; formula_next_word(&rest, &word);) {
        struct cell_place named;
        if (*rest == '!')
            return false;
        if (*rest == '(') {
            calls = true;
            WEIR_EACH (sum, sum_calls, WEIR_COUNT(sum_calls))
                sums |= strncasecmp(word.bytes, *sum, strlen(*sum)) == 0;
        } else if (cell_place_parse(word.bytes, &named) == rest && named.column && named.row) {
            if (named.column != place.column || named.row >= place.row)
                return false;
            cells++;
        }
    }
    return cells >= 2 && (sums || (!calls && strchr(formula, '+'))) && !strpbrk(formula, "-*/^&");
}
