/* The line of a component's box that says what it does. */
#include "views/flow_view.h"

#include "views/labels.h"
#include "views/nullable_text.h"

#include <string.h>

#define MAX_SUBTITLE_WIDTH 27

/* In a wording, {key} is that setting, or the names in it, and {key=} gives a map's values too. {} is the component's
 * detail. The first wording whose settings are all there is used. */
static const struct {
    const char *type, *wording;
} wordings[] = {
    {"aggregate", "by {group_by}: {columns=}"},
    {"aggregate", "{columns=}"},
    {"aggregate", "Distinct {group_by}"},
    {"compare", "Compare by {keys}"},
    {"conditional_split", "Split: {}"},
    {"data_conversion", "Convert {}"},
    {"db_destination", "writes {table}, {mode}"},
    {"db_destination", "writes {table}"},
    {"db_source", "reads {table}"},
    {"db_source", "reads a query"},
    {"derived_column", "{columns=}"},
    {"lookup", "Lookup {table} by {keys} · {}"},
    {"lookup", "Lookup {keys} · {}"},
    {"merge_join", "{} join on {keys}"},
    {"sort", "Sort by {keys} · {}"},
    {"sort", "Sort by {keys}"},
    {"sql_command", "{sql}"},
    {"top", "Top {} · {order_by}"},
    {"window", "Window: {columns} · {}"},
};

static void add_setting(struct weir_text *text, const struct weir_node *setting, bool with_values)
{
    if (setting->text)
        weir_text_format(text, "%.*s", (int)strcspn(setting->text, "\r\n"), setting->text);
    for (size_t i = 0; i < setting->count && text->length < sizeof(struct weir_label); i++) {
        const struct weir_node *item = &setting->items[i];
        weir_text_format(text, "%s%s%s", i ? ", " : "", text_or(item->key, ""), item->key && with_values ? " = " : "");
        if (!item->key || with_values)
            add_setting(text, item, false);
    }
}

/* NULL if the component lacks one of the settings. */
static const char *fill_in(struct weir_arena *arena, const struct weir_component *component, const char *wording)
{
    struct weir_text text = {.memory = arena->memory};
    const struct weir_node detail = {.text = component->detail};
    for (const char *open; (open = strchr(wording, '{')); wording = strchr(open, '}') + 1) {
        struct weir_label key = weir_label_format("%.*s", (int)strcspn(open + 1, "=}"), open + 1);
        const struct weir_node *setting = key.text[0] ? weir_node_get(component->node, key.text) : &detail;
        if (!setting || setting->is_null || (!setting->text && !setting->count)) {
            weir_text_free(&text);
            return NULL;
        }
        weir_text_append(&text, wording, (size_t)(open - wording));
        add_setting(&text, setting, strchr(open, '}')[-1] == '=');
    }
    weir_text_add(&text, wording);
    return weir_text_keep(&text, arena);
}

/* Without a wording, a source or destination gives its detail, since its title is in its tag. */
void set_subtitle(struct weir_arena *arena, struct graph_node *node, const struct weir_component *component)
{
    const char *title = component_title(component);
    for (size_t i = 0; component->type && !node->subtitle && i < WEIR_COUNT(wordings); i++)
        if (same_text(wordings[i].type, component->type->name))
            node->subtitle = fill_in(arena, component, wordings[i].wording);
    if (!node->subtitle && component->type && component->type->group != WEIR_TRANSFORMATION) {
        node->subtitle = text_or(component->detail, title);
        return;
    }
    if (!node->subtitle)
        node->subtitle = component->detail ? weir_format(arena, "%s · %s", title, component->detail) : title;
    node->subtitle_width =
        smaller(text_width(node->subtitle) + (component->caution ? text_width(" !") : 0), MAX_SUBTITLE_WIDTH);
}
