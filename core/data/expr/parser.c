/* A precedence-climbing parser. From loosest to tightest:
 *
 *   choice    infix [? choice : choice]
 *   infix     prefix {operator prefix}, by the table below; x [NOT] IN (list) ranks with ==
 *   prefix    - ! ~ and casts, then an operand
 *   operand   a literal, name, variable, call, NULL(type), or a choice in brackets */
#include "data/expr/lexer.h"

#include <string.h>
#include <strings.h>

enum { IN_RANK = 6, MAX_CAST_PARAMETERS = 2 };

static const struct infix {
    const char *symbol;
    unsigned rank;
} infixes[] = {
    {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4}, {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},
    {">", 7},  {"<=", 7}, {">=", 7}, {"+", 8}, {"-", 8}, {"*", 9},  {"/", 9},  {"%", 9},
};

/* Words of SQL, and what this language has instead. */
static const struct {
    const char *word, *advice;
} sql_words[] = {
    {"AND", "write && for AND"},
    {"OR", "write || for OR"},
    {"NOT", "write ! for NOT, as in !(a > b)"},
    {"IS", "write ISNULL(x) or !ISNULL(x)"},
    {"LIKE", "use REGEXMATCH(text, pattern) or FINDSTRING(text, part, 1) > 0"},
    {"BETWEEN", "write x >= low && x <= high"},
    {"CASE", "write condition ? value : otherwise"},
};

struct parser {
    struct compiler compiler;
    struct lexeme token;
    struct span previous;
    unsigned nesting;
};

struct expr_list {
    struct expr **items;
    size_t count;
};

static struct expr *parse_choice(struct parser *parser);

static bool advance(struct parser *parser)
{
    parser->previous = parser->token.source;
    return token_read(&parser->compiler, parser->previous.bytes + parser->previous.length, &parser->token);
}

/* A token that cannot be read gives LEXEME_END here, and its error when the parser gets to it. */
static struct lexeme peek(const struct parser *parser)
{
    struct weir_expression_error ignored;
    struct compiler quiet = parser->compiler;
    quiet.error = &ignored;
    struct lexeme next;
    if (!token_read(&quiet, parser->token.source.bytes + parser->token.source.length, &next))
        next.kind = LEXEME_END;
    return next;
}

static const char *sql_advice(const struct lexeme *token)
{
    for (size_t index = 0; index < WEIR_COUNT(sql_words); index++)
        if (token_is(token, sql_words[index].word))
            return sql_words[index].advice;
    return NULL;
}

static struct expr *unexpected(struct parser *parser, const char *wanted)
{
    struct span found = parser->token.source;
    if (parser->token.kind == LEXEME_END)
        return compiler_fail(&parser->compiler, found, "the expression ends where %s should follow", wanted);
    if (sql_advice(&parser->token))
        return compiler_fail(&parser->compiler, found, "%s", sql_advice(&parser->token));
    return compiler_fail(&parser->compiler, found, "expected %s, but found %s", wanted,
                         weir_excerpt(found.bytes, found.length).text);
}

static bool expect(struct parser *parser, const char *symbol, const char *wanted)
{
    return token_is(&parser->token, symbol) ? advance(parser) : unexpected(parser, wanted) != NULL;
}

static bool list_add(struct parser *parser, struct expr_list *list, struct expr *item)
{
    if (!item || !WEIR_ARENA_EXTEND(parser->compiler.arena, list->items, list->count))
        return false;
    list->items[list->count++] = item;
    return true;
}

/* Reads "(a, b)". With `is_lazy`, items after the first may go unevaluated. */
static bool parse_list(struct parser *parser, struct expr_list *list, bool is_lazy)
{
    if (!expect(parser, "(", "a list in round brackets"))
        return false;
    unsigned conditions = parser->compiler.conditions;
    for (bool more = !token_is(&parser->token, ")"); more;) {
        if (!list_add(parser, list, parse_choice(parser)))
            return false;
        parser->compiler.conditions = conditions + is_lazy;
        more = token_is(&parser->token, ",");
        if (more && !advance(parser))
            return false;
    }
    parser->compiler.conditions = conditions;
    return expect(parser, ")", "a comma or )");
}

