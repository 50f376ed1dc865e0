#include "designer/shell/shell.h"

enum scope current_scope(const struct designer *designer)
{
    if (designer->dialog)
        return designer->dialog->spec.scope;
    return designer->is_wiring ? SCOPE_WIRING : pane_defs[designer->layout.focus]->scope;
}

const struct weir_flow *current_flow(const struct designer *designer)
{
    return flow_by_key(designer->workspace->plan, text_or(designer->flow, ""));
}

bool shows_job(const struct designer *designer)
{
    return current_flow(designer) && current_flow(designer)->is_job;
}

bool shows_all_flows(const struct designer *designer)
{
    return shows_job(designer) && !*current_flow(designer)->name;
}

const struct weir_component *component_named(const struct designer *designer, const char *name)
{
    const struct weir_flow *flow = current_flow(designer);
    return flow && name ? weir_flow_component(flow, name) : NULL;
}

const struct weir_component *selected_box(const struct designer *designer)
{
    return designer->view.canvas.selected.kind == ITEM_BOX ? flow_view_selected(&designer->view) : NULL;
}

const struct weir_input *selected_wire(const struct designer *designer)
{
    struct canvas_item item = designer->view.canvas.selected;
    return item.kind == ITEM_WIRE ? &flow_view_selected(&designer->view)->inputs[item.port] : NULL;
}

const char *needs_selection(const struct designer *designer)
{
    return flow_view_selected(&designer->view) ? NULL
           : shows_job(designer)               ? "Add a task first"
                                               : "Add a component first";
}

const char *needs_box(const struct designer *designer)
{
    return selected_wire(designer) ? "Select a box, rather than a wire" : needs_selection(designer);
}

const char *needs_flow(const struct designer *designer)
{
    return shows_job(designer) ? "That is for a flow; open one first" : NULL;
}

const char *needs_task(const struct designer *designer)
{
    return shows_job(designer) ? needs_box(designer) : "That is for a task; go back to the job first";
}

static void name_flow(struct designer *designer, const char *name)
{
    char *copy = weir_copy_text(designer->memory, name);
    if (copy) {
        weir_free(designer->flow);
        designer->flow = copy;
    }
}

void show_plan(struct designer *designer)
{
    const struct weir_plan *plan = designer->workspace->plan;
    const struct weir_flow *flow = current_flow(designer);
    /* A job may have been made or undone since. */
    if (!flow && weir_starts_with(text_or(designer->flow, ""), WEIR_JOB_PREFIX))
        flow = flow_by_key(plan, WEIR_JOB_PREFIX);
    flow = flow ? flow : plan->flow_count ? plan->flows : NULL;
    if (flow)
        name_flow(designer, flow_key(&designer->scratch, flow->name, flow->is_job));
    if (!flow_view_show(&designer->view, plan, current_flow(designer)))
        show_message(designer, STYLE_ERROR, "out of memory");
    if (designer->view.canvas.selected.kind == ITEM_NONE && designer->view.flow && designer->view.flow->component_count)
        canvas_select(&designer->view.canvas, (struct canvas_item){.kind = ITEM_BOX});
    designer->is_wiring = false;
    designer->announce(designer, CHANGE_PLAN);
    if (designer->dialog)
        designer->dialog->stale = true;
}

void show_change(struct designer *designer)
{
    designer->announce(designer, CHANGE_TEXT);
    show_plan(designer);
}

void check_again(struct designer *designer)
{
    workspace_check(designer->workspace);
    show_plan(designer);
}

void show_flow(struct designer *designer, const char *name)
{
    if (!same_text(name, designer->flow)) {
        const struct weir_component *selected = flow_view_selected(&designer->view);
        if (is_task(selected)) {
            designer->job = weir_label_format("%s", designer->flow);
            designer->task = weir_label_format("%s", selected->name);
        }
        flow_view_show(&designer->view, designer->workspace->plan, NULL);
        name_flow(designer, name);
        designer->announce(designer, CHANGE_FLOW);
    }
    show_plan(designer);
}

static const struct weir_component *task_that_runs(const struct weir_plan *plan, const struct weir_flow *job,
                                                   const struct weir_flow *flow, const char *likely)
{
    const struct weir_component *task = job ? weir_flow_component(job, likely) : NULL;
    for (size_t i = 0; job && task_subject(plan, task) != flow; i++) {
        if (i == job->component_count)
            return NULL;
        task = &job->components[i];
    }
    return task;
}

void show_job(struct designer *designer)
{
    const struct weir_plan *plan = designer->workspace->plan;
    const struct weir_flow *flow = current_flow(designer), *job = flow_by_key(plan, designer->job.text);
    const struct weir_component *task = task_that_runs(plan, job, flow, designer->task.text);
    for (size_t i = 0; !task && i < plan->job_count; i++)
        task = task_that_runs(plan, job = &plan->jobs[i], flow, "");
    if (!task && flow && flow->is_job)
        return;
    show_flow(designer, flow_key(&designer->scratch, task ? job->name : "", true));
    if (task)
        canvas_select_name(&designer->view.canvas, task->name);
}

bool show_message(struct designer *designer, enum style style, const char *format, ...)
{
    struct weir_text message = {.memory = designer->memory};
    va_list arguments;
    va_start(arguments, format);
    weir_text_vformat(&message, format, arguments);
    va_end(arguments);
    weir_text_free(&designer->message.text);
    designer->message.text = message;
    designer->message.style = style;
    designer->message.is_listed = false;
    return false;
}

bool show_error(struct designer *designer)
{
    show_message(designer, STYLE_ERROR, "%s", weir_error_text(&designer->error));
    designer->error = (struct weir_error){0};
    return false;
}

struct edit_context begin_edit(struct designer *designer)
{
    return (struct edit_context){designer->workspace->project, designer->workspace->plan, text_or(designer->flow, ""),
                                 &designer->scratch,           &designer->error,          &designer->check};
}

bool commit_edit(struct designer *designer, bool succeeded, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *change = weir_arena_vformat(&designer->scratch, format, arguments);
    va_end(arguments);
    bool had_no_job = shows_all_flows(designer);
    const struct weir_component *selected = flow_view_selected(&designer->view);
    if (!succeeded || designer->scratch.exhausted ||
        !workspace_commit(designer->workspace, change, text_or(designer->flow, ""), selected ? selected->name : "")) {
        workspace_drop_edits(designer->workspace);
        return show_error(designer);
    }
    designer->error = (struct weir_error){0};
    show_message(designer, STYLE_PLAIN, "%s%s", change,
                 had_no_job && !shows_all_flows(designer) ? "; the project is now a job" : "");
    show_change(designer);
    return true;
}

bool amend_edit(struct designer *designer, bool succeeded, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *change = weir_vformat(&designer->scratch, format, arguments);
    va_end(arguments);
    size_t revision = designer->workspace->current;
    bool committed = commit_edit(designer, succeeded, "%s", change);
    if (designer->workspace->current != revision)
        workspace_merge_last(designer->workspace);
    return committed;
}

struct background_work *create_work(struct designer *designer, const char *name, background_function *run)
{
    struct background_work *work = background_create(designer->workspace->project, designer->flow, name, run);
    if (work) {
        work->check = designer->check;
        work->check.cancel = &work->cancel;
    }
    return work;
}

void abandon_work(struct designer *designer, struct background_work *work)
{
    if (!work)
        return;
    atomic_store(&work->cancel, true);
    work->next = designer->abandoned_work;
    designer->abandoned_work = work;
}
