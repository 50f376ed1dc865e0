/* Parameters as a job's variables: what may set them, and those that follow from others or from the run. */
#include "data/values/format.h"
#include "data/values/parse.h"
#include "plan/checker.h"
#include "project/mentions.h"

#include <strings.h>

enum { MAX_FORMULA_DEPTH = 200 };
#define MAX_VALUE_BYTES MEGABYTE

struct variable_facts *checker_variable(const struct checker *checker, struct span name)
{
    char text[KILOBYTE];
    if (name.length >= sizeof text)
        return NULL;
    *(char *)mempcpy(text, name.bytes, name.length) = '\0';
    return name_table_get(&checker->variables_by_name, text);
}

struct weir_expression_scope plan_scope(const struct weir_plan *plan)
{
    return (struct weir_expression_scope){.parameters = plan->parameters,
                                          .parameter_count = plan->parameter_count,
                                          .project_path = plan->path,
                                          .facts = &plan->facts};
}

/* It suits a variable of any type. */
static bool is_bare_null(const char *expression)
{
    return strcasecmp(expression, "NULL") == 0;
}

bool plan_evaluate(const struct weir_plan *plan, const char *expression, struct weir_arena *arena,
                   struct weir_parameter *result, struct weir_error *error)
{
    struct weir_expression_scope scope = plan_scope(plan);
    struct weir_expression_result value;
    struct weir_expression_error failure = {0};
    bool done = weir_expression_evaluate(arena->memory, &scope, is_bare_null(expression) ? "NULL(DT_I8)" : expression,
                                         NULL, &value, &failure);
    result->value = weir_text_keep(&value.text, arena);
    result->type = value.type;
    result->is_null = value.is_null;
    if (!done)
        *error = failure.cause;
    struct inheritance inheritance = plan_inheritance(plan, WEIR_EXPRESSION_TEXT, expression);
    result->is_secret = inheritance.is_secret;
    result->pattern = NULL;
    return done && (!inheritance.is_literal || variable_make_literal(result, arena)) && !arena->exhausted;
}

/* A System variable is worked out when it is first asked for, which is in a check. */
static const struct weir_parameter *system_parameter(struct checker *checker, const char *name)
{
    struct weir_arena *arena = checker->system_variables.arena;
    struct weir_parameter *parameter = name_table_get(&checker->system_variables, name);
    if (parameter || strchr(name, ']') || !(parameter = WEIR_ARENA_NEW(arena, struct weir_parameter, 1)))
        return parameter;
    *parameter = (struct weir_parameter){.name = weir_format(arena, "%s", name), .is_typed = true};
    return plan_evaluate(&checker->plan, weir_format(arena, "@[%s]", name), arena, parameter,
                         &(struct weir_error){0}) &&
                   name_table_put(&checker->system_variables, parameter->name, parameter)
               ? parameter
               : NULL;
}

const struct weir_parameter *plan_parameter(const struct weir_plan *plan, const char *name)
{
    struct checker *checker = (struct checker *)plan;
    const struct variable_facts *variable = name_table_get(&checker->variables_by_name, name);
    if (variable)
        return &plan->parameters[variable->index];
    return weir_starts_with(name, "System::") ? system_parameter(checker, name) : NULL;
}

void facts_copy_texts(struct weir_run_facts *facts, struct weir_arena *arena)
{
    const char **texts[] = {&facts->job, &facts->task, &facts->failed_task, &facts->failure};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        *texts[i] = *texts[i] ? weir_arena_text(arena, *texts[i]) : NULL;
}

