/* Expressions as SQL. `reached` is the condition under which the engine would evaluate a part, or NULL for always;
 * the guards for that part apply only there. */
#include "sql/translation.h"

#include "data/expr/compiler.h"
#include "data/values/decimal.h"

enum {
    MAX_ARGUMENTS = 3,
    MAX_BRANCHES = 200,
    MAX_HEIGHT = 60,
    MAX_COUNT = 1000000000,
    MAX_PADDING = 4000,
    MAX_COMPARED = 8
};

enum hazard {
    IS_SAFE,
    MAY_OVERFLOW,
    DIVIDES,     /* by its second argument */
    NEEDS_ASCII, /* unless the dialect maps all of Unicode */
    COUNTS,      /* or searches characters, as do those below */
    DECODES,     /* see is_wrong_codepoint */
    TAKES_COUNT, /* its last argument must be 0 or more */
    TAKES_RANGE  /* and the one before it 1 or more */
};

/* An operator or function, by the kind of its first argument. */
struct operator_form {
    enum expr_operator op;
    enum weir_kind kind;
    const char *sql; /* $1 and on are the arguments; NULL if the dialect has no match */
    enum hazard hazard;
};

static struct operator_form find_form(struct translation *translation, enum expr_operator op, enum weir_kind kind)
{
    const struct sql_functions *own = translation->dialect->functions;
    const struct operator_form forms[] = {
        {OP_ADD, WEIR_INT, "($1 + $2)", MAY_OVERFLOW},
        {OP_SUBTRACT, WEIR_INT, "($1 - $2)", MAY_OVERFLOW},
        {OP_MULTIPLY, WEIR_INT, "($1 * $2)", MAY_OVERFLOW},
        {OP_DIVIDE, WEIR_INT, sql_format(translation, "($1 %s $2)", own->int_divide), DIVIDES},
        {OP_REMAINDER, WEIR_INT, "($1 % $2)", DIVIDES},
        {OP_NEGATE, WEIR_INT, "(0 - $1)", MAY_OVERFLOW},
        {OP_ABS, WEIR_INT, own->abs, MAY_OVERFLOW},
        {OP_SIGN, WEIR_INT, own->sign, IS_SAFE},
        {OP_CEILING, WEIR_INT, "$1", IS_SAFE},
        {OP_FLOOR, WEIR_INT, "$1", IS_SAFE},
        {OP_BIT_AND, WEIR_INT, "($1 & $2)", IS_SAFE},
        {OP_BIT_OR, WEIR_INT, "($1 | $2)", IS_SAFE},
        {OP_BIT_XOR, WEIR_INT, own->bit_xor, IS_SAFE},
        {OP_BIT_NOT, WEIR_INT, "(~$1)", IS_SAFE},
        {OP_HEX, WEIR_INT, own->hex, IS_SAFE},

        {OP_NEGATE, WEIR_DECIMAL, "(- $1)", MAY_OVERFLOW},
        {OP_ABS, WEIR_DECIMAL, own->abs, MAY_OVERFLOW},
        {OP_SIGN, WEIR_DECIMAL, own->sign, IS_SAFE},

        {OP_ADD, WEIR_FLOAT, "($1 + $2)", MAY_OVERFLOW},
        {OP_SUBTRACT, WEIR_FLOAT, "($1 - $2)", MAY_OVERFLOW},
        {OP_MULTIPLY, WEIR_FLOAT, "($1 * $2)", MAY_OVERFLOW},
        {OP_DIVIDE, WEIR_FLOAT, "($1 / $2)", DIVIDES},
        {OP_NEGATE, WEIR_FLOAT, "(0 - $1)", IS_SAFE},
        {OP_ABS, WEIR_FLOAT, "(abs($1) + 0)", IS_SAFE}, /* abs alone may keep the sign of -0 */
        {OP_SQUARE, WEIR_FLOAT, "($1 * $1)", MAY_OVERFLOW},

        {OP_NOT, WEIR_BOOL, "(NOT $1)", IS_SAFE},

        {OP_LEN, WEIR_TEXT, own->len, COUNTS},
        {OP_LEFT, WEIR_TEXT, own->left, TAKES_COUNT},
        {OP_RIGHT, WEIR_TEXT, own->right, TAKES_COUNT},
        {OP_SUBSTRING, WEIR_TEXT, own->substring, TAKES_RANGE},
        {OP_REPLACE, WEIR_TEXT, own->replace, COUNTS},
        {OP_TRIM, WEIR_TEXT, "ltrim(rtrim($1))", IS_SAFE},
        {OP_LTRIM, WEIR_TEXT, "ltrim($1)", IS_SAFE},
        {OP_RTRIM, WEIR_TEXT, "rtrim($1)", IS_SAFE},
        {OP_REVERSE, WEIR_TEXT, own->reverse, COUNTS},
        {OP_CODEPOINT, WEIR_TEXT, own->codepoint, DECODES},
        {OP_UPPER, WEIR_TEXT, own->upper, NEEDS_ASCII},
        {OP_LOWER, WEIR_TEXT, own->lower, NEEDS_ASCII},
        {OP_FINDSTRING, WEIR_TEXT, own->findstring, COUNTS},
        {OP_MD5, WEIR_TEXT, own->md5, IS_SAFE},
        {OP_SHA256, WEIR_TEXT, own->sha256, IS_SAFE},
        {OP_LPAD, WEIR_TEXT, own->lpad, IS_SAFE},
        {OP_RPAD, WEIR_TEXT, own->rpad, IS_SAFE},
    };
    WEIR_EACH (form, forms, WEIR_COUNT(forms))
        if (form->op == op && form->kind == kind)
            return *form;
    return (struct operator_form){0};
}

