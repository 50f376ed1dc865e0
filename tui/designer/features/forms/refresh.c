#include "designer/features/forms/editors.h"
#include "designer/model/sources.h"
#include "weir/connections.h"

static bool has_problem(const struct weir_plan *plan, const struct weir_problem *problem)
{
    WEIR_EACH (each, plan->problems, plan->problem_count)
        if (same_text(each->message, problem->message) && same_text(each->component, problem->component))
            return true;
    return false;
}

void declare_and_report(struct designer *designer, const struct weir_component *source,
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

static bool ask_database(struct background_work *work)
{
    work->check.contact_servers = true;
    if (!weir_edit_set_property(work->project, work->flow, work->name, work->table, NULL, &work->error))
        return false;
    if (columns_from(background_component(work), WEIR_FROM_OTHER_SIDE)->count || !work->plan)
        return work->plan;
    WEIR_EACH (problem, work->plan->problems, work->plan->problem_count)
        if (!problem->component || same_text(problem->component, work->name))
            return weir_fail(&work->error, "%s", problem->message);
    return weir_fail(&work->error, "the columns of %s could not be read", work->name);
}

/* The first time there is nothing to report, and the subject's property, if it has one, is edited next. */
static void declare_database_columns(struct designer *designer, struct dialog *dialog)
{
    struct background_work *work = dialog->spec.work;
    const struct weir_component *reader = component_named(designer, work->name);
    const struct weir_schema *found = &background_component(work)->other_side;
    struct edit_context edit = begin_edit(designer);
    if (!reader || (is_source(reader) && offer_repairs(designer, reader, found)))
        return;
    if (is_set(weir_node_get(reader->node, work->table)))
        declare_and_report(designer, reader, found);
    else if (commit_edit(designer, declare_columns(&edit, reader, found, NULL), "Read %s for %s",
                         weir_counted_label(found->count, "column").text, reader->name) &&
             dialog->spec.subject.property)
        edit_property(designer, dialog->spec.subject, NULL);
}

/* The work's `table` is the property that declares the columns. */
static void read_database_columns(struct designer *designer, const struct weir_component *reader, struct subject next)
{
    struct background_work *work = create_work(designer, reader->name, ask_database);
    if (work)
        work->table = property_of_kind(reader, WEIR_PROPERTY_COLUMN_TYPES)->key;
    await_work(designer, next, weir_format(&designer->scratch, "Reading the columns of %s", reader->name), work,
               declare_database_columns);
}

bool reads_database(const struct weir_component *component)
{
    return !is_task(component) && property_named(component, "query") &&
           property_of_kind(component, WEIR_PROPERTY_COLUMN_TYPES) &&
           (weir_node_text(component->node, "table") || weir_node_text(component->node, "query"));
}

bool fetch_server_columns(struct designer *designer, const struct weir_component *component, struct subject next)
{
    const char *connection = text_of_kind(component, WEIR_PROPERTY_CONNECTION);
    bool fetches =
        connection && reads_database(component) && weir_connection_is_on_server(designer->workspace->plan, connection);
    if (fetches)
        read_database_columns(designer, component, next);
    return fetches;
}

bool refresh_columns(struct designer *designer, const struct weir_component *source)
{
    const struct weir_property *file = property_of_kind(source, WEIR_PROPERTY_READ_PATH);
    struct edit_context edit = begin_edit(designer);
    struct weir_proposal proposal;
    bool is_readable = true;
    if (!file) {
        read_database_columns(designer, source, (struct subject){0});
    } else if (propose_for_file(&edit, text_or(weir_node_text(source->node, file->key), ""), source, &proposal)) {
        is_readable = proposal.columns.count > 0;
        bool declares = is_readable && !offer_repairs(designer, source, &proposal.columns);
        if (declares && apply_proposed_settings(&edit, source->name, &proposal))
            declare_and_report(designer, source, &proposal.columns);
        else if (declares)
            commit_edit(designer, false, "Refreshed");
        weir_proposal_free(&proposal);
    } else {
        show_error(designer);
    }
    return is_readable;
}
