#include "data/values/text_style.h"

#include <strings.h>

enum { COMMA_IS_LIKELY = '?' };

struct text_style text_style_named(const char *decimal_mark, const char *date_order, unsigned first_year)
{
    struct text_style style = {.dates = DATE_ORDER_UNKNOWN, .first_year = first_year};
    if (decimal_mark && strcasecmp(decimal_mark, "point") == 0)
        style.decimal_mark = '.';
    if (decimal_mark && strcasecmp(decimal_mark, "comma") == 0)
        style.decimal_mark = ',';
    if (date_order && strcasecmp(date_order, "day_first") == 0)
        style.dates = DAY_FIRST;
    if (date_order && strcasecmp(date_order, "month_first") == 0)
        style.dates = MONTH_FIRST;
    return style;
}

struct weir_type text_type_of(const struct text_style *style)
{
    int marks = style->decimal_mark ? style->decimal_mark : style->comma_is_likely ? COMMA_IS_LIKELY : 0;
    return (struct weir_type){.kind = WEIR_TEXT, .decimal_mark = (uint8_t)marks, .date_order = (uint8_t)style->dates};
}

struct text_style text_style_within(struct text_style given, struct weir_type text)
{
    given.comma_is_likely |= text.decimal_mark == COMMA_IS_LIKELY;
    if (!given.decimal_mark && text.decimal_mark != COMMA_IS_LIKELY)
        given.decimal_mark = (char)text.decimal_mark;
    if (given.dates == DATE_ORDER_UNKNOWN)
        given.dates = text.date_order;
    return given;
}

static bool may_have_comma(struct weir_type text)
{
    return text.decimal_mark == ',' || text.decimal_mark == COMMA_IS_LIKELY;
}

static bool may_have_month_first(struct weir_type text)
{
    return text.date_order == MONTH_FIRST || text.date_order == DATE_ORDER_AMBIGUOUS;
}

struct weir_type text_type_common(struct weir_type left, struct weir_type right)
{
    struct weir_type common = left;
    if (left.decimal_mark != right.decimal_mark)
        common.decimal_mark = may_have_comma(left) || may_have_comma(right) ? COMMA_IS_LIKELY : 0;
    if (left.date_order != right.date_order)
        common.date_order =
            may_have_month_first(left) || may_have_month_first(right) ? DATE_ORDER_AMBIGUOUS : DATE_ORDER_UNKNOWN;
    return common;
}
