/* Expressions as SQL. `reached` is the condition under which the engine would evaluate a part, or NULL for always;
 * the probes for that part apply only there. */
#include "sql/translation.h"

#include "data/expr/compiler.h"
#include "data/values/decimal.h"
#include "data/values/format.h"

enum { MAX_ARGUMENTS = 3, MAX_BRANCHES = 200, MAX_HEIGHT = 60, LARGEST_COUNT = 1000000000, SPARK_KEPT_SCALE = 6 };

#define ALL(form)                                                                                                      \
    {                                                                                                                  \
        form, form, form                                                                                               \
    }

enum hazard {
    IS_SAFE,
    MAY_OVERFLOW,
    DIVIDES,     /* by its second argument */
    NEEDS_ASCII, /* outside Spark */
    DECODES,     /* SQLite takes U+FFFE and U+FFFF for U+FFFD */
    TAKES_COUNT, /* its last argument must be 0 or more */
    TAKES_RANGE  /* and the one before it 1 or more */
};

/* An operator or function, by the kind of its first argument. $1 and on are the arguments; NULL is no translation. */
static const struct form {
    enum expr_operator op;
    enum weir_kind kind;
    const char *sql[WEIR_SQL_DIALECT_COUNT];
    enum hazard hazard;
} forms[] = {
    {OP_ADD, WEIR_INT, ALL("($1 + $2)"), MAY_OVERFLOW},
    {OP_SUBTRACT, WEIR_INT, ALL("($1 - $2)"), MAY_OVERFLOW},
    {OP_MULTIPLY, WEIR_INT, ALL("($1 * $2)"), MAY_OVERFLOW},
    {OP_DIVIDE, WEIR_INT, {"($1 / $2)", "($1 / $2)", "($1 div $2)"}, DIVIDES},
    {OP_REMAINDER, WEIR_INT, ALL("($1 % $2)"), DIVIDES},
    {OP_NEGATE, WEIR_INT, ALL("(0 - $1)"), MAY_OVERFLOW},
    {OP_ABS, WEIR_INT, {"max($1, 0 - $1)", "abs($1)", "abs($1)"}, MAY_OVERFLOW},
    {OP_SIGN, WEIR_INT, {"sign($1)", "CAST(sign($1) AS bigint)", "CAST(sign($1) AS BIGINT)"}, IS_SAFE},
    {OP_CEILING, WEIR_INT, ALL("$1"), IS_SAFE},
    {OP_FLOOR, WEIR_INT, ALL("$1"), IS_SAFE},
    {OP_BIT_AND, WEIR_INT, ALL("($1 & $2)"), IS_SAFE},
    {OP_BIT_OR, WEIR_INT, ALL("($1 | $2)"), IS_SAFE},
    {OP_BIT_XOR, WEIR_INT, {"(($1 | $2) - ($1 & $2))", "($1 # $2)", "($1 ^ $2)"}, IS_SAFE},
    {OP_BIT_NOT, WEIR_INT, ALL("(~$1)"), IS_SAFE},
    {OP_HEX, WEIR_INT, {"iif($1 IS NULL, NULL, printf('%X', $1))", "upper(to_hex($1))", "hex($1)"}, IS_SAFE},

    {OP_NEGATE, WEIR_DECIMAL, ALL("(- $1)"), MAY_OVERFLOW},
    {OP_ABS, WEIR_DECIMAL, {"max($1, 0 - $1)", "abs($1)", "abs($1)"}, MAY_OVERFLOW},
    {OP_SIGN, WEIR_DECIMAL, {"sign($1)", "CAST(sign($1) AS bigint)", "CAST(sign($1) AS BIGINT)"}, IS_SAFE},

    {OP_ADD, WEIR_FLOAT, ALL("($1 + $2)"), MAY_OVERFLOW},
    {OP_SUBTRACT, WEIR_FLOAT, ALL("($1 - $2)"), MAY_OVERFLOW},
    {OP_MULTIPLY, WEIR_FLOAT, ALL("($1 * $2)"), MAY_OVERFLOW},
    {OP_DIVIDE, WEIR_FLOAT, ALL("($1 / $2)"), DIVIDES},
    {OP_NEGATE, WEIR_FLOAT, ALL("(0 - $1)"), IS_SAFE},
    {OP_ABS, WEIR_FLOAT, ALL("(abs($1) + 0)"), IS_SAFE}, /* SQLite's abs keeps the sign of -0 */
    {OP_SQUARE, WEIR_FLOAT, ALL("($1 * $1)"), MAY_OVERFLOW},

    {OP_NOT, WEIR_BOOL, ALL("(NOT $1)"), IS_SAFE},

    {OP_LEN, WEIR_TEXT, {"length($1)", "CAST(length($1) AS bigint)", "CAST(length($1) AS BIGINT)"}, IS_SAFE},
    {OP_LEFT, WEIR_TEXT, {"substr($1, 1, $2)", "left($1, CAST($2 AS int))", "substr($1, 1, $2)"}, TAKES_COUNT},
    {OP_RIGHT, WEIR_TEXT, {"substr($1, - $2, $2)", "right($1, CAST($2 AS int))", "substr($1, - $2, $2)"}, TAKES_COUNT},
    {OP_SUBSTRING,
     WEIR_TEXT,
     {"substr($1, $2, $3)", "substr($1, CAST($2 AS int), CAST($3 AS int))", "substr($1, $2, $3)"},
     TAKES_RANGE},
    /* With an empty part, SQLite would not notice a NULL replacement. */
    {OP_REPLACE,
     WEIR_TEXT,
     {"(replace($1, $2, $3) || substr($3, 1, 0))", "replace($1, $2, $3)", "replace($1, $2, $3)"},
     IS_SAFE},
    {OP_TRIM, WEIR_TEXT, ALL("trim($1)"), IS_SAFE},
    {OP_LTRIM, WEIR_TEXT, ALL("ltrim($1)"), IS_SAFE},
    {OP_RTRIM, WEIR_TEXT, ALL("rtrim($1)"), IS_SAFE},
    {OP_REVERSE, WEIR_TEXT, {NULL, "reverse($1)", "reverse($1)"}, IS_SAFE},
    {OP_CODEPOINT,
     WEIR_TEXT,
     {"unicode($1)", "CAST(ascii(nullif($1, '')) AS bigint)", "CAST(ascii(nullif($1, '')) AS BIGINT)"},
     DECODES},
    /* Spark maps some characters to two, or by their neighbours; so there each is taken alone, and kept if it grows. */
    {OP_UPPER,
     WEIR_TEXT,
     {"upper($1)", "upper($1 COLLATE \"C\")",
      "array_join(transform(split($1, ''), `weir#c` -> if(length(upper(`weir#c`)) = 1, upper(`weir#c`), `weir#c`)), "
      "'')"},
     NEEDS_ASCII},
    {OP_LOWER,
     WEIR_TEXT,
     {"lower($1)", "lower($1 COLLATE \"C\")", "lower(translate($1, '\u0130\u03A3', 'i\u03C3'))"},
     NEEDS_ASCII},
    /* Only for the first occurrence. An empty part is never found. */
    {OP_FINDSTRING,
     WEIR_TEXT,
     {"(instr($1, $2) * ($2 <> ''))", "CAST(strpos($1, $2) * sign(length($2)) AS bigint)",
      "CAST(instr($1, $2) * sign(length($2)) AS BIGINT)"},
     IS_SAFE},
};

