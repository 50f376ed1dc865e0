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

/* The last tokens that were not spaces or comments, with the latest first. */
enum { RECENT = 5 };

static bool check_recent(const struct weir_plan *plan, const struct weir_schema *input, const struct weir_token *recent,
                         struct weir_error *error)
{
    if (recent[0].kind == WEIR_TOKEN_NAME && weir_token_is(recent[1], ".") && weir_token_is(recent[2], "vars") &&
        !weir_token_is(recent[3], ".")) {
        struct weir_label name = weir_label_format("%.*s", (int)recent[0].length, recent[0].start);
        return plan_parameter(plan, name.text) || fail_unknown_variable(plan, name.text, error);
    }
    /* Lua's == is false between any two types, and asks neither. */
    size_t sign = weir_token_is(recent[1], "-") ? 2 : 1;
    if (recent[0].kind != WEIR_TOKEN_NUMBER ||
        !(weir_token_is(recent[sign], "==") || weir_token_is(recent[sign], "~=")) ||
        !weir_token_is(recent[sign + 2], "."))
        return true;
    struct weir_label name = weir_label_format("%.*s", (int)recent[sign + 1].length, recent[sign + 1].start);
    const struct weir_parameter *variable = plan_parameter(plan, name.text);
    int column = input ? weir_schema_find(input, name.text) : -1;
    if (column >= 0 ? input->fields[column].type.kind != WEIR_DECIMAL
                    : !variable || variable->type.kind != WEIR_DECIMAL)
        return true;
    return weir_fail(error, "%s is a decimal, which in Lua never equals a plain number; write decimal(%s%.*s)",
                     name.text, sign == 2 ? "-" : "", (int)recent[0].length, recent[0].start);
}

bool weir_script_check(struct weir_memory *memory, const struct weir_plan *plan, const struct weir_schema *input,
                       const char *code, unsigned *line, struct weir_error *error)
{
    struct syntax_check syntax = {.script.memory = memory, .code = code};
    bool is_sound = script_enter(&syntax.script, compile, error), has_on_row = false;
    *line = syntax.script.line;
    script_close(&syntax.script);
    struct weir_token recent[RECENT] = {0}, token;
    for (const char *at = code; is_sound && (token = weir_token_at(WEIR_LUA_TEXT, at)).length; at += token.length) {
        if (token.kind == WEIR_TOKEN_SPACE || token.kind == WEIR_TOKEN_COMMENT)
            continue;
        memmove(recent + 1, recent, sizeof recent - sizeof *recent);
        recent[0] = token;
        has_on_row |= weir_token_is(token, "on_row");
        is_sound = check_recent(plan, input, recent, error);
        for (const char *before = code; !is_sound && before; before = memchr(before + 1, '\n', (size_t)(at - before)))
            ++*line;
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