static bool at_cast(const struct parser *parser)
{
    if (!token_is(&parser->token, "("))
        return false;
    struct lexeme name = peek(parser);
    if (name.kind != LEXEME_WORD || strncasecmp(name.source.bytes, "DT_", 3) != 0)
        return false;
    for (size_t index = 0; cast_type_at(index).name; index++)
        if (span_is_word(name.source, cast_type_at(index).name))
            return true;
    /* A column may be called dt_created; any other such word is a misspelt type. */
    const struct weir_schema *schema = parser->compiler.scope->names.schema;
    struct compiler compiler = parser->compiler;
    const char *column = token_name(&compiler, &name);
    return !schema || !column || weir_schema_find(schema, column) < 0;
}

/* Reads "(DT_NUMERIC, 9, 2)". */
static bool parse_type(struct parser *parser, struct cast *cast)
{
    struct span opening = parser->token.source;
    if (!advance(parser))
        return false;
    struct span name = parser->token.source;
    if (parser->token.kind != LEXEME_WORD)
        return unexpected(parser, "a type such as DT_I4") != NULL;
    if (!advance(parser))
        return false;
    int64_t parameters[MAX_CAST_PARAMETERS];
    size_t count = 0;
    while (count < MAX_CAST_PARAMETERS && token_is(&parser->token, ",")) {
        if (!advance(parser))
            return false;
        bool is_number = parser->token.kind == LEXEME_NUMBER;
        const struct expr *number = is_number ? token_literal(&parser->compiler, &parser->token, false) : NULL;
        if (!is_number || (number && number->type.kind != WEIR_INT))
            return unexpected(parser, "a whole number") != NULL;
        if (!number || !advance(parser))
            return false;
        parameters[count++] = (int64_t)number->constant.integer;
    }
    return expect(parser, ")", "the ) that ends the type") &&
           cast_resolve(&parser->compiler, span_through(opening, parser->previous), name, parameters, count, cast);
}

static struct expr *parse_null(struct parser *parser)
{
    struct span word = parser->token.source;
    struct cast cast = {0};
    if (!advance(parser) || (token_is(&parser->token, "(") && !parse_type(parser, &cast)))
        return NULL;
    struct expr *null = expr_constant(&parser->compiler, span_through(word, parser->previous), cast.type,
                                      (struct value){.is_null = true});
    if (null)
        null->is_untyped = !cast.named.name;
    return null;
}

static struct expr *parse_call(struct parser *parser)
{
    struct span name = parser->token.source;
    const struct function *function = function_find(&parser->compiler, name);
    struct expr_list arguments = {0};
    if (!function || !advance(parser) || !parse_list(parser, &arguments, function->is_lazy))
        return NULL;
    return expr_function(&parser->compiler, span_through(name, parser->previous), function, arguments.items,
                         arguments.count);
}

static struct expr *unknown_column(struct parser *parser, const struct lexeme *token, const char *name)
{
    struct compiler *compiler = &parser->compiler;
    const struct weir_schema *schema = compiler->scope->names.schema;
    struct weir_spelling spelling = {.wanted = name};
    struct weir_label shown = weir_excerpt(name, strlen(name));
    for (size_t column = 0; schema && column < schema->count; column++) {
        const char *candidate = schema->fields[column].name;
        size_t length = strlen(candidate);
        if (length > strlen(name) && strncasecmp(token->source.bytes, candidate, length) == 0)
            return compiler_fail(compiler, (struct span){token->source.bytes, length},
                                 "a name like this goes in square brackets: [%s]", candidate);
        weir_spelling_offer(&spelling, candidate);
    }
    if (sql_advice(token))
        return compiler_fail(compiler, token->source, "%s", sql_advice(token));
    bool is_parameter = false;
    WEIR_EACH (parameter, compiler->scope->names.parameters, compiler->scope->names.parameter_count)
        is_parameter |= strcmp(parameter->name, name) == 0;
    if (spelling.best)
        compiler_fail(compiler, token->source, "there is no column %s%s", shown.text,
                      weir_spelling_hint(&spelling).text);
    else if (is_parameter)
        compiler_fail(compiler, token->source, "there is no column %s; the parameter is written @[%s]", shown.text,
                      name);
    else
        compiler_fail(compiler, token->source,
                      "there is no column %s; text goes in double quotes, which in YAML is written '%s'", shown.text,
                      shown.text);
    compiler->error->cause.kind = WEIR_ERROR_UNKNOWN_COLUMN;
    return NULL;
}

