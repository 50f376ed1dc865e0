#include "project/patch.h"

#include "weir/edit.h"

#include <string.h>

void copy_text(struct patcher *patcher, size_t from, size_t to)
{
    if (to > from)
        weir_text_append(patcher->writer.out, patcher->text + from, to - from);
}

size_t end_of_line(const struct patcher *patcher, size_t position)
{
    return position + strcspn(patcher->text + position, "\r\n");
}

size_t column_of(const struct patcher *patcher, size_t position)
{
    size_t start = position, first = byte_order_mark_length(patcher->text);
    while (start > first && !strchr("\r\n", patcher->text[start - 1]))
        start--;
    return position - start;
}

size_t skip_comments(const struct patcher *patcher, size_t position)
{
    for (;; position = end_of_line(patcher, position)) {
        position += strspn(patcher->text + position, " \t\r\n");
        if (patcher->text[position] != '#')
            return position;
    }
}

void note_anchor(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *value)
{
    if (place->anchor)
        name_table_put(&patcher->anchors, place->anchor, value);
}

bool alias_stands_for(const struct patcher *patcher, const struct weir_node_place *alias, const struct weir_node *value)
{
    return weir_values_equal(name_table_get(&patcher->anchors, alias->target->anchor), value);
}

/* Whether what follows a block of lines can change it: it ends in white space, or may end an unfinished last line. */
static bool has_open_end(const struct patcher *patcher, const struct weir_node_place *place)
{
    return place->form == FORM_BLOCK_SCALAR &&
           (!suits_block_scalar(place->value.text) || column_of(patcher, patcher->length) > 0);
}

bool can_copy(const struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *value)
{
    if (place->form == FORM_ALIAS)
        return alias_stands_for(patcher, place, value);
    if (place->entry_count && (place->form != FORM_FLOW_PAIR || place->has_sharing))
        return false;
    return weir_values_equal(&place->value, value) && !(patcher->writer.quotes_lines && has_open_end(patcher, place));
}

void patch_key(struct patcher *patcher, size_t from, struct item_pairing pair, bool in_flow)
{
    if (strcmp(pair.item->key, pair.written->value.key) == 0) {
        copy_text(patcher, from, pair.written->key_end);
        return;
    }
    copy_text(patcher, from, pair.written->key_start);
    bool was_quoted = patcher->text[pair.written->key_start] == '"';
    write_scalar(&patcher->writer, pair.item->key, in_flow, was_quoted ? FORM_DOUBLE_QUOTED : FORM_PLAIN);
}

struct style_found {
    bool indent, list_indent, braces;
};

/* Takes each habit from its first example. */
static void learn_style(struct patcher *patcher, const struct weir_node_place *place, struct style_found *found)
{
    struct writer *writer = &patcher->writer;
    if (place->form == FORM_FLOW && place->value.kind == WEIR_MAP && place->entry_count && !found->braces) {
        found->braces = true;
        writer->pads_braces = patcher->text[place->content + 1] == ' ';
    }
    if (place->form == FORM_BLOCK && place->value.key) {
        size_t indent = column_of(patcher, place->content) - column_of(patcher, place->parent->content);
        if (place->value.kind == WEIR_MAP && !found->indent)
            writer->indent = indent;
        if (!found->list_indent && (place->value.kind == WEIR_LIST || !found->indent))
            writer->list_indent = indent;
        *(place->value.kind == WEIR_MAP ? &found->indent : &found->list_indent) = true;
    }
    for (size_t i = 0; i < place->entry_count; i++)
        learn_style(patcher, place->entries[i], found);
}

static void patch_root(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *root)
{
    size_t end = place->end;
    if (place->form == FORM_BLOCK && root->count) {
        end = patch_block(patcher, place, root, 0);
    } else {
        copy_text(patcher, 0, place->start);
        patch_inline(patcher, place, root, true);
    }
    copy_text(patcher, end, patcher->length);
}

bool patch_document(struct weir_text *out, const struct weir_document *document, const struct weir_node *root,
                    bool cautious)
{
    struct patcher patcher = {.writer = default_writer(out),
                              .text = document->text,
                              .length = document->length,
                              .arena = {.memory = out->memory}};
    patcher.anchors.arena = &patcher.arena;
    patcher.writer.quotes_lines = cautious;
    size_t first_line_end = end_of_line(&patcher, 0);
    if (patcher.text[first_line_end] == '\r')
        patcher.writer.newline = patcher.text[first_line_end + 1] == '\n' ? "\r\n" : "\r";

    if (document->root) {
        learn_style(&patcher, document->root, &(struct style_found){0});
        patch_root(&patcher, document->root, root);
    } else {
        copy_text(&patcher, 0, patcher.length);
        if (column_of(&patcher, patcher.length) > 0)
            write_new_line(&patcher.writer, 0);
        WEIR_EACH (entry, root->items, root->count) {
            write_block_entry(&patcher.writer, entry, 0);
            write_new_line(&patcher.writer, 0);
        }
    }
    bool complete = !patcher.arena.exhausted && !out->failed;
    weir_arena_clear(&patcher.arena);
    return complete;
}