/* A call, with its arguments translated. */
struct sql_call {
    struct translation *translation;
    const struct sql_quirks *quirks;
    const char *reached, *label;
    const struct expr *expr;
    const char **sql; /* from 1 */
};

static struct sql_value argument_of(const struct sql_call *call, size_t index)
{
    const struct expr *argument = call->expr->arguments[index];
    /* An int constant has only the digits that it is written with. */
    struct weir_type type = argument->type;
    if (argument->kind == EXPR_CONSTANT && call->quirks->scales_decimals)
        type = expr_exact_type(argument);
    return (struct sql_value){call->sql[index + 1], type, call->label};
}

static void guard_call(const struct sql_call *call, const char *condition, const char *problem)
{
    guard_against(call->translation, call->reached, sql_fill(call->translation, condition, call->sql), "%s: %s",
                  call->label, problem);
}

static bool is_constant_within(const struct expr *expr, int64_t min, int64_t max)
{
    return expr->kind == EXPR_CONSTANT && expr->type.kind != WEIR_FLOAT && !expr->constant.is_null &&
           expr->constant.integer >= min && expr->constant.integer <= max;
}

/* call->sql[0] is the result. */
static void guard_overflow(const struct sql_call *call)
{
    struct translation *translation = call->translation;
    const char *is_overflow = translation->dialect->functions->is_overflow;
    if (!is_overflow)
        guard_value(translation, call->reached, call->sql[0]);
    if (call->expr->type.kind == WEIR_FLOAT && !call->quirks->raises_float_overflow)
        guard_call(call,
                   call->expr->count == 1 ? "abs($0) > 1.7e308"
                                          : "abs($1) > 1.7e308 OR abs($2) > 1.7e308 OR abs($0) > 1.7e308",
                   "a number is too large");
    else if (is_overflow)
        guard_call(call, SQL_FILL(translation, is_overflow, call->expr->count == 1 ? "0 - $1" : "$0"),
                   "a number is too large");
}

