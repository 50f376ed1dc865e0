/* The typing rules of the operators, and the choice of kernel for each. */
#include "data/expr/kernels.h"

#include "data/values/decimal.h"

enum { MIN_QUOTIENT_SCALE = 6, USUAL_INT_DIGITS = 10 };

static const struct arithmetic {
    const char *symbol;
    enum expr_operator op;
    bool takes_only_ints;
} arithmetics[] = {
    {.symbol = "+", .op = OP_ADD},
    {.symbol = "-", .op = OP_SUBTRACT},
    {.symbol = "*", .op = OP_MULTIPLY},
    {.symbol = "/", .op = OP_DIVIDE},
    {.symbol = "%", .op = OP_REMAINDER, .takes_only_ints = true},
    {.symbol = "&", .op = OP_BIT_AND, .takes_only_ints = true},
    {.symbol = "|", .op = OP_BIT_OR, .takes_only_ints = true},
    {.symbol = "^", .op = OP_BIT_XOR, .takes_only_ints = true},
};

static bool has_kind(const struct expr *expr, enum weir_kind kind)
{
    return expr->type.kind == kind && !expr->is_untyped;
}

struct expr *expr_not(struct compiler *compiler, struct span source, struct expr *operand)
{
    if (!has_kind(operand, WEIR_BOOL))
        return expr_mistyped(compiler, "!", "true or false", operand, TYPE_OF(WEIR_BOOL));
    return expr_unary(compiler, operand, OP_NOT, kernel_invert, (struct expr){.source = source, .is_light = true});
}

struct expr *expr_prefix(struct compiler *compiler, struct span symbol, struct expr *operand)
{
    struct span source = span_through(symbol, operand->source);
    char sign[] = {symbol.bytes[0], '\0'};
    bool inverts = sign[0] == '~';
    if (sign[0] == '!')
        return expr_not(compiler, source, operand);
    if (inverts ? !has_kind(operand, WEIR_INT) : !weir_type_is_number(operand->type))
        return expr_mistyped(compiler, sign, inverts ? "a whole number" : "a number", operand, TYPE_OF(WEIR_INT));
    if (sign[0] == '+')
        return operand;
    return expr_unary(compiler, operand, inverts ? OP_BIT_NOT : OP_NEGATE, inverts ? kernel_invert : kernel_negate,
                      (struct expr){.source = source, .is_light = inverts});
}

/* Sums and products are exact. A quotient has SQL Server's scale, with an int counted as 10 digits. */
static bool decimal_result_type(struct compiler *compiler, struct expr *model)
{
    struct weir_type left = expr_exact_type(model->arguments[0]), right = expr_exact_type(model->arguments[1]);
    int left_whole = left.precision - left.scale, right_whole = right.precision - right.scale;
    int whole = MAX(left_whole, right_whole) + 1, scale = MAX(left.scale, right.scale);
    if (model->op == OP_MULTIPLY) {
        whole = left_whole + right_whole + 1;
        scale = left.scale + right.scale;
    } else if (model->op == OP_DIVIDE) {
        int divisor_digits = right.precision;
        if (model->arguments[1]->type.kind == WEIR_INT)
            divisor_digits = MIN(divisor_digits, USUAL_INT_DIGITS);
        whole = left_whole + right.scale;
        scale = MIN(left.scale + divisor_digits + 1, WEIR_MAX_PRECISION - whole);
        scale = MAX(scale, MAX(MIN_QUOTIENT_SCALE, left.scale));
    }
    if (scale > WEIR_MAX_PRECISION) {
        compiler_fail(compiler, model->source,
                      "this product would have %d digits after the point, and a decimal holds %d; cast a factor to "
                      "fewer, as with (DT_NUMERIC,18,6)",
                      scale, WEIR_MAX_PRECISION);
        return false;
    }
    model->type = DECIMAL_TYPE(MIN(whole + scale, WEIR_MAX_PRECISION), scale);
    return true;
}

static struct expr *decimal_arithmetic(struct compiler *compiler, struct expr *model)
{
    if (!decimal_result_type(compiler, model))
        return NULL;
    model->kernel = kernel_decimal_arithmetic;
    model->is_light = model->op != OP_DIVIDE && model->type.precision < WEIR_MAX_PRECISION;
    if (model->op == OP_DIVIDE || storage_of(model->type) != STORE_INT64)
        return expr_finish(compiler, model);
    /* Narrow decimals are integers, once a sum's terms are at one scale. */
    model->kernel = kernel_integer_arithmetic;
    for (size_t side = 0; side < 2 && model->op != OP_MULTIPLY; side++) {
        struct expr **term = &model->arguments[side];
        if ((*term)->type.scale != model->type.scale)
            *term = expr_convert(compiler, (*term)->source, *term, model->type);
    }
    return expr_finish(compiler, model);
}

