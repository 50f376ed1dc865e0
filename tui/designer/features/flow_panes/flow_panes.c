#include "designer/features/flow_panes/flow_panes.h"
#include "designer/features/building/building.h"
#include "designer/features/runs/runs.h"
#include "views/details.h"

static void draw_welcome(const struct designer *designer, struct surface *surface, struct area area)
{
    static const struct {
        const char *action, *text, *in_job;
    } lines[] = {
        {"component.add", "add a component: a flow starts with a source", "add a task, such as a flow or a loop"},
        {"source.add", "add a CSV, Excel or SQLite file", NULL},
        {"back", "go to the job: loops, SQL, files and more", NULL},
        {"file.open", "open a project or a sample", "open a project or a sample"},
        {"help", "see all the keys", "see all the keys"},
    };
    int x = larger((area.width - 48) / 2, 0), y = larger((area.height - 7) / 2, 0);
    bool is_job = shows_job(designer);
    surface_text(surface, area, x, y++, STYLE_STRONG, is_job ? "This job is empty." : "This flow is empty.");
    for (size_t i = 0; i < WEIR_COUNT(lines); i++) {
        const char *text = is_job ? lines[i].in_job : lines[i].text;
        if (!text)
            continue;
        int end = surface_text(surface, area, x, ++y, STYLE_KEY, key_of(designer, lines[i].action).text);
        surface_text(surface, area, larger(end, x + 3) + 2, y, STYLE_PLAIN, text);
    }
}

static void draw_flow(struct designer *designer, struct surface *surface, struct area inside)
{
    if (designer->view.flow && designer->view.flow->component_count) {
        flow_view_draw(&designer->view, surface, inside, current_sample(designer));
        canvas_draw_minimap(&designer->view.canvas, surface);
        canvas_draw_overflow(&designer->view.canvas, surface, designer->layout.panes[PANE_FLOW]);
    } else {
        draw_welcome(designer, surface, inside);
    }
}

static void scroll_flow(struct designer *designer, struct point by)
{
    canvas_scroll(&designer->view.canvas, by.x, by.y);
}

static void drag_box(struct designer *designer, struct point at)
{
    struct canvas_drag *drag = &designer->flow_panes->drag;
    struct edit_context edit = begin_edit(designer);
    const char *name = current_flow(designer)->components[drag->item.node].name;
    struct weir_position to = {at.x - drag->grip.x, at.y - drag->grip.y};
    size_t revision = designer->workspace->current;
    bool moved = weir_edit_set_position(edit.project, edit.flow, name, to, edit.error);
    (drag->edited ? amend_edit : commit_edit)(designer, moved, "Moved %s", name);
    drag->edited |= designer->workspace->current != revision;
    designer->view.canvas.follows_selection = false;
}

static void drop_wire(struct designer *designer, struct canvas_item output, const struct event *event)
{
    canvas_end_new_wire(&designer->view.canvas);
    struct canvas_item target = canvas_item_at(&designer->view.canvas, event->x, event->y);
    if ((target.kind == ITEM_BOX || target.kind == ITEM_OUTPUT) && target.node != output.node)
        connect_output(designer, output.node, output.port, target.node);
}

/* A drag from a box moves it, one from an output draws a wire, and any other moves the view. */
static void drag_on_canvas(struct designer *designer, const struct event *event)
{
    struct canvas_drag *drag = &designer->flow_panes->drag;
    struct point at = canvas_point_at(&designer->view.canvas, event->x, event->y);
    if (event->mouse == MOUSE_RELEASE) {
        if (drag->was_selected && !drag->moved)
            open_selection(designer);
        if (drag->item.kind == ITEM_OUTPUT)
            drop_wire(designer, drag->item, event);
    } else if (drag->item.kind == ITEM_OUTPUT) {
        canvas_new_wire_to_point(&designer->view.canvas, drag->item.node, drag->item.port, at);
    } else if (drag->item.kind != ITEM_BOX) {
        canvas_scroll(&designer->view.canvas, drag->grip.x - event->x, drag->grip.y - event->y);
        drag->grip = (struct point){event->x, event->y};
    } else if (!designer->view.canvas.compact && !shows_all_flows(designer) &&
               !group_of(&designer->view, selected_box(designer))) {
        drag_box(designer, at);
    }
    drag->moved = true;
}

static void press_on_canvas(struct designer *designer, const struct event *event)
{
    struct canvas *canvas = &designer->view.canvas;
    struct canvas_item item = canvas_item_at(canvas, event->x, event->y);
    struct canvas_drag drag = {.item = item, .grip = {event->x, event->y}};
    if (!designer->is_wiring && canvas_minimap_item(canvas, event->x, event->y).kind == ITEM_BOX) {
        canvas_select(canvas, canvas_minimap_item(canvas, event->x, event->y));
        return;
    }
    if (designer->is_wiring) {
        if (item.kind == ITEM_BOX)
            connect_output(designer, designer->wiring->from, designer->wiring->output, item.node);
        return;
    }
    if (item.kind == ITEM_BOX) {
        struct point at = canvas_point_at(canvas, event->x, event->y), corner = canvas_position(canvas, item.node);
        drag.grip = (struct point){at.x - corner.x, at.y - corner.y};
        drag.was_selected = selected_box(designer) && canvas->selected.node == item.node;
    } else if (item.kind == ITEM_OUTPUT) {
        item = (struct canvas_item){.kind = ITEM_BOX, .node = item.node};
    }
    if (item.kind != ITEM_NONE)
        canvas_select(canvas, item);
    /* What the pointer is on is in view already, and must stay under it. */
    canvas->follows_selection = false;
    if (event->mouse == MOUSE_PRESS) {
        designer->flow_panes->drag = drag;
        designer->layout.drag = drag_on_canvas;
    } else if (item.kind != ITEM_NONE) {
        edit_selection(designer);
    }
}

static struct weir_label canvas_title(const struct designer *designer)
{
    return weir_label_format("%s", shows_job(designer) ? "Job" : "Flow");
}

const struct pane_def flow_pane = {
    .scope = SCOPE_FLOW, .title_now = canvas_title, .draw = draw_flow, .scroll = scroll_flow, .press = press_on_canvas};

static struct weir_label selection_title(const struct designer *designer)
{
    return details_title(&designer->view);
}

static void draw_details(struct designer *designer, struct surface *surface, struct area inside)
{
    struct flow_panes *panes = designer->flow_panes;
    if (designer->view.canvas.selected.node != panes->detailed)
        designer->layout.scrolls[PANE_DETAILS].top = 0;
    panes->detailed = designer->view.canvas.selected.node;
    details_draw(&designer->layout.scrolls[PANE_DETAILS], surface, inside, &designer->view, current_sample(designer),
                 designer->layout.panes[PANE_FINDINGS].width <= 0);
}

const struct pane_def details_pane = {
    .scope = SCOPE_READING, .title_now = selection_title, .why_idle = needs_selection, .draw = draw_details};
