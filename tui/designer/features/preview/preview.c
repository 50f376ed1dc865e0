#include "designer/features/preview/preview.h"
#include "designer/features/building/building.h"
#include "designer/features/runs/runs.h"

#include <string.h>

static const char *needs_rows(const struct designer *designer)
{
    const struct weir_component *component = flow_view_selected(&designer->view);
    if (component && !component->output_count && !component->input_count)
        return "Wire something into it first";
    return text_or(needs_flow(designer), needs_selection(designer));
}

static const char *needs_tappable_rows(const struct designer *designer)
{
    return is_running(designer) ? needs_rows(designer) : "A tap needs a run under way";
}

void close_grid(struct designer *designer)
{
    struct grid *grid = &designer->preview->grid;
    if (!grid->is_tap) {
        abandon_run(designer, grid->run);
        grid->run = NULL;
    }
    grid_close(grid);
    if (designer->layout.focus == PANE_ROWS) {
        designer->layout.focus = PANE_FLOW;
        designer->layout.zoomed = false;
    }
}

/* One that the rows of an output come through, or NULL. */
static const struct weir_component *script_before(struct designer *designer, const char *output)
{
    const struct weir_flow *flow = current_flow(designer);
    const struct weir_component *last =
        component_named(designer, weir_format(&designer->scratch, "%.*s", (int)strcspn(output, "."), output));
    const bool *feeds = last ? weir_flow_upstream(flow, last, &designer->scratch) : NULL;
    WEIR_EACH (each, flow->components, feeds ? flow->component_count : 0)
        if (feeds[each->index] && each->type && each->type->runs_script)
            return each;
    return NULL;
}

static bool preview_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct weir_run_options options = designer->run_options;
    options.runs_scripts |= subject && subject->answer;
    const struct weir_component *script = options.runs_scripts ? NULL : script_before(designer, row->value);
    if (script) {
        open_menu(designer, (struct subject){.answer = script->name}, "Run the script?",
                  weir_format(&designer->scratch,
                              "These rows come through %s, and a preview runs a script only when asked.", script->name),
                  preview_row);
        dialog_offer(designer, (struct row){.cells = {"Run it, and show the rows"}, .value = row->value});
        return true;
    }
    close_grid(designer);
    grid_preview(&designer->preview->grid, designer->workspace->project, &options, designer->flow, row->value,
                 GRID_ROWS);
    designer->layout.focus = PANE_ROWS;
    return true;
}

static bool tap_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    if (!is_running(designer)) {
        show_message(designer, STYLE_WARNING, "The run has ended");
        return true;
    }
    close_grid(designer);
    grid_tap(&designer->preview->grid, designer->runs->run, row->value, GRID_ROWS);
    designer->layout.focus = PANE_ROWS;
    return true;
}

/* The rows of a wire, of a box's output, or those that a destination gets. */
static void show_rows(struct designer *designer, const char *title, accept_handler *show)
{
    const struct weir_component *component = flow_view_selected(&designer->view);
    const struct weir_input *wire = selected_wire(designer);
    if (!wire && component->input_count && (!component->output_count || !component->outputs[0].active))
        wire = component->inputs;
    if (wire)
        show(designer, NULL, &(struct row){.value = wire->written});
    else
        choose_output(designer, component, title, false, show);
}

void preview_selection(struct designer *designer)
{
    show_rows(designer, "Preview which output?", preview_row);
}

static void tap_selection(struct designer *designer)
{
    show_rows(designer, "Tap which output?", tap_row);
}

static void toggle_profile(struct designer *designer)
{
    designer->preview->grid.shows_profile = !designer->preview->grid.shows_profile;
}

static void list_grid_columns(struct designer *designer, struct dialog *dialog)
{
    if (designer->preview->grid.rows)
        offer_columns(dialog, &designer->preview->grid.rows->schema, NULL);
}

static bool go_to_column(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct grid *grid = &designer->preview->grid;
    int distance = (int)row->index - grid->column;
    grid_move(grid, grid->shows_profile ? 0 : distance, grid->shows_profile ? distance : 0);
    return true;
}

void open_column_finder(struct designer *designer)
{
    open_picker(designer, (struct dialog_spec){.title = "Find a column", .accept = go_to_column}, list_grid_columns,
                false);
}

void preview_follow_change(struct designer *designer, enum designer_change change)
{
    if (change == CHANGE_RUN_DROPPED)
        grid_release_run(&designer->preview->grid);
    else if (change == CHANGE_CLOSING)
        close_grid(designer);
}

static struct weir_label rows_title(const struct designer *designer)
{
    return grid_title(&designer->preview->grid);
}

static const char *needs_open_grid(const struct designer *designer)
{
    return grid_is_open(&designer->preview->grid) ? NULL : "Preview or tap some rows first";
}

static void draw_rows(struct designer *designer, struct surface *surface, struct area inside)
{
    grid_draw(&designer->preview->grid, surface, inside);
}

static void scroll_rows(struct designer *designer, struct point by)
{
    grid_move(&designer->preview->grid, by.x, by.y);
}

static void press_on_rows(struct designer *designer, const struct event *event)
{
    grid_point(&designer->preview->grid, event->x, event->y);
}

const struct pane_def rows_pane = {.scope = SCOPE_ROWS,
                                   .title_now = rows_title,
                                   .why_idle = needs_open_grid,
                                   .draw = draw_rows,
                                   .scroll = scroll_rows,
                                   .press = press_on_rows};

// clang-format off
static const struct action preview_rows[] = {
    {.name = "rows.preview", .keys = "p", .scopes = SCOPE_FLOW | SCOPE_READING, .hint = "preview", .hint_rank = 7,
     .label = "Preview the rows of the selection", .why_not = needs_rows, .run = preview_selection},
    {.name = "rows.tap", .keys = "t", .scopes = SCOPE_FLOW | SCOPE_ROWS, .hint = "tap", .hint_rank = 4,
     .label = "Tap the selection: see rows as they pass", .why_not = needs_tappable_rows, .run = tap_selection},
    {.name = "rows.profile", .keys = "p", .scopes = SCOPE_ROWS, .hint = "profile", .hint_rank = 9,
     .label = "Switch between the rows and a profile of each column", .run = toggle_profile},
};
const struct action_group preview_actions = {"Rows and findings", preview_rows, WEIR_COUNT(preview_rows)};
