/* A YAML text and its tree. A document never changes once parsed; an edit makes a new text. */
#pragma once

#include "weir/text.h"

enum weir_node_kind { WEIR_SCALAR, WEIR_LIST, WEIR_MAP };

/* Aliases and merge keys are resolved: a reader never meets one. */
struct weir_node {
    enum weir_node_kind kind;
    const char *key;  /* in a map, the entry's key; otherwise NULL */
    const char *text; /* a scalar's text; otherwise NULL */
    bool is_null;     /* a scalar written as nothing, ~ or null */
    const struct weir_node *items;
    size_t count;
    unsigned line;                       /* from 1; for a map's entry, that of its key */
    const struct weir_node_place *place; /* private to the editor */
};

struct weir_document;

/* `name` is used in messages: "name:line: cause". */
struct weir_document *weir_document_parse(struct weir_memory *memory, const char *name, const char *text, size_t length,
                                          struct weir_error *error);
void weir_document_free(struct weir_document *document);
const char *weir_document_text(const struct weir_document *document);
/* Never NULL; an empty text gives an empty map. */
const struct weir_node *weir_document_root(const struct weir_document *document);

/* These accept NULL, or a node that is not a map, and give NULL; so they can be chained. */
const struct weir_node *weir_node_get(const struct weir_node *map, const char *key);
/* The text of a scalar entry that is not null. */
const char *weir_node_text(const struct weir_node *map, const char *key);
