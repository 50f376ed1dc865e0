#include "designer/shell/shell.h"
#include "terminal/layout_files.h"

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

static void choose_arrangement(struct designer *designer)
{
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                               .subject = {.index = LAYOUT_ARRANGEMENT},
                                               .title = "Arrangement",
                                               .current = designer->layout.name.text,
                                               .fill = list_layouts,
                                               .accept = take_arrangement});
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
    designer->preferences.theme = copy_or_null(&designer->preferences.arena, row->value);
    show_message(designer, STYLE_PLAIN, "The theme is %s", row->value);
    keep_preference(designer, "theme", row->value);
    return true;
}

static void choose_theme(struct designer *designer)
{
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_TYPING,
                                               .subject = {.index = LAYOUT_THEME},
                                               .title = "Theme",
                                               .current = text_or(designer->preferences.theme, "default"),
                                               .fill = list_layouts,
                                               .accept = take_theme});
}

static void toggle_mouse(struct designer *designer)
{
    bool on = designer->preferences.mouse = !designer->preferences.mouse;
    show_message(designer, STYLE_PLAIN, "%s", on ? "The mouse is on" : "The mouse is off, and left to the terminal");
    keep_preference(designer, "mouse", on ? "true" : "false");
}

static void toggle_compact(struct designer *designer)
{
    if (!canvas_set_compact(&designer->view.canvas, !designer->view.canvas.compact))
        show_error(designer);
}

static void toggle_zoom(struct designer *designer)
{
    designer->layout.zoomed = !designer->layout.zoomed;
}

static void request_redraw(struct designer *designer)
{
    designer->request = REQUEST_REDRAW;
}

static void toggle_minimap(struct designer *designer)
{
    bool hides = designer->view.canvas.hides_minimap ^= true;
    show_message(designer, STYLE_PLAIN, "%s", hides ? "The minimap is off" : "The minimap shows when a flow is large");
}

// clang-format off
static const struct action looks_rows[] = {
    {.name = "view.zoom", .keys = "+", .scopes = SCOPE_PANES, .hint = "zoom", .hint_rank = 6,
     .hint_only = SCOPE_PANES & ~SCOPE_FLOW,
     .label = "Give this pane the whole screen, or give it back", .run = toggle_zoom},
    {.name = "view.compact", .keys = "z", .scopes = SCOPE_PANES,
     .label = "Switch the compact view of the flow", .run = toggle_compact},
    {.name = "view.minimap", .scopes = SCOPE_PANES, .label = "Switch the minimap of large flows", .run = toggle_minimap},
    {.name = "view.design", .keys = "1", .scopes = SCOPE_PANES,
     .label = "Arrange the panes for designing", .run_with = arrange_panes, .argument = ARRANGE_DESIGN},
    {.name = "view.run", .keys = "2", .scopes = SCOPE_PANES,
     .label = "Arrange the panes for running", .run_with = arrange_panes, .argument = ARRANGE_RUN},
    {.name = "view.diagnose", .keys = "3", .scopes = SCOPE_PANES,
     .label = "Diagnose memory and speed, with dry runs", .run_with = arrange_panes, .argument = ARRANGE_DIAGNOSE},
    {.name = "view.arrangement", .scopes = SCOPE_PANES,
     .label = "Choose an arrangement of panes", .run = choose_arrangement},
    {.name = "view.theme", .scopes = SCOPE_PANES, .label = "Choose a colour theme", .run = choose_theme},
    {.name = "view.mouse", .keys = "M", .scopes = SCOPE_PANES,
     .label = "Switch the mouse off, to select text, or on", .run = toggle_mouse},
    {.name = "view.redraw", .keys = "ctrl-l", .scopes = SCOPE_ANY,
     .label = "Draw the screen again", .run = request_redraw},
};
const struct action_group looks_actions = {"Looks", looks_rows, WEIR_COUNT(looks_rows)};
