#include "designer/features/runs/runs.h"
#include "views/labels.h"

static const struct {
    unsigned microseconds;
    const char *label;
} paces[] = {
    {0, "Full speed"}, {5000, "Slow motion: 200 buffers a second"}, {100000, "Slow motion: 10 buffers a second"}};

bool is_running(const struct designer *designer)
{
    return designer->runs->monitor.run != NULL;
}

bool runs_are_dry(const struct designer *designer)
{
    return designer->runs->scheduler == WEIR_SCHEDULER_SSIS || designer->runs->pace || is_diagnosing(designer);
}

struct run_sample current_sample(const struct designer *designer)
{
    bool is_outdated = !designer->runs->is_current && !is_running(designer);
    return is_outdated ? (struct run_sample){0} : monitor_sample(&designer->runs->monitor, designer->flow);
}

struct run_sample shown_sample(const struct designer *designer)
{
    return shows_job(designer) ? current_sample(designer) : monitor_sample(&designer->runs->monitor, designer->flow);
}

const char *needs_runnable_flow(const struct designer *designer)
{
    const struct weir_flow *flow = current_flow(designer);
    if (is_running(designer))
        return "A run is under way";
    return flow && flow->component_count ? NULL : needs_selection(designer);
}

static const char *needs_live_run(const struct designer *designer)
{
    return is_running(designer) ? NULL : "Nothing is running";
}

static const char *needs_steppable_run(const struct designer *designer)
{
    return is_running(designer) ? NULL : needs_runnable_flow(designer);
}

const char *needs_recording(const struct designer *designer)
{
    return shown_sample(designer).recording ? NULL : "Run the flow first";
}

static const char *run_hint(const struct designer *designer)
{
    return runs_are_dry(designer) ? "dry run" : "run";
}

static bool is_paused(const struct designer *designer)
{
    return designer->runs->monitor.paused || monitor_breakpoint(&designer->runs->monitor);
}

static const char *pause_hint(const struct designer *designer)
{
    return is_paused(designer) ? "resume" : "pause";
}

static bool free_run(struct background_work *work)
{
    weir_run_free(work->result);
    return true;
}

void abandon_run(struct designer *designer, struct weir_run *run)
{
    bool live = run && weir_run_wait(run, 0) == WEIR_RUNNING;
    struct background_work *work = live ? create_work(designer, NULL, free_run) : NULL;
    if (work)
        work->result = run;
    if (!work || !background_start(work))
        weir_run_free(run);
    abandon_work(designer, work);
}

void archive_run(struct designer *designer)
{
    struct runs *runs = designer->runs;
    designer->announce(designer, CHANGE_RUN_DROPPED);
    if ((monitor_sample(&runs->monitor, NULL).recording || monitor_job(&runs->monitor)) && !is_running(designer)) {
        monitor_clear(&runs->earlier);
        runs->earlier = runs->monitor;
        runs->monitor = (struct monitor){.host = designer->host};
    }
    monitor_clear(&runs->monitor);
    abandon_run(designer, runs->run);
    runs->run = NULL;
}

void runs_follow_change(struct designer *designer, enum designer_change change)
{
    struct runs *runs = designer->runs;
    if (change == CHANGE_TEXT) {
        runs->is_current = false;
        if (runs->rearranged && !is_running(designer))
            arrange_panes(designer, ARRANGE_DESIGN);
    } else if (change == CHANGE_ARRANGEMENT) {
        runs->rearranged = false;
    } else if (change == CHANGE_CLOSING) {
        archive_run(designer);
        monitor_clear(&runs->earlier);
        weir_arena_clear(&runs->arena);
        runs->breakpoints = NULL;
        runs->breakpoint_count = 0;
    } else if (change == CHANGE_PLAN) {
        show_breakpoints(designer);
    }
}

static bool refuse_problems(struct designer *designer, size_t count)
{
    if (count)
        show_message(designer, STYLE_ERROR, "It cannot run yet: %s to fix. %s lists %s",
                     weir_counted_label(count, "problem").text, key_of(designer, "findings.show").text,
                     count == 1 ? "it" : "them");
    return count > 0;
}