/* A call, with its arguments translated. */
struct site {
    struct translation *translation;
    const char *reached, *label;
    const struct expr *expr;
    const char **sql; /* from 1 */
};

static struct sql_value argument_of(const struct site *site, size_t index)
{
    const struct expr *argument = site->expr->arguments[index];
    /* An int constant has only the digits that it is written with. */
    struct weir_type type = argument->type;
    if (argument->kind == EXPR_CONSTANT && site->translation->dialect == WEIR_SQL_SQLITE)
        type = expr_exact_type(argument);
    return (struct sql_value){site->sql[index + 1], type, site->label};
}

static void doubt(const struct site *site, const char *condition, const char *problem)
{
    probe_doubt(site->translation, site->reached, sql_fill(site->translation, condition, site->sql),
                sql_format(site->translation, "%s: %s", site->label, problem));
}

static bool is_constant_within(const struct expr *expr, int64_t least, int64_t most)
{
    return expr->kind == EXPR_CONSTANT && expr->type.kind != WEIR_FLOAT && !expr->constant.is_null &&
           expr->constant.integer >= least && expr->constant.integer <= most;
}

/* site->sql[0] is the result. */
static void probe_overflow(const struct site *site)
{
    struct translation *translation = site->translation;
    if (translation->dialect != WEIR_SQL_SQLITE)
        probe_value(translation, site->reached, site->sql[0]);
    if (site->expr->type.kind == WEIR_FLOAT && translation->dialect != WEIR_SQL_POSTGRES)
        doubt(site,
              site->expr->count == 1 ? "abs($0) > 1.7e308"
                                     : "abs($1) > 1.7e308 OR abs($2) > 1.7e308 OR abs($0) > 1.7e308",
              "a number is too large");
    else if (translation->dialect == WEIR_SQL_SQLITE)
        doubt(site, site->expr->count == 1 ? "typeof(0 - $1) = 'real'" : "typeof($0) = 'real'",
              "a number is too large");
}

