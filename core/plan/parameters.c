/* A project's parameters: their types, and their values from the file, the environment, the last run or --set. */
#include "plan/checker.h"
#include "plan/kept.h"
#include "project/passwords.h"

#include <stdlib.h>
#include <string.h>

const char *weir_parameter_written(const struct weir_node *entry)
{
    const char *text = entry && entry->kind == WEIR_SCALAR ? entry->text : weir_node_text(entry, "value");
    return text ? text : "";
}

const char *weir_plan_shown_value(const struct weir_plan *plan, const struct weir_parameter *parameter)
{
    const char *written =
        weir_parameter_written(weir_node_get(weir_node_get(plan->root, "parameters"), parameter->name));
    return !parameter->is_secret ? parameter->value : written[0] ? written : "***";
}

static const struct weir_property *const parameter_properties[] = {
    PROPERTY(.key = "value", .kind = WEIR_PROPERTY_TEXT), PROPERTY(.key = "expression", .kind = WEIR_PROPERTY_TEXT),
    PROPERTY(.key = "keep", .kind = WEIR_PROPERTY_BOOL), PROPERTY(.key = "note", .kind = WEIR_PROPERTY_TEXT), NULL};

static bool read_type(struct checker *checker, const struct weir_node *entry, struct weir_parameter *parameter)
{
    const char *type = weir_node_text(entry, "type");
    const struct weir_node *value = weir_node_get(entry, "value");
    if (!type && !weir_node_text(entry, "expression"))
        return checker_report(checker, entry->line, NULL,
                              "the parameter %s takes one value, or a type and a value: {type: int, value: 5}",
                              entry->key);
    struct weir_error error = {0};
    if (type && !weir_type_parse(type, &parameter->type, &error))
        return checker_report(checker, entry->line, NULL, "the parameter %s: %s", entry->key, weir_error_text(&error));
    if (parameter->type.kind == WEIR_BYTES)
        return checker_report(checker, entry->line, NULL, "the parameter %s cannot hold bytes; make it text",
                              entry->key);
    if (value && value->kind != WEIR_SCALAR)
        return checker_report(checker, value->line, NULL, "the parameter %s takes one value", entry->key);
    struct settings settings = {entry, parameter_properties, &checker->plan};
    parameter->is_kept = setting_bool(&settings, "keep");
    if (weir_node_text(entry, "expression") && (value || parameter->is_kept))
        return checker_report(checker, entry->line, NULL, "the parameter %s has an expression, so it takes no %s",
                              entry->key, value ? "value" : "keep");
    return checker_fit_properties(checker, &settings, NULL, CHOICES("type")) == FITS;
}

/* The last of that name, or NULL. */
static const struct weir_parameter *find_among(const struct weir_parameter *values, size_t count, const char *name)
{
    while (count--)
        if (strcmp(values[count].name, name) == 0)
            return &values[count];
    return NULL;
}

static const struct weir_parameter *find_kept(struct checker *checker, const struct weir_node *entry)
{
    struct weir_parameter *values = NULL;
    size_t count = 0;
    struct weir_error error = {0};
    const char *path =
        kept_path(checker->plan.path, environment_name(&checker->request.options), "kept", &checker->arena);
    if (path && kept_load(checker->host, path, &checker->arena, &values, &count, &error))
        return find_among(values, count, entry->key);
    checker_report(checker, entry->line, NULL, "%s", weir_error_text(&error));
    return NULL;
}

static void read_formula(const struct weir_node *entry, struct variable_facts *variable)
{
    const char *written = weir_parameter_written(entry), *expression = weir_node_text(entry, "expression");
    bool is_template = strstr(written, "${") && !is_environment_reference(span_of(written));
    variable->formula = expression ? expression : is_template ? written : NULL;
    variable->language = expression ? WEIR_EXPRESSION_TEXT : WEIR_PLAIN_TEXT;
}

/* What the file gives. NULL is no value. */
static const char *find_written(struct checker *checker, const struct weir_node *entry,
                                struct weir_parameter *parameter)
{
    const char *written = weir_parameter_written(entry);
    if (!(parameter->is_secret = is_environment_reference(span_of(written))))
        return entry->kind == WEIR_SCALAR || weir_node_text(entry, "value") ? written : NULL;
    const char *start = strchr(written, ':') + 1, *name = weir_arena_copy(&checker->arena, start, strlen(start) - 1);
    const char *value = name ? getenv(name) : NULL;
    if (name && !value)
        checker_report(checker, entry->line, NULL,
                       "the environment variable %s is not set; set it, or give --set %s=VALUE", name, entry->key);
    return value;
}

