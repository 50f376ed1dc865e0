/* Paths into JSON or XML, merged into a tree. JSON's are JSON Pointers, where * stands for each element of an array.
 * XML's are a small part of XPath: A/B, @id, ., .., /Root/A, B[2] and B[@kind='x'];
 * and # for an element's number. */
#pragma once

#include "base/host.h"
#include "data/values/value.h"

enum { TREE_MAX_DEPTH = 512 };

struct tree_node {
    const char *step; /* as a path writes it */
    struct span name; /* without any prefix; it is followed by slack */
    bool is_attribute;
    bool is_implied;    /* by a column's name, so that case does not count, nor in XML whether it is an attribute */
    const char *prefix; /* with its colon, if the step has one */
    size_t position;    /* among the elements of an array or of one name, from 1; 0 for any */
    const char *test_name, *test_value; /* an attribute that the element must have */

    size_t id;
    unsigned depth;
    struct tree_node *parent, *first_child, *last_child, *next; /* in the order in which they were added */
    struct tree_node **by_name;
    size_t child_count;
    struct tree_node *each;   /* the child * */
    struct tree_node *number; /* the child # */

    /* In a source. */
    const char *column; /* the first that reads it */
    size_t slot;
    bool leads_to_rows; /* `rows` or `expand` goes through it */
    bool begins_level;  /* the row is level 0, and each repeated step of `expand` adds one */
    unsigned level;

    /* In a survey. */
    size_t count, last_seen_in; /* the second is a count of its parent's */
    bool repeats, has_scalars, has_strings;
    struct span *values;
    size_t value_count;
};

struct path_tree {
    struct weir_arena *arena;
    bool is_xml;
    bool floats;              /* its rows begin with //, so its first step may lie at any depth */
    struct tree_node **nodes; /* by id; the first is the document */
    size_t count;
};

/* These give NULL or false with no message when out of memory. */
bool tree_start(struct path_tree *tree, struct weir_arena *arena, bool is_xml);
/* Finds or adds a child by its name alone. */
struct tree_node *tree_add_name(struct path_tree *tree, struct tree_node *parent, struct span name, bool is_attribute);
/* Finds or adds all of a path's steps. */
struct tree_node *tree_add_path(struct path_tree *tree, struct tree_node *from, const char *path,
                                struct weir_error *error);
/* Those of a source's settings, either of which may be NULL. For JSON, `rows` leads to the array, and `expand` to its
 * elements. With no `expand` it gives the row. */
struct tree_node *tree_add_rows(struct path_tree *tree, const char *rows, struct weir_error *error);
struct tree_node *tree_add_expand(struct path_tree *tree, struct tree_node *row, const char *expand,
                                  struct weir_error *error);
/* The path from an ancestor, in the tree's arena. */
const char *tree_path(const struct path_tree *tree, const struct tree_node *from, const struct tree_node *to);
bool tree_is_within(const struct tree_node *node, const struct tree_node *ancestor);

/* The children that have this name, whatever its case. */
struct tree_node *const *tree_children_named(const struct tree_node *parent, struct span name, size_t *count);
/* One of those: that with just this name, or else one that is implied; or NULL. */
struct tree_node *tree_child(const struct tree_node *parent, struct span name);
