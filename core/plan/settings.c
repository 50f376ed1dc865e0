#include "plan/settings.h"

#include "base/file.h"
#include "data/values/parse.h"
#include "plan/component.h"
#include "project/mentions.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool text_as(enum weir_kind kind, const char *text, struct value *value)
{
    struct weir_error ignored;
    return text &&
           value_parse(TYPE_OF(kind), span_of(text), &(struct text_style){.decimal_mark = '.'}, value, &ignored) &&
           !value->is_null;
}

bool text_as_bool(const char *text, bool *value)
{
    struct value parsed;
    if (!text_as(WEIR_BOOL, text, &parsed))
        return false;
    *value = parsed.integer != 0;
    return true;
}

bool text_as_int(const char *text, int64_t *value)
{
    struct value parsed;
    if (!text_as(WEIR_INT, text, &parsed))
        return false;
    *value = (int64_t)parsed.integer;
    return true;
}

bool text_as_number(const char *text, double *value)
{
    struct value parsed;
    if (!text_as(WEIR_FLOAT, text, &parsed))
        return false;
    *value = parsed.real;
    return true;
}

bool text_as_duration(const char *text, uint64_t *nanoseconds)
{
    static const double unit_seconds[] = {1, 0.001, 1, 60, 3600};
    size_t digits = text ? strspn(text, "0123456789.") : 0;
    int unit = digits ? text_as_choice(text + digits + (text[digits] == ' '), CHOICES("", "ms", "s", "m", "h")) : -1;
    double number;
    if (unit < 0 || !text_as_number(weir_label_format("%.*s", (int)digits, text).text, &number) || number > 1e6)
        return false;
    *nanoseconds = (uint64_t)(number * unit_seconds[unit] * 1e9);
    return true;
}

int text_as_position(const char *text, size_t count)
{
    int64_t number;
    return text_as_int(text, &number) && number > 0 && (uint64_t)number <= count ? (int)number - 1 : -1;
}

int text_as_choice(const char *text, const char *const *choices)
{
    for (int i = 0; text && choices[i]; i++)
        if (strcasecmp(text, choices[i]) == 0)
            return i;
    return -1;
}

const struct weir_node *setting_node(const struct settings *settings, const char *key)
{
    const struct weir_node *node = weir_node_get(settings->node, key);
    return node && !node->is_null ? node : NULL;
}

const char *setting_text(const struct settings *settings, const char *key)
{
    const char *text = weir_node_text(settings->node, key);
    const struct weir_property *property = weir_property_find(settings->properties, key);
    return text || !property ? text : property->default_value;
}

bool setting_bool(const struct settings *settings, const char *key)
{
    bool value;
    return text_as_bool(setting_text(settings, key), &value) && value;
}

int64_t setting_int(const struct settings *settings, const char *key)
{
    int64_t value;
    return text_as_int(setting_text(settings, key), &value) ? value : 0;
}

double setting_number(const struct settings *settings, const char *key)
{
    double value;
    return text_as_number(setting_text(settings, key), &value) ? value : 0;
}

uint64_t setting_size(const struct settings *settings, const char *key)
{
    const char *text = setting_text(settings, key);
    uint64_t bytes;
    return text && weir_size_parse(text, &bytes) ? bytes : 0;
}

uint64_t setting_duration(const struct settings *settings, const char *key)
{
    uint64_t nanoseconds;
    return text_as_duration(setting_text(settings, key), &nanoseconds) ? nanoseconds : 0;
}

bool setting_is(const struct settings *settings, const char *key, const char *choice)
{
    const char *text = setting_text(settings, key);
    return text && strcasecmp(text, choice) == 0;
}

int setting_choice(const struct settings *settings, const char *key)
{
    const struct weir_property *property = weir_property_find(settings->properties, key);
    return property ? text_as_choice(setting_text(settings, key), property->choices) : -1;
}

const struct weir_node *setting_items(const struct settings *settings, const char *key, size_t *count)
{
    const struct weir_node *node = setting_node(settings, key);
    *count = !node ? 0 : node->kind == WEIR_SCALAR ? 1 : node->count;
    return !node || node->kind == WEIR_SCALAR ? node : node->items;
}