static void guard_hazard(const struct sql_call *call, enum hazard hazard)
{
    const struct sql_dialect *dialect = call->translation->dialect;
    const struct expr *expr = call->expr, *last = expr->arguments[expr->count - 1];
    if (hazard == DIVIDES && is_constant_within(last, 1, INT64_MAX))
        return;
    if (hazard == DIVIDES)
        guard_call(call, "$2 = 0 AND $1 IS NOT NULL", "division by zero");
    if (hazard == DIVIDES || hazard == MAY_OVERFLOW)
        guard_overflow(call);
    if (hazard == NEEDS_ASCII && !call->quirks->maps_unicode_case)
        guard_ascii(call->translation, call->reached, call->sql[1], call->label);
    if (hazard >= COUNTS)
        guard_characters(call->translation, call->reached, argument_of(call, 0));
    if (hazard == DECODES && dialect->functions->is_wrong_codepoint)
        guard_call(call, dialect->functions->is_wrong_codepoint,
                   sql_format(call->translation, "%s cannot tell a character's number", dialect->title));
    if (hazard == TAKES_COUNT && !is_constant_within(last, 0, MAX_COUNT))
        guard_call(call, "$2 NOT BETWEEN 0 AND 1000000000 AND $1 IS NOT NULL", "a length is out of range");
    if (hazard == TAKES_RANGE &&
        !(is_constant_within(expr->arguments[1], 1, MAX_COUNT) && is_constant_within(last, 0, MAX_COUNT)))
        guard_call(
            call,
            "($2 NOT BETWEEN 1 AND 1000000000 OR $3 NOT BETWEEN 0 AND 1000000000) AND $1 IS NOT NULL AND $2 IS NOT "
            "NULL AND $3 IS NOT NULL",
            "a start or length is out of range");
    /* A count is narrowed to 32 bits even beside NULL text. */
    if ((hazard == TAKES_COUNT || hazard == TAKES_RANGE) && call->quirks->has_32_bit_ints &&
        call->translation->guards.count)
        guard_value(call->translation, call->reached, call->sql[0]);
}

/* Whether the forms cover these arguments. NEWID has none, and stays in the engine: SQL that names a value twice may
 * work it out twice. */
static bool suits_form(const struct expr *expr)
{
    struct expr *const *arguments = expr->arguments;
    if (expr->op == OP_FINDSTRING)
        return is_constant_within(arguments[2], 1, 1);
    if (expr->op == OP_LPAD || expr->op == OP_RPAD)
        return is_constant_within(arguments[1], 1, MAX_PADDING) && arguments[2]->kind == EXPR_CONSTANT &&
               arguments[2]->constant.span.length - 1 < MAX_PADDING;
    return expr->count > 0;
}

static const char *by_form(const struct sql_call *call)
{
    const struct expr *expr = call->expr;
    struct operator_form form = suits_form(expr) ? find_form(call->translation, expr->op, expr->arguments[0]->type.kind)
                                                 : (struct operator_form){0};
    if (!form.sql)
        return sql_refuse(call->translation, "%s has no exact match in this SQL", call->label);
    call->sql[0] = sql_fill(call->translation, form.sql, call->sql);
    guard_hazard(call, form.hazard);
    return call->sql[0];
}

/* ---- Decimals */

/* Scaled decimals must be at one scale to be added or compared. */
static const char *at_scale(const struct sql_call *call, size_t index, unsigned scale)
{
    struct sql_value value = argument_of(call, index);
    if (!call->quirks->scales_decimals || value.type.scale == scale)
        return value.sql;
    return sql_convert(call->translation, call->reached, value, DECIMAL_TYPE(WEIR_MAX_PRECISION, scale));
}