/* `seen` has a place for each job of the plan. */
static bool refuse_pipes(struct designer *designer, const struct weir_flow *flow, bool writes, bool *seen)
{
    const struct weir_plan *plan = designer->workspace->plan;
    if (!flow || !seen || (flow->is_job && seen[flow - plan->jobs]))
        return false;
    if (flow->is_job)
        seen[flow - plan->jobs] = true;
    WEIR_EACH (each, flow->components, flow->component_count) {
        if (refuse_pipes(designer, task_subject(plan, each), writes, seen))
            return true;
        if (!flow->is_job && (same_text(text_of_kind(each, WEIR_PROPERTY_READ_PATH), "-") ||
                              (writes && same_text(text_of_kind(each, WEIR_PROPERTY_WRITE_PATH), "-")))) {
            show_message(designer, STYLE_ERROR, "%s uses standard input or output, so run this flow with `weir run`",
                         each->name);
            return true;
        }
    }
    return false;
}

void start_run(struct designer *designer, struct weir_run_options options, bool whole_project)
{
    check_again(designer);
    const struct weir_plan *plan = designer->workspace->plan;
    const struct weir_flow *chosen = whole_project ? flow_by_key(plan, WEIR_JOB_PREFIX) : current_flow(designer);
    if (!chosen || (!chosen->is_job && refuse_problems(designer, chosen->problem_count)))
        return;
    struct runs *runs = designer->runs;
    bool paused = options.start_paused;
    options.check.flows = &chosen->name;
    options.check.flow_count = !chosen->is_job;
    options.check.job = chosen->is_job && *chosen->name ? chosen->name : NULL;
    options.mode = runs_are_dry(designer) ? WEIR_DRY_RUN : options.mode;
    options.scheduler = runs->scheduler;
    options.start_paused = paused || runs->pace;
    options.tappable = true;
    give_breakpoints(designer, chosen, &options);
    if (refuse_pipes(designer, chosen, options.mode == WEIR_COMMIT,
                     WEIR_ARENA_NEW(&designer->scratch, bool, plan->job_count + 1)))
        return;
    archive_run(designer);
    runs->run = weir_run_start(designer->workspace->project, &options, &designer->error);
    if (!runs->run) {
        show_error(designer);
        return;
    }
    weir_run_pace(runs->run, paces[runs->pace].microseconds);
    /* Only a run that was held back is let go, since another may be at a breakpoint already. */
    if (options.start_paused)
        weir_run_pause(runs->run, paused);
    runs->stop.text[0] = '\0';
    runs->wire_stops = 0;
    designer->layout.scrolls[PANE_LOG] = (struct scroll){0};
    monitor_watch(&runs->monitor, runs->run, designer->workspace->project, &options);
    runs->monitor.paused = paused;
    runs->monitor.slowed = runs->pace;
    runs->was_slowed = false;
    runs->dry = options.mode == WEIR_DRY_RUN;
    designer->runs->is_current = true;
    designer->announce(designer, CHANGE_RUN_BEGAN);
    if (same_text(designer->layout.name.text, "design")) {
        arrange_panes(designer, ARRANGE_RUN);
        runs->rearranged = true;
    }
}

static void run_flow(struct designer *designer, int mode)
{
    struct weir_run_options options = designer->run_options;
    options.mode = (enum weir_run_mode)mode;
    start_run(designer, options, false);
}

static void run_every_flow(struct designer *designer)
{
    start_run(designer, designer->run_options, true);
}

static void cancel_run(struct designer *designer)
{
    weir_run_cancel(designer->runs->run);
    show_message(designer, STYLE_PLAIN, "Cancelling…");
}

static void set_paused(struct designer *designer, bool paused)
{
    designer->runs->monitor.paused = paused;
    weir_run_pause(designer->runs->run, paused);
    if (paused)
        show_message(designer, STYLE_PLAIN, "Paused: %s %s, and %s resumes", key_of(designer, "run.step").text,
                     shows_job(designer) ? "takes one step" : "moves one buffer", key_of(designer, "run.pause").text);
}

static void toggle_pause(struct designer *designer)
{
    set_paused(designer, !is_paused(designer));
}

