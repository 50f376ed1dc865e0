/* Patches collections that are written an entry a line. An entry owns the comment lines directly above it, and those
 * below it that are indented further; they move and go with it. Other comments always stay.
 *
 *     b: 1     <- the end of the entry before
 *     # apart  <- loose
 *
 *     # about  <- above
 *     c: 2     <- lead
 *       # more <- end */
#include "project/patch.h"

#include <string.h>

/* `loose` and `above` are the positions of the line breaks that come before those lines. */
struct entry_lines {
    size_t loose, above, lead, end;
};

struct block {
    struct patcher *patcher;
    const struct weir_node_place *place;
    struct pairings pairings;
    struct entry_lines *lines;
    size_t column;
    bool is_compact; /* its first entry follows a dash or opens the file, and so owns no lines above */
    bool is_spaced;  /* blank lines part its entries */
};

static size_t next_line(const struct patcher *patcher, size_t line_end)
{
    return line_end + (strncmp(patcher->text + line_end, "\r\n", 2) == 0 ? 2 : line_end < patcher->length);
}

static size_t indentation_at(const struct patcher *patcher, size_t line_start)
{
    return strspn(patcher->text + line_start, " ");
}

static size_t end_of_entry(const struct patcher *patcher, const struct weir_node_place *entry, size_t column)
{
    size_t end = end_of_line(patcher, entry->end);
    for (size_t line_end = end; line_end < patcher->length;) {
        size_t start = next_line(patcher, line_end), indentation = indentation_at(patcher, start);
        line_end = end_of_line(patcher, start);
        if (start + indentation == line_end)
            continue;
        if (patcher->text[start + indentation] != '#' || indentation <= column)
            break;
        end = line_end;
    }
    return end;
}

/* The line break after the last blank line that comes before `lead`, or `from` if none does. */
static size_t after_blank_lines(const struct patcher *patcher, size_t from, size_t lead)
{
    size_t above = from;
    for (size_t line_end = from; line_end < lead;) {
        size_t start = next_line(patcher, line_end);
        line_end = end_of_line(patcher, start);
        if (start + indentation_at(patcher, start) == line_end)
            above = line_end;
    }
    return above;
}

static void measure_entries(struct block *block, size_t header_end)
{
    const struct patcher *patcher = block->patcher;
    for (size_t i = 0, from = header_end; i < block->place->entry_count; i++) {
        struct entry_lines *lines = &block->lines[i];
        lines->lead = i ? skip_comments(patcher, from) : block->place->content;
        lines->loose = from;
        lines->above = after_blank_lines(patcher, from, lines->lead);
        lines->end = from = end_of_entry(patcher, block->place->entries[i], block->column);
        block->is_spaced = i > 0 && lines->above > lines->loose && (i == 1 || block->is_spaced);
    }
}

static bool holds_comment(const struct patcher *patcher, size_t from, size_t to)
{
    return to > from && memchr(patcher->text + from, '#', to - from);
}

/* Keeps the loose comments of the removed entries that come just before entry `index`. */
static void keep_loose_comments(struct block *block, size_t index)
{
    size_t first = index;
    while (first > 0 && !block->pairings.kept[first - 1])
        first--;
    for (const struct entry_lines *lines = &block->lines[first]; first < index; first++, lines++) {
        size_t end = lines->above;
        if (!holds_comment(block->patcher, lines->loose, end))
            continue;
        while (strchr(" \r\n", block->patcher->text[end - 1]))
            end--;
        bool is_blank_next =
            index == block->place->entry_count || block->lines[index].above > block->lines[index].loose;
        copy_text(block->patcher, lines->loose, is_blank_next ? end : lines->above);
    }
}

/* Writes what comes between the entry before and this one's key or dash. */
static void lead_in(struct block *block, const struct weir_node_place *written, bool is_first)
{
    struct patcher *patcher = block->patcher;
    struct weir_text *out = patcher->writer.out;
    size_t before = out->length;
    if (written)
        keep_loose_comments(block, written->index);
    const struct entry_lines *lines = written ? &block->lines[written->index] : NULL;
    bool was_first = written && written->index == 0, has_lines = written && !(was_first && block->is_compact);

    if (is_first && block->is_compact && out->length == before &&
        !(has_lines && holds_comment(patcher, lines->loose, lines->lead)))
        return;
    if (!is_first && block->is_spaced && (!written || (was_first && lines->above == lines->loose)))
        write_new_line(&patcher->writer, 0);
    if (!has_lines)
        write_new_line(&patcher->writer, block->column);
    else if (is_first && !was_first && !holds_comment(patcher, lines->loose, lines->above) && out->length == before)
        copy_text(patcher, lines->above, lines->lead);
    else
        copy_text(patcher, lines->loose, lines->lead);
}

