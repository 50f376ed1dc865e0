#include "weir/import.h"

#include <string.h>

static void add_printable(struct weir_text *text, const char *string)
{
    weir_text_add_printable(text, string, strlen(string));
}

static void add_entry(struct weir_text *text, const struct weir_import_item *item)
{
    weir_text_add(text, item->flow ? "    " : "  ");
    add_printable(text, item->name ? item->name : item->original);
    weir_text_add(text, " (");
    add_printable(text, item->kind);
    weir_text_add(text, item->detail ? "): " : ")");
    add_printable(text, item->detail ? item->detail : "");
    weir_text_add(text, "\n");
}

/* Tasks and connections come first, and then the components, flow by flow. */
static size_t add_section(struct weir_text *text, const struct weir_import *import, const char *title,
                          enum weir_import_verdict min, enum weir_import_verdict max)
{
    size_t count = 0;
    const char *flow = "";
    for (int in_flows = 0; in_flows < 2; in_flows++) {
        WEIR_EACH (item, import->items, import->item_count) {
            if (item->verdict < min || item->verdict > max || (item->flow != NULL) != in_flows)
                continue;
            if (count++ == 0)
                weir_text_format(text, "%s:\n", title);
            if (item->flow && strcmp(item->flow, flow) != 0) {
                weir_text_add(text, "  in ");
                add_printable(text, flow = item->flow);
                weir_text_add(text, ":\n");
            }
            add_entry(text, item);
        }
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
