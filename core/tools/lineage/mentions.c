/* Finds the columns that a component's properties name, by their kinds. It needs no sound check. */
#include "project/mentions.h"
#include "base/characters.h"
#include "data/expr/lexer.h"
#include "plan/component.h"
#include "weir/lineage.h"

#include <strings.h>

struct search {
    const struct weir_component *component;
    struct weir_arena *arena;
    struct weir_mention at; /* all but the span and the name */
    struct weir_mention *found;
    size_t count;
};

static const char *text_at(const struct search *search)
{
    return search->at.is_key ? search->at.node->key : search->at.node->text;
}

static void add(struct search *search, struct span span, enum weir_spelt_as spelling, const char *name)
{
    struct weir_mention mention = search->at;
    mention.offset = (size_t)(span.bytes - text_at(search));
    mention.length = span.length;
    mention.spelling = spelling;
    mention.name = name ? name : weir_arena_copy(search->arena, span.bytes, span.length);
    if (mention.name && WEIR_ARENA_EXTEND(search->arena, search->found, search->count))
        search->found[search->count++] = mention;
}

static bool is_column(const struct search *search, const char *name)
{
    return name && weir_schema_find(weir_input_columns(search->component, search->at.input), name) >= 0;
}

static void find_in_key(struct search *search)
{
    char *name = weir_arena_text(search->arena, text_at(search));
    while (name && !is_column(search, name) && weir_key_take_option(name, true, &(struct weir_key){0}))
        continue;
    if (name)
        add(search, (struct span){text_at(search), strlen(name)}, WEIR_SPELT_PLAINLY, name);
}

static const char *unbracketed(struct weir_arena *arena, struct span span)
{
    char *name = WEIR_ARENA_NEW(arena, char, span.length), *out = name;
    for (size_t i = 1; name && i + 1 < span.length; i += span.bytes[i] == ']' ? 2 : 1)
        *out++ = span.bytes[i];
    return name;
}

static void find_in_expression(struct search *search, const char *at)
{
    for (size_t length; *at; at += MAX(length, 1)) {
        bool is_variable = *at == '@';
        at += is_variable && at[1];
        length = *at == '"' ? string_length(at) : *at == '[' ? bracketed_length(at) : word_length(at);
        if (is_digit(*at))
            length = strspn(at, "0123456789.abcdefxlABCDEFXLuU");
        if (!length || is_variable || *at == '"' || is_digit(*at))
            continue;
        struct span span = {at, length};
        char next = at[length + strspn(at + length, " \t\r\n")];
        if (*at == '[' && next != '.')
            add(search, span, WEIR_SPELT_IN_EXPRESSION, unbracketed(search->arena, span));
        else if (next != '(' && next != '.' && !span_is_word(span, "TRUE") && !span_is_word(span, "FALSE") &&
                 !span_is_word(span, "NULL"))
            add(search, span, WEIR_SPELT_IN_EXPRESSION, NULL);
    }
}

/* A call's first argument may be a name as it stands, spaces and all. */
static void find_in_call(struct search *search)
{
    const char *start = strchr(text_at(search), '('), *close = strrchr(text_at(search), ')');
    if (!start || !close || close < start)
        return;
    start += 1 + strspn(start + 1, " ");
    if (strncasecmp(start, "distinct ", strlen("distinct ")) == 0 &&
        !is_column(search, copy_trimmed(search->arena, start, close)))
        start += strlen("distinct ");
    const char *ends[] = {close, start + strcspn(start, ",")};
    WEIR_EACH (end, ends, WEIR_COUNT(ends)) {
        if (*end >= start && is_column(search, copy_trimmed(search->arena, start, *end))) {
            add(search, span_trim((struct span){start, (size_t)(*end - start)}), WEIR_SPELT_IN_EXPRESSION, NULL);
            return;
        }
    }
    find_in_expression(search, start);
}

static void take_marker(void *context, struct span name)
{
    struct search *search = context;
    size_t quotes = name.bytes[-1] != ':';
    add(search, (struct span){name.bytes - quotes, name.length + 2 * quotes}, WEIR_SPELT_IN_SQL,
        weir_arena_copy(search->arena, name.bytes, name.length));
}

static size_t other_input(const struct weir_component *component)
{
    for (size_t i = 1; i < component->input_count; i++) {
        const struct weir_property *property =
            weir_property_find(component->type->properties, component->inputs[i].property);
        if (property && property->kind == WEIR_PROPERTY_INPUT)
            return i;
    }
    return WEIR_OWN_TABLE;
}

static bool keys_name_columns(const struct weir_property *property)
{
    if (property->kind == WEIR_PROPERTY_TEXT_MAP)
        return strcmp(property->key, "paths") == 0 || strcmp(property->key, "widths") == 0;
    return weir_property_names(property, WEIR_NAMES_COLUMN) &&
           weir_property_form(property->kind)->shape == WEIR_SHAPE_MAP;
}

static void find_in_value(struct search *search)
{
    const struct weir_property *property = search->at.property;
    enum weir_property_kind kind = property->kind;
    if (kind == WEIR_PROPERTY_KEY_PAIRS)
        search->at.input = other_input(search->component);
    if (kind == WEIR_PROPERTY_KEYS || kind == WEIR_PROPERTY_KEY_PAIRS)
        find_in_key(search);
    else if (kind == WEIR_PROPERTY_AGGREGATES)
        find_in_call(search);
    else if (weir_property_form(kind)->language == WEIR_EXPRESSION_TEXT)
        find_in_expression(search, text_at(search));
    else if (kind == WEIR_PROPERTY_SQL && search->component->internal->def->traits.writes_to_database)
        each_mention(WEIR_SQL_TEXT, text_at(search), take_marker, search);
    else if (kind == WEIR_PROPERTY_VARIABLE_MAP || strcmp(property->key, "other_values") == 0 ||
             (weir_property_names(property, WEIR_NAMES_COLUMN) && !keys_name_columns(property)))
        add(search, span_of(text_at(search)), WEIR_SPELT_PLAINLY, NULL);
}

static void find_in_node(struct search *search, const struct weir_property *property, const struct weir_node *node)
{
    const struct weir_component *component = search->component;
    bool is_other = property->columns_from == WEIR_FROM_OTHER_SIDE || component->type->group == WEIR_SOURCE;
    WEIR_EACH (item, node->items, node->count)
        find_in_node(search, property, item);
    if (!node->text || node->is_null)
        return;
    search->at = (struct weir_mention){property, node, .is_key = true, .input = is_other ? other_input(component) : 0};
    if (node->key && property->kind == WEIR_PROPERTY_KEY_PAIRS)
        find_in_key(search);
    else if (node->key && keys_name_columns(property))
        add(search, span_of(node->key), WEIR_SPELT_PLAINLY, NULL);
    search->at.is_key = false;
    find_in_value(search);
}

size_t weir_column_mentions(const struct weir_component *component, const struct weir_node *node,
                            struct weir_arena *arena, struct weir_mention **mentions)
{
    struct search search = {.component = component, .arena = arena};
    for (size_t i = 0; component->type && component->type->properties[i]; i++) {
        const struct weir_property *property = component->type->properties[i];
        const struct weir_node *value = weir_node_get(node, property->key);
        if (value)
            find_in_node(&search, property, value);
    }
    *mentions = search.found;
    return search.count;
}