/* Like every plan, it is the first member of a checker. */
struct weir_plan *plan_copy_variables(const struct weir_plan *plan, struct weir_arena *arena)
{
    struct checker *copy = WEIR_ARENA_NEW(arena, struct checker, 1);
    struct weir_parameter *parameters = WEIR_ARENA_NEW(arena, struct weir_parameter, plan->parameter_count);
    struct variable_facts *variables = WEIR_ARENA_NEW(arena, struct variable_facts, plan->parameter_count);
    if (arena->exhausted)
        return NULL;
    *copy = (struct checker){.plan = {.now = plan->now,
                                      .facts = plan->facts,
                                      .path = weir_arena_text(arena, plan->path),
                                      .parameters = parameters,
                                      .parameter_count = plan->parameter_count},
                             .variables = variables,
                             .variables_by_name.arena = arena,
                             .system_variables.arena = arena};
    facts_copy_texts(&copy->plan.facts, arena);
    for (size_t i = 0; i < plan->parameter_count && !arena->exhausted; i++) {
        struct weir_parameter *parameter = &parameters[i];
        *parameter = plan->parameters[i];
        const char **texts[] = {&parameter->name, &parameter->value, &parameter->pattern, &parameter->failure};
        for (size_t text = 0; text < WEIR_COUNT(texts); text++)
            *texts[text] = *texts[text] ? weir_format(arena, "%s", *texts[text]) : NULL;
        variables[i].index = i;
        name_table_put(&copy->variables_by_name, parameter->name, &variables[i]);
    }
    return arena->exhausted ? NULL : &copy->plan;
}

bool variable_take(struct weir_parameter *variable, const char *text, struct weir_arena *arena,
                   struct weir_error *error)
{
    struct value value = {.is_null = !text};
    char room[FORMAT_ROOM];
    if (text && strlen(text) > MAX_VALUE_BYTES)
        return weir_fail(error, "the value of %s is longer than 1 MB, which is the most that a parameter holds",
                         variable->name);
    if (text && !value_parse(variable->type, span_of(text), &(struct text_style){.decimal_mark = '.'}, &value, error))
        return weir_fail(error, "the parameter %s is %s, which %s is not%s", variable->name,
                         weir_type_label(variable->type).text,
                         variable->is_secret ? "its secret value" : weir_excerpt(text, strlen(text)).text,
                         type_def_of(variable->type)->has_day ? "; write a date as 2026-01-31" : "");
    const char *written =
        value.is_null ? ""
        : variable->type.kind == WEIR_TEXT
            ? weir_arena_text(arena, text)
            : weir_arena_copy(arena, room, (size_t)(value_format(room, variable->type, &value) - room));
    if (!written)
        return false;
    variable->value = written;
    variable->is_null = value.is_null;
    variable->pattern = NULL;
    return true;
}

bool value_append_for_variable(struct weir_text *text, const struct weir_field *column, const struct value *value,
                               struct weir_error *error)
{
    if (value->is_null)
        return true;
    if (column->type.kind == WEIR_TEXT && value->span.length && memchr(value->span.bytes, 0, value->span.length))
        return weir_fail(error, "the value of %s has a NUL character, which a variable cannot hold", column->name);
    value_append(text, column->type, value);
    return !text->failed;
}

bool variable_make_literal(struct weir_parameter *variable, struct weir_arena *arena)
{
    if (!strpbrk(variable->value, PATTERN_MARKS))
        return true;
    struct weir_text pattern = {.memory = arena->memory};
    pattern_add_literal(&pattern, span_of(variable->value));
    return (variable->pattern = weir_text_finish(&pattern, arena)) != NULL;
}

static void inherit(void *context, struct span name)
{
    struct inheritance *inheritance = context;
    const struct variable_facts *variable = checker_variable((const struct checker *)inheritance->plan, name);
    const struct weir_parameter *source = variable ? &inheritance->plan->parameters[variable->index] : NULL;
    inheritance->is_pending |= source && source->is_pending;
    inheritance->is_secret |= source ? source->is_secret : name.length > 4 && memcmp(name.bytes, "env:", 4) == 0;
    inheritance->is_literal |= source && source->pattern;
}

struct inheritance plan_inheritance(const struct weir_plan *plan, enum weir_language language, const char *text)
{
    struct inheritance inheritance = {.plan = plan};
    each_mention(language, text, inherit, &inheritance);
    return inheritance;
}

/* ---- Derived ones */