static bool check_operand(struct compiler *compiler, const struct arithmetic *rule, const struct expr *operand)
{
    enum weir_kind kind = operand->type.kind;
    bool is_additive = rule->op == OP_ADD || rule->op == OP_SUBTRACT;
    if (rule->takes_only_ints ? kind == WEIR_INT : weir_type_is_number(operand->type))
        return true;
    if (is_additive && type_def_of(operand->type)->has_day)
        compiler_fail(compiler, operand->source,
                      "%s does not take dates; use DATEADD(\"day\", n, date) or DATEDIFF(\"day\", from, to)",
                      rule->symbol);
    else if (kind == WEIR_BOOL && strchr("&|", rule->symbol[0]))
        compiler_fail(compiler, operand->source,
                      "%s works on the bits of whole numbers; to join conditions, write %s%s", rule->symbol,
                      rule->symbol, rule->symbol);
    else
        expr_mistyped(compiler, rule->symbol, rule->takes_only_ints ? "whole numbers" : "numbers", operand,
                      TYPE_OF(WEIR_INT));
    return false;
}

static struct expr *arithmetic(struct compiler *compiler, const struct arithmetic *rule, struct expr *model)
{
    struct expr *left = model->arguments[0], *right = model->arguments[1];
    model->op = rule->op;
    if (!check_operand(compiler, rule, left) || !check_operand(compiler, rule, right))
        return NULL;
    bool is_zero = right->kind == EXPR_CONSTANT && !right->constant.is_null &&
                   (right->type.kind == WEIR_FLOAT ? right->constant.real == 0 : right->constant.integer == 0);
    if (strchr("/%", rule->symbol[0]) && is_zero && left->reads_row && !compiler->conditions)
        return compiler_fail(compiler, right->source, "this divisor is always zero");
    if (left->type.kind == WEIR_FLOAT || right->type.kind == WEIR_FLOAT) {
        model->type = TYPE_OF(WEIR_FLOAT);
        model->kernel = kernel_float_arithmetic;
        return expr_unify(compiler, model->arguments, 2, rule->symbol) ? expr_finish(compiler, model) : NULL;
    }
    if (left->type.kind == WEIR_DECIMAL || right->type.kind == WEIR_DECIMAL)
        return decimal_arithmetic(compiler, model);
    model->type = left->type;
    model->kernel = kernel_integer_arithmetic;
    model->is_light = strchr("&|^", rule->symbol[0]) != NULL;
    return expr_finish(compiler, model);
}

/* a + b + c is one node, so that each piece is copied once. */
static struct expr *concatenation(struct compiler *compiler, struct expr *model)
{
    enum { MAX_PIECES = 32 };
    struct expr *pieces[MAX_PIECES], *left = model->arguments[0], *right = model->arguments[1];
    const struct expr *odd = has_kind(left, WEIR_TEXT) ? right : left, *text = odd == left ? right : left;
    if (weir_type_is_number(odd->type) && text->kind == EXPR_COLUMN)
        return compiler_fail(compiler, text->source,
                             "+ cannot take text with a number; to add, give this column a type in its source or cast "
                             "it with %s; to join them, cast the number with (DT_WSTR,50)",
                             cast_label(odd->type).text);
    if (!has_kind(odd, WEIR_TEXT))
        return expr_mistyped(compiler, "joining with +", "text on both sides", odd, TYPE_OF(WEIR_TEXT));
    model->op = OP_CONCATENATE;
    model->type = left->type;
    model->kernel = kernel_concatenate;
    struct expr joined = *model;
    if (left->kernel == kernel_concatenate && left->count < MAX_PIECES) {
        memcpy(pieces, left->arguments, left->count * sizeof *pieces);
        pieces[left->count] = right;
        joined.arguments = pieces;
        joined.count = left->count + 1;
    }
    return expr_finish(compiler, &joined);
}

