/* An XML document as a tree, read the way SSIS writes it. Namespace prefixes are dropped.
 * Every function accepts a NULL element, and text that is absent reads as "". */
#pragma once

#include "weir/text.h"

#define XML_MAX_BYTES ((size_t)64 << 20)
#define XML_MAX_DEPTH 200

struct xml {
    const char *tag;
    const char *text;        /* of an element that has no children */
    const char **attributes; /* name, value, name, value, NULL */
    struct xml *parent, *first_child, *next_sibling;
};

/* A document type declaration is refused, so no entity is ever expanded or fetched. */
const struct xml *xml_parse(struct weir_arena *arena, const char *name, const struct weir_text *content,
                            struct weir_error *error);
/* A document held in the text of another; NULL if it is not well formed. */
const struct xml *xml_parse_inner(struct weir_arena *arena, const char *text);

/* The first child with that tag, whether it stands directly in the parent or in a list such as <Variables>. */
const struct xml *xml_child(const struct xml *parent, const char *tag);
/* The next sibling with the same tag. */
const struct xml *xml_next(const struct xml *element);
#define XML_EACH(element, parent, tag)                                                                                 \
    for (const struct xml *(element) = xml_child(parent, tag); element; (element) = xml_next(element))
size_t xml_count(const struct xml *parent, const char *tag);
/* The next element with that tag anywhere below `root`, in document order; start with `after` as `root`. */
const struct xml *xml_find(const struct xml *root, const struct xml *after, const char *tag);
#define XML_EACH_BELOW(element, root, tag)                                                                             \
    for (const struct xml *(element) = xml_find(root, root, tag); element; (element) = xml_find(root, element, tag))

const char *xml_text(const struct xml *element);
const char *xml_attribute(const struct xml *element, const char *name);
/* The first of the two that is not empty. */
const char *xml_either(const struct xml *element, const char *name, const char *other_name);
/* A child such as <Property Name="name">, or NULL. */
const struct xml *xml_named(const struct xml *parent, const char *tag, const char *name);
/* A setting in the control flow: an attribute since 2012, and a <Property> child before. */
const char *xml_setting(const struct xml *element, const char *name);
/* A custom <property> in a data flow. */
const char *xml_property(const struct xml *element, const char *name);

/* True, true, 1 or -1. */
bool is_true(const char *text);
/* 0 unless it starts with a number. */
long number_in(const char *text);
/* These ignore case. `words` are parted by |. */
bool is_word(const char *text, const char *word);
bool is_one_of(const char *text, size_t length, const char *words);
