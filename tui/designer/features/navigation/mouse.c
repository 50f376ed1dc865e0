#include "designer/features/navigation/navigation.h"

enum { WHEEL_LINES = 3 };

/* One click chooses from a menu or a picker. In a sheet the first selects a row, and the second ticks or edits it. */
static void point_in_dialog(struct designer *designer, const struct event *event, int wheel)
{
    struct dialog *dialog = designer->dialog;
    int row = list_row_at(&dialog->list, event->x, event->y);
    if (wheel)
        scroll_dialog(designer, wheel);
    if (event->mouse == MOUSE_PRESS && row < 0 && dialog->spec.multiline) {
        editor_point(&dialog->editor, event->x, event->y);
        dialog_typed(designer);
    }
    if (event->mouse != MOUSE_PRESS || row < 0)
        return;
    bool was_current = dialog->list.cursor == (size_t)row;
    list_move_to(&dialog->list, (size_t)row);
    if (dialog->spec.scope == SCOPE_SHEET && dialog->list.rows[row].tick && verb_hint(designer, ROW_TOGGLE))
        apply_verb(designer, ROW_TOGGLE);
    else if ((dialog->spec.multiline || dialog->spec.completes_only) && dialog->spec.complete)
        complete_text(designer);
    else if (dialog->spec.scope != SCOPE_SHEET || was_current)
        dialog_accept(designer);
}

static void point_in_pane(struct designer *designer, enum pane pane, const struct event *event, int wheel)
{
    if (wheel) {
        scroll_pane(designer, pane, (struct point){0, wheel / (pane == PANE_FINDINGS ? WHEEL_LINES : 1)});
    } else if (!designer->is_wiring || pane == PANE_FLOW) {
        designer->layout.focus = pane;
        if (pane_defs[pane]->press)
            pane_defs[pane]->press(designer, event);
    }
}

void handle_mouse(struct designer *designer, const struct event *event)
{
    int wheel = WHEEL_LINES * ((event->mouse == MOUSE_WHEEL_DOWN) - (event->mouse == MOUSE_WHEEL_UP));
    if (designer->dialog) {
        point_in_dialog(designer, event, wheel);
    } else if (event->mouse == MOUSE_DRAG || event->mouse == MOUSE_RELEASE) {
        if (designer->layout.drag)
            designer->layout.drag(designer, event);
        if (event->mouse == MOUSE_RELEASE)
            designer->layout.drag = NULL;
    } else {
        for (enum pane pane = 0; pane < PANE_COUNT; pane++)
            if (area_holds(designer->layout.panes[pane], event->x, event->y))
                point_in_pane(designer, pane, event, wheel);
    }
}
