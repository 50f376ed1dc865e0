/* Choosing a variable, a flow or a job, or making one. */
#include "designer/features/forms/editors.h"

static void offer_new(struct dialog *dialog, const char *what)
{
    struct list *list = &dialog->list;
    const char *typed = copy_or_null(&list->arena, editor_text(&dialog->editor));
    list_filter(list, typed);
    bool exists = false;
    WEIR_EACH (row, list->rows, list->count)
        exists |= same_text(row->value, typed);
    /* It comes after a name that it is the start of, and before looser matches. */
    if (*typed && !exists)
        list_insert(list, list->count && weir_starts_with(list->rows[0].value, typed),
                    (struct row){.cells = {typed, weir_format(&list->arena, "a new %s", what)},
                                 .styles = {STYLE_KEY, STYLE_DIM},
                                 .value = typed});
    dialog->note = *typed ? NULL : weir_format(&list->arena, "Type a name to make a new %s.", what);
    dialog->note_style = STYLE_DIM;
}

static void list_variables(struct designer *designer, struct dialog *dialog)
{
    const struct weir_plan *plan = designer->workspace->plan;
    WEIR_EACH (parameter, plan->parameters, plan->parameter_count)
        if (!parameter->is_derived)
            list_add_choice(&dialog->list, parameter->name, type_text_of(&dialog->list.arena, parameter->type),
                            parameter->is_kept ? "kept" : NULL);
    offer_new(dialog, "variable");
}

/* The subject's entry is the new variable, and its answer the entry that it had before. */
static bool add_variable(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    struct subject field = *subject;
    field.entry = subject->answer;
    bool added = weir_edit_set_parameter(edit.project, subject->entry, "", edit.error) &&
                 weir_edit_type_parameter(edit.project, subject->entry, row->value, edit.error);
    return commit_edit(designer, added, "Added the variable %s", subject->entry) &&
           subject->take(designer, &field, &(struct row){.value = subject->entry});
}

static bool accept_variable(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct subject variable = *subject;
    variable.entry = row->value;
    variable.answer = subject->entry;
    const struct weir_component *owner = subject_component(designer, subject);
    if (weir_node_get(weir_node_get(designer->workspace->plan->root, "parameters"), row->value))
        return subject->take(designer, subject, row);
    /* A count is a whole number, and a file's name is text. */
    if (owner && !is_task(owner) && subject->property->kind == WEIR_PROPERTY_VARIABLE)
        return add_variable(designer, &variable, &(struct row){.value = "int"});
    if (owner && (weir_node_get(owner->node, "files") || weir_node_get(owner->node, "folders")))
        return add_variable(designer, &variable, &(struct row){.value = "text"});
    pick_type(designer, variable, NULL, add_variable);
    return true;
}

void pick_variable(struct designer *designer, struct dialog_spec spec)
{
    spec.subject.take = spec.accept;
    spec.accept = accept_variable;
    spec.own_filter = true;
    open_picker(designer, spec, list_variables, false);
}

static void list_flows(struct designer *designer, struct dialog *dialog)
{
    bool of_jobs = dialog->spec.subject.property->kind == WEIR_PROPERTY_JOB;
    const struct weir_flow *flow;
    for (size_t i = 0; (flow = flow_or_job_at(designer->workspace->plan, i)); i++)
        if (flow->is_job == of_jobs && flow != current_flow(designer))
            list_add_choice(
                &dialog->list, flow->name,
                copy_or_null(&dialog->list.arena,
                             weir_counted_label(flow->component_count, of_jobs ? "task" : "component").text),
                NULL);
    offer_new(dialog, of_jobs ? "job" : "flow");
}

static bool accept_flow(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    bool is_job = subject->property->kind == WEIR_PROPERTY_JOB;
    bool exists = flow_by_key(edit.plan, flow_key(edit.arena, row->value, is_job)) ||
                  weir_node_get(subject_node(designer, subject), "project");
    if (!exists && !(is_job ? weir_edit_add_job : weir_edit_add_flow)(edit.project, row->value, edit.error))
        return show_error(designer);
    return subject->take(designer, subject, row);
}

void pick_flow(struct designer *designer, struct dialog_spec spec)
{
    spec.subject.take = spec.accept;
    spec.accept = accept_flow;
    spec.own_filter = true;
    open_picker(designer, spec, list_flows, false);
}
