#include "base/host.h"
#include "data/values/decimal.h"
#include "data/values/parse.h"
#include "data/values/timestamptz.h"

#include <stdlib.h>
#include <string.h>

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

/* Reads `opener` and the number after it. */
static bool read_number_after(const char **text, char opener, unsigned long *number)
{
    if (**text != opener || !is_digit(*skip_spaces(*text + 1)))
        return false;
    char *end;
    *number = strtoul(*text + 1, &end, 10);
    *text = skip_spaces(end);
    return true;
}

static bool parse_digits(const char *text, struct weir_type *type, struct weir_error *error)
{
    unsigned long precision, scale = 0;
    if (!read_number_after(&text, '(', &precision) || (*text == ',' && !read_number_after(&text, ',', &scale)) ||
        *text != ')' || *skip_spaces(text + 1))
        return weir_fail(error, "a decimal is written with its digits in all and after the point, as \"decimal(9,2)\"; "
                                "inside { } it needs the quotes");
    if (precision < 1 || precision > WEIR_MAX_PRECISION || scale > precision)
        return weir_fail(error, "a decimal has 1 to %d digits, and no more than that after the point",
                         WEIR_MAX_PRECISION);
    *type = (struct weir_type){.kind = WEIR_DECIMAL, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
    return true;
}

/* "text, int ... and bytes" */
static struct weir_label list_types(void)
{
    struct weir_label list = {0};
    for (size_t index = 0; index < WEIR_KIND_COUNT; index++) {
        const char *separator = index + 1 == WEIR_KIND_COUNT ? " and " : ", ";
        list = weir_label_format("%s%s%s%s", list.text, index ? separator : "", type_defs[index]->name,
                                 index == WEIR_DECIMAL ? "(p,s)" : "");
    }
    return list;
}

bool weir_type_parse(const char *text, struct weir_type *type, struct weir_error *error)
{
    text = skip_spaces(text);
    size_t word = strcspn(text, " (");
    const char *rest = skip_spaces(text + word);
    for (size_t index = 0; index < WEIR_KIND_COUNT; index++) {
        if (!span_is_word((struct span){text, word}, type_defs[index]->name))
            continue;
        *type = TYPE_OF((enum weir_kind)index);
        if (type->kind == WEIR_DECIMAL)
            return parse_digits(rest, type, error);
        if (!*rest)
            return true;
    }
    return weir_fail(error, "%s is not a type; the types are %s", weir_excerpt(text, strlen(text)).text,
                     list_types().text);
}

struct weir_label weir_type_label(struct weir_type type)
{
    if (type.kind == WEIR_DECIMAL)
        return weir_label_format("decimal(%u,%u)", type.precision, type.scale);
    return weir_label_format("%s", type_def_of(type)->name);
}

const char *weir_type_summary(struct weir_type type)
{
    return type_def_of(type)->summary;
}

bool weir_types_equal(struct weir_type left, struct weir_type right)
{
    return left.kind == right.kind && left.precision == right.precision && left.scale == right.scale;
}

bool weir_type_is_number(struct weir_type type)
{
    return type_def_of(type)->is_number;
}

int128 type_widening_factor(struct weir_type from, struct weir_type to)
{
    const struct type_def *def = type_def_of(from);
    if (!def->widening_factor || def->widens_to == to.kind)
        return def->widening_factor;
    return def->widening_factor * type_widening_factor(TYPE_OF(def->widens_to), to);
}

static bool widens(struct weir_type from, struct weir_type to)
{
    if (to.kind == WEIR_FLOAT && from.kind == WEIR_DECIMAL)
        return from.precision <= FLOAT_DIGITS;
    return type_widening_factor(from, to) != 0;
}

bool type_common(struct weir_type left, struct weir_type right, struct weir_type *common)
{
    *common = widens(right, left) ? left : right;
    if (left.kind == WEIR_TEXT && right.kind == WEIR_TEXT)
        *common = text_type_common(left, right);
    if (weir_types_equal(left, right) || widens(left, right) || widens(right, left))
        return true;
    if (!type_is_exact(left) || !type_is_exact(right))
        return false;
    int scale = MAX(left.scale, right.scale);
    *common = DECIMAL_TYPE(MAX(digits_before_point(left), digits_before_point(right)) + scale, scale);
    return common->precision <= WEIR_MAX_PRECISION;
}

bool type_holds(struct weir_type type, int128 stored)
{
    const struct type_def *def = type_def_of(type);
    if (type.kind == WEIR_DECIMAL)
        return stored > -power_of_ten(type.precision) && stored < power_of_ten(type.precision);
    if (type.kind == WEIR_TIMESTAMPTZ)
        return timestamptz_is_valid(stored);
    return def->min == def->max || (stored >= def->min && stored <= def->max);
}

void weir_order_describe(struct weir_text *text, const struct weir_order *order, const struct weir_schema *schema)
{
    for (size_t i = 0; i < order->count; i++) {
        const struct weir_key *key = &order->keys[i];
        weir_text_format(text, "%s%s%s%s%s", i ? ", " : "", schema->fields[key->column].name,
                         key->descending ? " desc" : "", key->nocase ? " nocase" : "", key->nopad ? " nopad" : "");
    }
}
