/* The document as it is written, with its aliases and merge keys, and where each part stands in the text. */
#pragma once

#include "weir/document.h"

#include <stdatomic.h>

#define DOCUMENT_MAX_BYTES (16U << 20)
#define DOCUMENT_MAX_DEPTH 64
/* With every alias written out. */
#define DOCUMENT_MAX_VALUES 500000
#define DOCUMENT_MAX_EXPANDED_BYTES (64U << 20)

enum place_form {
    FORM_PLAIN,
    FORM_SINGLE_QUOTED,
    FORM_DOUBLE_QUOTED,
    FORM_BLOCK_SCALAR, /* | or > */
    FORM_ALIAS,
    FORM_FLOW,      /* [ ] or { } */
    FORM_FLOW_PAIR, /* the map without braces in [a: b] */
    FORM_BLOCK,
};

/* Positions are byte offsets. */
struct weir_node_place {
    struct weir_node value; /* resolved */
    enum place_form form;
    size_t key_start, key_end;
    size_t start, end; /* from its anchor or tag to its last character */
    size_t content;    /* a collection's bracket, first dash or first key */
    const char *anchor;
    const struct weir_node_place *target; /* of an alias */
    const struct weir_node_place *parent;
    struct weir_node_place **entries;
    size_t entry_count;
    size_t index;     /* among its parent's entries */
    bool is_merge;    /* its key is << */
    bool has_sharing; /* it is or holds an anchor or an alias */
    bool complete;    /* its end has been read */
    unsigned height;  /* levels of nesting, with aliases written out */
};

struct weir_document {
    struct weir_arena arena;
    atomic_uint owners;
    const char *text;
    size_t length;
    const struct weir_node_place *root; /* NULL when the text holds no value */
    struct weir_document *written;      /* if this one has its parts in place, the one that it was made from */
};

size_t byte_order_mark_length(const char *text);
/* Whether YAML reads this unquoted text as null. */
bool spells_null(const char *text);
