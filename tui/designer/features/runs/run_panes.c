#include "designer/features/runs/runs.h"
#include "views/gauges.h"
#include "views/job_panes.h"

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

const struct pane_def gauges_pane = {
    .scope = SCOPE_READING, .title = "Gauges", .why_idle = needs_flow, .draw = draw_gauges};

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

static const char *needs_job_run(const struct designer *designer)
{
    return shown_sample(designer).job ? NULL : "Run the job first";
}

static const char *needs_variables(const struct designer *designer)
{
    return !needs_job_run(designer) && shown_sample(designer).job->job->variable_count ? NULL
                                                                                       : "There are no variables";
}

static int write_job_pane(struct designer *designer, enum pane pane, struct surface *surface, struct area inside,
                          int top)
{
    enum { CLOCK_WIDTH = 8, NAME_WIDTH = 13 };
    const struct weir_recording *job = shown_sample(designer).job;
    struct weir_run *run = pane == PANE_LOG ? designer->runs->run : NULL;
    struct pane_writer writer = {.surface = surface,
                                 .area = area_part(inside, (struct area){1, 0, inside.width - 2, inside.height}),
                                 .y = -top,
                                 .label_width = run ? CLOCK_WIDTH : NAME_WIDTH,
                                 .value.memory = designer->memory};
    if (pane == PANE_VARIABLES)
        variables_write(&writer, job->job);
    else if (run)
        log_write(&writer, run);
    else
        record_write(&writer, job);
    weir_text_free(&writer.value);
    return writer.y + top;
}

static void draw_job_pane(struct designer *designer, enum pane pane, struct surface *surface, struct area inside)
{
    struct scroll *scroll = &designer->layout.scrolls[pane];
    /* A log follows its end, unless it has been scrolled back. */
    bool follows = pane == PANE_LOG && designer->runs->run && scroll_end(scroll) >= scroll->length;
    scroll_fit(scroll, inside.height, write_job_pane(designer, pane, &(struct surface){0}, inside, 0));
    if (follows)
        scroll_by(scroll, scroll->length);
    write_job_pane(designer, pane, surface, inside, scroll->top);
}

static void draw_variables(struct designer *designer, struct surface *surface, struct area inside)
{
    draw_job_pane(designer, PANE_VARIABLES, surface, inside);
}

static void draw_log(struct designer *designer, struct surface *surface, struct area inside)
{
    draw_job_pane(designer, PANE_LOG, surface, inside);
}

const struct pane_def variables_pane = {
    .scope = SCOPE_READING, .title = "Variables", .why_idle = needs_variables, .draw = draw_variables};
const struct pane_def log_pane = {.scope = SCOPE_READING, .title = "Log", .why_idle = needs_job_run, .draw = draw_log};
