#include "designer/handlers.h"

enum { FAR = INT16_MAX, FARTHEST = 1 << 24 };

static int lines_of(int motion, int page)
{
    switch (motion) {
    case MOTION_UP:
        return -1;
    case MOTION_DOWN:
        return 1;
    case MOTION_PAGE_UP:
        return -larger(page - 1, 1);
    case MOTION_PAGE_DOWN:
        return larger(page - 1, 1);
    case MOTION_FIRST:
        return -FARTHEST;
    case MOTION_LAST:
        return FARTHEST;
    default:
        return 0;
    }
}

static int columns_of(int motion)
{
    return (motion == MOTION_RIGHT) - (motion == MOTION_LEFT);
}

void scroll_dialog(struct designer *designer, int rows)
{
    struct dialog *dialog = designer->dialog;
    if (dialog->spec.move)
        dialog->spec.move(designer, dialog, rows);
    else if (dialog->spec.draw)
        scroll_by(&dialog->scroll, rows);
    else if (dialog->list.count)
        list_move(&dialog->list, rows);
    else if (dialog->spec.multiline)
        editor_move_lines(&dialog->editor, rows);
}

static void move_in_dialog(struct designer *designer, int motion)
{
    static const int editor_commands[] = {[MOTION_LEFT] = EDITOR_LEFT,
                                          [MOTION_RIGHT] = EDITOR_RIGHT,
                                          [MOTION_FIRST] = EDITOR_LINE_START,
                                          [MOTION_LAST] = EDITOR_LINE_END};
    struct dialog *dialog = designer->dialog;
    if (dialog->spec.scope == SCOPE_TYPING && (columns_of(motion) || motion >= MOTION_FIRST))
        edit_text(designer, editor_commands[motion]);
    else
        scroll_dialog(designer,
                      lines_of(motion, dialog->spec.draw ? dialog->frame.height - 3 : dialog->list.area.height));
}

static void move_on_canvas(struct canvas *canvas, int motion)
{
    const struct weir_flow *flow = canvas->flow;
    if (!flow || !flow->component_count)
        return;
    if (motion <= MOTION_LEFT) {
        canvas_select(canvas, canvas_neighbour(canvas, canvas->selected, (enum direction)motion));
    } else if (motion >= MOTION_FIRST) {
        size_t rank = motion == MOTION_FIRST ? 0 : flow->component_count - 1;
        canvas_select(canvas, (struct canvas_item){.kind = ITEM_BOX, .component = flow->upstream_first[rank]});
    } else {
        canvas_scroll(canvas, 0, lines_of(motion, canvas->view.height));
    }
}

void scroll_pane(struct designer *designer, enum pane pane, int lines)
{
    struct notices *notices = &designer->notices;
    if (pane == PANE_FLOW)
        canvas_scroll(&designer->canvas, 0, lines);
    else if (pane == PANE_ROWS)
        grid_move(&designer->grid, 0, lines);
    else if (pane == PANE_TIMELINE)
        scrub_timeline(designer, clamped(lines, -FAR, FAR));
    else if (pane == PANE_FINDINGS && notices->count)
        notices->cursor = (size_t)moved_within((int)notices->cursor, lines, (int)notices->count);
    else if (pane != PANE_FINDINGS)
        scroll_by(pane == PANE_DETAILS ? &designer->details_scroll : &designer->gauges_scroll, lines);
}

void move_cursor(struct designer *designer, int motion)
{
    int page = designer->panes[designer->focus].height - 3;
    if (designer->dialog)
        move_in_dialog(designer, motion);
    else if (designer->wiring.active && motion <= MOTION_LEFT)
        steer_wire(designer, (enum direction)motion);
    else if (designer->focus == PANE_FLOW)
        move_on_canvas(&designer->canvas, motion);
    else if (designer->focus == PANE_ROWS && columns_of(motion))
        grid_move(&designer->grid, columns_of(motion), 0);
    else if (designer->focus == PANE_TIMELINE && columns_of(motion))
        scrub_timeline(designer, columns_of(motion));
    else
        scroll_pane(designer, designer->focus, lines_of(motion, page));
}

