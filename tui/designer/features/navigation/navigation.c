#include "designer/features/navigation/navigation.h"
#include "designer/features/building/building.h"
#include "designer/features/preview/preview.h"

enum motion {
    MOTION_UP = DIRECTION_UP,
    MOTION_RIGHT = DIRECTION_RIGHT,
    MOTION_DOWN = DIRECTION_DOWN,
    MOTION_LEFT = DIRECTION_LEFT,
    MOTION_PAGE_UP,
    MOTION_PAGE_DOWN,
    MOTION_FIRST,
    MOTION_LAST
};

enum { FARTHEST = 1 << 24 };

static int columns_of(int motion)
{
    return (motion == MOTION_RIGHT) - (motion == MOTION_LEFT);
}

static int lines_of(int motion, int page)
{
    int distance = motion >= MOTION_FIRST ? FARTHEST : motion >= MOTION_PAGE_UP ? larger(page - 1, 1) : 1;
    if (motion == MOTION_UP || motion == MOTION_PAGE_UP || motion == MOTION_FIRST)
        return -distance;
    return columns_of(motion) ? 0 : distance;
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
                      lines_of(motion, dialog->spec.draw || dialog->spec.language ? dialog->frame.height - 3
                                                                                  : dialog->list.area.height));
}

static void move_on_canvas(struct canvas *canvas, int motion)
{
    const struct canvas_graph *graph = canvas->graph;
    if (!graph || !graph->node_count)
        return;
    if (motion <= MOTION_LEFT) {
        canvas_select(canvas, canvas_neighbour(canvas, canvas->selected, (enum direction)motion));
    } else if (motion >= MOTION_FIRST) {
        size_t rank = motion == MOTION_FIRST ? 0 : graph->node_count - 1;
        canvas_select(canvas, (struct canvas_item){.kind = ITEM_BOX, .node = graph->upstream_first[rank]});
    } else {
        canvas_scroll(canvas, 0, lines_of(motion, canvas->view.height));
    }
}

static void move_cursor(struct designer *designer, int motion)
{
    int page = designer->layout.panes[designer->layout.focus].height - 3;
    if (designer->dialog)
        move_in_dialog(designer, motion);
    else if (designer->is_wiring && motion <= MOTION_LEFT)
        steer_wire(designer, (enum direction)motion);
    else if (designer->layout.focus == PANE_FLOW)
        move_on_canvas(&designer->view.canvas, motion);
    else
        scroll_pane(designer, designer->layout.focus, (struct point){columns_of(motion), lines_of(motion, page)});
}

static void cycle_panes(struct designer *designer, int by)
{
    int pane = (int)designer->layout.focus;
    do
        pane = (pane + by + PANE_COUNT) % PANE_COUNT;
    while (pane != PANE_FLOW && designer->layout.panes[pane].width <= 0);
    designer->layout.focus = (enum pane)pane;
    designer->layout.zoomed = false;
}

static void cycle_wires(struct designer *designer, int by)
{
    canvas_cycle_wires(&designer->view.canvas, by);
}

static void back_out(struct designer *designer)
{
    if (designer->layout.zoomed)
        designer->layout.zoomed = false;
    else if (designer->layout.focus != PANE_FLOW && designer->layout.focus != PANE_ROWS)
        designer->layout.focus = PANE_FLOW;
    else if (leave_rows(designer))
        return;
    else if (canvas_multiselection_count(&designer->view.canvas))
        canvas_clear_multiselection(&designer->view.canvas);
    else if (selected_wire(designer))
        canvas_select_name(&designer->view.canvas, flow_view_selected(&designer->view)->name);
    else if (!designer->was_stopped)
        show_job(designer);
}

static const char *back_hint(const struct designer *designer)
{
    return current_scope(designer) != SCOPE_FLOW           ? "back"
           : designer->job.text[0] && !shows_job(designer) ? "job"
                                                           : NULL;
}

/* ---- Finding */

static void list_components(struct designer *designer, struct dialog *dialog)
{
    const struct weir_plan *plan = designer->workspace->plan;
    for (int others = 0; others <= 1; others++) {
        const struct weir_flow *flow;
        for (size_t f = 0; (flow = flow_or_job_at(plan, f)); f++) {
            const char *key = flow_key(&dialog->list.arena, flow->name, flow->is_job);
            if (others && flow->is_job && !*flow->name)
                continue;
            for (size_t i = 0; (flow != current_flow(designer)) == others && i < flow->component_count; i++) {
                const struct weir_component *component = &flow->components[i];
                const char *type = component->type ? component->type->title : "";
                const char *about = weir_format(&dialog->list.arena, "%s  %s", type, text_or(component->detail, ""));
                list_add(
                    &dialog->list,
                    (struct row){.cells = {component->name, about,
                                           others ? copy_or_null(&dialog->list.arena, flow_title(key).text) : NULL},
                                 .styles = {[1] = STYLE_DIM, [2] = STYLE_DIM},
                                 .value = component->name,
                                 .item = key});
            }
        }
    }
}

static bool go_to_component(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    show_flow(designer, row->item);
    canvas_select_name(&designer->view.canvas, row->value);
    designer->layout.focus = PANE_FLOW;
    return true;
}