static void probe_hazard(const struct site *site, enum hazard hazard)
{
    const struct expr *expr = site->expr, *last = expr->arguments[expr->count - 1];
    if (hazard == DIVIDES && is_constant_within(last, 1, INT64_MAX))
        return;
    if (hazard == DIVIDES)
        doubt(site, "$2 = 0 AND $1 IS NOT NULL", "division by zero");
    if (hazard == DIVIDES || hazard == MAY_OVERFLOW)
        probe_overflow(site);
    if (hazard == NEEDS_ASCII && site->translation->dialect != WEIR_SQL_SPARK)
        probe_ascii(site->translation, site->reached, site->sql[1], site->label);
    if (hazard == DECODES && site->translation->dialect == WEIR_SQL_SQLITE)
        doubt(site, "$0 = 65533 AND substr($1, 1, 1) <> char(65533)", "SQLite cannot tell a character's number");
    if (hazard == TAKES_COUNT && !is_constant_within(last, 0, LARGEST_COUNT))
        doubt(site, "$2 NOT BETWEEN 0 AND 1000000000 AND $1 IS NOT NULL", "a length is out of range");
    if (hazard == TAKES_RANGE &&
        !(is_constant_within(expr->arguments[1], 1, LARGEST_COUNT) && is_constant_within(last, 0, LARGEST_COUNT)))
        doubt(site,
              "($2 NOT BETWEEN 1 AND 1000000000 OR $3 NOT BETWEEN 0 AND 1000000000) AND $1 IS NOT NULL AND $2 IS NOT "
              "NULL AND $3 IS NOT NULL",
              "a start or length is out of range");
    /* PostgreSQL narrows a count to 32 bits even beside NULL text. */
    if ((hazard == TAKES_COUNT || hazard == TAKES_RANGE) && site->translation->dialect == WEIR_SQL_POSTGRES &&
        site->translation->probes.count)
        probe_value(site->translation, site->reached, site->sql[0]);
}

static const char *by_form(const struct site *site)
{
    const struct expr *expr = site->expr;
    bool is_later_occurrence = expr->op == OP_FINDSTRING && !is_constant_within(expr->arguments[2], 1, 1);
    for (const struct form *form = forms; form < forms + WEIR_COUNT(forms) && !is_later_occurrence; form++) {
        const char *sql = form->sql[site->translation->dialect];
        if (!sql || form->op != expr->op || form->kind != expr->arguments[0]->type.kind)
            continue;
        site->sql[0] = sql_fill(site->translation, sql, site->sql);
        probe_hazard(site, form->hazard);
        return site->sql[0];
    }
    return sql_refuse(site->translation, "%s has no exact match in this SQL", site->label);
}