static const char *decimal_arithmetic(const struct sql_call *call)
{
    struct translation *translation = call->translation;
    const struct expr *expr = call->expr;
    if (expr->op == OP_DIVIDE) {
        if (!is_constant_within(expr->arguments[1], 1, INT64_MAX))
            guard_call(call, "$2 = 0 AND $1 IS NOT NULL", "division by zero");
        return sql_quotient(translation, call->reached, argument_of(call, 0), argument_of(call, 1), expr->type);
    }
    bool is_product = expr->op == OP_MULTIPLY, is_capped = expr->type.precision == WEIR_MAX_PRECISION;
    const char *sides[2];
    for (size_t side = 0; side < 2; side++) {
        sides[side] = is_product ? call->sql[side + 1] : at_scale(call, side, expr->type.scale);
        if (call->quirks->is_strictly_typed && is_capped && !is_product)
            sides[side] = sql_cast(translation, sides[side], expr->type);
        else if (call->quirks->rounded_scale && expr->arguments[side]->type.kind == WEIR_INT)
            sides[side] = sql_cast(translation, sides[side], expr_exact_type(expr->arguments[side]));
    }
    if (call->quirks->rounded_scale && is_capped && expr->type.scale > call->quirks->rounded_scale)
        return sql_refuse(translation, "%s would round %s; cast its operands to fewer digits",
                          translation->dialect->title, call->label);
    struct sql_value result = {SQL_FILL(translation, "($1 $2 $3)", sides[0], expr->name, sides[1]), expr->type,
                               call->label};
    if (is_capped || (call->quirks->scales_decimals && expr->type.precision > NARROW_PRECISION))
        return sql_fitted(translation, call->reached, result, expr->type);
    return call->quirks->rounded_scale ? sql_cast(translation, result.sql, expr->type) : result.sql;
}

static const char *decimal_rounding(const struct sql_call *call)
{
    struct translation *translation = call->translation;
    const struct expr *expr = call->expr;
    struct sql_value value = argument_of(call, 0);
    if (expr->op == OP_ROUND) {
        if (!is_constant_within(expr->arguments[1], 0, INT64_MAX))
            return sql_refuse(translation, "in SQL, ROUND needs a fixed number of places");
        struct weir_type rounded =
            DECIMAL_TYPE(expr->type.precision, MIN(expr->arguments[1]->constant.integer, value.type.scale));
        if (expr->type.kind == WEIR_INT)
            return value.sql;
        value = (struct sql_value){sql_convert(translation, call->reached, value, rounded), rounded, call->label};
    } else {
        const struct sql_functions *functions = translation->dialect->functions;
        const char *one =
            sql_literal(translation, value.type, &(struct value){.integer = power_of_ten(value.type.scale)});
        value.sql =
            SQL_FILL(translation, expr->op == OP_CEILING ? functions->ceiling : functions->floor, value.sql, one);
        value.type = DECIMAL_TYPE(expr->type.precision, 0);
    }
    return sql_convert(translation, call->reached, value, expr->type);
}

/* ---- Other calls */

static const char *comparison(const struct sql_call *call)
{
    struct translation *translation = call->translation;
    const struct expr *left = call->expr->arguments[0], *right = call->expr->arguments[1];
    unsigned scale = MAX(left->type.scale, right->type.scale);
    if (call->quirks->rounded_scale && left->type.scale != right->type.scale &&
        !type_common(expr_exact_type(left), expr_exact_type(right), &(struct weir_type){0}))
        return sql_refuse(translation, "%s would round the sides of %s; cast them to one type",
                          translation->dialect->title, call->label);
    static const char *const symbols[] = {[ORDER_LESS] = "<",    [ORDER_LESS | ORDER_EQUAL] = "<=",
                                          [ORDER_EQUAL] = "=",   [ORDER_LESS | ORDER_GREATER] = "<>",
                                          [ORDER_GREATER] = ">", [ORDER_GREATER | ORDER_EQUAL] = ">="};
    bool orders = !(call->expr->accepted & ORDER_LESS) != !(call->expr->accepted & ORDER_GREATER);
    for (size_t side = 0; orders && side < 2; side++)
        guard_characters(translation, call->reached, argument_of(call, side));
    return SQL_FILL(translation, "($1 $2 $3)", sql_collated(translation, at_scale(call, 0, scale), left->type),
                    symbols[call->expr->accepted], sql_other_side(translation, at_scale(call, 1, scale), left->type));
}