/* [Source].[Column] is the column with that whole name if there is one, and else just Column. */
static struct expr *parse_column(struct parser *parser)
{
    struct compiler *compiler = &parser->compiler;
    const struct weir_schema *schema = compiler->scope->names.schema;
    struct lexeme first = parser->token, last = first;
    const char *name = token_name(compiler, &first), *whole = name;
    if (!name || !advance(parser))
        return NULL;
    if (token_is(&parser->token, ".")) {
        if (!advance(parser))
            return NULL;
        last = parser->token;
        if (last.kind != LEXEME_WORD && last.kind != LEXEME_BRACKETED)
            return unexpected(parser, "a column's name");
        name = token_name(compiler, &last);
        whole = name ? weir_arena_format(compiler->arena, "%s.%s", whole, name) : NULL;
        if (!whole || !advance(parser))
            return NULL;
    }
    int column = schema ? weir_schema_find(schema, whole) : -1;
    if (column < 0 && schema)
        column = weir_schema_find(schema, name);
    if (column < 0)
        return unknown_column(parser, &last, name);
    return expr_column(compiler, span_through(first.source, last.source), (size_t)column);
}

static struct expr *parse_operand(struct parser *parser)
{
    struct compiler *compiler = &parser->compiler;
    struct lexeme token = parser->token;
    struct expr *operand;
    if (token_is(&token, "(")) {
        operand = advance(parser) ? parse_choice(parser) : NULL;
        if (!operand || !expect(parser, ")", "an operator or )"))
            return NULL;
        operand->source = span_through(token.source, parser->previous);
        return operand;
    }
    if (token_is(&token, "NULL"))
        return parse_null(parser);
    if (token_is(&token, "TRUE") || token_is(&token, "FALSE")) {
        operand = expr_constant(compiler, token.source, TYPE_OF(WEIR_BOOL),
                                (struct value){.integer = token_is(&token, "TRUE")});
    } else if (token.kind == LEXEME_NUMBER || token.kind == LEXEME_STRING) {
        operand = token_literal(compiler, &token, false);
    } else if (token.kind == LEXEME_VARIABLE) {
        const char *name = token_name(compiler, &token);
        operand = name ? expr_variable(compiler, token.source, name) : NULL;
    } else if (token.kind == LEXEME_WORD || token.kind == LEXEME_BRACKETED) {
        struct lexeme next = peek(parser);
        bool is_call = token.kind == LEXEME_WORD && token_is(&next, "(") && !sql_advice(&token);
        return is_call ? parse_call(parser) : parse_column(parser);
    } else {
        return unexpected(parser, "a value");
    }
    return operand && advance(parser) ? operand : NULL;
}

static struct expr *parse_prefix(struct parser *parser);

static struct expr *parse_prefixed(struct parser *parser)
{
    struct compiler *compiler = &parser->compiler;
    struct lexeme first = parser->token;
    if (at_cast(parser)) {
        struct cast cast;
        struct expr *operand = parse_type(parser, &cast) ? parse_prefix(parser) : NULL;
        return operand ? expr_cast(compiler, span_through(first.source, operand->source), &cast, operand) : NULL;
    }
    if (!token_is(&first, "-") && !token_is(&first, "!") && !token_is(&first, "~") && !token_is(&first, "+"))
        return parse_operand(parser);
    if (!advance(parser))
        return NULL;
    /* The lowest int has no positive counterpart, so the sign is read with the digits. */
    if (token_is(&first, "-") && parser->token.kind == LEXEME_NUMBER) {
        struct expr *number = token_literal(compiler, &parser->token, true);
        if (!number || !advance(parser))
            return NULL;
        number->source = span_through(first.source, number->source);
        return number;
    }
    struct expr *operand = parse_prefix(parser);
    return operand ? expr_prefix(compiler, first.source, operand) : NULL;
}

static struct expr *parse_nested(struct parser *parser, struct expr *(*parse)(struct parser *))
{
    if (parser->nesting > EXPR_MAX_NESTING)
        return compiler_fail(&parser->compiler, parser->token.source,
                             "the expression is nested more than %d deep; split it over several derived columns",
                             EXPR_MAX_NESTING);
    parser->nesting++;
    struct expr *expr = parse(parser);
    parser->nesting--;
    return expr;
}

