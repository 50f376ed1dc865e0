/* Edits by key path. */
#include "project/draft.h"

#include <stdlib.h>

/* SIZE_MAX if the key is not an index. */
static size_t parse_index(const char *key)
{
    char *end;
    unsigned long index = strtoul(key, &end, 10);
    return *key >= '0' && *key <= '9' && !*end ? index : SIZE_MAX;
}

static struct weir_node *child(struct weir_node *collection, const char *key)
{
    return collection && collection->kind == WEIR_LIST ? value_item(collection, parse_index(key))
                                                       : value_get(collection, key);
}

struct located_entry {
    struct weir_node *parent, *node;
    const char *key;
};

static struct located_entry locate(struct draft *draft, const char *const *path)
{
    struct located_entry entry = {.node = draft->root, .key = ""};
    for (; *path; path++)
        entry = (struct located_entry){entry.node, child(entry.node, *path), *path};
    return entry;
}

static bool set(struct draft *draft, const char *const *path, const struct weir_node *value)
{
    struct weir_node *node = draft->root;
    for (; node && *path; path++) {
        if (node->is_null)
            value_replace(node, weir_value_map(&draft->arena));
        struct weir_node *next = child(node, *path);
        if (!next && (node->kind == WEIR_SCALAR || (node->kind == WEIR_LIST && parse_index(*path) != node->count)))
            return weir_fail(draft->error, "%s cannot hold an entry %s", node->key ? node->key : "the list", *path);
        node = next ? next : value_push(&draft->arena, node, *path, weir_value_map(&draft->arena));
    }
    return value_replace(node, weir_value_copy(&draft->arena, value)) != NULL;
}

bool weir_edit_set(struct weir_project *project, const char *const *path, const struct weir_node *value,
                   struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && set(&draft, path, value));
}

bool weir_edit_set_text(struct weir_project *project, const char *const *path, const char *text,
                        struct weir_error *error)
{
    return weir_edit_set(project, path, &(struct weir_node){.kind = WEIR_SCALAR, .text = text}, error);
}

bool weir_edit_remove(struct weir_project *project, const char *const *path, struct weir_error *error)
{
    struct draft draft;
    bool begun = draft_begin(&draft, project, error);
    struct located_entry entry = locate(&draft, path);
    if (entry.parent && entry.node)
        value_remove(entry.parent, value_index(entry.parent, entry.node));
    return draft_finish(&draft, begun);
}

static bool move_entry(struct draft *draft, struct located_entry entry, size_t index)
{
    if (!entry.parent || !entry.node)
        return weir_fail(draft->error, "there is no entry %s", entry.key);
    if (index >= entry.parent->count)
        return weir_fail(draft->error, "%s cannot move past the end", entry.key);
    return value_move(entry.parent, value_index(entry.parent, entry.node), index) != NULL;
}

bool weir_edit_move(struct weir_project *project, const char *const *path, size_t index, struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && move_entry(&draft, locate(&draft, path), index));
}
