/* Decides which written entry, if any, each item of a changed collection is to be copied from. */
#include "project/patch.h"
#include "weir/edit.h"

#include <string.h>

struct entry_matcher {
    struct patcher *patcher;
    const struct weir_node_place *place;
    const struct weir_node *collection;
    struct pairings *pairings;
};

static void pair(struct entry_matcher *matcher, size_t index, const struct weir_node_place *written)
{
    struct pairings *pairings = matcher->pairings;
    if (!written || written->parent != matcher->place || written->is_merge || pairings->pairs[index].written ||
        pairings->kept[written->index])
        return;
    pairings->pairs[index].written = written;
    pairings->kept[written->index] = true;
}

/* What an entry is known by: its key, or in a list its text. */
static const char *label_of(const struct weir_node *item)
{
    return item->key ? item->key : item->text;
}

/* An item that the edit left in the tree knows its place. A new one is matched by label, or in a list by position. */
static void pair_items(struct entry_matcher *matcher)
{
    const struct weir_node_place *place = matcher->place;
    const struct weir_node *items = matcher->collection->items;
    size_t count = matcher->collection->count;
    for (size_t i = 0; i < count; i++)
        pair(matcher, i, items[i].place);

    struct name_table unpaired = {.arena = &matcher->patcher->arena};
    for (size_t i = place->entry_count; i-- > 0;)
        if (!matcher->pairings->kept[i] && label_of(&place->entries[i]->value))
            name_table_put(&unpaired, label_of(&place->entries[i]->value), place->entries[i]);
    for (size_t i = 0; i < count; i++)
        if (label_of(&items[i]))
            pair(matcher, i, name_table_get(&unpaired, label_of(&items[i])));

    for (size_t i = 0; place->value.kind == WEIR_LIST && i < count && i < place->entry_count; i++)
        pair(matcher, i, place->entries[i]);
}

struct item_range {
    size_t first, count;
};

/* Finds the items that `<<` can go on supplying. It can stay only if every key that it brings is still wanted, and if
 * those not overridden stand together and in its order. */
static bool find_inherited(struct entry_matcher *matcher, const struct weir_node *merge, struct item_range *inherited)
{
    struct name_table wanted = {.arena = &matcher->patcher->arena}, seen = wanted;
    const struct item_pairing *pairs = matcher->pairings->pairs;
    for (size_t i = 0; i < matcher->collection->count; i++)
        name_table_put(&wanted, pairs[i].item->key, &pairs[i]);
    if (name_table_get(&wanted, merge->key))
        return false;

    const struct weir_node *sources = merge->kind == WEIR_LIST ? merge->items : merge;
    for (size_t s = 0; s < (merge->kind == WEIR_LIST ? merge->count : 1); s++) {
        for (size_t i = 0; i < sources[s].count; i++) {
            const struct weir_node *offered = &sources[s].items[i];
            const struct item_pairing *found = name_table_get(&wanted, offered->key);
            if (!found)
                return false;
            bool is_shadowed = name_table_get(&seen, offered->key) != NULL;
            name_table_put(&seen, offered->key, offered);
            if (is_shadowed || found->written || !weir_values_equal(offered, found->item))
                continue;
            if (!inherited->count)
                inherited->first = (size_t)(found - pairs);
            if (found != &pairs[inherited->first + inherited->count++])
                return false;
        }
    }
    return true;
}

/* Puts the merge entry in place of the items that it supplies. Where it cannot stay, they are written out. */
static void keep_merge(struct entry_matcher *matcher, const struct weir_node_place *merge)
{
    struct pairings *pairings = matcher->pairings;
    struct item_range inherited = {.first = merge->index < pairings->count ? merge->index : pairings->count};
    bool is_anchored_inside = merge->target && merge->target->start > matcher->place->start;
    if (merge->target && !is_anchored_inside && !alias_stands_for(matcher->patcher, merge, &merge->value))
        return;
    if (!find_inherited(matcher, &merge->value, &inherited))
        return;
    struct item_pairing *first = &pairings->pairs[inherited.first];
    memmove(first + 1, first + inherited.count, (pairings->count - inherited.first - inherited.count) * sizeof *first);
    *first = (struct item_pairing){&merge->value, merge};
    pairings->count = pairings->count + 1 - inherited.count;
    pairings->kept[merge->index] = true;
}

bool pair_entries(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *collection,
                  struct pairings *pairings)
{
    pairings->pairs = WEIR_ARENA_NEW(&patcher->arena, struct item_pairing, collection->count + 1);
    pairings->kept = WEIR_ARENA_NEW(&patcher->arena, bool, place->entry_count);
    pairings->count = collection->count;
    if (!pairings->pairs || !pairings->kept)
        return false;
    for (size_t i = 0; i < collection->count; i++)
        pairings->pairs[i].item = &collection->items[i];

    struct entry_matcher matcher = {patcher, place, collection, pairings};
    pair_items(&matcher);
    for (size_t i = 0; i < place->entry_count; i++)
        if (place->entries[i]->is_merge)
            keep_merge(&matcher, place->entries[i]);
    return true;
}
