#include "designer/handlers.h"
#include "terminal/layout_files.h"

static bool use_arrangement(struct designer *designer, const char *name)
{
    struct arrangement *arrangement = arrangement_load(designer->host, name, &designer->error);
    if (!arrangement)
        return show_error(designer);
    arrangement_free(designer->arrangement);
    designer->arrangement = arrangement;
    designer->arrangement_name = weir_label_format("%s", name);
    designer->zoomed = designer->runs.rearranged = false;
    designer->doctor.wanted |= is_diagnosing(designer);
    return true;
}

void arrange_panes(struct designer *designer, int choice)
{
    static const char *const names[] = {"design", "run", "diagnose"};
    use_arrangement(designer, names[choice]);
}

static void list_layouts(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    const char **names = layout_names(&dialog->list.arena, (enum layout_kind)dialog->spec.subject.index);
    for (size_t i = 0; names && names[i]; i++)
        list_add(&dialog->list, (struct row){.cells = {names[i]}, .value = names[i]});
}

static bool take_arrangement(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    return use_arrangement(designer, row->value);
}

void choose_arrangement(struct designer *designer)
{
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                               .subject = {.index = LAYOUT_ARRANGEMENT},
                                               .title = "Arrangement",
                                               .current = designer->arrangement_name.text,
                                               .fill = list_layouts,
                                               .answer = take_arrangement});
}

static void keep_preference(struct designer *designer, const char *key, const char *value)
{
    designer->request = REQUEST_REDRAW;
    if (!preferences_store(designer->host, key, value, &designer->error))
        show_error(designer);
}

static bool take_theme(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    designer->preferences.theme = words_copy(&designer->preferences.arena, row->value);
    show_message(designer, STYLE_PLAIN, "The theme is %s", row->value);
    keep_preference(designer, "theme", row->value);
    return true;
}

void choose_theme(struct designer *designer)
{
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_TYPING,
                                               .subject = {.index = LAYOUT_THEME},
                                               .title = "Theme",
                                               .current = text_or(designer->preferences.theme, "default"),
                                               .fill = list_layouts,
                                               .answer = take_theme});
}

void toggle_mouse(struct designer *designer)
{
    bool on = designer->preferences.mouse = !designer->preferences.mouse;
    show_message(designer, STYLE_PLAIN, "%s", on ? "The mouse is on" : "The mouse is off, and left to the terminal");
    keep_preference(designer, "mouse", on ? "true" : "false");
}

void toggle_compact(struct designer *designer)
{
    if (!canvas_set_compact(&designer->canvas, !designer->canvas.compact))
        show_error(designer);
}

void toggle_pushdown(struct designer *designer)
{
    bool on = designer->canvas.shows_pushdown = designer->run_options.pushdown = !designer->run_options.pushdown;
    show_plan(designer);
    show_message(designer, STYLE_PLAIN, "%s",
         on ? "Pushdown is on: the boxes show what runs in the database" : "Pushdown is left to each flow's setting");
}

void toggle_zoom(struct designer *designer)
{
    designer->zoomed = !designer->zoomed;
}

void make_request(struct designer *designer, int request)
{
    designer->request = (enum request)request;
}
