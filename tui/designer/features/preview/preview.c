#include "designer/handlers.h"

const char *needs_rows(const struct designer *designer)
{
    const struct weir_component *component = canvas_selected_component(&designer->canvas);
    if (component && !component->output_count && !component->input_count)
        return "Wire something into it first";
    return needs_selection(designer);
}

const char *needs_tappable_rows(const struct designer *designer)
{
    return is_running(designer) ? needs_rows(designer) : "A tap needs a run under way";
}

void close_grid(struct designer *designer)
{
    struct grid *grid = &designer->grid;
    if (!grid->is_tap) {
        abandon_run(designer, grid->run);
        grid->run = NULL;
    }
    grid_close(grid);
    if (designer->focus == PANE_ROWS) {
        designer->focus = PANE_FLOW;
        designer->zoomed = false;
    }
}

static bool preview_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    close_grid(designer);
    grid_preview(&designer->grid, designer->workspace->project, &designer->run_options, designer->flow, row->value,
                 GRID_ROWS);
    designer->focus = PANE_ROWS;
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
    grid_tap(&designer->grid, designer->runs.run, row->value, GRID_ROWS);
    designer->focus = PANE_ROWS;
    return true;
}

/* The rows of a wire, of a box's output, or those that a destination gets. */
static void show_rows(struct designer *designer, const char *title, accept_handler *show)
{
    const struct weir_component *component = canvas_selected_component(&designer->canvas);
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

void tap_selection(struct designer *designer)
{
    show_rows(designer, "Tap which output?", tap_row);
}

void toggle_profile(struct designer *designer)
{
    designer->grid.shows_profile = !designer->grid.shows_profile;
}
