#include "designer/shell/panes.h"
#include "designer/shell/shell.h"

bool use_arrangement(struct designer *designer, const char *name)
{
    struct arrangement *arrangement = arrangement_load(designer->host, name, &designer->error);
    if (!arrangement)
        return show_error(designer);
    arrangement_free(designer->layout.arrangement);
    designer->layout.arrangement = arrangement;
    designer->layout.name = weir_label_format("%s", name);
    designer->layout.zoomed = false;
    designer->announce(designer, CHANGE_ARRANGEMENT);
    return true;
}

void arrange_panes(struct designer *designer, int choice)
{
    static const char *const names[] = {"design", "run", "diagnose"};
    use_arrangement(designer, names[choice]);
}

bool is_diagnosing(const struct designer *designer)
{
    return same_text(designer->layout.name.text, "diagnose");
}

void scroll_pane(struct designer *designer, enum pane pane, struct point by)
{
    if (pane_defs[pane]->scroll)
        pane_defs[pane]->scroll(designer, by);
    else
        scroll_by(&designer->layout.scrolls[pane], by.y);
}

struct area pane_inside(const struct designer *designer, enum pane pane)
{
    struct area frame = designer->layout.panes[pane];
    return area_part(frame, (struct area){1, 1, frame.width - 2, frame.height - 2});
}

static void place_panes(struct designer *designer, struct area whole)
{
    unsigned idle = 0;
    designer->layout.whole = whole;
    for (enum pane pane = 0; pane < PANE_COUNT; pane++)
        if (pane_defs[pane]->why_idle && pane_defs[pane]->why_idle(designer))
            idle |= PANE_BIT(pane);
    if (designer->layout.arrangement)
        arrangement_place(designer->layout.arrangement, whole, idle, designer->layout.panes);
    /* The rows get the whole screen where an arrangement has no room for them; any other pane loses the focus. */
    bool left_out = designer->layout.panes[designer->layout.focus].width <= 0 && !designer->layout.zoomed &&
                    designer->layout.focus != PANE_ROWS;
    if (left_out || (idle & PANE_BIT(designer->layout.focus))) {
        designer->layout.focus = PANE_FLOW;
        designer->layout.zoomed = false;
    }
    if (designer->layout.zoomed || designer->layout.panes[designer->layout.focus].width <= 0)
        for (enum pane pane = 0; pane < PANE_COUNT; pane++)
            designer->layout.panes[pane] = pane == designer->layout.focus ? whole : (struct area){0};
}

void draw_panes(struct designer *designer, struct surface *surface, struct area whole)
{
    place_panes(designer, whole);
    for (enum pane pane = 0; pane < PANE_COUNT; pane++) {
        const struct pane_def *def = pane_defs[pane];
        if (designer->layout.panes[pane].width <= 0)
            continue;
        enum style border = designer->layout.focus == pane ? STYLE_FOCUS : STYLE_BORDER;
        struct weir_label title = def->title_now ? def->title_now(designer) : weir_label_format("%s", def->title);
        def->draw(designer, surface, surface_frame(surface, designer->layout.panes[pane], border, title.text));
        scroll_draw_thumb(&designer->layout.scrolls[pane], surface, designer->layout.panes[pane]);
    }
}