/* ---- Decimals */

/* An operand, at the scale that SQLite needs to add or compare it. */
static const char *at_scale(const struct site *site, size_t index, unsigned scale)
{
    struct sql_value value = argument_of(site, index);
    if (site->translation->dialect != WEIR_SQL_SQLITE || value.type.scale == scale)
        return value.sql;
    return sql_convert(site->translation, site->reached, value, DECIMAL_TYPE(WEIR_MAX_PRECISION, scale));
}

static const char *decimal_arithmetic(const struct site *site)
{
    struct translation *translation = site->translation;
    const struct expr *expr = site->expr;
    if (expr->op == OP_DIVIDE) {
        if (!is_constant_within(expr->arguments[1], 1, INT64_MAX))
            doubt(site, "$2 = 0 AND $1 IS NOT NULL", "division by zero");
        return sql_quotient(translation, site->reached, argument_of(site, 0), argument_of(site, 1), expr->type);
    }
    bool is_product = expr->op == OP_MULTIPLY, is_capped = expr->type.precision == WEIR_MAX_PRECISION;
    const char *sides[2];
    for (size_t side = 0; side < 2; side++) {
        sides[side] = is_product ? site->sql[side + 1] : at_scale(site, side, expr->type.scale);
        if (translation->dialect == WEIR_SQL_SPARK && expr->arguments[side]->type.kind == WEIR_INT)
            sides[side] = sql_cast(translation, sides[side], expr_exact_type(expr->arguments[side]));
    }
    if (translation->dialect == WEIR_SQL_SPARK && is_capped && expr->type.scale > SPARK_KEPT_SCALE)
        return sql_refuse(translation, "Spark would round %s; cast its operands to fewer digits", site->label);
    struct sql_value result = {SQL_FILL(translation, "($1 $2 $3)", sides[0], expr->name, sides[1]), expr->type,
                               site->label};
    if (is_capped || (translation->dialect == WEIR_SQL_SQLITE && expr->type.precision > NARROW_PRECISION))
        return sql_fitted(translation, site->reached, result, expr->type);
    return translation->dialect == WEIR_SQL_SPARK ? sql_cast(translation, result.sql, expr->type) : result.sql;
}

static const char *decimal_rounding(const struct site *site)
{
    struct translation *translation = site->translation;
    const struct expr *expr = site->expr;
    struct sql_value value = argument_of(site, 0);
    if (expr->op == OP_ROUND) {
        if (!is_constant_within(expr->arguments[1], 0, INT64_MAX))
            return sql_refuse(translation, "in SQL, ROUND needs a fixed number of places");
        struct weir_type rounded =
            DECIMAL_TYPE(expr->type.precision, MIN(expr->arguments[1]->constant.integer, value.type.scale));
        if (expr->type.kind == WEIR_INT)
            return value.sql;
        value = (struct sql_value){sql_convert(translation, site->reached, value, rounded), rounded, site->label};
    } else if (translation->dialect == WEIR_SQL_SQLITE) {
        bool goes_up = expr->op == OP_CEILING;
        const char *unit =
            sql_literal(translation, value.type, &(struct value){.integer = power_of_ten(value.type.scale)});
        value.sql =
            SQL_FILL(translation, goes_up ? "($1 / $2 + ($1 % $2 > 0))" : "($1 / $2 - ($1 % $2 < 0))", value.sql, unit);
        value.type = DECIMAL_TYPE(expr->type.precision, 0);
    } else {
        value.sql = SQL_FILL(translation, expr->op == OP_CEILING ? "ceil($1)" : "floor($1)", value.sql);
        value.type = DECIMAL_TYPE(expr->type.precision, 0);
    }
    return sql_convert(translation, site->reached, value, expr->type);
}

/* ---- Other calls */