static void step_run(struct designer *designer)
{
    struct weir_run_options options = designer->run_options;
    options.mode = WEIR_DRY_RUN;
    options.start_paused = true;
    if (!is_running(designer))
        start_run(designer, options, false);
    if (is_running(designer)) {
        set_paused(designer, true);
        weir_run_step(designer->runs->run);
    }
}

static void change_pace(struct designer *designer)
{
    struct runs *runs = designer->runs;
    runs->pace = (runs->pace + 1) % WEIR_COUNT(paces);
    if (is_running(designer)) {
        weir_run_pace(runs->run, paces[runs->pace].microseconds);
        runs->monitor.slowed = runs->pace;
    }
    show_message(designer, STYLE_PLAIN, "%s", paces[runs->pace].label);
}

static void toggle_scheduler(struct designer *designer)
{
    bool ssis = designer->runs->scheduler == WEIR_SCHEDULER_WEIR;
    designer->runs->scheduler = ssis ? WEIR_SCHEDULER_SSIS : WEIR_SCHEDULER_WEIR;
    arrange_panes(designer, ARRANGE_DIAGNOSE);
    show_message(designer, STYLE_PLAIN, "%s",
                 ssis ? "SSIS's rules, as documented (not checked against SSIS): only full buffers move"
                      : "weir's scheduler. Runs stay dry while you diagnose");
}

static void toggle_pushdown(struct designer *designer)
{
    bool on = designer->view.shows_pushdown = designer->run_options.pushdown = !designer->run_options.pushdown;
    show_plan(designer);
    show_message(designer, STYLE_PLAIN, "%s",
                 on ? "Pushdown is on: the boxes show what runs in the database"
                    : "Pushdown is left to each flow's setting");
}

void scrub_timeline(struct designer *designer, int samples)
{
    monitor_scrub(&designer->runs->monitor, designer->flow, samples);
}

static void scrub_to_peak(struct designer *designer)
{
    monitor_scrub_to_peak(&designer->runs->monitor, designer->flow);
}

