#include "terminal/theme.h"

#include "terminal/layout_files.h"

#include <ctype.h>
#include <stdio.h>

#define DEFAULT_THEME "default"
#define BASIC_COLOURS 8
#define PALETTE_SIZE 256

static const char *const style_names[STYLE_COUNT + 1] = {
    [STYLE_PLAIN] = "plain",
    [STYLE_DIM] = "dim",
    [STYLE_STRONG] = "strong",
    [STYLE_BAR] = "bar",
    [STYLE_KEY] = "key",
    [STYLE_BORDER] = "border",
    [STYLE_FOCUS] = "focus",
    [STYLE_SELECTED] = "selected",
    [STYLE_FIELD] = "field",
    [STYLE_SOURCE] = "source",
    [STYLE_TRANSFORMATION] = "transformation",
    [STYLE_DESTINATION] = "destination",
    [STYLE_WIRE] = "wire",
    [STYLE_ORDER] = "order",
    [STYLE_WAITING] = "waiting",
    [STYLE_GAUGE] = "gauge",
    [STYLE_GOOD] = "good",
    [STYLE_WARNING] = "warning",
    [STYLE_ERROR] = "error",
    [STYLE_NULL] = "missing",
    [STYLE_MATCH] = "match",
};

/* The colours by their numbers, then the attributes by their bits, then `plain` and `on`. */
static const char *const look_words[] = {"black", "red", "green",  "yellow",    "blue",    "magenta", "cyan", "white",
                                         "bold",  "dim", "italic", "underline", "reverse", "plain",   "on",   NULL};
enum { FIRST_ATTRIBUTE_WORD = BASIC_COLOURS, PLAIN_WORD = 13, ON_WORD };

/* Reads "bold 231 on blue". */
static bool read_look(const struct layout_file *file, const struct weir_node *node, struct look *look)
{
    if (!node->text || node->is_null)
        return layout_fail(file, node,
                           "expected words such as `bold white on blue`, with colours by name or from 0 to 255");
    *look = (struct look){COLOUR_DEFAULT, COLOUR_DEFAULT, 0};
    int *colour = &look->foreground;
    char word[32];
    int length;
    for (const char *at = node->text; sscanf(at, "%31s%n", word, &length) == 1; at += length) {
        int index;
        if (isdigit((unsigned char)word[0])) {
            if (!layout_number(file, node, word, "", PALETTE_SIZE - 1, colour))
                return false;
        } else if (!layout_choose(file, node, "colour or attribute", word, look_words, &index)) {
            return false;
        } else if (index < FIRST_ATTRIBUTE_WORD) {
            *colour = index;
        } else if (index < PLAIN_WORD) {
            look->attributes |= 1U << (index - FIRST_ATTRIBUTE_WORD);
        } else if (index == ON_WORD) {
            colour = &look->background;
        }
    }
    return true;
}

static bool read_styles(const struct layout_file *file, struct theme *theme)
{
    const struct weir_node *root = weir_document_root(file->document);
    const struct weir_node *styles = weir_node_get(root, "styles");
    if (!styles || styles->kind != WEIR_MAP)
        return layout_fail(file, styles ? styles : root, "a theme needs `styles`, such as {error: bold red}");
    WEIR_EACH (entry, styles->items, styles->count) {
        int style;
        if (!layout_choose(file, entry, "style", entry->key, style_names, &style) ||
            !read_look(file, entry, &theme->looks[style]))
            return false;
    }
    return true;
}

static bool apply_file(struct weir_host *host, const char *name, struct theme *theme, struct weir_error *error)
{
    static const char *const keys[] = {"weir_layout", "styles", NULL};
    struct layout_file file;
    bool ok = layout_file_open(&file, host, LAYOUT_THEME, name, keys, error) && read_styles(&file, theme);
    layout_file_close(&file);
    return ok;
}

bool theme_load(struct weir_host *host, const char *name, int colour_count, struct theme *theme,
                struct weir_error *error)
{
    /* The best of weir's own themes that the terminal can show supplies the styles that a theme leaves out. */
    const char *base_name = colour_count >= PALETTE_SIZE    ? DEFAULT_THEME
                            : colour_count >= BASIC_COLOURS ? "basic"
                                                            : "monochrome";
    struct theme base;
    for (size_t i = 0; i < STYLE_COUNT; i++)
        base.looks[i] = (struct look){COLOUR_DEFAULT, COLOUR_DEFAULT, 0};
    if (!apply_file(host, base_name, &base, error))
        return false;
    struct theme chosen = base;
    if (name && !apply_file(host, name, &chosen, error))
        return false;
    *theme = chosen;
    WEIR_EACH (look, chosen.looks, STYLE_COUNT)
        if (larger(look->foreground, look->background) >= colour_count)
            *theme = base;
    return true;
}
