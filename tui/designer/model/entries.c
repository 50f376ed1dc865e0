#include "designer/model/entries.h"
#include "views/nullable_text.h"

#include <stdlib.h>
#include <string.h>

/* Takes the options off the end of "Name desc nocase", and gives what is left. */
static const char *read_options(struct weir_arena *arena, const char *text, struct property_entry *entry)
{
    char *rest = weir_arena_text(arena, text);
    struct weir_key key = {0};
    while (rest && weir_key_take_option(rest, true, &key))
        continue;
    entry->descending |= key.descending;
    entry->nocase |= key.nocase;
    entry->nopad |= key.nopad;
    return text_or(rest, "");
}

struct weir_label entry_options(const struct property_entry *entry)
{
    return weir_label_format("%s%s%s", entry->descending ? " desc" : "", entry->nocase ? " nocase" : "",
                             entry->nopad ? " nopad" : "");
}

static void read_item(struct entries *entries, const char *key, const struct weir_node *item)
{
    if (item->kind != WEIR_SCALAR) {
        for (size_t i = 0; i < item->count; i++)
            read_item(entries, item->items[i].key, &item->items[i]);
        return;
    }
    struct property_entry entry = {.name = text_or(key, item->text), .value = key ? item->text : NULL};
    if (entries->kind == WEIR_PROPERTY_PICKS && key)
        entry = (struct property_entry){.name = item->text, .value = key};
    else if (entries->kind == WEIR_PROPERTY_KEYS)
        entry.name = read_options(entries->arena, entry.name, &entry);
    else if (entries->kind == WEIR_PROPERTY_KEY_PAIRS || entries->kind == WEIR_PROPERTY_KEY_POSITIONS)
        entry.value = read_options(entries->arena, item->text, &entry);
    entries_add(entries, entry);
}

static long position_of(const struct property_entry *entry)
{
    return strtol(entry->value, NULL, 10);
}

static int compare_positions(const void *left, const void *right)
{
    long first = labs(position_of(left) % INT32_MAX), second = labs(position_of(right) % INT32_MAX);
    return (first > second) - (first < second);
}

static void put_in_key_order(struct entries *entries)
{
    qsort(entries->items, entries->count, sizeof *entries->items, compare_positions);
    while (entries->count && position_of(entries->items) == 0)
        entries_remove(entries, entries->items);
    WEIR_EACH (entry, entries->items, entries->count) {
        entry->descending = position_of(entry) < 0;
        entry->value = NULL;
    }
}

struct entries entries_read(struct weir_arena *arena, enum weir_property_kind kind, const struct weir_node *node)
{
    struct entries entries = {.kind = kind, .arena = arena};
    if (is_set(node))
        read_item(&entries, NULL, node);
    if (kind == WEIR_PROPERTY_KEY_POSITIONS && entries.count)
        put_in_key_order(&entries);
    return entries;
}

static void write_entry(const struct entries *entries, size_t index, struct weir_node *value)
{
    struct weir_arena *arena = entries->arena;
    struct property_entry entry = entries->items[index];
    const char *key = entry.name, *text = text_or(entry.value, "");
    if (entries->kind == WEIR_PROPERTY_PICKS && entry.value) {
        struct weir_node *renamed = weir_value_map(arena);
        weir_value_add_text(arena, renamed, entry.value, entry.name);
        weir_value_add(arena, value, NULL, renamed);
        return;
    }
    if (weir_property_form(entries->kind)->shape != WEIR_SHAPE_MAP) {
        key = NULL;
        text = entry.name;
    } else if (entries->kind == WEIR_PROPERTY_KEY_POSITIONS) {
        text = weir_format(arena, "%s%zu", entry.descending ? "-" : "", index + 1);
        entry.descending = false;
    }
    weir_value_add_text(arena, value, key, weir_format(arena, "%s%s", text, entry_options(&entry).text));
}

const struct weir_node *entries_value(const struct entries *entries)
{
    if (!entries->count)
        return NULL;
    struct weir_arena *arena = entries->arena;
    struct weir_node *value =
        weir_property_form(entries->kind)->shape == WEIR_SHAPE_MAP ? weir_value_map(arena) : weir_value_list(arena);
    for (size_t i = 0; i < entries->count; i++)
        write_entry(entries, i, value);
    return arena->exhausted ? NULL : value;
}

bool entries_write(const struct edit_context *edit, const char *component, const char *key,
                   const struct entries *entries)
{
    const struct weir_node *value = entries_value(entries);
    return !entries->arena->exhausted &&
           weir_edit_set_property(edit->project, edit->flow, component, key, value, edit->error);
}

struct property_entry *entries_find(const struct entries *entries, const char *name)
{
    /* A program's arguments may differ only in case. */
    for (size_t i = 0; i < entries->count; i++)
        if (same_text(entries->items[i].name, name))
            return &entries->items[i];
    for (size_t i = 0; name && i < entries->count; i++)
        if (weir_names_match(entries->items[i].name, name))
            return &entries->items[i];
    return NULL;
}

void entries_add(struct entries *entries, struct property_entry entry)
{
    if (WEIR_ARENA_EXTEND(entries->arena, entries->items, entries->count))
        entries->items[entries->count++] = entry;
}

void entries_put(struct entries *entries, const char *name, struct property_entry entry)
{
    struct property_entry *old = entries_find(entries, name);
    if (old)
        *old = entry;
    else
        entries_add(entries, entry);
}

void entries_remove(struct entries *entries, const struct property_entry *entry)
{
    size_t index = (size_t)(entry - entries->items);
    entries->count--;
    memmove(&entries->items[index], &entries->items[index + 1], (entries->count - index) * sizeof *entry);
}

bool entries_shift(struct entries *entries, struct property_entry *entry, int by)
{
    size_t target = (size_t)(entry - entries->items) + (size_t)by;
    if (target >= entries->count)
        return false;
    struct property_entry moved = *entry;
    *entry = entries->items[target];
    entries->items[target] = moved;
    return true;
}
