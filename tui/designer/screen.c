/* The whole screen: the title bar, the panes, the top dialog, the message with a tip, and the hints. */
#include "designer/designer.h"
#include "designer/features/building/building.h"
#include "designer/features/findings/notices.h"
#include "designer/features/runs/runs.h"
#include "designer/model/paths.h"
#include "views/gauges.h"

static void draw_title_bar(const struct designer *designer, struct surface *surface, struct area line)
{
    const struct workspace *workspace = designer->workspace;
    surface_fill(surface, line, STYLE_BAR);
    int x = surface_format(surface, line, 1, 0, STYLE_BAR, "weir  %s › %s%s",
                           workspace->named ? weir_path_base_name(workspace_path(workspace)) : "new project",
                           flow_title(designer->flow).text, workspace_is_edited(workspace) ? " *" : "");
    if (workspace->plan->environment)
        x = surface_format(surface, line, x + 2, 0, STYLE_SELECTED, "[%s]", workspace->plan->environment->name);
    /* The status of a run needs the room, and says the same if the run was of this kind. */
    const struct weir_recording *shown =
        shows_job(designer) ? shown_sample(designer).job : shown_sample(designer).recording;
    bool is_said =
        shown && shown->summary.mode == WEIR_DRY_RUN && shown->summary.scheduler == designer->runs->scheduler;
    if (runs_are_dry(designer) && !is_said)
        x = surface_text(surface, line, x + 2, 0, STYLE_BAR,
                         designer->runs->scheduler == WEIR_SCHEDULER_SSIS ? "[SSIS rules]" : "[dry runs]");
    run_status_draw(surface, area_part(line, (struct area){x + 2, 0, line.width - x - 3, 1}), &designer->runs->monitor,
                    designer->flow);
}

static struct weir_label job_tip(const struct designer *designer)
{
    if (shown_sample(designer).job)
        return (struct weir_label){{0}};
    return weir_label_format("%s adds a task, %s puts this one in a loop or group, and %s runs them all",
                             key_of(designer, "component.add").text, key_of(designer, "task.wrap").text,
                             key_of(designer, "run.start").text);
}

/* Loose ends that are parts of the same rows want putting together, and others want joining. */
static const char *what_to_add(const struct weir_flow *flow)
{
    const struct weir_component *first = NULL;
    WEIR_EACH (each, flow->components, flow->component_count) {
        if (!each->output_count || each->outputs[0].reader_count)
            continue;
        const struct weir_component *source = each;
        while (source->input_count && source->inputs[0].from)
            source = source->inputs[0].from;
        if (first)
            return first == source ? "a Union All or a Merge, which bring the branches together"
                                   : "a Merge Join or a Lookup, which join two sets of rows";
        first = source;
    }
    return "a step, or a destination that writes the rows";
}

static struct weir_label next_tip(const struct designer *designer)
{
    const struct weir_flow *flow = current_flow(designer);
    if (designer->is_wiring)
        return weir_label_format(shows_job(designer) ? "Move to the task that follows %s"
                                                     : "Move to the box that takes the rows of %s",
                                 flow->components[designer->wiring->from].name);
    if (designer->dialog || designer->layout.focus != PANE_FLOW || !flow || !flow->component_count ||
        is_running(designer))
        return (struct weir_label){{0}};
    const struct weir_flow *opened = task_subject(designer->workspace->plan, selected_box(designer));
    if (opened && !opened->component_count)
        return weir_label_format("Next: %s to build %s", key_of(designer, "component.open").text, opened->name);
    const struct notice *notice = current_notice(designer);
    if (notice)
        return weir_label_format("Next: %s to %s", key_of(designer, "findings.fix").text, notice->remedy_label);
    if (flow->is_job)
        return job_tip(designer);
    size_t destinations = 0;
    WEIR_EACH (each, flow->components, flow->component_count)
        destinations += each->type && each->type->group == WEIR_DESTINATION;
    if (!destinations)
        return weir_label_format("Next: %s to add %s", key_of(designer, "component.add").text, what_to_add(flow));
    if (is_diagnosing(designer))
        return weir_label_format("Runs are dry while you diagnose; %s goes back to designing",
                                 key_of(designer, "view.design").text);
    if (designer->job.text[0] && !flow->problem_count)
        return weir_label_format("%s goes back to the job", key_of(designer, "back").text);
    if (!current_sample(designer).recording && !flow->problem_count && !runs_are_dry(designer))
        return weir_label_format("Next: %s to run it, or %s for a dry run", key_of(designer, "run.start").text,
                                 key_of(designer, "run.dry").text);
    return (struct weir_label){{0}};
}

static void draw_message(const struct designer *designer, struct surface *surface, struct area line)
{
    enum { MAX_LINES = 4 };
    const char *message = weir_text_string(&designer->message.text);
    if (*message && designer->message.is_listed && designer->layout.panes[PANE_FINDINGS].width > 0 && !designer->dialog)
        message = "The run failed";
    int height = clamped(paragraph_height(message, line.width - 2), 1, MAX_LINES);
    struct area area = {line.x, line.y - height + 1, line.width, height};
    surface_fill(surface, area, STYLE_PLAIN);
    area = area_part(area, (struct area){1, 0, area.width - 2, height});
    surface_paragraph(surface, area, 0, designer->message.style, message);
    struct weir_label tip = next_tip(designer);
    int start = *message ? text_width(message) + 3 : 0;
    if (!*message || start + text_width(tip.text) <= area.width)
        surface_text(surface, area, start, 0, STYLE_DIM, tip.text);
}

