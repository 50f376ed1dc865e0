#include "designer/handlers.h"
#include "views/words.h"

static const struct {
    unsigned microseconds;
    const char *label;
} paces[] = {
    {0, "Full speed"}, {5000, "Slow motion: 200 buffers a second"}, {100000, "Slow motion: 10 buffers a second"}};

bool is_running(const struct designer *designer)
{
    return designer->runs.monitor.run != NULL;
}

bool is_diagnosing(const struct designer *designer)
{
    return same_text(designer->arrangement_name.text, "diagnose");
}

bool runs_are_dry(const struct designer *designer)
{
    return designer->runs.scheduler == WEIR_SCHEDULER_SSIS || designer->runs.pace || is_diagnosing(designer);
}

const char *needs_runnable_flow(const struct designer *designer)
{
    const struct weir_flow *flow = current_flow(designer);
    if (is_running(designer))
        return "A run is under way";
    return flow && flow->component_count ? NULL : "Add a component first";
}

const char *needs_live_run(const struct designer *designer)
{
    return is_running(designer) ? NULL : "Nothing is running";
}

const char *needs_steppable_run(const struct designer *designer)
{
    return is_running(designer) ? NULL : needs_runnable_flow(designer);
}

const char *needs_recording(const struct designer *designer)
{
    return monitor_sample(&designer->runs.monitor, designer->flow).recording ? NULL : "Run the flow first";
}

const char *needs_two_runs(const struct designer *designer)
{
    bool has_both = monitor_sample(&designer->runs.earlier, designer->flow).recording && !needs_recording(designer);
    return has_both ? NULL : "Run the flow twice first, or compare runs from the history";
}

const char *run_hint(const struct designer *designer)
{
    return runs_are_dry(designer) ? "dry run" : "run";
}

const char *pause_hint(const struct designer *designer)
{
    return designer->runs.monitor.paused ? "resume" : "pause";
}

static bool free_run(struct background_work *work)
{
    weir_run_free(work->result);
    return true;
}

void abandon_run(struct designer *designer, struct weir_run *run)
{
    bool live = run && weir_run_wait(run, 0) == WEIR_RUNNING;
    struct background_work *work = live ? background_create(designer->workspace->project, NULL, NULL, free_run) : NULL;
    if (work) {
        work->result = run;
        background_start(work);
    }
    if (run && !(work && work->running))
        weir_run_free(run);
    abandon_work(designer, work);
}

void archive_run(struct designer *designer)
{
    struct runs *runs = &designer->runs;
    if (designer->grid.is_tap)
        grid_release_run(&designer->grid);
    if (monitor_sample(&runs->monitor, NULL).recording && !is_running(designer)) {
        monitor_clear(&runs->earlier);
        runs->earlier = runs->monitor;
        runs->monitor = (struct monitor){.host = designer->host};
    }
    monitor_clear(&runs->monitor);
    abandon_run(designer, runs->run);
    runs->run = NULL;
    designer->notices.stale = true;
}

void forget_runs(struct designer *designer)
{
    close_grid(designer);
    archive_run(designer);
    monitor_clear(&designer->runs.earlier);
    doctor_forget(designer);
    doctor_forget_assumptions(&designer->doctor);
}

static bool refuse_problems(struct designer *designer, size_t count)
{
    if (count)
        show_message(designer, STYLE_ERROR, "It cannot run yet: %s to fix. %s lists %s",
             weir_counted_label(count, "problem").text, key_of(designer, "findings.show").text,
             count == 1 ? "it" : "them");
    return count > 0;
}

static bool refuse_pipes(struct designer *designer, const struct weir_flow *flow, bool writes)
{
    WEIR_EACH (each, flow->components, flow->component_count) {
        const struct weir_property *path = property_of_kind(each, WEIR_PROPERTY_READ_PATH);
        if (!path && writes)
            path = property_of_kind(each, WEIR_PROPERTY_WRITE_PATH);
        if (path && same_text(weir_node_text(each->node, path->key), "-")) {
            show_message(designer, STYLE_ERROR, "%s uses standard input or output, so run this flow with `weir run`",
                 each->name);
            return true;
        }
    }
    return false;
}

