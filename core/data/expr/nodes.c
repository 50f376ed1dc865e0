/* Making nodes, folding constants, and finding the type that several values share. */
#include "data/expr/compiler.h"

#include "base/host.h"
#include "data/values/decimal.h"

#include <stdio.h>
#include <string.h>

/* Longer text is left to the run, so that checking stays quick and small. */
#define LONGEST_FOLDED (8 * KILOBYTE)

struct expr *compiler_fail(struct compiler *compiler, struct span where, const char *format, ...)
{
    struct weir_expression_error *error = compiler->error;
    *error = (struct weir_expression_error){.offset = (size_t)(where.bytes - compiler->text), .length = where.length};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause.message, sizeof error->cause.message, format, arguments);
    va_end(arguments);
    return NULL;
}

static struct expr *copy_node(struct compiler *compiler, const struct expr *model)
{
    struct expr *node = WEIR_ARENA_NEW(compiler->arena, struct expr, 1);
    if (node)
        *node = *model;
    return node;
}

struct expr *expr_constant(struct compiler *compiler, struct span source, struct weir_type type, struct value value)
{
    struct column column = {.storage = storage_of(type), .rows = 1};
    if (value.is_null)
        value = (struct value){.is_null = true};
    size_t length = column.storage == STORE_BYTES ? value.span.length : 0;
    column.values = WEIR_ARENA_NEW(compiler->arena, int128, 1);
    column.bytes = WEIR_ARENA_NEW(compiler->arena, char, length + WEIR_BLOCK_SLACK);
    if (!column.values || !column.bytes)
        return NULL;
    if (value.is_null) {
        column.nulls = (uint8_t *)column.bytes;
        column.nulls[0] = CELL_NULL;
    } else if (column.storage == STORE_BYTES) {
        if (length)
            memcpy(column.bytes, value.span.bytes, length);
        value.span.bytes = column.bytes;
        column.offsets[1] = (uint32_t)length;
    } else {
        column_set(&column, 0, &value);
    }
    return copy_node(compiler, &(struct expr){.kind = EXPR_CONSTANT,
                                              .type = type,
                                              .source = source,
                                              .is_light = true,
                                              .constant = value,
                                              .constant_column = column});
}

struct expr *expr_text(struct compiler *compiler, struct span source, const char *text)
{
    struct span span = {text, text ? strlen(text) : 0};
    if (text && !utf8_is_valid(span.bytes, span.length))
        return compiler_fail(compiler, source, "its value is not valid UTF-8");
    return expr_constant(compiler, source, TYPE_OF(WEIR_TEXT), (struct value){.span = span});
}

struct expr *expr_column(struct compiler *compiler, struct span source, size_t column)
{
    return copy_node(compiler, &(struct expr){.kind = EXPR_COLUMN,
                                              .type = compiler->scope->names.schema->fields[column].type,
                                              .source = source,
                                              .is_light = true,
                                              .reads_row = true,
                                              .column = column});
}

/* A constant that fails is an error now, unless a condition may keep it from being evaluated. */
static struct expr *fold(struct compiler *compiler, struct expr *node)
{
    struct single_row row;
    if (!expr_evaluate_single(compiler->arena->memory, node, &(struct batch){.rows = 1}, LONGEST_FOLDED, &row))
        return NULL;
    if (row.met_limit) {
        node->reads_row = true;
    } else if (!row.failed_at) {
        node = expr_constant(compiler, node->source, node->type, column_get(&row.result, 0));
    } else if (!compiler->conditions) {
        node = compiler_fail(compiler, row.failed_at->source, "%s", row.cause.message);
        compiler->error->in_row = true;
    }
    column_release(&row.result);
    return node;
}

struct expr *expr_finish(struct compiler *compiler, const struct expr *model)
{
    struct expr *node = copy_node(compiler, model);
    struct expr **arguments = WEIR_ARENA_NEW(compiler->arena, struct expr *, model->count);
    if (!node || !arguments)
        return NULL;
    node->arguments = arguments;
    for (size_t index = 0; index < model->count; index++) {
        struct expr *argument = arguments[index] = model->arguments[index];
        if (!argument)
            return NULL;
        node->is_light &= argument->is_light;
        node->reads_row |= argument->reads_row;
        node->height = MAX(node->height, argument->height + 1);
    }
    if (node->type.kind == WEIR_TEXT)
        node->type = computed_text_type(node);
    if (node->height > EXPR_MAX_HEIGHT)
        return compiler_fail(compiler, node->source,
                             "more than %d operators are applied to each other; use IN, or several derived columns",
                             EXPR_MAX_HEIGHT);
    return node->reads_row ? node : fold(compiler, node);
}

