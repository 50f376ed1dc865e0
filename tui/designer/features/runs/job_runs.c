/* What only a job's run has: breakpoints, running a part of it, and the lines that schedule it. */
#include "designer/features/runs/runs.h"

#include "designer/model/paths.h"
#include "views/labels.h"
#include "views/schedule.h"

static struct breakpoint *breakpoint_of(const struct designer *designer, const char *task)
{
    WEIR_EACH (breakpoint, designer->runs->breakpoints, designer->runs->breakpoint_count)
        if (same_text(breakpoint->job, designer->flow) && same_text(breakpoint->task, task))
            return breakpoint;
    return NULL;
}

void show_breakpoints(struct designer *designer)
{
    const struct weir_flow *job = designer->view.flow;
    for (size_t i = 0; job && i < job->component_count; i++)
        designer->view.has_breakpoint[i] = breakpoint_of(designer, job->components[i].name);
}

void give_breakpoints(struct designer *designer, struct weir_run_options *options)
{
    const struct weir_flow *job = current_flow(designer);
    const char **names = NULL;
    WEIR_EACH (task, job->components, job->component_count)
        if (breakpoint_of(designer, task->name) &&
            WEIR_ARENA_EXTEND(&designer->scratch, names, options->breakpoint_count))
            names[options->breakpoint_count++] = task->name;
    options->breakpoints = names;
}

static void toggle_breakpoint(struct designer *designer)
{
    struct runs *runs = designer->runs;
    const char *task = selected_box(designer)->name;
    struct breakpoint *old = breakpoint_of(designer, task);
    if (old)
        *old = runs->breakpoints[--runs->breakpoint_count];
    else if (WEIR_ARENA_EXTEND(&runs->arena, runs->breakpoints, runs->breakpoint_count))
        runs->breakpoints[runs->breakpoint_count++] =
            (struct breakpoint){copy_or_null(&runs->arena, designer->flow), copy_or_null(&runs->arena, task)};
    if (is_running(designer) && shown_sample(designer).job)
        weir_run_break_at(runs->run, task, !old);
    show_breakpoints(designer);
    show_message(designer, STYLE_PLAIN, old ? "Removed the breakpoint on %s" : "Runs now pause before %s", task);
}

void follow_breakpoint(struct designer *designer)
{
    const struct weir_task_gauge *task = monitor_breakpoint(&designer->runs->monitor);
    struct weir_label stop =
        weir_label_format("%s %s", weir_count_label(task ? task->runs : 0).text, task ? task->name : "");
    if (!task || same_text(stop.text, designer->runs->stop.text))
        return;
    designer->runs->stop = stop;
    if (shown_sample(designer).job && !designer->dialog && !designer->is_wiring)
        canvas_select_name(&designer->view.canvas, task->name);
    show_message(designer, STYLE_WARNING, "Paused before %s: %s goes on, and %s takes one step", task->name,
                 key_of(designer, "run.pause").text, key_of(designer, "run.step").text);
}

void report_job_success(struct designer *designer, const struct weir_recording *job)
{
    size_t ran = 0, failed = 0;
    uint64_t written = 0;
    WEIR_EACH (task, job->job->tasks, job->job->task_count) {
        ran += task->runs > 0;
        failed += task->failures > 0;
        written += task->rows_written;
    }
    bool dry = designer->runs->dry;
    show_message(designer, failed ? STYLE_WARNING : STYLE_GOOD, "%s in %s: %s ran%s, and %s %s written",
                 dry ? "Dry run finished" : "Finished", duration_label(job->summary.seconds).text,
                 weir_counted_label(ran, "task").text,
                 failed ? weir_label_format(" (%zu with failures)", failed).text : "",
                 weir_counted_label(written, "row").text,
                 dry            ? "would be"
                 : written == 1 ? "was"
                                : "were");
}

static const char *needs_idle_task(const struct designer *designer)
{
    return text_or(needs_task(designer), needs_runnable_flow(designer));
}

static const char *needs_idle_job(const struct designer *designer)
{
    return shows_job(designer) && !shows_all_flows(designer) ? needs_runnable_flow(designer) : "That is for a job";
}

enum { RUN_ONLY, RUN_FROM, RUN_REST };

static void run_part(struct designer *designer, int part)
{
    struct weir_run_options options = designer->run_options;
    options.only_task = part == RUN_ONLY ? selected_box(designer)->name : NULL;
    options.from_task = part == RUN_FROM ? selected_box(designer)->name : NULL;
    options.resumes = part == RUN_REST;
    start_run(designer, options, false);
}

static const char *needs_saved_project(const struct designer *designer)
{
    return designer->workspace->on_disk && current_flow(designer) ? NULL : "Save the project first";
}

static void show_schedule(struct designer *designer)
{
    struct weir_arena *arena = &designer->scratch;
    const struct weir_flow *flow = current_flow(designer);
    const char *path = absolute_path(arena, workspace_path(designer->workspace));
    const char *job = flow->is_job && *flow->name ? flow->name : NULL;
    struct weir_text text = {.memory = designer->memory};
    schedule_describe(&text, designer->workspace->plan, path, job);
    weir_text_add(&text, "# `weir explain FILE --schedule` prints these lines.");
    show_page(designer, "Run it every night", weir_text_keep(&text, arena));
}

// clang-format off
static const struct action job_run_rows[] = {
    {.name = "run.breakpoint", .keys = "b", .scopes = SCOPE_FLOW, .hint = "breakpoint", .hint_rank = 1,
     .label = "Set or remove a breakpoint, to pause before the task", .why_not = needs_task, .run = toggle_breakpoint},
    {.name = "run.only", .keys = "O", .scopes = SCOPE_FLOW,
     .label = "Run only this task", .why_not = needs_idle_task, .run_with = run_part, .argument = RUN_ONLY},
    {.name = "run.from", .keys = "B", .scopes = SCOPE_FLOW,
     .label = "Run from here: begin at this task", .why_not = needs_idle_task, .run_with = run_part, .argument = RUN_FROM},
    {.name = "run.resume", .scopes = SCOPE_PANES,
     .label = "Resume the job from the task that failed", .why_not = needs_idle_job,
     .run_with = run_part, .argument = RUN_REST},
    {.name = "run.schedule", .scopes = SCOPE_PANES,
     .label = "Schedule: show the cron and systemd lines", .why_not = needs_saved_project, .run = show_schedule},
};
const struct action_group job_run_actions = {"Running", job_run_rows, WEIR_COUNT(job_run_rows)};
