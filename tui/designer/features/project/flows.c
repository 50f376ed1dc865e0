#include "designer/features/forms/forms.h"

struct flow_tree {
    struct dialog *dialog;
    const struct weir_plan *plan;
    bool *is_listed; /* for each flow, and then for each job */
};

static bool *listed_mark(const struct flow_tree *tree, const struct weir_flow *flow)
{
    const struct weir_plan *plan = tree->plan;
    return &tree->is_listed[flow->is_job ? plan->flow_count + (size_t)(flow - plan->jobs)
                                         : (size_t)(flow - plan->flows)];
}

/* Each is listed once, under the first job that runs it. */
static void list_branch(const struct flow_tree *tree, const struct weir_flow *flow, int depth)
{
    struct weir_arena *arena = &tree->dialog->list.arena;
    if (*listed_mark(tree, flow))
        return;
    *listed_mark(tree, flow) = true;
    const char *key = flow_key(arena, flow->name, flow->is_job);
    const char *title =
        weir_format(arena, "%*s%s%s", 2 * larger(depth - 1, 0), "", depth ? "└ " : "", flow_title(key).text);
    const char *size =
        copy_or_null(arena, weir_counted_label(flow->component_count, flow->is_job ? "task" : "component").text);
    const char *problems = copy_or_null(arena, weir_counted_label(flow->problem_count, "problem").text);
    list_add(&tree->dialog->list,
             (struct row){.cells = {title, size, flow->problem_count ? problems : NULL},
                          .styles = {STYLE_STRONG, STYLE_DIM, STYLE_ERROR},
                          .value = key,
                          .index = (size_t)(flow - (flow->is_job ? tree->plan->jobs : tree->plan->flows))});
    for (size_t i = 0; flow->is_job && i < flow->component_count; i++) {
        const struct weir_flow *subject = task_subject(tree->plan, &flow->components[flow->upstream_first[i]]);
        if (subject)
            list_branch(tree, subject, depth + 1);
    }
}

static void list_flows(struct designer *designer, struct dialog *dialog)
{
    const struct weir_plan *plan = designer->workspace->plan;
    bool has_jobs = plan->job_count && *plan->jobs->name;
    dialog->spec.intro = has_jobs ? "`weir run` runs the first job." : "`weir run` runs them in this order.";
    struct flow_tree tree = {dialog, plan,
                             WEIR_ARENA_NEW(&dialog->list.arena, bool, plan->flow_count + plan->job_count)};
    for (size_t i = 0; tree.is_listed && has_jobs && i < plan->job_count; i++)
        list_branch(&tree, &plan->jobs[i], 0);
    for (size_t i = 0; tree.is_listed && i < plan->flow_count; i++)
        list_branch(&tree, &plan->flows[i], 0);
    offer_to_add(dialog);
    list_add(&dialog->list, (struct row){.cells = {"Add a job…"}, .styles = {STYLE_KEY}});
}

static accept_handler add_job;

static bool open_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (!row->value) {
        ask_text(designer, *subject, "Name the new job", NULL, NULL, add_job);
        return true;
    }
    dialogs_close_all(designer);
    show_flow(designer, row->value);
    designer->layout.focus = PANE_FLOW;
    return true;
}

static bool add_flow(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    return commit_edit(designer, weir_edit_add_flow(edit.project, row->value, edit.error), "Added the flow %s",
                       row->value) &&
           open_row(designer, subject, row);
}

static bool add_job(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    return commit_edit(designer, weir_edit_add_job(edit.project, row->value, edit.error), "Added the job %s",
                       row->value) &&
           open_row(designer, subject, &(struct row){.value = flow_key(edit.arena, row->value, true)});
}

static void add_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)row;
    ask_text(designer, *subject, "Name the new flow", NULL, NULL, add_flow);
}

static void remove_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct edit_context edit = begin_edit(designer);
    commit_edit(designer, weir_edit_remove_flow(edit.project, row->value, edit.error), "Deleted %s",
                flow_title(row->value).text);
}

static void set_row_up(struct designer *designer, const struct subject *subject, const struct row *row)
{
    open_form(designer, subject->owner, row->value);
}

static void shift_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    size_t index = row->index + (size_t)subject->direction;
    if (index < (flow_by_key(edit.plan, row->value)->is_job ? edit.plan->job_count : edit.plan->flow_count))
        commit_edit(designer, weir_edit_move_flow(edit.project, row->value, index, edit.error), "Moved %s",
                    flow_title(row->value).text);
}

static void open_flows(struct designer *designer)
{
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_SHEET,
                                               .subject.owner = OWNER_FLOW,
                                               .title = "Flows and jobs",

                                               .current = designer->flow,
                                               .fill = list_flows,
                                               .accept = open_row,
                                               .accept_hint = "show",
                                               .verbs = {[ROW_ADD] = {add_row, "add"},
                                                         [ROW_REMOVE] = {remove_row, "delete"},
                                                         [ROW_RENAME] = {rename_owner_row, "rename"},
                                                         [ROW_OPTIONS] = {set_row_up, "settings"},
                                                         [ROW_RAISE] = {shift_row, "earlier"},
                                                         [ROW_LOWER] = {shift_row, "later"}}});
}

// clang-format off
static const struct action flow_rows[] = {
    {.name = "project.flows", .keys = "F", .scopes = SCOPE_PANES,
     .label = "Flows and jobs: switch, add, order and set up", .run = open_flows},
};
const struct action_group flow_actions = {"Project", flow_rows, WEIR_COUNT(flow_rows)};