void cycle_panes(struct designer *designer, int step)
{
    int pane = (int)designer->focus;
    do
        pane = (pane + step + PANE_COUNT) % PANE_COUNT;
    while (pane != PANE_FLOW && designer->panes[pane].width <= 0);
    designer->focus = (enum pane)pane;
    designer->zoomed = false;
}

void cycle_wires(struct designer *designer, int step)
{
    canvas_cycle_wires(&designer->canvas, step);
}

void back_out(struct designer *designer)
{
    if (designer->zoomed)
        designer->zoomed = false;
    else if (designer->focus != PANE_FLOW && designer->focus != PANE_ROWS)
        designer->focus = PANE_FLOW;
    else if (grid_is_open(&designer->grid))
        close_grid(designer);
    else if (canvas_marked_count(&designer->canvas))
        canvas_clear_marks(&designer->canvas);
    else if (selected_wire(designer))
        canvas_select_name(&designer->canvas, canvas_selected_component(&designer->canvas)->name);
}

/* ---- Finding */

static void list_components(struct designer *designer, struct dialog *dialog)
{
    const struct weir_plan *plan = designer->workspace->plan;
    for (int others = 0; others <= 1; others++) {
        WEIR_EACH (flow, plan->flows, plan->flow_count) {
            for (size_t i = 0; (flow != current_flow(designer)) == others && i < flow->component_count; i++) {
                const struct weir_component *component = &flow->components[i];
                const char *type = component->type ? component->type->title : "";
                const char *about = words(&dialog->list.arena, "%s  %s", type, text_or(component->detail, ""));
                list_add(&dialog->list, (struct row){.cells = {component->name, about, others ? flow->name : NULL},
                                                     .styles = {[1] = STYLE_DIM, [2] = STYLE_DIM},
                                                     .value = component->name,
                                                     .item = flow});
            }
        }
    }
}

static bool go_to_component(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    show_flow(designer, ((const struct weir_flow *)row->item)->name);
    canvas_select_name(&designer->canvas, row->value);
    designer->focus = PANE_FLOW;
    return true;
}

static void list_grid_columns(struct designer *designer, struct dialog *dialog)
{
    const struct weir_rows *rows = designer->grid.rows;
    for (size_t i = 0; rows && i < rows->schema.count; i++) {
        const struct weir_field *field = &rows->schema.fields[i];
        list_add(&dialog->list,
                 (struct row){.cells = {words_copy(&dialog->list.arena, field->name),
                                        words_copy(&dialog->list.arena, weir_type_label(field->type).text)},
                              .styles = {[1] = STYLE_DIM},
                              .index = i});
    }
}

static bool go_to_column(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    int distance = (int)row->index - designer->grid.column;
    grid_move(&designer->grid, designer->grid.shows_profile ? 0 : distance,
              designer->grid.shows_profile ? distance : 0);
    return true;
}

static void list_rows_below(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    const struct list *below = &dialog->below->list;
    for (size_t i = 0; i < below->count; i++)
        if (!below->rows[i].heading)
            list_add(&dialog->list, (struct row){.cells = {words_copy(&dialog->list.arena, below->rows[i].cells[0]),
                                                           words_copy(&dialog->list.arena, below->rows[i].cells[1])},
                                                 .styles = {[1] = STYLE_DIM},
                                                 .index = i});
}

static bool go_to_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    list_move_to(&designer->dialog->list, row->index);
    return true;
}

const char *needs_something_to_find(const struct designer *designer)
{
    return designer->dialog && !designer->dialog->list.count ? "There is nothing to find here" : NULL;
}

void open_finder(struct designer *designer)
{
    struct dialog_spec spec = {
        .scope = SCOPE_TYPING, .title = "Find a component", .fill = list_components, .answer = go_to_component};
    if (designer->dialog)
        spec =
            (struct dialog_spec){.scope = SCOPE_TYPING, .title = "Find", .fill = list_rows_below, .answer = go_to_row};
    else if (designer->focus == PANE_ROWS)
        spec = (struct dialog_spec){
            .scope = SCOPE_TYPING, .title = "Find a column", .fill = list_grid_columns, .answer = go_to_column};
    dialog_open(designer, spec);
}