static const char *membership(const struct sql_call *call)
{
    struct translation *translation = call->translation;
    const struct expr *expr = call->expr;
    struct weir_type type = expr->arguments[0]->type;
    struct sql_list values = {call->sql + 2, expr->count - 1};
    if (expr->count == 1) {
        values = (struct sql_list){0};
        for (size_t index = 0; index < expr->set->count; index++)
            sql_list_add(translation, &values, sql_literal(translation, type, &expr->set->values[index]));
        if (expr->set->has_null)
            sql_list_add(translation, &values, sql_null(translation, type));
    }
    for (size_t index = 0; index < values.count; index++)
        values.items[index] = sql_other_side(translation, values.items[index], type);
    return SQL_FILL(translation, "($1 IN ($2))", sql_collated(translation, call->sql[1], type),
                    sql_joined(translation, &values, ", "));
}

/* Databases differ on whether their own GREATEST skips NULLs. So this takes the first value that no later one beats. */
static const char *extreme(const struct sql_call *call)
{
    struct translation *translation = call->translation;
    const struct expr *expr = call->expr;
    struct sql_list cases = {0};
    for (size_t index = 0; index < expr->count; index++)
        guard_characters(translation, call->reached, argument_of(call, index));
    for (size_t index = 1; index < expr->count; index++) {
        const char *value = sql_collated(translation, call->sql[index], expr->type);
        struct sql_list tests = {0};
        for (size_t later = index + 1; later <= expr->count; later++)
            sql_list_add(translation, &tests,
                         SQL_FILL(translation, "($1 $2 $3 OR $3 IS NULL)", value, expr->op == OP_GREATEST ? ">=" : "<=",
                                  sql_other_side(translation, call->sql[later], expr->type)));
        sql_list_add(
            translation, &cases,
            SQL_FILL(translation, "WHEN $1 THEN $2", sql_joined(translation, &tests, " AND "), call->sql[index]));
    }
    const char *value =
        SQL_FILL(translation, "(CASE $1 ELSE $2 END)", sql_joined(translation, &cases, " "), call->sql[expr->count]);
    return expr->type.kind == WEIR_INT ? sql_cast(translation, value, expr->type) : value;
}

static const char *cast_call(const struct sql_call *call)
{
    struct translation *translation = call->translation;
    const struct expr *expr = call->expr;
    struct sql_value value = {call->sql[1], expr->arguments[0]->type, call->label};
    const struct sql_functions *functions = translation->dialect->functions;
    if (expr->op == OP_CHECK_LENGTH) {
        guard_call(call, sql_format(translation, "%s > %lld", functions->len, (long long)expr->range.max),
                   "some text is too long");
    } else if (expr->op == OP_CHECK_RANGE) {
        guard_call(call,
                   sql_format(translation, "$1 NOT BETWEEN %s AND %s",
                              sql_literal(translation, expr->type, &(struct value){.integer = expr->range.min}),
                              sql_literal(translation, expr->type, &(struct value){.integer = expr->range.max})),
                   "a number is out of range");
    } else if (value.type.kind == WEIR_TEXT && weir_type_is_number(expr->type)) {
        const struct text_style *style = &expr->reading.style;
        if (style->decimal_mark == ',')
            return sql_refuse(translation, "SQL does not read a decimal comma");
        if (style->comma_is_likely && !style->decimal_mark)
            guard_call(call, "$1 LIKE '%.___'", "a number can be read two ways; set decimal_mark");
    }
    return sql_convert(translation, call->reached, value, expr->type);
}

static const char *seconds_call(const struct sql_call *call)
{
    const char *cut = sql_cut_seconds(call->translation, argument_of(call, 0), call->expr->range.max);
    if (call->expr->op == OP_CUT_SECONDS)
        return cut;
    call->sql[0] = cut;
    guard_call(call, "$0 <> $1", "a time has too many digits after the second");
    return call->sql[1];
}

