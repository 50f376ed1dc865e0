#include "designer/features/forms/forms.h"
#include "designer/model/sources.h"

static bool has_problem(const struct weir_plan *plan, const struct weir_problem *problem)
{
    WEIR_EACH (each, plan->problems, plan->problem_count)
        if (same_text(each->message, problem->message) && same_text(each->component, problem->component))
            return true;
    return false;
}

static void declare_and_report(struct designer *designer, const struct weir_component *source,
                               const struct weir_schema *columns)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_text report = {.memory = designer->memory};
    if (!commit_edit(designer, declare_columns(&edit, source, columns, &report), "Refreshed the columns of %s",
                     source->name)) {
        weir_text_free(&report);
        return;
    }
    const struct weir_plan *plan = designer->workspace->plan;
    size_t broken = 0;
    WEIR_EACH (problem, plan->problems, plan->problem_count)
        if (problem->component && !has_problem(edit.plan, problem))
            weir_text_format(&report, "%s! %s: %s\n", broken++ ? "" : "\nWhat broke:\n", problem->component,
                             problem->message);
    if (!report.length) {
        show_message(designer, STYLE_PLAIN, "The columns of %s have not changed", source->name);
    } else {
        weir_text_add(&report, broken ? "" : "\nNothing broke.");
        show_page(designer, weir_format(edit.arena, "The columns of %s", source->name), weir_text_string(&report));
    }
    weir_text_free(&report);
}

static const struct weir_component *checked_source(const struct background_work *work)
{
    const struct weir_flow *flow = weir_plan_flow(work->plan, work->flow);
    return flow ? weir_flow_component(flow, work->name) : NULL;
}

static bool ask_database(struct background_work *work)
{
    work->check.flows = &work->flow;
    work->check.flow_count = 1;
    work->check.contact_servers = true;
    if (!weir_edit_set_property(work->project, work->flow, work->name, "columns", NULL, &work->error) ||
        !background_check(work))
        return false;
    if (columns_from(checked_source(work), WEIR_FROM_OTHER_SIDE)->count)
        return true;
    WEIR_EACH (problem, work->plan->problems, work->plan->problem_count)
        if (!problem->component || same_text(problem->component, work->name))
            return weir_fail(&work->error, "%s", problem->message);
    return weir_fail(&work->error, "the columns of %s could not be read", work->name);
}

static void declare_database_columns(struct designer *designer, struct dialog *dialog)
{
    const struct background_work *work = dialog->spec.work;
    declare_and_report(designer, component_named(designer, work->name), &checked_source(work)->other_side);
}

bool refresh_columns(struct designer *designer, const struct weir_component *source)
{
    const struct weir_property *file = property_of_kind(source, WEIR_PROPERTY_READ_PATH);
    struct edit_context edit = begin_edit(designer);
    struct weir_proposal proposal;
    bool is_readable = true;
    if (!file) {
        await_work(designer, (struct subject){0}, weir_format(edit.arena, "Reading the columns of %s", source->name),
                   create_work(designer, source->name, ask_database), declare_database_columns);
    } else if (propose_for_file(&edit, text_or(weir_node_text(source->node, file->key), ""), source, &proposal)) {
        is_readable = proposal.columns.count > 0;
        if (is_readable && apply_proposed_settings(&edit, source->name, &proposal))
            declare_and_report(designer, source, &proposal.columns);
        else if (is_readable)
            commit_edit(designer, false, "Refreshed");
        weir_proposal_free(&proposal);
    } else {
        show_error(designer);
    }
    return is_readable;
}
