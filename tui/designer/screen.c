#include "designer/handlers.h"
#include "designer/shell/panes.h"
#include "views/canvas/details.h"
#include "views/gauges.h"

struct area pane_inside(const struct designer *designer, enum pane pane)
{
    struct area frame = designer->panes[pane];
    return area_part(frame, (struct area){1, 1, frame.width - 2, frame.height - 2});
}

static unsigned idle_panes(const struct designer *designer, struct run_sample sample)
{
    unsigned idle = grid_is_open(&designer->grid) ? 0 : PANE_BIT(PANE_ROWS);
    if (!designer->notices.count && !is_diagnosing(designer))
        idle |= PANE_BIT(PANE_FINDINGS);
    if (!sample.recording)
        idle |= PANE_BIT(PANE_TIMELINE);
    if (!canvas_selected_component(&designer->canvas))
        idle |= PANE_BIT(PANE_DETAILS);
    return idle;
}

static void place_panes(struct designer *designer, struct area whole, struct run_sample sample)
{
    unsigned idle = idle_panes(designer, sample);
    if (designer->arrangement)
        arrangement_place(designer->arrangement, whole, idle, designer->panes);
    /* The rows get the whole screen where an arrangement has no room for them; any other pane hands the keys back. */
    bool left_out = designer->panes[designer->focus].width <= 0 && !designer->zoomed && designer->focus != PANE_ROWS;
    if (left_out || (idle & PANE_BIT(designer->focus))) {
        designer->focus = PANE_FLOW;
        designer->zoomed = false;
    }
    if (designer->zoomed || designer->panes[designer->focus].width <= 0)
        for (enum pane pane = 0; pane < PANE_COUNT; pane++)
            designer->panes[pane] = pane == designer->focus ? whole : (struct area){0};
}

static void draw_welcome(const struct designer *designer, struct surface *surface, struct area area)
{
    static const struct {
        const char *action, *text;
    } lines[] = {
        {"component.add", "add a component: a flow starts with a source"},
        {"source.add", "add a CSV, Excel or SQLite file"},
        {"file.open", "open a project or a sample"},
        {"help", "see all the keys"},
    };
    int x = larger((area.width - 48) / 2, 0), y = larger((area.height - 7) / 2, 0);
    surface_text(surface, area, x, y++, STYLE_STRONG, "This flow is empty.");
    for (size_t i = 0; i < WEIR_COUNT(lines); i++) {
        int end = surface_text(surface, area, x, ++y, STYLE_KEY, key_of(designer, lines[i].action).text);
        surface_text(surface, area, end + 2, y, STYLE_PLAIN, lines[i].text);
    }
}

static struct weir_label pane_title(const struct designer *designer, enum pane pane)
{
    static const char *const titles[PANE_COUNT] = {
        [PANE_FLOW] = "Flow", [PANE_GAUGES] = "Gauges", [PANE_TIMELINE] = "Timeline"};
    if (pane == PANE_DETAILS)
        return details_title(&designer->canvas);
    if (pane == PANE_FINDINGS)
        return findings_title(designer);
    return pane == PANE_ROWS ? grid_title(&designer->grid) : weir_label_format("%s", titles[pane]);
}

static void draw_pane(struct designer *designer, struct surface *surface, enum pane pane, struct run_sample sample)
{
    enum style border = designer->focus == pane ? STYLE_FOCUS : STYLE_BORDER;
    struct area frame = designer->panes[pane];
    struct area inside = surface_frame(surface, frame, border, pane_title(designer, pane).text);
    const struct weir_component *selected = canvas_selected_component(&designer->canvas);
    const char *name = selected ? selected->name : NULL;
    if (pane == PANE_FLOW && !(designer->canvas.flow && designer->canvas.flow->component_count)) {
        draw_welcome(designer, surface, inside);
    } else if (pane == PANE_FLOW) {
        canvas_draw(&designer->canvas, surface, inside, sample);
        canvas_draw_overflow(&designer->canvas, surface, frame);
    } else if (pane == PANE_DETAILS) {
        if (designer->canvas.selected.component != designer->detailed)
            designer->details_scroll.top = 0;
        designer->detailed = designer->canvas.selected.component;
        details_draw(&designer->details_scroll, surface, inside, designer->workspace->plan, &designer->canvas, sample,
                     designer->panes[PANE_FINDINGS].width <= 0);
        scroll_draw_thumb(&designer->details_scroll, surface, frame);
    } else if (pane == PANE_GAUGES) {
        gauges_draw(&designer->gauges_scroll, surface, inside, sample, name, designer->focus == PANE_FLOW);
        scroll_draw_thumb(&designer->gauges_scroll, surface, frame);
    } else if (pane == PANE_FINDINGS) {
        draw_findings(designer, surface, inside);
        scroll_draw_thumb(&designer->notices.scroll, surface, frame);
    } else if (pane == PANE_TIMELINE) {
        timeline_draw(surface, inside, sample, name);
    } else {
        grid_draw(&designer->grid, surface, inside);
    }
}

struct caret designer_draw(struct designer *designer, struct surface *surface)
{
    int width = surface->width, height = surface->height;
    struct area whole = {0, 0, width, height}, body = area_part(whole, (struct area){0, 1, width, height - 3});
    struct run_sample sample = monitor_sample(&designer->runs.monitor, designer->flow);
    struct caret caret = {0};
    surface_fill(surface, whole, STYLE_PLAIN);
    place_panes(designer, body, sample);
    draw_title_bar(designer, surface, (struct area){0, 0, width, 1});
    for (enum pane pane = 0; pane < PANE_COUNT; pane++)
        if (designer->panes[pane].width > 0)
            draw_pane(designer, surface, pane, sample);
    if (designer->dialog) {
        surface_restyle(surface, body, STYLE_DIM);
        caret = dialog_draw(designer, designer->dialog, surface, body);
    }
    draw_message(designer, surface, (struct area){0, height - 2, width, 1});
    draw_hints(designer, surface, (struct area){0, height - 1, width, 1});
    return caret;
}
