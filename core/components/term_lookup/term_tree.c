#include "components/term_lookup/term_tree.h"

#include "base/characters.h"
#include "base/folding.h"
#include "base/host.h"
#include "components/term_lookup/tokens.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Nodes are named by 1 + their index. */
enum { ROOT = 0, NO_NODE = 0, LONGEST_LOWERED_WORD = 128 };

struct term_node {
    size_t token_at;
    uint32_t token_length, parent;
    uint32_t term; /* that ends here, or NO_TERM */
    bool has_children;
};

static struct span token_of(const struct term_tree *tree, const struct term_node *node)
{
    return (struct span){tree->tokens.bytes + node->token_at, node->token_length};
}

/* The slot with that child, or the empty one where it belongs. */
static uint32_t *slot_of(const struct term_tree *tree, uint32_t parent, struct span token)
{
    for (uint64_t place = XXH3_64bits_withSeed(token.bytes, token.length, parent);; place++) {
        uint32_t *slot = &tree->slots[place & (tree->slot_count - 1)];
        if (*slot == NO_NODE)
            return slot;
        const struct term_node *node = &tree->nodes[*slot - 1];
        if (node->parent == parent && node->token_length == token.length &&
            memcmp(token_of(tree, node).bytes, token.bytes, token.length) == 0)
            return slot;
    }
}

/* Most words are no term, and in a sparse table that shows at the first slot. */
static bool make_room(struct term_tree *tree)
{
    if (tree->node_count == NO_TERM ||
        !WEIR_RESERVE(tree->memory, tree->nodes, tree->node_capacity, tree->node_count + 1))
        return false;
    if (tree->node_count < tree->slot_count / 4)
        return true;
    size_t slot_count = MAX(2 * tree->slot_count, 1024);
    uint32_t *slots = weir_alloc_zeroed(tree->memory, slot_count, sizeof *slots);
    if (!slots)
        return false;
    weir_free(tree->slots);
    tree->slots = slots;
    tree->slot_count = slot_count;
    for (uint32_t index = 0; index < tree->node_count; index++)
        *slot_of(tree, tree->nodes[index].parent, token_of(tree, &tree->nodes[index])) = index + 1;
    return true;
}

bool term_tree_add(struct term_tree *tree, struct span term, bool *is_new)
{
    uint32_t parent = ROOT;
    tree->tokens.memory = tree->memory;
    for (struct span token = next_token(&term); token.length; token = next_token(&term)) {
        if (!make_room(tree))
            return false;
        uint32_t *slot = slot_of(tree, parent, token);
        if (*slot == NO_NODE) {
            tree->nodes[tree->node_count++] =
                (struct term_node){tree->tokens.length, (uint32_t)token.length, parent, NO_TERM, false};
            *slot = (uint32_t)tree->node_count;
            weir_text_append(&tree->tokens, token.bytes, token.length);
            if (tree->tokens.failed)
                return false;
        }
        if (parent != ROOT)
            tree->nodes[parent - 1].has_children = true;
        parent = *slot;
    }
    *is_new = parent != ROOT && tree->nodes[parent - 1].term == NO_TERM;
    if (*is_new)
        tree->nodes[parent - 1].term = tree->term_count++;
    return true;
}

void term_tree_free(struct term_tree *tree)
{
    weir_free(tree->nodes);
    weir_free(tree->slots);
    weir_text_free(&tree->tokens);
}

static uint32_t term_at(const struct term_tree *tree, uint32_t node)
{
    return node == NO_NODE ? NO_TERM : tree->nodes[node - 1].term;
}

static uint32_t term_of_plural(const struct term_tree *tree, uint32_t parent, struct span word)
{
    struct singular singulars[MAX_SINGULARS];
    uint32_t term = NO_TERM;
    for (size_t index = 0, count = singulars_of(word, singulars); index < count && term == NO_TERM; index++)
        term = term_at(tree, *slot_of(tree, parent, (struct span){singulars[index].letters, singulars[index].length}));
    return term;
}

/* The term that begins with `token`, if any; `*rest` then moves on past it. */
static uint32_t match_from(const struct term_search *search, struct span token, struct span *rest)
{
    const struct term_tree *tree = search->tree;
    uint32_t found = NO_TERM;
    struct span ahead = *rest;
    for (uint32_t parent = ROOT; token.length; token = next_token(&ahead)) {
        uint32_t node = *slot_of(tree, parent, token), term = term_at(tree, node);
        if (term == NO_TERM)
            term = term_of_plural(tree, parent, token);
        if (term != NO_TERM) {
            found = term;
            *rest = ahead;
        }
        if (node == NO_NODE || !tree->nodes[node - 1].has_children || (found != NO_TERM && !search->prefers_longest))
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
