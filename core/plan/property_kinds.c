/* The kinds of property, a row for each, and how a value of each is checked. */
#include "plan/checker.h"
#include "plan/registry.h"
#include "project/mentions.h"
#include "project/passwords.h"

#include <inttypes.h>
#include <string.h>

static const char *join_choices(struct checker *checker, const char *const *choices)
{
    struct weir_text text = {.memory = checker->arena.memory};
    for (size_t i = 0; choices[i]; i++)
        weir_text_format(&text, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    return weir_text_keep(&text, &checker->arena);
}

static bool expected(struct checker *checker, const struct weir_property *property, const struct weir_node *node,
                     const char *what)
{
    return checker_report(checker, node->line, property->key, "%s must be %s, not %s", property->key, what,
                          weir_excerpt(node->text, strlen(node->text)).text);
}

static bool fit_number(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    bool whole = property->kind == WEIR_PROPERTY_INT;
    int64_t integer;
    double number;
    if ((!whole || text_as_int(node->text, &integer)) && text_as_number(node->text, &number) &&
        number >= (double)property->min && (!property->max || number <= (double)property->max))
        return true;
    struct weir_label max = property->max ? weir_label_format("to %" PRId64, property->max) : weir_label_format("up");
    return expected(
        checker, property, node,
        weir_label_format("a %snumber from %" PRId64 " %s", whole ? "whole " : "", property->min, max.text).text);
}

static bool fit_connection(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    const char *name = property->kind == WEIR_PROPERTY_CONNECTION ? node->text : node->key;
    unsigned line = node->line;
    const struct weir_node *connections = weir_node_get(checker->plan.root, "connections");
    const struct weir_node *connection = weir_node_get(connections, name);
    if (!connection) {
        struct weir_spelling spelling = {.wanted = name};
        for (size_t i = 0; connections && connections->kind == WEIR_MAP && i < connections->count; i++)
            weir_spelling_offer(&spelling, connections->items[i].key);
        return checker_report(checker, line, property->key, "there is no connection named %s%s", name,
                              spelling.best ? weir_spelling_hint(&spelling).text : "; add it under connections");
    }
    if (!checker_connection_fits(checker, connection))
        return checker_report(checker, line, property->key, "the connection %s has a problem, near line %u%s", name,
                              connection->line % ENVIRONMENT_LINES,
                              weir_node_is_from_environment(connection) ? " of the environment" : "");
    const struct connection_def *def = connection_def_find(weir_node_text(connection, "type"));
    if (property->choices && text_as_choice(def->type.name, property->choices) < 0)
        return checker_report(checker, line, property->key, "%s is a %s connection, and this takes %s", name,
                              def->type.name, join_choices(checker, property->choices));
    return true;
}

static bool fit_sql_step(struct checker *checker, const struct weir_property *property, const struct weir_node *step)
{
    if (!fit_connection(checker, property, step))
        return false;
    const struct connection_def *def = plan_connection_def(&checker->plan, step->key);
    if (!def->execute)
        return checker_report(checker, step->line, property->key, "%s is a %s connection, which runs no SQL", step->key,
                              def->type.name);
    struct weir_error error = {0};
    return def->check_sql(def, &checker->plan, step->text, &checker->arena, &error) ||
           checker_report(checker, step->line, property->key, "%s: %s", property->key, weir_error_text(&error));
}

static bool fit_path(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    struct weir_error error = {0};
    const char *path = weir_plan_resolve_path(&checker->plan, node->text, &checker->arena, &error);
    if (!path)
        return checker_report(checker, node->line, property->key, "%s", weir_error_text(&error));
    return path[0] || checker_report(checker, node->line, property->key, "%s is empty; name a file", node->key);
}

/* The message must not repeat the value. */
static bool fit_secret(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    return is_environment_reference(span_of(node->text)) ||
           checker_report(checker, node->line, property->key,
                          "%s must not be saved in the file; write ${env:NAME}, and set that variable", node->key);
}

static bool fit_bool(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    return text_as_bool(node->text, &(bool){0}) || expected(checker, property, node, "true or false");
}

static bool fit_size(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    return weir_size_parse(node->text, &(uint64_t){0}) || expected(checker, property, node, "a size such as 25MB");
}

static bool fit_choice(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    return text_as_choice(node->text, property->choices) >= 0 ||
           expected(checker, property, node, join_choices(checker, property->choices));
}

static bool fit_duration(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    return text_as_duration(node->text, &(uint64_t){0}) ||
           expected(checker, property, node, "a time such as 30s, 5m or 2h");
}

static bool fit_name(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    bool is_job = property->kind == WEIR_PROPERTY_JOB;
    const struct weir_node *section = weir_node_get(checker->plan.root, is_job ? "jobs" : "flows");
    if (name_table_get(is_job ? &checker->jobs_by_name : &checker->roles, node->text) ||
        (is_job && weir_node_text(checker->component->node, "project")))
        return true;
    struct weir_spelling spelling = {.wanted = node->text};
    for (size_t i = 0; section && section->kind == WEIR_MAP && i < section->count; i++)
        weir_spelling_offer(&spelling, section->items[i].key);
    return checker_report(checker, node->line, property->key, "there is no %s named %s%s", is_job ? "job" : "flow",
                          node->text, weir_spelling_hint(&spelling).text);
}

static bool fit_condition(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    struct weir_type type;
    return checker_fit_expression(checker, node, property->key, node->text, &type) &&
           (type.kind == WEIR_BOOL || type.kind == WEIR_KIND_COUNT ||
            checker_report(checker, node->line, property->key,
                           "%s must be true or false, and this is %s; compare it with something", property->key,
                           weir_type_label(type).text));
}

static bool fit_template(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    return checker_fit_template(checker, node, property->key, node->text);
}

static bool fit_variable(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    return checker_settable(checker, node, property->key, variable_named_by(property, node)) != NULL;
}

static bool fit_assignment(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    const struct weir_parameter *variable = checker_settable(checker, node, property->key, node->key);
    struct weir_type type;
    return variable && checker_fit_expression(checker, node, property->key, node->text, &type) &&
           checker_fit_type(checker, node, property->key, variable, type);
}

static const struct {
    struct weir_property_form form;
    /* Given the scalar, or each one in a list or map. NULL leaves it all to the component's own check. */
    bool (*fit)(struct checker *checker, const struct weir_property *property, const struct weir_node *node);
} kinds[] = {
    [WEIR_PROPERTY_TEXT] = {.form = {.wording = "text"}},
    [WEIR_PROPERTY_BOOL] = {.form = {.json_schema = "{\"type\": \"boolean\"}", .wording = "`true`, `false`"},
                            .fit = fit_bool},
    [WEIR_PROPERTY_INT] = {.form = {.has_range = true,
                                    .json_schema = "{\"type\": \"integer\"}",
                                    .wording = "whole number"},
                           .fit = fit_number},
    [WEIR_PROPERTY_NUMBER] = {.form = {.has_range = true, .json_schema = "{\"type\": \"number\"}", .wording = "number"},
                              .fit = fit_number},
    [WEIR_PROPERTY_SIZE] = {.form = {.wording = "size, as `25MB`"}, .fit = fit_size},
    [WEIR_PROPERTY_CHOICE] = {.form = {.json_schema = "{}"}, .fit = fit_choice},
    [WEIR_PROPERTY_READ_PATH] = {.form = {.names = WEIR_NAMES_FILE, .wording = "path"}, .fit = fit_path},
    [WEIR_PROPERTY_WRITE_PATH] = {.form = {.names = WEIR_NAMES_FILE, .wording = "path"}, .fit = fit_path},
    [WEIR_PROPERTY_SECRET] = {.form = {.json_schema =
                                           "{\"type\": \"string\", \"pattern\": \"^\\\\$\\\\{env:[^}]+\\\\}$\"}",
                                       .wording = "`${env:NAME}`"},
                              .fit = fit_secret},
    [WEIR_PROPERTY_INPUT] = {.form = {.names = WEIR_NAMES_INPUT, .wording = "input"}},
    [WEIR_PROPERTY_CONNECTION] = {.form = {.names = WEIR_NAMES_CONNECTION, .wording = "connection"},
                                  .fit = fit_connection},
    [WEIR_PROPERTY_TABLE] = {.form = {.names = WEIR_NAMES_TABLE, .wording = "table"}},
    [WEIR_PROPERTY_SQL] = {.form = {.language = WEIR_SQL_TEXT, .wording = "SQL"}},
    [WEIR_PROPERTY_SCRIPT] = {.form = {.language = WEIR_LUA_TEXT, .wording = "Lua"}},
    [WEIR_PROPERTY_COLUMN] = {.form = {.names = WEIR_NAMES_COLUMN, .wording = "column"}},
    [WEIR_PROPERTY_TEXTS] = {.form = {.shape = WEIR_SHAPE_LIST, .wording = "`[text, …]`"}},
    [WEIR_PROPERTY_INPUTS] = {.form = {.shape = WEIR_SHAPE_LIST, .names = WEIR_NAMES_INPUT, .wording = "`[input, …]`"}},
    [WEIR_PROPERTY_COLUMNS] = {.form = {.shape = WEIR_SHAPE_LIST,
                                        .names = WEIR_NAMES_COLUMN,
                                        .wording = "`[column, …]`"}},
    [WEIR_PROPERTY_KEYS] = {.form = {.shape = WEIR_SHAPE_LIST,
                                     .names = WEIR_NAMES_COLUMN,
                                     .wording = "`[a, b desc, c nocase]`"}},
    [WEIR_PROPERTY_PICKS] = {.form = {.shape = WEIR_SHAPE_MIXED,
                                      .names = WEIR_NAMES_COLUMN,
                                      .wording = "`[a, b]` or `{new: old}`"}},
    [WEIR_PROPERTY_KEY_PAIRS] = {.form = {.shape = WEIR_SHAPE_MAP,
                                          .names = WEIR_NAMES_COLUMN,
                                          .example = "{CustomerId: Id}",
                                          .wording = "`{column: other}`"}},
    [WEIR_PROPERTY_COLUMN_TYPES] = {.form = {.shape = WEIR_SHAPE_MAP,
                                             .names = WEIR_NAMES_COLUMN,
                                             .example = "{Id: int, Total: \"decimal(9,2)\"}",
                                             .wording = "`{column: type}`"}},
    [WEIR_PROPERTY_KEY_POSITIONS] = {.form = {.shape = WEIR_SHAPE_MAP,
                                              .names = WEIR_NAMES_COLUMN,
                                              .example = "{Id: 1}",
                                              .wording = "`{column: 1, other: -2}`"}},
    [WEIR_PROPERTY_EXPRESSIONS] = {.form = {.shape = WEIR_SHAPE_MAP,
                                            .names = WEIR_NAMES_NEW,
                                            .language = WEIR_EXPRESSION_TEXT,
                                            .example = "{name: expression}",
                                            .wording = "`{name: expression}`"}},
    [WEIR_PROPERTY_AGGREGATES] = {.form = {.shape = WEIR_SHAPE_MAP,
                                           .names = WEIR_NAMES_NEW,
                                           .language = WEIR_EXPRESSION_TEXT,
                                           .example = "{Total: sum(Amount)}",
                                           .wording = "`{name: sum(x)}`"}},
    [WEIR_PROPERTY_TEXT_MAP] = {.form = {.shape = WEIR_SHAPE_MAP,
                                         .names = WEIR_NAMES_NEW,
                                         .example = "{name: value}",
                                         .wording = "`{name: text}`"}},
    [WEIR_PROPERTY_SQL_STEPS] = {.form = {.shape = WEIR_SHAPE_MAP,
                                          .names = WEIR_NAMES_CONNECTION,
                                          .language = WEIR_SQL_TEXT,
                                          .example = "{connection: SQL}",
                                          .wording = "`{connection: SQL}`"},
                                 .fit = fit_sql_step},
    [WEIR_PROPERTY_FLOW] = {.form = {.names = WEIR_NAMES_FLOW, .wording = "flow"}, .fit = fit_name},
    [WEIR_PROPERTY_JOB] = {.form = {.names = WEIR_NAMES_JOB, .wording = "job"}, .fit = fit_name},
    [WEIR_PROPERTY_DURATION] = {.form = {.wording = "time, as `30s`, `5m` or `2h`"}, .fit = fit_duration},
    [WEIR_PROPERTY_CONDITION] = {.form = {.language = WEIR_EXPRESSION_TEXT, .wording = "expression"},
                                 .fit = fit_condition},
    [WEIR_PROPERTY_TEMPLATE] = {.form = {.wording = "text, with `${name}`"}, .fit = fit_template},
    [WEIR_PROPERTY_TEMPLATES] = {.form = {.shape = WEIR_SHAPE_LIST, .wording = "`[text, …]`, with `${name}`"},
                                 .fit = fit_template},
    [WEIR_PROPERTY_VARIABLE] = {.form = {.names = WEIR_NAMES_VARIABLE, .wording = "variable"}, .fit = fit_variable},
    [WEIR_PROPERTY_VARIABLES] = {.form = {.shape = WEIR_SHAPE_LIST,
                                          .names = WEIR_NAMES_VARIABLE,
                                          .wording = "`[variable, …]`"},
                                 .fit = fit_variable},
    [WEIR_PROPERTY_VARIABLE_MAP] = {.form = {.shape = WEIR_SHAPE_MAP,
                                             .names = WEIR_NAMES_VARIABLE,
                                             .example = "{variable: column}",
                                             .wording = "`{variable: column}`"},
                                    .fit = fit_variable},
    [WEIR_PROPERTY_ASSIGNMENTS] = {.form = {.shape = WEIR_SHAPE_MAP,
                                            .names = WEIR_NAMES_VARIABLE,
                                            .language = WEIR_EXPRESSION_TEXT,
                                            .example = "{variable: expression}",
                                            .wording = "`{variable: expression}`"},
                                   .fit = fit_assignment},
};

_Static_assert(WEIR_COUNT(kinds) == WEIR_PROPERTY_KIND_COUNT, "each kind of property needs a row");

const struct weir_property_form *weir_property_form(enum weir_property_kind kind)
{
    return &kinds[kind].form;
}

/* The first variable that stands between these brackets, or NULL. */
static const char *variable_between(struct checker *checker, const char *text, const char *open, const char *close)
{
    while ((text = strstr(text, open))) {
        text += strlen(open);
        text += weir_starts_with(text, "User::") ? strlen("User::") : 0;
        size_t length = strcspn(text, "{}[]");
        const char *name = text[length] == *close ? weir_arena_copy(&checker->arena, text, length) : NULL;
        if (name && plan_parameter(&checker->plan, name))
            return name;
    }
    return NULL;
}

/* A variable that is written as for another place would pass for plain text. */
static bool fit_mentions(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    enum weir_language language = kinds[property->kind].form.language;
    bool is_sql = language == WEIR_SQL_TEXT && !is_one_mention(node->text);
    const char *name = NULL;
    if ((is_sql || language == WEIR_EXPRESSION_TEXT) && (name = variable_between(checker, node->text, "${", "}")))
        return checker_report(checker, node->line, property->key,
                              is_sql ? "in SQL, ${%s} is written :%s, outside quotes"
                                     : "in an expression, ${%s} is written @[%s], outside quotes",
                              name, name);
    if (kinds[property->kind].fit == fit_path || kinds[property->kind].fit == fit_template)
        name = variable_between(checker, node->text, "@[", "]");
    return !name || checker_report(checker, node->line, property->key, "in %s, @[%s] is written ${%s}", property->key,
                                   name, name);
}

bool checker_fit_value(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    return fit_mentions(checker, property, node) &&
           (!kinds[property->kind].fit || kinds[property->kind].fit(checker, property, node));
}
