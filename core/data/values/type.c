#include "base/host.h"
#include "data/values/decimal.h"
#include "data/values/text_style.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DIGITS_A_FLOAT_HOLDS = 15 };

static const char *const kind_names[WEIR_KIND_COUNT] = {
    [WEIR_TEXT] = "text",   [WEIR_INT] = "int",   [WEIR_DECIMAL] = "decimal", [WEIR_FLOAT] = "float",
    [WEIR_BOOL] = "bool",   [WEIR_DATE] = "date", [WEIR_TIME] = "time",       [WEIR_TIMESTAMP] = "timestamp",
    [WEIR_BYTES] = "bytes",
};

#define TEN_POWERS(from)                                                                                               \
    (from), (from)*10, (from)*100, (from)*1000, (from)*10000, (from)*100000, (from)*1000000, (from)*10000000,          \
        (from)*100000000
#define BILLION ((int128)1000000000)

int128 power_of_ten(unsigned exponent)
{
    static const int128 powers[WEIR_MAX_PRECISION + 1] = {
        TEN_POWERS((int128)1),
        TEN_POWERS(BILLION),
        TEN_POWERS(BILLION * BILLION),
        TEN_POWERS(BILLION * BILLION * BILLION),
        BILLION * BILLION * BILLION * BILLION,
        BILLION * BILLION * BILLION * BILLION * 10,
        BILLION * BILLION * BILLION * BILLION * 100,
    };
    return powers[exponent];
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

/* Reads `mark` and the number after it. */
static bool read_marked_number(const char **text, char mark, unsigned long *number)
{
    if (**text != mark || !isdigit((unsigned char)*skip_spaces(*text + 1)))
        return false;
    char *end;
    *number = strtoul(*text + 1, &end, 10);
    *text = skip_spaces(end);
    return true;
}

static bool parse_digits(const char *text, struct weir_type *type, struct weir_error *error)
{
    unsigned long precision, scale = 0;
    if (!read_marked_number(&text, '(', &precision) || (*text == ',' && !read_marked_number(&text, ',', &scale)) ||
        *text != ')' || *skip_spaces(text + 1))
        return weir_fail(error, "a decimal is written with its digits in all and after the point, as \"decimal(9,2)\"; "
                                "inside { } it needs the quotes");
    if (precision < 1 || precision > WEIR_MAX_PRECISION || scale > precision)
        return weir_fail(error, "a decimal has 1 to %d digits, and no more than that after the point",
                         WEIR_MAX_PRECISION);
    *type = (struct weir_type){WEIR_DECIMAL, (uint8_t)precision, (uint8_t)scale};
    return true;
}

bool weir_type_parse(const char *text, struct weir_type *type, struct weir_error *error)
{
    text = skip_spaces(text);
    size_t word = strcspn(text, " (");
    const char *rest = skip_spaces(text + word);
    for (enum weir_kind kind = 0; kind < WEIR_KIND_COUNT; kind++) {
        if (strlen(kind_names[kind]) != word || strncasecmp(text, kind_names[kind], word) != 0)
            continue;
        *type = TYPE_OF(kind);
        if (kind == WEIR_DECIMAL)
            return parse_digits(rest, type, error);
        if (!*rest)
            return true;
    }
    return weir_fail(
        error, "%s is not a type; the types are text, int, decimal(p,s), float, bool, date, time, timestamp and bytes",
        weir_excerpt(text, strlen(text)).text);
}

struct weir_label weir_type_label(struct weir_type type)
{
    if (type.kind == WEIR_DECIMAL)
        return weir_label_format("decimal(%u,%u)", type.precision, type.scale);
    return weir_label_format("%s", kind_names[type.kind]);
}

bool weir_types_equal(struct weir_type left, struct weir_type right)
{
    return left.kind == right.kind && left.precision == right.precision && left.scale == right.scale;
}

bool weir_type_is_number(struct weir_type type)
{
    return type.kind == WEIR_INT || type.kind == WEIR_DECIMAL || type.kind == WEIR_FLOAT;
}

bool type_common(struct weir_type left, struct weir_type right, struct weir_type *common)
{
    if (left.kind > right.kind)
        return type_common(right, left, common);
    *common = left.kind == WEIR_TEXT && right.kind == WEIR_TEXT ? text_type_common(left, right) : right;
    if (weir_types_equal(left, right) || (left.kind == WEIR_DATE && right.kind == WEIR_TIMESTAMP))
        return true;
    if (right.kind == WEIR_FLOAT)
        return left.kind == WEIR_DECIMAL && left.precision <= DIGITS_A_FLOAT_HOLDS;
    if (right.kind != WEIR_DECIMAL || !weir_type_is_number(left))
        return false;
    common->scale = MAX(left.scale, right.scale);
    common->precision = (uint8_t)(MAX(digits_before_point(left), digits_before_point(right)) + common->scale);
    return common->precision <= WEIR_MAX_PRECISION;
}

void weir_order_describe(struct weir_text *text, const struct weir_order *order, const struct weir_schema *schema)
{
    for (size_t i = 0; i < order->count; i++) {
        const struct weir_key *key = &order->keys[i];
        weir_text_format(text, "%s%s%s%s%s", i ? ", " : "", schema->fields[key->column].name,
                         key->descending ? " desc" : "", key->nocase ? " nocase" : "", key->nopad ? " nopad" : "");
    }
}