/* The comment that ends the line, with the spaces before it. No quoted text may lie ahead on that line. */
static struct span comment_from(const struct patcher *patcher, size_t position)
{
    const char *start = patcher->text + position, *end = patcher->text + end_of_line(patcher, position);
    const char *hash = memchr(start, '#', (size_t)(end - start));
    if (!hash)
        return (struct span){"", 0};
    while (hash > start && strchr(" \t", hash[-1]))
        hash--;
    return (struct span){hash, (size_t)(end - hash)};
}

static bool gains_lines(const struct weir_node *before, const struct weir_node *after)
{
    if (after->kind == WEIR_SCALAR)
        return suits_block_scalar(after->text) && !(before && before->text && strchr(before->text, '\n'));
    for (size_t i = 0; after->kind == WEIR_MAP && i < after->count; i++)
        if (after->items[i].text && suits_block_scalar(after->items[i].text) &&
            gains_lines(weir_node_get(before, after->items[i].key), &after->items[i]))
            return true;
    return false;
}

/* Whether the new value belongs where the old one stands, with the text around it untouched. */
static bool stays_inline(const struct patcher *patcher, const struct weir_node_place *place,
                         const struct weir_node *value)
{
    if (can_copy(patcher, place, value))
        return true;
    if (place->form == FORM_FLOW && place->value.kind == value->kind && place->entry_count)
        return place->has_sharing || holds_comment(patcher, place->start, place->end) ||
               !gains_lines(&place->value, value);
    return value->kind == WEIR_SCALAR && !value->is_null && !suits_block_scalar(value->text) &&
           place->form != FORM_BLOCK && place->form != FORM_BLOCK_SCALAR && place->end > place->start;
}

/* Fills in the block, and gives the end of what comes before its first entry. */
static size_t open_block(struct block *block, const struct weir_node *collection, size_t from)
{
    struct patcher *patcher = block->patcher;
    const struct weir_node_place *place = block->place;
    block->lines = WEIR_ARENA_NEW(&patcher->arena, struct entry_lines, place->entry_count);
    if (!block->lines || !pair_entries(patcher, place, collection, &block->pairings)) {
        block->lines = NULL;
        return from;
    }
    size_t header_end = end_of_line(patcher, place->start < place->content ? place->start : from);
    block->column = column_of(patcher, place->content);
    block->is_compact = !place->parent || header_end > place->content;
    if (block->is_compact)
        header_end = place->content;
    measure_entries(block, header_end);
    return header_end;
}

/* Writes what replaces the text from just after a colon or dash to the end of the value, and gives that end. */
static size_t patch_value(struct patcher *patcher, struct item_pairing pair, size_t from, size_t column)
{
    const struct weir_node_place *place = pair.written;
    if (place->form == FORM_BLOCK && place->value.kind == pair.item->kind && pair.item->count)
        return patch_block(patcher, place, pair.item, from);
    if (stays_inline(patcher, place, pair.item)) {
        copy_text(patcher, from, place->start);
        patch_inline(patcher, place, pair.item, false);
        return place->end;
    }

    bool starts_below = place->form == FORM_BLOCK && place->content > end_of_line(patcher, from);
    struct span comment = {"", 0};
    if (starts_below || place->form == FORM_BLOCK_SCALAR)
        comment = comment_from(patcher, from);
    else if (place->form != FORM_BLOCK)
        comment = comment_from(patcher, place->end);
    struct weir_node value = *pair.item;
    if (value.place == place && !place->value.count)
        value.place = NULL; /* an empty {} sets no style */
    write_block_value(&patcher->writer, &value, column, comment);
    struct block emptied = {.patcher = patcher, .place = place};
    if (starts_below)
        open_block(&emptied, &(struct weir_node){.kind = WEIR_MAP}, from);
    if (emptied.lines)
        keep_loose_comments(&emptied, place->entry_count);
    return place->form == FORM_BLOCK ? end_of_entry(patcher, place, column) : end_of_line(patcher, place->end);
}

static void patch_entry(struct block *block, struct item_pairing pair)
{
    struct patcher *patcher = block->patcher;
    const struct entry_lines *lines = &block->lines[pair.written->index];
    size_t from = lines->lead, indicator = lines->lead;
    if (pair.item->key) {
        patch_key(patcher, from, pair, false);
        from = pair.written->key_end;
        indicator = skip_comments(patcher, from);
    }
    copy_text(patcher, from, indicator + 1);
    copy_text(patcher, patch_value(patcher, pair, indicator + 1, block->column), lines->end);
}

size_t patch_block(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *collection,
                   size_t from)
{
    struct block block = {.patcher = patcher, .place = place};
    note_anchor(patcher, place, collection);
    copy_text(patcher, from, open_block(&block, collection, from));
    if (!block.lines)
        return place->end;
    for (size_t i = 0; i < block.pairings.count; i++) {
        struct item_pairing pair = block.pairings.pairs[i];
        lead_in(&block, pair.written, i == 0);
        if (pair.written)
            patch_entry(&block, pair);
        else
            write_block_entry(&patcher->writer, pair.item, block.column);
    }
    keep_loose_comments(&block, place->entry_count);
    return block.lines[place->entry_count - 1].end;
}