static void list_rows_below(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    const struct list *below = &dialog->below->list;
    for (size_t i = 0; i < below->count; i++)
        if (!below->rows[i].heading)
            list_add(&dialog->list, (struct row){.cells = {copy_or_null(&dialog->list.arena, below->rows[i].cells[0]),
                                                           copy_or_null(&dialog->list.arena, below->rows[i].cells[1])},
                                                 .styles = {[1] = STYLE_DIM},
                                                 .value = copy_or_null(&dialog->list.arena, below->rows[i].value),
                                                 .index = i});
    const char *typed = copy_or_null(&dialog->list.arena, editor_text(&dialog->editor));
    if (!dialog->spec.own_filter || !typed || !*typed)
        return;
    list_narrow(&dialog->list, typed);
    if (dialog->list.count > 1)
        list_insert(&dialog->list, 0,
                    (struct row){.cells = {weir_format(&dialog->list.arena, "All %zu that match", dialog->list.count)},
                                 .styles = {STYLE_KEY},
                                 .value = typed,
                                 .tag = TAG_ALL});
}

static bool go_to_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    if (row->tag == TAG_ALL)
        dialog_narrow(designer, row->value);
    else
        list_move_to(&designer->dialog->list, row->index);
    return true;
}

static const char *needs_something_to_find(const struct designer *designer)
{
    return designer->dialog && !designer->dialog->list.count ? "There is nothing to find here" : NULL;
}

static void open_finder(struct designer *designer)
{
    bool narrows = designer->dialog && designer->dialog->spec.narrows;
    if (narrows)
        dialog_narrow(designer, NULL);
    if (designer->dialog)
        open_picker(designer,
                    (struct dialog_spec){.title = "Find",
                                         .intro = narrows ? "Part of a name, a pattern such as *_id, or a type" : NULL,
                                         .own_filter = narrows,
                                         .accept = go_to_row},
                    list_rows_below, false);
    else if (designer->layout.focus == PANE_ROWS)
        open_column_finder(designer);
    else
        open_picker(designer, (struct dialog_spec){.title = "Find a component or task", .accept = go_to_component},
                    list_components, false);
}

// clang-format off
static const struct action navigation_rows[] = {
    {.name = "move.up", .keys = "up k", .scopes = SCOPE_ANY,
     .label = "Go up", .run_with = move_cursor, .argument = MOTION_UP},
    {.name = "move.down", .keys = "down j", .scopes = SCOPE_ANY,
     .label = "Go down", .run_with = move_cursor, .argument = MOTION_DOWN},
    {.name = "move.left", .keys = "left h", .scopes = SCOPE_ANY,
     .label = "Go left", .run_with = move_cursor, .argument = MOTION_LEFT},
    {.name = "move.right", .keys = "right l", .scopes = SCOPE_ANY,
     .label = "Go right", .run_with = move_cursor, .argument = MOTION_RIGHT},
    {.name = "move.page-up", .keys = "pgup", .scopes = SCOPE_ANY,
     .label = "Go a page up", .run_with = move_cursor, .argument = MOTION_PAGE_UP},
    {.name = "move.page-down", .keys = "pgdn", .scopes = SCOPE_ANY,
     .label = "Go a page down", .run_with = move_cursor, .argument = MOTION_PAGE_DOWN},
    {.name = "move.first", .keys = "home g ctrl-a", .scopes = SCOPE_ANY,
     .label = "Go to the start", .run_with = move_cursor, .argument = MOTION_FIRST},
    {.name = "move.last", .keys = "end G ctrl-e", .scopes = SCOPE_ANY,
     .label = "Go to the end", .run_with = move_cursor, .argument = MOTION_LAST},
    {.name = "wire.next", .keys = "]", .scopes = SCOPE_FLOW,
     .label = "Select the box's next wire", .why_not = needs_selection, .run_with = cycle_wires, .argument = 1},
    {.name = "wire.previous", .keys = "[", .scopes = SCOPE_FLOW,
     .label = "Select the box's previous wire", .why_not = needs_selection, .run_with = cycle_wires, .argument = -1},
    {.name = "find", .keys = "/", .scopes = SCOPE_PANES | SCOPE_SHEET, .hint = "find", .hint_rank = 2,
     .hint_only = SCOPE_ROWS | SCOPE_SHEET,
     .label = "Find a component, a task, a column or a row", .why_not = needs_something_to_find, .run = open_finder},
    {.name = "pane.next", .keys = "tab", .scopes = SCOPE_PANES, .hint = "next pane", .hint_rank = 2,
     .label = "Go to the next pane", .run_with = cycle_panes, .argument = 1},
    {.name = "pane.previous", .keys = "shift-tab", .scopes = SCOPE_PANES,
     .label = "Go to the previous pane", .run_with = cycle_panes, .argument = -1},
    {.name = "back", .keys = "esc", .scopes = SCOPE_PANES, .hint_now = back_hint, .hint_rank = 9,
     .label = "Go back: to the canvas, from marks or rows, or from a flow to its job", .run = back_out},
};
const struct action_group navigation_actions = {"Moving around", navigation_rows, WEIR_COUNT(navigation_rows)};
