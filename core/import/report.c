#include "weir/import.h"

#include <string.h>

static void add_printable(struct weir_text *text, const char *string)
{
    weir_text_add_printable(text, string, strlen(string));
}

static void add_entry(struct weir_text *text, const struct weir_import_item *item)
{
    weir_text_add(text, "  ");
    if (item->flow) {
        add_printable(text, item->flow);
        weir_text_add(text, " / ");
    }
    add_printable(text, item->name ? item->name : item->original);
    weir_text_add(text, " (");
    add_printable(text, item->kind);
    weir_text_add(text, item->detail ? "): " : ")");
    add_printable(text, item->detail ? item->detail : "");
    weir_text_add(text, "\n");
}

static size_t add_section(struct weir_text *text, const struct weir_import *import, const char *title,
                          enum weir_import_verdict least, enum weir_import_verdict most)
{
    size_t count = 0;
    for (size_t i = 0; i < import->item_count; i++) {
        if (import->items[i].verdict < least || import->items[i].verdict > most)
            continue;
        if (count++ == 0)
            weir_text_format(text, "%s:\n", title);
        add_entry(text, &import->items[i]);
    }
    weir_text_add(text, count ? "\n" : "");
    return count;
}

void weir_import_describe(struct weir_text *text, const struct weir_import *import)
{
    size_t mapped = add_section(text, import, "Converted", WEIR_IMPORT_MAPPED, WEIR_IMPORT_MAPPED);
    size_t changed = add_section(text, import, "Changed in meaning", WEIR_IMPORT_DIFFERS, WEIR_IMPORT_DIFFERS);
    size_t left = add_section(text, import, "Needs a person", WEIR_IMPORT_NEEDS_PERSON, WEIR_IMPORT_PLACEHOLDER);
    weir_text_format(text, "%zu flow%s. Converted: %zu. Changed in meaning: %zu. Needs a person: %zu.\n",
                     import->flow_count, import->flow_count == 1 ? "" : "s", mapped, changed, left);
}
