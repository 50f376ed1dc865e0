/* Holds what a file says against the property tables. */
#include "plan/checker.h"
#include "plan/registry.h"

#include <inttypes.h>
#include <string.h>

enum shape { ONE_VALUE, LIST, LIST_OR_MAP, MAP };

static enum shape shape_of(enum weir_property_kind kind)
{
    if (kind == WEIR_PROPERTY_PICKS)
        return LIST_OR_MAP;
    return kind < WEIR_PROPERTY_TEXTS ? ONE_VALUE : kind < WEIR_PROPERTY_PICKS ? LIST : MAP;
}

static const char *map_example(enum weir_property_kind kind)
{
    switch (kind) {
    case WEIR_PROPERTY_KEY_PAIRS:
        return "{CustomerId: Id}";
    case WEIR_PROPERTY_COLUMN_TYPES:
        return "{Id: int, Total: \"decimal(9,2)\"}";
    case WEIR_PROPERTY_KEY_POSITIONS:
        return "{Id: 1}";
    case WEIR_PROPERTY_EXPRESSIONS:
        return "{name: expression}";
    case WEIR_PROPERTY_AGGREGATES:
        return "{Total: sum(Amount)}";
    case WEIR_PROPERTY_SQL_STEPS:
        return "{connection: SQL}";
    default:
        return "{name: value}";
    }
}

