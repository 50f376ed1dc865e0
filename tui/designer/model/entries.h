/* A list or map property as plain entries, so that one editor serves every kind. */
#pragma once

#include "designer/model/edit_context.h"

/* kind           name           value
 * lists, keys    the item       NULL
 * picks          the column     its new name, or NULL
 * key pairs      one column     the other
 * key positions  the column     NULL: the entries are in key order
 * other maps     the key        the value */
struct property_entry {
    const char *name, *value;
    bool descending, nocase, nopad;
};

struct entries {
    enum weir_property_kind kind;
    struct weir_arena *arena;
    struct property_entry *items;
    size_t count;
};

/* `node` may be NULL. The text is borrowed from it. */
struct entries entries_read(struct weir_arena *arena, enum weir_property_kind kind, const struct weir_node *node);
/* NULL when there are no entries, or when the arena is exhausted. */
const struct weir_node *entries_value(const struct entries *entries);
bool entries_write(const struct edit_context *edit, const char *component, const char *key,
                   const struct entries *entries);

/* By the rule for column names. */
struct property_entry *entries_find(const struct entries *entries, const char *name);
void entries_add(struct entries *entries, struct property_entry entry);
/* In place of the one with that name, or else at the end. */
void entries_put(struct entries *entries, const char *name, struct property_entry entry);
void entries_remove(struct entries *entries, const struct property_entry *entry);
/* Exchanges it with the one before or after; false at the ends. */
bool entries_shift(struct entries *entries, struct property_entry *entry, int by);

/* " desc nocase" */
struct weir_label entry_options(const struct property_entry *entry);