static bool work_out(struct checker *checker, const struct variable_facts *variable, struct weir_error *error)
{
    const struct weir_plan *plan = &checker->plan;
    struct weir_arena *arena = &checker->arena;
    struct weir_parameter *parameter = &plan->parameters[variable->index], result = {0};
    struct inheritance inheritance = plan_inheritance(plan, variable->language, variable->formula);
    parameter->is_pending = inheritance.is_pending;
    parameter->is_secret = inheritance.is_secret;
    if (variable->language == WEIR_PLAIN_TEXT) {
        const char *text = plan_expand(plan, variable->formula, EXPAND_TEXT, arena, error);
        if (!text || !variable_take(parameter, text, arena, error))
            return false;
        return !inheritance.is_literal ||
               (parameter->pattern = plan_expand(plan, variable->formula, EXPAND_PATTERN, arena, error));
    }
    return plan_evaluate(plan, variable->formula, arena, &result, error) &&
           variable_take(parameter, result.is_null ? NULL : result.value, arena, error) &&
           (!result.pattern || variable_make_literal(parameter, arena));
}

/* What is wrong whatever the values. */
static bool check_formula(struct checker *checker, const struct variable_facts *variable, const struct weir_node *entry)
{
    struct weir_parameter *parameter = &checker->plan.parameters[variable->index];
    if (variable->language == WEIR_PLAIN_TEXT)
        return checker_fit_template(checker, entry, NULL, variable->formula);
    struct weir_type type;
    if (!checker_fit_expression(checker, entry, NULL, variable->formula, &type))
        return false;
    if (weir_node_text(entry, "type"))
        return checker_fit_type(checker, entry, NULL, parameter, type);
    parameter->is_typed = type.kind != WEIR_KIND_COUNT;
    parameter->type = parameter->is_typed ? type : TYPE_OF(WEIR_TEXT);
    return type.kind != WEIR_BYTES || checker_fit_type(checker, entry, NULL, parameter, type);
}

struct derivation {
    struct checker *checker;
    bool checks;
    unsigned depth;
};

static void derive(void *context, struct span name)
{
    struct derivation *derivation = context;
    struct checker *checker = derivation->checker;
    struct variable_facts *variable = checker_variable(checker, name);
    if (!variable || !variable->formula || variable->is_current || variable->is_faulty)
        return;
    struct weir_parameter *parameter = &checker->plan.parameters[variable->index];
    const struct weir_node *entry = &weir_node_get(checker->plan.root, "parameters")->items[variable->index];
    if (variable->is_on_the_way || derivation->depth == MAX_FORMULA_DEPTH) {
        variable->is_faulty = true;
        checker_report(checker, entry->line, NULL,
                       variable->is_on_the_way ? "the parameters make a circle: %s is worked out from itself"
                                               : "%s is worked out from others more than 200 deep",
                       entry->key);
        return;
    }
    variable->is_on_the_way = true;
    each_mention(variable->language, variable->formula, derive,
                 &(struct derivation){checker, derivation->checks, derivation->depth + 1});
    variable->is_on_the_way = false;
    variable->is_current = true;
    if (variable->is_faulty || (variable->is_faulty = derivation->checks && !check_formula(checker, variable, entry)))
        return;
    struct weir_error error = {0};
    parameter->failure = NULL;
    if (work_out(checker, variable, &error))
        return;
    variable_take(parameter, NULL, &checker->arena, &error);
    checker->arena.exhausted |= !error.message[0];
    if (parameter->is_pending)
        return;
    const char *failure = weir_format(&checker->arena, "%s cannot be worked out: %s", entry->key, error.message);
    if (derivation->checks)
        checker_report(checker, entry->line, NULL, "%s", failure);
    else
        parameter->failure = failure;
}

void checker_derive_variables(struct checker *checker, bool checks)
{
    WEIR_EACH (variable, checker->variables, checker->plan.parameter_count)
        variable->is_current = false;
    WEIR_EACH (parameter, checker->plan.parameters, checker->plan.parameter_count)
        if (parameter->is_derived)
            derive(&(struct derivation){.checker = checker, .checks = checks}, span_of(parameter->name));
}