static void read_value(struct checker *checker, const struct weir_node *entry, struct weir_parameter *parameter,
                       struct variable_facts *variable)
{
    const struct weir_check_options *options = &checker->request.options;
    size_t problems = checker->plan.problem_count;
    const struct weir_parameter *given = find_among(options->overrides, options->override_count, entry->key);
    variable->is_given = given != NULL;
    if (!given && parameter->is_kept)
        given = find_kept(checker, entry);
    if (!given)
        read_formula(entry, variable);
    if ((parameter->is_derived = variable->formula != NULL))
        return;
    const char *text = given ? (given->is_null ? NULL : given->value) : find_written(checker, entry, parameter);
    const struct weir_node *value = weir_node_get(entry, "value");
    bool is_meant_as_null = !text && (given || (value && value->text && value->text[0]));
    parameter->is_pending = name_table_get(&checker->set_variables, entry->key) != NULL;
    variable->is_unset = !text && !is_meant_as_null && !weir_node_get(checker->request.supplied, entry->key);
    if (!text && parameter->type.kind == WEIR_TEXT && !given && !parameter->is_pending) {
        variable->is_unset = false;
        text = "";
    }
    struct weir_error error = {0};
    if (!variable_take(parameter, text, &checker->arena, &error))
        checker_report(checker, entry->line, NULL, "%s", weir_error_text(&error));
    else if (parameter->is_null && !is_meant_as_null && (text || !parameter->is_pending) &&
             checker->plan.problem_count == problems)
        checker_report(checker, entry->line, NULL, "the parameter %s has no value; give it one, or --set %s=VALUE",
                       entry->key, entry->key);
    variable->is_unset &= checker->plan.problem_count == problems;
    if (given && given->pattern)
        parameter->pattern = weir_arena_text(&checker->arena, given->pattern);
    parameter->is_secret |= given && given->is_secret;
}

/* One whose value has a problem keeps its type, so that its uses add no more problems. */
static void read_parameter(struct checker *checker, const struct weir_node *entry, size_t index)
{
    struct weir_parameter *parameter = &checker->plan.parameters[index];
    struct variable_facts *variable = &checker->variables[index];
    variable->index = index;
    name_table_put(&checker->variables_by_name, entry->key, variable);
    if (checker->request.variables) {
        *parameter = checker->request.variables[index];
        parameter->value = weir_format(&checker->arena, "%s", parameter->value);
        parameter->pattern = parameter->pattern ? weir_arena_text(&checker->arena, parameter->pattern) : NULL;
        parameter->name = entry->key;
        parameter->is_pending = false;
        if (parameter->is_derived)
            read_formula(entry, variable);
        return;
    }
    *parameter = (struct weir_parameter){.name = entry->key, .value = "", .is_null = true};
    parameter->is_typed = entry->kind != WEIR_SCALAR && read_type(checker, entry, parameter);
    if (!parameter->is_typed)
        parameter->type = TYPE_OF(WEIR_TEXT);
    read_value(checker, entry, parameter, variable);
}

void checker_check_parameters(struct checker *checker, const struct weir_node *parameters)
{
    struct weir_plan *plan = &checker->plan;
    const struct weir_check_options *options = &checker->request.options;
    plan->parameters = WEIR_ARENA_NEW(&checker->arena, struct weir_parameter, parameters->count);
    checker->variables = WEIR_ARENA_NEW(&checker->arena, struct variable_facts, parameters->count);
    for (size_t i = 0; i < parameters->count && !checker->arena.exhausted; i++)
        read_parameter(checker, &parameters->items[i], plan->parameter_count++);
    if (!checker->arena.exhausted && !checker->request.flow)
        checker_derive_variables(checker, !checker->request.variables);
    for (size_t i = 0; i < options->override_count && !checker->request.variables; i++) {
        struct weir_spelling spelling = {.wanted = options->overrides[i].name};
        for (size_t known = 0; known < plan->parameter_count; known++)
            weir_spelling_offer(&spelling, plan->parameters[known].name);
        if (!plan_parameter(plan, spelling.wanted))
            checker_report(checker, parameters->line, NULL,
                           "--set names %s, which is not among the project's parameters%s", spelling.wanted,
                           weir_spelling_hint(&spelling).text);
    }
}