static const char *resolve_reference(const struct weir_plan *plan, const char *name, enum expanding how,
                                     struct weir_arena *arena, struct weir_error *error)
{
    static const char environment[] = "env:";
    if (weir_starts_with(name, environment)) {
        const char *value = getenv(name + strlen(environment));
        if (!value)
            weir_fail(error, "the environment variable %s is not set", name + strlen(environment));
        return value && how == EXPAND_MESSAGE ? "***" : value;
    }
    const struct weir_parameter *parameter = plan_parameter(plan, name);
    if (!parameter) {
        struct weir_spelling spelling = {.wanted = name};
        WEIR_EACH (known, plan->parameters, plan->parameter_count)
            weir_spelling_offer(&spelling, known->name);
        struct weir_expression_word word;
        for (size_t i = 0; weir_expression_word_at(i, &word); i++)
            if (word.kind == WEIR_WORD_VARIABLE)
                weir_spelling_offer(&spelling, weir_format(arena, "%.*s", (int)strlen(word.name) - 3, word.name + 2));
        weir_fail(error, "${%s} is not among the project's parameters%s", name, weir_spelling_hint(&spelling).text);
    } else if (parameter->failure) {
        weir_fail(error, "%s", parameter->failure);
    } else if (how == EXPAND_MESSAGE) {
        return parameter->is_secret ? "***" : parameter->is_null ? "NULL" : parameter->value;
    } else if (!parameter->value[0] && (parameter->is_pending || (parameter->is_null && !plan->facts.task))) {
        return weir_arena_format(arena, "${%s}", name);
    } else if (parameter->is_null) {
        weir_fail(error, "${%s} is NULL, and cannot be pasted in", name);
    } else {
        return how == EXPAND_PATTERN && parameter->pattern ? parameter->pattern : parameter->value;
    }
    return NULL;
}

const char *plan_expand(const struct weir_plan *plan, const char *text, enum expanding how, struct weir_arena *arena,
                        struct weir_error *error)
{
    struct weir_text filled = {.memory = arena->memory};
    const char *rest = text;
    for (const char *open; rest && (open = strstr(rest, "${"));) {
        const char *close = strchr(open, '}'), *value = NULL;
        const char *name = close ? weir_arena_copy(arena, open + 2, (size_t)(close - open - 2)) : NULL;
        if (!close)
            weir_fail(error, "a ${ is never closed");
        if (name)
            value = resolve_reference(plan, name, how, arena, error);
        if (!value) {
            weir_text_free(&filled);
            return NULL;
        }
        weir_text_append(&filled, rest, (size_t)(open - rest));
        weir_text_add(&filled, value);
        rest = close + 1;
    }
    weir_text_add(&filled, rest ? rest : "");
    return weir_text_finish(&filled, arena);
}

const char *setting_expanded(const struct settings *settings, const char *key, struct weir_arena *arena,
                             struct weir_error *error)
{
    return plan_expand(settings->plan, setting_text(settings, key), EXPAND_TEXT, arena, error);
}

const char *setting_sql(const struct settings *settings, const char *key, struct weir_arena *arena,
                        struct weir_error *error)
{
    const char *sql = setting_text(settings, key);
    return is_one_mention(sql) ? setting_expanded(settings, key, arena, error) : sql;
}

bool sql_is_pending(const struct settings *settings, const char *key)
{
    const char *sql = setting_text(settings, key);
    return is_one_mention(sql) && plan_inheritance(settings->plan, WEIR_PLAIN_TEXT, sql).is_pending;
}

const char *setting_path(const struct settings *settings, const char *key, struct weir_arena *arena,
                         struct weir_error *error)
{
    return weir_plan_resolve_path(settings->plan, setting_text(settings, key), arena, error);
}

void pattern_add_literal(struct weir_text *pattern, struct span text)
{
    for (size_t at = 0; at < text.length; at++) {
        weir_text_add(pattern, strchr(PATTERN_MARKS, text.bytes[at]) ? "\\" : "");
        weir_text_append(pattern, text.bytes + at, 1);
    }
}

bool pattern_has_wildcard(const char *pattern)
{
    for (; *pattern; pattern += pattern[0] == '\\' && pattern[1] ? 2 : 1)
        if (strchr("*?[", *pattern))
            return true;
    return false;
}

const char *setting_pattern(const struct settings *settings, const char *key, struct weir_arena *arena,
                            struct weir_error *error)
{
    const char *project = settings->plan->path;
    const char *own = plan_expand(settings->plan, setting_text(settings, key), EXPAND_PATTERN, arena, error);
    if (!own || !own[0] || own[0] == '/')
        return own;
    struct weir_text pattern = {.memory = arena->memory};
    pattern_add_literal(&pattern, (struct span){project, (size_t)(weir_path_base_name(project) - project)});
    weir_text_add(&pattern, own);
    return weir_text_finish(&pattern, arena);
}

const char *weir_plan_resolve_path(const struct weir_plan *plan, const char *written, struct weir_arena *arena,
                                   struct weir_error *error)
{
    const char *path = plan_expand(plan, written, EXPAND_TEXT, arena, error), *project = plan->path;
    if (!path || !path[0] || path[0] == '/' || strcmp(path, "-") == 0)
        return path;
    return weir_arena_format(arena, "%.*s%s", (int)(weir_path_base_name(project) - project), project, path);
}
