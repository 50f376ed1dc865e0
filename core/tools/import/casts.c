#include "tools/import/casts.h"

#include "base/host.h"
#include "data/expr/lexer.h"
#include "tools/import/expression.h"
#include "tools/import/locales.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Each cast's operand is checked for its type, so casts within casts take quadratic time. */
enum { MAX_NESTED_CASTS = 50 };

/* A DT_DATE is a count of days from this one, and so that is what it gives and takes as a number. */
#define DAY_ZERO "(DT_DBTIMESTAMP)\"1899-12-30\""

/* The length of the literal, [name], word or other character that starts here, or of a whole (group). */
static size_t piece_length(const char *expression)
{
    size_t length = 0, depth = 0;
    do {
        const char *at = expression + length;
        size_t digits = strspn(at, "0123456789");
        depth += (size_t)(*at == '(') - (depth && *at == ')');
        length += *at == '"' ? literal_length(at)
                             : MAX(*at == '[' ? bracketed_length(at) : digits + word_length(at + digits), 1);
    } while (depth && expression[length]);
    return length;
}

/* The type's name in a cast that starts here, or NULL. */
static const char *cast_at(const char *expression)
{
    const char *name = expression + (*expression == '(');
    name += strspn(name, " ");
    return *expression == '(' && strncasecmp(name, "DT_", 3) == 0 ? name : NULL;
}

/* What a cast applies to: further casts and signs, and then a value or a call. */
static size_t operand_length(const char *expression)
{
    size_t length = 0;
    while (expression[length] && (strchr(" -!~@", expression[length]) || cast_at(expression + length)))
        length += piece_length(expression + length);
    if (expression[length])
        length += piece_length(expression + length);
    for (size_t next; expression[next = length + strspn(expression + length, " ")] == '(' ||
                      expression[length] == '.' || isdigit((unsigned char)expression[length]);)
        length = next + piece_length(expression + next);
    return length;
}

/* WEIR_BOOL for the kinds that need no care. */
static enum weir_kind kind_of_cast(const char *name)
{
    size_t length = word_length(name);
    return is_one_of(name, length, "DT_WSTR|DT_STR|DT_NTEXT|DT_TEXT")           ? WEIR_TEXT
           : is_one_of(name, length, "DT_I4|DT_I8|DT_UI4|DT_UI8")               ? WEIR_INT
           : is_one_of(name, length, "DT_R4|DT_R8|DT_CY|DT_DECIMAL|DT_NUMERIC") ? WEIR_DECIMAL
           : strncasecmp(name, "DT_DBTIMESTAMP", 14) == 0 || is_one_of(name, length, "DT_DATE|DT_DBDATE|DT_FILETIME")
               ? WEIR_TIMESTAMP
               : WEIR_BOOL;
}

unsigned kinds_cast_to(const char *expression)
{
    unsigned kinds = 0;
    for (; *expression; expression += *expression == '(' ? 1 : piece_length(expression))
        kinds |= cast_at(expression) ? 1U << kind_of_cast(cast_at(expression)) : 0;
    return kinds;
}

const char *ssis_cast(struct importer *importer, const char *cast, const char *operand, struct weir_type type,
                      struct cast_rules rules)
{
    struct weir_arena *arena = &importer->arena;
    const char *name = cast_at(cast), *comma = strchr(cast, ',');
    if (!name)
        return "";
    enum weir_kind kind = kind_of_cast(name);
    if (operand[operand_length(operand)])
        operand = weir_format(arena, "(%s)", operand);
    if (kind == WEIR_TEXT && type.kind == WEIR_BOOL)
        operand = weir_format(arena, "(%s ? \"True\" : \"False\")", operand);
    else if (kind == WEIR_TEXT && (type.kind == WEIR_DECIMAL || type.kind == WEIR_FLOAT) &&
             has_decimal_comma(rules.locale))
        operand = weir_format(arena, "REPLACE((DT_NTEXT)%s,\".\",\",\")", operand);
    else if ((kind == WEIR_INT || kind == WEIR_DECIMAL) && type.kind == WEIR_TIMESTAMP)
        operand = weir_format(arena, "(DATEDIFF(\"ss\"," DAY_ZERO ",%s) / 86400.0)", operand);
    else if (kind == WEIR_TIMESTAMP && weir_type_is_number(type))
        operand = weir_format(arena, "DATEADD(\"ss\",(DT_I8)(%s * 86400)," DAY_ZERO ")", operand);
    if (rules.cuts && comma && is_one_of(name, word_length(name), "DT_WSTR|DT_STR"))
        return weir_format(arena, "LEFT(%s%s,%ld)", type.kind == WEIR_TEXT ? "" : "(DT_NTEXT)", operand,
                           number_in(comma + 1));
    return weir_format(arena, "%s%s", cast, operand);
}

static const char *rewritten(struct importer *importer, const struct weir_expression_scope *scope,
                             const char *expression, const char *end, struct cast_rules rules, unsigned depth)
{
    struct weir_text text = {.memory = importer->arena.memory};
    for (size_t length; expression < end; expression += length) {
        length = *expression == '(' && !cast_at(expression) ? 1 : piece_length(expression);
        size_t spaces = strspn(expression + length, " ");
        if (is_one_of(expression, length, "NULL") && cast_at(expression + length + spaces))
            length += spaces + piece_length(expression + length + spaces);
        if (!cast_at(expression) || depth == MAX_NESTED_CASTS) {
            weir_text_append(&text, expression, length);
            continue;
        }
        const char *cast = weir_format(&importer->arena, "%.*s", (int)length, expression),
                   *start = expression + length + spaces;
        length += spaces + operand_length(start);
        const char *operand = rewritten(importer, scope, start, expression + length, rules, depth + 1);
        struct weir_type type = {.kind = WEIR_BYTES};
        struct weir_expression_error error = {0};
        if (!weir_expression_check(importer->arena.memory, scope, operand, &type, &error))
            importer->arena.exhausted |= !error.cause.message[0];
        weir_text_add(&text, ssis_cast(importer, cast, operand, type, rules));
    }
    return weir_text_keep(&text, &importer->arena);
}

const char *with_ssis_casts(struct importer *importer, const struct weir_expression_scope *scope,
                            const char *expression, struct cast_rules rules)
{
    return rewritten(importer, scope, expression, expression + strlen(expression), rules, 0);
}
