#include "designer/features/runs/runs.h"
#include "views/gauges.h"

static const char *selected_name(const struct designer *designer)
{
    const struct weir_component *selected = flow_view_selected(&designer->view);
    return selected ? selected->name : NULL;
}

static void draw_gauges(struct designer *designer, struct surface *surface, struct area inside)
{
    gauges_draw(&designer->layout.scrolls[PANE_GAUGES], surface, inside, shown_sample(designer),
                selected_name(designer), designer->layout.focus == PANE_FLOW);
}

const struct pane_def gauges_pane = {.scope = SCOPE_READING, .title = "Gauges", .draw = draw_gauges};

static void draw_timeline(struct designer *designer, struct surface *surface, struct area inside)
{
    timeline_draw(surface, inside, shown_sample(designer), selected_name(designer));
}

static void scroll_timeline(struct designer *designer, struct point by)
{
    scrub_timeline(designer, clamped(by.x + by.y, -INT16_MAX, INT16_MAX));
}

static void point_on_timeline(struct designer *designer, const struct event *event)
{
    struct run_sample shown = shown_sample(designer);
    struct area inside = pane_inside(designer, PANE_TIMELINE);
    if (event->mouse == MOUSE_RELEASE)
        return;
    designer->layout.drag = point_on_timeline;
    if (shown.recording)
        scrub_timeline(designer, (int)timeline_sample_at(inside, shown, event->x) - (int)shown.index);
}

const struct pane_def timeline_pane = {.scope = SCOPE_TIMELINE,
                                       .title = "Timeline",
                                       .why_idle = needs_recording,
                                       .draw = draw_timeline,
                                       .scroll = scroll_timeline,
                                       .press = point_on_timeline};