static struct expr *parse_prefix(struct parser *parser)
{
    return parse_nested(parser, parse_prefixed);
}

static bool at_in(const struct parser *parser)
{
    if (!token_is(&parser->token, "NOT"))
        return token_is(&parser->token, "IN");
    struct lexeme next = peek(parser);
    return token_is(&next, "IN");
}

static struct expr *parse_in(struct parser *parser, struct expr *sought)
{
    bool negated = token_is(&parser->token, "NOT");
    struct expr_list values = {0};
    parser->nesting++;
    if ((negated && !advance(parser)) || !advance(parser) || !list_add(parser, &values, sought) ||
        !parse_list(parser, &values, false))
        return NULL;
    parser->nesting--;
    struct span source = span_through(sought->source, parser->previous);
    struct expr *found = expr_in(&parser->compiler, source, values.items, values.count);
    return found && negated ? expr_not(&parser->compiler, source, found) : found;
}

static struct expr *parse_infix(struct parser *parser, unsigned min_rank)
{
    struct expr *left = parse_prefix(parser);
    while (left) {
        if (min_rank <= IN_RANK && at_in(parser)) {
            left = parse_in(parser, left);
            continue;
        }
        const struct infix *infix = infixes;
        while (infix < infixes + WEIR_COUNT(infixes) && !token_is(&parser->token, infix->symbol))
            infix++;
        if (infix == infixes + WEIR_COUNT(infixes) || infix->rank < min_rank)
            break;
        bool is_lazy = token_is(&parser->token, "&&") || token_is(&parser->token, "||");
        parser->compiler.conditions += is_lazy;
        struct expr *right = advance(parser) ? parse_infix(parser, infix->rank + 1) : NULL;
        parser->compiler.conditions -= is_lazy;
        left = right ? expr_infix(&parser->compiler, infix->symbol, left, right) : NULL;
    }
    return left;
}

/* A chain of ? : becomes one node, however long it is. */
static struct expr *parse_choice(struct parser *parser)
{
    struct expr *part = parse_infix(parser, 0);
    if (!part || !token_is(&parser->token, "?"))
        return part;
    struct expr_list parts = {0};
    parser->compiler.conditions++;
    while (part && token_is(&parser->token, "?")) {
        if (!list_add(parser, &parts, part) || !advance(parser) ||
            !list_add(parser, &parts, parse_nested(parser, parse_choice)) ||
            !expect(parser, ":", "a : and the value for when the condition is false"))
            return NULL;
        part = parse_infix(parser, 0);
    }
    parser->compiler.conditions--;
    return list_add(parser, &parts, part) ? expr_choice(&parser->compiler, parts.items, parts.count) : NULL;
}

struct expr *expr_compile(struct weir_arena *arena, const struct expr_scope *scope, const char *text,
                          struct weir_expression_error *error)
{
    *error = (struct weir_expression_error){0};
    struct parser parser = {.compiler = {.arena = arena, .scope = scope, .text = text, .error = error},
                            .token = {.source = {text, 0}}};
    struct compiler *compiler = &parser.compiler;
    size_t length = strlen(text);
    if (length > EXPR_MAX_LENGTH)
        return compiler_fail(compiler, parser.token.source,
                             "the expression is longer than the limit of %s; put long lists in a lookup",
                             weir_size_label(EXPR_MAX_LENGTH).text);
    if (!utf8_is_valid(text, length))
        return compiler_fail(compiler, parser.token.source, "the expression is not valid UTF-8");
    if (!advance(&parser))
        return NULL;
    if (parser.token.kind == LEXEME_END)
        return compiler_fail(compiler, parser.token.source,
                             "the expression is empty; empty text is \"\", which in YAML is written '\"\"'");
    struct expr *expr = parse_choice(&parser);
    if (expr && parser.token.kind != LEXEME_END)
        return unexpected(&parser, "an operator");
    if (expr && expr->is_untyped)
        return expr_mistyped(compiler, "a column", "a type", expr, TYPE_OF(WEIR_INT));
    return expr;
}