static const char *translate_call(const struct sql_call *call)
{
    struct translation *translation = call->translation;
    enum expr_operator op = call->expr->op;
    enum weir_kind kind = call->expr->type.kind;
    if (op == OP_CONVERT || op == OP_CHECK_LENGTH || op == OP_CHECK_RANGE)
        return cast_call(call);
    if (op == OP_CUT_SECONDS || op == OP_CHECK_SECONDS)
        return seconds_call(call);
    if (op == OP_COMPARE)
        return comparison(call);
    if (op == OP_IN)
        return membership(call);
    if ((op == OP_GREATEST || op == OP_LEAST) && call->expr->count <= MAX_COMPARED)
        return extreme(call);
    if (op == OP_ISNULL)
        return sql_fill(translation, "($1 IS NULL)", call->sql);
    if (op == OP_CONCATENATE)
        return SQL_FILL(translation, "($1)",
                        sql_joined(translation, &(struct sql_list){call->sql + 1, call->expr->count},
                                   translation->dialect->functions->concatenate));
    if (op == OP_DATEPART || op == OP_DATEADD || op == OP_DATEDIFF || op == OP_DATETRUNC)
        return sql_date_function(translation, call->reached, call->expr, call->sql, call->label);
    if (kind == WEIR_DECIMAL && (op == OP_ADD || op == OP_SUBTRACT || op == OP_MULTIPLY || op == OP_DIVIDE))
        return decimal_arithmetic(call);
    if ((kind == WEIR_DECIMAL && (op == OP_CEILING || op == OP_FLOOR)) || (op == OP_ROUND && kind != WEIR_FLOAT))
        return decimal_rounding(call);
    return by_form(call);
}

/* ---- Operators that leave some arguments unevaluated */

static const char *narrowed(struct translation *translation, const char *reached, const char *form, const char *value)
{
    const char *condition = SQL_FILL(translation, form, value);
    return reached ? SQL_FILL(translation, "CASE WHEN $1 THEN CASE WHEN $2 THEN 1 END END = 1", reached, condition)
                   : condition;
}

static const char *logic(struct translation *translation, const char *reached, const struct weir_schema *schema,
                         const struct expr *expr)
{
    bool is_and = expr->kind == EXPR_AND;
    const char *left = sql_condition(translation, reached, schema, expr->arguments[0]);
    if (!expr->arguments[1]->is_light || translation->dialect->quirks->scales_decimals)
        reached = narrowed(translation, reached,
                           is_and ? "CASE WHEN NOT $1 THEN 1 END IS NULL" : "CASE WHEN $1 THEN 1 END IS NULL", left);
    const char *right = sql_condition(translation, reached, schema, expr->arguments[1]);
    if (translation->dialect->quirks->reorders_logic && !expr->arguments[1]->is_light)
        return sql_is_true(translation,
                           SQL_FILL(translation,
                                    is_and ? "CASE WHEN NOT $1 THEN $3 WHEN NOT $2 THEN $3 WHEN $1 AND $2 THEN $4 END"
                                           : "CASE WHEN $1 THEN $4 WHEN $2 THEN $4 WHEN NOT ($1 OR $2) THEN $3 END",
                                    left, right, sql_bool(translation, false), sql_bool(translation, true)));
    return SQL_FILL(translation, is_and ? "($1 AND $2)" : "($1 OR $2)", left, right);
}

/* A NULL condition gives NULL, where SQL's own CASE would go on to the next. */
static const char *choice(struct translation *translation, const char *reached, const struct weir_schema *schema,
                          const struct expr *expr)
{
    struct sql_list parts = {0};
    for (size_t index = 0; index + 1 < expr->count; index += 2) {
        const char *condition = sql_condition(translation, reached, schema, expr->arguments[index]);
        const char *value = sql_expression(translation, narrowed(translation, reached, "$1", condition), schema,
                                           expr->arguments[index + 1]);
        sql_list_add(translation, &parts,
                     SQL_FILL(translation, "WHEN $1 THEN $2 WHEN $3 IS NULL THEN NULL", condition, value,
                              sql_truth(translation, condition)));
        reached = narrowed(translation, reached, "NOT $1", condition);
    }
    return SQL_FILL(translation, "CASE $1 ELSE $2 END", sql_joined(translation, &parts, " "),
                    sql_expression(translation, reached, schema, expr->arguments[expr->count - 1]));
}