static void report_success(struct designer *designer)
{
    const struct weir_recording *recording = monitor_sample(&designer->runs->monitor, NULL).recording;
    const struct weir_snapshot *gauges = sample_gauges(sample_latest(recording));
    bool dry = designer->runs->dry;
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

/* A flow that is sound in its job may be refused alone, for want of the variables that the job sets. */
static void report_refusal(struct designer *designer, const struct weir_plan *plan)
{
    if (shows_job(designer) || !plan->problem_count || !plan->problems->is_in_job || *plan->problems->flow) {
        refuse_problems(designer, plan->problem_count);
        return;
    }
    designer->runs->is_current = false;
    show_message(designer, STYLE_WARNING,
                 "This flow needs its job's variables: %s goes there, and then %s runs only this task",
                 key_of(designer, "back").text, key_of(designer, "run.only").text);
}

void runs_update(struct designer *designer)
{
    struct runs *runs = designer->runs;
    runs->was_slowed |= is_running(designer) && (runs->monitor.paused || runs->monitor.slowed);
    enum weir_outcome outcome = is_running(designer) ? monitor_poll(&runs->monitor) : WEIR_RUNNING;
    follow_breakpoint(designer);
    if (outcome == WEIR_RUNNING)
        return;
    const struct weir_recording *job = monitor_job(&runs->monitor);
    bool is_job = job && (*job->job->job || shows_job(designer));
    const char *culprit =
        job && shows_job(designer) ? job->summary.failed_component : weir_run_failed_component(runs->run);
    /* The run may have made files that other flows read. But a dialog's rows point into the plan, so that must stay. */
    if (!designer->dialog && !designer->is_wiring)
        check_again(designer);
    if (outcome == WEIR_SUCCEEDED && is_job)
        report_job_success(designer, job);
    else if (outcome == WEIR_SUCCEEDED)
        report_success(designer);
    else if (outcome == WEIR_CANCELLED)
        show_message(designer, STYLE_WARNING, "Cancelled; %s",
                     is_job ? "only what was committed by then is kept" : "the flow wrote nothing");
    else if (weir_run_refusal(runs->run))
        report_refusal(designer, weir_run_refusal(runs->run));
    else if (outcome == WEIR_REFUSED)
        show_message(designer, STYLE_ERROR, "It cannot run yet: %s", weir_error_text(weir_run_error(runs->run)));
    else
        show_message(designer, STYLE_ERROR, "The run %s: %s",
                     outcome == WEIR_PARTIAL ? "was committed only in part" : "failed",
                     weir_error_text(weir_run_error(runs->run)));
    designer->message.is_listed = outcome == WEIR_FAILED && runs->is_current;
    if (weir_outcome_is_failure(outcome) && culprit && !designer->dialog && !designer->is_wiring)
        canvas_select_name(&designer->view.canvas, culprit);
    /* What went wrong is listed beside the design. */
    if (runs->rearranged && ((weir_outcome_is_failure(outcome) && !is_job) || outcome == WEIR_REFUSED))
        arrange_panes(designer, ARRANGE_DESIGN);
    designer->announce(designer, CHANGE_RUN_ENDED);
}

// clang-format off
static const struct action run_rows[] = {
    {.name = "run.start", .keys = "r", .scopes = SCOPE_PANES, .hint_now = run_hint, .hint_rank = 8,
     .hint_only = SCOPE_PANES & ~SCOPE_ROWS,
     .label = "Run the flow or job", .why_not = needs_runnable_flow, .run_with = run_flow, .argument = WEIR_COMMIT},
    {.name = "run.dry", .keys = "R", .scopes = SCOPE_PANES, .label = "Dry run: do all the work, and commit nothing",
     .why_not = needs_runnable_flow, .run_with = run_flow, .argument = WEIR_DRY_RUN},
    {.name = "run.all", .scopes = SCOPE_PANES,
     .label = "Run the project: its first job, or else every flow in order", .why_not = needs_runnable_flow, .run = run_every_flow},
    {.name = "run.pause", .keys = "space", .scopes = SCOPE_PANES, .hint_now = pause_hint, .hint_rank = 9,
     .label = "Pause or resume the run", .why_not = needs_live_run, .run = toggle_pause},
    {.name = "run.step", .keys = ".", .scopes = SCOPE_PANES,
     .label = "Step: move one buffer or start one task, starting a dry run if need be", .why_not = needs_steppable_run, .run = step_run},
    {.name = "run.slow", .keys = ",", .scopes = SCOPE_PANES,
     .label = "Slow motion: slow, slower, or full speed", .run = change_pace},
    {.name = "run.cancel", .keys = "ctrl-c", .scopes = SCOPE_PANES, .hint = "cancel", .hint_rank = 9,
     .label = "Cancel the run", .why_not = needs_live_run, .run = cancel_run},
    {.name = "run.scheduler", .keys = "S", .scopes = SCOPE_PANES,
     .label = "Switch between weir's scheduler and SSIS's rules", .run = toggle_scheduler},
    {.name = "run.pushdown", .scopes = SCOPE_PANES,
     .label = "Switch pushdown: run what can be run in the database", .run = toggle_pushdown},
    {.name = "timeline.back", .keys = "<", .scopes = SCOPE_PANES, .hint = "earlier", .hint_only = SCOPE_TIMELINE,
     .hint_rank = 8, .label = "Go back along the run's timeline", .why_not = needs_recording, .run_with = scrub_timeline,
     .argument = -1},
    {.name = "timeline.forward", .keys = ">", .scopes = SCOPE_PANES, .hint = "later", .hint_only = SCOPE_TIMELINE,
     .hint_rank = 8, .label = "Go forward along the run's timeline", .why_not = needs_recording, .run_with = scrub_timeline,
     .argument = 1},
    {.name = "timeline.peak", .keys = "^", .scopes = SCOPE_PANES, .hint = "peak", .hint_only = SCOPE_TIMELINE,
     .hint_rank = 8, .label = "Go to the moment of most memory", .why_not = needs_recording, .run = scrub_to_peak},
};
const struct action_group run_actions = {"Running", run_rows, WEIR_COUNT(run_rows)};