void check_sample_variable(struct check *check, const char *name, const char *value, bool is_literal)
{
    struct checker *checker = check->checker;
    const struct variable_facts *variable = name ? checker_variable(checker, span_of(name)) : NULL;
    if (!variable || variable->is_given || variable->formula)
        return;
    struct weir_parameter *parameter = &checker->plan.parameters[variable->index];
    if (variable_take(parameter, value, check->arena, &(struct weir_error){0}) && is_literal)
        variable_make_literal(parameter, check->arena);
    checker_derive_variables(checker, false);
}

void check_sample_assignments(struct check *check, const char *key)
{
    size_t count;
    const struct weir_node *entries = setting_items(&check->settings, key, &count);
    WEIR_EACH (entry, entries, count) {
        struct weir_parameter result;
        if (entry->text && plan_evaluate(check->plan, entry->text, check->arena, &result, &(struct weir_error){0}))
            check_sample_variable(check, entry->key, result.is_null ? NULL : result.value, result.pattern != NULL);
    }
}

/* ---- Checking what mentions or sets one */

bool checker_fit_template(struct checker *checker, const struct weir_node *node, const char *key, const char *text)
{
    struct weir_error error = {0};
    return plan_expand(&checker->plan, text, EXPAND_MESSAGE, &checker->arena, &error) ||
           checker_report(checker, node->line, key, "%s", weir_error_text(&error));
}

bool checker_fit_expression(struct checker *checker, const struct weir_node *node, const char *key, const char *text,
                            struct weir_type *type)
{
    struct weir_expression_scope scope = plan_scope(&checker->plan);
    struct weir_expression_error error = {0};
    *type = TYPE_OF(WEIR_KIND_COUNT);
    if (is_bare_null(text) || weir_expression_check(checker->arena.memory, &scope, text, type, &error) ||
        (error.in_row && plan_inheritance(&checker->plan, WEIR_EXPRESSION_TEXT, text).is_pending))
        return true;
    checker->arena.exhausted |= !error.cause.message[0];
    return checker_report(checker, node->line, key, "%s: %s", node->key, error.cause.message);
}

bool checker_fit_type(struct checker *checker, const struct weir_node *node, const char *key,
                      const struct weir_parameter *variable, struct weir_type type)
{
    if (type.kind == WEIR_KIND_COUNT)
        return true;
    enum weir_kind to = variable->type.kind;
    bool widens = (weir_type_is_number(variable->type) && weir_type_is_number(type)) ||
                  (type.kind == WEIR_DATE && to == WEIR_TIMESTAMP);
    if (type.kind != WEIR_BYTES && (to == type.kind || to == WEIR_TEXT || widens))
        return true;
    return checker_report(checker, node->line, key,
                          "%s is %s, and would be given %s; cast the value, or change its type", variable->name,
                          weir_type_label(variable->type).text, weir_type_label(type).text);
}

const struct weir_parameter *checker_settable(struct checker *checker, const struct weir_node *node, const char *key,
                                              const char *name)
{
    const struct variable_facts *variable = checker_variable(checker, span_of(name));
    if (variable && !variable->formula)
        return &checker->plan.parameters[variable->index];
    struct weir_spelling spelling = {.wanted = name};
    WEIR_EACH (parameter, checker->plan.parameters, checker->plan.parameter_count)
        weir_spelling_offer(&spelling, parameter->name);
    if (variable)
        checker_report(checker, node->line, key, "%s is worked out from other parameters, so nothing can set it", name);
    else
        checker_report(checker, node->line, key, "there is no variable %s%s", name,
                       spelling.best ? weir_spelling_hint(&spelling).text : "; add it under parameters");
    return NULL;
}

bool check_variable_takes(struct check *check, const char *key, const char *name, struct weir_type type)
{
    const struct weir_node *node = weir_node_get(check->settings.node, key);
    const struct weir_parameter *variable = checker_settable(check->checker, node, key, name);
    return variable && checker_fit_type(check->checker, node, key, variable, type);
}