static void start_run(struct designer *designer, enum weir_run_mode mode, bool every_flow, bool paused)
{
    /* Files may have come or gone since the last check. */
    workspace_check(designer->workspace);
    show_plan(designer);
    if (!every_flow && refuse_problems(designer, current_flow(designer)->problem_count))
        return;
    struct runs *runs = &designer->runs;
    const char *flows[] = {designer->flow};
    struct weir_run_options options = designer->run_options;
    options.check.flows = flows;
    options.check.flow_count = !every_flow;
    options.mode = runs_are_dry(designer) ? WEIR_DRY_RUN : mode;
    options.scheduler = runs->scheduler;
    options.start_paused = paused || runs->pace;
    options.tappable = true;
    const struct weir_plan *plan = designer->workspace->plan;
    WEIR_EACH (flow, plan->flows, plan->flow_count)
        if ((every_flow || flow == current_flow(designer)) && refuse_pipes(designer, flow, options.mode == WEIR_COMMIT))
            return;
    archive_run(designer);
    runs->run = weir_run_start(designer->workspace->project, &options, &designer->error);
    if (!runs->run) {
        show_error(designer);
        return;
    }
    weir_run_pace(runs->run, paces[runs->pace].microseconds);
    weir_run_pause(runs->run, paused);
    monitor_watch(&runs->monitor, runs->run, designer->workspace->project, &options);
    runs->monitor.paused = paused;
    runs->monitor.slowed = runs->pace;
    runs->held_back = false;
    runs->dry = options.mode == WEIR_DRY_RUN;
    designer->notices.of_run = true;
    doctor_forget(designer);
    if (same_text(designer->arrangement_name.text, "design")) {
        arrange_panes(designer, ARRANGE_RUN);
        runs->rearranged = true;
    }
}

void run_flow(struct designer *designer, int mode)
{
    start_run(designer, (enum weir_run_mode)mode, false, false);
}

void run_every_flow(struct designer *designer)
{
    start_run(designer, WEIR_COMMIT, true, false);
}

void cancel_run(struct designer *designer)
{
    weir_run_cancel(designer->runs.run);
    show_message(designer, STYLE_PLAIN, "Cancelling…");
}

static void set_paused(struct designer *designer, bool paused)
{
    designer->runs.monitor.paused = paused;
    weir_run_pause(designer->runs.run, paused);
    if (paused)
        show_message(designer, STYLE_PLAIN, "Paused: %s moves one buffer, and %s resumes", key_of(designer, "run.step").text,
             key_of(designer, "run.pause").text);
}

void toggle_pause(struct designer *designer)
{
    set_paused(designer, !designer->runs.monitor.paused);
}

void step_run(struct designer *designer)
{
    if (!is_running(designer))
        start_run(designer, WEIR_DRY_RUN, false, true);
    if (is_running(designer)) {
        set_paused(designer, true);
        weir_run_step(designer->runs.run);
    }
}

void change_pace(struct designer *designer)
{
    struct runs *runs = &designer->runs;
    runs->pace = (runs->pace + 1) % WEIR_COUNT(paces);
    if (is_running(designer)) {
        weir_run_pace(runs->run, paces[runs->pace].microseconds);
        runs->monitor.slowed = runs->pace;
    }
    show_message(designer, STYLE_PLAIN, "%s", paces[runs->pace].label);
}

