/* Finds what is wrong with a script by compiling it and reading its tokens. None of it runs. */
#include "io/lua/script.h"

#include "project/place.h"
#include "weir/script.h"

struct syntax_check {
    struct script script;
    const char *code;
};

static bool compile(struct script *script)
{
    return script_compile(script, ((struct syntax_check *)script)->code);
}

bool fail_unknown_variable(const struct weir_plan *plan, const char *name, struct weir_error *error)
{
    struct weir_spelling spelling = {.wanted = name};
    WEIR_EACH (parameter, plan->parameters, plan->parameter_count)
        weir_spelling_offer(&spelling, parameter->name);
    return weir_fail(error, "there is no variable %s%s", weir_excerpt(name, strlen(name)).text,
                     spelling.best ? weir_spelling_hint(&spelling).text : "; add it under parameters");
}

/* A window on the tokens that are not spaces or comments: so many on either side of the one at hand. */
enum { REACH = 4, WINDOW = 2 * REACH + 1 };

struct script_names {
    const struct weir_plan *plan;
    const struct weir_schema *input;
};

static struct weir_label token_text(struct weir_token token)
{
    return weir_label_format("%.*s", (int)token.length, token.start);
}

/* The kind of 5, row.name or vars.name, from `first` to `last`; text if it is part of more, or is not known. */
static enum weir_kind operand_kind(const struct script_names *names, const struct weir_token *first,
                                   const struct weir_token *last, struct weir_token beyond)
{
    if (beyond.kind == WEIR_TOKEN_SIGN && strchr("+-*/%^.[:#", *beyond.start))
        return WEIR_TEXT;
    if (first == last)
        return WEIR_INT;
    struct weir_label name = token_text(*last);
    const struct weir_parameter *variable =
        weir_token_is(*first, "vars") ? plan_parameter(names->plan, name.text) : NULL;
    int column = names->input && weir_token_is(*first, "row") ? weir_schema_find(names->input, name.text) : -1;
    return !weir_token_is(first[1], ".") ? WEIR_TEXT
           : variable                    ? variable->type.kind
           : column >= 0                 ? names->input->fields[column].type.kind
                                         : WEIR_TEXT;
}

static bool check_token(const struct script_names *names, const struct weir_token *at, struct weir_error *error)
{
    if (weir_token_is(at[0], "vars") && !weir_token_is(at[-1], ".") && weir_token_is(at[1], "."))
        return plan_parameter(names->plan, token_text(at[2]).text) ||
               fail_unknown_variable(names->plan, token_text(at[2]).text, error);
    if (!weir_token_is(*at, "==") && !weir_token_is(*at, "~="))
        return true;
    /* Lua's == is false between any two types, and asks neither. */
    const struct weir_token *first = at - (at[-1].kind == WEIR_TOKEN_NUMBER ? 1 : 3), *after = at + 1;
    after += weir_token_is(*after, "-") && after[1].kind == WEIR_TOKEN_NUMBER;
    const struct weir_token *last = after + (after->kind == WEIR_TOKEN_NUMBER ? 0 : 2);
    enum weir_kind left = operand_kind(names, first, at - 1, first[-1]),
                   right = operand_kind(names, after, last, last[1]);
    if ((left == WEIR_DECIMAL) == (right == WEIR_DECIMAL) ||
        !weir_type_is_number(TYPE_OF(left == WEIR_DECIMAL ? right : left)))
        return true;
    return weir_fail(error,
                     "%s is a decimal, which in Lua never equals a plain number; put decimal( ) around the number",
                     token_text(left == WEIR_DECIMAL ? at[-1] : *last).text);
}

static struct weir_token next_token(struct weir_token token)
{
    do
        token = weir_token_at(WEIR_LUA_TEXT, token.start + token.length);
    while (token.length && (token.kind == WEIR_TOKEN_SPACE || token.kind == WEIR_TOKEN_COMMENT));
    return token;
}

bool weir_script_check(struct weir_memory *memory, const struct weir_plan *plan, const struct weir_schema *input,
                       const char *code, unsigned *line, struct weir_error *error)
{
    struct syntax_check syntax = {.script.memory = memory, .code = code};
    bool is_sound = script_enter(&syntax.script, compile, error), has_on_row = false;
    *line = syntax.script.line;
    script_close(&syntax.script);
    struct weir_token window[WINDOW], *at = window + REACH;
    for (size_t i = 0; i < WINDOW; i++)
        window[i] = i < REACH ? (struct weir_token){.start = code} : next_token(window[i - 1]);
    while (is_sound && at->length) {
        has_on_row |= weir_token_is(*at, "on_row");
        is_sound = check_token(&(struct script_names){plan, input}, at, error);
        for (const char *next = code; !is_sound && next <= at->start; next = strchrnul(next, '\n') + 1)
            ++*line;
        memmove(window, window + 1, sizeof window - sizeof *window);
        window[WINDOW - 1] = next_token(window[WINDOW - 1]);
    }
    return is_sound && (has_on_row || !input || weir_fail(error, "the script needs a function on_row(row)"));
}

unsigned script_line_in_project(const struct settings *settings, unsigned line)
{
    const struct weir_node *code = setting_node(settings, "code");
    return code->line + (code->place && code->place->form == FORM_BLOCK_SCALAR ? line : 0);
}

bool check_script(struct check *check, const struct weir_schema *input)
{
    struct weir_error error = {0};
    unsigned line;
    if (weir_script_check(check->arena->memory, check->plan, input, setting_text(&check->settings, "code"), &line,
                          &error))
        return true;
    struct weir_node place = {.line = script_line_in_project(&check->settings, line)};
    if (line)
        weir_fail_within(&error, "line %u of the script", line);
    return error.message[0] && check_problem_at(check, "code", &place, "%s", error.message);
}
