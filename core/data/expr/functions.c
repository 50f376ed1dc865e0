/* Checking a call against its row in the table of functions. */
#include "data/expr/compiler.h"

#include <string.h>

/* What people try out of habit from SQL, where the nearest spelling would not help. */
static const struct {
    const char *name, *advice;
} foreign_functions[] = {
    {"IIF", "write condition ? value : otherwise"},
    {"IF", "write condition ? value : otherwise"},
    {"NULLIF", "write x == y ? NULL : x"},
    {"IFNULL", "use COALESCE"},
    {"NVL", "use COALESCE"},
    {"CAST", "a cast is written (DT_I4)x"},
    {"CONVERT", "a cast is written (DT_I4)x"},
    {"CONCAT", "join text with +"},
    {"LENGTH", "use LEN"},
    {"SUBSTR", "use SUBSTRING"},
    {"CHARINDEX", "use FINDSTRING"},
    {"INSTR", "use FINDSTRING"},
    {"CONTAINS", "write FINDSTRING(text, part, 1) > 0"},
    {"NOW", "use GETDATE"},
    {"FORMAT", "use FORMATDATE, or a cast such as (DT_WSTR,20)"},
    {"HASH", "use ROWHASH, MD5 or SHA256"},
    {"HASHBYTES", "use MD5 or SHA256"},
    {"UUID", "use NEWID"},
    {"CONVERT_TZ", "use TOZONE and FROMZONE"},
    {"TODATETIMEOFFSET", "use FROMZONE"},
    {"LAST_DAY", "use EOMONTH"},
};

const struct function *function_find(struct compiler *compiler, struct span name)
{
    for (size_t index = 0; function_at(index); index++)
        if (span_is_word(name, function_at(index)->name))
            return function_at(index);
    struct weir_label shown = weir_excerpt(name.bytes, name.length);
    for (size_t index = 0; index < WEIR_COUNT(foreign_functions); index++) {
        if (span_is_word(name, foreign_functions[index].name)) {
            compiler_fail(compiler, name, "there is no function %s; %s", shown.text, foreign_functions[index].advice);
            return NULL;
        }
    }
    struct weir_spelling spelling = {.wanted = weir_arena_copy(compiler->arena, name.bytes, name.length)};
    if (!spelling.wanted)
        return NULL;
    for (size_t index = 0; function_at(index); index++)
        weir_spelling_offer(&spelling, function_at(index)->name);
    compiler_fail(compiler, name, "there is no function %s%s", shown.text,
                  spelling.best ? weir_spelling_hint(&spelling).text : "; `weir eval --functions` lists them");
    return NULL;
}

/* Checks an argument against its letter in `takes`, and converts it if that asks for it. */
static struct expr *fit_argument(struct compiler *compiler, const char *function, char letter, struct expr *argument)
{
    enum weir_kind kind = argument->type.kind;
    bool fits = kind == WEIR_TEXT;
    const char *needs = "text here";
    struct weir_type type = TYPE_OF(WEIR_TEXT);
    if (letter == 'a' || (letter == 'n' && weir_type_is_number(argument->type)) ||
        (letter == 'D' && kind == WEIR_TIME) || (strchr("dD", letter) && kind == WEIR_TIMESTAMPTZ))
        return argument;
    if ((letter == 'b' && kind == WEIR_BYTES) || (letter == 'k' && type_def_of(argument->type)->is_datetime))
        return argument;
    if (letter == 'i' || letter == 'n' || letter == 'f') {
        fits = letter == 'i' ? kind == WEIR_INT : weir_type_is_number(argument->type);
        needs = letter == 'i' ? "a whole number here" : "a number here";
        type = TYPE_OF(letter == 'f' ? WEIR_FLOAT : WEIR_INT);
    } else if (strchr("dDk", letter)) {
        fits = type_def_of(argument->type)->has_day;
        needs = "a date or timestamp here";
        type = TYPE_OF(WEIR_TIMESTAMP);
    }
    if (letter == 'c' && (!fits || argument->kind != EXPR_CONSTANT || argument->constant.is_null))
        return compiler_fail(compiler, argument->source,
                             "%s needs text here that is the same for every row: in double quotes, or a parameter",
                             function);
    if (!fits && !argument->is_untyped)
        return expr_mistyped(compiler, function, needs, argument, type);
    return expr_convert(compiler, argument->source, argument, type);
}

struct expr *expr_function(struct compiler *compiler, struct span source, const struct function *function,
                           struct expr **arguments, size_t count)
{
    const char *takes = function->takes;
    size_t min = strcspn(takes, "|+"), max = strlen(takes) - (takes[min] == '|');
    if (count < min || (count > max && !strchr(takes, '+')))
        return compiler_fail(compiler, source, "this call has too %s arguments; write %s%s",
                             count < min ? "few" : "many", function->signature,
                             function->op == OP_ISNULL ? ", or REPLACENULL(x, y) to replace a NULL" : "");
    for (size_t index = 0; index < count; index++) {
        takes += *takes == '|';
        arguments[index] = fit_argument(compiler, function->name, *takes, arguments[index]);
        if (!arguments[index])
            return NULL;
        takes += takes[1] != '+';
    }
    struct expr model = {.kind = EXPR_CALL,
                         .op = function->op,
                         .name = function->name,
                         .type = TYPE_OF(function->gives),
                         .source = source,
                         .arguments = arguments,
                         .count = count,
                         .kernel = function->kernel,
                         .sees_nulls = function->sees_nulls,
                         .is_light = function->is_light};
    return function->bind ? function->bind(compiler, &model) : expr_finish(compiler, &model);
}