struct expr *expr_unary(struct compiler *compiler, struct expr *operand, enum expr_operator op, expr_kernel *kernel,
                        struct expr model)
{
    model.kind = EXPR_CALL;
    model.op = op;
    model.type = operand->type;
    model.kernel = kernel;
    model.arguments = &operand;
    model.count = 1;
    return expr_finish(compiler, &model);
}

struct weir_type expr_exact_type(const struct expr *expr)
{
    if (expr->type.kind != WEIR_INT)
        return expr->type;
    if (expr->kind != EXPR_CONSTANT || expr->constant.is_null)
        return DECIMAL_TYPE(INT_DIGITS, 0);
    unsigned digits = 1;
    while (expr->constant.integer / power_of_ten(digits))
        digits++;
    return DECIMAL_TYPE(digits, 0);
}

struct expr *expr_mistyped(struct compiler *compiler, const char *user, const char *needs, const struct expr *found,
                           struct weir_type wanted)
{
    if (found->is_untyped)
        return compiler_fail(compiler, found->source, "NULL needs a type here, as in NULL%s; to test, use ISNULL(x)",
                             cast_label(wanted).text);
    struct weir_label type = weir_type_label(found->type);
    if (wanted.kind == WEIR_BOOL)
        return compiler_fail(compiler, found->source, "%s needs %s, but this is %s; compare it with something", user,
                             needs, type.text);
    bool can_be_declared = found->kind == EXPR_COLUMN && found->type.kind == WEIR_TEXT;
    return compiler_fail(compiler, found->source, "%s needs %s, but this is %s; %scast it, as with %s", user, needs,
                         type.text, can_be_declared ? "give the column a type in its source, or " : "",
                         cast_label(wanted).text);
}

/* The type for numbers of which some are not integers. A decimal that would need too many digits keeps its scale, and
 * a value too large for it is then an error. */
static struct weir_type shared_number_type(struct expr *const *values, size_t count)
{
    unsigned whole = 0, scale = 0;
    for (size_t index = 0; index < count; index++) {
        const struct expr *value = values[index];
        if (value->is_untyped)
            continue;
        struct weir_type type = expr_exact_type(value);
        if (type.kind == WEIR_FLOAT)
            return type;
        whole = MAX(whole, (unsigned)(type.precision - type.scale));
        scale = MAX(scale, type.scale);
    }
    return DECIMAL_TYPE(MIN(whole + scale, WEIR_MAX_PRECISION), scale);
}

static bool report_mismatch(struct compiler *compiler, const struct expr *first, const struct expr *other,
                            const char *what)
{
    /* Text is usually the side that wants the cast. */
    const struct expr *odd = first->type.kind == WEIR_TEXT && first->kind != EXPR_CONSTANT ? first : other;
    struct weir_type wanted = (odd == first ? other : first)->type;
    bool can_be_declared = odd->kind == EXPR_COLUMN && odd->type.kind == WEIR_TEXT;
    compiler_fail(compiler, odd->source,
                  "%s must be of one kind, but this is %s and the other is %s; %scast it with %s", what,
                  weir_type_label(odd->type).text, weir_type_label(wanted).text,
                  can_be_declared ? "give the column a type in its source, or " : "", cast_label(wanted).text);
    return false;
}

bool expr_unify(struct compiler *compiler, struct expr **values, size_t count, const char *what)
{
    const struct expr *first = NULL;
    bool alike = true, has_offset = false;
    for (size_t index = 0; index < count; index++) {
        const struct expr *value = values[index];
        if (value->is_untyped)
            continue;
        first = first ? first : value;
        if (weir_types_equal(first->type, value->type))
            continue;
        alike = false;
        has_offset |= first->type.kind == WEIR_TIMESTAMPTZ || value->type.kind == WEIR_TIMESTAMPTZ;
        if (!(weir_type_is_number(first->type) && weir_type_is_number(value->type)) &&
            !(type_def_of(first->type)->has_day && type_def_of(value->type)->has_day))
            return report_mismatch(compiler, first, value, what);
    }
    if (!first)
        return expr_mistyped(compiler, what, "a type", values[0], TYPE_OF(WEIR_INT)) != NULL;
    struct weir_type type = first->type;
    if (!alike)
        type = type_def_of(type)->has_day ? TYPE_OF(has_offset ? WEIR_TIMESTAMPTZ : WEIR_TIMESTAMP)
                                          : shared_number_type(values, count);
    for (size_t index = 0; index < count; index++) {
        struct expr **value = &values[index];
        *value = expr_convert(compiler, (*value)->source, *value, type);
        if (!*value)
            return false;
    }
    return true;
}