static const char *comparison(const struct site *site)
{
    struct translation *translation = site->translation;
    const struct expr *left = site->expr->arguments[0], *right = site->expr->arguments[1];
    unsigned scale = MAX(left->type.scale, right->type.scale);
    if (translation->dialect == WEIR_SQL_SPARK && left->type.scale != right->type.scale &&
        !type_common(expr_exact_type(left), expr_exact_type(right), &(struct weir_type){0}))
        return sql_refuse(translation, "Spark would round the sides of %s; cast them to one type", site->label);
    static const char *const symbols[] = {[ORDER_LESS] = "<",    [ORDER_LESS | ORDER_EQUAL] = "<=",
                                          [ORDER_EQUAL] = "=",   [ORDER_LESS | ORDER_GREATER] = "<>",
                                          [ORDER_GREATER] = ">", [ORDER_GREATER | ORDER_EQUAL] = ">="};
    const char *symbol = symbols[site->expr->accepted];
    return SQL_FILL(translation, "($1 $2 $3)", sql_collated(translation, at_scale(site, 0, scale), left->type), symbol,
                    at_scale(site, 1, scale));
}

static const char *membership(const struct site *site)
{
    struct translation *translation = site->translation;
    const struct expr *expr = site->expr;
    struct weir_type type = expr->arguments[0]->type;
    struct sql_list values = {site->sql + 2, expr->count - 1};
    if (expr->count == 1) {
        values = (struct sql_list){0};
        for (size_t index = 0; index < expr->set->count; index++)
            sql_list_add(translation, &values, sql_literal(translation, type, &expr->set->values[index]));
        if (expr->set->has_null)
            sql_list_add(translation, &values, sql_null(translation, type));
    }
    return SQL_FILL(translation, "($1 IN ($2))", sql_collated(translation, site->sql[1], type),
                    sql_joined(translation, &values, ", "));
}

static const char *cast_step(const struct site *site)
{
    struct translation *translation = site->translation;
    const struct expr *expr = site->expr;
    struct sql_value value = {site->sql[1], expr->arguments[0]->type, site->label};
    if (expr->op == OP_CHECK_LENGTH) {
        doubt(site, sql_format(translation, "length($1) > %lld", (long long)expr->range.most), "some text is too long");
    } else if (expr->op == OP_CHECK_RANGE) {
        doubt(site,
              sql_format(translation, "$1 NOT BETWEEN %s AND %s",
                         sql_literal(translation, expr->type, &(struct value){.integer = expr->range.least}),
                         sql_literal(translation, expr->type, &(struct value){.integer = expr->range.most})),
              "a number is out of range");
    } else if (value.type.kind == WEIR_TEXT && weir_type_is_number(expr->type)) {
        const struct text_style *style = &expr->reading.style;
        if (style->decimal_mark == ',')
            return sql_refuse(translation, "SQL does not read a decimal comma");
        if (style->comma_is_likely && !style->decimal_mark)
            doubt(site, "substr($1, length($1) - 3, 1) = '.'", "a number can be read two ways; set decimal_mark");
    }
    return sql_convert(translation, site->reached, value, expr->type);
}

static const char *seconds_step(const struct site *site)
{
    const char *cut = sql_cut_seconds(site->translation, argument_of(site, 0), site->expr->range.most);
    if (site->expr->op == OP_CUT_SECONDS)
        return cut;
    site->sql[0] = cut;
    doubt(site, "$0 <> $1", "a time has too many digits after the second");
    return site->sql[1];
}

