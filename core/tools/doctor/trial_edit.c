/* Makes a fix on a copy of the project, and keeps it only if the other components get the same columns and order. */
#include "tools/doctor/examination.h"

#include <string.h>

struct weir_project *project_of_text(const struct examination *exam, const char *text)
{
    struct weir_error ignored;
    return text ? weir_project_from_text(weir_project_host(exam->project), exam->plan->path, text, &ignored) : NULL;
}

struct trial_edit edit_begin(struct examination *exam)
{
    struct weir_project *project = project_of_text(exam, exam->diagnosis->project_text);
    return (struct trial_edit){.exam = exam, .project = project, .flow = exam->flow->name, .sound = project != NULL};
}

void edit_set(struct trial_edit *edit, const char *component, const char *key, const struct weir_node *value)
{
    edit->sound = edit->sound && !edit->exam->arena->exhausted &&
                  weir_edit_set_property(edit->project, edit->flow, component, key, value, &edit->error);
}

void edit_set_text(struct trial_edit *edit, const char *component, const char *key, const char *text)
{
    edit_set(edit, component, key, text ? weir_value_text(edit->exam->arena, text) : NULL);
}

struct weir_label edit_add(struct trial_edit *edit, const char *type, const char *name, const char *after)
{
    struct weir_label given = {0};
    edit->sound =
        edit->sound && weir_edit_add_component(edit->project, edit->flow, type, name, after, &given, &edit->error);
    return given;
}

void edit_remove(struct trial_edit *edit, const char *component)
{
    edit->sound = edit->sound && weir_edit_remove_component(edit->project, edit->flow, component, true, &edit->error);
}

static bool schemas_equal(const struct weir_schema *left, const struct weir_schema *right)
{
    for (size_t i = 0; i < left->count && left->count == right->count; i++) {
        struct weir_type one = left->fields[i].type, other = right->fields[i].type;
        if (strcmp(left->fields[i].name, right->fields[i].name) != 0 || !weir_types_equal(one, other) ||
            one.decimal_mark != other.decimal_mark || one.date_order != other.date_order)
            return false;
    }
    return left->count == right->count;
}

static bool gets_the_same(const struct weir_component *old, const struct weir_component *new)
{
    for (size_t i = 0; i < MIN(old->input_count, new->input_count); i++) {
        const struct weir_output *before = weir_input_source(&old->inputs[i]),
                                 *after = weir_input_source(&new->inputs[i]);
        if (!after || !schemas_equal(&before->schema, &after->schema) ||
            (!order_starts_with(&after->order, &before->order) && !can_restore_order(old, &before->order)))
            return false;
    }
    return !traits_of(old)->adopts_input_order || old->outputs[0].order.count == new->outputs[0].order.count;
}

static bool the_rest_agree(const struct weir_flow *before, const struct weir_flow *after)
{
    WEIR_EACH (old, before->components, before->component_count) {
        const struct weir_component *new = weir_flow_component(after, old->name);
        if (new &&new->type == old->type && same_setting(old, new, "columns") && !gets_the_same(old, new))
            return false;
    }
    return true;
}

struct weir_plan *plan_of_text(struct examination *exam, const char *project_text)
{
    struct weir_project *project = project_of_text(exam, project_text);
    struct weir_plan *plan = project ? weir_plan_check(project, &exam->options->run.check) : NULL;
    weir_project_free(project);
    return plan;
}

const char *edit_finish(struct trial_edit *edit)
{
    struct examination *exam = edit->exam;
    struct weir_plan *plan = edit->sound ? weir_plan_check(edit->project, &exam->options->run.check) : NULL;
    bool stands = plan && plan->problem_count <= exam->plan->problem_count && the_rest_agree(exam->flow, plan->flows);
    const char *text = stands ? weir_arena_text(exam->arena, weir_project_text(edit->project)) : NULL;
    weir_plan_free(plan);
    weir_project_free(edit->project);
    return text;
}

const char *with_setting(struct examination *exam, const struct weir_component *component, const char *key,
                         const char *text)
{
    struct trial_edit edit = edit_begin(exam);
    edit_set_text(&edit, component->name, key, text);
    return edit_finish(&edit);
}