static struct expr *comparison(struct compiler *compiler, struct expr *model)
{
    const char *symbol = model->name;
    struct expr *left = model->arguments[0], *right = model->arguments[1];
    if (left->is_untyped || right->is_untyped)
        return compiler_fail(compiler, model->source, "a comparison with NULL is never true; write %sISNULL(x)",
                             symbol[0] == '!' ? "!" : "");
    if (left->type.kind == WEIR_BOOL && strchr("<>", symbol[0]))
        return compiler_fail(compiler, model->source,
                             "%s does not take true or false; write a range as low < x && x < high", symbol);
    model->type = TYPE_OF(WEIR_BOOL);
    model->is_light = true;
    model->op = OP_COMPARE;
    model->accepted = (symbol[0] == '<' ? ORDER_LESS : 0) | (symbol[0] == '>' ? ORDER_GREATER : 0) |
                      (symbol[1] == '=' ? ORDER_EQUAL : 0);
    if (symbol[0] == '!')
        model->accepted = ORDER_LESS | ORDER_GREATER;
    struct weir_type first = expr_exact_type(left), second = expr_exact_type(right);
    if (first.kind == WEIR_DECIMAL && second.kind == WEIR_DECIMAL) {
        int whole = MAX(first.precision - first.scale, second.precision - second.scale);
        model->kernel = first.scale == second.scale ? kernel_compare : kernel_compare_decimals;
        if (storage_of(left->type) != storage_of(right->type))
            model->kernel = kernel_compare_decimals;
        if (model->kernel == kernel_compare || whole + MAX(first.scale, second.scale) > NARROW_PRECISION)
            return expr_finish(compiler, model);
    }
    model->kernel = kernel_compare;
    return expr_unify(compiler, model->arguments, 2, "the two sides of a comparison") &&
                   expr_drop_offsets(compiler, model->arguments, 2)
               ? expr_finish(compiler, model)
               : NULL;
}

static struct expr *logic(struct compiler *compiler, struct expr *model)
{
    for (size_t side = 0; side < 2; side++) {
        const struct expr *operand = model->arguments[side];
        if (has_kind(operand, WEIR_TEXT) && model->name[0] == '|')
            return compiler_fail(compiler, operand->source, "|| needs true or false; to join text, write +");
        if (!has_kind(operand, WEIR_BOOL))
            return expr_mistyped(compiler, model->name, "true or false", operand, TYPE_OF(WEIR_BOOL));
    }
    model->kind = model->name[0] == '&' ? EXPR_AND : EXPR_OR;
    model->type = TYPE_OF(WEIR_BOOL);
    model->is_light = true;
    return expr_finish(compiler, model);
}

/* A text constant that is compared with a date, a time or another type that has no literals is read as one. */
static struct expr *parse_if_constant(struct compiler *compiler, struct expr *operand, const struct expr *other)
{
    const struct type_def *def = type_def_of(other->type);
    if (operand->kind != EXPR_CONSTANT || !has_kind(operand, WEIR_TEXT) || (def->is_native && !def->is_datetime))
        return operand;
    return expr_convert(compiler, operand->source, operand, def->has_day ? TYPE_OF(WEIR_TIMESTAMP) : other->type);
}

struct expr *expr_infix(struct compiler *compiler, const char *symbol, struct expr *left, struct expr *right)
{
    bool orders_numbers = strchr("<>", symbol[0]) && left->is_parameter && right->is_parameter &&
                          expr_number_if_parameter(compiler, left) != left &&
                          expr_number_if_parameter(compiler, right) != right;
    if (strchr("-*/%", symbol[0]) || orders_numbers || weir_type_is_number(right->type))
        left = expr_number_if_parameter(compiler, left);
    if (left && weir_type_is_number(left->type))
        right = expr_number_if_parameter(compiler, right);
    if (!left || !right)
        return NULL;
    struct expr model = {.kind = EXPR_CALL,
                         .name = symbol,
                         .source = span_through(left->source, right->source),
                         .arguments = (struct expr *[]){left, right},
                         .count = 2};
    if (strcmp(symbol, "&&") == 0 || strcmp(symbol, "||") == 0)
        return logic(compiler, &model);
    if (symbol[0] == '+' && (has_kind(left, WEIR_TEXT) || has_kind(right, WEIR_TEXT)))
        return concatenation(compiler, &model);
    for (size_t index = 0; index < WEIR_COUNT(arithmetics); index++)
        if (strcmp(symbol, arithmetics[index].symbol) == 0)
            return arithmetic(compiler, &arithmetics[index], &model);
    model.arguments[0] = parse_if_constant(compiler, left, right);
    model.arguments[1] = model.arguments[0] ? parse_if_constant(compiler, right, left) : NULL;
    return model.arguments[1] ? comparison(compiler, &model) : NULL;
}

