/* Checks what a file says against the property tables. */
#include "plan/checker.h"

#include <string.h>

static bool fit_item(struct checker *checker, const struct weir_property *property, const struct weir_node *item)
{
    const char *key = property->key;
    if (item->kind == WEIR_MAP && !item->key && weir_property_form(property->kind)->shape == WEIR_SHAPE_MIXED) {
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
    return checker_fit_value(checker, property, item);
}

static bool fit_property(struct checker *checker, const struct weir_property *property, const struct weir_node *node)
{
    const struct weir_property_form *form = weir_property_form(property->kind);
    if (form->shape == WEIR_SHAPE_SCALAR)
        return node->kind == WEIR_SCALAR
                   ? checker_fit_value(checker, property, node)
                   : checker_report(checker, node->line, node->key,
                                    "%s takes one value; if it starts with [ or {, put it in quotes", node->key);
    bool is_empty = node->kind != WEIR_SCALAR && !node->count;
    if (form->shape == WEIR_SHAPE_MAP && node->kind != WEIR_MAP && !is_empty)
        return checker_report(checker, node->line, node->key, "%s must be a map, such as %s", node->key, form->example);
    if (form->shape == WEIR_SHAPE_LIST && node->kind == WEIR_MAP && !is_empty)
        return checker_report(checker, node->line, node->key, "%s must be a list, such as [a, b]", node->key);
    bool fits = node->kind != WEIR_SCALAR || checker_fit_value(checker, property, node);
    for (size_t i = 0; node->kind != WEIR_SCALAR && i < node->count; i++)
        fits &= fit_item(checker, property, &node->items[i]);
    return fits;
}

bool checker_unknown_key(struct checker *checker, const struct weir_node *entry, const struct weir_spelling *spelling)
{
    return weir_starts_with(entry->key, "x-") || checker_report(checker, entry->line, NULL, "unknown key %s%s",
                                                                entry->key, weir_spelling_hint(spelling).text);
}

static void offer_keys(struct weir_spelling *spelling, const struct weir_property *const *properties)
{
    for (; properties && *properties; properties++)
        weir_spelling_offer(spelling, (*properties)->key);
}

static bool fit_entry(struct checker *checker, const struct settings *settings, const struct weir_property *const *also,
                      const char *const *fixed, const struct weir_node *entry)
{
    const struct weir_property *property = weir_property_find(settings->properties, entry->key);
    if (!property)
        property = weir_property_find(also, entry->key);
    if (property)
        return entry->is_null || fit_property(checker, property, entry);
    struct weir_spelling spelling = {.wanted = entry->key};
    for (; *fixed; fixed++) {
        if (strcmp(entry->key, *fixed) == 0)
            return true;
        weir_spelling_offer(&spelling, *fixed);
    }
    offer_keys(&spelling, settings->properties);
    offer_keys(&spelling, also);
    return checker_unknown_key(checker, entry, &spelling);
}

static bool is_given(const struct settings *settings, const struct weir_property *property)
{
    const struct weir_node *node = setting_node(settings, property->key);
    return node &&
           (node->kind == WEIR_SCALAR || node->count || weir_property_form(property->kind)->shape == WEIR_SHAPE_MIXED);
}

enum fit checker_fit_properties(struct checker *checker, const struct settings *settings,
                                const struct weir_property *const *also, const char *const *fixed)
{
    const struct weir_node *map = settings->node;
    bool fits = true, complete = true;
    for (size_t i = 0; i < map->count; i++)
        fits &= fit_entry(checker, settings, also, fixed, &map->items[i]);
    for (const struct weir_property *const *next = settings->properties; next && *next; next++) {
        const struct weir_property *property = *next;
        if (!property->required || is_given(settings, property))
            continue;
        bool is_input = weir_property_names(property, WEIR_NAMES_INPUT);
        complete = checker_report(checker, map->line, property->key,
                                  is_input ? "nothing is wired to its %s" : "%s is not set yet", property->key);
    }
    return !fits ? UNFIT : complete ? FITS : INCOMPLETE;
}