static const char *join_choices(struct checker *checker, const char *const *choices)
{
    struct weir_text text = {.memory = checker->arena.memory};
    for (size_t i = 0; choices[i]; i++)
        weir_text_format(&text, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    const char *joined = weir_text_finish(&text, &checker->arena);
    return joined ? joined : "";
}

static bool expected(struct checker *checker, const struct weir_node *node, const char *what)
{
    return checker_report(checker, node->line, node->key, "%s must be %s, not %s", node->key, what,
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
    struct weir_label most = property->max ? weir_label_format("to %" PRId64, property->max) : weir_label_format("up");
    return expected(
        checker, node,
        weir_label_format("a %snumber from %" PRId64 " %s", whole ? "whole " : "", property->min, most.text).text);
}

static bool fit_connection(struct checker *checker, const struct weir_property *property, const char *name,
                           unsigned line)
{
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
        return checker_report(checker, line, property->key, "the connection %s has a problem, near line %u", name,
                              connection->line);
    const struct connection_def *def = connection_def_find(weir_node_text(connection, "type"));
    if (property->choices && text_as_choice(def->type.name, property->choices) < 0)
        return checker_report(checker, line, property->key, "%s is a %s connection, and this takes %s", name,
                              def->type.name, join_choices(checker, property->choices));
    if (property->kind == WEIR_PROPERTY_SQL_STEPS && !def->execute)
        return checker_report(checker, line, property->key, "%s is a %s connection, which runs no SQL", name,
                              def->type.name);
    return true;
}

static bool fit_sql_step(struct checker *checker, const struct weir_property *property, const struct weir_node *step)
{
    if (!fit_connection(checker, property, step->key, step->line))
        return false;
    const struct weir_node *connection = weir_node_get(weir_node_get(checker->plan.root, "connections"), step->key);
    const struct connection_def *def = connection_def_find(weir_node_text(connection, "type"));
    struct weir_error error = {0};
    return def->check_sql(def, &checker->plan, step->text, &checker->arena, &error) ||
           checker_report(checker, step->line, property->key, "%s: %s", property->key, weir_error_text(&error));
}

static bool fit_path(struct checker *checker, const struct settings *settings, const struct weir_node *node)
{
    struct weir_error error = {0};
    const char *path = setting_path(settings, node->key, &checker->arena, &error);
    if (!path)
        return checker_report(checker, node->line, node->key, "%s", weir_error_text(&error));
    return path[0] || checker_report(checker, node->line, node->key, "%s is empty; name a file", node->key);
}

/* The message must not repeat the value. */
static bool fit_secret(struct checker *checker, const struct weir_node *node)
{
    const char *close = strchr(node->text, '}');
    if (weir_starts_with(node->text, "${env:") && close && !close[1])
        return true;
    return checker_report(checker, node->line, node->key,
                          "%s must not be saved in the file; write ${env:NAME}, and set that variable", node->key);
}

static bool fit_value(struct checker *checker, const struct settings *settings, const struct weir_property *property,
                      const struct weir_node *node)
{
    bool flag;
    uint64_t bytes;
    if (node->kind != WEIR_SCALAR)
        return checker_report(checker, node->line, node->key,
                              "%s takes one value; if it starts with [ or {, put it in quotes", node->key);
    switch (property->kind) {
    case WEIR_PROPERTY_BOOL:
        return text_as_bool(node->text, &flag) || expected(checker, node, "true or false");
    case WEIR_PROPERTY_INT:
    case WEIR_PROPERTY_NUMBER:
        return fit_number(checker, property, node);
    case WEIR_PROPERTY_SIZE:
        return weir_size_parse(node->text, &bytes) || expected(checker, node, "a size such as 25MB");
    case WEIR_PROPERTY_CHOICE:
        return text_as_choice(node->text, property->choices) >= 0 ||
               expected(checker, node, join_choices(checker, property->choices));
    case WEIR_PROPERTY_READ_PATH:
    case WEIR_PROPERTY_WRITE_PATH:
        return fit_path(checker, settings, node);
    case WEIR_PROPERTY_SECRET:
        return fit_secret(checker, node);
    case WEIR_PROPERTY_CONNECTION:
        return fit_connection(checker, property, node->text, node->line);
    default:
        return true;
    }
}

static bool fit_item(struct checker *checker, const struct weir_property *property, const struct weir_node *item)
{
    const char *key = property->key;
    if (item->kind == WEIR_MAP && !item->key && property->kind == WEIR_PROPERTY_PICKS) {
        for (size_t i = 0; i < item->count; i++)
            if (!fit_item(checker, property, &item->items[i]))
                return false;
        return true;
    }
    if (item->kind != WEIR_SCALAR)
        return checker_report(checker, item->line, key,
                              "%s: %s takes one value; if it starts with [ or {, put it in quotes", key,
                              item->key ? item->key : "each item");
    if (item->is_null && item->key && !item->text[0])
        return checker_report(checker, item->line, key,
                              "%s: %s has no value; inside { }, a value with a comma needs quotes", key, item->key);
    return property->kind != WEIR_PROPERTY_SQL_STEPS || fit_sql_step(checker, property, item);
}

static bool fit_property(struct checker *checker, const struct settings *settings, const struct weir_property *property,
                         const struct weir_node *node)
{
    enum shape shape = shape_of(property->kind);
    if (shape == ONE_VALUE)
        return fit_value(checker, settings, property, node);
    bool is_empty = node->kind != WEIR_SCALAR && !node->count;
    if (shape == MAP && node->kind != WEIR_MAP && !is_empty)
        return checker_report(checker, node->line, node->key, "%s must be a map, such as %s", node->key,
                              map_example(property->kind));
    if (shape == LIST && node->kind == WEIR_MAP && !is_empty)
        return checker_report(checker, node->line, node->key, "%s must be a list, such as [a, b]", node->key);
    bool fits = true;
    for (size_t i = 0; node->kind != WEIR_SCALAR && i < node->count; i++)
        fits &= fit_item(checker, property, &node->items[i]);
    return fits;
}

bool checker_unknown_key(struct checker *checker, const struct weir_node *entry, const struct weir_spelling *spelling)
{
    return strncmp(entry->key, "x-", 2) == 0 || checker_report(checker, entry->line, NULL, "unknown key %s%s",
                                                               entry->key, weir_spelling_hint(spelling).text);
}

static void offer_keys(struct weir_spelling *spelling, const struct weir_property *const *properties)
{
    for (; properties && *properties; properties++)
        weir_spelling_offer(spelling, (*properties)->key);
}

static bool fit_entry(struct checker *checker, const struct settings *settings, const struct weir_property *const *also,
                      const char *fixed, const struct weir_node *entry)
{
    const struct weir_property *property = weir_property_find(settings->properties, entry->key);
    if (!property)
        property = weir_property_find(also, entry->key);
    if (property)
        return entry->is_null || fit_property(checker, settings, property, entry);
    if (strcmp(entry->key, fixed) == 0)
        return true;
    struct weir_spelling spelling = {.wanted = entry->key};
    weir_spelling_offer(&spelling, fixed);
    offer_keys(&spelling, settings->properties);
    offer_keys(&spelling, also);
    return checker_unknown_key(checker, entry, &spelling);
}

static bool is_given(const struct settings *settings, const struct weir_property *property)
{
    const struct weir_node *node = setting_node(settings, property->key);
    return node && (node->kind == WEIR_SCALAR || node->count || property->kind == WEIR_PROPERTY_PICKS);
}

enum fit checker_fit_properties(struct checker *checker, const struct settings *settings,
                                const struct weir_property *const *also, const char *fixed)
{
    const struct weir_node *map = settings->node;
    bool fits = true, complete = true;
    for (size_t i = 0; i < map->count; i++)
        fits &= fit_entry(checker, settings, also, fixed, &map->items[i]);
    for (const struct weir_property *const *next = settings->properties; next && *next; next++) {
        const struct weir_property *property = *next;
        if (!property->required || is_given(settings, property))
            continue;
        bool is_input = property->kind == WEIR_PROPERTY_INPUT || property->kind == WEIR_PROPERTY_INPUTS;
        complete = checker_report(checker, map->line, property->key,
                                  is_input ? "nothing is wired to its %s" : "%s is not set yet", property->key);
    }
    return !fits ? UNFIT : complete ? FITS : INCOMPLETE;
}