/* Conversions put into a branch are evaluated only with it. */
static bool unify_branches(struct compiler *compiler, struct expr **values, size_t count, const char *what)
{
    compiler->conditions++;
    bool done = expr_unify(compiler, values, count, what);
    compiler->conditions--;
    return done;
}

struct expr *expr_choice(struct compiler *compiler, struct expr **parts, size_t count)
{
    size_t branches = count / 2 + 1;
    struct expr **values = WEIR_ARENA_NEW(compiler->arena, struct expr *, branches);
    if (!values)
        return NULL;
    for (size_t branch = 0; branch < branches; branch++) {
        if (branch + 1 < branches && !has_kind(parts[2 * branch], WEIR_BOOL))
            return expr_mistyped(compiler, "the condition before ?", "true or false", parts[2 * branch],
                                 TYPE_OF(WEIR_BOOL));
        values[branch] = parts[MIN(2 * branch + 1, count - 1)];
    }
    if (!unify_branches(compiler, values, branches, "the values of ? :"))
        return NULL;
    for (size_t branch = 0; branch < branches; branch++)
        parts[MIN(2 * branch + 1, count - 1)] = values[branch];
    return expr_finish(compiler, &(struct expr){.kind = EXPR_CHOICE,
                                                .type = values[0]->type,
                                                .source = span_through(parts[0]->source, parts[count - 1]->source),
                                                .arguments = parts,
                                                .count = count});
}

struct expr *bind_coalesce(struct compiler *compiler, struct expr *model)
{
    if (!unify_branches(compiler, model->arguments, model->count, "the arguments of COALESCE"))
        return NULL;
    model->kind = EXPR_COALESCE;
    model->type = model->arguments[0]->type;
    return expr_finish(compiler, model);
}

/* As parse_if_constant, but the result is wanted, so a date stays a date and an offset is kept. */
static struct expr *read_beside(struct compiler *compiler, struct expr *operand, const struct expr *other)
{
    if (operand->kind != EXPR_CONSTANT || !has_kind(operand, WEIR_TEXT) || !type_def_of(other->type)->is_datetime)
        return operand;
    struct expr *parsed = parse_if_constant(compiler, operand, other);
    bool would_lose_time = parsed && other->type.kind == WEIR_DATE && parsed->constant.integer % TICKS_PER_DAY != 0;
    return !parsed || would_lose_time ? parsed : expr_convert(compiler, operand->source, operand, other->type);
}

struct expr *bind_extreme(struct compiler *compiler, struct expr *model)
{
    const struct expr *typed = model->arguments[0];
    for (size_t index = 1; index < model->count && (typed->is_untyped || has_kind(typed, WEIR_TEXT)); index++)
        typed = model->arguments[index];
    for (struct expr **argument = model->arguments; argument < model->arguments + model->count; argument++) {
        if (weir_type_is_number(typed->type))
            *argument = expr_number_if_parameter(compiler, *argument);
        else
            *argument = read_beside(compiler, *argument, typed);
        if (!*argument)
            return NULL;
    }
    if (!expr_unify(compiler, model->arguments, model->count, "the values"))
        return NULL;
    model->type = model->arguments[0]->type;
    return expr_finish(compiler, model);
}

struct expr *bind_replacenull(struct compiler *compiler, struct expr *model)
{
    struct expr **substitute = &model->arguments[1];
    if (!model->arguments[0]->is_untyped)
        *substitute = expr_convert(compiler, (*substitute)->source, *substitute, model->arguments[0]->type);
    return *substitute ? bind_coalesce(compiler, model) : NULL;
}

struct expr *expr_in(struct compiler *compiler, struct span source, struct expr **values, size_t count)
{
    if (count < 2)
        return compiler_fail(compiler, source, "IN needs at least one value, as in x IN (1, 2)");
    if (!expr_unify(compiler, values, count, "the values of IN") || !expr_drop_offsets(compiler, values, count))
        return NULL;
    struct expr model = {.kind = EXPR_CALL,
                         .op = OP_IN,
                         .type = TYPE_OF(WEIR_BOOL),
                         .source = source,
                         .arguments = values,
                         .count = count,
                         .kernel = kernel_in_list,
                         .sees_nulls = true};
    for (size_t index = 1; index < count; index++)
        if (values[index]->kind != EXPR_CONSTANT)
            return expr_finish(compiler, &model);
    return bind_in_set(compiler, &model);
}