static const char *first_value(struct translation *translation, const char *reached, const struct weir_schema *schema,
                               const struct expr *expr)
{
    struct sql_list values = {0};
    for (size_t index = 0; index < expr->count; index++) {
        const char *value = sql_expression(translation, reached, schema, expr->arguments[index]);
        sql_list_add(translation, &values, value);
        reached = narrowed(translation, reached, "$1 IS NULL", value);
    }
    return SQL_FILL(translation, "coalesce($1)", sql_joined(translation, &values, ", "));
}

static const char *label_of(struct translation *translation, const struct weir_schema *schema, const struct expr *expr)
{
    if (!expr->source.length)
        return schema->fields[expr->arguments[0]->column].name;
    return sql_format(translation, "%s", expr_source_label(expr).text);
}

static bool is_condition(const struct expr *expr)
{
    return expr->kind == EXPR_AND || expr->kind == EXPR_OR ||
           (expr->kind == EXPR_CALL &&
            (expr->op == OP_COMPARE || expr->op == OP_IN || expr->op == OP_ISNULL || expr->op == OP_NOT));
}

/* Gives a condition or a value, as is_condition says. */
static const char *translate(struct translation *translation, const char *reached, const struct weir_schema *schema,
                             const struct expr *expr)
{
    if (translation->part->reason)
        return "";
    if (!type_def_of(expr->type)->is_native)
        return sql_refuse(translation, "SQL has no type %s", weir_type_label(expr->type).text);
    if (expr->kind == EXPR_CONSTANT && expr->type.kind == WEIR_TEXT && translation->dialect->quirks->is_strictly_typed)
        return sql_cast(translation, sql_literal(translation, expr->type, &expr->constant), expr->type);
    if (expr->kind == EXPR_CONSTANT)
        return sql_literal(translation, expr->type, &expr->constant);
    if (expr->kind == EXPR_COLUMN)
        return sql_column(translation, schema, expr->column);
    if (!expr->reads_row)
        return sql_refuse(translation, "%s always fails", label_of(translation, schema, expr));
    if (expr->count > MAX_BRANCHES || expr->height > MAX_HEIGHT)
        return sql_refuse(translation, "an expression is too long as SQL");
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR)
        return logic(translation, reached, schema, expr);
    if (expr->kind != EXPR_CALL) {
        const char *value = (expr->kind == EXPR_CHOICE ? choice : first_value)(translation, reached, schema, expr);
        /* Among constants alone, the result would have 32 bits. */
        bool may_narrow = translation->dialect->quirks->has_32_bit_ints && expr->type.kind == WEIR_INT;
        return may_narrow ? sql_cast(translation, value, expr->type) : SQL_FILL(translation, "($1)", value);
    }
    struct sql_call call = {
        translation, translation->dialect->quirks,
        reached,     label_of(translation, schema, expr),
        expr,        WEIR_ARENA_NEW(translation->arena, const char *, MAX(expr->count, (size_t)MAX_ARGUMENTS) + 1)};
    if (!call.sql)
        return "";
    for (size_t index = 0; index < expr->count; index++)
        call.sql[index + 1] =
            (expr->op == OP_NOT ? sql_condition : sql_expression)(translation, reached, schema, expr->arguments[index]);
    return translate_call(&call);
}

const char *sql_expression(struct translation *translation, const char *reached, const struct weir_schema *schema,
                           const struct expr *expr)
{
    const char *sql = translate(translation, reached, schema, expr);
    return is_condition(expr) ? sql_truth(translation, sql) : sql;
}

const char *sql_condition(struct translation *translation, const char *reached, const struct weir_schema *schema,
                          const struct expr *expr)
{
    const char *sql = translate(translation, reached, schema, expr);
    return is_condition(expr) ? sql : sql_is_true(translation, sql);
}
