#include "designer/model/joins.h"
#include "designer/model/pairing.h"
#include "views/nullable_text.h"

#include <stdlib.h>
#include <string.h>

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && strcmp(text + length - ending_length, ending) == 0;
}

/* `whole` asks for the bare word, such as "id". */
static bool sounds_like_key(const char *name, bool whole)
{
    static const char *const endings[] = {"id", "key", "code", "no", "num", "number", "ident", "ref", "sku"};
    for (size_t i = 0; i < WEIR_COUNT(endings); i++)
        if (whole ? same_text(name, endings[i]) : ends_with(name, endings[i]))
            return true;
    return false;
}

/* The name of the source that an input starts from, or else the component's table. */
static const char *side_name(const struct weir_component *component, size_t input)
{
    const struct weir_component *from = input < component->input_count ? component->inputs[input].from : NULL;
    if (!from)
        return text_or(text_of_kind(component, WEIR_PROPERTY_TABLE), component->name);
    while (from->input_count && from->inputs[0].from)
        from = from->inputs[0].from;
    return from->name;
}

/* Enough of a table's name to be found in its singular: "countr" of countries. */
static const char *stem_of(struct weir_arena *arena, const char *name)
{
    const char *plain = bare_name(arena, name);
    int ending = ends_with(plain, "ies") ? 3 : ends_with(plain, "s");
    return weir_format(arena, "%.*s", (int)strlen(plain) - ending, plain);
}

struct join_side {
    const struct weir_schema *schema;
    const char **names;
    const char *stem;
};

/* customer_id on one side, and id on the side called customers. */
static bool refers_to(const char *name, const struct join_side *side, const char *key)
{
    return *side->stem && strstr(name, side->stem) && sounds_like_key(key, true);
}

static int score_pair(const struct join_side *left, size_t left_column, const struct join_side *right,
                      size_t right_column)
{
    const char *first = left->names[left_column], *second = right->names[right_column];
    struct weir_type left_type = left->schema->fields[left_column].type;
    struct weir_type right_type = right->schema->fields[right_column].type;
    int score = 0;
    if (same_text(first, second))
        score = sounds_like_key(first, true)
                    ? 10
                    : 10 + 6 * sounds_like_key(first, false) + 6 * !!strstr(first, right->stem);
    else if (refers_to(first, right, second))
        score = 14 + 8 * ends_with(first, second);
    else if (refers_to(second, left, first))
        score = 10 + 8 * ends_with(second, first);
    if (!score)
        return 0;
    bool comparable =
        left_type.kind == right_type.kind || (weir_type_is_number(left_type) && weir_type_is_number(right_type));
    return score + 2 * (right_column == 0) + (left_column == 0) + (comparable ? 20 : 0);
}

static int compare_proposals(const void *left, const void *right)
{
    const struct key_proposal *first = left, *second = right;
    if (first->score != second->score)
        return second->score - first->score;
    if (first->left != second->left)
        return first->left < second->left ? -1 : 1;
    return first->right < second->right ? -1 : 1;
}

static struct join_side read_side(const struct weir_component *component, enum weir_columns_from from,
                                  struct weir_arena *arena)
{
    const struct weir_schema *schema = columns_from(component, from);
    const char **names = WEIR_ARENA_NEW(arena, const char *, schema->count);
    for (size_t i = 0; names && i < schema->count; i++)
        names[i] = bare_name(arena, schema->fields[i].name);
    return (struct join_side){schema, names, stem_of(arena, side_name(component, from == WEIR_FROM_OTHER_SIDE))};
}

struct key_proposals propose_join_keys(const struct weir_component *component, struct weir_arena *arena)
{
    struct key_proposals proposals = {0};
    struct join_side left = read_side(component, WEIR_FROM_INPUT, arena);
    struct join_side right = read_side(component, WEIR_FROM_OTHER_SIDE, arena);
    for (size_t i = 0; left.names && i < left.schema->count; i++) {
        for (size_t j = 0; right.names && j < right.schema->count; j++) {
            struct key_proposal pair = {&left.schema->fields[i], &right.schema->fields[j],
                                        score_pair(&left, i, &right, j)};
            if (pair.score && WEIR_ARENA_EXTEND(arena, proposals.items, proposals.count))
                proposals.items[proposals.count++] = pair;
        }
    }
    if (proposals.count)
        qsort(proposals.items, proposals.count, sizeof *proposals.items, compare_proposals);
    return proposals;
}

const struct weir_property *other_side_picks(const struct weir_component *component)
{
    const struct weir_property *picks = property_of_kind(component, WEIR_PROPERTY_PICKS);
    bool joins = property_of_kind(component, WEIR_PROPERTY_KEY_PAIRS);
    return joins && picks && picks->columns_from == WEIR_FROM_OTHER_SIDE ? picks : NULL;
}

static void pick_all_but_keys(const struct weir_component *component, struct entries *picks)
{
    const struct weir_property *property = property_of_kind(component, WEIR_PROPERTY_KEY_PAIRS);
    struct entries keys = entries_read(picks->arena, property->kind, weir_node_get(component->node, property->key));
    const struct weir_schema *other = columns_from(component, WEIR_FROM_OTHER_SIDE);
    for (size_t i = 0; i < other->count; i++) {
        bool is_key = false;
        for (size_t key = 0; key < keys.count; key++)
            is_key |= weir_names_match(keys.items[key].value, other->fields[i].name);
        if (!is_key)
            entries_add(picks, (struct property_entry){.name = other->fields[i].name});
    }
}

static const char *free_column_name(const struct weir_component *component, const char *name, struct weir_arena *arena)
{
    const char *prefixed = weir_format(arena, "%s_%s", side_name(component, 1), name), *free_name = prefixed;
    for (int number = 2; weir_schema_find(columns_from(component, WEIR_FROM_INPUT), free_name) >= 0 ||
                         weir_schema_find(columns_from(component, WEIR_FROM_OTHER_SIDE), free_name) >= 0;
         number++)
        free_name = weir_format(arena, "%s_%d", prefixed, number);
    return free_name;
}

bool rename_clashing_columns(const struct edit_context *edit, const struct weir_component *component,
                             struct weir_text *renamed)
{
    const struct weir_property *property = other_side_picks(component);
    if (!property)
        return true;
    struct entries picks = entries_read(edit->arena, property->kind, weir_node_get(component->node, property->key));
    if (!picks.count)
        pick_all_but_keys(component, &picks);
    WEIR_EACH (pick, picks.items, picks.count) {
        if (weir_schema_find(columns_from(component, WEIR_FROM_INPUT), text_or(pick->value, pick->name)) < 0)
            continue;
        pick->value = free_column_name(component, pick->name, edit->arena);
        weir_text_format(renamed, "%s%s as %s", renamed->length ? ", " : "", pick->name, pick->value);
    }
    return !renamed->length || entries_write(edit, component->name, property->key, &picks);
}
