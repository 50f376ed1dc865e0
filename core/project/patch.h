/* Writes a changed tree using as much of its document's text as it can.
 *
 * The tree and the places are walked together. Each item of a collection is paired with the entry that it was written
 * as, if any. A paired entry is copied from the text, comments and all, but for what differs inside it; the others are
 * written new, in the file's own style. So text that holds no change comes out byte for byte the same.
 *
 * Anchors are noted as they are copied, with the value that they now have. An alias is copied only while it still
 * stands for the value wanted, and is otherwise written out. That one rule detaches an alias that was edited, and
 * shields the aliases of an anchor that was edited, moved or removed. */
#pragma once

#include "base/name_table.h"
#include "project/writer.h"

/* `cautious` gives up the blocks of lines that the text around them could run into. False means out of memory. */
bool patch_document(struct weir_text *out, const struct weir_document *document, const struct weir_node *root,
                    bool cautious);

/* ---- Shared by the parts of the patcher */

struct patcher {
    struct writer writer;
    const char *text;
    size_t length;
    struct weir_arena arena;
    struct name_table anchors; /* the node that each anchor copied so far stands for */
};

/* An entry to write: `written` is NULL for a new one. */
struct item_pairing {
    const struct weir_node *item;
    const struct weir_node_place *written;
};

struct pairings {
    struct item_pairing *pairs;
    size_t count;
    bool *kept; /* for each written entry */
};

bool pair_entries(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *collection,
                  struct pairings *pairings);
bool alias_stands_for(const struct patcher *patcher, const struct weir_node_place *alias,
                      const struct weir_node *value);

void copy_text(struct patcher *patcher, size_t from, size_t to);
void note_anchor(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *value);
/* Copies from `from` to the end of the entry's key, which is written anew if it was renamed. */
void patch_key(struct patcher *patcher, size_t from, struct item_pairing pair, bool in_flow);
/* The first position from here that is not white space or a comment. */
size_t skip_comments(const struct patcher *patcher, size_t position);
size_t end_of_line(const struct patcher *patcher, size_t position);
size_t column_of(const struct patcher *patcher, size_t position);

/* Whether the place can be copied whole. A collection with entries is not: it is walked, for its anchors' sake. */
bool can_copy(const struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *value);
/* Writes what replaces the place's text, on one line or inside brackets. */
void patch_inline(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *value,
                  bool in_flow);
/* Writes what replaces the text from `from` to the end of a block collection's last line, and gives that end. */
size_t patch_block(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *collection,
                   size_t from);
