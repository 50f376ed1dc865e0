/* Breakpoints, running a part of a job, and the lines that schedule it. */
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

static bool has_wire(const struct weir_flow *flow, const char *output, struct weir_arena *arena)
{
    WEIR_EACH (reader, flow->components, flow->component_count)
        WEIR_EACH (input, reader->inputs, reader->input_count)
            if (input->from && same_text(output_name(arena, input->from, input->output), output))
                return true;
    return false;
}

void show_breakpoints(struct designer *designer)
{
    const struct weir_flow *job = designer->view.flow;
    struct runs *runs = designer->runs;
    /* One whose wire has gone could not be selected again. */
    for (size_t i = job ? runs->breakpoint_count : 0; i--;) {
        struct breakpoint *each = &runs->breakpoints[i];
        if (each->output && same_text(each->job, designer->flow) && !has_wire(job, each->output, &designer->scratch))
            *each = runs->breakpoints[--runs->breakpoint_count];
    }
    for (size_t i = 0; job && i < job->component_count; i++)
        designer->view.has_breakpoint[i] = breakpoint_of(designer, job->components[i].name);
}

void give_breakpoints(struct designer *designer, const struct weir_flow *chosen, struct weir_run_options *options)
{
    struct weir_arena *arena = &designer->scratch;
    const char **names = NULL;
    struct weir_wire_break *wires = NULL;
    WEIR_EACH (each, designer->runs->breakpoints, designer->runs->breakpoint_count) {
        if (each->output && (chosen->is_job || same_text(each->job, chosen->name)) &&
            WEIR_ARENA_EXTEND(arena, wires, options->wire_break_count))
            wires[options->wire_break_count++] = (struct weir_wire_break){each->job, each->output, each->condition};
        else if (!each->output && chosen == current_flow(designer) && same_text(each->job, designer->flow) &&
                 WEIR_ARENA_EXTEND(arena, names, options->breakpoint_count))
            names[options->breakpoint_count++] = each->task;
    }
    options->breakpoints = names;
    options->wire_breaks = wires;
}

void add_breakpoint(struct designer *designer, struct breakpoint breakpoint)
{
    struct runs *runs = designer->runs;
    const char **texts[] = {&breakpoint.job, &breakpoint.task, &breakpoint.output, &breakpoint.condition};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        *texts[i] = copy_or_null(&runs->arena, *texts[i]);
    if (WEIR_ARENA_EXTEND(&runs->arena, runs->breakpoints, runs->breakpoint_count))
        runs->breakpoints[runs->breakpoint_count++] = breakpoint;
    show_breakpoints(designer);
}

bool remove_breakpoint(struct designer *designer, struct breakpoint place)
{
    struct runs *runs = designer->runs;
    WEIR_EACH (each, runs->breakpoints, runs->breakpoint_count) {
        if (same_text(each->job, place.job) &&
            same_text(text_or(each->output, each->task), text_or(place.output, place.task))) {
            *each = runs->breakpoints[--runs->breakpoint_count];
            show_breakpoints(designer);
            return true;
        }
    }
    return false;
}

void toggle_task_breakpoint(struct designer *designer)
{
    struct breakpoint breakpoint = {.job = designer->flow, .task = selected_box(designer)->name};
    bool was_set = remove_breakpoint(designer, breakpoint);
    if (!was_set)
        add_breakpoint(designer, breakpoint);
    if (is_running(designer) && shown_sample(designer).job)
        weir_run_break_at(designer->runs->run, breakpoint.task, !was_set);
    show_message(designer, STYLE_PLAIN, was_set ? "Removed the breakpoint on %s" : "Runs now pause before %s",
                 breakpoint.task);
}

static void follow_wire_stop(struct designer *designer)
{
    struct weir_wire_stop stop = weir_run_wire_stop(designer->runs->run);
    if (stop.count == designer->runs->wire_stops)
        return;
    designer->runs->wire_stops = stop.count;
    designer->runs->monitor.paused = true;
    show_message(designer, STYLE_WARNING, "Paused at %s (%s goes on): %s", stop.output,
                 key_of(designer, "run.pause").text, stop.row.text);
}

void follow_breakpoint(struct designer *designer)
{
    if (is_running(designer))
        follow_wire_stop(designer);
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
