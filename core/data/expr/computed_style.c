/* What is known of the numbers and dates in computed text. It keeps the style of the columns that it is cut from, until
 * a constant puts in a point or comma, or its parts are rearranged. */
#include "data/expr/kernels.h"

#include "data/values/parse.h"

#include <string.h>

static bool has_any_of(const struct expr *constant, const char *characters)
{
    struct span text = constant->constant.span;
    for (; *characters && text.length; characters++)
        if (memchr(text.bytes, *characters, text.length))
            return true;
    return false;
}

static bool is_text(const struct expr *expr, const char *text)
{
    return expr->kind == EXPR_CONSTANT && !expr->constant.is_null && span_is_word(expr->constant.span, text);
}

static bool replaces(const struct expr *expr, const char *part, const char *with)
{
    return expr->kernel == kernel_replace && is_text(expr->arguments[1], part) && is_text(expr->arguments[2], with);
}

/* The usual way to cast 1.234,5 in SSIS. */
static bool turns_comma_to_point(const struct expr *expr)
{
    if (!replaces(expr, ",", "."))
        return false;
    while (expr->kernel == kernel_replace && !replaces(expr, ".", ""))
        expr = expr->arguments[0];
    return replaces(expr, ".", "");
}

struct weir_type computed_text_type(const struct expr *expr)
{
    bool joins = expr->kernel == kernel_concatenate;
    bool has_column = false, adds_marks = false, rearranges = joins;
    struct weir_type type = TYPE_OF(WEIR_TEXT);
    for (size_t index = 0; index < expr->count; index++) {
        const struct expr *argument = expr->arguments[index];
        bool is_pattern = expr->kind == EXPR_CALL && !joins && index == 1;
        if (argument->type.kind != WEIR_TEXT || is_pattern)
            continue;
        if (argument->kind == EXPR_CONSTANT) {
            adds_marks |= has_any_of(argument, ".,");
            rearranges |= expr->kernel == kernel_regex_replace && has_any_of(argument, "$");
        } else {
            type = has_column ? text_type_common(type, argument->type) : argument->type;
            has_column = true;
        }
    }
    struct weir_type uncertain = text_type_common(type, TYPE_OF(WEIR_TEXT));
    if (adds_marks)
        type.decimal_mark = turns_comma_to_point(expr) ? '.' : uncertain.decimal_mark;
    if (rearranges)
        type.date_order = uncertain.date_order;
    return type;
}
