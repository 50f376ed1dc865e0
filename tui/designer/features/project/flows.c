#include "designer/features/forms/forms.h"

static void list_flows(struct designer *designer, struct dialog *dialog)
{
    const struct weir_plan *plan = designer->workspace->plan;
    struct weir_arena *arena = &dialog->list.arena;
    for (size_t i = 0; i < plan->flow_count; i++) {
        const struct weir_flow *flow = &plan->flows[i];
        const char *size = copy_or_null(arena, weir_counted_label(flow->component_count, "component").text);
        const char *problems = copy_or_null(arena, weir_counted_label(flow->problem_count, "problem").text);
        list_add(&dialog->list, (struct row){.cells = {flow->name, size, flow->problem_count ? problems : NULL},
                                             .styles = {STYLE_STRONG, STYLE_DIM, STYLE_ERROR},
                                             .value = flow->name,
                                             .index = i});
    }
    offer_to_add(dialog);
}

static bool open_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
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

static void add_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)row;
    ask_text(designer, *subject, "Name the new flow", NULL, NULL, add_flow);
}

static void remove_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct edit_context edit = begin_edit(designer);
    commit_edit(designer, weir_edit_remove_flow(edit.project, row->value, edit.error), "Deleted the flow %s",
                row->value);
}

static void set_row_up(struct designer *designer, const struct subject *subject, const struct row *row)
{
    open_form(designer, subject->owner, row->value);
}

static void shift_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    size_t index = row->index + (size_t)subject->direction;
    if (index < edit.plan->flow_count)
        commit_edit(designer, weir_edit_move_flow(edit.project, row->value, index, edit.error), "Moved the flow %s",
                    row->value);
}

static void open_flows(struct designer *designer)
{
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_SHEET,
                                               .subject.owner = OWNER_FLOW,
                                               .title = "Flows",
                                               .intro = "`weir run` runs them in this order.",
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
     .label = "Flows: switch, add, order and set up", .run = open_flows},
};
const struct action_group flow_actions = {"Project", flow_rows, WEIR_COUNT(flow_rows)};
