/* A project's parameters: their types, and their values from the file, the environment or --set. */
#include "data/values/format.h"
#include "data/values/parse.h"
#include "plan/checker.h"
#include "project/passwords.h"

#include <stdlib.h>
#include <string.h>

const struct weir_parameter *plan_parameter(const struct weir_plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->parameter_count; i++)
        if (strcmp(plan->parameters[i].name, name) == 0)
            return &plan->parameters[i];
    return NULL;
}

const char *weir_parameter_written(const struct weir_node *entry)
{
    const char *text = entry && entry->kind == WEIR_SCALAR ? entry->text : weir_node_text(entry, "value");
    return text ? text : "";
}

const char *weir_plan_shown_value(const struct weir_plan *plan, const struct weir_parameter *parameter)
{
    const char *written =
        weir_parameter_written(weir_node_get(weir_node_get(plan->root, "parameters"), parameter->name));
    return is_environment_reference(span_of(written)) ? written : parameter->value;
}

static bool read_type(struct checker *checker, const struct weir_node *entry, struct weir_parameter *parameter)
{
    const char *type = weir_node_text(entry, "type");
    if (!type)
        return checker_report(checker, entry->line, NULL,
                              "the parameter %s takes one value, or a type and a value: {type: int, value: 5}",
                              entry->key);
    struct weir_error error = {0};
    if (!weir_type_parse(type, &parameter->type, &error))
        return checker_report(checker, entry->line, NULL, "the parameter %s: %s", entry->key, weir_error_text(&error));
    if (parameter->type.kind == WEIR_BYTES)
        return checker_report(checker, entry->line, NULL, "the parameter %s cannot hold bytes; make it text",
                              entry->key);
    WEIR_EACH (part, entry->items, entry->count) {
        struct weir_spelling spelling = {.wanted = part->key};
        weir_spelling_offer(&spelling, "value");
        if (strcmp(part->key, "value") == 0 && part->kind != WEIR_SCALAR)
            return checker_report(checker, part->line, NULL, "the parameter %s takes one value", entry->key);
        if (strcmp(part->key, "type") != 0 && strcmp(part->key, "value") != 0 &&
            !checker_unknown_key(checker, part, &spelling))
            return false;
    }
    return true;
}

/* NULL if it cannot be had. */
static const char *find_value(struct checker *checker, const struct weir_node *entry, bool *is_secret)
{
    const struct weir_check_options *options = &checker->request.options;
    for (size_t i = options->override_count; i--;)
        if (strcmp(options->overrides[i].name, entry->key) == 0)
            return weir_arena_text(&checker->arena, options->overrides[i].value);
    const char *written = weir_parameter_written(entry);
    if (!(*is_secret = is_environment_reference(span_of(written))))
        return written;
    const char *start = strchr(written, ':') + 1, *name = weir_arena_copy(&checker->arena, start, strlen(start) - 1);
    const char *value = name ? getenv(name) : NULL;
    if (name && !value)
        checker_report(checker, entry->line, NULL,
                       "the environment variable %s is not set; set it, or give --set %s=VALUE", name, entry->key);
    return value;
}

/* NULL unless the text is a value of the parameter's type. */
static const char *in_written_form(struct checker *checker, const struct weir_node *entry, struct weir_type type,
                                   const char *text, bool is_secret)
{
    struct weir_error error = {0};
    struct value value;
    char room[FORMAT_ROOM];
    if (!value_parse(type, span_of(text), &(struct text_style){.decimal_mark = '.'}, &value, &error))
        checker_report(checker, entry->line, NULL, "the parameter %s is %s, which %s is not%s", entry->key,
                       weir_type_label(type).text,
                       is_secret ? weir_parameter_written(entry) : weir_excerpt(text, strlen(text)).text,
                       type_def_of(type)->has_day ? "; write a date as 2026-01-31" : "");
    else if (value.is_null)
        checker_report(checker, entry->line, NULL, "the parameter %s has no value; give it one, or --set %s=VALUE",
                       entry->key, entry->key);
    else
        return weir_arena_copy(&checker->arena, room, (size_t)(value_format(room, type, &value) - room));
    return NULL;
}

/* One whose value has a problem keeps its type, so that its uses add no more problems. */
static struct weir_parameter read_parameter(struct checker *checker, const struct weir_node *entry)
{
    struct weir_parameter parameter = {.name = entry->key};
    parameter.is_typed = entry->kind != WEIR_SCALAR && read_type(checker, entry, &parameter);
    if (!parameter.is_typed)
        parameter.type = TYPE_OF(WEIR_TEXT);
    bool is_secret = false;
    const char *value = find_value(checker, entry, &is_secret);
    if (value && parameter.type.kind != WEIR_TEXT)
        value = in_written_form(checker, entry, parameter.type, value, is_secret);
    parameter.value = value ? value : "";
    return parameter;
}

void checker_check_parameters(struct checker *checker, const struct weir_node *parameters)
{
    struct weir_plan *plan = &checker->plan;
    const struct weir_check_options *options = &checker->request.options;
    plan->parameters = WEIR_ARENA_NEW(&checker->arena, struct weir_parameter, parameters->count);
    for (size_t i = 0; plan->parameters && i < parameters->count; i++)
        plan->parameters[plan->parameter_count++] = read_parameter(checker, &parameters->items[i]);
    for (size_t i = 0; i < options->override_count; i++) {
        struct weir_spelling spelling = {.wanted = options->overrides[i].name};
        for (size_t known = 0; known < plan->parameter_count; known++)
            weir_spelling_offer(&spelling, plan->parameters[known].name);
        if (!plan_parameter(plan, spelling.wanted))
            checker_report(checker, parameters->line, NULL,
                           "--set names %s, which is not among the project's parameters%s", spelling.wanted,
                           weir_spelling_hint(&spelling).text);
    }
}