void toggle_scheduler(struct designer *designer)
{
    bool ssis = designer->runs.scheduler == WEIR_SCHEDULER_WEIR;
    designer->runs.scheduler = ssis ? WEIR_SCHEDULER_SSIS : WEIR_SCHEDULER_WEIR;
    arrange_panes(designer, ARRANGE_DIAGNOSE);
    show_message(designer, STYLE_PLAIN, "%s",
         ssis ? "SSIS's rules, as documented (not checked against SSIS): only full buffers move"
              : "weir's scheduler. Runs stay dry while you diagnose");
}

void scrub_timeline(struct designer *designer, int samples)
{
    monitor_scrub(&designer->runs.monitor, designer->flow, samples);
}

void scrub_to_peak(struct designer *designer)
{
    monitor_scrub_to_peak(&designer->runs.monitor, designer->flow);
}

static void report_success(struct designer *designer)
{
    const struct weir_recording *recording = monitor_sample(&designer->runs.monitor, NULL).recording;
    const struct weir_snapshot *gauges = sample_gauges(sample_latest(recording));
    bool dry = designer->runs.dry;
    struct weir_text written = {.memory = designer->memory};
    for (size_t i = 0; gauges && i < gauges->component_count; i++) {
        const struct weir_component_gauge *gauge = &gauges->components[i];
        const struct weir_component_type *type = weir_component_type_find(gauge->type);
        const struct weir_component *component = component_named(designer, gauge->name);
        if (type && type->group == WEIR_DESTINATION)
            weir_text_format(&written, "%s %s %s %s", written.length ? "," : ":",
                             weir_counted_label(gauge->rows_in, "row").text, dry ? "would go to" : "to",
                             text_or(component ? component->detail : NULL, gauge->name));
    }
    if (!written.length)
        weir_text_add(&written, ". The flow has no destination to write to");
    show_message(designer, STYLE_GOOD, "%s in %s%s", dry ? "Dry run finished" : "Finished",
         duration_label(gauges ? gauges->seconds : 0).text, weir_text_string(&written));
    weir_text_free(&written);
}

void runs_update(struct designer *designer)
{
    designer->runs.held_back |=
        is_running(designer) && (designer->runs.monitor.paused || designer->runs.monitor.slowed);
    enum weir_outcome outcome = is_running(designer) ? monitor_poll(&designer->runs.monitor) : WEIR_RUNNING;
    if (outcome == WEIR_RUNNING)
        return;
    const char *culprit = weir_run_failed_component(designer->runs.run);
    designer->notices.stale = true;
    /* The run may have made files that other flows read. But a dialog's rows point into the plan, so that must stay. */
    if (!designer->dialog && !designer->wiring.active) {
        workspace_check(designer->workspace);
        show_plan(designer);
    }
    if (outcome == WEIR_SUCCEEDED)
        report_success(designer);
    else if (outcome == WEIR_CANCELLED)
        show_message(designer, STYLE_WARNING, "Cancelled; the flow wrote nothing");
    else if (weir_run_refusal(designer->runs.run))
        refuse_problems(designer, weir_run_refusal(designer->runs.run)->problem_count);
    else if (outcome == WEIR_REFUSED)
        show_message(designer, STYLE_ERROR, "It cannot run yet: %s", weir_error_text(weir_run_error(designer->runs.run)));
    else
        show_message(designer, STYLE_ERROR, "The run %s: %s", outcome == WEIR_PARTIAL ? "was committed only in part" : "failed",
             weir_error_text(weir_run_error(designer->runs.run)));
    designer->message_is_listed = outcome == WEIR_FAILED && designer->notices.of_run;
    if (weir_outcome_is_failure(outcome) && culprit && !designer->dialog && !designer->wiring.active)
        canvas_select_name(&designer->canvas, culprit);
    /* What went wrong is listed beside the design. */
    if (designer->runs.rearranged && (weir_outcome_is_failure(outcome) || outcome == WEIR_REFUSED))
        arrange_panes(designer, ARRANGE_DESIGN);
    designer->doctor.wanted = outcome == WEIR_SUCCEEDED || outcome == WEIR_CANCELLED;
}
