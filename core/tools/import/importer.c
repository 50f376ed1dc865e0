#include "tools/import/importer.h"

#include "project/flow_draft.h"

#include <string.h>

void *keep_copy(struct importer *importer, const void *value, size_t size)
{
    void *copy = weir_arena_alloc(&importer->arena, 1, size);
    return copy ? memcpy(copy, value, size) : NULL;
}

const char *text_before(struct importer *importer, const char *text, const char *stops)
{
    return weir_format(&importer->arena, "%.*s", (int)strcspn(text, stops), text);
}

const char *with_line_feeds(struct importer *importer, const char *lines)
{
    struct weir_text text = {.memory = importer->arena.memory};
    for (; *lines; lines++)
        if (lines[0] != '\r' || lines[1] != '\n')
            weir_text_append(&text, lines, 1);
    return weir_text_keep(&text, &importer->arena);
}

void put_text(struct importer *importer, struct weir_node *collection, const char *key, const char *text)
{
    weir_value_add_text(&importer->arena, collection, key, text);
}

void put_format(struct importer *importer, struct weir_node *collection, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_text(importer, collection, key, weir_vformat(&importer->arena, format, arguments));
    va_end(arguments);
}

void put_value(struct importer *importer, struct weir_node *collection, const char *key, const struct weir_node *value)
{
    if (value && value->count)
        value_put(&importer->arena, collection, key, value);
}

const char *unique_name(struct importer *importer, const struct weir_node *map, const char *wanted,
                        const char *default_name)
{
    return weir_format(&importer->arena, "%s", free_name(map, plain_name(wanted, default_name).text).text);
}

struct weir_import_item *add_item(struct importer *importer, const char *original, const char *kind)
{
    struct weir_import_item *item = keep_copy(
        importer, &(struct weir_import_item){.package = importer->package_name, .original = original, .kind = kind},
        sizeof *item);
    if (!item || !WEIR_ARENA_EXTEND(&importer->arena, importer->items, importer->item_count))
        return NULL;
    return importer->items[importer->item_count++] = item;
}

void drop_if_unremarked(struct importer *importer, const struct weir_import_item *item)
{
    if (item && !item->remark_count && importer->items[importer->item_count - 1] == item)
        importer->item_count--;
}

void remark(struct importer *importer, struct weir_import_item *item, enum weir_import_verdict verdict,
            const char *format, ...)
{
    if (!item)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *sentence = weir_vformat(&importer->arena, format, arguments);
    va_end(arguments);
    if (verdict > item->verdict)
        item->verdict = verdict;
    WEIR_EACH (earlier, item->remarks, item->remark_count)
        if (strcmp(earlier->text, sentence) == 0)
            return;
    if (WEIR_ARENA_EXTEND(&importer->arena, item->remarks, item->remark_count))
        item->remarks[item->remark_count++] = (struct weir_import_remark){verdict, sentence};
}

void attach_remarks(struct importer *importer, const struct weir_import_item *item, struct weir_node *node)
{
    for (size_t i = 0; item && node && i < item->remark_count; i++) {
        const char *key = item->remarks[i].verdict >= WEIR_IMPORT_NEEDS_PERSON ? "todo" : "note";
        const char *earlier = weir_node_text(node, key);
        put_format(importer, node, key, "%s%s%s", earlier ? earlier : "", earlier ? " " : "", item->remarks[i].text);
    }
}