static const char *call(const struct site *site)
{
    struct translation *translation = site->translation;
    const struct expr *expr = site->expr;
    bool is_rounding = expr->op == OP_CEILING || expr->op == OP_FLOOR;
    if (expr->op == OP_CONVERT || expr->op == OP_CHECK_LENGTH || expr->op == OP_CHECK_RANGE)
        return cast_step(site);
    if (expr->op == OP_CUT_SECONDS || expr->op == OP_CHECK_SECONDS)
        return seconds_step(site);
    if (expr->op == OP_COMPARE)
        return comparison(site);
    if (expr->op == OP_IN)
        return membership(site);
    if (expr->op == OP_ISNULL)
        return sql_fill(translation, "($1 IS NULL)", site->sql);
    if (expr->op == OP_CONCATENATE)
        return SQL_FILL(translation, "($1)",
                        sql_joined(translation, &(struct sql_list){site->sql + 1, expr->count}, " || "));
    if (expr->op == OP_DATEPART || expr->op == OP_DATEADD || expr->op == OP_DATEDIFF)
        return sql_date_function(translation, site->reached, expr, site->sql, site->label);
    if (expr->type.kind == WEIR_DECIMAL &&
        (expr->op == OP_ADD || expr->op == OP_SUBTRACT || expr->op == OP_MULTIPLY || expr->op == OP_DIVIDE))
        return decimal_arithmetic(site);
    if ((is_rounding && expr->type.kind == WEIR_DECIMAL) || (expr->op == OP_ROUND && expr->type.kind != WEIR_FLOAT))
        return decimal_rounding(site);
    return by_form(site);
}

/* ---- Operators that leave some arguments unevaluated */

static const char *narrowed(struct translation *translation, const char *reached, const char *form, const char *value)
{
    const char *condition = SQL_FILL(translation, form, value);
    return reached ? SQL_FILL(translation, "CASE WHEN $1 THEN $2 END", reached, condition) : condition;
}

static const char *logic(struct translation *translation, const char *reached, const struct weir_schema *schema,
                         const struct expr *expr)
{
    bool is_and = expr->kind == EXPR_AND;
    const char *left = sql_expression(translation, reached, schema, expr->arguments[0]);
    if (!expr->arguments[1]->is_light || translation->dialect == WEIR_SQL_SQLITE)
        reached = narrowed(translation, reached, is_and ? "coalesce($1, 1 = 1)" : "NOT coalesce($1, 1 = 0)", left);
    const char *right = sql_expression(translation, reached, schema, expr->arguments[1]);
    /* PostgreSQL takes the sides of AND and OR in any order. */
    if (translation->dialect == WEIR_SQL_POSTGRES && !expr->arguments[1]->is_light)
        return SQL_FILL(translation,
                        is_and ? "CASE $1 WHEN FALSE THEN FALSE WHEN TRUE THEN $2 ELSE $2 AND NULL END"
                               : "CASE $1 WHEN TRUE THEN TRUE WHEN FALSE THEN $2 ELSE $2 OR NULL END",
                        left, right);
    return SQL_FILL(translation, is_and ? "($1 AND $2)" : "($1 OR $2)", left, right);
}

/* A NULL condition gives NULL, where SQL's own CASE would go on to the next. */
static const char *choice(struct translation *translation, const char *reached, const struct weir_schema *schema,
                          const struct expr *expr)
{
    struct sql_list parts = {0};
    for (size_t index = 0; index + 1 < expr->count; index += 2) {
        const char *condition = sql_expression(translation, reached, schema, expr->arguments[index]);
        const char *value = sql_expression(translation, narrowed(translation, reached, "$1", condition), schema,
                                           expr->arguments[index + 1]);
        sql_list_add(translation, &parts,
                     SQL_FILL(translation, "WHEN $1 THEN $2 WHEN $1 IS NULL THEN NULL", condition, value));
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

const char *sql_expression(struct translation *translation, const char *reached, const struct weir_schema *schema,
                           const struct expr *expr)
{
    if (translation->part->reason)
        return "";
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
        /* Among constants alone, PostgreSQL would settle on 32 bits. */
        bool may_narrow = translation->dialect == WEIR_SQL_POSTGRES && expr->type.kind == WEIR_INT;
        return may_narrow ? sql_cast(translation, value, expr->type) : SQL_FILL(translation, "($1)", value);
    }
    struct site site = {translation, reached, label_of(translation, schema, expr), expr,
                        WEIR_ARENA_NEW(translation->arena, const char *, MAX(expr->count, (size_t)MAX_ARGUMENTS) + 1)};
    if (!site.sql)
        return "";
    for (size_t index = 0; index < expr->count; index++)
        site.sql[index + 1] = sql_expression(translation, reached, schema, expr->arguments[index]);
    return call(&site);
}
