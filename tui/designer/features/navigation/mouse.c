#include "designer/handlers.h"
#include "designer/shell/panes.h"
#include "views/gauges.h"

enum { WHEEL_LINES = 3 };

static int wheel_lines(const struct event *event)
{
    return WHEEL_LINES * ((event->mouse == MOUSE_WHEEL_DOWN) - (event->mouse == MOUSE_WHEEL_UP));
}

/* One click chooses from a menu or a picker. In a sheet the first selects a row, and the second ticks or edits it. */
static void point_in_dialog(struct designer *designer, const struct event *event)
{
    struct dialog *dialog = designer->dialog;
    int row = list_row_at(&dialog->list, event->x, event->y);
    if (wheel_lines(event))
        scroll_dialog(designer, wheel_lines(event));
    if (event->mouse != MOUSE_PRESS || row < 0)
        return;
    bool was_current = dialog->list.cursor == (size_t)row;
    list_move_to(&dialog->list, (size_t)row);
    if (dialog->spec.scope == SCOPE_SHEET && dialog->list.rows[row].tick && verb_hint(designer, ROW_TOGGLE))
        apply_verb(designer, ROW_TOGGLE);
    else if (dialog->spec.multiline && dialog->spec.complete)
        complete_text(designer);
    else if (dialog->spec.scope != SCOPE_SHEET || was_current)
        dialog_accept(designer);
}

static void press_on_canvas(struct designer *designer, const struct event *event)
{
    struct canvas *canvas = &designer->canvas;
    struct canvas_item item = canvas_item_at(canvas, event->x, event->y);
    struct drag drag = {.kind = DRAG_VIEW, .item = item, .grip = {event->x, event->y}};
    if (designer->wiring.active) {
        if (item.kind == ITEM_BOX)
            connect_output(designer, designer->wiring.from, designer->wiring.output, item.component);
        return;
    }
    if (item.kind == ITEM_BOX) {
        struct point at = canvas_point_at(canvas, event->x, event->y), corner = canvas_position(canvas, item.component);
        drag.kind = DRAG_BOX;
        drag.grip = (struct point){at.x - corner.x, at.y - corner.y};
        drag.was_selected = selected_box(designer) && canvas->selected.component == item.component;
    } else if (item.kind == ITEM_OUTPUT) {
        drag.kind = DRAG_WIRE;
        item = (struct canvas_item){.kind = ITEM_BOX, .component = item.component};
    }
    if (item.kind != ITEM_NONE)
        canvas_select(canvas, item);
    /* What the pointer is on is in view already, and must stay under it. */
    canvas->follows_selection = false;
    if (event->mouse == MOUSE_PRESS)
        designer->drag = drag;
    else if (item.kind != ITEM_NONE)
        edit_selection(designer);
}

static void drag_box(struct designer *designer, struct point at)
{
    struct drag *drag = &designer->drag;
    struct edit_context edit = begin_edit(designer);
    const char *name = current_flow(designer)->components[drag->item.component].name;
    struct weir_position to = {at.x - drag->grip.x, at.y - drag->grip.y};
    size_t revision = designer->workspace->current;
    bool moved = weir_edit_set_position(edit.project, edit.flow, name, to, edit.error);
    (drag->edited ? amend_edit : commit_edit)(designer, moved, "Moved %s", name);
    drag->edited |= designer->workspace->current != revision;
    designer->canvas.follows_selection = false;
}

static void point_on_timeline(struct designer *designer, int x)
{
    struct run_sample sample = monitor_sample(&designer->runs.monitor, designer->flow);
    if (sample.recording)
        scrub_timeline(designer, (int)timeline_sample_at(pane_inside(designer, PANE_TIMELINE), sample, x) - (int)sample.sample);
}

static void continue_drag(struct designer *designer, const struct event *event)
{
    struct drag *drag = &designer->drag;
    struct point at = canvas_point_at(&designer->canvas, event->x, event->y);
    drag->moved = true;
    if (drag->kind == DRAG_BOX && !designer->canvas.compact) {
        drag_box(designer, at);
    } else if (drag->kind == DRAG_WIRE) {
        canvas_draft_to_point(&designer->canvas, drag->item.component, drag->item.port, at);
    } else if (drag->kind == DRAG_VIEW) {
        canvas_scroll(&designer->canvas, drag->grip.x - event->x, drag->grip.y - event->y);
        drag->grip = (struct point){event->x, event->y};
    } else if (drag->kind == DRAG_TIMELINE) {
        point_on_timeline(designer, event->x);
    }
}

static void end_drag(struct designer *designer, const struct event *event)
{
    struct drag drag = designer->drag;
    designer->drag = (struct drag){0};
    if (drag.kind == DRAG_BOX && drag.was_selected && !drag.moved)
        edit_selection(designer);
    if (drag.kind != DRAG_WIRE)
        return;
    canvas_end_draft(&designer->canvas);
    struct canvas_item target = canvas_item_at(&designer->canvas, event->x, event->y);
    if ((target.kind == ITEM_BOX || target.kind == ITEM_OUTPUT) && target.component != drag.item.component)
        connect_output(designer, drag.item.component, drag.item.port, target.component);
}

static void press_on_pane(struct designer *designer, enum pane pane, const struct event *event)
{
    if (designer->wiring.active && pane != PANE_FLOW)
        return;
    designer->focus = pane;
    if (pane == PANE_FLOW) {
        press_on_canvas(designer, event);
    } else if (pane == PANE_ROWS) {
        grid_point(&designer->grid, event->x, event->y);
    } else if (pane == PANE_TIMELINE) {
        designer->drag.kind = DRAG_TIMELINE;
        point_on_timeline(designer, event->x);
    } else if (pane == PANE_FINDINGS) {
        struct notices *notices = &designer->notices;
        int line = event->y - pane_inside(designer, pane).y + notices->scroll.top;
        for (size_t i = 0; i < notices->count && notices->items[i].first_line <= line; i++)
            notices->cursor = i;
    }
}

void handle_mouse(struct designer *designer, const struct event *event)
{
    if (designer->dialog) {
        point_in_dialog(designer, event);
    } else if (event->mouse == MOUSE_DRAG) {
        continue_drag(designer, event);
    } else if (event->mouse == MOUSE_RELEASE) {
        end_drag(designer, event);
    } else {
        for (enum pane pane = 0; pane < PANE_COUNT; pane++) {
            if (!area_holds(designer->panes[pane], event->x, event->y))
                continue;
            if (wheel_lines(event))
                scroll_pane(designer, pane, wheel_lines(event) / (pane == PANE_FINDINGS ? WHEEL_LINES : 1));
            else
                press_on_pane(designer, pane, event);
        }
    }
}
