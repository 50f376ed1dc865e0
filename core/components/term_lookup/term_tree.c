#include "components/term_lookup/term_tree.h"

#include "base/characters.h"
#include "base/folding.h"
#include "components/term_lookup/tokens.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_LOWERED_WORD = 128 };

/* Stands for a node, as their numbers in the table do. */
#define ROOT NO_ROW

struct term_node {
    struct hash_key branch;
    uint32_t term; /* 1 + the one that ends here, or 0 */
    bool has_children;
};

struct term_tree term_tree_start(struct weir_memory *memory)
{
    return (struct term_tree){.nodes = key_table_start(memory, sizeof(struct term_node))};
}

static struct term_node *node_at(const struct term_tree *tree, uint32_t node)
{
    return (struct term_node *)key_table_record(&tree->nodes, node);
}

/* The token as a long key, with the parent in the bits above its length. */
static struct hash_key branch_key(uint32_t parent, struct span token, uint64_t *hash)
{
    *hash = XXH3_64bits_withSeed(token.bytes, token.length, parent);
    return (struct hash_key){.bytes = token.bytes, .tail = KEY_IS_LONG | (uint64_t)parent << 32 | token.length};
}

/* NO_ROW if there is none. */
static uint32_t child_of(const struct term_tree *tree, uint32_t parent, struct span token)
{
    uint64_t hash;
    struct hash_key key = branch_key(parent, token, &hash);
    return key_table_find(&tree->nodes, &key, hash);
}

bool term_tree_add(struct term_tree *tree, struct span term, bool *is_new)
{
    uint32_t node = ROOT;
    for (struct span token = next_token(&term); token.length; token = next_token(&term)) {
        if (node != ROOT)
            node_at(tree, node)->has_children = true;
        uint64_t hash;
        struct hash_key key = branch_key(node, token, &hash);
        if (!key_table_add(&tree->nodes, &(struct key_list){.count = 1, .keys = &key, .hashes = &hash}, NULL, 1, &node))
            return false;
    }
    *is_new = node != ROOT && !node_at(tree, node)->term;
    if (*is_new)
        node_at(tree, node)->term = ++tree->term_count;
    return true;
}

static uint32_t term_at(const struct term_tree *tree, uint32_t node)
{
    return node == NO_ROW || !node_at(tree, node)->term ? NO_TERM : node_at(tree, node)->term - 1;
}

static uint32_t term_of_plural(const struct term_tree *tree, uint32_t parent, struct span word)
{
    struct singular singulars[MAX_SINGULARS];
    uint32_t term = NO_TERM;
    for (size_t index = 0, count = singulars_of(word, singulars); index < count && term == NO_TERM; index++)
        term = term_at(tree, child_of(tree, parent, (struct span){singulars[index].letters, singulars[index].length}));
    return term;
}

/* The term that begins with `token`, if any; `*rest` then moves on past it. */
static uint32_t match_from(const struct term_search *search, struct span token, struct span *rest)
{
    const struct term_tree *tree = search->tree;
    uint32_t found = NO_TERM;
    struct span ahead = *rest;
    for (uint32_t parent = ROOT; token.length; token = next_token(&ahead)) {
        uint32_t node = child_of(tree, parent, token), term = term_at(tree, node);
        if (term == NO_TERM)
            term = term_of_plural(tree, parent, token);
        if (term != NO_TERM) {
            found = term;
            *rest = ahead;
        }
        if (node == NO_ROW || !node_at(tree, node)->has_children || (found != NO_TERM && !search->prefers_longest))
            break;
        parent = node;
    }
    return found;
}

/* Lowers only the first letter: a word in capitals is not so because it opens a sentence. */
static struct span lower_first_letter(struct span word, char *room)
{
    size_t first = 1;
    while (first < word.length && is_continuation(word.bytes[first]))
        first++;
    char *end = mempcpy(fold_case(room, word.bytes, first), word.bytes + first, word.length - first);
    return (struct span){room, (size_t)(end - room)};
}

uint32_t term_search_next(struct term_search *search)
{
    uint32_t term = NO_TERM;
    while (term == NO_TERM && search->tree->term_count) {
        struct span token = next_token(&search->text);
        if (!token.length)
            break;
        term = match_from(search, token, &search->text);
        if (!search->lowers_first_words)
            continue;
        char lowered[FOLDED_ROOM(LONGEST_LOWERED_WORD)];
        if (term == NO_TERM && search->opens_sentence && token.length <= LONGEST_LOWERED_WORD)
            term = match_from(search, lower_first_letter(token, lowered), &search->text);
        char last = search->text.bytes[-1];
        search->opens_sentence = last == '.' || last == '!' || last == '?' || (search->opens_sentence && last == '"');
    }
    return term;
}