struct footer_hint {
    struct weir_label key;
    const char *word;
    int rank;
};

/* Counts only the hints of that rank or higher. */
static int hints_width(const struct footer_hint *hints, size_t count, int rank)
{
    int width = 0;
    for (size_t i = 0; i < count; i++)
        if (hints[i].rank >= rank)
            width += text_width(hints[i].key.text) + 1 + text_width(hints[i].word) + 2;
    return width;
}

static void draw_hints(const struct designer *designer, struct surface *surface, struct area line)
{
    enum { ESSENTIAL_RANK = 9 };
    struct footer_hint hints[32];
    size_t count = 0;
    for (size_t i = 0; action_at(i) && count < WEIR_COUNT(hints); i++) {
        const struct action *action = action_at(i);
        struct footer_hint hint = {.word = action_hint(designer, action), .rank = action->hint_rank};
        if (hint.word)
            hint.key = action_keys(&designer->preferences, action, current_scope(designer), 1);
        if (same_text(hint.key.text, "enter") && !surface->ascii)
            hint.key = weir_label_format("⏎");
        if (hint.key.text[0])
            hints[count++] = hint;
    }
    int rank = 0, x = 1;
    while (rank < ESSENTIAL_RANK && hints_width(hints, count, rank) > line.width + 1)
        rank++;
    for (size_t i = 0; i < count; i++) {
        if (hints[i].rank >= rank) {
            x = surface_text(surface, line, x, 0, STYLE_KEY, hints[i].key.text);
            x = surface_text(surface, line, x + 1, 0, STYLE_PLAIN, hints[i].word) + 2;
        }
    }
}

/* How many lines at the top of the body are left free, so that the box that a dialog is about stays in sight. */
static int lines_above_dialog(const struct designer *designer, struct area body)
{
    enum { BOX_LINES = 5, MIN_DIALOG_LINES = 15, ROOMY_DIALOG_LINES = 32 };
    const struct dialog_spec *spec = designer->dialog ? &designer->dialog->spec : NULL;
    const struct weir_component *box = selected_box(designer);
    if (!spec || !box || spec->wide || spec->language || spec->subject.owner != OWNER_COMPONENT ||
        !same_text(spec->subject.name, box->name) || body.height < BOX_LINES + MIN_DIALOG_LINES)
        return 0;
    return larger(BOX_LINES, body.height - ROOMY_DIALOG_LINES);
}

static struct caret draw_dialog(struct designer *designer, struct surface *surface, struct area body, int free_lines)
{
    struct area box = area_overlap(canvas_selection_area(&designer->view.canvas), designer->layout.panes[PANE_FLOW]);
    int above = free_lines && box.width ? smaller(box.y + box.height - body.y, free_lines) : 0;
    struct area room = area_part(body, (struct area){0, above, body.width, body.height});
    surface_restyle(surface, room, STYLE_DIM);
    return dialog_draw(designer, designer->dialog, surface, room);
}

/* Draws the canvas alone, lit, and gives the room that is left below it. */
static struct area draw_above_dock(struct designer *designer, struct surface *surface, struct area body)
{
    enum { LEAST_DOCK = 10, MOST_DOCK = 16 };
    int height = larger(body.height - clamped(body.height / 3, LEAST_DOCK, MOST_DOCK), 0);
    struct pane_layout *layout = &designer->layout;
    enum pane focus = layout->focus;
    bool zoomed = layout->zoomed;
    layout->focus = PANE_FLOW;
    layout->zoomed = true;
    designer->view.highlights = designer->dialog->highlights;
    draw_panes(designer, surface, area_part(body, (struct area){0, 0, body.width, height}));
    designer->view.highlights = NULL;
    layout->focus = focus;
    layout->zoomed = zoomed;
    layout->whole = body;
    return area_part(body, (struct area){0, height, body.width, body.height - height});
}

struct caret designer_draw(struct designer *designer, struct surface *surface)
{
    int width = surface->width, height = surface->height;
    struct area whole = {0, 0, width, height}, body = area_part(whole, (struct area){0, 1, width, height - 3});
    struct caret caret = {0};
    surface_fill(surface, whole, STYLE_PLAIN);
    draw_title_bar(designer, surface, (struct area){0, 0, width, 1});
    bool is_docked = designer->dialog && designer->dialog->spec.dock;
    int free_lines = is_docked ? 0 : lines_above_dialog(designer, body);
    designer->view.canvas.uncovered_lines = larger(free_lines - 1, 0);
    if (is_docked)
        caret = dialog_draw(designer, designer->dialog, surface, draw_above_dock(designer, surface, body));
    else
        draw_panes(designer, surface, body);
    if (designer->dialog && !is_docked)
        caret = draw_dialog(designer, surface, body, free_lines);
    draw_message(designer, surface, (struct area){0, height - 2, width, 1});
    draw_hints(designer, surface, (struct area){0, height - 1, width, 1});
    return caret;
}
