#include "io/text/destination/formulas.h"

#include "weir/text.h"

#include <string.h>

static size_t run_of(struct span text, size_t from, const char *characters)
{
    while (from < text.length && text.bytes[from] && strchr(characters, text.bytes[from]))
        from++;
    return from;
}

bool looks_like_formula(struct span text)
{
    size_t sign = run_of(text, 0, " \t\r\n");
    if (run_of(text, sign, "=@+-") == sign || run_of(text, sign, "=@+- ") == text.length)
        return false;
    /* -1,200.50 and +5% are only numbers. */
    return text.bytes[sign] == '=' || text.bytes[sign] == '@' || run_of(text, sign + 1, "0123456789.,% ") < text.length;
}

bool fail_formula(struct span text, struct weir_error *error)
{
    return weir_fail_setting(
        error, "formulas",
        "a spreadsheet would run %s as a formula; set formulas: escape to put %c before it, or use "
        "an Excel Destination",
        weir_excerpt(text.bytes, text.length).text, FORMULA_ESCAPE);
}
