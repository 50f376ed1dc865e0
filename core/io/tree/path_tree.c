#include "io/tree/path_tree.h"

#include "data/json/json_text.h"

#include <ctype.h>

static int compare_names(struct span left, struct span right)
{
    int order = COMPARE(left.length, right.length);
    for (size_t at = 0; order == 0 && at < left.length; at++)
        if (left.bytes[at] != right.bytes[at])
            order = tolower((uint8_t)left.bytes[at]) - tolower((uint8_t)right.bytes[at]);
    return order;
}

struct tree_node *const *tree_children_named(const struct tree_node *parent, struct span name, size_t *count)
{
    size_t low = 0;
    for (size_t high = parent->child_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_names(parent->by_name[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *count = 0;
    while (low + *count < parent->child_count && compare_names(parent->by_name[low + *count]->name, name) == 0)
        ++*count;
    return parent->by_name ? parent->by_name + low : NULL;
}

struct tree_node *tree_child(const struct tree_node *parent, struct span name)
{
    size_t count;
    struct tree_node *const *named = tree_children_named(parent, name, &count), *implied = NULL;
    WEIR_EACH (child, named, count) {
        if (spans_match((*child)->name, name))
            return *child;
        implied = (*child)->is_implied ? *child : implied;
    }
    return implied;
}

static struct tree_node *add_node(struct path_tree *tree, const struct tree_node *model)
{
    struct tree_node *node = WEIR_ARENA_NEW(tree->arena, struct tree_node, 1);
    if (!node || !WEIR_ARENA_EXTEND(tree->arena, tree->nodes, tree->count))
        return NULL;
    *node = *model;
    node->id = tree->count;
    return tree->nodes[tree->count++] = node;
}

bool tree_start(struct path_tree *tree, struct weir_arena *arena, bool is_xml)
{
    *tree = (struct path_tree){.arena = arena, .is_xml = is_xml};
    return add_node(tree, &(struct tree_node){.step = "", .name = span_of("")}) != NULL;
}

static bool is_plain(const struct tree_node *node)
{
    return !node->prefix && !node->position && !node->test_name;
}

/* The model's step and name are in the arena. */
static struct tree_node *add_child(struct path_tree *tree, struct tree_node *parent, struct tree_node model)
{
    if (tree->arena->exhausted || !WEIR_ARENA_EXTEND(tree->arena, parent->by_name, parent->child_count))
        return NULL;
    size_t count;
    struct tree_node **place = (struct tree_node **)tree_children_named(parent, model.name, &count);
    WEIR_EACH (known, place, count)
        if (strcmp((*known)->step, model.step) == 0 && spans_match((*known)->name, model.name))
            return *known;
    model.parent = parent;
    model.depth = parent->depth + 1;
    if (!tree->is_xml)
        model.position = json_step_index(model.name) + 1;
    struct tree_node *node = add_node(tree, &model);
    if (!node)
        return NULL;
    memmove(place + 1, place, (size_t)(parent->by_name + parent->child_count++ - place) * sizeof(struct tree_node *));
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = node;
    if (!tree->is_xml && strcmp(node->step, "*") == 0)
        parent->each = node;
    if (tree->is_xml && strcmp(node->step, "#") == 0)
        parent->number = node;
    return parent->last_child = *place = node;
}

struct tree_node *tree_add_name(struct path_tree *tree, struct tree_node *parent, struct span name, bool is_attribute)
{
    size_t count;
    struct tree_node *const *named = tree_children_named(parent, name, &count);
    WEIR_EACH (known, named, count)
        if (spans_match((*known)->name, name) && (*known)->is_attribute == is_attribute &&
            (!tree->is_xml || is_plain(*known)))
            return *known;
    struct weir_text step = {.memory = tree->arena->memory};
    weir_text_add(&step, is_attribute ? "@" : "");
    for (const char *at = name.bytes; at < name.bytes + name.length; at++) {
        const char *escape = tree->is_xml ? NULL : *at == '~' ? "~0" : *at == '/' ? "~1" : NULL;
        weir_text_append(&step, escape ? escape : at, escape ? 2 : 1);
    }
    return add_child(tree, parent,
                     (struct tree_node){.step = weir_text_keep(&step, tree->arena),
                                        .name = {weir_arena_copy(tree->arena, name.bytes, name.length), name.length},
                                        .is_attribute = is_attribute});
}

/* Reads [2] or [@kind='x']. NULL if it is neither. */
static const char *pass_test(struct weir_arena *arena, const char *at, struct tree_node *model)
{
    size_t length = strcspn(++at, "=]");
    if (*at != '@') {
        model->position = json_step_index((struct span){at, length});
        return model->position > 0 && model->position != SIZE_MAX && at[length] == ']' ? at + length + 1 : NULL;
    }
    const char *quote = at + length + 1;
    const char *end = at[length] == '=' && (*quote == '\'' || *quote == '"') ? strchr(quote + 1, *quote) : NULL;
    if (!end || end[1] != ']')
        return NULL;
    const char *colon = memchr(at, ':', length), *name = (colon ? colon : at) + 1;
    model->test_name = weir_arena_copy(arena, name, (size_t)(at + length - name));
    model->test_value = weir_arena_copy(arena, quote + 1, (size_t)(end - quote - 1));
    return end + 2;
}

static struct tree_node *add_xml_step(struct path_tree *tree, struct tree_node *from, const char **path)
{
    const char *start = *path, *name = start + (*start == '@'), *end = name + strcspn(name, "/[]@*() ");
    const char *colon = memchr(name, ':', (size_t)(end - name));
    struct tree_node model = {.is_attribute = *start == '@' || *start == '#'};
    if (colon) {
        model.prefix = colon == name ? "" : weir_arena_copy(tree->arena, name, (size_t)(colon + 1 - name));
        name = colon + 1;
    }
    model.name = (struct span){weir_arena_copy(tree->arena, name, (size_t)(end - name)), (size_t)(end - name)};
    end = *end == '[' && !model.is_attribute ? pass_test(tree->arena, end, &model) : end;
    if (!end || model.name.length == 0 || (*end && *end != '/') || from->is_attribute ||
        !(model.step = weir_arena_copy(tree->arena, start, (size_t)(end - start))))
        return NULL;
    *path = end + (*end == '/');
    return strcmp(model.step, ".") == 0    ? from
           : strcmp(model.step, "..") == 0 ? from->parent
                                           : add_child(tree, from, model);
}

struct tree_node *tree_add_path(struct path_tree *tree, struct tree_node *from, const char *path,
                                struct weir_error *error)
{
    bool is_absolute = tree->is_xml && *path == '/';
    char *room = weir_arena_text(tree->arena, path);
    struct tree_node *node = is_absolute ? tree->nodes[0] : from;
    for (const char *at = path + is_absolute; room && node && *at && node->depth <= TREE_MAX_DEPTH;)
        node = tree->is_xml ? add_xml_step(tree, node, &at)
               : *at == '/' ? tree_add_name(tree, node, json_pointer_step(&at, room), false)
                            : NULL;
    if (tree->arena->exhausted)
        return NULL;
    if (node && node->depth <= TREE_MAX_DEPTH && (!tree->is_xml || node->parent))
        return node;
    weir_fail(error, "%s is not a path; write one as %s", weir_excerpt(path, strlen(path)).text,
              tree->is_xml ? "Order/Total, @id, ../@day, Phone[2] or Phone[@kind='home']"
                           : "/customer/name or /tags/0");
    return NULL;
}

struct tree_node *tree_add_rows(struct path_tree *tree, const char *rows, struct weir_error *error)
{
    tree->floats = tree->is_xml && rows && weir_starts_with(rows, "//");
    rows = tree->floats ? rows + 1 : rows;
    struct tree_node *node = tree_add_path(tree, tree->nodes[0], !rows || strcmp(rows, "/") == 0 ? "" : rows, error);
    return node && (!node->is_attribute || weir_fail(error, "rows must lead to an element")) ? node : NULL;
}

struct tree_node *tree_add_expand(struct path_tree *tree, struct tree_node *row, const char *expand,
                                  struct weir_error *error)
{
    struct tree_node *node = expand ? tree_add_path(tree, row, expand, error) : row;
    if (!node || !expand)
        return node;
    if (!tree->is_xml)
        return node != row && node == node->parent->each ? node : tree_add_name(tree, node, span_of("*"), false);
    bool is_inside = node != row && !node->is_attribute && tree_is_within(node, row);
    return is_inside || weir_fail(error, "expand must lead to an element inside the row") ? node : NULL;
}

static void add_steps(struct weir_text *text, const struct path_tree *tree, const struct tree_node *from,
                      const struct tree_node *to)
{
    if (to == from)
        return;
    add_steps(text, tree, from, to->parent);
    weir_text_format(text, "%s%s", tree->is_xml && to->parent == from ? "" : "/", to->step);
}

const char *tree_path(const struct path_tree *tree, const struct tree_node *from, const struct tree_node *to)
{
    struct weir_text text = {.memory = tree->arena->memory};
    weir_text_add(&text, tree->is_xml && to == from ? "." : "");
    add_steps(&text, tree, from, to);
    return weir_text_keep(&text, tree->arena);
}

bool tree_is_within(const struct tree_node *node, const struct tree_node *ancestor)
{
    while (node && node != ancestor)
        node = node->parent;
    return node != NULL;
}
