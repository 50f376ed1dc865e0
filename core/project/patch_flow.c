/* Patches what stands inside { } and [ ]. Between two entries that are still neighbours the text is copied; elsewhere
 * a comment at the end of a line stays with the entry before it, and lines of comment with the entry after. */
#include "project/patch.h"

#include <string.h>

static size_t entry_start(const struct weir_node_place *entry)
{
    return entry->value.key ? entry->key_start : entry->start;
}

/* The text after an entry, up to the next one or the closing bracket. */
struct gap {
    size_t start, end;
    size_t comment, line_end; /* of its first line; `comment` takes in the spaces before the # */
    bool has_comma;
};

static struct gap gap_after(const struct patcher *patcher, const struct weir_node_place *entry)
{
    const struct weir_node_place *parent = entry->parent;
    bool is_last = entry->index + 1 == parent->entry_count;
    struct gap gap = {.start = entry->end,
                      .end = is_last ? parent->end - 1 : entry_start(parent->entries[entry->index + 1])};
    gap.has_comma = patcher->text[skip_comments(patcher, gap.start)] == ',';
    for (gap.line_end = gap.start; gap.line_end < gap.end && !strchr("\r\n", patcher->text[gap.line_end]);)
        gap.line_end++;
    const char *hash = memchr(patcher->text + gap.start, '#', gap.line_end - gap.start);
    gap.comment = hash ? (size_t)(hash - patcher->text) : gap.line_end;
    while (hash && gap.comment > gap.start && patcher->text[gap.comment - 1] == ' ')
        gap.comment--;
    return gap;
}

static bool breaks_line(struct gap gap)
{
    return gap.line_end < gap.end;
}

/* Copies the lines of a gap after its first, without the comma if that stands there. */
static void copy_later_lines(struct patcher *patcher, struct gap gap)
{
    size_t comma = skip_comments(patcher, gap.line_end);
    if (comma >= gap.end || patcher->text[comma] != ',')
        comma = gap.end;
    copy_text(patcher, gap.line_end, comma);
    copy_text(patcher, comma + 1, gap.end);
}

/* Copies the comment that ends an entry's line, and says whether there was one. */
static bool copy_line_comment(struct patcher *patcher, const struct weir_node_place *entry)
{
    struct gap gap = entry ? gap_after(patcher, entry) : (struct gap){0};
    if (gap.comment == gap.line_end)
        return false;
    weir_text_add(patcher->writer.out, patcher->text[gap.comment] == '#' ? " " : "");
    copy_text(patcher, gap.comment, gap.line_end);
    return true;
}

static bool takes_a_line_per_entry(const struct patcher *patcher, const struct weir_node_place *place)
{
    if (place->entry_count == 1)
        return memchr(patcher->text + place->content, '\n', entry_start(place->entries[0]) - place->content) != NULL;
    for (size_t i = 0; i + 1 < place->entry_count; i++)
        if (!breaks_line(gap_after(patcher, place->entries[i])))
            return false;
    return true;
}

struct flow_layout {
    const struct weir_node_place *place, *last;
    bool line_per_entry;
};

static void open_flow(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node_place *first)
{
    size_t end = entry_start(place->entries[0]);
    struct gap own = first && first->index ? gap_after(patcher, place->entries[first->index - 1]) : (struct gap){0};
    bool brings_comments = memchr(patcher->text + own.line_end, '#', own.end - own.line_end) != NULL;
    while (brings_comments && strchr(" \r\n", patcher->text[end - 1]))
        end--;
    copy_text(patcher, place->start, end);
    if (brings_comments)
        copy_later_lines(patcher, own);
}

static void separate(struct patcher *patcher, const struct flow_layout *layout, const struct weir_node_place *before,
                     const struct weir_node_place *after)
{
    if (before && after && before->index + 1 == after->index) {
        copy_text(patcher, before->end, entry_start(after));
        return;
    }
    weir_text_add(patcher->writer.out, ",");
    bool commented = copy_line_comment(patcher, before);
    struct gap own =
        after && after->index ? gap_after(patcher, layout->place->entries[after->index - 1]) : (struct gap){0};
    if (breaks_line(own))
        copy_later_lines(patcher, own);
    else if (commented || layout->line_per_entry)
        write_new_line(&patcher->writer, column_of(patcher, entry_start(layout->last)));
    else
        weir_text_add(patcher->writer.out, " ");
}

static void close_flow(struct patcher *patcher, const struct flow_layout *layout, const struct weir_node_place *before)
{
    struct gap closing = gap_after(patcher, layout->last);
    if (before == layout->last) {
        copy_text(patcher, closing.start, layout->place->end);
        return;
    }
    weir_text_add(patcher->writer.out, closing.has_comma ? "," : "");
    bool commented = copy_line_comment(patcher, before);
    if (breaks_line(closing))
        copy_later_lines(patcher, closing);
    else if (commented)
        write_new_line(&patcher->writer, column_of(patcher, entry_start(layout->last)));
    else if (patcher->text[closing.end - 1] == ' ')
        weir_text_add(patcher->writer.out, " ");
    copy_text(patcher, closing.end, layout->place->end);
}

static void patch_flow_entry(struct patcher *patcher, struct item_pairing pair)
{
    const struct weir_node_place *written = pair.written;
    if (!written) {
        write_flow_entry(&patcher->writer, pair.item);
        return;
    }
    if (written->value.key) {
        patch_key(patcher, written->key_start, pair, true);
        bool is_blank = written->start == written->end;
        if (is_blank && !pair.item->is_null)
            weir_text_add(patcher->writer.out, ": ");
        else
            copy_text(patcher, written->key_end, written->start);
    }
    patch_inline(patcher, written, pair.item, true);
}

static void patch_flow(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *collection)
{
    struct pairings pairings;
    note_anchor(patcher, place, collection);
    if (!pair_entries(patcher, place, collection, &pairings))
        return;
    struct flow_layout layout = {place, place->entries[place->entry_count - 1], takes_a_line_per_entry(patcher, place)};
    open_flow(patcher, place, pairings.pairs[0].written);
    for (size_t i = 0; i < pairings.count; i++) {
        if (i > 0)
            separate(patcher, &layout, pairings.pairs[i - 1].written, pairings.pairs[i].written);
        patch_flow_entry(patcher, pairings.pairs[i]);
    }
    close_flow(patcher, &layout, pairings.pairs[pairings.count - 1].written);
}

void patch_inline(struct patcher *patcher, const struct weir_node_place *place, const struct weir_node *value,
                  bool in_flow)
{
    if (can_copy(patcher, place, value)) {
        note_anchor(patcher, place, value);
        copy_text(patcher, place->start, place->end);
    } else if (place->form == FORM_FLOW && place->value.kind == value->kind && place->entry_count && value->count) {
        patch_flow(patcher, place, value);
    } else if (value->kind == WEIR_SCALAR && !value->is_null) {
        write_scalar(&patcher->writer, value->text, in_flow, place->form);
    } else {
        write_flow_value(&patcher->writer, value);
    }
}
